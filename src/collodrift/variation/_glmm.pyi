import numpy as np
from numpy.typing import NDArray

def compute_bartlett_factor(group_count: float, parameter_count: float, constraint_count: float) -> float:
    """Return the factor that makes a likelihood-ratio statistic χ²-distributed in a small normal linear model.

    The model has `parameter_count` coefficients for `group_count` observations. The factor is 0 if none is left over.
    """

def fit_tables(
    design: NDArray[np.float64],
    successes: NDArray[np.float64],
    trials: NDArray[np.float64],
    groups: NDArray[np.int64],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    gaps: NDArray[np.float64],
    contrasts: NDArray[np.float64],
    *,
    find_ratio: bool,
    quantile: float,
    between_count: int,
    max_variance: float,
    coefficients: NDArray[np.float64],
    statistics: NDArray[np.float64],
    limits: NDArray[np.float64],
    logits: NDArray[np.float64],
) -> None:
    """Fit the rows `[start, stop)` of each table, without the GIL. Shapes and indices are not checked.

    `gaps` has a row for each table. If the second column of `design` separates the table completely, and the first is
    the intercept, the row holds the two values next to the gap: that of the failures, then that of the successes.
    Otherwise it is NaN. `quantile` is the critical deviance. Unless `between_count` is 0, it is corrected for a small
    sample with that many between-group coefficients.

    The last four arguments are outputs, which stay unchanged for a table that is empty or does not converge.
    `statistics` receives the variance, the log-likelihood, the effective number of groups and the critical deviance.
    `limits[table, 0]` receives the limits of the ratio, and `limits[table, 1:]` those of the contrasts.
    """
