import json
import random
from collections import Counter

import numpy as np
import openpyxl
import polars as pl
import pytest
from corpora import get_frequencies, make_clauses, make_random_corpus, make_sentence, write_files

import collodrift
from collodrift import build_concordance
from collodrift.counting import sample_levels

MISSED = make_sentence("haber VERB 0 root", "pena NOUN 1 nsubj penas")


def count_by_text(counts):
    rows = counts.pairs("text").select("text", "base", "collocate", "frequency").rows()
    return Counter({row[:3]: row[3] for row in rows})


@pytest.fixture
def corpus(tmp_path):
    files = {
        "1300.conllu": make_clauses("haber pena 3", "comer pan") + MISSED,
        "1800.conllu": make_clauses("tener pena 2"),
    }
    return write_files(tmp_path / "corpus", files)


@pytest.fixture
def annotations(corpus):
    """Drop one token, add the missed one, and label two."""
    return build_concordance(corpus, base="pena", window=2).select(
        "token_id",
        action=pl.Series(["Drop", None, "keep", "add", None, None]),
        label=pl.Series([None, "Punish", "feel", "feel", "feel", None]),
    )


def test_a_spreadsheet_changes_the_counts_by_exactly_its_edited_rows(run_cli, tmp_path):
    corpus = write_files(tmp_path / "corpus", {"a.conllu": make_random_corpus(3)})
    path = tmp_path / "tokens.xlsx"
    run_cli("concordance", corpus, "--base", "miedo,x*", "--window", 3, "--out", path)
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.active.rows
    expected = count_by_text(collodrift.count(corpus))
    rng = random.Random(0)
    changes = Counter()
    for row in rows:
        cells = dict(zip((cell.value for cell in header), row, strict=True))
        action = cells["action"].value = rng.choice(["drop", "add", None])
        change = {("drop", True): -1, ("add", False): 1}.get((action, cells["is_counted"].value), 0)
        expected[cells["text"].value, cells["base"].value, cells["collocate"].value] += change
        changes[change] += 1
    workbook.save(path)
    counts = collodrift.count(corpus, annotations=path)
    assert count_by_text(counts) == +expected
    assert min(changes[-1], changes[1]) >= 5
    pairs = counts.get_pairs("verb-object")
    assert np.array_equal(np.bincount(pairs.tokens["pair"]), pairs.frequency)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"haber": 3, "tener": 2, "comer": 1}),
        ({"keep_label": "feel"}, {"haber": 2, "tener": 1}),
        ({"drop_label": "punish"}, {"haber": 2, "tener": 2, "comer": 1}),
        ({"where": "year=1800"}, {"tener": 2}),
        ({"lemma_map": {"haber": "tener"}}, {"tener": 5, "comer": 1}),
    ],
)
def test_counts_concordances_and_examples_agree_in_any_order_of_steps(corpus, annotations, options, expected, tmp_path):
    collodrift.count(corpus, annotations=annotations).save(tmp_path / "a.counts")
    for counts in (
        collodrift.count(corpus, annotations=annotations, **options),
        collodrift.count(corpus).grouped(annotations=annotations).grouped(**options),
        collodrift.count(tmp_path / "a.counts", **options),
    ):
        assert {collocate: count for (_, collocate), count in get_frequencies(counts).items()} == expected
        assert Counter(build_concordance(counts, base="*")["collocate"]) == expected
        assert len(collodrift.examples(counts, "pena", "tener")) == expected["tener"]


def test_annotations_apply_after_a_lemma_map_and_only_once(corpus, annotations):
    counts = collodrift.count(corpus, lemma_map={"pena": "dolor"}).grouped(annotations=annotations)
    assert get_frequencies(counts.grouped(annotations=annotations))["dolor", "haber"] == 3
    assert "[[haber]] [[penas]]" in collodrift.examples(counts, "dolor", "haber")["sentence"]


def test_a_later_table_overrides_an_earlier_one(corpus, annotations):
    revision = annotations.select("token_id", action=pl.lit("keep"))
    assert get_frequencies(collodrift.count(corpus, annotations=[annotations, revision]))["pena", "haber"] == 4


def test_merged_counts_keep_their_annotations(corpus, annotations):
    counts = collodrift.count(corpus / "1800.conllu") + collodrift.count(
        corpus / "1300.conllu", annotations=annotations[:4]
    )
    assert build_concordance(counts, collocate="haber")["label"].to_list() == ["punish", "feel", "feel"]


def test_sampled_counts_are_edited_exactly(corpus, annotations, monkeypatch):
    monkeypatch.setattr(sample_levels, "MAX_TOKEN_COUNT", 1)
    counts = collodrift.count(corpus, annotations=annotations, drop_label="punish")
    assert counts.get_pairs("verb-object").token_level
    assert get_frequencies(counts)["pena", "haber"] == len(collodrift.examples(counts, "pena", "haber")) == 2


def test_a_token_is_added_only_to_the_relation_that_fits_it(corpus):
    table = build_concordance(corpus, base="pena", relations="window:2").with_columns(action=pl.lit("add"))
    totals = collodrift.count(corpus, relations=["noun-adjective", "verb-object"], annotations=table).totals()
    assert totals.select("noun-adjective", "verb-object").sum().row(0) == (0, 7)


def test_a_token_for_an_uncounted_relation_is_skipped_with_a_note(corpus, caplog):
    table = build_concordance(corpus, base="pena", window=2).with_columns(action=pl.lit("add"))
    counts = collodrift.count(corpus, relations="VERB/nsubj/NOUN", annotations=table)
    assert get_frequencies(counts) == {("pena", "haber"): 1}
    assert "skipped 6 added tokens" in caplog.text


@pytest.mark.parametrize("edit", [lambda text: make_clauses("dar pan") + text, lambda text: text.replace("pan", "paz")])
def test_a_changed_text_is_an_error_with_its_line(corpus, annotations, tmp_path, edit):
    collodrift.write_table(annotations.reverse(), tmp_path / "a.csv")
    (corpus / "1300.conllu").write_text(edit((corpus / "1300.conllu").read_text()))
    with pytest.raises(collodrift.TableError, match=r"a.csv:4: the text of the token \S+ has changed.*4 such rows"):
        collodrift.count(corpus, annotations=tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda table: table.with_columns(action=pl.lit("delete")), "action must be keep, drop, add or empty"),
        (lambda table: table.with_columns(pl.col("token_id").str.replace("-1-2-1-", "-4-2-1-")), "was it edited"),
        (lambda table: table.with_columns(token_id=None), "token_id is empty"),
        (lambda table: table.with_columns(token_id=pl.col("token_id").first()), "another action above"),
        (lambda table: table.drop("action"), "token_id, action"),
    ],
)
def test_an_invalid_table_is_an_error(corpus, annotations, edit, message):
    with pytest.raises(collodrift.TableError, match=message):
        collodrift.count(corpus, annotations=edit(annotations))


def test_a_single_word_cannot_be_annotated(corpus):
    table = build_concordance(corpus, base="pena", window=0).with_columns(action=pl.lit("drop"))
    with pytest.raises(collodrift.TableError, match="is a single word"):
        collodrift.count(corpus, annotations=table)


def test_an_unknown_label_is_an_error(corpus, annotations):
    with pytest.raises(collodrift.OptionError, match="the labels are feel, punish"):
        collodrift.count(corpus, annotations=annotations, keep_label="fell")


def test_a_run_records_repeats_and_plots_its_annotations(run_cli, simulated, tracked, tmp_path):
    base, collocate, frequency = tracked.changes.sort("frequency").select("base", "collocate", "frequency").row(-1)
    table = build_concordance(simulated[0], base=base, collocate=collocate, sample=5).with_columns(
        action=pl.lit("drop")
    )
    path = tmp_path / "tokens.tsv"
    collodrift.write_table(table, path)
    run_cli("track", simulated[0], "--annotations", path, "--out", tmp_path / "run")
    assert json.dumps(str(path)) in (tmp_path / "run/run.json").read_text()
    changes = collodrift.repeat(tmp_path / "run/run.json").changes
    assert changes.filter(base=base, collocate=collocate)["frequency"].item() == frequency - 5
    rates = [
        collodrift.plot_trend(source, base, collocate).axes[0].lines[0].get_ydata()
        for source in (tracked, tmp_path / "run")
    ]
    assert rates[1].sum() < rates[0].sum()
    collodrift.write_table(table.head(1), path)
    run_cli("plot", "trend", tmp_path / "run", base, collocate, "--out", tmp_path / "a.svg", status=1)


@pytest.mark.parametrize("options", [{"where": "year=1300"}, {"word_class": "fear=miedo,temor"}])
def test_annotations_and_classes_do_not_change_which_arcs_are_repaired(tmp_path, options):
    copulas = [make_sentence("haber AUX 2 cop", f"{noun} NOUN 0 root") for noun in ("miedo", "temor", "pena")]
    early = make_clauses("haber miedo 20", "comer pan") + "".join(copulas)
    write_files(tmp_path, {"1300.conllu": early, "1800.conllu": make_clauses("haber pena 9")})
    selection = {"where": options.get("where", ())}
    table = build_concordance(tmp_path, base="*").filter(collocate="comer").with_columns(action=pl.lit("drop"))
    unedited_count = get_frequencies(collodrift.count(tmp_path, **selection)).total()
    assert unedited_count > get_frequencies(collodrift.count(tmp_path, **selection, no_arc_repair=True)).total()
    counts = collodrift.count(tmp_path, annotations=table, **options)
    assert get_frequencies(counts).total() == counts.pairs("member")["frequency"].sum() == unedited_count - 1
    assert len(build_concordance(counts, base="*")) == unedited_count - 1
    assert len(build_concordance(tmp_path, base="*", **options)) == unedited_count
