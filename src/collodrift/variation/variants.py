"""The input of all fits: the counts of two competing variants, with the year and the author of each row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import Array, FloatArray, IntArray, factorize
from collodrift.exceptions import TableError

MAX_AUTHOR_COUNT = 1 << 24  # the kernel allocates an array that author ids index


@dataclass(frozen=True)
class VariantCounts:
    """A row for each text, or for each combination of a text, a base and predictor values. Use `from_arrays`.

    Fits ignore the rows that have no token or no year.
    """

    new_counts: FloatArray
    old_counts: FloatArray
    years: FloatArray
    authors: IntArray
    predictors: FloatArray  # of shape (row_count, predictor_count)

    @classmethod
    def from_arrays(
        cls,
        new_counts: ArrayLike,
        old_counts: ArrayLike,
        years: ArrayLike,
        authors: ArrayLike,
        predictors: ArrayLike | None = None,
    ) -> Self:
        """Validate and convert arrays of equal length.

        Parameters
        ----------
        new_counts, old_counts
            The tokens of the two variants. The curve describes the share of the new one.
        years
            The year of each row, or NaN if it is unknown.
        authors
            A small non-negative integer for each author or other sampling unit. Give each anonymous text its own.
        predictors
            A matrix with a column for each further predictor. Code a factor as indicators of all levels but one.
            Curves and midpoints refer to rows whose predictors are all 0.

        Raises
        ------
        TableError
            If the lengths differ, or a value is out of range.
        """
        years = np.asarray(years, np.float64)
        if years.ndim != 1:
            raise TableError(f"years must be one-dimensional; got the shape {years.shape}")
        _check_values("years", years, ~np.isinf(years), "finite or NaN")
        matrix = np.empty((len(years), 0)) if predictors is None else np.asarray(predictors, np.float64)
        if matrix.ndim != 2 or len(matrix) != len(years):
            raise TableError(f"predictors must be a matrix with {len(years)} rows; got the shape {matrix.shape}")
        _check_values("predictors", matrix, np.isfinite(matrix).sum(axis=1) == matrix.shape[1], "finite")
        return cls(
            convert_counts("new_counts", new_counts, len(years)),
            convert_counts("old_counts", old_counts, len(years)),
            years,
            convert_indices("authors", authors, len(years), stop=MAX_AUTHOR_COUNT),
            matrix,
        )

    def __len__(self) -> int:
        return len(self.years)

    @property
    def totals(self) -> FloatArray:
        return self.new_counts + self.old_counts

    def find_usable_rows(self) -> IntArray:
        """Return the indices of the rows that have a token and a year."""
        return np.flatnonzero((self.totals > 0) & ~np.isnan(self.years))

    def select_rows(self, rows: Array) -> Self:
        """Select rows by indices or by a mask."""
        return type(self)(*(array[rows] for array in vars(self).values()))

    def merge_rows(self) -> tuple[Self, IntArray]:
        """Sum the rows with equal author, year and predictors, which leaves every fit unchanged.

        Also returns the index of the merged row for each original row.
        """
        codes = [np.unique(column, return_inverse=True)[1] for column in (self.years, *self.predictors.T)]
        first_rows, merged_indices = factorize(self.authors, *codes)
        merged = replace(
            self.select_rows(first_rows),
            new_counts=np.bincount(merged_indices, self.new_counts).astype(np.float64),
            old_counts=np.bincount(merged_indices, self.old_counts).astype(np.float64),
        )
        return merged, merged_indices

    def apply_weights(self, weights: FloatArray) -> Self:
        """Multiply the counts of each row by its weight."""
        return replace(self, new_counts=self.new_counts * weights, old_counts=self.old_counts * weights)


def convert_counts(name: str, values: ArrayLike, length: int) -> FloatArray:
    """Convert an argument to `length` finite, non-negative numbers, or raise `TableError`."""
    array = _convert_vector(name, values, length).astype(np.float64, copy=False)
    _check_values(name, array, (array >= 0) & (array < np.inf), "finite and non-negative")
    return array


def convert_indices(name: str, values: ArrayLike, length: int, *, stop: int) -> IntArray:
    """Convert an argument to `length` integers in `range(stop)`, or raise `TableError`."""
    array = _convert_vector(name, values, length)
    if length and array.dtype.kind not in "iu":
        raise TableError(f"{name} must be integers; got the dtype {array.dtype}")
    _check_values(name, array, (array >= 0) & (array < stop), f"in [0, {stop})")
    return array.astype(np.int64, copy=False)


def _convert_vector(name: str, values: ArrayLike, length: int) -> Array:
    array = np.asarray(values)
    if array.shape != (length,):
        raise TableError(f"{name} must have the shape ({length},); got {array.shape}")
    return array


def _check_values(name: str, values: Array, is_valid: Array, expected: str) -> None:
    if not is_valid.all():
        index = int(np.argmin(is_valid))
        raise TableError(f"{name} must be {expected}; got {name}[{index}]={values[index]}")
