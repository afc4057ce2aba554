"""Allow for extra-binomial variation within an author, by Williams's (1982) weights.

An author who repeats a formula with one base departs from their own average by more than binomial noise. A test that
compares bases within authors would mistake that for a difference between the bases. Each cell, such as an author with a
base, therefore gets a further normal effect on the logit scale. Its variance is estimated by the method of moments, and
the counts of each cell are scaled down to the binomial sample that would carry the same information.
"""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import FloatArray, IntArray, factorize_ids
from collodrift.variation.glmm import GlmmFits, fit_glmms
from collodrift.variation.linearization import LinearizedModel
from collodrift.variation.variants import VariantCounts

MAX_ITERATIONS = 12
RELATIVE_TOLERANCE = 0.05  # of the variance
ABSOLUTE_TOLERANCE = 1e-3
MAX_CELL_VARIANCE = 25.0
MIN_DEGREES = 3  # Satterthwaite's formula degenerates if the variants are separated


class WeightedFit(NamedTuple):
    """A fit to counts that are weighted for overdispersion."""

    counts: VariantCounts
    fit: GlmmFits
    cell_variance: float  # 0 leaves the counts unchanged
    degrees_of_freedom: float  # of that variance


def fit_with_overdispersion(design: FloatArray, counts: VariantCounts, cells: IntArray) -> WeightedFit:
    """Alternate between fitting the weighted counts and updating the variance. `cells` are nested in authors."""
    _, cells = factorize_ids(cells)
    cell_variance = 0.0
    cell_weights = np.ones(cells.max() + 1)
    for _ in range(MAX_ITERATIONS):
        weighted_counts = counts.apply_weights(cell_weights[cells])
        fit = fit_glmms(design, weighted_counts)
        if np.isnan(fit.variances[0]):
            return WeightedFit(weighted_counts, fit, np.nan, np.nan)
        model = LinearizedModel(weighted_counts, fit)
        residuals = np.bincount(cells, model.residuals)
        weighted_variances = np.bincount(cells, model.weights)
        leverages = model.compute_leverages(design, cells)

        # One step of Fisher scoring. A residual has the variance `expected_squares` if the weights are right.
        expected_squares = weighted_variances * (1 - leverages)
        information = max(np.sum(expected_squares**2), 1e-12)
        step = np.sum(residuals**2 - expected_squares) / information
        degrees_of_freedom = min(max(np.sum(expected_squares) ** 2 / information, MIN_DEGREES), np.sum(1 - leverages))
        result = WeightedFit(weighted_counts, fit, cell_variance, float(degrees_of_freedom))
        cell_variance = float(np.clip(cell_variance + step, cell_variance / 4, MAX_CELL_VARIANCE))
        if abs(cell_variance - result.cell_variance) < ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * cell_variance:
            break
        cell_weights = 1 / (1 + cell_variance * weighted_variances / cell_weights)
    return result
