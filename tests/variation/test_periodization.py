from itertools import pairwise

import numpy as np
import pytest
from scipy.cluster import hierarchy

from collodrift import OptionError, TableError
from collodrift.config import GroupingConfig
from collodrift.variation.periodization import cluster_neighbors, find_period_breaks

REFERENCE_DISTANCES = {
    "sd": lambda first, second: np.std(first + second, ddof=1),
    "cv": lambda first, second: np.std(first + second, ddof=1) / np.mean(first + second),
    "ward": lambda first, second: (np.mean(first) - np.mean(second)) ** 2 / (1 / len(first) + 1 / len(second)),
}


def cluster_directly(years, values, compute_distance):
    """Yield the distance and the boundary of each merge, recomputing every distance from the observations."""
    values_by_start = {year: values[years == year].tolist() for year in np.unique(years)}
    while len(values_by_start) > 1:
        distance, earlier, later = min(
            (compute_distance(values_by_start[earlier], values_by_start[later]), earlier, later)
            for earlier, later in pairwise(values_by_start)
        )
        values_by_start[earlier] += values_by_start.pop(later)
        yield distance, later


@pytest.mark.parametrize("distance", REFERENCE_DISTANCES)
@pytest.mark.parametrize("seed", range(5))
def test_the_merges_agree_with_a_direct_implementation(distance, seed):
    rng = np.random.default_rng(seed)
    years = rng.integers(-20, 20, 40)
    values = rng.random(40)
    tree = cluster_neighbors(years, values, distance=distance)
    distances, boundaries = zip(*cluster_directly(years, values, REFERENCE_DISTANCES[distance]), strict=True)
    assert tree.distances == pytest.approx(distances)
    assert tree.boundaries.tolist() == list(boundaries)
    assert hierarchy.is_valid_linkage(tree.linkage)
    assert hierarchy.leaves_list(tree.linkage).tolist() == list(range(len(tree.years)))
    labels = hierarchy.fcluster(tree.linkage, 4, "maxclust")
    assert find_period_breaks(tree, 4) == tree.years[1:][np.diff(labels) != 0].tolist()


@pytest.mark.parametrize("distance", ["sd", "ward"])
def test_planted_stages_are_found_and_are_valid_period_breaks(distance):
    years = np.arange(1300, 1900, 20)
    stages = np.searchsorted([1500, 1740], years, "right")
    shares = np.eye(3)[stages] + np.random.default_rng(0).normal(0, 0.03, (len(years), 3))
    breaks = find_period_breaks(cluster_neighbors(years, shares, distance=distance))
    assert GroupingConfig(period_breaks=breaks).period_breaks == (1500, 1740)


def test_a_weight_counts_like_repeated_observations_and_missing_values_are_ignored():
    years = np.array([1, 2, 3, 4, 5, 6, np.nan])
    values = np.array([0.1, 0.9, 0.2, 0.7, np.nan, 0.3, 0.5])
    weights = np.array([5, 1, 7, 3, 2, 0, 1])
    tree = cluster_neighbors(years, values, weights=weights, distance="ward")
    expected = cluster_neighbors(years[:4].repeat(weights[:4]), values[:4].repeat(weights[:4]), distance="ward")
    np.testing.assert_allclose(tree.linkage, expected.linkage)


@pytest.mark.parametrize(("years", "values"), [([1500], [0.5]), ([1500, 1600, 1700], [0, 0, 0]), (range(9), [0.1] * 9)])
def test_constant_values_form_one_period(years, values):
    assert find_period_breaks(cluster_neighbors(years, values, distance="cv")) == []


def test_invalid_arguments_are_rejected():
    with pytest.raises(OptionError, match=r"period_count must be in \[1, 2\]; got 3"):
        find_period_breaks(cluster_neighbors([1, 2], [0, 1]), 3)
    with pytest.raises(OptionError, match="distance must be one of sd, cv, ward"):
        cluster_neighbors([1, 2], [0, 1], distance="variance")
    with pytest.raises(TableError, match="a row for each year"):
        cluster_neighbors([1, 2], [0])
    with pytest.raises(TableError, match="no observation"):
        cluster_neighbors([], [])
