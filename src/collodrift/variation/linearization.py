"""Statistics from the linear mixed model that approximates a fit near its estimate."""

import numpy as np

from collodrift._arrays import FloatArray, IntArray, factorize_ids, safe_divide
from collodrift.variation.glmm import GlmmFits, apply_logistic
from collodrift.variation.variants import VariantCounts


class LinearizedModel:
    """The residuals and the weights of a single table at the logits of `fit`."""

    def __init__(self, counts: VariantCounts, fit: GlmmFits) -> None:
        shares = apply_logistic(fit.logits)
        self.residuals = counts.new_counts - counts.totals * shares
        self.weights = counts.totals * shares * (1 - shares)
        _, self._authors = factorize_ids(counts.authors)
        self._effect_variances = fit.variances[0] / (1 + fit.variances[0] * np.bincount(self._authors, self.weights))

    def compute_leverages(self, design: FloatArray, cells: IntArray) -> FloatArray:
        """Return the leverage of each cell, as one observation. Cells have dense ids and are nested in authors."""
        cell_authors = np.empty(cells.max() + 1, np.int64)
        cell_authors[cells] = self._authors
        cell_weights = np.bincount(cells, self.weights)
        author_means = self._sum_weighted_rows(design, self._authors) * self._effect_variances[:, None]
        cell_means = safe_divide(self._sum_weighted_rows(design, cells), cell_weights[:, None])
        deviations = cell_means - author_means[cell_authors]
        fixed_variances = ((deviations @ self._compute_covariance(design)) * deviations).sum(axis=1)
        return np.clip(cell_weights * (self._effect_variances[cell_authors] + fixed_variances), 0, 1)

    def compute_score_statistic(self, null_design: FloatArray, added_columns: FloatArray) -> float:
        """Return Rao's score statistic for adding columns to the design that was fitted."""

        def compute_explained_deviance(design: FloatArray) -> float:
            score = self.residuals @ design
            return float(score @ self._compute_covariance(design) @ score)

        # The Laplace estimate does not make the score of the null design exactly 0.
        full_design = np.hstack([null_design, added_columns])
        return max(compute_explained_deviance(full_design) - compute_explained_deviance(null_design), 0)

    def _sum_weighted_rows(self, design: FloatArray, groups: IntArray) -> FloatArray:
        return np.column_stack([np.bincount(groups, column * self.weights) for column in design.T])

    def _compute_covariance(self, design: FloatArray) -> FloatArray:
        """Return the covariance matrix of the coefficients."""
        author_sums = self._sum_weighted_rows(design, self._authors)
        information = (design.T * self.weights) @ design - (author_sums.T * self._effect_variances) @ author_sums
        return np.linalg.pinv(information, rcond=1e-12, hermitian=True)
