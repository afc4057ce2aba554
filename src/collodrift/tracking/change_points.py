"""Estimate when each pair changed and by how much, with the sampling units as the sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray, make_slices, safe_divide
from collodrift._parallel import map_parallel
from collodrift.sampling.rates import Z_90
from collodrift.tracking._trend import compute_cumulative_moments, find_best_cuts
from collodrift.tracking.unit_counts import Baseline, UnitCounts

MIN_STEP_GAIN = 2.5  # the G²/2 from which a step is described
MIN_LEG_RATIO = 0.5  # of the G²/2 of a peak's weaker leg to that of its stronger one
MAX_GAIN_DEFICIT = 2  # the G²/2 by which a cut inside the interval of a change may fall short of the best cut
BLOCK_CELL_COUNT = 25_000  # pairs × periods


class Moments(NamedTuple):
    """Sums over units of their damped observed and expected counts."""

    observed: FloatArray
    expected: FloatArray
    observed_squares: FloatArray
    products: FloatArray
    expected_squares: FloatArray
    poisson_variance: FloatArray  # of `observed`, if tokens were independent
    unit_count: FloatArray


class Effect(NamedTuple):
    """log2 of the later over the earlier value, with its 90% interval. NaN where a side has no baseline."""

    size: FloatArray
    low: FloatArray
    high: FloatArray

    @property
    def is_within_double(self) -> BoolArray:
        return (self.low >= -1) & (self.high <= 1)


@dataclass(frozen=True, eq=False)
class ChangePoints:
    """Each pair's best description as one step, or as a rise and a later fall. An index is the first period after."""

    change_index: IntArray
    fall_index: IntArray  # `period_count` where there is no peak
    is_rising: BoolArray  # at `change_index`, in the series that located it
    rate: Effect  # at `change_index`, up to `fall_index`
    share: Effect
    earliest_index: IntArray  # the 90% interval of `change_index`
    latest_index: IntArray
    period_count: int

    @property
    def is_peak(self) -> BoolArray:
        return self.fall_index < self.period_count

    @property
    def is_rate_rising(self) -> BoolArray:
        """The direction of `rate`, which can be opposite to that of the share."""
        return np.where(np.abs(self.rate.size) >= 0.005, self.rate.size > 0, self.is_rising)

    @property
    def last_step(self) -> tuple[IntArray, IntArray]:
        """The first period of the span before each pair's last step, and the first period after that step."""
        return np.where(self.is_peak, self.change_index, 0), np.where(self.is_peak, self.fall_index, self.change_index)


def estimate_change_points(counts: UnitCounts, pairs: IntArray) -> ChangePoints:
    """Locate each change in the pair's share of its base if that moved clearly, and otherwise in its rate."""
    period_count = counts.frequencies.period_count
    order = counts.order_for_reuse(pairs, Baseline.BASE)
    columns = np.empty((11, len(pairs)))

    def estimate_block(block: slice) -> None:
        rows = order[block]
        by_rate, by_share = (compute_moments(counts, pairs[rows], baseline) for baseline in Baseline)
        *rate_steps, rate_gain = _find_steps(by_rate)
        *share_steps, share_gain = _find_steps(by_share)
        uses_share = share_gain >= np.minimum(rate_gain, MIN_STEP_GAIN) + 1e-9
        change_index, fall_index, is_rising = np.where(uses_share, share_steps, rate_steps)
        effects = [_compute_effect(moments, change_index, fall_index) for moments in (by_rate, by_share)]
        sums = np.where(uses_share[:, None, None], by_share[:, :, :2], by_rate[:, :, :2])
        interval = _find_cut_interval(sums, change_index, fall_index)
        columns[:, rows] = [change_index, fall_index, is_rising, *effects[0], *effects[1], *interval]

    map_parallel(estimate_block, make_slices(len(pairs), max(BLOCK_CELL_COUNT // period_count, 1)))
    change_index, fall_index = columns[:2].astype(np.int64)
    earliest_index, latest_index = columns[9:].astype(np.int64)
    rate = Effect(*columns[3:6])
    share = Effect(*columns[6:9])
    return ChangePoints(
        change_index, fall_index, columns[2] > 0, rate, share, earliest_index, latest_index, period_count
    )


def compute_moments(counts: UnitCounts, pairs: IntArray, baseline: Baseline) -> FloatArray:
    """Return pairs × (periods + 1) × `Moments`, summed over the units before each period."""
    total_rows, totals = counts.get_baseline(pairs, baseline)
    units = counts.units
    return compute_cumulative_moments(
        pairs, total_rows, counts.pairs, totals, units.stratum, units.period, counts.frequencies.period_count
    )


def find_rate_changes(observed: FloatArray, period_sizes: FloatArray) -> tuple[IntArray, FloatArray, BoolArray]:
    """For rows of counts by period, return the best cut, its G²/2, and whether the rate rises there."""
    cumulative = np.pad(observed, ((0, 0), (1, 0))).cumsum(axis=1)
    expected = np.broadcast_to(np.pad(period_sizes, (1, 0)).cumsum(), cumulative.shape)
    return find_best_cuts(
        cumulative, expected, np.zeros(len(observed), np.int64), np.full(len(observed), len(period_sizes))
    )


def compute_step_gain(before: Array, expected_before: Array, after: Array, expected_after: Array) -> FloatArray:
    """Return G²/2 for two Poisson rates against one."""
    pooled_fit = _compute_fit(before + after, expected_before + expected_after)
    return _compute_fit(before, expected_before) + _compute_fit(after, expected_after) - pooled_fit


def _compute_fit(observed: Array, expected: Array) -> FloatArray:
    return observed * np.log(np.maximum(observed, 1e-12) / np.maximum(expected, 1e-12))


def _find_steps(moments: FloatArray) -> tuple[IntArray, IntArray, BoolArray, FloatArray]:
    """Return the change index, the fall index, whether the change is a rise, and the total G²/2."""
    observed = moments[:, :, 0]
    expected = moments[:, :, 1]
    period_count = moments.shape[1] - 1
    cut, gain, is_rising = find_best_cuts(
        observed, expected, np.zeros(len(moments), np.int64), np.full(len(moments), period_count)
    )
    # The best step is one leg of any clear peak. The other leg is the best step on its high side.
    second_cut, second_gain, is_second_rising = find_best_cuts(
        observed, expected, np.where(is_rising, cut, 0), np.where(is_rising, period_count, cut)
    )
    is_peak = (is_rising != is_second_rising) & (second_gain >= np.maximum(MIN_STEP_GAIN, MIN_LEG_RATIO * gain))
    change_index = np.where(is_peak, np.minimum(cut, second_cut), cut)
    fall_index = np.where(is_peak, np.maximum(cut, second_cut), period_count)
    return change_index, fall_index, is_rising | is_peak, gain + is_peak * second_gain


def _find_cut_interval(sums: FloatArray, change_index: IntArray, fall_index: IntArray) -> tuple[IntArray, IntArray]:
    """Return the first and last cut before `fall_index` whose likelihood is close to that of `change_index`."""
    rows = np.arange(len(sums))
    before = sums[:, 1:-1]
    after = sums[rows, fall_index][:, None] - before
    gains = compute_step_gain(before[:, :, 0], before[:, :, 1], after[:, :, 0], after[:, :, 1])
    cuts = np.arange(1, sums.shape[1] - 1)
    is_plausible = (gains >= gains[rows, change_index - 1, None] - MAX_GAIN_DEFICIT) & (cuts < fall_index[:, None])
    return cuts[is_plausible.argmax(axis=1)], cuts[::-1][is_plausible[:, ::-1].argmax(axis=1)]


def _compute_effect(moments: FloatArray, change_index: IntArray, fall_index: IntArray) -> Effect:
    rows = np.arange(len(moments))
    before = Moments(*moments[rows, change_index].T)
    after = Moments(*(moments[rows, fall_index] - moments[rows, change_index]).T)
    earlier_rate, earlier_variance = _estimate_log_rate(before)
    later_rate, later_variance = _estimate_log_rate(after)
    size = np.where((before.unit_count > 0) & (after.unit_count > 0), (later_rate - earlier_rate) / np.log(2), np.nan)
    margin = Z_90 * np.sqrt(earlier_variance + later_variance) / np.log(2)
    # The half occurrence that stands for none must not make a small, empty side look like the higher one.
    bounded_size = np.select(
        [after.observed < 1e-9, before.observed < 1e-9], [np.minimum(size, -1), np.maximum(size, 1)], size
    )
    return Effect(bounded_size, np.minimum(size - margin, bounded_size), np.maximum(size + margin, bounded_size))


def _estimate_log_rate(side: Moments) -> tuple[FloatArray, FloatArray]:
    """Return log(observed / expected) and its variance between units, which is at least the Poisson variance."""
    token_weight = safe_divide(side.poisson_variance, side.expected)
    observed = np.maximum(side.observed, token_weight / 2) + 1e-12
    rate = safe_divide(side.observed, side.expected)
    squared_residuals = side.observed_squares - 2 * rate * side.products + rate * rate * side.expected_squares
    variance = squared_residuals * safe_divide(side.unit_count, side.unit_count - 1)
    return np.log(observed / np.maximum(side.expected, 1e-12)), np.maximum(
        variance / observed**2, token_weight / observed
    )
