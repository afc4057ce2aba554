from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from collodrift import OptionError, TableError
from collodrift.variation.productivity import compute_productivity


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(0, 15))
def test_expectations_equal_the_means_over_all_subsamples(frequencies, size_index):
    tokens = np.repeat(np.arange(len(frequencies)), frequencies).tolist()
    sample_size = 1 + size_index % len(tokens)
    subsamples = [list(Counter(subsample).values()) for subsample in combinations(tokens, sample_size)]
    type_counts = list(map(len, subsamples))
    hapax_mean = np.mean([subsample.count(1) for subsample in subsamples])
    result = compute_productivity(frequencies, [0] * len(frequencies), 1, sample_size=sample_size)
    assert result.expected_types[0] == pytest.approx(np.mean(type_counts))
    assert result.expected_types_sd[0] == pytest.approx(np.std(type_counts), abs=1e-6)
    assert result.potential_productivity[0] == pytest.approx(hapax_mean / sample_size)


def test_a_large_sample_agrees_with_the_hypergeometric_distribution():
    frequencies = 10**5 // np.arange(1, 3000) ** 1.4 // 1 + 1
    result = compute_productivity(frequencies, np.zeros(len(frequencies), int), 1, sample_size=5000)
    distribution = stats.hypergeom(int(frequencies.sum()), frequencies.astype(int), 5000)
    assert result.expected_types[0] == pytest.approx(np.sum(1 - distribution.pmf(0)))
    assert result.expected_hapaxes[0] == pytest.approx(np.sum(distribution.pmf(1)))


def test_samples_are_compared_at_the_smallest_size_by_default():
    arguments = ([7, 2, 1, 0, 1, 1], [2, 0, 0, 0, 2, 0], 4)
    result = compute_productivity(*arguments)
    assert result.sample_size == 4
    assert np.array(result[:3]).T.tolist() == [[4, 3, 2], [0, 0, 0], [8, 2, 1], [0, 0, 0]]
    np.testing.assert_allclose(result.expected_types, [3, np.nan, 1.5, np.nan])
    assert np.isnan(compute_productivity(*arguments, sample_size=5).expected_types).tolist() == [
        True,
        True,
        False,
        True,
    ]
    assert np.isnan(compute_productivity([], [], 2).expected_types).all()


def test_invalid_arguments_are_rejected():
    with pytest.raises(TableError, match=r"frequencies must be integers; got 1\.5"):
        compute_productivity([1.5], [0], 1)
    with pytest.raises(OptionError, match="sample_size must be a positive integer; got 0"):
        compute_productivity([1], [0], 1, sample_size=0)
