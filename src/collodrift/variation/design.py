"""The design of the logistic curve: an intercept, the standardized year and the predictors, for each of many tables."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import BoolArray, FloatArray, IntArray, argsort_rows, count_unique, pack_keys, unpack_keys
from collodrift.variation.variants import VariantCounts

YEARS_PER_CENTURY = 100
CURVE_COLUMN_COUNT = 2


class CurveDesign(NamedTuple):
    """The usable rows in order of their table, and the properties of each table."""

    counts: VariantCounts
    matrix: FloatArray
    starts: IntArray
    stops: IntArray  # equal to `starts` for a table that is not estimable
    centers: FloatArray  # the standardized year is (year - center) / scale
    scales: FloatArray
    predictor_scales: FloatArray  # by column
    is_estimable: BoolArray  # has both variants and two different years
    separating_years: FloatArray  # the years of the old and of the new variant next to the gap; NaN if they overlap
    separation_signs: IntArray  # 1 if the new variant follows the old, -1 if it precedes it, 0 if they overlap
    author_counts: IntArray
    between_count: int  # the number of columns that are estimated between authors

    @property
    def ranges(self) -> tuple[IntArray, IntArray]:
        return self.starts, self.stops

    @property
    def gaps(self) -> FloatArray:
        return (self.separating_years - self.centers[:, None]) / self.scales[:, None]


def build_design(counts: VariantCounts, table_indices: IntArray, table_count: int) -> CurveDesign:
    """Drop the unusable rows, sort the others by table, and build their design."""
    rows = counts.find_usable_rows()
    if (np.diff(table_indices) < 0).any():
        rows = rows[argsort_rows(table_indices[rows])]
    counts = counts.select_rows(rows)
    table_indices = table_indices[rows]
    row_counts = np.bincount(table_indices, minlength=table_count)
    starts = np.cumsum(row_counts) - row_counts

    def find_year_range(variant_counts: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the first and the last year of a variant in each table, or NaN."""
        years = np.append(np.where(variant_counts > 0, counts.years, np.nan), np.nan)
        first_years, last_years = (function.reduceat(years, starts) for function in (np.fmin, np.fmax))
        return np.where(row_counts > 0, first_years, np.nan), np.where(row_counts > 0, last_years, np.nan)

    first_new, last_new = find_year_range(counts.new_counts)
    first_old, last_old = find_year_range(counts.old_counts)
    is_estimable = np.minimum(first_new, first_old) < np.maximum(last_new, last_old)
    signs = np.select([~is_estimable, last_old <= first_new, last_new <= first_old], [0, 1, -1], 0)
    separating_years = np.where(signs > 0, [last_old, first_new], np.where(signs < 0, [first_old, last_new], np.nan)).T

    centers = np.bincount(table_indices, counts.years, table_count) / np.maximum(row_counts, 1)
    deviations = counts.years - np.repeat(centers, row_counts)
    variances = np.bincount(table_indices, deviations * deviations, table_count) / np.maximum(row_counts, 1)
    scales = np.sqrt(np.where(is_estimable, variances, 1))
    predictor_scales = np.abs(counts.predictors).max(axis=0, initial=0)
    predictor_scales[predictor_scales == 0] = 1
    columns = [np.ones(len(counts)), deviations / np.repeat(scales, row_counts), counts.predictors / predictor_scales]
    author_tables, _ = unpack_keys(count_unique(pack_keys(table_indices, counts.authors))[0])
    return CurveDesign(
        counts=counts,
        matrix=np.column_stack(columns),
        starts=starts,
        stops=starts + row_counts * is_estimable,
        centers=centers,
        scales=scales,
        predictor_scales=predictor_scales,
        is_estimable=is_estimable,
        separating_years=separating_years,
        separation_signs=signs,
        author_counts=np.bincount(author_tables, minlength=table_count),
        between_count=CURVE_COLUMN_COUNT + _count_author_level_predictors(counts),
    )


def build_pooled_design(counts: VariantCounts) -> CurveDesign:
    """Build the design of a single table, in which the rows with equal author, year and predictors are merged."""
    merged_counts, _ = counts.select_rows(counts.find_usable_rows()).merge_rows()
    return build_design(merged_counts, np.zeros(len(merged_counts), np.int64), 1)


def _count_author_level_predictors(counts: VariantCounts) -> int:
    """Count the predictors that vary between authors, and within none."""
    if not counts.predictors.size:
        return 0
    _, first_rows, authors = np.unique(counts.authors, return_index=True, return_inverse=True)
    is_constant_within = (counts.predictors == counts.predictors[first_rows[authors]]).all(axis=0)
    return int(np.count_nonzero(is_constant_within & (np.ptp(counts.predictors, axis=0) > 0)))
