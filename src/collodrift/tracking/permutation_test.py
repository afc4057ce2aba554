"""Test each pair for a change by permuting the periods of the sampling units. docs/method.md gives the formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from collodrift._arrays import (
    Array,
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    factorize_ids,
    find_run_starts,
    make_slices,
)
from collodrift._parallel import map_parallel, run_parallel
from collodrift._progress import report_progress
from collodrift.tracking._trend import add_exchange_bonus, compute_statistics
from collodrift.tracking.fdr import PooledNull, classify_by_unit_count, estimate_q_values
from collodrift.tracking.unit_counts import Baseline, UnitCounts

STRONG_Q = 0.05
WEAK_Q = 0.2
CHECK_COUNT = 20  # permutations that are kept out of the null and graded like the true dates
NULL_START = 1 + CHECK_COUNT
MIN_NULL_SIZE = 200_000  # few pairs need more permutations to fill the null
MAX_ADDED_PERMUTATIONS = 2000
PEAK_WEIGHT = 2  # of the weaker leg of a rise and fall
MIN_PEAK_UNITS = 6  # fewer cannot show a rise and a fall
FDR_INFLATION_FACTOR = 2  # a pair gets the smaller q-value of two tests

UNIT_COUNT_WEIGHT = 0.8  # per natural logarithm of the number of units
FAMILY_WEIGHT = 1.2
MAX_FAMILY_VOTE = 3
FAMILY_PSEUDOWEIGHT = 5  # shrinks the trend of a small family
MAX_EXCHANGE_RATIO = 3  # of a pair's bonus to its own excess over the threshold
EXCHANGE_THRESHOLD_SLOPE = 0.6  # per natural logarithm of the number of collocates, whose extremes grow by chance

SCORE_RESOLUTION = 128
MAX_QUANTIZED_SCORE = 15_000  # a statistic, its bonus and its prior must sum to an int16
BLOCK_SIZE = 1024
MAX_SCALE_SAMPLE_SIZE = 1 << 16
MIN_PAIRS_FOR_TAIL = 2000
CHECK_TAIL_QUANTILE = 0.95


@dataclass(frozen=True, eq=False)
class PermutationTestResult:
    """The q-values of the tested pairs."""

    pairs: IntArray
    q: FloatArray  # for any change
    q_choice: FloatArray  # for a change in the pair's share of its base
    score: Array
    check_counts: IntArray  # the number of strong rows under each permutation that was kept out of the null


def run_permutation_test(
    counts: UnitCounts, pairs: IntArray, same_base_pairs: IntArray, *, permutation_count: int, seed: int
) -> PermutationTestResult:
    """Test `pairs` against the relation's total and against their bases' totals.

    `same_base_pairs` includes `pairs`. The others inform the scores, but add nothing to the multiple-testing burden.
    """
    if not len(pairs):
        return PermutationTestResult(pairs, np.ones(0), np.ones(0), np.zeros(0), np.zeros(CHECK_COUNT, np.int64))
    null_count = max(permutation_count, min(MIN_NULL_SIZE // len(same_base_pairs), MAX_ADDED_PERMUTATIONS))
    stages = counts.units.permute_stages(CHECK_COUNT + null_count, seed)
    with report_progress("testing", 2 * len(same_base_pairs), " tests") as advance:
        by_rate, by_share = (
            _compute_scaled_statistics(counts, same_base_pairs, stages, baseline, advance) for baseline in Baseline
        )
    rows = np.searchsorted(same_base_pairs, pairs) if len(pairs) < len(same_base_pairs) else slice(None)
    by_either = by_rate[rows]
    tested_shares = by_share[rows]

    def keep_larger(block: slice) -> None:
        np.copyto(by_either[block], tested_shares[block], where=np.abs(tested_shares[block]) > np.abs(by_either[block]))

    unit_counts = counts.unit_count[pairs]
    collocates = counts.frequencies.pairs.collocate[pairs]
    trends, _ = run_parallel(
        partial(_compute_family_trends, tested_shares[:, :NULL_START], collocates, unit_counts),
        partial(map_parallel, keep_larger, make_slices(len(pairs), BLOCK_SIZE)),
    )
    _reward_exchanges(by_share, counts.frequencies.pairs.base[same_base_pairs])
    # The second term keeps every score positive.
    priors = _quantize(UNIT_COUNT_WEIGHT * np.log(unit_counts) + FAMILY_WEIGHT * MAX_FAMILY_VOTE)
    classes = classify_by_unit_count(unit_counts)
    # In one null, the bonuses would raise the threshold for all the pairs that change without an exchange.
    nulls = [PooledNull(statistics, NULL_START, priors, classes) for statistics in (by_either, by_share[rows])]
    true_dates = slice(0, 1)
    *strong_masks, q_alone, q_choice = run_parallel(
        *(partial(_find_strong_in_checks, null, trends[:, 1:]) for null in nulls),
        *(partial(estimate_q_values, null, true_dates, trends[:, :1]) for null in nulls),
    )
    q = np.minimum(FDR_INFLATION_FACTOR * np.minimum(q_alone, q_choice), 1)
    scores = np.maximum(*(null.compute_scores(true_dates, trends[:, :1]) for null in nulls))
    check_counts = np.count_nonzero(np.logical_or(*strong_masks), axis=0)
    return PermutationTestResult(pairs, q[:, 0], q_choice[:, 0], scores[:, 0], check_counts)


def compute_change_statistics(counts: UnitCounts, pairs: IntArray, stages: Array, baseline: Baseline) -> Float32Array:
    """Return the signed statistic of each pair under each column of `stages`, which is units × permutations."""
    share_before = np.cumsum(np.bincount(stages[:, 0])) / len(stages)
    balance = share_before * (1 - share_before)  # a cut counts as far as it has units on both sides
    cut_weights = (2 * balance / (balance.sum() or 1)).astype(np.float32)
    total_rows, totals = counts.get_baseline(pairs, baseline)
    return compute_statistics(
        pairs, total_rows, counts.pairs, totals, counts.units.stratum, stages, cut_weights, PEAK_WEIGHT, MIN_PEAK_UNITS
    )


def _compute_scaled_statistics(
    counts: UnitCounts, pairs: IntArray, stages: Array, baseline: Baseline, advance: Callable[[int], None]
) -> Array:
    """Divide each pair's statistics by the average of their own, noisy mean magnitude and that of all pairs."""
    order = counts.order_for_reuse(pairs, baseline)
    step = -(-len(pairs) // MAX_SCALE_SAMPLE_SIZE)
    scaled = np.empty((len(pairs), stages.shape[1]), np.int16)

    def compute_block(rows: IntArray) -> tuple[IntArray, Float32Array, Float32Array]:
        statistics = compute_change_statistics(counts, pairs[rows], stages, baseline)
        advance(len(rows))
        return rows, statistics, np.abs(statistics).mean(axis=1)

    def store_block(block: tuple[IntArray, Float32Array, Float32Array]) -> None:
        rows, statistics, means = block
        statistics /= (means[:, None] + overall_mean) / 2 + np.float32(0.01)
        scaled[rows] = _quantize(statistics)

    def split_rows(rows: IntArray) -> list[IntArray]:
        return [rows[block] for block in make_slices(len(rows), BLOCK_SIZE)]

    # Only a systematic sample is held in floating point until the overall mean is known.
    is_sampled = np.arange(len(order)) % step == 0
    sample_blocks = map_parallel(compute_block, split_rows(order[is_sampled]))
    overall_mean = np.concatenate([means for _, _, means in sample_blocks]).mean()
    map_parallel(store_block, sample_blocks)
    map_parallel(lambda rows: store_block(compute_block(rows)), split_rows(order[~is_sampled]))
    return scaled


def _quantize(scores: Array) -> Array:
    """Convert `scores` to int16 at a resolution of 1/SCORE_RESOLUTION. Modifies `scores` in place."""
    scores *= SCORE_RESOLUTION
    return scores.clip(-MAX_QUANTIZED_SCORE, MAX_QUANTIZED_SCORE, out=scores).astype(np.int16)


def _reward_exchanges(statistics: Array, bases: Array) -> None:
    """A base's steepest fall and its steepest rise are evidence for each other, under every permutation alike."""
    starts = np.append(find_run_starts(bases), len(bases))
    thresholds = (SCORE_RESOLUTION * EXCHANGE_THRESHOLD_SLOPE * np.log(np.diff(starts))).astype(np.int32)
    add_exchange_bonus(statistics, starts, thresholds, MAX_EXCHANGE_RATIO)


def _compute_family_trends(statistics: Array, collocates: Array, unit_counts: IntArray) -> Array:
    """Return the mean vote of the other pairs with the same collocate, for each pair and column.

    A pair's own statistic plays no part, and its null gets the same trend, so the test stays valid.
    """
    family = factorize_ids(collocates)[1]
    weights = np.log1p(unit_counts)
    other_weights = np.bincount(family, weights)[family] - weights + FAMILY_PSEUDOWEIGHT
    trends = np.empty(statistics.shape, np.int16)
    for column, values in enumerate(np.ascontiguousarray(statistics.T)):
        votes = np.sign(values) * np.sqrt(np.abs(values) / SCORE_RESOLUTION).clip(max=MAX_FAMILY_VOTE) * weights
        trends[:, column] = _quantize(FAMILY_WEIGHT * (np.bincount(family, votes)[family] - votes) / other_weights)
    return trends


def _find_strong_in_checks(null: PooledNull, trends: Array) -> BoolArray:
    columns = slice(1, NULL_START)
    min_score = 0
    if len(trends) >= MIN_PAIRS_FOR_TAIL:
        min_score = int(np.quantile(null.compute_scores(slice(1, 2), trends[:, :1]), CHECK_TAIL_QUANTILE))
    q_values = estimate_q_values(null, columns, trends, min_score)
    return FDR_INFLATION_FACTOR * q_values <= STRONG_Q
