import hashlib

import polars as pl
import pytest
from corpora import write_files

import collodrift


def test_a_seed_gives_the_same_files_as_in_the_first_release(tmp_path):
    collodrift.simulate(tmp_path, seed=3, sentences=2000, texts=12, periods=4, changes=60)
    digests = [
        hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()[:16] for name in ("corpus.conllu", "truth.tsv")
    ]
    assert digests == ["0ed2ba9c74853020", "4e4fde4dfb4d0742"]


def test_the_corpus_has_the_requested_size_and_follows_the_truth_table(tmp_path):
    truth = collodrift.simulate(tmp_path, seed=1, sentences=20_000, texts=15, periods=3, changes=100, noise=0)
    counts = collodrift.count(tmp_path / "corpus.conllu")
    assert counts.periods == ["1400-1499", "1500-1599", "1600-1699"]
    assert (len(counts.texts()), counts.texts()["sentences"].sum()) == (15, 20_000)
    rows = counts.pairs().join(truth, on=["base", "collocate"])
    is_after_change = pl.col("period") >= pl.col("change_period")
    assert rows.filter(pl.col("type").str.ends_with("_lost")).select(is_after_change.unique()).item() is False
    assert rows.filter(type="emerged").select(is_after_change.unique()).item() is True


@pytest.mark.parametrize("name", ["corpus.conllu", "truth.tsv"])
def test_a_file_that_was_not_simulated_is_not_overwritten(tmp_path, name):
    with pytest.raises(collodrift.OutputError, match="is not from collodrift"):
        collodrift.simulate(write_files(tmp_path, {name: "content"}), sentences=1000)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["content"]
