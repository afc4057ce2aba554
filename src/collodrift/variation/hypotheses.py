"""Likelihood-ratio tests on one curve: whether it is logistic, and whether further predictors matter."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from collodrift._arrays import FloatArray
from collodrift._parallel import limit_blas_threads
from collodrift.variation._glmm import compute_bartlett_factor
from collodrift.variation.design import CURVE_COLUMN_COUNT, build_pooled_design
from collodrift.variation.glmm import (
    LimitRequest,
    compute_chi_squared_quantile,
    compute_deviances,
    fit_glmms,
    mark_infinite_estimates,
)
from collodrift.variation.overdispersion import fit_with_overdispersion
from collodrift.variation.variants import VariantCounts

MAX_POLYNOMIAL_DEGREE = 3


class HypothesisTest(NamedTuple):
    """A test of a null model against a larger one. `statistic` and `p_value` are NaN if there is nothing to test."""

    statistic: float = np.nan
    degrees_of_freedom: int = 0
    p_value: float = np.nan


class PredictorEffects(NamedTuple):
    """A value for each column of the predictors. All are NaN for a column that the others determine.

    Attributes
    ----------
    coefficient, low, high
        The change of the logit for one unit of the predictor, and its confidence limits. The coefficient is infinite if
        the predictor separates the variants.
    p_value
        Of the likelihood-ratio test of omitting the column. It agrees with the limits.
    """

    coefficient: FloatArray
    low: FloatArray
    high: FloatArray
    p_value: FloatArray


def run_lack_of_fit_test(counts: VariantCounts) -> HypothesisTest:
    """Test the logistic curve against one whose logit is cubic in the year.

    A small p-value indicates a change that stalls, reverses or accelerates. A large one does not confirm the curve.
    The test allows for extra-binomial variation among an author's texts, as overdispersion.py describes.

    Parameters
    ----------
    counts
        The counts of the two variants.

    Returns
    -------
    HypothesisTest
        The statistic is a deviance. The p-value includes Bartlett's correction for the effective number of authors.
    """
    design = build_pooled_design(counts)
    degree = min(len(np.unique(design.counts.years)) - 1, MAX_POLYNOMIAL_DEGREE)
    if not design.is_estimable[0] or degree < 2:
        return HypothesisTest()
    powers = np.polynomial.hermite_e.hermevander(design.matrix[:, 1], degree)[:, CURVE_COLUMN_COUNT:]
    added_count = degree - 1
    between_count = design.between_count + added_count
    with limit_blas_threads(1):
        weighted_counts = fit_with_overdispersion(design.matrix, design.counts, np.arange(len(design.counts))).counts
    null_fit = fit_glmms(design.matrix, weighted_counts, between_count=between_count, gaps=design.gaps)
    full_fit = fit_glmms(np.hstack([design.matrix, powers]), weighted_counts, gaps=design.gaps)
    deviance = float(compute_deviances(full_fit, null_fit)[0])
    factor = compute_bartlett_factor(null_fit.effective_author_counts[0], between_count, added_count)
    return HypothesisTest(deviance, added_count, float(chdtrc(added_count, factor * deviance)))


def estimate_predictor_effects(
    counts: VariantCounts, *, covariates: FloatArray | None = None, level: float = 0.95
) -> PredictorEffects:
    """Estimate and test the coefficient of each predictor in the model of `fit_logistic_curve`.

    Parameters
    ----------
    counts
        The counts of the two variants, with their predictors.
    covariates
        Further columns of the model, which are not reported, such as indicators of the bases.
    level
        The confidence level of the limits.

    Returns
    -------
    PredictorEffects
    """
    quantile = compute_chi_squared_quantile(level)
    predictor_count = counts.predictors.shape[1]
    effects = np.full((len(PredictorEffects._fields), predictor_count), np.nan)
    if covariates is not None and predictor_count:
        counts = replace(counts, predictors=np.hstack([counts.predictors, covariates]))
    design = build_pooled_design(counts)
    if not design.is_estimable[0]:
        return PredictorEffects(*effects)
    request = LimitRequest(quantile, np.array([[[1.0, 0.0]]]))
    for index, scale in enumerate(design.predictor_scales[:predictor_count]):
        column = design.matrix[:, CURVE_COLUMN_COUNT + index]
        null_design = np.delete(design.matrix, CURVE_COLUMN_COUNT + index, axis=1)
        full_design = np.column_stack([column, null_design])
        with limit_blas_threads(1):
            if np.linalg.matrix_rank(full_design) == np.linalg.matrix_rank(null_design):
                continue
        fit = fit_glmms(full_design, design.counts, limits=request, between_count=design.between_count)
        deviance = compute_deviances(fit, fit_glmms(null_design, design.counts))[0]
        coefficient = mark_infinite_estimates(fit.coefficients[:, 0], fit.contrast_limits[:, 0])
        effects[:3, index] = np.append(coefficient, fit.contrast_limits[0, 0]) / scale
        effects[3, index] = chdtrc(1, deviance * quantile / fit.critical_deviances[0])
    return PredictorEffects(*effects)
