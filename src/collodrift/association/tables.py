"""Contingency tables in Evert's notation, and the arithmetic that the measures share.

Every function here runs on arrays through NumPy, and on scalars inside a numba kernel (see compiled.py).
"""

from typing import Any, NamedTuple

import numpy as np

Number = Any  # a float64 array or scalar
MAX_EXACT_COUNT = 2.0**53  # float64 represents every integer up to this


class Tables(NamedTuple):
    """Observed and expected counts. The rows are the first word (the base), and the columns the second.

    Attributes
    ----------
    O11, O12, O21, O22
        The observed counts. `O11` is the frequency of the pair.
    R1, R2, C1, C2, N
        The row totals, the column totals and the sample size.
    E11, E12, E21, E22
        The expected counts under independence.
    excess
        `O11 - E11`, computed without the cancellation that large counts would cause.
    """

    O11: Number
    O12: Number
    O21: Number
    O22: Number
    R1: Number
    R2: Number
    C1: Number
    C2: Number
    N: Number
    E11: Number
    E12: Number
    E21: Number
    E22: Number
    excess: Number


def build_tables(f: Number, f1: Number, f2: Number, n: Number) -> Tables:
    """Build tables from the joint frequency `f`, the marginal frequencies `f1` and `f2`, and the sample size `n`."""
    o12 = f1 - f
    o21 = f2 - f
    o22 = n - f1 - f2 + f
    r2 = n - f1
    c2 = n - f2
    scale = 1 / n
    expected = (f1 * f2 * scale, f1 * c2 * scale, r2 * f2 * scale, r2 * c2 * scale)
    return Tables(f, o12, o21, o22, f1, r2, f2, c2, n, *expected, (f * o22 - o12 * o21) * scale)


def is_valid(t: Tables) -> Number:
    """Return whether all cells are non-negative and exactly representable. False if a count is NaN."""
    return (t.O11 >= 0) & (t.O12 >= 0) & (t.O21 >= 0) & (t.O22 >= 0) & (t.N <= MAX_EXACT_COUNT)


# compiled.py overloads `where`, `log` and `log1p` with scalar implementations that LLVM can vectorize.


def where(condition: Number, if_true: Number, if_false: Number) -> Number:
    return np.where(condition, if_true, if_false)


def log(x: Number) -> Number:
    return np.log(x)


def log1p(x: Number) -> Number:
    return np.log1p(x)


def compute_deviance(observed: Number, expected: Number, excess: Number) -> Number:
    """Compute O·ln(O/E) − (O − E), where `excess` is O − E."""
    return where(observed > 0, observed * log1p(np.maximum(excess / expected, 2.0**-53 - 1)) - excess, expected)


def apply_sign(t: Tables, magnitude: Number) -> Number:
    """Negate `magnitude` where O11 < E11."""
    return where(t.excess < 0, -magnitude, magnitude)
