"""False discovery rates from a permutation null that is pooled over pairs. docs/method.md gives the formulas.

Scores are int16, so the null is a histogram and needs no sorting.
"""

from dataclasses import dataclass

import numpy as np

from collodrift._arrays import Array, FloatArray, IntArray, make_slices
from collodrift._parallel import get_thread_count, map_parallel
from collodrift.tracking._trend import count_below_null_median, count_null_scores

CLASS_COUNT = 4
MIN_NULL_SHARE = 0.25
NULL_SHARE_PSEUDOCOUNT = 5
MIN_BLOCK_SIZE = 1 << 12


@dataclass(frozen=True, eq=False)
class PooledNull:
    """Signed statistics of pairs × permutations. The columns from `null_start` on form the null."""

    statistics: Array
    null_start: int
    priors: Array  # added to the magnitude of each pair's statistics
    classes: Array  # uint8; the share of true nulls is estimated for each class

    def compute_scores(self, columns: slice, trends: Array) -> Array:
        """Return the scores of some columns. `trends` is added to a rise and subtracted from a fall."""
        statistics = self.statistics[:, columns]
        return np.abs(statistics) + self.priors[:, None] + np.sign(statistics) * trends


def classify_by_unit_count(unit_counts: IntArray) -> Array:
    """Put pairs with up to 3, 7, 15 and more units in one class each."""
    return (np.log2(unit_counts).astype(np.int64).clip(1, CLASS_COUNT) - 1).astype(np.uint8)


def estimate_q_values(null: PooledNull, columns: slice, trends: Array, min_score: int = 0) -> FloatArray:
    """Return pairs × columns: the lowest false discovery rate of a threshold that the pair's score reaches.

    Only thresholds of at least `min_score` are tried, which skips most of the null.
    """
    scores = null.compute_scores(columns, trends)
    max_score = int(scores.max(initial=0))
    column_count = scores.shape[1]

    # A null score is counted one step higher, so that rounding cannot break a tie in the pair's favor.
    def count_block(rows: slice) -> tuple[IntArray, IntArray]:
        statistics = null.statistics[rows]
        histograms = np.zeros((column_count, CLASS_COUNT, max_score + 1), np.int64)
        count_null_scores(
            statistics, null.null_start, null.priors[rows], trends[rows], null.classes[rows], min_score, histograms
        )
        below_median = np.zeros((columns.stop, CLASS_COUNT), np.int64)
        count_below_null_median(statistics, columns.stop, null.null_start, null.classes[rows], below_median)
        return histograms, below_median[columns]

    block_size = max(-(-len(scores) // get_thread_count()), MIN_BLOCK_SIZE)
    blocks = map_parallel(count_block, make_slices(len(scores), block_size))
    histograms, below_median = (np.sum(arrays, axis=0) for arrays in zip(*blocks, strict=True))
    class_sizes = np.bincount(null.classes, minlength=CLASS_COUNT)
    is_used = class_sizes > 0
    # A pair that does not change is below the median of its own null half of the time (Storey 2002).
    null_shares = 2 * (below_median[:, is_used] + NULL_SHARE_PSEUDOCOUNT) / class_sizes[is_used]
    null_counts = _count_reaching(histograms[:, is_used, min_score:]) + 1 / is_used.sum()
    permutation_count = null.statistics.shape[1] - null.null_start
    false_counts = np.einsum("ij,ijk->ik", null_shares.clip(MIN_NULL_SHARE, 1), null_counts) / permutation_count

    q_values = np.ones(scores.shape)
    for column, column_scores in enumerate(scores.T):
        discovery_counts = _count_reaching(np.bincount(column_scores, minlength=max_score + 1)[min_score:])
        rates = np.minimum.accumulate(false_counts[column] / discovery_counts.clip(min=1)).clip(max=1)
        is_tried = column_scores >= min_score
        q_values[is_tried, column] = rates[column_scores[is_tried] - min_score]
    return q_values


def _count_reaching(histograms: IntArray) -> IntArray:
    return np.cumsum(histograms[..., ::-1], axis=-1)[..., ::-1]
