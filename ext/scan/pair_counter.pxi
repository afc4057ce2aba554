# Number the distinct pairs of a relation, and count them by segment.
#
# The table of pairs exceeds the caches, so pairs are queued and then looked up together, which overlaps the misses.

cdef enum:
    MAX_PENDING_PAIRS = 32

cdef struct PendingPair:
    int32_t words[3]        # base, collocate, and the collocate's word without its preposition
    int32_t* id_target      # receives the pair's id, unless it is NULL

cdef struct PairCounter:
    Interner ids
    Vector words            # `PendingPair.words` by pair id
    SegmentCounter counter
    int pending_count
    PendingPair pending[MAX_PENDING_PAIRS]


cdef inline int add_pair(PairCounter* pairs, const int32_t* words, int32_t* id_target) except -1 nogil:
    """Queue an occurrence. `id_target` must stay valid until the next `flush_pairs`."""
    cdef PendingPair* pair = pairs.pending + pairs.pending_count
    pair.words[0], pair.words[1], pair.words[2] = words[0], words[1], words[2]
    pair.id_target = id_target
    pairs.pending_count += 1
    return flush_pairs(pairs) if pairs.pending_count == MAX_PENDING_PAIRS else 0


cdef int flush_pairs(PairCounter* pairs) except -1 nogil:
    cdef PendingPair* pair
    cdef int32_t ids[MAX_PENDING_PAIRS]
    cdef int index, count = pairs.pending_count
    pairs.pending_count = 0
    prepare_counter(&pairs.counter, pairs.ids.count + count)
    for index in range(count):
        prefetch_slot(&pairs.ids, <const uint8_t*> pairs.pending[index].words, 8)
    for index in range(count):
        pair = pairs.pending + index
        ids[index] = intern_span(&pairs.ids, Span(<const uint8_t*> pair.words, 8))
        prefetch_count(&pairs.counter, ids[index])
        if ids[index] * sizeof(pair.words) == pairs.words.size:
            append_bytes(&pairs.words, pair.words, sizeof(pair.words))
        if pair.id_target:
            pair.id_target[0] = ids[index]
    return increment(&pairs.counter, ids, count)


cdef void free_pair_counter(PairCounter* pairs) noexcept:
    free_interner(&pairs.ids)
    free(pairs.words.data)
    free_counter(&pairs.counter)
