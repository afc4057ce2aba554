import polars as pl
import pytest
from periodic_corpora import PAIR_KEYS
from polars.testing import assert_frame_equal

import collodrift

VERDICTS = [
    *["correct"] * 6,
    "Collocate sense",
    "collocate_sense",
    "verb_sense",
    "parse_error",
    "correct",
    "missed",
    None,
]


@pytest.fixture
def judged_sheet(tracked):
    sample = collodrift.review_sample(tracked, size=len(VERDICTS))
    return sample.with_columns(verdict=pl.Series(VERDICTS), replacement=pl.Series(["x"] * 10 + ["none"] * 3))


def test_a_sample_is_seeded_and_never_overwrites_a_sheet(run_cli, tracked, tmp_path):
    tracked.write(tmp_path / "results")
    path = tmp_path / "sheet.csv"
    run_cli("review", tmp_path / "results", "--out", path, "--size", 20, "--seed", 3)
    sample = pl.read_csv(path, infer_schema=False)
    assert_frame_equal(sample, collodrift.review_sample(tracked, size=20, seed=3))
    assert all(f"[[{base}]]" in sentences for base, sentences in sample.select("base", "old_sentences").rows())
    assert "may hold judgements" in run_cli("review", tmp_path / "results", "--out", path, status=1).output


def test_the_figures_are_those_of_the_paper(judged_sheet):
    figures = {row[0]: row[1:] for row in collodrift.review_figures(judged_sheet).iter_rows()}
    assert figures["Prec_Alt"] == (6, 9, 66.7, 35.4, 87.9)
    names = ("Prec_Dia", "parsing_errors", "collocate_sense", "not_judged")
    assert [figures[name][:2] for name in names] == [(7, 11), (1, 12), (2, 3), (1, 13)]


def test_a_sheet_excludes_only_its_parse_errors(tracked, judged_sheet):
    remaining_changes = collodrift.track(tracked.counts, exclude=judged_sheet).changes
    excluded_changes = tracked.changes.join(remaining_changes, on=PAIR_KEYS, how="anti")
    assert excluded_changes.select(PAIR_KEYS).rows() == [
        judged_sheet.select(PAIR_KEYS).row(VERDICTS.index("parse_error"))
    ]


def test_a_misspelled_verdict_is_an_error_with_its_line(run_cli, judged_sheet, tmp_path):
    judged_sheet.with_columns(pl.col("verdict").replace("missed", "mised")).write_csv(tmp_path / "sheet.csv")
    assert "sheet.csv:13: verdict must be one of" in run_cli("review", tmp_path / "sheet.csv", status=1).output
