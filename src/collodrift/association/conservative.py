"""Conservative log ratios: the confidence limit of the log ratio that is closer to 0 (Evert 2022)."""

from statistics import NormalDist

import numpy as np

from collodrift._arrays import FloatArray, factorize
from collodrift.association.formulas import LN2, log_ratio
from collodrift.association.registry import MeasureKind, register_measure
from collodrift.association.tables import Tables, where


@register_measure("lrc", kind=MeasureKind.INTERVAL)
def conservative_log_ratio(t: Tables, tail_probability: float) -> FloatArray:
    """From the exact interval for the ratio of two Poisson rates."""
    is_positive = t.excess > 0
    successes = where(is_positive, t.O11, t.O21)
    failures = where(is_positive, t.O21, t.O11)
    size_ratio = np.where(is_positive, t.R2 / t.R1, t.R1 / t.R2)
    limit = np.log2(size_ratio * _compute_lower_odds(successes, failures, tail_probability)).clip(min=0)
    return np.where(is_positive, limit, -limit) * (t.excess != 0)


@register_measure("lrc_normal", kind=MeasureKind.INTERVAL)
def conservative_log_ratio_normal(t: Tables, tail_probability: float) -> FloatArray:
    """From the normal approximation (Hardie 2014)."""
    variance = 1 / np.where(t.O11 > 0, t.O11, 0.5) + 1 / np.where(t.O21 > 0, t.O21, 0.5) - 1 / t.R1 - 1 / t.R2
    margin = -NormalDist().inv_cdf(tail_probability) * np.sqrt(variance) / LN2
    ratio = log_ratio(t)
    return np.where(ratio >= 0, (ratio - margin).clip(min=0), (ratio + margin).clip(max=0))


@register_measure("lrc_positive", kind=MeasureKind.INTERVAL)
def positive_log_ratio(t: Tables, tail_probability: float) -> FloatArray:
    """The lower limit of the one-sided exact interval. It is not clipped at 0, so it also ranks weak pairs."""
    return np.log2(t.R2 / t.R1 * _compute_lower_odds(t.O11, t.O21, 2 * tail_probability))


def _compute_lower_odds(successes: FloatArray, failures: FloatArray, tail_probability: float) -> FloatArray:
    """Compute the lower Clopper–Pearson limit as odds, once for each distinct pair of integer counts."""
    from scipy.special import betaincinv

    distinct_rows = codes = np.arange(len(successes))
    if not (successes % 1).any() and not (failures % 1).any():
        distinct_rows, codes = factorize(successes.astype(np.int64), failures.astype(np.int64))
    successes = successes[distinct_rows]
    limit = np.where(successes > 0, betaincinv(successes, failures[distinct_rows] + 1, tail_probability), 0)
    return (limit / (1 - limit))[codes]
