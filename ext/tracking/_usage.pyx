"""Kernels over the tokens of pairs. _usage.pyi documents the interface."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

import numpy as np

cdef enum:
    FLAG_COUNT = 16


def count_flags(const uint16_t[:] flags, const int64_t[::1] token_starts):
    counts = np.zeros((token_starts.shape[0] - 1, FLAG_COUNT), np.int32)
    cdef int32_t[:, ::1] output = counts
    cdef int32_t[:, ::1] bits = (np.arange(256, dtype=np.int32)[:, None] >> np.arange(8, dtype=np.int32)) & 1
    cdef int32_t sums[FLAG_COUNT]
    cdef Py_ssize_t pair, token, bit
    with nogil:
        for pair in range(output.shape[0]):
            memset(sums, 0, sizeof(sums))
            for token in range(token_starts[pair], token_starts[pair + 1]):
                for bit in range(8):
                    sums[bit] += bits[flags[token] & 255, bit]
                    sums[8 + bit] += bits[flags[token] >> 8, bit]
            for bit in range(FLAG_COUNT):
                output[pair, bit] = sums[bit]
    return counts


def find_typical_tokens(const uint16_t[:] flags, uint16_t flag_mask, const int32_t[:] base_forms,
                        const int32_t[:] collocate_forms, const int32_t[:] prepositions, const int32_t[:] determiners,
                        bint has_inner_words, const int64_t[::1] starts, const int64_t[::1] stops):
    cdef Py_ssize_t group, token, part, start, size, best
    cdef Py_ssize_t max_size = np.subtract(stops, starts).max(initial=0)
    typical_tokens = np.full(starts.shape[0], -1, np.int64)
    cdef int64_t[::1] output = typical_tokens, slot_keys = np.empty(4 * max_size + 2, np.int64)
    cdef int32_t[::1] slot_counts = np.empty(4 * max_size + 2, np.int32), slots = np.empty(max_size, np.int32)
    cdef double[::1] products = np.empty(max_size)
    cdef uint64_t mask, slot
    cdef int64_t key
    with nogil:
        for group in range(starts.shape[0]):
            start = starts[group]
            size = stops[group] - start
            mask = 1
            while mask < <uint64_t> (2 * size):
                mask = 2 * mask + 1
            for token in range(size):
                products[token] = 1
            for part in range(3 if size > 2 else 0):
                memset(&slot_counts[0], 0, 4 * (mask + 1))
                for token in range(start, start + size):
                    if part == 0:
                        key = (<int64_t> (prepositions[token] + 1) << 32 | determiners[token] + 1) * has_inner_words
                        key = 2 * key + (flags[token] & flag_mask != 0)
                    else:
                        key = base_forms[token] if part == 1 else collocate_forms[token]
                    slot = (<uint64_t> key * 0x9E3779B97F4A7C15ULL >> 40) & mask
                    while slot_counts[slot] and slot_keys[slot] != key:
                        slot = (slot + 1) & mask
                    slot_keys[slot] = key
                    slot_counts[slot] += 1
                    slots[token - start] = <int32_t> slot
                for token in range(size):
                    products[token] *= slot_counts[slots[token]]
            best = 0
            for token in range(size):
                if products[token] > products[best]:
                    best = token
            if size:
                output[group] = start + best
    return typical_tokens
