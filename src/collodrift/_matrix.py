"""A sparse matrix of counts. Importing SciPy's would take longer than all its uses in a tracking run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from collodrift import _sparse
from collodrift._arrays import Array, FloatArray, Int32Array, IntArray, argsort_rows, expand_ranges, make_slices
from collodrift._parallel import map_parallel

CELLS_PER_TASK = 1 << 18
TASKS_PER_ROUND = 32


def compute_starts(lengths: Array) -> IntArray:
    """Return the offsets of consecutive runs of the given lengths, followed by their total."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


class RowBlock(NamedTuple):
    """Consecutive rows of a sparse matrix, whose columns may be in any order."""

    row_lengths: Array
    columns: Int32Array
    counts: Int32Array

    @classmethod
    def from_matrix(cls, matrix: "SparseCountMatrix") -> Self:
        return cls(matrix.row_lengths, np.ascontiguousarray(matrix.columns), np.ascontiguousarray(matrix.counts))


@dataclass(frozen=True, eq=False)
class SparseCountMatrix:
    """Counts in compressed sparse row format. Row i has the cells `row_starts[i]:row_starts[i + 1]`."""

    row_starts: IntArray
    columns: Int32Array
    counts: Int32Array
    column_count: int

    @classmethod
    def from_cells(cls, rows: Array, columns: Array, counts: Array | None, shape: tuple[int, int]) -> Self:
        """Build a matrix from cells in any order, which may repeat. Without `counts`, each cell counts once."""
        order = argsort_rows(rows)
        counts = np.ones(len(rows), np.int32) if counts is None else counts.astype(np.int32, copy=False)[order]
        block = RowBlock(np.bincount(rows, minlength=shape[0]), columns.astype(np.int32, copy=False)[order], counts)
        return cls.from_blocks([block], [None], np.arange(shape[0]), shape)

    @classmethod
    def from_blocks(
        cls,
        blocks: Sequence[RowBlock],
        column_maps: Sequence[Int32Array | None],
        group_index: Array,
        shape: tuple[int, int],
    ) -> Self:
        """Apply `sum_rows` to the stacked blocks without copying them. Each block has its own column map."""
        group_count, column_count = shape
        shifted_index = group_index.astype(np.int64) + 1
        rows = argsort_rows(shifted_index)
        group_starts = np.cumsum(np.bincount(shifted_index, minlength=group_count + 1))
        row_blocks = np.repeat(np.arange(len(blocks)), [len(block.row_lengths) for block in blocks])[rows]
        row_lengths = np.concatenate([block.row_lengths for block in blocks])[rows]
        row_stops = np.concatenate([np.cumsum(block.row_lengths, dtype=np.int64) for block in blocks])[rows]
        arrays = [(block.columns, block.counts, ids) for block, ids in zip(blocks, column_maps, strict=True)]
        summer = _sparse.RowSummer(arrays, row_blocks, row_stops - row_lengths, row_stops, column_count)
        input_starts = compute_starts(row_lengths)[group_starts]
        return cls(*_sum_groups(summer, group_starts, input_starts, column_count), column_count)

    @property
    def row_count(self) -> int:
        return len(self.row_starts) - 1

    @cached_property
    def row_lengths(self) -> IntArray:
        """The number of non-zero cells in each row."""
        return np.diff(self.row_starts)

    @cached_property
    def row_sums(self) -> IntArray:
        is_filled = self.row_lengths > 0
        sums = np.zeros(self.row_count, np.int64)
        sums[is_filled] = np.add.reduceat(self.counts, self.row_starts[:-1][is_filled], dtype=np.int64)
        return sums

    @cached_property
    def column_sums(self) -> IntArray:
        sums = np.zeros(self.column_count, np.int64)
        _sparse.add_counts(self.columns, self.counts, sums)
        return sums

    def get_cell_rows(self) -> IntArray:
        """Return the row index of each cell."""
        return np.repeat(np.arange(self.row_count), self.row_lengths)

    def find_cells(self, rows: Array) -> tuple[IntArray, IntArray]:
        """Return the index into `rows` and the cell index of every cell of these rows."""
        return expand_ranges(self.row_starts[rows], self.row_starts[rows + 1])

    def to_dense(self, rows: Array) -> FloatArray:
        """Return these rows as a dense array."""
        row_index, cells = self.find_cells(rows)
        dense = np.zeros((len(rows), self.column_count))
        dense[row_index, self.columns[cells]] = self.counts[cells]
        return dense

    def sum_range(self, rows: Array, start: Array | int, stop: Array | int) -> FloatArray:
        """Return the sum of the columns `[start, stop)` in each of `rows`."""
        rows, start, stop = (
            np.broadcast_to(np.asarray(values, np.int64), rows.shape) for values in (rows, start, stop)
        )
        sums = np.empty(len(rows))
        _sparse.sum_column_ranges(self.row_starts, self.columns, self.counts, rows, start, stop, sums)
        return sums

    def sum_equal_keys(self, column_keys: Array) -> IntArray:
        """Return, for each cell, the sum of the cells in its row whose columns have the same non-negative key."""
        keys = np.ascontiguousarray(column_keys, np.int32)
        key_sums = np.zeros(keys.max(initial=0) + 1, np.int64)
        sums = np.empty(len(self.columns), np.int64)
        _sparse.sum_equal_keys(self.row_starts, self.columns, self.counts, keys, key_sums, sums)
        return sums

    def transpose(self) -> Self:
        row_starts = np.zeros(self.column_count + 1, np.int64)
        columns = np.empty_like(self.columns)
        counts = np.empty_like(self.counts)
        # The kernel only moves the counts, so they may be of any 32-bit type.
        bits, bits_out = self.counts.view(np.int32), counts.view(np.int32)
        _sparse.transpose(self.row_starts, self.columns, bits, row_starts, columns, bits_out)
        return type(self)(row_starts, columns, counts, self.row_count)

    def map_columns(self, column_map: Array, column_count: int) -> Self:
        """Add each column to the column that `column_map` gives it. -1 drops it."""
        return self.sum_rows(np.arange(self.row_count), self.row_count, column_map, column_count)

    def sum_rows(
        self, group_index: Array, group_count: int, column_map: Array | None = None, column_count: int | None = None
    ) -> Self:
        """Add each row to the row that `group_index` gives it. -1 drops it. The columns of a result row are sorted.

        `column_map` and `column_count` apply `map_columns` in the same pass.
        """
        column_count = self.column_count if column_count is None else column_count
        column_map = None if column_map is None else np.ascontiguousarray(column_map, np.int32)
        return self.from_blocks([RowBlock.from_matrix(self)], [column_map], group_index, (group_count, column_count))


def _sum_groups(
    summer: _sparse.RowSummer, group_starts: IntArray, input_starts: IntArray, column_count: int
) -> tuple[IntArray, Int32Array, Int32Array]:
    """Return the row starts, columns and counts of the sums. `input_starts` are the groups' offsets in cells."""
    max_starts = compute_starts(np.minimum(np.diff(input_starts), column_count))
    lengths = np.empty(len(group_starts) - 1, np.int64)
    columns = np.empty(max_starts[-1], np.int32)
    counts = np.empty(max_starts[-1], np.int32)

    def run_task(shift: int, bounds: tuple[int, int]) -> slice:
        first_group, stop_group = bounds
        start = max_starts[first_group] - shift
        outputs = lengths[first_group:stop_group], columns[start:], counts[start:]
        return slice(start, start + summer.sum_groups(group_starts[first_group : stop_group + 1], *outputs))

    task_size = max(CELLS_PER_TASK, column_count // 4)
    task_starts = np.flatnonzero(np.diff(input_starts[:-1] // task_size, prepend=-1)).tolist()
    tasks = list(pairwise([*task_starts, len(lengths)]))
    size = 0
    # A task writes at the upper bound of its offset. Each round closes the gaps, so unused pages are never allocated.
    for task_slice in make_slices(len(tasks), TASKS_PER_ROUND):
        shift = max_starts[task_starts[task_slice.start]] - size
        for cells in map_parallel(partial(run_task, shift), tasks[task_slice]):
            cell_count = cells.stop - cells.start
            columns[size : size + cell_count] = columns[cells]
            counts[size : size + cell_count] = counts[cells]
            size += cell_count
    columns.resize(size, refcheck=False)
    counts.resize(size, refcheck=False)
    return compute_starts(lengths), columns, counts
