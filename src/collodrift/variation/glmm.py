"""Binomial logistic regression with a random intercept for authors, for any design and for many tables at once.

The likelihood is the Laplace approximation, as in lme4's `glmer`. Confidence limits come from its profile.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from collodrift._arrays import FloatArray, IntArray, make_slices
from collodrift._parallel import map_parallel
from collodrift.exceptions import OptionError
from collodrift.variation._glmm import fit_tables
from collodrift.variation.variants import VariantCounts

# Where most authors use only one variant, the Laplace approximation overstates the likelihood of very large variances.
MAX_AUTHOR_SD = 5.0
ROWS_PER_TASK = 2048


class LimitRequest(NamedTuple):
    """The confidence limits to find. They concern the first two coefficients of each table."""

    quantile: float  # the profile deviance at the limits, in a large sample
    contrasts: FloatArray  # weights, of shape (table_count, contrast_count, 2)
    find_ratio: bool = False


class GlmmFits(NamedTuple):
    """The fits of some tables. All values of a table are NaN if it is empty or its fit did not converge."""

    coefficients: FloatArray  # of shape (table_count, column_count)
    variances: FloatArray  # of the author effects
    log_likelihoods: FloatArray  # without the binomial coefficients
    effective_author_counts: FloatArray  # discounts the authors who carry little information
    critical_deviances: FloatArray  # the profile deviance at the limits, after any correction
    ratio_limits: FloatArray  # of -coefficients[0] / coefficients[1], of shape (table_count, 2)
    contrast_limits: FloatArray  # of shape (table_count, contrast_count, 2)
    logits: FloatArray  # the fitted value of each row, including its author's effect


def fit_glmms(
    design: FloatArray,
    counts: VariantCounts,
    ranges: tuple[IntArray, IntArray] | None = None,
    *,
    limits: LimitRequest | None = None,
    between_count: int = 0,
    gaps: FloatArray | None = None,
) -> GlmmFits:
    """Fit each table separately, on all threads and without the GIL.

    Parameters
    ----------
    design
        A row for each row of `counts`, and at least two columns whose values are of the order of 1.
    counts
        Only the counts and the authors are used.
    ranges
        The first rows and the stop rows of disjoint tables. By default all rows form one table.
    limits
        The confidence limits to find, if any.
    between_count
        The number of coefficients that are estimated between authors. Unless it is 0, the limits are widened by
        Bartlett's correction for the effective number of authors.
    gaps
        The gaps of completely separated tables, as _glmm.pyi describes them. They shorten the search.
    """
    starts, stops = ranges or (np.array([0]), np.array([len(counts)]))
    table_count = len(starts)
    request = limits or LimitRequest(np.inf, np.empty((table_count, 0, 2)))
    row_arrays = (design, counts.new_counts, counts.totals, counts.authors)
    table_arrays = (starts, stops, np.full((table_count, 2), np.nan) if gaps is None else gaps, request.contrasts)
    design, successes, trials, groups = map(np.ascontiguousarray, row_arrays)
    starts, stops, gaps, contrasts = map(np.ascontiguousarray, table_arrays)
    coefficients = np.full((table_count, design.shape[1]), np.nan)
    statistics = np.full((table_count, 4), np.nan)
    all_limits = np.full((table_count, contrasts.shape[1] + 1, 2), np.nan)
    logits = np.full(len(counts), np.nan)

    def fit_block(block: slice) -> None:
        fit_tables(
            design,
            successes,
            trials,
            groups,
            starts[block],
            stops[block],
            gaps[block],
            contrasts[block],
            find_ratio=request.find_ratio,
            quantile=request.quantile,
            between_count=between_count,
            max_variance=MAX_AUTHOR_SD**2,
            coefficients=coefficients[block],
            statistics=statistics[block],
            limits=all_limits[block],
            logits=logits,
        )

    rows_per_task = max(ROWS_PER_TASK, len(counts) // 64)  # each task has a setup cost that grows with the input
    map_parallel(fit_block, make_slices(table_count, max(rows_per_task * table_count // max(len(counts), 1), 1)))
    return GlmmFits._make([coefficients, *statistics.T, all_limits[:, 0], all_limits[:, 1:], logits])


def check_level(level: float) -> None:
    """Raise `OptionError` unless `level` is a confidence level."""
    if not 0.5 <= level < 1:
        raise OptionError(f"level must be in [0.5, 1); got {level}")


def compute_chi_squared_quantile(level: float) -> float:
    """Return the quantile of χ² with one degree of freedom at a confidence level."""
    check_level(level)
    return NormalDist().inv_cdf((1 + level) / 2) ** 2


def compute_deviances(full_fits: GlmmFits, null_fits: GlmmFits) -> FloatArray:
    """Return the likelihood-ratio statistic of each table."""
    return np.maximum(2 * (full_fits.log_likelihoods - null_fits.log_likelihoods), 0)


def mark_infinite_estimates(estimates: FloatArray, limits: FloatArray) -> FloatArray:
    """Replace each estimate that has exactly one infinite limit with that limit. Its likelihood has no maximum."""
    is_infinite = np.isinf(limits)
    infinite_limits = np.where(is_infinite[:, 0], -np.inf, np.inf)
    return np.where(is_infinite.sum(axis=1) == 1, infinite_limits, estimates)


def apply_logistic(logits: FloatArray) -> FloatArray:
    """Convert logits to probabilities, without overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
