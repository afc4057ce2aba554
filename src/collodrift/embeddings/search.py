"""Exhaustive cosine search, in blocks of bounded memory."""

from contextlib import nullcontext
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import Array, Float32Array, Int32Array, IntArray, make_slices
from collodrift._options import document_options
from collodrift._parallel import get_thread_count, limit_blas_threads, limit_threads, map_parallel
from collodrift.config import ThreadConfig
from collodrift.embeddings._search import (
    HAS_QUANTIZED_KERNEL,
    QUERY_TILE_SIZE,
    VECTOR_TILE_SIZE,
    quantize_rows,
    update_top_k,
    update_top_k_quantized,
)
from collodrift.exceptions import OptionError

QUERY_BLOCK_SIZE = 1024
VECTOR_BLOCK_SIZE = 2048  # a block of cosines takes 8 MiB
QUANTIZED_BATCH_SIZE = 16  # the number of vector blocks that are quantized at a time
MAX_QUERY_TILES_PER_TASK = 32  # keeps a task's queries in the cache
RERANK_BLOCK_SIZE = 4096
SHORTLIST_MARGIN = 4  # a true neighbor is missed only if this many others tie with it to five decimals
# The quantized search is faster from these sizes on.
MIN_QUANTIZED_QUERIES = 64
MIN_VECTORS_PER_SHORTLIST_ENTRY = 200

Neighbors = tuple[IntArray, Float32Array]


@document_options(ThreadConfig)
def nearest(
    queries: ArrayLike,
    vectors: ArrayLike,
    k: int = 10,
    threshold: float | None = None,
    *,
    threads: int | None = None,
) -> Neighbors:
    """Find the `k` vectors with the highest cosine similarity to each query.

    Parameters
    ----------
    queries
        A matrix of shape (query_count, dimension), or a single vector.
    vectors
        A matrix of shape (vector_count, dimension). Rows need not be normalized. A zero vector matches nothing.
    k
        The maximum number of neighbors of each query.
    threshold
        The minimum cosine of a neighbor.
    {options}

    Returns
    -------
    rows, cosines
        Two arrays of shape (query_count, k), in descending order of cosine. Both are padded with -1.

    Examples
    --------
    >>> rows, cosines = collodrift.nearest([[1, 0]], [[0, 1], [2, 1]], k=2, threshold=0.7)
    >>> rows.tolist()
    [[1, -1]]
    """
    thread_count = ThreadConfig.from_arguments(locals()).threads
    queries = np.atleast_2d(np.asarray(queries))
    vectors = np.asarray(vectors)
    if queries.ndim != 2 or vectors.ndim != 2 or queries.shape[1] != vectors.shape[1]:
        raise OptionError(
            f"queries and vectors must be matrices of equal width; got the shapes {queries.shape} and {vectors.shape}"
        )
    if k < 1:
        raise OptionError(f"k must be at least 1; got {k}")
    min_cosine = -2.0 if threshold is None else threshold - 1e-6  # in float32, a self-similarity may be below 1
    is_large = (
        len(queries) >= MIN_QUANTIZED_QUERIES
        and len(vectors) >= MIN_VECTORS_PER_SHORTLIST_ENTRY * (k + SHORTLIST_MARGIN)
        and queries.shape[1] > 0
    )
    search = _search_quantized if is_large and HAS_QUANTIZED_KERNEL else _search_exact
    with limit_threads(thread_count), limit_blas_threads(thread_count) if thread_count else nullcontext():
        rows, cosines = search(normalize_rows(queries, fill_value=np.nan), vectors, k, min_cosine)
    return rows, np.where(rows < 0, np.float32(-1), cosines.clip(-1, 1))


def normalize_rows(vectors: Array, fill_value: float = 0.0) -> Float32Array:
    """Scale each row to unit length. Rows whose norm is zero or not finite are set to `fill_value`."""
    if vectors.dtype.kind != "f" or vectors.itemsize < 4:
        vectors = vectors.astype(np.float32)
    scales = _compute_inverse_norms(vectors)
    unit_vectors: Float32Array = np.ascontiguousarray(vectors * scales[:, None], np.float32)
    unit_vectors[np.isnan(scales)] = fill_value
    return unit_vectors


def _compute_inverse_norms(vectors: Array) -> Array:
    """Compute 1 / ‖row‖, with NaN where the norm is zero or not finite."""
    with np.errstate(all="ignore"):
        scales = 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scales[~(np.isfinite(scales) & (scales > 0))] = np.nan
    return scales


def _allocate_top_k(query_count: int, k: int, min_cosine: float) -> Neighbors:
    return np.full((query_count, k), -1, np.int64), np.full((query_count, k), min_cosine, np.float32)


def _search_exact(queries: Float32Array, vectors: Array, k: int, min_cosine: float) -> Neighbors:
    top_rows, top_cosines = _allocate_top_k(len(queries), k, min_cosine)
    buffer = np.empty(min(len(queries), QUERY_BLOCK_SIZE) * min(len(vectors), VECTOR_BLOCK_SIZE), np.float32)
    for vector_block in make_slices(len(vectors), VECTOR_BLOCK_SIZE):
        unit_vectors = normalize_rows(vectors[vector_block], fill_value=np.nan)
        for block in make_slices(len(queries), QUERY_BLOCK_SIZE):
            cosines = buffer[: len(queries[block]) * len(unit_vectors)].reshape(-1, len(unit_vectors))
            np.matmul(queries[block], unit_vectors.T, out=cosines)
            update_top_k(cosines, vector_block.start, top_cosines[block], top_rows[block])
    return top_rows, top_cosines


def _search_quantized(queries: Float32Array, vectors: Array, k: int, min_cosine: float) -> Neighbors:
    """Build a shortlist for each query from int16 cosines, and rerank it by exact ones."""
    shortlists = _build_shortlists(queries, vectors, k + SHORTLIST_MARGIN, min_cosine - 1e-3)

    def rerank_block(block: slice) -> Neighbors:
        rows = np.sort(shortlists[block], axis=1)
        unit_vectors = normalize_rows(vectors[rows.ravel()]).reshape(*rows.shape, -1)
        cosines = np.where(rows < 0, np.float32(np.nan), np.einsum("qkd,qd->qk", unit_vectors, queries[block]))
        top_columns, top_cosines = _allocate_top_k(len(rows), k, min_cosine)
        update_top_k(cosines, 0, top_cosines, top_columns)
        return np.where(top_columns < 0, -1, np.take_along_axis(rows, top_columns, 1)), top_cosines

    blocks = make_slices(len(queries), max(RERANK_BLOCK_SIZE // shortlists.shape[1], 1))
    top_rows, top_cosines = zip(*map_parallel(rerank_block, blocks), strict=True)
    return np.concatenate(top_rows), np.concatenate(top_cosines)


def _build_shortlists(queries: Float32Array, vectors: Array, size: int, min_cosine: float) -> IntArray:
    tile_count = -(-len(queries) // QUERY_TILE_SIZE)
    padded_count = tile_count * QUERY_TILE_SIZE
    padded_queries = np.nan_to_num(np.resize(queries, (padded_count, queries.shape[1])))
    quantized_queries = quantize_rows(padded_queries, np.arange(padded_count), np.ones(padded_count, np.float32), 1)
    top_rows, top_cosines = _allocate_top_k(padded_count, size, min_cosine)

    def quantize_block(block: slice) -> tuple[Int32Array, IntArray]:
        block_vectors = np.ascontiguousarray(vectors[block], np.float32)
        scales = _compute_inverse_norms(block_vectors)
        rows = np.flatnonzero(~np.isnan(scales))
        return quantize_rows(block_vectors, rows, scales, VECTOR_TILE_SIZE), rows + block.start

    def search_batch(batch: list[tuple[Int32Array, IntArray]], block: slice) -> None:
        for tiles, rows in batch:
            update_top_k_quantized(quantized_queries[block, :, 0], tiles, rows, top_cosines[block], top_rows[block])

    thread_count = get_thread_count()
    task_count = thread_count * -(-tile_count // (MAX_QUERY_TILES_PER_TASK * thread_count))
    query_blocks = make_slices(padded_count, -(-tile_count // task_count) * QUERY_TILE_SIZE)
    vector_blocks = make_slices(len(vectors), VECTOR_BLOCK_SIZE)
    for batch_slice in make_slices(len(vector_blocks), QUANTIZED_BATCH_SIZE):
        map_parallel(partial(search_batch, map_parallel(quantize_block, vector_blocks[batch_slice])), query_blocks)
    return top_rows
