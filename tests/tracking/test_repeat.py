import json
import os
import random

import pytest
from corpora import write_files
from periodic_corpora import get_replacement_means, write_corpus
from polars.testing import assert_frame_equal

import collodrift


@pytest.fixture
def corpus(tmp_path):
    def get_means(period, text):
        fields = {"year": 1500 + 100 * period + 20 * text, "genre": "law" if text == 0 else "novel"}
        return get_replacement_means(period, text) | fields

    return write_corpus(tmp_path / "corpus", get_means, text_count=5)


def test_a_repeated_run_writes_the_same_files(run_cli, corpus, tmp_path):
    collodrift.count(corpus).save(tmp_path / "a.counts")
    run_cli("track", tmp_path / "a.counts", "--seed", 4, "--min-frequency", 9, "--out", tmp_path / "first")
    run_cli("repeat", tmp_path / "first/run.json", "--out", tmp_path / "second")
    for path in (tmp_path / "first").iterdir():
        assert (tmp_path / "second" / path.name).read_bytes() == path.read_bytes()
    assert collodrift.repeat(tmp_path / "first", seed=5).run["settings"]["min_frequency"] == 9


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_filtering_saving_and_merging_is_repeated(corpus, tmp_path, seed):
    rng = random.Random(seed)

    def apply_random_steps(counts, name, option_choices):
        for index, options in enumerate(rng.sample(option_choices, rng.randint(0, len(option_choices)))):
            counts = counts.grouped(**options)
            if rng.random() < 0.4:
                counts.save(tmp_path / f"{name}{index}.counts")
                counts = collodrift.count(tmp_path / f"{name}{index}.counts")
        return counts

    part_options = [{"where": "genre!=law"}, {"period_width": 50}]
    early = apply_random_steps(collodrift.count([corpus / "p1", corpus / "p2"]), "early", part_options)
    late = apply_random_steps(collodrift.count([corpus / "p3", corpus / "p4"]), "late", part_options)
    merged = apply_random_steps(early + late, "merged", [{"where": "year=1520..1860"}, {"lemma_map": {"dar": "donar"}}])
    expected = collodrift.track(merged)
    expected.write(tmp_path / "results")
    actual = collodrift.repeat(tmp_path / "results")
    assert_frame_equal(actual.changes, expected.changes, check_exact=True)
    assert actual.run["periods"] == expected.run["periods"]
    assert_frame_equal(collodrift.review_sample(tmp_path / "results"), collodrift.review_sample(expected))


def test_an_option_replaces_the_recorded_one(corpus, tmp_path):
    collodrift.track(corpus, where="genre=law", period_width=200).write(tmp_path / "results")
    actual = collodrift.repeat(tmp_path / "results", where="genre=novel", period_breaks=[1700], preset="paper")
    expected = collodrift.track(corpus, where="genre=novel", period_breaks=[1700], preset="paper")
    assert_frame_equal(actual.changes, expected.changes)


@pytest.mark.parametrize("name", ["corpus/p1/0.conllu", "titles.csv", "bases.txt"])
def test_a_changed_input_is_an_error_that_names_the_file(corpus, tmp_path, name):
    write_files(tmp_path, {"titles.csv": "file,title\np1/0,miedo\n", "bases.txt": "miedo\n"})
    collodrift.track(corpus, metadata=tmp_path / "titles.csv", bases=tmp_path / "bases.txt").write(tmp_path / "results")
    path = tmp_path / name
    os.utime(path, (0, 0))
    assert len(collodrift.repeat(tmp_path / "results").changes) == 3
    path.write_text(path.read_text().replace("miedo", "miedu", 1))
    with pytest.raises(collodrift.CorpusError, match=f"{path.name} has changed"):
        collodrift.repeat(tmp_path / "results")


def test_missing_counts_and_a_damaged_record_are_named(run_cli, corpus, tmp_path):
    collodrift.count(corpus).save(tmp_path / "a.counts")
    collodrift.track(tmp_path / "a.counts").write(tmp_path / "results")
    (tmp_path / "a.counts").unlink()
    assert (
        "a.counts is needed for the recorded run, but is gone"
        in run_cli("repeat", tmp_path / "results", status=1).output
    )
    (tmp_path / "results/run.json").write_text(json.dumps({"program": "collodrift"}))
    assert "damaged" in run_cli("repeat", tmp_path / "results", status=1).output


def test_a_custom_measure_is_not_replaced_by_the_built_in_one_of_its_name(corpus, tmp_path):
    def dice(tables):
        return -tables.O11

    expected = collodrift.track(corpus, measure=dice, top=5)
    expected.write(tmp_path / "results")
    with pytest.raises(collodrift.OptionError, match="your own function 'dice'"):
        collodrift.repeat(tmp_path / "results")
    assert_frame_equal(collodrift.repeat(tmp_path / "results", measure=dice).changes, expected.changes)
