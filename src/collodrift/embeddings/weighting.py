"""The weighting of co-occurrence counts."""

import numpy as np

from collodrift._arrays import Array

CONTEXT_SMOOTHING = 0.75  # the power of a context's frequency, which keeps rare contexts from dominating


def compute_positive_pmi(observed: Array, expected: Array) -> Array:
    """Return max(ln(observed / expected), 0). `expected` may be 0 only where `observed` is."""
    ratio = observed / np.maximum(expected, 1e-30)
    return np.log(np.maximum(ratio, 1, out=ratio), out=ratio)
