"""The rates of pairs by period, with intervals that allow for the variation between sampling units."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, FloatArray, IntArray, argsort_rows, join_sorted, rank_within_runs, safe_divide
from collodrift._matrix import SparseCountMatrix
from collodrift.counting.data import CountData
from collodrift.counting.observations import PairCounts
from collodrift.sampling.units import SamplingUnits

Z_90 = 1.6448536269514722


class Rates(NamedTuple):
    """Pairs × periods: the frequency, and the rate per million words with its 90% interval."""

    frequency: IntArray
    rate: FloatArray
    low: FloatArray
    high: FloatArray


def select_pairs(pairs: PairCounts, pair_ids: Array, group_index: Array, group_count: int) -> SparseCountMatrix:
    """Return the counts of some distinct pairs × groups of documents."""
    column_map = np.full(len(pairs), -1, np.int32)
    column_map[pair_ids] = np.arange(len(pair_ids))
    return pairs.by_document.sum_rows(group_index, group_count, column_map, len(pair_ids)).transpose()


def count_by_period(counts: CountData, relation: str, pair_ids: Array) -> IntArray:
    """Return the frequencies of some distinct pairs × periods."""
    matrix = select_pairs(counts.get_pairs(relation), pair_ids, counts.timeline.period_index, len(counts.periods))
    return matrix.to_dense(np.arange(len(pair_ids))).astype(np.int64)


def compute_rates(counts: CountData, units: SamplingUnits, relation: str, pair_ids: Array) -> Rates:
    """Widen the Poisson interval of each rate by the overdispersion between the period's units."""
    period_count = len(counts.periods)
    unit_sizes = np.bincount(units.unit_index, counts.word_counts)
    by_unit = select_pairs(counts.get_pairs(relation), pair_ids, units.unit_index, len(units))
    cells = by_unit.get_cell_rows() * period_count + units.period[by_unit.columns]
    unit_counts = by_unit.counts.astype(np.float64)

    def sum_by_period(values: Array) -> FloatArray:
        return np.bincount(cells, values, len(pair_ids) * period_count).reshape(-1, period_count)

    frequency = sum_by_period(unit_counts)
    word_counts = np.bincount(units.period, unit_sizes)
    rate = frequency / word_counts
    squared_residuals = (
        sum_by_period(unit_counts**2)
        - 2 * rate * sum_by_period(unit_counts * unit_sizes[by_unit.columns])
        + rate**2 * np.bincount(units.period, unit_sizes**2)
    )
    variance = squared_residuals * safe_divide(units.count_by_period, units.count_by_period - 1)
    dispersion = safe_divide(variance, frequency).clip(1)
    scale = 1e6 * dispersion / word_counts
    low = scale * approximate_gamma_quantile(frequency / dispersion, -Z_90)
    high = scale * approximate_gamma_quantile(frequency / dispersion + 1, Z_90)
    return Rates(frequency.astype(np.int64), 1e6 * rate, low, high)


def approximate_gamma_quantile(shape: FloatArray, z: float) -> FloatArray:
    """Wilson and Hilferty's approximation, for the normal quantile `z`."""
    variance = safe_divide(1, 9 * shape)
    return shape * (1 - variance + z * np.sqrt(variance)).clip(0) ** 3


def find_main_collocates(
    counts: CountData, relation: str, bases: Array, limit: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the index into `bases` and the id of each base's most frequent pairs, and bases × periods totals."""
    pairs = counts.get_pairs(relation)
    base_index, pair_ids = join_sorted(pairs.base, bases)
    frequency = pairs.frequency[pair_ids]
    order = argsort_rows(base_index, frequency.max(initial=0) - frequency)
    order = order[rank_within_runs(base_index[order]) < limit]
    column_map = np.full(len(pairs), -1, np.int32)
    column_map[pair_ids] = base_index
    totals = pairs.by_document.sum_rows(counts.timeline.period_index, len(counts.periods), column_map, len(bases))
    return base_index[order], pair_ids[order], totals.to_dense(np.arange(len(counts.periods))).T.astype(np.int64)
