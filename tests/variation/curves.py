"""Simulated S-curves, and an implementation of the mixed model that shares no code with the kernel."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from collodrift.variation.glmm import MAX_AUTHOR_SD
from collodrift.variation.variants import VariantCounts

REFERENCE_YEAR = 1550


class SimulatedTables(NamedTuple):
    counts: VariantCounts
    table_indices: np.ndarray
    midpoints: np.ndarray

    def select_table(self, index):
        return self.counts.select_rows(self.table_indices == index)


def sample_texts(rng, author_count, text_count):
    """Return the author and the year of each text. An author's texts lie within 30 years."""
    authors = np.sort(np.append(np.arange(author_count), rng.integers(author_count, size=text_count - author_count)))
    return authors, np.round(rng.uniform(1200, 1900, author_count)[authors] + rng.uniform(-15, 15, text_count))


def sample_counts(rng, expected_totals, logits, years, authors, predictors=None):
    totals = rng.poisson(expected_totals)
    new_counts = rng.binomial(totals, special.expit(logits))
    return VariantCounts.from_arrays(new_counts, totals - new_counts, years, authors, predictors)


def simulate_tables(
    seed, table_count, *, author_count=60, text_count=100, slope=1.5, author_sd=1.0, text_sd=0.0, median_tokens=8.0
):
    """Simulate independent tables. Text sizes are log-normal: the largest is typically 40 times the median."""
    rng = np.random.default_rng(seed)
    authors, years = map(
        np.array, zip(*(sample_texts(rng, author_count, text_count) for _ in range(table_count)), strict=True)
    )
    midpoints = rng.uniform(1400, 1700, table_count)
    author_effects = np.take_along_axis(rng.normal(0, author_sd, (table_count, author_count)), authors, axis=1)
    logits = slope * (years - midpoints[:, None]) / 100 + author_effects + rng.normal(0, text_sd, years.shape)
    expected_totals = median_tokens * rng.lognormal(0, 1.5, years.size)
    counts = sample_counts(rng, expected_totals, logits.ravel(), years.ravel(), authors.ravel())
    return SimulatedTables(counts, np.repeat(np.arange(table_count), text_count), midpoints)


def simulate_class(seed, midpoints, slopes=1.5, *, author_count=60, text_count=80, cell_sd=0.0, median_tokens=3.0):
    """Simulate bases of Zipfian frequency in the same texts. Returns the counts and the base of each row."""
    rng = np.random.default_rng(seed)
    base_count = len(midpoints)
    authors, years = sample_texts(rng, author_count, text_count)
    effects = rng.normal(0, 1, author_count) + rng.normal(0, cell_sd, (base_count, author_count))
    logits = np.reshape(slopes, (-1, 1)) * (years - np.reshape(midpoints, (-1, 1))) / 100 + effects[:, authors]
    base_weights = 3 / np.arange(3, base_count + 3)
    expected_totals = median_tokens * np.outer(base_weights, rng.lognormal(0, 1.2, text_count))
    counts = sample_counts(
        rng, expected_totals.ravel(), logits.ravel(), np.tile(years, base_count), np.tile(authors, base_count)
    )
    return counts, np.repeat(np.arange(base_count), text_count)


def compute_laplace_deviance(offsets, author_sd, counts):
    """Return -2 log-likelihood, with the conditional modes found by bisection."""
    membership = (counts.authors == np.unique(counts.authors)[:, None]).astype(float)

    def compute_logits(modes):
        return offsets + author_sd * (modes @ membership)

    low = np.full(len(membership), -author_sd * counts.totals.sum() - 1)
    high = -low
    while (high - low).max() > 1e-11:
        modes = (low + high) / 2
        scores = author_sd * membership @ (counts.new_counts - counts.totals * special.expit(compute_logits(modes)))
        low = np.where(scores > modes, modes, low)
        high = np.where(scores > modes, high, modes)
    logits = compute_logits(modes)
    information = membership @ (counts.totals * special.expit(logits) * special.expit(-logits))
    log_likelihood = counts.new_counts @ special.log_expit(logits) + counts.old_counts @ special.log_expit(-logits)
    return -2 * log_likelihood + modes @ modes + np.log1p(author_sd**2 * information).sum()


def minimize_deviance(design, counts, offsets=0.0):
    """Fit the model by numerical differentiation. Returns the deviance, the coefficients and the author SD."""
    result = optimize.minimize(
        lambda parameters: compute_laplace_deviance(offsets + design @ parameters[:-1], parameters[-1], counts),
        np.append(np.zeros(design.shape[1]), 1),
        method="SLSQP",
        bounds=[(None, None)] * design.shape[1] + [(0, MAX_AUTHOR_SD)],
        options={"ftol": 1e-9, "eps": 1e-6, "maxiter": 500},
    )
    return result.fun, result.x[:-1], result.x[-1]


def build_curve_matrix(counts):
    """Return the intercept, the centuries since `REFERENCE_YEAR` and the predictors."""
    return np.column_stack([np.ones(len(counts)), (counts.years - REFERENCE_YEAR) / 100, counts.predictors])
