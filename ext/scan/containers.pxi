# Growable buffers, string tables and counters that work without the GIL. A zeroed struct is empty.

cdef struct Span:
    const uint8_t* text
    int32_t length

cdef struct Vector:
    uint8_t* data
    size_t size         # in bytes
    size_t capacity

# Counts by key for each segment: one row of a sparse matrix at a time.
cdef struct SegmentCounter:
    Vector counts       # int32 by key, for the open segment
    Vector keys         # int32: the keys with a non-zero count
    Vector cells        # (key, count) as int32, for the closed segments
    Vector row_lengths  # int32: the number of cells of each closed segment


cdef int raise_memory_error() except -1 with gil:
    raise MemoryError


cdef int grow_vector(Vector* vector, size_t capacity) except -1 nogil:
    cdef void* data = realloc(vector.data, capacity)
    if data == NULL:
        return raise_memory_error()
    vector.data = <uint8_t*> data
    vector.capacity = capacity
    return 0


cdef inline void* reserve(Vector* vector, size_t size) except NULL nogil:
    """Return the end of the vector, with at least `size` writable bytes and a readable margin after it."""
    if vector.size + size + MARGIN > vector.capacity:
        grow_vector(vector, vector.size + vector.size // 2 + size + MARGIN)
    return vector.data + vector.size


cdef inline void* extend(Vector* vector, size_t size) except NULL nogil:
    """Append `size` uninitialized bytes, and return their address."""
    cdef void* address = reserve(vector, size)
    vector.size += size
    return address


cdef inline int append_bytes(Vector* vector, const void* data, size_t size) except -1 nogil:
    cdef void* address = extend(vector, size)
    if size:
        memcpy(address, data, size)
    return 0


cdef inline int append_byte(Vector* vector, uint8_t byte) except -1 nogil:
    return append_bytes(vector, &byte, 1)


cdef inline int pad_with_zeros(Vector* vector, size_t size) except -1 nogil:
    """Grow the vector to at least `size` bytes."""
    cdef size_t missing_size = size - vector.size
    if size > vector.size:
        memset(extend(vector, missing_size), 0, missing_size)
    return 0


cdef bytearray drain_vector(Vector* vector):
    """Copy the contents out, and clear the vector."""
    contents = PyByteArray_FromStringAndSize(<char*> vector.data, vector.size)
    vector.size = 0
    return contents


cdef int initialize_interner(Interner* table, object seeds) except -1:
    cdef bytes padded_seed
    if resize_interner(table, INITIAL_SLOT_BITS) < 0:
        raise MemoryError
    for seed in seeds:
        padded_seed = seed + bytes(INLINE_KEY_SIZE)
        intern_span(table, Span(padded_seed, len(seed)))
    return 0


cdef inline int32_t intern_span(Interner* table, Span span) except -1 nogil:
    cdef int32_t string_id = intern_string(table, span.text, span.length)
    return string_id if string_id >= 0 else raise_memory_error()


cdef inline Span get_interned(const Interner* table, int32_t string_id) noexcept nogil:
    return Span(get_interned_text(table, string_id), get_interned_length(table, string_id))


cdef str decode_span(Span span):
    return span.text[:span.length].decode("utf-8", "replace")


cdef bytes export_strings(const Interner* table):
    """Return all strings in id order, each followed by a newline."""
    return table.arena[:table.offsets[table.count]] if table.count else b""


cdef inline bint are_equal(Span first, Span second) noexcept nogil:
    return first.length == second.length and memcmp(first.text, second.text, first.length) == 0


cdef inline int prepare_counter(SegmentCounter* counter, size_t key_count) except -1 nogil:
    """Make room for the keys below `key_count`."""
    return pad_with_zeros(&counter.counts, 4 * key_count)


cdef inline void prefetch_count(const SegmentCounter* counter, int32_t key) noexcept nogil:
    prefetch(<int32_t*> counter.counts.data + key)


cdef inline int increment(SegmentCounter* counter, const int32_t* keys, Py_ssize_t size) except -1 nogil:
    """Add one to the count of each key. The loop is branch-free, because new keys are unpredictable."""
    cdef int32_t* next_key = <int32_t*> reserve(&counter.keys, 4 * size)
    cdef int32_t* counts = <int32_t*> counter.counts.data
    cdef int32_t key, previous_count
    cdef Py_ssize_t index
    for index in range(size):
        key = keys[index]
        previous_count = counts[key]
        counts[key] = previous_count + 1
        next_key[0] = key
        next_key += previous_count == 0
    counter.keys.size = <uint8_t*> next_key - counter.keys.data
    return 0


cdef inline void increment_common_key(SegmentCounter* counter, int32_t key) noexcept nogil:
    """Add one to the count of one of few keys. `prepare_common_keys` must have been called."""
    cdef int32_t* count = <int32_t*> counter.counts.data + key
    if count[0] == 0:
        (<int32_t*> (counter.keys.data + counter.keys.size))[0] = key
        counter.keys.size += 4
    count[0] += 1


cdef inline int prepare_common_keys(SegmentCounter* counter, size_t key_count) except -1 nogil:
    reserve(&counter.keys, 4 * key_count)
    return prepare_counter(counter, key_count)


cdef int close_row(SegmentCounter* counter) except -1 nogil:
    cdef int32_t row_length = <int32_t> (counter.keys.size // 4)
    cdef int32_t* cells = <int32_t*> extend(&counter.cells, 8 * <size_t> row_length)
    cdef int32_t* keys = <int32_t*> counter.keys.data
    cdef int32_t* counts = <int32_t*> counter.counts.data
    cdef Py_ssize_t index
    for index in range(row_length):
        cells[2 * index] = keys[index]
        cells[2 * index + 1] = counts[keys[index]]
        counts[keys[index]] = 0
    counter.keys.size = 0
    return append_bytes(&counter.row_lengths, &row_length, 4)


cdef tuple drain_counter(SegmentCounter* counter):
    return drain_vector(&counter.row_lengths), drain_vector(&counter.cells)


cdef void free_counter(SegmentCounter* counter) noexcept:
    free(counter.counts.data)
    free(counter.keys.data)
    free(counter.cells.data)
    free(counter.row_lengths.data)
