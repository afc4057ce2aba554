"""Bound the rate of a pair in the periods that do not attest it, with the sampling units as the sample."""

import numpy as np

from collodrift._arrays import FloatArray, IntArray, factorize, make_slices, safe_divide
from collodrift._parallel import map_parallel
from collodrift.tracking.unit_counts import UnitCounts

ERROR_PROBABILITY = 0.1
PRIOR_DISPERSION = 1.0  # the squared coefficient of variation of a pair's rate between units
PRIOR_UNIT_COUNT = 5
NEWTON_STEP_COUNT = 12
SIZE_CLASSES_PER_OCTAVE = 4
BLOCK_CELL_COUNT = 1 << 16


def bound_absence_rates(counts: UnitCounts, pairs: IntArray, start: IntArray, stop: IntArray) -> FloatArray:
    """Return the upper 90% limit of each pair's rate outside the periods `[start, stop)`, relative to that inside.

    The counts of the units are negative binomial, with the dispersion of those inside. The limit is at most 1.
    """
    unit_sizes = counts.totals.to_dense(np.zeros(1, np.int64))[0]
    # Units of one period and nearly one size are solved for together, which keeps the cost independent of their number.
    size_classes = (SIZE_CLASSES_PER_OCTAVE * np.log2(unit_sizes + 1)).astype(np.int64)
    first_units, group_index = factorize(counts.units.period, size_classes)
    period = counts.units.period[first_units]
    group_counts, group_sizes, group_squares = (np.bincount(group_index, unit_sizes**power) for power in range(3))

    def bound_block(block: slice) -> FloatArray:
        is_inside = (period >= start[block, None]) & (period < stop[block, None])
        rows, cells = counts.pairs.find_cells(pairs[block])
        observed = counts.pairs.counts[cells].astype(np.float64)
        frequency, observed_squares, products, unit_counts = (
            np.bincount(rows, values, len(is_inside))
            for values in (observed, observed**2, observed * unit_sizes[counts.pairs.columns[cells]], None)
        )
        rates = safe_divide(frequency, is_inside @ group_sizes)
        expected_squares = rates**2 * (is_inside @ group_squares)
        excess_variance = observed_squares - 2 * rates * products + expected_squares - frequency
        estimates = safe_divide(excess_variance, expected_squares).clip(min=0)
        dispersion = (unit_counts * estimates + PRIOR_UNIT_COUNT * PRIOR_DISPERSION) / (unit_counts + PRIOR_UNIT_COUNT)
        expected = rates[:, None] * (group_sizes / group_counts) * ~is_inside
        return _solve_zero_probability(expected, group_counts, dispersion)

    blocks = make_slices(len(pairs), max(BLOCK_CELL_COUNT // len(period), 1))
    return np.concatenate([np.empty(0), *map_parallel(bound_block, blocks)])


def _solve_zero_probability(expected: FloatArray, multiplicities: FloatArray, dispersion: FloatArray) -> FloatArray:
    """Return the factor on each row of `expected` at which all its counts are 0 with ERROR_PROBABILITY.

    The negative log probability is concave in the factor, so Newton's method converges from below.
    """
    factors = np.zeros(len(expected))
    for _ in range(NEWTON_STEP_COUNT):
        scaled = expected * (dispersion * factors)[:, None]
        residuals = -np.log(ERROR_PROBABILITY) - np.log1p(scaled) @ multiplicities / dispersion
        factors = np.minimum(factors + residuals / np.maximum(expected / (1 + scaled) @ multiplicities, 1e-9), 1)
    return factors
