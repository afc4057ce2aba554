import numpy as np
import pytest
from sklearn import kernel_ridge
from sklearn.preprocessing import normalize

from collodrift.lf.kernel_ridge import KERNEL_SCALE, KernelRidge


def test_predictions_and_held_out_predictions_equal_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    points = normalize(rng.standard_normal((30, 8), np.float32))
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=30)]
    penalties = rng.uniform(0.03, 0.3, 30)
    regression, held_out_predictions = KernelRidge.fit_and_validate(points, targets, penalties, np.arange(30) // 3)
    np.testing.assert_allclose(KernelRidge.fit(points, targets, penalties).weights, regression.weights, atol=1e-3)
    for start, actual in ((0, regression.predict(points[:3])), (3, held_out_predictions[:3])):
        oracle = kernel_ridge.KernelRidge(1, kernel="rbf", gamma=KERNEL_SCALE / 2)
        oracle.fit(points[start:], targets[start:] - regression.prior, 1 / penalties[start:])
        np.testing.assert_allclose(actual, oracle.predict(points[:3]) + regression.prior, atol=1e-3)


@pytest.mark.parametrize("first_group", [0, 4, 9])
def test_validating_a_subset_of_the_groups_equals_refitting_without_each(first_group):
    rng = np.random.default_rng(0)
    points = normalize(rng.standard_normal((30, 8), np.float32))
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=30)]
    penalties = rng.uniform(0.03, 0.3, 30)
    groups = rng.permutation(30) // 3 - first_group
    regression, predictions = KernelRidge.fit_and_validate(points, targets, penalties, groups)
    np.testing.assert_allclose(regression.weights, KernelRidge.fit(points, targets, penalties).weights, atol=1e-3)
    for row, actual in zip(np.flatnonzero(groups >= 0), predictions, strict=True):
        keep_mask = groups != groups[row]
        oracle = kernel_ridge.KernelRidge(1, kernel="rbf", gamma=KERNEL_SCALE / 2)
        oracle.fit(points[keep_mask], targets[keep_mask] - regression.prior, 1 / penalties[keep_mask])
        np.testing.assert_allclose(actual, oracle.predict(points[[row]])[0] + regression.prior, atol=1e-3)
