from dataclasses import replace

import numpy as np
import pytest
from variation.curves import (
    REFERENCE_YEAR,
    build_curve_matrix,
    minimize_deviance,
    sample_counts,
    sample_texts,
    simulate_tables,
)

from collodrift.variation.hypotheses import estimate_predictor_effects, run_lack_of_fit_test
from collodrift.variation.logistic import FitStatus, fit_logistic_curve
from collodrift.variation.variants import VariantCounts


@pytest.fixture(scope="module")
def counts_with_predictors():
    """Each text has a row with and without a determiner, which adds 1 to the logit. The genre adds nothing."""
    rng = np.random.default_rng(0)
    authors, years = (np.tile(values, 2) for values in sample_texts(rng, 30, 40))
    predictors = np.column_stack([np.repeat([0, 1], 40), 10 * (authors % 2)])
    logits = 1.5 * (years - 1500) / 100 + predictors[:, 0] + rng.normal(0, 1, 30)[authors]
    return sample_counts(rng, 8 * rng.lognormal(0, 1, 80), logits, years, authors, predictors)


@pytest.mark.parametrize("scenario", [{}, {"text_sd": 0.7, "median_tokens": 50}, {"median_tokens": 0.5}])
def test_a_logistic_curve_is_rejected_at_about_the_nominal_rate(scenario):
    simulation = simulate_tables(0, 200, **scenario)
    p_values = [run_lack_of_fit_test(simulation.select_table(index)).p_value for index in range(200)]
    assert 0.01 <= np.mean(np.less(p_values, 0.05)) <= 0.1


def test_a_change_that_stalls_is_rejected():
    rng = np.random.default_rng(0)
    authors, years = sample_texts(rng, 60, 100)
    logits = np.minimum(2 * (years - 1500) / 100, 1) + rng.normal(0, 0.7, 60)[authors]
    result = run_lack_of_fit_test(sample_counts(rng, np.full(100, 20), logits, years, authors))
    assert result.degrees_of_freedom == 2
    assert result.p_value < 1e-4


def test_two_distinct_years_cannot_test_the_curve():
    result = run_lack_of_fit_test(VariantCounts.from_arrays([1, 2, 8, 9], [9, 8, 2, 1], [1, 1, 2, 2], range(4)))
    assert result.degrees_of_freedom == 0
    assert np.isnan(result.p_value)


def test_predictor_effects_agree_with_a_direct_implementation(counts_with_predictors):
    counts = counts_with_predictors
    matrix = build_curve_matrix(counts)
    deviance, coefficients, _ = minimize_deviance(matrix, counts)
    fit = fit_logistic_curve(counts)
    assert fit.midpoint == pytest.approx(REFERENCE_YEAR - 100 * coefficients[0] / coefficients[1], abs=0.1)
    effects = estimate_predictor_effects(counts)
    assert effects.coefficient == pytest.approx(coefficients[2:], abs=0.002)
    assert effects.low[0] < 1 < effects.high[0]
    assert effects.p_value[0] < 1e-3 < 0.05 < effects.p_value[1]
    profile = [
        minimize_deviance(matrix[:, :3], counts, limit * matrix[:, 3])[0] for limit in (effects.low[1], effects.high[1])
    ]
    assert profile[0] == pytest.approx(profile[1], abs=0.02)
    assert 3.84 < profile[0] - deviance < 5


def test_redundant_predictors_have_no_effect_and_leave_the_curve_unchanged(counts_with_predictors):
    counts = counts_with_predictors
    extended_counts = replace(
        counts, predictors=np.column_stack([counts.predictors[:, [0, 1, 1]], np.zeros(len(counts))])
    )
    assert np.isnan(estimate_predictor_effects(extended_counts).coefficient).tolist() == [False, True, True, True]
    assert fit_logistic_curve(extended_counts).midpoint == pytest.approx(fit_logistic_curve(counts).midpoint, abs=0.01)


@pytest.mark.parametrize("separated_level", [0, 1])
def test_a_level_with_only_one_variant_has_an_infinite_effect(counts_with_predictors, separated_level):
    counts = counts_with_predictors
    counts = replace(counts, old_counts=counts.old_counts * (counts.predictors[:, 0] != separated_level))
    assert estimate_predictor_effects(counts).coefficient[0] == (np.inf if separated_level else -np.inf)
    fit = fit_logistic_curve(counts)
    assert fit.status is FitStatus.FITTED
    assert fit.slope_low < 1.5 < fit.slope_high
    assert np.isnan(fit.midpoint) == np.isinf(fit.midpoint_low) == (separated_level == 0)
