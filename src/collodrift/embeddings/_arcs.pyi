"""Passes over counted arcs, none of which holds the GIL.

A key packs a head, a dependent and a slot. `row_index` maps each word to a row, or to -1. The context that a word gives
its head has the index `(row * slot_count + slot) * 2`, and the context that it gives its dependent has the next.
"""

from collodrift._arrays import Array, Float32Array, Int32Array, IntArray

DIMENSION_COUNT: int  # the width of every sketch
HEAD_SHIFT: int
DEPENDENT_SHIFT: int

def pack_arcs(heads: Int32Array, dependents: Int32Array, slots: Array, keys_out: IntArray) -> int:
    """Write the keys of the arcs outside slot 0, and return their number. `keys_out` needs an entry for every arc."""

def add_word_totals(keys: IntArray, counts: Int32Array, totals: Int32Array) -> None:
    """Add the count of each arc to both its words."""

def add_marginals(
    keys: IntArray,
    counts: Int32Array,
    row_index: Int32Array,
    slot_count: int,
    row_lengths: Int32Array,
    row_totals: Int32Array,
    context_totals: Int32Array,
) -> None:
    """For each arc between two words with rows, add a cell to both rows, and its count to the rows and contexts."""

def fill_rows(
    keys: IntArray,
    counts: Int32Array,
    row_index: Int32Array,
    slot_count: int,
    cursors: IntArray,
    contexts_out: Int32Array,
    counts_out: Int32Array,
) -> None:
    """Write each cell that `add_marginals` counted at the advancing cursor of its row."""

def keep_attracted_cells(
    row_starts: IntArray,
    columns: Int32Array,
    counts: Int32Array,
    row_totals: Int32Array,
    column_index: Int32Array,
    inverse_shares: Float32Array,
    ratios_out: Float32Array,
) -> None:
    """Keep the cells whose count exceeds the expected one, in place. `ratios_out` may share the memory of `counts`.

    `column_index` maps each context in `columns` to a column, or to -1. `inverse_shares` starts with a 0 for that -1.
    """

def fold_columns(
    row_starts: IntArray, columns: Int32Array, values: Float32Array, signs: Float32Array, sketch: Float32Array
) -> None:
    """Add each column of a sparse matrix, times its sign, to the dimension of its index modulo DIMENSION_COUNT."""

def quantize_sketch(sketch: Float32Array, matrix_out: Array, scales_out: Float32Array) -> None:
    """Write each row as 16-bit integers and a scale."""

def multiply_sketch(
    row_starts: IntArray,
    columns: Int32Array,
    values: Float32Array,
    matrix: Array,
    scales: Float32Array,
    product_out: Float32Array,
) -> None:
    """Multiply some rows of a sparse matrix by a quantized sketch."""

def list_neighbors(keys: IntArray, counts: Int32Array, row_index: Int32Array, cells_out: Int32Array) -> int:
    """Write the row, the other word and the count for each end of an arc that has a row, and return their number.

    `cells_out` has the shape (3, 2 * len(keys)).
    """
