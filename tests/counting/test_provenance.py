import os
import random

import pytest
from corpora import make_clauses, write_files
from polars.testing import assert_frame_equal

import collodrift
from collodrift.counting.scan import Scan

GENRES = ("law", "novel", "letter")


@pytest.fixture
def corpus(tmp_path):
    """Texts of three genres from 1500 to 1790, in which "tener miedo" replaces "haber miedo"."""
    files = {}
    for index, year in enumerate(range(1500, 1800, 10)):
        verb = "haber" if year < 1650 else "tener"
        clauses = make_clauses(f"{verb} miedo {5 + index % 4}", "dar paso 9", "haber pan 4", f"ver cosa{index} 9")
        files[f"{year}.conllu"] = f"# author = a{index}\n# genre = {GENRES[index % 3]}\n{clauses}"
    return write_files(tmp_path / "corpus", files)


@pytest.fixture
def scans(monkeypatch):
    """The list of the scans that have finished."""
    finished_scans = []
    wait = Scan.wait

    def record_scan(scan):
        finished_scans.append(scan)
        return wait(scan)

    monkeypatch.setattr(Scan, "wait", record_scan)
    return finished_scans


def edit_keeping_size(path, time_difference_ns):
    status = path.stat()
    path.write_text(path.read_text().replace("pan", "sal"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + time_difference_ns))


def test_counts_are_not_completed_from_a_changed_file(corpus, tmp_path):
    counts = collodrift.count(corpus)
    edit_keeping_size(corpus / "1700.conllu", 1000)
    with pytest.raises(collodrift.CorpusError, match=r"1700\.conllu has changed"):
        counts.save(tmp_path / "a.counts")
    (corpus / "1500.conllu").unlink()
    with pytest.raises(collodrift.CorpusError, match=r"1500\.conllu .*is gone"):
        collodrift.examples(counts, "miedo", "tener")


@pytest.mark.parametrize("time_difference_ns", [0, 1000])
def test_examples_are_not_read_from_a_changed_file(corpus, tmp_path, time_difference_ns):
    collodrift.count(corpus).save(tmp_path / "a.counts")
    edit_keeping_size(corpus / "1700.conllu", time_difference_ns)
    with pytest.raises(collodrift.CorpusError, match=r"1700\.conllu has changed"):
        collodrift.examples(tmp_path / "a.counts", "miedo", "tener")


def test_a_new_modification_time_alone_does_not_invalidate_saved_counts(corpus, tmp_path):
    collodrift.count(corpus).save(tmp_path / "a.counts")
    expected = collodrift.examples(corpus, "miedo", "tener")
    os.utime(corpus / "1700.conllu", ns=(0, 0))
    assert_frame_equal(collodrift.examples(tmp_path / "a.counts", "miedo", "tener"), expected)


def test_provenance_lists_the_inputs_and_the_tables(corpus, tmp_path):
    write_files(tmp_path, {"map.tsv": "haber\ttener\n"})
    counts = collodrift.count(corpus, where="genre=law").grouped(lemma_map=tmp_path / "map.tsv")
    paths = {file.path for file in counts.provenance.list_files()}
    assert paths == set(map(str, [*corpus.iterdir(), tmp_path / "map.tsv"]))
    assert [step.options.get("where") for step in counts.provenance.steps] == [["genre=law"], None]


def test_tables_of_counts_need_no_further_scan(corpus, scans):
    counts = collodrift.count(corpus)
    merged = counts.grouped(where="year=..1599") + counts.grouped(where="year=1600..", period_width=50)
    assert merged.totals()["texts"].to_list() == [5] * 6
    assert len(scans) == 1


def test_counts_are_completed_by_one_scan(corpus, scans, tmp_path):
    counts = collodrift.count(corpus, relations=["verb-object", "noun-noun"])
    counts.save(tmp_path / "a.counts")
    for _ in range(3):
        collodrift.track(counts, relations=["verb-object"])
        collodrift.examples(counts, "miedo", "tener")
    collodrift.track(tmp_path / "a.counts")
    assert [scan.spec.is_detailed for scan in scans] == [False, True]


@pytest.mark.parametrize("seed", range(6))
def test_a_run_from_filtered_saved_and_merged_counts_is_repeated_exactly(corpus, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.chdir(write_files(tmp_path, {"map.tsv": "ver\tmirar\n"}))
    paths = rng.sample(sorted(corpus.iterdir()), 30)
    parts = []
    for index, part_paths in enumerate((paths[:15], paths[15:])):
        conditions = [f"genre!={genre}" for genre in rng.sample(GENRES, rng.randrange(2))]
        counts = collodrift.count(part_paths, where=conditions, period_width=50, lemma_map="map.tsv")
        if rng.random() < 0.5:
            counts.save(f"{index}.counts")
            counts = collodrift.count(f"{index}.counts")
        parts.append(counts)
    counts = sum(parts).grouped(where=rng.choice([[], ["year=1520.."]]))
    if rng.random() < 0.5:
        counts.save("merged.counts")
        counts = "merged.counts"
    result = collodrift.track(counts)
    result.write("results")
    monkeypatch.chdir(corpus)
    repeated = collodrift.repeat(tmp_path / "results")
    assert "count_1550-1599" in result.changes.columns
    assert_frame_equal(repeated.changes, result.changes)
    assert_frame_equal(repeated.counts.pairs("text"), result.counts.pairs("text"))
