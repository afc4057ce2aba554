import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from variation.curves import REFERENCE_YEAR, build_curve_matrix, minimize_deviance, simulate_tables

from collodrift import OptionError, TableError
from collodrift._parallel import limit_threads
from collodrift.variation.glmm import MAX_AUTHOR_SD
from collodrift.variation.logistic import FitStatus, compute_curve_band, fit_logistic_curve, fit_logistic_curves
from collodrift.variation.variants import VariantCounts

YEARS = np.arange(1300, 1800, 25)
ROW = st.tuples(*[st.sampled_from([0, 0, 1, 2, 30, 10**5])] * 2, st.integers(1500, 1510) | st.integers(-800, 2000))


def make_counts(new_counts, old_counts, years=YEARS):
    return VariantCounts.from_arrays(*np.broadcast_arrays(new_counts, old_counts, years, np.arange(len(years))))


def fit_simulation(simulation, **options):
    return fit_logistic_curves(simulation.counts, simulation.table_indices, len(simulation.midpoints), **options)


@pytest.mark.parametrize(
    "scenario", [{}, {"author_sd": 0}, {"slope": -3, "author_sd": 2}, {"median_tokens": 1}, {"median_tokens": 1000}]
)
def test_estimates_and_limits_agree_with_a_direct_implementation(scenario):
    counts = simulate_tables(0, 1, author_count=30, text_count=45, **scenario).counts
    fit = fit_logistic_curve(counts)
    matrix = build_curve_matrix(counts)
    deviance, (intercept, slope), author_sd = minimize_deviance(matrix, counts)
    assert fit.status is FitStatus.FITTED
    assert fit.midpoint == pytest.approx(REFERENCE_YEAR - 100 * intercept / slope, abs=0.05)
    assert (fit.slope, fit.author_sd) == pytest.approx((slope, author_sd), abs=0.005)

    years = counts.years[:, None]
    profile = [minimize_deviance((years - year) / 100, counts)[0] for year in (fit.midpoint_low, fit.midpoint_high)]
    profile += [minimize_deviance(matrix[:, :1], counts, s * matrix[:, 1])[0] for s in (fit.slope_low, fit.slope_high)]
    assert profile == pytest.approx([np.mean(profile)] * 4, abs=0.02)
    assert 1 < (np.mean(profile) - deviance) / stats.chi2.ppf(0.95, 1) < 1.3  # the correction for a small sample


@pytest.mark.parametrize(
    "scenario",
    [
        {},
        {"author_sd": 0},
        {"author_sd": 3},
        {"slope": -1},
        {"slope": 8},
        {"slope": 0.1},
        {"median_tokens": 0.5},
        {"author_count": 12, "text_count": 20},
        {"author_count": 5, "text_count": 10},
        {"author_count": 25, "text_count": 30, "slope": 30},
    ],
)
def test_the_intervals_cover_the_true_values(scenario):
    simulation = simulate_tables(1, 600, **scenario)
    fits = fit_simulation(simulation)
    slope = scenario.get("slope", 1.5)
    assert FitStatus.NOT_CONVERGED not in fits.status
    assert np.mean((fits.midpoint_low <= simulation.midpoints) & (simulation.midpoints <= fits.midpoint_high)) >= 0.9
    assert np.mean((fits.slope_low <= slope) & (slope <= fits.slope_high)) >= 0.9


def test_the_intervals_are_no_wider_than_the_errors_require():
    simulation = simulate_tables(2, 1000)
    fits = fit_simulation(simulation)
    required_width = 2 * np.quantile(np.abs(fits.midpoint - simulation.midpoints), 0.95)
    assert np.median(fits.midpoint_high - fits.midpoint_low) == pytest.approx(required_width, rel=0.1)


def test_the_midpoint_is_unbounded_exactly_if_the_slope_may_be_zero():
    fits = fit_simulation(simulate_tables(3, 300, slope=0.15))
    may_be_flat = (fits.slope_low < 0) & (fits.slope_high > 0)
    assert 0.2 < may_be_flat.mean() < 0.8
    assert (np.isinf(fits.midpoint_low) == may_be_flat).all()
    assert (np.isinf(fits.midpoint_high) == may_be_flat).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_separated_variants_have_an_infinite_slope_and_a_midpoint_in_their_gap(sign):
    is_new = sign * (YEARS - 1540) > 0
    counts = make_counts(5 * is_new, 5 * ~is_new)
    fit = fit_logistic_curve(counts)
    assert (fit.status, fit.midpoint, fit.slope) == (FitStatus.SEPARATED, 1537.5, sign * np.inf)
    assert 1450 < fit.midpoint_low <= 1525 < 1550 <= fit.midpoint_high < 1625
    assert sorted(np.abs([fit.slope_low, fit.slope_high])) == [pytest.approx(10, abs=8), np.inf]
    band = compute_curve_band(counts, [1300, 1540, 1775][::sign])
    assert (band.high[0], band.low[1], band.high[1], band.low[2]) == pytest.approx((0, 0, 1, 1), abs=0.01)


def test_a_narrow_gap_still_bounds_the_slope_from_below():
    fits = fit_simulation(simulate_tables(0, 50, slope=1000))
    assert (fits.status == FitStatus.SEPARATED).all()
    assert (fits.slope_low > 1).all()


def test_variants_that_share_only_one_year_have_their_midpoint_in_it():
    fit = fit_logistic_curve(make_counts(5 * (YEARS >= 1550), 5 * (YEARS <= 1550)))
    assert (fit.status, fit.midpoint, fit.slope) == (FitStatus.SEPARATED, 1550, np.inf)
    assert 1450 < fit.midpoint_low <= 1550 <= fit.midpoint_high < 1650


def test_authors_who_never_vary_leave_the_slope_without_an_upper_limit():
    fit = fit_logistic_curve(simulate_tables(0, 1, slope=40, author_sd=40).counts)
    assert (fit.status, fit.author_sd, fit.slope_high) == (FitStatus.FITTED, pytest.approx(MAX_AUTHOR_SD), np.inf)
    assert 0 < fit.slope_low < fit.slope


def test_two_authors_bound_nothing():
    fit = fit_logistic_curve(make_counts([10, 900], [900, 10], [1400, 1600]))
    assert fit.midpoint == pytest.approx(1500)
    assert (fit.midpoint_low, fit.midpoint_high, fit.slope_low, fit.slope_high) == (-np.inf, np.inf, -np.inf, np.inf)


@pytest.mark.parametrize(
    "counts", [make_counts(3, 0), make_counts(0, 0), make_counts(3, 4, [1500] * 9), make_counts(3, 4, [])]
)
def test_one_variant_or_one_year_gives_no_estimate(counts):
    fit = fit_logistic_curve(counts)
    assert (fit.status, fit.midpoint_low, fit.midpoint_high) == (FitStatus.UNDETERMINED, -np.inf, np.inf)
    assert np.isnan([fit.midpoint, fit.slope, *compute_curve_band(counts, [1500]).share]).all()


@given(st.lists(ROW, max_size=14), st.integers(1, 14))
def test_extreme_tables_converge_and_have_ordered_limits(rows, author_count):
    new_counts, old_counts, years = np.reshape(rows, (-1, 3)).T
    fit = fit_logistic_curve(
        VariantCounts.from_arrays(new_counts, old_counts, years, np.arange(len(rows)) % author_count)
    )
    assert fit.status is not FitStatus.NOT_CONVERGED
    assert not (fit.midpoint < fit.midpoint_low or fit.midpoint > fit.midpoint_high)
    assert not (fit.slope < fit.slope_low or fit.slope > fit.slope_high)


def test_a_batch_equals_single_fits_for_any_row_order_and_thread_count(monkeypatch):
    simulation = simulate_tables(4, 60)
    order = np.random.default_rng(0).permutation(len(simulation.counts))
    arguments = (simulation.counts.select_rows(order), 2 * simulation.table_indices[order], 120)
    with limit_threads(3):
        fits = np.array(fit_logistic_curves(*arguments))
    expected = [fit_logistic_curve(simulation.select_table(index)) for index in range(60)]
    np.testing.assert_allclose(fits.T[::2], expected, atol=0.02)
    assert (fits[0, 1::2] == FitStatus.UNDETERMINED).all()
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    with limit_threads(1):
        np.testing.assert_array_equal(fit_logistic_curves(*arguments), fits)


def test_undated_rows_are_ignored():
    counts = simulate_tables(5, 1).counts
    years = np.where(counts.authors < 5, np.nan, counts.years)
    undated_counts = VariantCounts.from_arrays(counts.new_counts, counts.old_counts, years, counts.authors)
    assert fit_logistic_curve(undated_counts) == fit_logistic_curve(counts.select_rows(counts.authors >= 5))


def test_the_band_crosses_one_half_at_the_limits_of_the_midpoint():
    counts = simulate_tables(6, 1).counts
    fit = fit_logistic_curve(counts, level=0.9)
    years = np.array([fit.midpoint_low, fit.midpoint_high, 1200, 1900])
    band = compute_curve_band(counts, years, level=0.9)
    assert (band.high[0], band.low[1]) == pytest.approx((0.5, 0.5), abs=1e-3)
    assert band.share == pytest.approx(special.expit(fit.slope * (years - fit.midpoint) / 100))
    assert ((band.low < band.share) & (band.share < band.high)).all()
    assert fit_logistic_curve(counts).midpoint_low < fit.midpoint_low


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, -2], [1, 1], [1, 2], [0, 1]), r"new_counts must be finite and non-negative; got new_counts\[1\]=-2"),
        (([1, 2], [np.nan, 1], [1, 2], [0, 1]), r"old_counts\[0\]=nan"),
        (([1, 2], [1], [1, 2], [0, 1]), r"old_counts must have the shape \(2,\)"),
        (([1, 2], [1, 1], [1, np.inf], [0, 1]), "years must be finite"),
        (([1, 2], [1, 1], [1, 2], [0, -1]), r"authors\[1\]=-1"),
        (([1, 2], [1, 1], [1, 2], ["a", "b"]), "authors must be integers"),
        (([1, 2], [1, 1], [1, 2], [0, 1], [1, 0]), "predictors must be a matrix"),
    ],
)
def test_invalid_arrays_are_rejected(arguments, message):
    with pytest.raises(TableError, match=message):
        VariantCounts.from_arrays(*arguments)


def test_invalid_table_indices_and_levels_are_rejected():
    with pytest.raises(TableError, match=r"table_indices must be in \[0, 3\)"):
        fit_logistic_curves(make_counts(1, 1), np.arange(len(YEARS)), 3)
    with pytest.raises(OptionError, match=r"level must be in \[0\.5, 1\); got 95"):
        fit_logistic_curve(make_counts(1, 1), level=95)


def test_fitting_imports_no_slow_library():
    code = (
        "import sys; from collodrift.variation.logistic import *;"
        "fit_logistic_curves(VariantCounts.from_arrays([1, 2], [2, 1], [1, 2], [0, 1]), [0, 0], 1);"
        "print(sorted({'scipy', 'sklearn', 'numba', 'polars'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
