"""Open the files in data/format1, which commit 3130aeb wrote in a directory named /data/study.

The tables beside them are that commit's output. Never regenerate any of these files.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import collodrift

FIXTURE_DIRECTORY = Path(__file__).parent / "data" / "format1"
STABLE_COLUMNS = ["relation", "base", "collocate", "frequency", "texts", "paper_type", "count_1500-1549"]


@pytest.fixture
def study_directory(tmp_path):
    """A copy of the fixtures whose JSON files refer to the copy."""
    directory = shutil.copytree(FIXTURE_DIRECTORY, tmp_path / "study")
    for path in directory.glob("*/*.json"):
        path.write_text(path.read_text().replace("/data/study", directory.as_posix()))
    return directory


def read_tsv(path):
    return pl.read_csv(path, separator="\t")


def test_saved_counts_give_the_same_pairs(study_directory):
    counts = collodrift.count(study_directory / "corpus.counts")
    assert_frame_equal(counts.pairs(), read_tsv(study_directory / "pairs.tsv"))


def test_saved_counts_can_be_tracked(study_directory):
    changes = collodrift.track(study_directory / "corpus.counts").changes
    expected = read_tsv(study_directory / "from_counts/changes.tsv")
    columns = [*STABLE_COLUMNS, "wording"]
    assert_frame_equal(changes[columns], expected[columns], check_row_order=False)
    assert changes.filter(collocate="haber").select("evidence", "replacement").row(0) == ("strong", "tener miedo")


@pytest.mark.parametrize("run_name", ["from_corpus", "from_counts"])
def test_a_run_can_be_repeated(study_directory, run_name):
    changes = collodrift.repeat(study_directory / run_name).changes
    expected = read_tsv(study_directory / run_name / "changes.tsv")
    assert_frame_equal(changes[STABLE_COLUMNS], expected[STABLE_COLUMNS], check_row_order=False)


def test_a_combination_gives_the_same_scores(study_directory):
    expected = read_tsv(study_directory / "combination_scores.tsv")
    actual = collodrift.score_table(expected.drop("combined"), combination=study_directory / "combination.json")
    assert_frame_equal(actual, expected)


@pytest.mark.parametrize("name", ["classifier", "paper_classifier"])
def test_a_classifier_gives_the_same_labels(study_directory, name):
    pytest.importorskip("transformers", reason="needs the extra [lm]")
    actual = collodrift.lf.classify(study_directory / name, study_directory / "sentences.tsv", exact=True)
    assert_frame_equal(actual, read_tsv(study_directory / f"{name}_labels.tsv"), abs_tol=0.01)
