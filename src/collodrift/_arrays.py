"""Array type aliases, and the operations on integer arrays that NumPy lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BoolArray = NDArray[np.bool_]
# NumPy's stubs lose the item size of many results, so these aliases document it without being checked.
IntArray = Array  # int64
Int32Array = Array
FloatArray = Array  # float64
Float32Array = Array


def find_run_starts(values: Array) -> IntArray:
    """Return the index at which each run of equal values starts."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def argsort_rows(*columns: Array) -> IntArray:
    """Return the stable lexicographic order of rows given as columns of non-negative integers."""
    bit_widths = [int(column.max(initial=0)).bit_length() for column in columns]
    index_width = len(columns[0]).bit_length()
    if sum(bit_widths) + index_width > 64:
        return np.lexsort(columns[::-1])
    # np.sort is several times as fast as np.argsort, so the row index is stored in the low bits of the key.
    keys = _pack_columns((*columns, np.arange(len(columns[0]))), (*bit_widths, index_width))
    keys.sort()
    keys &= np.uint64((1 << index_width) - 1)
    return keys.view(np.int64)


def factorize(*columns: Array) -> tuple[IntArray, IntArray]:
    """Number the distinct rows in sorted order. Returns the first index of each distinct row, and each row's code."""
    order = argsort_rows(*columns)
    is_new = np.zeros(len(order), bool)
    for column in columns:
        sorted_column = column.take(order)
        is_new[1:] |= sorted_column[1:] != sorted_column[:-1]
    codes = np.empty(len(order), np.int64)
    codes[order] = np.cumsum(is_new)
    is_new[:1] = True
    return order[is_new], codes


def count_rows(*columns: Array) -> tuple[list[IntArray], Int32Array]:
    """Return the columns of the sorted distinct rows of non-negative integers, and the count of each row."""
    bit_widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(bit_widths) > 63:
        first_rows, codes = factorize(*columns)
        return [column[first_rows].astype(np.int64) for column in columns], np.bincount(codes).astype(np.int32)
    keys, counts = count_unique(_pack_columns(columns, bit_widths).view(np.int64))
    shifts = sum(bit_widths) - np.cumsum(bit_widths)
    return [keys >> shift & (1 << width) - 1 for shift, width in zip(shifts, bit_widths, strict=True)], counts


def _pack_columns(columns: Sequence[Array], bit_widths: Sequence[int]) -> Array:
    keys = columns[0].astype(np.uint64)
    for column, width in zip(columns[1:], bit_widths[1:], strict=True):
        keys <<= np.uint64(width)
        np.bitwise_or(keys, column, out=keys, dtype=np.uint64, casting="unsafe")
    return keys


def factorize_ids(ids: Array) -> tuple[IntArray, IntArray]:
    """Compute `np.unique(ids, return_inverse=True)` for dense non-negative ids, without sorting."""
    is_present = np.zeros(ids.max(initial=-1) + 1, bool)
    is_present[ids] = True
    distinct_ids = np.flatnonzero(is_present)
    codes = np.empty(len(is_present), np.int64)
    codes[distinct_ids] = np.arange(len(distinct_ids))
    return distinct_ids, codes.take(ids)


def count_unique(keys: Array) -> tuple[Array, Int32Array]:
    """Return the sorted distinct keys and their counts. Sorts `keys` in place."""
    keys.sort()
    starts = find_run_starts(keys)
    counts = np.empty(len(starts), np.int32)
    np.subtract(starts[1:], starts[:-1], out=counts[:-1], casting="unsafe")
    counts[-1:] = len(keys) - starts[-1:]
    return keys[starts], counts


def pack_keys(high: Array, low: Array) -> IntArray:
    """Pack two arrays of non-negative 32-bit integers into int64 keys that sort by `high`, then by `low`."""
    return np.asarray(high, np.int64) << 32 | low


def unpack_keys(keys: IntArray) -> tuple[IntArray, IntArray]:
    """Invert `pack_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


def expand_ranges(starts: Array, stops: Array) -> tuple[IntArray, IntArray]:
    """Concatenate the ranges `[start, stop)`. Returns each element's range index and its value."""
    lengths = stops - starts
    range_index = np.repeat(np.arange(len(starts)), lengths)
    offsets = starts - (np.cumsum(lengths) - lengths)
    return range_index, np.arange(len(range_index)) + offsets[range_index]


def join_sorted(sorted_keys: Array, queries: Array) -> tuple[IntArray, IntArray]:
    """Return the index into `queries` and the index into `sorted_keys` of every equal combination."""
    return expand_ranges(np.searchsorted(sorted_keys, queries), np.searchsorted(sorted_keys, queries, "right"))


def find_indices(sorted_values: Array, queries: Array) -> IntArray:
    """Return the index of each query in `sorted_values`, or -1 where it is absent."""
    if not len(sorted_values):
        return np.full(np.shape(queries), -1)
    indices = np.minimum(np.searchsorted(sorted_values, queries), len(sorted_values) - 1)
    return np.where(sorted_values[indices] == queries, indices, -1)


def safe_divide(numerator: Array | float, denominator: Array | float) -> FloatArray:
    """Divide elementwise, with a result of 0 where the denominator is 0."""
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator != 0)


def make_index_map(keep_mask: BoolArray) -> Int32Array:
    """Map each index to its index after filtering by `keep_mask`, or to -1 if it is filtered out."""
    index_map = np.cumsum(keep_mask, dtype=np.int32)
    index_map *= keep_mask
    index_map -= 1
    return index_map


def rank_within_runs(values: Array) -> IntArray:
    """Return each element's zero-based position within its run of equal values."""
    starts = find_run_starts(values)
    return np.arange(len(values)) - np.repeat(starts, np.diff(starts, append=len(values)))


def make_slices(length: int, step: int) -> list[slice]:
    """Split `range(length)` into consecutive slices of at most `step` elements."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
