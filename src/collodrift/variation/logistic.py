"""Fit S-curves: the logit of the new variant's share is linear in the year, plus a normal effect of the author.

This module does not import SciPy, because `track` uses it.
"""

import enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import FloatArray
from collodrift.exceptions import TableError
from collodrift.variation.design import YEARS_PER_CENTURY, CurveDesign, build_design, build_pooled_design
from collodrift.variation.glmm import (
    MAX_AUTHOR_SD,
    GlmmFits,
    LimitRequest,
    apply_logistic,
    compute_chi_squared_quantile,
    fit_glmms,
    mark_infinite_estimates,
)
from collodrift.variation.variants import VariantCounts, convert_indices

SLOPE_CONTRAST = (0.0, 1.0)
INTERCEPT_CONTRAST = (1.0, 0.0)
UNBOUNDED = np.array([-np.inf, np.inf])


class FitStatus(enum.IntEnum):
    """The outcome of a fit."""

    FITTED = 0
    SEPARATED = 1  # the variants do not overlap in time, so the slope is infinite
    UNDETERMINED = 2  # only one variant or only one year occurs
    NOT_CONVERGED = 3


class CurveFit(NamedTuple):
    """A fitted curve. The fields are scalars from `fit_logistic_curve`, and arrays from `fit_logistic_curves`.

    An estimate that does not exist is NaN, and a limit that the data do not bound is infinite.

    Attributes
    ----------
    status
        A `FitStatus`.
    midpoint, midpoint_low, midpoint_high
        The year in which a typical author uses both variants equally often, and its confidence limits. The limits are
        infinite if a slope of 0 is not rejected; the midpoint is then meaningless. It may lie outside the years of the
        data. Under separation it is the center of the gap between the variants.
    slope, slope_low, slope_high
        The change of the logit in a century, for one author, and its confidence limits.
    author_sd
        The standard deviation of the author effects, in logits. It is at most `glmm.MAX_AUTHOR_SD`; at that bound most
        authors use only one variant, and the magnitude of the slope has no upper limit.
    author_count
        The number of authors who have a token.
    """

    status: Any
    midpoint: Any
    midpoint_low: Any
    midpoint_high: Any
    slope: Any
    slope_low: Any
    slope_high: Any
    author_sd: Any
    author_count: Any


class CurveBand(NamedTuple):
    """The share of the new variant for a typical author, with pointwise confidence limits."""

    share: FloatArray
    low: FloatArray
    high: FloatArray


def fit_logistic_curve(counts: VariantCounts, *, level: float = 0.95) -> CurveFit:
    """Fit one curve to all rows. For the rows of several bases, this is the curve of the pooled class.

    Parameters
    ----------
    counts
        The counts of the two variants.
    level
        The confidence level of the limits.

    Returns
    -------
    CurveFit
        With scalar fields.

    Examples
    --------
    >>> counts = VariantCounts.from_arrays(
    ...     new_counts=[0, 1, 2, 5, 4, 9, 8, 12],
    ...     old_counts=[9, 14, 6, 7, 2, 3, 1, 0],
    ...     years=[1300, 1350, 1400, 1450, 1500, 1550, 1600, 1650],
    ...     authors=range(8),
    ... )
    >>> fit = fit_logistic_curve(counts)
    >>> round(fit.midpoint_low), round(fit.midpoint), round(fit.midpoint_high)
    (1435, 1475, 1515)
    """
    fit = CurveFit._make(values.item() for values in _fit_curves(build_pooled_design(counts), level, True))
    return fit._replace(status=FitStatus(fit.status))


def fit_logistic_curves(
    counts: VariantCounts,
    table_indices: ArrayLike,
    table_count: int,
    *,
    level: float = 0.95,
    slope_limits: bool = True,
) -> CurveFit:
    """Fit a separate curve to each of many tables, such as one for each base. Runs on all threads, without the GIL.

    Parameters
    ----------
    counts
        The rows of all tables.
    table_indices
        The table of each row, in `range(table_count)`. Rows that are sorted by table save a sort.
    table_count
        The number of tables. A table without rows has the status `UNDETERMINED`.
    level
        The confidence level of the limits.
    slope_limits
        False skips the limits of the slope, which are then NaN, and about halves the time. It has no effect if there
        are predictors.

    Returns
    -------
    CurveFit
        With arrays of length `table_count`.
    """
    indices = convert_indices("table_indices", table_indices, len(counts), stop=table_count)
    return _fit_curves(build_design(counts, indices, table_count), level, slope_limits)


def compute_curve_band(counts: VariantCounts, years: ArrayLike, *, level: float = 0.95) -> CurveBand:
    """Evaluate the curve of `fit_logistic_curve` and its confidence band.

    The limits of the band cross one half at the limits of the midpoint.

    Parameters
    ----------
    counts
        The counts of the two variants.
    years
        The years at which to evaluate the curve.
    level
        The pointwise confidence level of the band.

    Returns
    -------
    CurveBand
        With a value for each of `years`. All are NaN if there is no fit.
    """
    years = np.asarray(years, np.float64)
    if years.ndim != 1 or not np.isfinite(years).all():
        raise TableError(f"years must be a one-dimensional array of finite numbers; got {years}")
    design = build_pooled_design(counts)
    contrasts = np.column_stack([np.ones(len(years)), (years - design.centers) / design.scales])
    fits = _fit_design(design, LimitRequest(compute_chi_squared_quantile(level), contrasts[None]))
    logits = (contrasts * fits.coefficients[0, :2]).sum(axis=1)
    return CurveBand(apply_logistic(logits), *apply_logistic(fits.contrast_limits[0]).T)


def _fit_design(design: CurveDesign, limits: LimitRequest) -> GlmmFits:
    return fit_glmms(
        design.matrix, design.counts, design.ranges, limits=limits, between_count=design.between_count, gaps=design.gaps
    )


def _fit_curves(design: CurveDesign, level: float, slope_limits: bool) -> CurveFit:
    table_count = len(design.starts)
    has_predictors = len(design.predictor_scales) > 0
    contrast_count = 2 if has_predictors else int(slope_limits)
    contrasts = np.tile([SLOPE_CONTRAST, INTERCEPT_CONTRAST], (table_count, 1, 1))[:, :contrast_count]
    fits = _fit_design(design, LimitRequest(compute_chi_squared_quantile(level), contrasts, find_ratio=True))
    slopes, slope_bounds = _extract_slopes(design, fits)
    midpoints, midpoint_bounds = _extract_midpoints(design, fits, slopes)
    status = np.select(
        [~design.is_estimable, np.isinf(slopes), np.isnan(fits.log_likelihoods)],
        [FitStatus.UNDETERMINED, FitStatus.SEPARATED, FitStatus.NOT_CONVERGED],
        FitStatus.FITTED,
    )
    return CurveFit(
        status=status,
        midpoint=midpoints,
        midpoint_low=midpoint_bounds[:, 0],
        midpoint_high=midpoint_bounds[:, 1],
        slope=slopes,
        slope_low=slope_bounds[:, 0],
        slope_high=slope_bounds[:, 1],
        author_sd=np.where(status == FitStatus.FITTED, np.sqrt(fits.variances), np.nan),
        author_count=design.author_counts,
    )


def _extract_slopes(design: CurveDesign, fits: GlmmFits) -> tuple[FloatArray, FloatArray]:
    """Return the slopes and their limits, in logits per century."""
    signs = design.separation_signs
    slopes = np.where(signs != 0, np.copysign(np.inf, signs), fits.coefficients[:, 1])
    bounds = np.full((len(slopes), 2), np.nan)
    if fits.contrast_limits.shape[1]:
        bounds = fits.contrast_limits[:, 0]
        if len(design.predictor_scales):  # only the limits reveal a separation that involves predictors
            slopes = np.where(signs != 0, slopes, mark_infinite_estimates(slopes, bounds))
        # At its bound the author SD may be arbitrarily understated, and so may the magnitude of the slope.
        is_understated = (fits.variances[:, None] > 0.999 * MAX_AUTHOR_SD**2) & (np.sign(bounds) == np.sign(UNBOUNDED))
        bounds = np.where(np.isnan(bounds) | is_understated | (slopes[:, None] == UNBOUNDED), UNBOUNDED, bounds)
    factors = YEARS_PER_CENTURY / design.scales
    return slopes * factors, bounds * factors[:, None]


def _extract_midpoints(design: CurveDesign, fits: GlmmFits, slopes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the midpoints and their limits, in years."""
    with np.errstate(divide="ignore", invalid="ignore"):
        midpoints = design.centers - design.scales * fits.coefficients[:, 0] / fits.coefficients[:, 1]
    midpoints = np.where(design.separation_signs != 0, design.separating_years.mean(axis=1), midpoints)
    has_midpoint = np.isfinite(midpoints)
    if len(design.predictor_scales):  # the rows whose predictors are 0 may have only one variant
        has_midpoint &= np.isinf(slopes) | ~np.isinf(fits.contrast_limits[:, 1]).any(axis=1)
    bounds = design.centers[:, None] + design.scales[:, None] * fits.ratio_limits
    bounds = np.where(has_midpoint[:, None] & ~np.isnan(bounds), bounds, UNBOUNDED)
    gaps = np.sort(design.separating_years)  # every year in a gap maximizes the likelihood
    bounds = np.column_stack([np.fmin(bounds[:, 0], gaps[:, 0]), np.fmax(bounds[:, 1], gaps[:, 1])])
    return np.where(has_midpoint, midpoints, np.nan), bounds
