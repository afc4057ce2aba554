"""The measures that have a closed form. docs/measures.md gives each one's formula and source.

A formula may return NaN for 0/0, which scoring replaces with 0.
"""

import math

import numpy as np

from collodrift.association.registry import register_measure
from collodrift.association.tables import Number, Tables, apply_sign, compute_deviance, log, where

LN2 = math.log(2)
LN10 = math.log(10)


@register_measure()
def frequency(t: Tables) -> Number:
    return t.O11


@register_measure("g2", "ll", "llr")
def log_likelihood(t: Tables) -> Number:
    """G² (Dunning 1993)."""
    diagonal = compute_deviance(t.O11, t.E11, t.excess) + compute_deviance(t.O22, t.E22, t.excess)
    off_diagonal = compute_deviance(t.O12, t.E12, -t.excess) + compute_deviance(t.O21, t.E21, -t.excess)
    return apply_sign(t, 2 * np.maximum(diagonal + off_diagonal, 0.0))


@register_measure("simple_ll")
def simple_log_likelihood(t: Tables) -> Number:
    return apply_sign(t, 2 * np.maximum(compute_deviance(t.O11, t.E11, t.excess), 0.0))


@register_measure("t")
def t_score(t: Tables) -> Number:
    return t.excess / np.sqrt(t.O11)


@register_measure("z")
def z_score(t: Tables) -> Number:
    return t.excess / np.sqrt(t.E11)


def apply_yates_correction(t: Tables) -> Number:
    """Return O11 − E11 with O11 moved by 0.5 towards E11. As in UCS, the sign may change."""
    return t.excess - 0.5 * np.sign(t.excess)


@register_measure("z_score_corr")
def z_score_corrected(t: Tables) -> Number:
    return apply_yates_correction(t) / np.sqrt(t.E11)


@register_measure("chi2")
def chi_squared(t: Tables) -> Number:
    return t.N * t.excess * np.abs(t.excess) / (t.E11 * t.E22)


@register_measure("chi_squared_corr", "chi2_yates")
def chi_squared_corrected(t: Tables) -> Number:
    excess = apply_yates_correction(t)
    return apply_sign(t, t.N * excess * excess / (t.E11 * t.E22))


@register_measure()
def poisson_stirling(t: Tables) -> Number:
    return local_mutual_information(t) - t.O11 / LN10


@register_measure("mi")
def mutual_information(t: Tables) -> Number:
    return log(t.O11 / t.E11) / LN10


@register_measure("mi2")
def mutual_information_2(t: Tables) -> Number:
    return log(t.O11 * t.O11 / t.E11) / LN10


@register_measure("mi3")
def mutual_information_3(t: Tables) -> Number:
    return log(t.O11 * t.O11 * t.O11 / t.E11) / LN10


@register_measure("local_mi")
def local_mutual_information(t: Tables) -> Number:
    return where(t.O11 > 0, t.O11 * mutual_information(t), 0.0)


@register_measure("average_mi")
def average_mutual_information(t: Tables) -> Number:
    return np.abs(log_likelihood(t)) / (2 * LN10)


@register_measure()
def npmi(t: Tables) -> Number:
    """Bouma (2009)."""
    return where((t.O11 == 0) & (t.E11 > 0), -1.0, where(t.O11 < t.N, log(t.O11 / t.E11) / log(t.N / t.O11), 0.0))


@register_measure()
def dice(t: Tables) -> Number:
    return 2 * t.O11 / (t.R1 + t.C1)


@register_measure()
def log_dice(t: Tables) -> Number:
    """Rychlý (2008)."""
    return where(t.O11 > 0, 14 + log(dice(t)) / LN2, -np.inf)


@register_measure()
def jaccard(t: Tables) -> Number:
    return t.O11 / (t.R1 + t.O21)


@register_measure("ms")
def min_sensitivity(t: Tables) -> Number:
    return t.O11 / np.maximum(t.R1, t.C1)


@register_measure("gmean")
def geometric_mean(t: Tables) -> Number:
    return t.O11 / np.sqrt(t.R1 * t.C1)


@register_measure()
def odds_ratio(t: Tables) -> Number:
    return log(t.O11 * t.O22 / (t.O12 * t.O21)) / LN10


@register_measure("odds_ratio_disc")
def odds_ratio_discounted(t: Tables) -> Number:
    return log((t.O11 + 0.5) * (t.O22 + 0.5) / ((t.O12 + 0.5) * (t.O21 + 0.5))) / LN10


@register_measure()
def relative_risk(t: Tables) -> Number:
    return log(t.O11 * t.C2 / (t.O12 * t.C1)) / LN10


@register_measure("delta_p_collocate")
def delta_p_2_given_1(t: Tables) -> Number:
    """P(second | first) − P(second | not first) (Gries 2013)."""
    return t.N * t.excess / (t.R1 * t.R2)


@register_measure("delta_p_base", "liddell")
def delta_p_1_given_2(t: Tables) -> Number:
    """P(first | second) − P(first | not second), which is Liddell's difference of proportions."""
    return t.N * t.excess / (t.C1 * t.C2)


@register_measure()
def log_ratio(t: Tables) -> Number:
    """Hardie (2014), with 0.5 in place of a count of 0."""
    ratio = where(t.O11 > 0, t.O11, 0.5) * t.R2 / (where(t.O21 > 0, t.O21, 0.5) * t.R1)
    return where((t.R1 > 0) & (t.R2 > 0) & (t.C1 > 0), log(ratio) / LN2, 0.0)


def compute_surprisal_bound(t: Tables) -> Number:
    """Compute an upper bound on −ln p of the binomial split of C1 between the rows."""
    return compute_deviance(t.O11, t.E11, t.excess) + compute_deviance(t.O21, t.E21, -t.excess) + 0.5 * log(2 * t.C1)
