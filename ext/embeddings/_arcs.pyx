"""Passes over counted arcs. _arcs.pyi documents the interface.

Callers guarantee that every index is within bounds.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, intptr_t, uint8_t

cdef extern from "sketch_rows.h" nogil:
    enum:
        SKETCH_WIDTH
    void sum_sketch_rows(float*, const int64_t*, intptr_t, const int32_t*, const float*, const int16_t*, const float*)
    float quantize_sketch_row(int16_t*, const float*)

cdef enum:
    HEAD_BITS_START = 36
    DEPENDENT_BITS_START = 8

DIMENSION_COUNT = SKETCH_WIDTH
HEAD_SHIFT = HEAD_BITS_START
DEPENDENT_SHIFT = DEPENDENT_BITS_START


cdef inline int32_t get_head(int64_t key) noexcept nogil:
    return <int32_t> (key >> HEAD_BITS_START)


cdef inline int32_t get_dependent(int64_t key) noexcept nogil:
    return <int32_t> (key >> DEPENDENT_BITS_START) & ((1 << (HEAD_BITS_START - DEPENDENT_BITS_START)) - 1)


cdef inline Py_ssize_t get_context(int32_t row, int64_t key, Py_ssize_t slot_count, bint is_head) noexcept nogil:
    return (row * slot_count + <uint8_t> key) * 2 + is_head


def pack_arcs(const int32_t[:] heads, const int32_t[:] dependents, const uint8_t[:] slots, int64_t[::1] keys_out):
    cdef Py_ssize_t index, size = 0
    with nogil:
        for index in range(heads.shape[0]):
            keys_out[size] = (
                <int64_t> heads[index] << HEAD_BITS_START | <int64_t> dependents[index] << DEPENDENT_BITS_START
                | slots[index])
            size += slots[index] != 0
    return size


def add_word_totals(const int64_t[::1] keys, const int32_t[::1] counts, int32_t[::1] totals):
    cdef Py_ssize_t index
    with nogil:
        for index in range(keys.shape[0]):
            totals[get_head(keys[index])] += counts[index]
            totals[get_dependent(keys[index])] += counts[index]


def add_marginals(const int64_t[::1] keys, const int32_t[::1] counts, const int32_t[::1] row_index,
                  Py_ssize_t slot_count, int32_t[::1] row_lengths, int32_t[::1] row_totals, int32_t[::1] context_totals):
    cdef Py_ssize_t index
    cdef int32_t head, dependent
    with nogil:
        for index in range(keys.shape[0]):
            head = row_index[get_head(keys[index])]
            dependent = row_index[get_dependent(keys[index])]
            if head | dependent >= 0:
                row_lengths[head] += 1
                row_lengths[dependent] += 1
                row_totals[head] += counts[index]
                row_totals[dependent] += counts[index]
                context_totals[get_context(dependent, keys[index], slot_count, False)] += counts[index]
                context_totals[get_context(head, keys[index], slot_count, True)] += counts[index]


def fill_rows(const int64_t[::1] keys, const int32_t[::1] counts, const int32_t[::1] row_index, Py_ssize_t slot_count,
              int64_t[::1] cursors, int32_t[::1] contexts_out, int32_t[::1] counts_out):
    cdef Py_ssize_t index
    cdef int32_t words[2]
    cdef int side
    with nogil:
        for index in range(keys.shape[0]):
            words[0] = row_index[get_head(keys[index])]
            words[1] = row_index[get_dependent(keys[index])]
            for side in range(2 if words[0] | words[1] >= 0 else 0):
                contexts_out[cursors[words[side]]] = <int32_t> get_context(words[1 - side], keys[index], slot_count, side)
                counts_out[cursors[words[side]]] = counts[index]
                cursors[words[side]] += 1


def keep_attracted_cells(int64_t[::1] row_starts, int32_t[::1] columns, const int32_t[::1] counts,
                         const int32_t[::1] row_totals, const int32_t[::1] column_index,
                         const float[::1] inverse_shares, float[::1] ratios_out):
    cdef Py_ssize_t row, cell, start = 0, size = 0
    cdef int32_t column
    cdef float ratio, factor
    with nogil:
        for row in range(row_totals.shape[0]):
            factor = <float> 1 / max(row_totals[row], 1)
            for cell in range(start, row_starts[row + 1]):  # branch-free, because the dropped cells are unpredictable
                column = column_index[columns[cell]]
                ratio = <float> counts[cell] * factor * inverse_shares[column + 1]
                columns[size] = column
                ratios_out[size] = ratio
                size += ratio > 1
            start = row_starts[row + 1]
            row_starts[row + 1] = size


def fold_columns(const int64_t[::1] row_starts, const int32_t[::1] columns, const float[::1] values,
                 const float[::1] signs, float[:, ::1] sketch):
    cdef Py_ssize_t row, cell
    with nogil:
        for row in range(sketch.shape[0]):
            for cell in range(row_starts[row], row_starts[row + 1]):
                sketch[row, columns[cell] % SKETCH_WIDTH] += signs[columns[cell]] * values[cell]


def quantize_sketch(const float[:, ::1] sketch, int16_t[:, ::1] matrix_out, float[::1] scales_out):
    cdef Py_ssize_t row
    with nogil:
        for row in range(sketch.shape[0]):
            scales_out[row] = quantize_sketch_row(&matrix_out[row, 0], &sketch[row, 0])


def multiply_sketch(const int64_t[::1] row_starts, const int32_t[::1] columns, const float[::1] values,
                    const int16_t[:, ::1] matrix, const float[::1] scales, float[:, ::1] product_out):
    with nogil:
        sum_sketch_rows(&product_out[0, 0], &row_starts[0], product_out.shape[0], &columns[0], &values[0],
                        &matrix[0, 0], &scales[0])


def list_neighbors(const int64_t[::1] keys, const int32_t[::1] counts, const int32_t[::1] row_index,
                   int32_t[:, ::1] cells_out):
    cdef Py_ssize_t index, size = 0
    cdef int32_t words[2]
    cdef int side
    with nogil:
        for index in range(keys.shape[0]):
            words[0] = get_head(keys[index])
            words[1] = get_dependent(keys[index])
            for side in range(2):
                cells_out[0, size] = row_index[words[side]]
                cells_out[1, size] = words[1 - side]
                cells_out[2, size] = counts[index]
                size += row_index[words[side]] >= 0
    return size
