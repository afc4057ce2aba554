import numpy as np
import pytest
from corpora import make_random_corpus, write_files
from count_oracle import assert_same_observations
from polars.testing import assert_frame_equal

import collodrift
from collodrift.config import ExecutionConfig
from collodrift.counting import sample_levels, scan
from collodrift.counting.rescan import add_details

RELATION = "NOUN/*/*"


@pytest.fixture
def corpus(tmp_path):
    return write_files(tmp_path, {f"{seed}.conllu": make_random_corpus(seed) for seed in range(3)})


def lower_limits(monkeypatch):
    for name in ("MAX_TOKEN_COUNT", "MAX_CONTEXT_WORD_COUNT", "MAX_SENTENCE_WORD_COUNT"):
        monkeypatch.setattr(sample_levels, name, 1500)
    monkeypatch.setattr(scan, "BATCH_SIZE", 20_000)


def test_sampling_bounds_the_records_and_leaves_counts_and_examples_exact(corpus, monkeypatch):
    complete = add_details(collodrift.count(corpus, relations=RELATION))
    lower_limits(monkeypatch)
    sampled = add_details(collodrift.count(corpus, relations=RELATION))
    pairs = sampled.get_pairs(RELATION)
    all_tokens = complete.get_pairs(RELATION).tokens
    assert pairs.token_level > 0
    assert 500 < len(pairs.tokens) < 2000
    np.testing.assert_array_equal(
        pairs.tokens["address"], all_tokens["address"][all_tokens["level"] >= pairs.token_level]
    )
    assert sum(map(len, sampled.details.contexts)) < sum(map(len, complete.details.contexts)) / 8
    assert_frame_equal(sampled.pairs("text"), complete.pairs("text"))
    assert_frame_equal(collodrift.examples(sampled, "a", "miedo"), collodrift.examples(complete, "a", "miedo"))


def test_the_sample_does_not_depend_on_threads_chunks_or_merging(corpus, monkeypatch):
    lower_limits(monkeypatch)
    counts = collodrift.count(corpus, relations=RELATION)
    expected = add_details(counts, ExecutionConfig(threads=1))
    threaded = add_details(collodrift.count(corpus, relations=RELATION), ExecutionConfig(threads=4, chunk_size=800))
    merged = sum(add_details(collodrift.count(path, relations=RELATION)) for path in corpus.iterdir())
    assert_same_observations(threaded, expected)
    assert_same_observations(merged, expected)
