"""Kernels for top-k cosine search and for weighted sums of rows. _search.pyi documents the interface."""

from libc.stdint cimport int16_t, int32_t, int64_t, intptr_t
from libc.string cimport memcpy

import numpy as np

cdef extern from "quantized_cosines.h" nogil:
    enum:
        QUERY_TILE, VECTOR_TILE, QUANTIZATION_SCALE
    bint has_quantized_kernel()
    int compute_tile_cosines(const int32_t*, const int32_t*, intptr_t, const float*, intptr_t, float*)

cdef extern from "weighted_rows.h" nogil:
    void add_weighted_rows(float*, const float*, intptr_t, const int32_t*, const int32_t*, const float*, intptr_t)

cdef enum:
    SCAN_WIDTH = 64

HAS_QUANTIZED_KERNEL = has_quantized_kernel()
QUERY_TILE_SIZE = QUERY_TILE
VECTOR_TILE_SIZE = VECTOR_TILE


cdef inline void insert_neighbor(float cosine, int64_t row, float* top_cosines, int64_t* top_rows,
                                 Py_ssize_t k) noexcept nogil:
    """Insert a neighbor into a sorted top k, if its cosine exceeds the last one."""
    cdef Py_ssize_t rank = k - 1
    if not cosine > top_cosines[rank]:
        return
    while rank and top_cosines[rank - 1] < cosine:
        top_cosines[rank] = top_cosines[rank - 1]
        top_rows[rank] = top_rows[rank - 1]
        rank -= 1
    top_cosines[rank] = cosine
    top_rows[rank] = row


def update_top_k(const float[:, ::1] cosines, int64_t first_row, float[:, ::1] top_cosines, int64_t[:, ::1] top_rows):
    cdef Py_ssize_t k = top_cosines.shape[1]
    cdef Py_ssize_t query, start, stop, column
    cdef const float* query_cosines
    cdef float threshold
    cdef int above_count
    with nogil:
        for query in range(cosines.shape[0]):
            query_cosines = &cosines[query, 0]
            stop = 0
            while stop < cosines.shape[1]:
                start = stop
                stop = min(start + SCAN_WIDTH, cosines.shape[1])
                threshold = top_cosines[query, k - 1]
                above_count = 0
                for column in range(start, stop):  # vectorized; it lets most ranges skip the insertion
                    above_count += query_cosines[column] > threshold
                if above_count:
                    for column in range(start, stop):
                        insert_neighbor(query_cosines[column], first_row + column, &top_cosines[query, 0],
                                        &top_rows[query, 0], k)


def quantize_rows(const float[:, ::1] vectors, const int64_t[::1] rows, const float[::1] scales, Py_ssize_t tile_size):
    cdef Py_ssize_t dimension = vectors.shape[1]
    cdef Py_ssize_t pair_count = (dimension + 1) // 2
    result = np.zeros(((rows.shape[0] + tile_size - 1) // tile_size, pair_count, tile_size), np.int32)
    cdef int32_t[:, :, ::1] tiles = result
    cdef int16_t[::1] components = np.zeros(2 * pair_count, np.int16)
    cdef Py_ssize_t index, column, pair
    cdef const float* source
    cdef int32_t* target
    cdef float scale
    with nogil:
        for index in range(rows.shape[0]):
            source = &vectors[rows[index], 0]
            scale = scales[rows[index]] * <float> QUANTIZATION_SCALE
            for column in range(dimension):  # the offset makes the value positive, so that truncation rounds it
                components[column] = <int16_t> (<int32_t> (source[column] * scale + <float> 32768.5) - 32768)
            target = &tiles[index // tile_size, 0, index % tile_size]
            for pair in range(pair_count):
                memcpy(target + pair * tile_size, &components[2 * pair], sizeof(int32_t))
    return result


def update_top_k_quantized(const int32_t[:, ::1] queries, const int32_t[:, :, ::1] tiles, const int64_t[::1] rows,
                           float[:, ::1] top_cosines, int64_t[:, ::1] top_rows):
    cdef Py_ssize_t k = top_cosines.shape[1]
    cdef Py_ssize_t tile, vector_count, query_tile, first_query, offset, column
    cdef float cosines[QUERY_TILE * VECTOR_TILE]
    cdef int query_mask
    with nogil:
        for tile in range(tiles.shape[0]):
            vector_count = min(<Py_ssize_t> VECTOR_TILE, rows.shape[0] - tile * VECTOR_TILE)
            for query_tile in range(queries.shape[0] // QUERY_TILE):
                first_query = query_tile * QUERY_TILE
                query_mask = compute_tile_cosines(&queries[first_query, 0], &tiles[tile, 0, 0], queries.shape[1],
                                                  &top_cosines[first_query, k - 1], k, cosines)
                if not query_mask:
                    continue
                for offset in range(QUERY_TILE):
                    if query_mask >> offset & 1:
                        for column in range(vector_count):
                            insert_neighbor(cosines[offset * VECTOR_TILE + column], rows[tile * VECTOR_TILE + column],
                                            &top_cosines[first_query + offset, 0], &top_rows[first_query + offset, 0],
                                            k)


def sum_weighted_rows(const float[:, ::1] matrix, source_rows, weights, target_rows, Py_ssize_t target_count):
    cdef const int32_t[::1] sources = np.ascontiguousarray(source_rows, np.int32)
    cdef const int32_t[::1] targets = np.ascontiguousarray(target_rows, np.int32)
    cdef const float[::1] factors = np.ascontiguousarray(weights, np.float32)
    if not sources.shape[0] == factors.shape[0] == targets.shape[0]:
        raise ValueError(
            "source_rows, weights and target_rows must have equal lengths; "
            f"got {sources.shape[0]}, {factors.shape[0]} and {targets.shape[0]}"
        )
    result = np.zeros((target_count, matrix.shape[1]), np.float32)
    cdef float[:, ::1] sums = result
    if not sources.shape[0] or not matrix.shape[1]:
        return result
    _check_range("source_rows", sources, matrix.shape[0])
    _check_range("target_rows", targets, target_count)
    with nogil:
        add_weighted_rows(&sums[0, 0], &matrix[0, 0], matrix.shape[1], &targets[0], &sources[0], &factors[0],
                          factors.shape[0])
    return result


def _check_range(name, indices, stop):
    minimum = np.min(indices)
    maximum = np.max(indices)
    if minimum < 0 or maximum >= stop:
        raise IndexError(f"{name} must be in [0, {stop}); got values from {minimum} to {maximum}")
