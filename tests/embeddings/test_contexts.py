from itertools import product

import numpy as np
import pytest

from collodrift.counting.contexts import ContextCounts, pack_triples
from collodrift.counting.records import CONTEXT_DTYPE
from collodrift.embeddings.contexts import compute_context_vectors


def make_records(seed, word_count, record_count):
    generator = np.random.default_rng(seed)
    records = np.zeros(record_count, CONTEXT_DTYPE)
    records["head"], records["dependent"] = generator.integers(word_count, size=(2, record_count))
    records["slot"] = generator.integers(3, size=record_count)
    return records


def count_densely(records, word_count):
    """Return heads × dependents × the slots 1 and 2."""
    counts = np.zeros((word_count, word_count, 3))
    np.add.at(counts, (records["head"], records["dependent"], records["slot"]), 1)
    return counts[:, :, 1:]


def test_words_with_the_same_contexts_get_the_same_vector():
    # The verbs 0 and 1 take the nouns 4 to 6, and the verbs 2 and 3 take the nouns 7 to 9.
    heads, dependents = np.array([*product((0, 1), (4, 5, 6)), *product((2, 3), (7, 8, 9))], np.int32).T
    vectors = compute_context_vectors(pack_triples(heads, dependents, 0), np.full(12, 4, np.int32), 1, 10)
    cosines = vectors.compute_cosines(np.array([0, 4, 0, 4]), np.array([1, 5, 2, 7]))
    assert cosines == pytest.approx([1, 1, 0, 0], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_vectors_of_few_words_equal_those_of_a_dense_decomposition(seed):
    records = make_records(seed, 12, 900)
    counts = count_densely(records, 12)
    table = np.hstack([counts.reshape(12, -1), counts.transpose(1, 0, 2).reshape(12, -1)])
    shares = table.sum(axis=0) ** 0.75 / (table.sum(axis=0) ** 0.75).sum()
    pmi = np.log(np.maximum(table / table.sum(axis=1, keepdims=True) / shares, 1))
    left_vectors, singular_values, _ = np.linalg.svd(pmi, full_matrices=False)
    expected = left_vectors * np.sqrt(singular_values)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    actual = ContextCounts.from_records(np.split(records, 3)).compute_vectors(12).get_vectors(np.arange(12))
    assert actual @ actual.T == pytest.approx(expected @ expected.T, abs=0.002)


def test_neighbors_are_summed_over_slots_and_directions():
    records = make_records(0, 30, 500)
    counts = count_densely(records, 30).sum(axis=2)
    words = np.array([2, 7, 29])
    neighbors = ContextCounts.from_records([records]).count_neighbors(words, 30)
    assert (neighbors.to_dense(np.arange(3)) == (counts + counts.T)[words]).all()
