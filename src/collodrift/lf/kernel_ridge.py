"""Kernel ridge regression on the span vectors of collocations.

scikit-learn's `KernelRidge` does not give leave-group-out predictions, which calibrate the probabilities.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from collodrift._arrays import Array, Float32Array, IntArray, find_run_starts, make_slices

SPAN_WEIGHTS = np.array([0.35, 0.35, 0.3], np.float32)  # the collocate, the base and the entire collocation
COMPONENT_COUNT = 384  # for each span
KERNEL_SCALE = 1.5
PREDICTION_BATCH_SIZE = 2048


@dataclass(frozen=True)
class SpanProjection:
    """Standardization and principal components for vectors of shape (row_count, span_count, width)."""

    mean: Float32Array
    scale: Float32Array
    axes: Float32Array  # (span_count, width, component_count)

    @classmethod
    def fit(cls, vectors: Float32Array) -> "SpanProjection":
        """Estimate the projection of each span separately."""
        mean = vectors.mean(axis=0)
        scale = vectors.std(axis=0) + 1e-6
        spans = ((vectors - mean) / scale).transpose(1, 0, 2)
        _, eigenvectors = np.linalg.eigh(spans.transpose(0, 2, 1) @ spans)
        return cls(mean, scale, _round_to_float16(eigenvectors[:, :, -min(COMPONENT_COUNT, len(vectors)) :]))

    def transform(self, vectors: Float32Array) -> Float32Array:
        """Return one unit vector for each row. A dot product of two is the weighted mean of their spans' cosines."""
        spans = ((vectors - self.mean) / self.scale).transpose(1, 0, 2) @ self.axes
        spans *= np.sqrt(SPAN_WEIGHTS)[:, None, None] / np.linalg.norm(spans, axis=2, keepdims=True).clip(1e-9)
        return _round_to_float16(np.hstack(list(spans)))


@dataclass(frozen=True)
class KernelRidge:
    """A regression with a Gaussian kernel on unit vectors. `prior` is the mean of the training targets."""

    points: Float32Array
    weights: Float32Array
    prior: Float32Array

    @classmethod
    def fit(cls, points: Float32Array, targets: Float32Array, penalties: Array) -> "KernelRidge":
        """Fit the regression. `penalties` has the ridge penalty of each point, which is the inverse of its weight."""
        prior = targets.mean(axis=0)
        factor = _factorize_kernel(points, penalties)
        return cls(points, linalg.cho_solve((factor, False), targets - prior, check_finite=False), prior)

    @classmethod
    def fit_and_validate(
        cls, points: Float32Array, targets: Float32Array, penalties: Array, groups: IntArray
    ) -> tuple["KernelRidge", Float32Array]:
        """Return the result of `fit`, and the prediction for each point when its group is left out.

        Points with a negative group are never left out, and have no row in the predictions.
        """
        prior = targets.mean(axis=0)
        order = np.argsort(groups, kind="stable")
        factor = _factorize_kernel(points[order], penalties[order])
        weights = np.empty_like(targets)
        weights[order] = linalg.cho_solve((factor, False), targets[order] - prior, check_finite=False)
        # The validated points are last, so their block of the inverse depends only on their block of the factor.
        start = np.count_nonzero(groups < 0)
        validated_rows = order[start:]
        inverse_factor, _ = linalg.lapack.strtri(np.triu(factor[start:, start:]))
        predictions = targets.copy()
        for block in np.split(np.arange(len(validated_rows)), find_run_starts(groups[validated_rows])[1:]):
            rows = validated_rows[block]
            predictions[rows] -= np.linalg.solve(inverse_factor[block] @ inverse_factor[block].T, weights[rows])
        return cls(points, weights, prior), predictions[groups >= 0]

    def predict(self, points: Float32Array) -> Float32Array:
        """Return the predicted targets of `points`."""
        batches = make_slices(len(points), PREDICTION_BATCH_SIZE)
        residuals = [_compute_kernel(points[rows], self.points) @ self.weights for rows in batches]
        return np.concatenate(residuals) + self.prior


def _factorize_kernel(points: Float32Array, penalties: Array) -> Float32Array:
    """Return a matrix whose upper triangle is the Cholesky factor of the penalized kernel."""
    kernel = _compute_kernel(points, points)
    kernel.flat[:: len(kernel) + 1] += penalties
    # The matrix is symmetric, and LAPACK works in place only in column-major order.
    return linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False)[0]


def _compute_kernel(first: Float32Array, second: Float32Array) -> Float32Array:
    products = first @ second.T
    products -= 1
    products *= KERNEL_SCALE
    return np.exp(products, out=products)


def _round_to_float16(values: Float32Array) -> Float32Array:
    """Round to the precision of a saved classifier, so that saving does not change predictions."""
    return values.astype(np.float16).astype(np.float32)
