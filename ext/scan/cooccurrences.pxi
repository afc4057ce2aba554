# Count given pairs of words in the context records.

def count_word_pairs(blocks, const int64_t[::1] keys, const int32_t[::1] period_index, int64_t[:, ::1] totals):
    # The table is at most a quarter full, so most records, which match no key, meet an empty slot at once.
    cdef int shift = 62 - int(keys.shape[0]).bit_length()
    cdef size_t slot, mask = ~(<uint64_t> 0) >> shift
    cdef int32_t* slots = <int32_t*> calloc(mask + 1, sizeof(int32_t))  # the index of a key plus one
    cdef const int32_t[:, ::1] contexts
    cdef const ContextRecord* record
    cdef Py_ssize_t index
    cdef int64_t key
    if slots == NULL:
        raise MemoryError
    try:
        for index in range(keys.shape[0]):
            slot = <uint64_t> keys[index] * 0x9E3779B97F4A7C15ULL >> shift
            while slots[slot]:
                slot = (slot + 1) & mask
            slots[slot] = <int32_t> index + 1
        for contexts in blocks:
            with nogil:
                for index in range(contexts.shape[0]):
                    record = <const ContextRecord*> &contexts[index, 0]
                    key = <int64_t> max(record.head, record.dependent) << 32 | min(record.head, record.dependent)
                    slot = <uint64_t> key * 0x9E3779B97F4A7C15ULL >> shift
                    while slots[slot] and keys[slots[slot] - 1] != key:
                        slot = (slot + 1) & mask
                    if slots[slot] and record.segment >= 0:
                        totals[slots[slot] - 1, period_index[record.segment]] += 1
    finally:
        free(slots)
