"""Type counts and productivity at equal sample size, by rarefaction (Hurlbert 1971).

The values are exact expectations over all subsamples that are drawn without replacement, so they need no seed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import FloatArray, IntArray, count_unique, safe_divide
from collodrift.exceptions import OptionError, TableError
from collodrift.variation.variants import convert_counts, convert_indices


class Productivity(NamedTuple):
    """A value for each sample. The expectations are NaN for a sample with fewer than `sample_size` tokens.

    Attributes
    ----------
    token_count, type_count, hapax_count
        The observed numbers of tokens, of types, and of types that occur once.
    sample_size
        The size of the subsamples, which is the same for all samples.
    expected_types, expected_types_sd
        The mean and the standard deviation of the number of types in a subsample. The standard deviation measures only
        the subsampling, so it is 0 for a sample of exactly `sample_size` tokens. It is not a standard error.
    expected_hapaxes
        The mean number of types that occur once in a subsample.
    potential_productivity
        Baayen's P at that size: `expected_hapaxes / sample_size`, the estimated probability that a further
        token is a new type.
    """

    token_count: IntArray
    type_count: IntArray
    hapax_count: IntArray
    sample_size: int
    expected_types: FloatArray
    expected_types_sd: FloatArray
    expected_hapaxes: FloatArray
    potential_productivity: FloatArray


def compute_productivity(
    frequencies: ArrayLike, sample_indices: ArrayLike, sample_count: int, *, sample_size: int | None = None
) -> Productivity:
    """Compare the type counts of samples of unequal size, such as the bases of each collocate in each period.

    Parameters
    ----------
    frequencies
        The token count of each type in each sample, with one entry for each combination.
    sample_indices
        The sample of each entry, in `range(sample_count)`.
    sample_count
        The number of samples.
    sample_size
        The number of tokens at which to compare. The default is the size of the smallest sample that is not empty.

    Returns
    -------
    Productivity

    Examples
    --------
    >>> result = compute_productivity([2, 1, 1, 7, 1], [0, 0, 0, 1, 1], 2)
    >>> result.sample_size, result.expected_types.round(2).tolist()
    (4, [3.0, 1.5])
    """
    counts = convert_counts("frequencies", frequencies, np.size(frequencies))
    if (counts % 1).any():
        raise TableError(f"frequencies must be integers; got {counts[counts % 1 > 0][0]}")
    samples = convert_indices("sample_indices", sample_indices, len(counts), stop=sample_count)[counts > 0]
    counts = counts[counts > 0].astype(np.int64)
    token_counts = np.bincount(samples, counts, sample_count).astype(np.int64)
    type_counts = np.bincount(samples, minlength=sample_count)
    if sample_size is None:
        sample_size = int(min(token_counts[token_counts > 0], default=1))
    if sample_size < 1 or sample_size % 1:
        raise OptionError(f"sample_size must be a positive integer; got {sample_size}")

    counts_by_sample = np.split(counts[np.argsort(samples, kind="stable")], np.cumsum(type_counts)[:-1])
    expectations = np.full((3, sample_count), np.nan)
    for sample in np.flatnonzero(token_counts >= sample_size):
        expectations[:, sample] = _rarefy_sample(counts_by_sample[sample], sample_size)
    expected_types, expected_types_sd, expected_hapaxes = expectations
    return Productivity(
        token_count=token_counts,
        type_count=type_counts,
        hapax_count=np.bincount(samples[counts == 1], minlength=sample_count),
        sample_size=sample_size,
        expected_types=expected_types,
        expected_types_sd=expected_types_sd,
        expected_hapaxes=expected_hapaxes,
        potential_productivity=expected_hapaxes / sample_size,
    )


def _rarefy_sample(type_frequencies: IntArray, sample_size: int) -> tuple[float, float, float]:
    """Return the mean and the standard deviation of the type count, and the mean hapax count."""
    token_count = int(type_frequencies.sum())
    frequencies, class_sizes = count_unique(type_frequencies.copy())  # the frequency spectrum

    # miss_probabilities[f] is the probability that a subsample contains none of f given tokens.
    remaining_counts = np.maximum(token_count - np.arange(2 * frequencies[-1]), 0)
    miss_probabilities = np.cumprod(
        np.append(1, safe_divide(np.maximum(remaining_counts - sample_size, 0), remaining_counts))
    )
    absence_probabilities = miss_probabilities[frequencies]
    # A hapax has one given token in the subsample, on the condition that its other f - 1 tokens are missed.
    hapax_probabilities = (
        frequencies * miss_probabilities[frequencies - 1] * sample_size / (token_count - frequencies + 1)
    )

    covariances = miss_probabilities[frequencies[:, None] + frequencies] - np.outer(
        absence_probabilities, absence_probabilities
    )
    variance = np.sum(np.outer(class_sizes, class_sizes) * covariances)
    # The sum above pairs each type with itself as if with another type of the same frequency.
    variance += np.sum(class_sizes * (absence_probabilities - miss_probabilities[2 * frequencies]))
    return (
        np.sum(class_sizes * (1 - absence_probabilities)),
        max(variance, 0) ** 0.5,
        np.sum(class_sizes * hapax_probabilities),
    )
