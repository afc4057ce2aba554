"""Find the words within two edits of each other in linear time. _spelling.pyi documents the interface.

Two such words have a common variant with at most two letters deleted, and so have their prefixes. The variants of the
queries are put in a hash table, and those of all words are looked up in it.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport abs

import numpy as np

cdef enum:
    MAX_EDITS = 2
    PREFIX_LENGTH = 9
    MAX_VARIANT_COUNT = 1 + PREFIX_LENGTH * (PREFIX_LENGTH + 1) // 2

MAX_EDIT_COUNT = MAX_EDITS


cdef struct Word:
    const uint32_t* letters
    int length


cdef inline uint64_t extend_hash(uint64_t state, uint32_t letter) noexcept nogil:
    return (state + letter + 1) * 0x9E3779B97F4A7C15ULL


cdef int hash_variants(const uint32_t* letters, int length, int deletion_count, uint64_t state,
                       uint64_t* hashes) noexcept nogil:
    """Write the hash of every continuation of `state` with at most so many deletions, and return their number."""
    cdef int index, count = 0
    for index in range(length):
        if deletion_count:
            count += hash_variants(letters + index + 1, length - index - 1, deletion_count - 1, state, hashes + count)
        state = extend_hash(state, letters[index])
    hashes[count] = state
    return count + 1


cdef inline int list_variants(Word word, double max_distance, uint64_t* hashes) noexcept nogil:
    """The longer word of a match loses at most `max_distance` of its letters, and the shorter one no more."""
    cdef int deletion_count = min(<int> MAX_EDITS, <int> (max_distance * word.length + 1e-9))
    return hash_variants(word.letters, min(word.length, <int> PREFIX_LENGTH), deletion_count, 0, hashes)


cdef int count_edits(Word first, Word second, int limit) noexcept nogil:
    """Return the Levenshtein distance, or `limit` + 1 if it is greater than `limit`."""
    cdef Word first_rest, second_rest
    while first.length and second.length and first.letters[0] == second.letters[0]:
        first = Word(first.letters + 1, first.length - 1)
        second = Word(second.letters + 1, second.length - 1)
    if abs(first.length - second.length) > limit:
        return limit + 1
    if first.length == 0 or second.length == 0:
        return first.length + second.length
    if limit == 0:
        return 1
    first_rest = Word(first.letters + 1, first.length - 1)
    second_rest = Word(second.letters + 1, second.length - 1)
    return 1 + min(count_edits(first_rest, second_rest, limit - 1), count_edits(first, second_rest, limit - 1),
                   count_edits(first_rest, second, limit - 1))


def find_similar_words(const uint32_t[::1] letters, const int64_t[::1] starts, const int64_t[::1] queries,
                       double max_distance):
    cdef Py_ssize_t capacity = MAX_VARIANT_COUNT * queries.shape[0] + 1, word_count = starts.shape[0] - 1
    cdef int shift = 64 - int(capacity).bit_length()
    cdef int32_t[::1] buckets = np.zeros(<uint64_t> 1 << (64 - shift), np.int32)
    cdef int32_t[:, ::1] entries = np.empty((capacity, 3), np.int32)  # the next entry, more bits of the hash, the query
    cdef int32_t[::1] last_match = np.full(word_count, -1, np.int32)
    cdef int64_t[:, ::1] matches = np.empty((0, 3), np.int64)
    cdef uint64_t hashes[MAX_VARIANT_COUNT]
    cdef Py_ssize_t index, variant, query, entry, entry_count = 1, match_count = 0
    cdef Word word, query_word
    cdef int edit_count
    with nogil:
        for index in range(queries.shape[0]):
            query = queries[index]
            word = Word(&letters[starts[query]], <int> (starts[query + 1] - starts[query]))
            for variant in range(list_variants(word, max_distance, hashes)):
                entries[entry_count, 0] = buckets[hashes[variant] >> shift]
                entries[entry_count, 1] = <int32_t> (hashes[variant] >> 8)
                entries[entry_count, 2] = <int32_t> query
                buckets[hashes[variant] >> shift] = <int32_t> entry_count
                entry_count += 1
        for index in range(word_count):
            if match_count + queries.shape[0] > matches.shape[0]:
                with gil:
                    matches = np.resize(matches, (2 * (match_count + queries.shape[0]), 3))
            word = Word(&letters[starts[index]], <int> (starts[index + 1] - starts[index]))
            for variant in range(list_variants(word, max_distance, hashes)):
                entry = buckets[hashes[variant] >> shift]
                while entry:
                    query = entries[entry, 2]
                    if entries[entry, 1] == <int32_t> (hashes[variant] >> 8) and last_match[query] != index:
                        last_match[query] = <int32_t> index
                        query_word = Word(&letters[starts[query]], <int> (starts[query + 1] - starts[query]))
                        edit_count = count_edits(query_word, word, MAX_EDITS)
                        matches[match_count, 0] = query
                        matches[match_count, 1] = index
                        matches[match_count, 2] = edit_count
                        match_count += query != index and edit_count <= min(
                            <double> MAX_EDITS, max_distance * max(word.length, query_word.length) + 1e-9)
                    entry = entries[entry, 0]
    return np.asarray(matches)[:match_count]
