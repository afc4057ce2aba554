from collodrift._arrays import Array, BoolArray, Float32Array, FloatArray, Int32Array, IntArray
from collodrift._matrix import SparseCountMatrix

def compute_statistics(
    pairs: IntArray,
    total_rows: IntArray,
    counts: SparseCountMatrix,
    totals: SparseCountMatrix,
    stratum: Int32Array,
    stages: Array,
    cut_weights: Float32Array,
    peak_weight: float,
    min_peak_units: int,
) -> Float32Array:
    """Return the signed change statistic of each pair under each column of `stages`, which is units × permutations.

    Row `pairs[i]` of `counts` is tested against row `total_rows[i]` of `totals`; the columns of both are units.
    Consecutive pairs with the same total row and the same frequency share their expected counts.
    """

def compute_cumulative_moments(
    pairs: IntArray,
    total_rows: IntArray,
    counts: SparseCountMatrix,
    totals: SparseCountMatrix,
    stratum: Int32Array,
    period: Int32Array,
    period_count: int,
) -> FloatArray:
    """Return pairs × (period_count + 1) × moments: the sums over the units before each period."""

def find_best_cuts(
    observed: FloatArray, expected: FloatArray, starts: IntArray, stops: IntArray
) -> tuple[IntArray, FloatArray, BoolArray]:
    """For rows of cumulative counts, return the earliest best cut in (start, stop), its G²/2 and whether it rises."""

def add_exchange_bonus(scores: Array, group_starts: IntArray, thresholds: Array, max_ratio: int) -> None:
    """In each group of rows and each column, extend each extreme by the other's excess over the group's threshold.

    The bonus is at most `max_ratio` times the extreme's own excess.
    """

def count_below_null_median(
    scores: Array, graded_count: int, null_start: int, classes: Array, counts_out: IntArray
) -> None:
    """For each graded column and class, count the rows whose magnitude is at most that of their null's median."""

def count_null_scores(
    scores: Array, null_start: int, priors: Array, trends: Array, classes: Array, min_score: int, histograms: IntArray
) -> None:
    """Count the null scores, plus 1, by column of `trends` and by class. The counts are exact from `min_score` on."""
