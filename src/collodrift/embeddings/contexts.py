"""Word vectors from a corpus's own dependency contexts: positive PMI, reduced by a randomized SVD.

The weighting follows Levy, Goldberg and Dagan (2015), and the reduction Halko, Martinsson and Tropp (2011), with the
sparse sketch of Clarkson and Woodruff (2013).
"""

from functools import partial

import numpy as np

from collodrift._arrays import Array, BoolArray, Float32Array, Int32Array, IntArray, make_index_map, make_slices
from collodrift._matrix import SparseCountMatrix, compute_starts
from collodrift._parallel import map_parallel, run_parallel
from collodrift.embeddings import _arcs
from collodrift.embeddings.vectors import WordVectors
from collodrift.embeddings.weighting import CONTEXT_SMOOTHING

MAX_WORD_COUNT = 100_000
MAX_CONTEXT_COUNT = 30_000
MIN_FREQUENCY = 3
ROWS_PER_TASK = 2048
CACHE_LINE_SIZE = 64


def compute_context_vectors(keys: IntArray, counts: Int32Array, slot_count: int, vocabulary_size: int) -> WordVectors:
    """Embed the frequent words. The contexts of a word are its heads and its dependents, each with their slot.

    `keys` are distinct arcs in the format of `_arcs`, and `counts` are their frequencies.
    """
    frequencies = np.zeros(vocabulary_size, np.int32)
    _arcs.add_word_totals(keys, counts, frequencies)
    is_embedded = _select_frequent(frequencies, MAX_WORD_COUNT)
    row_index = make_index_map(is_embedded)
    vectors = _reduce_dimensions(_weight_by_pmi(keys, counts, row_index, slot_count))
    return WordVectors.from_rows(vectors, np.flatnonzero(is_embedded), vocabulary_size)


def _weight_by_pmi(keys: IntArray, counts: Int32Array, row_index: Int32Array, slot_count: int) -> SparseCountMatrix:
    """Return the positive PMI, as float32, of the most frequent contexts. They are numbered by falling frequency."""
    row_lengths, row_totals = np.zeros((2, row_index.max(initial=-1) + 1), np.int32)
    context_totals = np.zeros(2 * slot_count * len(row_totals), np.int32)
    _arcs.add_marginals(keys, counts, row_index, slot_count, row_lengths, row_totals, context_totals)
    row_starts = compute_starts(row_lengths)
    columns, cell_counts = np.empty((2, row_starts[-1]), np.int32)
    _arcs.fill_rows(keys, counts, row_index, slot_count, row_starts.copy(), columns, cell_counts)

    contexts = np.flatnonzero(context_totals > 0)
    smoothed_total = (context_totals[contexts].astype(np.float32) ** CONTEXT_SMOOTHING).sum()
    contexts = contexts[_select_frequent(context_totals[contexts], MAX_CONTEXT_COUNT)]
    contexts = contexts[np.argsort(-context_totals[contexts], kind="stable")]
    inverse_shares = np.zeros(len(contexts) + 1, np.float32)
    inverse_shares[1:] = smoothed_total / context_totals[contexts].astype(np.float32) ** CONTEXT_SMOOTHING
    column_index = context_totals
    column_index.fill(-1)
    column_index[contexts] = np.arange(len(contexts))
    ratios = cell_counts.view(np.float32)
    _arcs.keep_attracted_cells(row_starts, columns, cell_counts, row_totals, column_index, inverse_shares, ratios)
    ratios = ratios[: row_starts[-1]]
    return SparseCountMatrix(row_starts, columns[: len(ratios)], np.log(ratios, out=ratios), len(contexts))


def _select_frequent(frequencies: Array, max_count: int) -> BoolArray:
    eligible = np.sort(frequencies[frequencies >= MIN_FREQUENCY])
    return frequencies > eligible[-max_count] if len(eligible) > max_count else frequencies >= MIN_FREQUENCY


def _reduce_dimensions(matrix: SparseCountMatrix) -> Float32Array:
    """Project the rows on the leading singular vectors, each weighted by the root of its singular value."""
    if not len(matrix.columns):
        return np.zeros((matrix.row_count, 1), np.float32)
    # Folding the columns with random signs costs a fraction of a dense random projection.
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), matrix.column_count)
    sketch = np.zeros((matrix.row_count, _arcs.DIMENSION_COUNT), np.float32)
    _arcs.fold_columns(matrix.row_starts, matrix.columns, matrix.counts, signs, sketch)
    # One power iteration. Orthonormalization commutes with the product, and there are fewer contexts than words.
    transposed, axes = run_parallel(matrix.transpose, partial(_compute_scaled_axes, sketch, -0.5))
    column_sketch = np.empty((matrix.column_count, _arcs.DIMENSION_COUNT), np.float32)
    _multiply_sketch(transposed, sketch, column_sketch)
    del transposed
    _multiply_sketch(matrix, _rotate_rows(column_sketch, axes), sketch)
    return _rotate_rows(sketch, _compute_scaled_axes(sketch, -0.375))


def _multiply_sketch(matrix: SparseCountMatrix, sketch: Float32Array, product_out: Float32Array) -> None:
    buffer = np.empty(2 * sketch.size + CACHE_LINE_SIZE, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE_SIZE  # an aligned row spans three cache lines rather than four
    quantized = buffer[offset : offset + 2 * sketch.size].view(np.int16).reshape(sketch.shape)
    scales = np.empty(len(sketch), np.float32)
    _arcs.quantize_sketch(sketch, quantized, scales)

    def multiply_rows(rows: slice) -> None:
        row_starts = matrix.row_starts[rows.start :]
        _arcs.multiply_sketch(row_starts, matrix.columns, matrix.counts, quantized, scales, product_out[rows])

    map_parallel(multiply_rows, make_slices(matrix.row_count, ROWS_PER_TASK))


def _rotate_rows(sketch: Float32Array, axes: Float32Array) -> Float32Array:
    """Multiply `sketch` by `axes` in place, and return it."""
    map_parallel(lambda rows: np.copyto(sketch[rows], sketch[rows] @ axes), make_slices(len(sketch), ROWS_PER_TASK))
    return sketch


def _compute_scaled_axes(sketch: Float32Array, power: float) -> Float32Array:
    """Return the principal axes, each multiplied by a power of its eigenvalue. A power of -0.5 orthonormalizes."""
    eigenvalues, axes = np.linalg.eigh((sketch.T @ sketch).astype(np.float64))
    is_significant = eigenvalues > 1e-6 * eigenvalues[-1]
    return (axes * np.power(eigenvalues, power, out=np.zeros(len(axes)), where=is_significant)).astype(np.float32)
