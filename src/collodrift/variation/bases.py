"""Compare the bases of a class: whether they change at the same rate, and which of them lead."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, fdtri

from collodrift._arrays import BoolArray, FloatArray, IntArray, factorize
from collodrift._parallel import limit_blas_threads
from collodrift.variation.design import YEARS_PER_CENTURY, CurveDesign, build_design
from collodrift.variation.glmm import LimitRequest, check_level, compute_deviances, fit_glmms, mark_infinite_estimates
from collodrift.variation.hypotheses import HypothesisTest
from collodrift.variation.linearization import LinearizedModel
from collodrift.variation.overdispersion import fit_with_overdispersion
from collodrift.variation.variants import VariantCounts, convert_indices

MIN_AUTHORS_PER_VARIANT = 3
MAX_INTERCEPT_COUNT = 200  # the time of a fit is cubic in this number
MIN_COUNT = 1e-9  # smaller weighted counts are rounding errors


class BaseLeads(NamedTuple):
    """A value for each base, which compares it with all others pooled. All are NaN if there is no comparison.

    Attributes
    ----------
    logit_difference, low, high
        The base's logit minus that of the others, for the same author and year, and its confidence limits. It is
        infinite if the base has only one variant.
    lead_years
        `logit_difference` divided by the slope: positive if the base reaches its midpoint before the others. It is
        meaningful only if the slope differs from 0.
    p_value, adjusted_p_value
        Of the likelihood-ratio test of no difference, without and with Holm's correction for the number of bases.
    """

    logit_difference: FloatArray
    low: FloatArray
    high: FloatArray
    lead_years: FloatArray
    p_value: FloatArray
    adjusted_p_value: FloatArray


class BaseComparison(NamedTuple):
    """The result of `compare_bases`.

    Attributes
    ----------
    equal_slopes
        The score test of the constant rate hypothesis: one slope for all bases against a slope for each. A
        likelihood-ratio test would reject too often when many bases are rare.
    is_in_slope_test
        By base: whether at least `MIN_AUTHORS_PER_VARIANT` authors use each variant with it.
    common_slope
        In logits per century, from the model in which each base has its own intercept. Bases beyond the
        `MAX_INTERCEPT_COUNT` best attested share one.
    cell_sd
        The standard deviation, in logits, of the interaction of author and base. If it is 0, the statistics are those
        of the plain mixed models.
    leads
        The comparison of each base with the others.
    """

    equal_slopes: HypothesisTest
    is_in_slope_test: BoolArray
    common_slope: float
    cell_sd: float
    leads: BaseLeads


def compare_bases(
    counts: VariantCounts, base_indices: ArrayLike, base_count: int, *, level: float = 0.95
) -> BaseComparison:
    """Test whether the bases of a class have equal slopes, and which of them lead or lag.

    All bases share each author's effect. The tests also allow for an author's preferences with single bases, as
    overdispersion.py describes, and refer the statistics to F distributions because that variance is estimated.

    Parameters
    ----------
    counts
        The rows of all bases.
    base_indices
        The base of each row, in `range(base_count)`.
    base_count
        The number of bases.
    level
        The confidence level of the limits.

    Returns
    -------
    BaseComparison
    """
    check_level(level)
    rows = counts.find_usable_rows()
    bases = convert_indices("base_indices", base_indices, len(counts), stop=base_count)[rows]
    counts = counts.select_rows(rows)
    design = build_design(counts, np.zeros(len(rows), np.int64), 1)
    author_counts = _count_authors_of_rarer_variant(counts, bases, base_count)
    base_design = build_design(counts, bases, base_count)
    is_in_slope_test = (author_counts >= MIN_AUTHORS_PER_VARIANT) & base_design.is_estimable
    no_leads = BaseLeads(*np.full((len(BaseLeads._fields), base_count), np.nan))
    no_comparison = BaseComparison(HypothesisTest(), is_in_slope_test, np.nan, np.nan, no_leads)
    if not design.is_estimable[0] or len(np.unique(bases)) < 2:
        return no_comparison

    matrix = np.hstack([design.matrix[:, 1:], build_base_indicators(counts, bases, base_count)])
    with limit_blas_threads(1):
        weighted = fit_with_overdispersion(matrix, counts, factorize(counts.authors, bases)[1])
        if not weighted.degrees_of_freedom > 0:
            return no_comparison
        design = design._replace(counts=weighted.counts)
        equal_slopes = _compare_slopes(design, bases, is_in_slope_test, weighted.degrees_of_freedom)
    return BaseComparison(
        equal_slopes=equal_slopes,
        is_in_slope_test=is_in_slope_test,
        common_slope=_get_common_slope(base_design, weighted.fit.coefficients[0, 0] / design.scales[0]),
        cell_sd=weighted.cell_variance**0.5,
        leads=_estimate_leads(design, bases, base_count, level, weighted.degrees_of_freedom),
    )


def adjust_p_values(p_values: FloatArray) -> FloatArray:
    """Apply Holm's correction to the values that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _count_authors_of_rarer_variant(counts: VariantCounts, bases: IntArray, base_count: int) -> IntArray:
    first_rows, cells = factorize(bases, counts.authors)
    new_author_counts, old_author_counts = (
        np.bincount(bases[first_rows][np.bincount(cells, variant_counts) > 0], minlength=base_count)
        for variant_counts in (counts.new_counts, counts.old_counts)
    )
    return np.minimum(new_author_counts, old_author_counts)


def build_base_indicators(counts: VariantCounts, bases: IntArray, base_count: int) -> FloatArray:
    """Return a column for each intercept. Bases with a single variant, whose intercept is infinite, share two."""
    author_counts = _count_authors_of_rarer_variant(counts, bases, base_count)
    ranks = np.argsort(np.argsort(-author_counts, kind="stable"))
    has_new_variant = np.bincount(bases, counts.new_counts, base_count) > 0
    groups = np.where(author_counts > 0, np.minimum(ranks, MAX_INTERCEPT_COUNT), base_count + has_new_variant)
    return _build_indicators(groups[bases])


def _get_common_slope(base_design: CurveDesign, slope_per_year: float) -> float:
    """Return the slope per century. It is infinite if all estimable bases are separated in the same direction."""
    signs = set(base_design.separation_signs[base_design.is_estimable].tolist())
    if not signs:
        return np.nan
    return np.inf * signs.pop() if signs in ({1}, {-1}) else float(slope_per_year * YEARS_PER_CENTURY)


def _build_indicators(groups: IntArray) -> FloatArray:
    return (groups[:, None] == np.unique(groups)).astype(np.float64)


def _compare_slopes(
    design: CurveDesign, bases: IntArray, is_included: BoolArray, residual_degrees: float
) -> HypothesisTest:
    degrees_of_freedom = int(is_included.sum()) - 1
    if degrees_of_freedom < 1:
        return HypothesisTest()
    rows = is_included[bases]
    counts = design.counts.select_rows(rows)
    indicators = _build_indicators(bases[rows])
    null_matrix = np.hstack([indicators, design.matrix[rows, 1:]])
    fit = fit_glmms(null_matrix, counts)
    if np.isnan(fit.variances[0]):
        return HypothesisTest()
    interactions = indicators[:, 1:] * design.matrix[rows, 1:2]
    statistic = LinearizedModel(counts, fit).compute_score_statistic(null_matrix, interactions)
    p_value = fdtrc(degrees_of_freedom, residual_degrees, statistic / degrees_of_freedom)
    return HypothesisTest(statistic, degrees_of_freedom, float(p_value))


def _estimate_leads(
    design: CurveDesign, bases: IntArray, base_count: int, level: float, residual_degrees: float
) -> BaseLeads:
    """Fit a table for each base, in which its rows have an indicator and the rows of all other bases are merged."""
    merged, merged_indices = design.counts.merge_rows()
    merged_matrix = np.empty((len(merged), design.matrix.shape[1]))
    merged_matrix[merged_indices] = design.matrix
    # Both arrays have the shape (base_count, 2, len(merged)): the counts of the base, and those of all others.
    new_counts, old_counts = (
        _split_counts(variant_counts, bases, merged_indices, (base_count, len(merged)))
        for variant_counts in (design.counts.new_counts, design.counts.old_counts)
    )
    is_used = new_counts + old_counts > 0
    is_used &= np.min(is_used.sum(axis=2), axis=1)[:, None, None] > 0  # a comparison needs both sides
    tables, is_other_base, rows = np.nonzero(is_used)
    counts = replace(merged.select_rows(rows), new_counts=new_counts[is_used], old_counts=old_counts[is_used])
    ranges = (np.searchsorted(tables, np.arange(base_count)), np.searchsorted(tables, np.arange(base_count), "right"))

    request = LimitRequest(fdtri(1, residual_degrees, level), np.tile([1.0, 0.0], (base_count, 1, 1)))
    fits = fit_glmms(np.column_stack([1.0 - is_other_base, merged_matrix[rows]]), counts, ranges, limits=request)
    p_values = fdtrc(1, residual_degrees, compute_deviances(fits, fit_glmms(merged_matrix[rows], counts, ranges)))
    low, high = fits.contrast_limits[:, 0].T
    differences = mark_infinite_estimates(fits.coefficients[:, 0], fits.contrast_limits[:, 0])
    differences[np.isinf(low) & np.isinf(high)] = np.nan
    # Under separation in time, the difference and the slope diverge together, and their ratio stays finite.
    has_both_variants = np.minimum(new_counts.sum(axis=2), old_counts.sum(axis=2)).min(axis=1) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = fits.coefficients[:, 2] / design.scales[0]
        lead_years = np.where(has_both_variants, fits.coefficients[:, 0], differences) / slopes
    return BaseLeads(differences, low, high, lead_years, p_values, adjust_p_values(p_values))


def _split_counts(counts: FloatArray, bases: IntArray, merged_indices: IntArray, shape: tuple[int, int]) -> FloatArray:
    base_counts = np.zeros(shape)
    np.add.at(base_counts, (bases, merged_indices), counts)
    other_counts = base_counts.sum(axis=0) - base_counts
    return np.stack([base_counts, np.where(other_counts > MIN_COUNT, other_counts, 0)], axis=1)
