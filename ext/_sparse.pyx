"""Kernels for sparse count matrices, record arrays and strings. _sparse.pyi documents the interface.

Callers guarantee that every index is within bounds.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, qsort
from libc.string cimport memcmp

cdef extern from "scan/bits.h" nogil:
    int count_trailing_zeros(uint64_t)

cdef extern from * nogil:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    #else
    #define malloc_trim(padding) 0
    #endif
    """
    int malloc_trim(size_t)


def release_free_memory():
    with nogil:
        malloc_trim(0)


cdef struct Block:
    const int32_t* columns
    const int32_t* counts
    const int32_t* column_map   # NULL for the identity
    Py_ssize_t stride


@cython.final
cdef class RowSummer:
    cdef Block* blocks
    cdef list arrays  # keeps the blocks alive
    cdef const int64_t[::1] row_blocks, row_starts, row_stops
    cdef Py_ssize_t column_count

    def __cinit__(self, list blocks, row_blocks, row_starts, row_stops, Py_ssize_t column_count):
        cdef const int32_t[:] columns, counts
        cdef const int32_t[::1] column_map
        cdef Py_ssize_t index
        self.arrays = blocks
        self.row_blocks, self.row_starts, self.row_stops = row_blocks, row_starts, row_stops
        self.column_count = column_count
        self.blocks = <Block*> calloc(len(blocks) + 1, sizeof(Block))
        if self.blocks == NULL:
            raise MemoryError
        for index, (columns, counts, column_map) in enumerate(blocks):
            if columns.shape[0] > 1 and columns.strides[0] != counts.strides[0]:
                raise ValueError(f"the columns and the counts of block {index} must have equal strides")
            self.blocks[index] = Block(&columns[0], &counts[0], NULL, columns.strides[0] // 4)
            if column_map is not None:
                self.blocks[index].column_map = &column_map[0]

    def __dealloc__(self):
        free(self.blocks)

    def sum_groups(self, const int64_t[::1] group_starts, int64_t[::1] lengths_out, int32_t[::1] columns_out,
                   int32_t[::1] counts_out):
        # A two-level bitmap of the touched columns yields them in order without sorting.
        cdef Py_ssize_t summary_size = self.column_count // 4096 + 1
        cdef int32_t* sums = <int32_t*> calloc(self.column_count + 1, sizeof(int32_t))
        cdef uint64_t* bitmap = <uint64_t*> calloc(65 * summary_size, sizeof(uint64_t))
        cdef uint64_t* summary = bitmap + 64 * summary_size
        cdef Py_ssize_t group, row, cell, part, word, start, size = 0
        cdef int32_t column
        cdef Block block
        try:
            if sums == NULL or bitmap == NULL:
                raise MemoryError
            with nogil:
                for group in range(group_starts.shape[0] - 1):
                    for row in range(group_starts[group], group_starts[group + 1]):
                        block = self.blocks[self.row_blocks[row]]
                        for cell in range(self.row_starts[row], self.row_stops[row]):
                            column = block.columns[cell * block.stride]
                            if block.column_map:
                                column = block.column_map[column]
                            if column >= 0:
                                sums[column] += block.counts[cell * block.stride]
                                bitmap[column >> 6] |= <uint64_t> 1 << (column & 63)
                                summary[column >> 12] |= <uint64_t> 1 << (column >> 6 & 63)
                    start = size
                    for part in range(summary_size if group_starts[group] < group_starts[group + 1] else 0):
                        while summary[part]:
                            word = part << 6 | count_trailing_zeros(summary[part])
                            while bitmap[word]:
                                column = <int32_t> (word << 6 | count_trailing_zeros(bitmap[word]))
                                columns_out[size] = column
                                counts_out[size] = sums[column]
                                sums[column] = 0
                                size += 1
                                bitmap[word] &= bitmap[word] - 1
                            summary[part] &= summary[part] - 1
                    lengths_out[group] = size - start
        finally:
            free(sums)
            free(bitmap)
        return size


def transpose(const int64_t[::1] row_starts, const int32_t[::1] columns, const int32_t[::1] counts,
              int64_t[::1] starts_out, int32_t[::1] columns_out, int32_t[::1] counts_out):
    cdef Py_ssize_t row, cell, column, target
    with nogil:
        for cell in range(columns.shape[0]):
            starts_out[columns[cell]] += 1
        for column in range(1, starts_out.shape[0]):
            starts_out[column] += starts_out[column - 1]
        # Filling from the end turns each row's end into its start.
        for row in range(row_starts.shape[0] - 2, -1, -1):
            for cell in range(row_starts[row + 1] - 1, row_starts[row] - 1, -1):
                starts_out[columns[cell]] -= 1
                target = starts_out[columns[cell]]
                columns_out[target] = <int32_t> row
                counts_out[target] = counts[cell]


def add_counts(const int32_t[:] indices, const int32_t[:] counts, int64_t[::1] sums):
    cdef Py_ssize_t cell
    with nogil:
        for cell in range(indices.shape[0]):
            sums[indices[cell]] += counts[cell]


def sum_equal_keys(const int64_t[::1] row_starts, const int32_t[::1] columns, const int32_t[::1] counts,
                   const int32_t[::1] column_keys, int64_t[::1] key_sums, int64_t[::1] sums_out):
    cdef Py_ssize_t row, cell
    with nogil:
        for row in range(row_starts.shape[0] - 1):
            for cell in range(row_starts[row], row_starts[row + 1]):
                key_sums[column_keys[columns[cell]]] += counts[cell]
            for cell in range(row_starts[row], row_starts[row + 1]):
                sums_out[cell] = key_sums[column_keys[columns[cell]]]
            for cell in range(row_starts[row], row_starts[row + 1]):
                key_sums[column_keys[columns[cell]]] = 0


def remap_ids(const int32_t[:] ids, const int32_t[::1] id_map, int32_t[:] ids_out):
    cdef Py_ssize_t index
    cdef int32_t old_id, new_id
    with nogil:
        for index in range(ids.shape[0]):
            old_id = ids[index]
            new_id = id_map[max(old_id, 0)]
            ids_out[index] = new_id | old_id >> 31


def sum_column_ranges(const int64_t[::1] row_starts, const int32_t[::1] columns, const int32_t[::1] counts,
                      const int64_t[:] rows, const int64_t[:] starts, const int64_t[:] stops, double[::1] sums_out):
    cdef Py_ssize_t index, cell
    cdef int64_t total, start, stop
    with nogil:
        for index in range(rows.shape[0]):
            total = 0
            start = starts[index]
            stop = stops[index]
            for cell in range(row_starts[rows[index]], row_starts[rows[index] + 1]):
                total += counts[cell] * ((columns[cell] >= start) & (columns[cell] < stop))
            sums_out[index] = total


cdef struct IndexedString:
    const uint8_t* text
    int32_t length, index


cdef int compare_strings(const void* first_address, const void* second_address) noexcept nogil:
    cdef const IndexedString* first = <const IndexedString*> first_address
    cdef const IndexedString* second = <const IndexedString*> second_address
    return memcmp(first.text, second.text, min(first.length, second.length)) or first.length - second.length


def rank_strings(const uint8_t[::1] text, const int64_t[::1] starts, const int32_t[::1] lengths,
                 const int64_t[::1] order, const int64_t[::1] run_starts, int32_t[::1] ranks_out):
    cdef IndexedString* strings = <IndexedString*> calloc(order.shape[0] + 1, sizeof(IndexedString))
    cdef Py_ssize_t run, index, run_length, string_index
    cdef int32_t rank = -1
    if strings == NULL:
        raise MemoryError
    with nogil:
        for run in range(run_starts.shape[0] - 1):
            run_length = run_starts[run + 1] - run_starts[run]
            for index in range(run_length):
                string_index = order[run_starts[run] + index]
                strings[index] = IndexedString(&text[starts[string_index]], lengths[string_index], <int32_t> string_index)
            if run_length > 1:
                qsort(strings, run_length, sizeof(IndexedString), compare_strings)
            for index in range(run_length):
                rank += index == 0 or compare_strings(strings + index - 1, strings + index) != 0
                ranks_out[strings[index].index] = rank
    free(strings)
