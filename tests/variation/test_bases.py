from dataclasses import replace

import numpy as np
import pytest
from variation.curves import build_curve_matrix, minimize_deviance, simulate_class

from collodrift.variation.bases import adjust_p_values, compare_bases
from collodrift.variation.variants import VariantCounts


@pytest.mark.parametrize("scenario", [{}, {"cell_sd": 1, "median_tokens": 20}, {"median_tokens": 0.5}])
def test_identical_bases_are_rejected_at_about_the_nominal_rate(scenario):
    results = [compare_bases(*simulate_class(seed, [1550] * 8, **scenario), 8) for seed in range(120)]
    assert np.mean([result.equal_slopes.p_value < 0.05 for result in results]) <= 0.1
    assert 0.02 <= np.mean([result.leads.p_value < 0.05 for result in results]) <= 0.08
    assert np.mean([(result.leads.adjusted_p_value < 0.05).any() for result in results]) <= 0.1


def test_the_interaction_of_author_and_base_is_estimated():
    result = compare_bases(*simulate_class(0, [1550] * 10, cell_sd=0.7, median_tokens=100), 10)
    assert result.cell_sd == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("slope", [1.5, -1.5])
def test_a_leading_base_is_found_with_its_lead_in_years(slope):
    result = compare_bases(*simulate_class(1, [1550] * 5 + [1470], slope, median_tokens=10), 6)
    assert result.leads.adjusted_p_value[5] < 1e-4
    assert result.leads.lead_years[5] == pytest.approx(80, abs=20)
    assert result.leads.low[5] < 0.8 * slope < result.leads.high[5]
    assert result.common_slope == pytest.approx(slope, abs=0.25)
    assert result.equal_slopes.p_value > 0.01


def test_a_base_with_another_slope_rejects_the_constant_rate():
    result = compare_bases(*simulate_class(2, [1550] * 6, [2.5] + [1.5] * 5, median_tokens=10), 6)
    assert result.equal_slopes.degrees_of_freedom == 5
    assert result.equal_slopes.p_value < 1e-4


def test_without_overdispersion_the_comparison_is_that_of_the_plain_mixed_model():
    counts, bases = simulate_class(3, [1520, 1550], [1.65, 1.5], author_count=25, text_count=30, median_tokens=40)
    logits = np.array([1.65, 1.5])[bases] * (counts.years - np.array([1520, 1550])[bases]) / 100 + counts.authors % 3
    new_counts = np.round(counts.totals / (1 + np.exp(-logits)))
    counts = replace(counts, new_counts=new_counts, old_counts=counts.totals - new_counts)
    result = compare_bases(counts, bases, 2)
    matrix = np.column_stack([build_curve_matrix(counts), bases == 0])
    null_deviance, coefficients, _ = minimize_deviance(matrix, counts)
    full_deviance = minimize_deviance(np.column_stack([matrix, matrix[:, 1] * bases]), counts)[0]
    assert result.cell_sd == 0
    assert result.common_slope == pytest.approx(coefficients[1], abs=0.002)
    assert result.leads.logit_difference == pytest.approx([coefficients[2], -coefficients[2]], abs=0.002)
    assert result.equal_slopes.statistic == pytest.approx(null_deviance - full_deviance, rel=0.05)


def test_bases_with_one_variant_or_no_token_are_handled():
    counts, bases = simulate_class(4, [1550] * 4)
    counts = replace(counts, old_counts=counts.old_counts * (bases != 3))
    result = compare_bases(counts, bases, 5)
    assert result.is_in_slope_test.tolist() == [True, True, True, False, False]
    assert result.leads.lead_years[3] == result.leads.high[3] == np.inf
    assert result.leads.low[3] > 0
    assert np.isnan(np.array(result.leads)[:, 4]).all()


@pytest.mark.parametrize("row_count", [0, 1, 80])
def test_fewer_than_two_bases_give_no_comparison(row_count):
    counts, bases = simulate_class(5, [1550, 1550])
    result = compare_bases(counts.select_rows(np.arange(row_count)), bases[:row_count], 2)
    assert np.isnan([result.equal_slopes.p_value, result.common_slope, *result.leads.p_value]).all()


def test_separated_bases_have_an_infinite_common_slope():
    years = np.tile(np.arange(1300, 1800, 25), 2)
    bases = np.repeat([0, 1], 20)
    is_new = years > 1450 + 200 * bases
    result = compare_bases(VariantCounts.from_arrays(5 * is_new, 5 * ~is_new, years, years // 25), bases, 2)
    assert result.common_slope == np.inf
    assert result.leads.logit_difference.tolist() == [np.inf, -np.inf]
    assert 175 <= result.leads.lead_years[0] <= 225


def test_rare_bases_may_share_an_intercept(monkeypatch):
    arguments = (*simulate_class(6, [1550] * 11 + [1400]), 12)
    expected = compare_bases(*arguments)
    monkeypatch.setattr("collodrift.variation.bases.MAX_INTERCEPT_COUNT", 3)
    actual = compare_bases(*arguments)
    assert actual.common_slope != expected.common_slope
    assert actual.common_slope == pytest.approx(expected.common_slope, abs=0.1)
    assert actual.leads.lead_years == pytest.approx(expected.leads.lead_years, abs=15)


def test_holms_correction_is_monotonic_and_skips_missing_values():
    adjusted = adjust_p_values(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.9])
