"""Compare the trend kernel and the false discovery calculation with plain implementations."""

import numpy as np
import pytest
from scipy.special import xlogy

from collodrift._matrix import SparseCountMatrix
from collodrift.tracking._trend import add_exchange_bonus, compute_statistics
from collodrift.tracking.fdr import PooledNull, estimate_q_values


def compute_plain_statistic(counts, totals, stratum, stage, cut_weights):
    """Return the signed statistic of one pair under one dating, and the margin of its sign."""
    rates = [counts[stratum == value].sum() / max(totals[stratum == value].sum(), 1) for value in stratum]
    expected = totals * rates
    observed = counts / (1 + expected)
    expected = expected / (1 + expected)

    def compare_sides(first, second):
        sums = [(observed[side].sum(), expected[side].sum()) for side in (first, second, first | second)]
        fits = [xlogy(count, count / mean) if mean else 0 for count, mean in sums]
        return fits[0] + fits[1] - fits[2], sums[1][0] * sums[0][1] > sums[0][0] * sums[1][1]

    cuts = range(1, stage.max() + 1)
    gains, rises = np.array([compare_sides(stage < cut, stage >= cut) for cut in cuts]).T
    peak_gains = [0]
    for start, stop in ((start, stop) for start in cuts for stop in cuts if start < stop):
        is_inside = (stage >= start) & (stage < stop)
        legs = compare_sides(stage < start, is_inside), compare_sides(stage >= stop, is_inside)
        peak_gains.append(min(gain * is_higher for gain, is_higher in legs))
    direction = cut_weights @ (gains * (2 * rises - 1))
    return np.sign(direction) * max(gains.max() + cut_weights @ gains, 3 * max(peak_gains)), abs(direction)


@pytest.mark.parametrize("stratum_count", [1, 3])
def test_the_trend_kernel_has_the_magnitude_and_sign_of_the_plain_statistic(stratum_count):
    rng = np.random.default_rng(stratum_count)
    totals = rng.poisson(6, (4, 30)) * (rng.random((4, 30)) < 0.8)
    total_rows = np.repeat(np.arange(4), 5)
    counts = rng.binomial(totals[total_rows], rng.random((20, 1)) * rng.random((20, 30)) ** 2)
    counts[1] = counts[0]  # these two share their expected counts
    stratum = rng.integers(stratum_count, size=30, dtype=np.int32)
    period = np.arange(30) % 5
    stages = np.stack([period, *(rng.permutation(period) for _ in range(10))], axis=1).astype(np.uint8)
    cut_weights = np.array([0.4, 0.6, 0.6, 0.4], np.float32)
    matrices = [
        SparseCountMatrix.from_cells(*np.nonzero(table), table[table > 0], table.shape) for table in (counts, totals)
    ]

    actual = compute_statistics(np.arange(20), total_rows, *matrices, stratum, stages, cut_weights, 3, 0)

    expected, margins = np.transpose(
        [
            [compute_plain_statistic(row, totals[index], stratum, stage, cut_weights) for stage in stages.T]
            for row, index in zip(counts, total_rows, strict=True)
        ],
        (2, 0, 1),
    )
    has_clear_sign = margins > 1e-3
    assert (expected[has_clear_sign] > 0).sum() > 50 < (expected[has_clear_sign] < 0).sum()
    np.testing.assert_allclose(actual[has_clear_sign], expected[has_clear_sign], atol=1e-3)


def compute_plain_q_values(statistics, column, null_start, priors, trends, classes):
    scores = np.abs(statistics) + priors[:, None] + np.sign(statistics) * trends[:, None]
    null_magnitudes = np.sort(np.abs(statistics[:, null_start:]), axis=1)
    is_below_median = np.abs(statistics[:, column]) <= null_magnitudes[:, null_magnitudes.shape[1] // 2] + 1
    rates = []
    for threshold in range(scores[:, column].max() + 1):
        false_count = 0
        for value in set(classes):
            rows = classes == value
            null_share = np.clip(2 * (is_below_median[rows].sum() + 5) / rows.sum(), 0.25, 1)
            reaching_count = (scores[rows, null_start:] >= threshold - 1).sum() + 1 / len(set(classes))
            false_count += null_share * reaching_count / null_magnitudes.shape[1]
        rates.append(false_count / (scores[:, column] >= threshold).sum())
    return np.array([min(1, *rates[: score + 1]) for score in scores[:, column]])


@pytest.mark.parametrize("seed", range(3))
def test_q_values_equal_the_plain_calculation(seed):
    rng = np.random.default_rng(seed)
    statistics = rng.normal(0, 30, (200, 43)).astype(np.int16)
    statistics[:90, :3] *= 4
    priors = rng.integers(20, 40, 200).astype(np.int16)
    trends = rng.integers(-20, 21, (200, 2)).astype(np.int16)
    classes = rng.choice([0, 1, 3], 200).astype(np.uint8)

    actual = estimate_q_values(PooledNull(statistics, 3, priors, classes), slice(1, 3), trends)

    for index in range(2):
        expected = compute_plain_q_values(statistics.astype(int), 1 + index, 3, priors, trends[:, index], classes)
        assert expected.min() < 0.01 < 0.5 < expected.max()
        np.testing.assert_allclose(actual[:, index], expected)


def test_the_share_of_false_discoveries_stays_below_the_q_value():
    rng = np.random.default_rng(0)
    statistics = rng.normal(0, 100, (20_000, 61))
    statistics[:4000, 0] += 350
    zeros = np.zeros(20_000, np.int16)
    q = estimate_q_values(
        PooledNull(statistics.astype(np.int16), 1, zeros, zeros.astype(np.uint8)), slice(0, 1), zeros[:, None]
    )[:, 0]
    discoveries = np.flatnonzero(q <= 0.1)
    assert len(discoveries) > 3000
    assert 0.08 < (discoveries >= 4000).mean() < 0.115


def test_the_extremes_of_a_base_gain_each_others_excess():
    scores = np.random.default_rng(0).integers(-900, 900, (12, 30)).astype(np.int16)
    starts = np.array([0, 1, 3, 12])
    thresholds = np.array([0, 50, 400], np.int32)
    expected = scores.copy()
    for start, stop, threshold in zip(starts[1:], starts[2:], thresholds[1:], strict=False):
        for values in expected[start:stop].T:
            is_rise, is_fall = values == values.max(), values == values.min()
            rise, fall = max(values.max() - threshold, 0), max(-values.min() - threshold, 0)
            values += (is_rise * min(fall, 3 * rise) - is_fall * min(rise, 3 * fall)).astype(np.int16)
    assert (expected != scores).sum() > 30
    add_exchange_bonus(scores, starts, thresholds, 3)
    assert (scores == expected).all()
