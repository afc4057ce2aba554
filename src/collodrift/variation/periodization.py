"""Periods from the data, by variability-based neighbor clustering (Gries and Hilpert 2008).

The clustering is agglomerative, but merges only clusters that are adjacent in time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import FloatArray, IntArray
from collodrift.exceptions import OptionError, TableError
from collodrift.variation.variants import convert_counts

MAX_SCREE_LENGTH = 10


class MergeTree(NamedTuple):
    """The result of `cluster_neighbors`. Its leaves are the distinct years, and its arrays have a row for each merge.

    Attributes
    ----------
    years
        The distinct years, in increasing order.
    linkage
        The merges in SciPy's format, for `scipy.cluster.hierarchy.dendrogram`, which draws the leaves in chronological
        order. The height of a merge is the sum of the distances up to it.
    distances
        The distance at each merge, for a scree plot.
    boundaries
        The first year of the later cluster in each merge.
    """

    years: IntArray
    linkage: FloatArray
    distances: FloatArray
    boundaries: IntArray


class _Cluster(NamedTuple):
    node: int
    first_leaf: int
    leaf_count: int
    observation_count: int
    weight: float
    mean: FloatArray
    sum_of_squares: float  # weighted, around the mean, over all columns


def _merge_clusters(earlier: _Cluster, later: _Cluster, node: int = -1) -> _Cluster:
    weight = earlier.weight + later.weight
    difference = later.mean - earlier.mean
    between_squares = float(np.sum(difference**2)) * earlier.weight * later.weight / weight
    return _Cluster(
        node=node,
        first_leaf=earlier.first_leaf,
        leaf_count=earlier.leaf_count + later.leaf_count,
        observation_count=earlier.observation_count + later.observation_count,
        weight=weight,
        mean=earlier.mean + difference * later.weight / weight,
        sum_of_squares=earlier.sum_of_squares + later.sum_of_squares + between_squares,
    )


def _compute_standard_deviation(earlier: _Cluster, later: _Cluster) -> float:
    merged = _merge_clusters(earlier, later)
    return (merged.sum_of_squares / merged.weight * merged.observation_count / (merged.observation_count - 1)) ** 0.5


def _compute_coefficient_of_variation(earlier: _Cluster, later: _Cluster) -> float:
    mean_norm = float(np.sum(_merge_clusters(earlier, later).mean ** 2)) ** 0.5
    return _compute_standard_deviation(earlier, later) / mean_norm if mean_norm else 0.0


def _compute_ward_distance(earlier: _Cluster, later: _Cluster) -> float:
    return max(_merge_clusters(earlier, later).sum_of_squares - earlier.sum_of_squares - later.sum_of_squares, 0)


DISTANCES: dict[str, Callable[[_Cluster, _Cluster], float]] = {
    "sd": _compute_standard_deviation,
    "cv": _compute_coefficient_of_variation,
    "ward": _compute_ward_distance,
}


def cluster_neighbors(
    years: ArrayLike, values: ArrayLike, *, weights: ArrayLike | None = None, distance: str = "sd"
) -> MergeTree:
    """Repeatedly merge the two adjacent clusters with the smallest distance; among equals, the earliest.

    Parameters
    ----------
    years
        The integer year of each observation: of a text, or the first year of a decade. Observations with the same year
        start in one cluster.
    values
        A rate or a share for each observation, or a matrix with a column for each of several variables.
    weights
        The weight of each observation, such as its token count. The default is 1. Observations are ignored if their
        weight is 0, or if their year or a value is NaN.
    distance
        "sd", the standard deviation of the observations of both clusters, or "cv", that divided by their mean, are the
        criteria of Gries and Hilpert. The variances of several variables are summed. "ward" is the increase of the sum
        of squares; it suits noisy observations such as single texts, where "sd" tends to isolate outliers.

    Returns
    -------
    MergeTree

    Examples
    --------
    >>> tree = cluster_neighbors([1500, 1550, 1600, 1650, 1700], [0.02, 0.05, 0.61, 0.64, 0.58])
    >>> find_period_breaks(tree)
    [1600]
    """
    if distance not in DISTANCES:
        raise OptionError(f"distance must be one of {', '.join(DISTANCES)}; got {distance!r}")
    compute_distance = DISTANCES[distance]
    years, values, weights = _select_observations(years, values, weights)
    if distance == "cv" and (values < 0).any():
        raise TableError(f"values must be non-negative for the distance 'cv'; got {values.min()}")
    leaf_years, starts = np.unique(years, return_index=True)
    clusters = []
    for leaf, rows in enumerate(np.split(np.arange(len(years)), starts[1:])):
        mean = np.average(values[rows], axis=0, weights=weights[rows])
        sum_of_squares = np.sum(weights[rows, None] * (values[rows] - mean) ** 2)
        clusters.append(_Cluster(leaf, leaf, 1, len(rows), weights[rows].sum(), mean, sum_of_squares))

    distances = list(map(compute_distance, clusters, clusters[1:]))  # distances[i] is between the clusters i and i + 1
    linkage = np.empty((len(distances), 4))
    boundaries = np.empty(len(distances), np.int64)
    for step in range(len(linkage)):
        index = distances.index(min(distances))
        earlier = clusters[index]
        later = clusters.pop(index + 1)
        clusters[index] = _merge_clusters(earlier, later, len(leaf_years) + step)
        linkage[step] = earlier.node, later.node, distances.pop(index), clusters[index].leaf_count
        boundaries[step] = leaf_years[later.first_leaf]
        for neighbor in range(max(index - 1, 0), min(index + 1, len(distances))):
            distances[neighbor] = compute_distance(clusters[neighbor], clusters[neighbor + 1])
    merge_distances = linkage[:, 2].copy()
    linkage[:, 2] = np.cumsum(merge_distances)
    return MergeTree(leaf_years, linkage, merge_distances, boundaries)


def find_period_breaks(tree: MergeTree, period_count: int | None = None) -> list[int]:
    """Cut a tree into periods.

    Parameters
    ----------
    tree
        The result of `cluster_neighbors`.
    period_count
        The number of periods. By default the tree is cut at the elbow of the scree plot of its last ten merges: the
        point that lies farthest below the line between the plot's ends. That is a description, not a test: it finds two
        or more periods in any data that vary.

    Returns
    -------
    list of int
        The first year of each period but the first, in increasing order, as the option `period_breaks` takes them.
    """
    if period_count is None:
        period_count = _find_elbow(tree.distances)
    if not 1 <= period_count <= len(tree.years):
        raise OptionError(f"period_count must be in [1, {len(tree.years)}]; got {period_count}")
    return sorted(tree.boundaries[::-1][: period_count - 1].tolist())


def _find_elbow(distances: FloatArray) -> int:
    scree = distances[::-1][:MAX_SCREE_LENGTH]
    if not scree.any():
        return 1
    depths = np.linspace(scree[0], scree[-1], len(scree)) - scree
    return max(int(np.argmax(depths)) + 1, 2)


def _select_observations(
    years: ArrayLike, values: ArrayLike, weights: ArrayLike | None
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Validate the arguments, and return the usable observations in order of year, with `values` as a matrix."""
    years = np.asarray(years, np.float64)
    values = np.asarray(values, np.float64)
    if years.ndim != 1 or values.ndim not in (1, 2) or len(values) != len(years):
        raise TableError(f"values must have a row for each year; got the shapes {values.shape} and {years.shape}")
    matrix = values[:, None] if values.ndim == 1 else values
    weights = np.ones(len(years)) if weights is None else convert_counts("weights", weights, len(years))
    rows = np.flatnonzero((weights > 0) & ~np.isnan(years) & ~np.isnan(matrix).any(axis=1))
    if not len(rows):
        raise TableError("no observation has a year, a value and a positive weight")
    if np.isinf(years).any() or (years[rows] % 1).any() or np.isinf(matrix[rows]).any():
        raise TableError("years must be integers, and values must be finite")
    rows = rows[np.argsort(years[rows], kind="stable")]
    return years[rows].astype(np.int64), matrix[rows], weights[rows]
