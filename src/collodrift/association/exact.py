"""Exact one-sided tests as −log10 p, accurate for very small p and very large counts. They only run compiled.

The probability of a table is computed from its deviance and Stirling's corrections (Loader 2000), which avoids the
cancellation of large log-factorials. The tail is summed by the ratio of consecutive terms, moving away from the mode.
"""

import math

from collodrift.association.formulas import LN10, log_likelihood
from collodrift.association.registry import MeasureKind, register_measure
from collodrift.association.tables import Number, Tables, compute_deviance

RELATIVE_TOLERANCE = 1e-17


def compute_stirling_error(n: float) -> float:
    """Compute ln n! − (n ln n − n)."""
    if n < 30:
        return math.lgamma(n + 1) - n * math.log(n) + n if n > 0 else 0.0
    z = 1 / (n * n)
    return 0.5 * math.log(2 * math.pi * n) + (1 / 12 - z * (1 / 360 - z * (1 / 1260 - z / 1680))) / n


def convert_tail_to_score(is_upper_tail: bool, log_probability: float, tail_sum: float) -> float:
    """Return −log10 P(X ≥ O11).

    `log_probability` is ln P(X = O11). `tail_sum` is P(X > O11) or P(X < O11), divided by P(X = O11).
    """
    if is_upper_tail:
        return max(-(log_probability + math.log1p(tail_sum)) / LN10, 0.0)
    return -math.log1p(-min(math.exp(log_probability) * tail_sum, 1 - 1e-16)) / LN10


def sum_stirling_errors(a: float, b: float, c: float, d: float) -> float:
    return compute_stirling_error(a) + compute_stirling_error(b) + compute_stirling_error(c) + compute_stirling_error(d)


@register_measure("fisher_pv", kind=MeasureKind.SERIES)
def fisher(t: Tables) -> Number:
    """Fisher's exact test (Pedersen 1996)."""
    if t.O11 == 0 or t.O22 == 0:
        return 0.0
    margin_error = sum_stirling_errors(t.R1, t.R2, t.C1, t.C2) - compute_stirling_error(t.N)
    cell_error = sum_stirling_errors(t.O11, t.O12, t.O21, t.O22)
    is_upper_tail = t.excess >= 0
    # Each step decrements the two cells of one diagonal, and increments those of the other.
    decremented = (t.O12, t.O21) if is_upper_tail else (t.O11, t.O22)
    incremented = (t.O11, t.O22) if is_upper_tail else (t.O12, t.O21)
    term = 1.0
    tail_sum = step = 0.0
    while step < min(decremented) and term > RELATIVE_TOLERANCE * tail_sum:
        numerator = (decremented[0] - step) * (decremented[1] - step)
        term *= numerator / ((incremented[0] + step + 1) * (incremented[1] + step + 1))
        tail_sum += term
        step += 1
    return convert_tail_to_score(is_upper_tail, margin_error - cell_error - abs(log_likelihood(t)) / 2, tail_sum)


@register_measure("poisson_pv", kind=MeasureKind.SERIES)
def poisson(t: Tables) -> Number:
    """The Poisson test of O11 against the mean E11."""
    if t.O11 == 0:
        return 0.0
    is_upper_tail = t.excess >= 0
    term = 1.0
    tail_sum = step = 0.0
    while (is_upper_tail or step < t.O11) and term > RELATIVE_TOLERANCE * tail_sum:
        term *= t.E11 / (t.O11 + step + 1) if is_upper_tail else (t.O11 - step) / t.E11
        tail_sum += term
        step += 1
    log_probability = -compute_deviance(t.O11, t.E11, t.excess) - compute_stirling_error(t.O11)
    return convert_tail_to_score(is_upper_tail, log_probability, tail_sum)
