from collodrift._arrays import FloatArray, Int32Array, IntArray

def release_free_memory() -> None:
    """Return freed blocks to the operating system, which glibc otherwise does only at the end of its heap."""

class RowSummer:
    """Sums rows that are stored in blocks of (columns, counts, column map). A column that is mapped to -1 is dropped.

    Row i has the cells `row_starts[i]:row_stops[i]` of the block `row_blocks[i]`.
    """

    def __init__(
        self,
        blocks: list[tuple[Int32Array, Int32Array, Int32Array | None]],
        row_blocks: IntArray,
        row_starts: IntArray,
        row_stops: IntArray,
        column_count: int,
    ) -> None: ...
    def sum_groups(
        self, group_starts: IntArray, lengths_out: IntArray, columns_out: Int32Array, counts_out: Int32Array
    ) -> int:
        """Sum the rows `group_starts[g]:group_starts[g + 1]` into one sorted row each. Returns the cell count."""

def transpose(
    row_starts: IntArray,
    columns: Int32Array,
    counts: Int32Array,
    starts_out: IntArray,
    columns_out: Int32Array,
    counts_out: Int32Array,
) -> None:
    """Transpose a CSR matrix. `starts_out` must be zeroed."""

def add_counts(indices: Int32Array, counts: Int32Array, sums: IntArray) -> None:
    """Add each count to the sum at its index."""

def sum_equal_keys(
    row_starts: IntArray,
    columns: Int32Array,
    counts: Int32Array,
    column_keys: Int32Array,
    key_sums: IntArray,
    sums_out: IntArray,
) -> None:
    """Implement `SparseCountMatrix.sum_equal_keys`. `key_sums` is zeroed scratch space, with an entry for each key."""

def remap_ids(ids: Int32Array, id_map: Int32Array, ids_out: Int32Array) -> None:
    """Write `id_map[id]` for each id, and -1 for -1. The arrays may be strided, and may be the same."""

def sum_column_ranges(
    row_starts: IntArray,
    columns: Int32Array,
    counts: Int32Array,
    rows: IntArray,
    starts: IntArray,
    stops: IntArray,
    sums_out: FloatArray,
) -> None:
    """Sum the columns `[starts[i], stops[i])` of each `rows[i]`."""

def rank_strings(
    text: bytes, starts: IntArray, lengths: Int32Array, order: IntArray, run_starts: IntArray, ranks_out: Int32Array
) -> None:
    """Write the dense rank of each string of `text`. `order` sorts them, except within each of its runs."""
