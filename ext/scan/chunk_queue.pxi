# Distribute a corpus to threads in chunks that end at sentence boundaries.
#
# A thread reads one byte range to its end, and then takes the next. When none is left, it joins a stream that another
# thread is reading. Plain files are read with stdio; everything else goes through the Python `opener`.

cdef extern from *:
    """
    #ifdef _WIN32
    #define seek_file _fseeki64
    #else
    #define seek_file fseeko
    #endif
    """
    int seek_file(FILE*, int64_t, int) nogil

cdef enum:
    SNIFF_SIZE = 1 << 14
    EXCERPT_SIZE = 3 << 10
    MAX_CHUNK_SIZE = 1 << 24
    # Each chunk of a shared stream starts a new row of counts, so those chunks are larger.
    SHARED_CHUNK_FACTOR = 32

cdef struct ByteRange:
    int32_t source_index
    const char* path        # NULL for a stream
    int64_t offset          # of the next chunk
    int64_t stop            # -1 for the end of the source
    Layout layout           # its width is 0 until it is known
    const int64_t* excerpts # the offsets that remain to be visited, or NULL to read everything
    const int64_t* excerpts_end
    FILE* file
    Vector remainder        # read, but not yet part of a chunk
    PyThread_type_lock lock
    bint is_open, is_shared, is_exhausted, is_finished

cdef struct Chunk:
    const uint8_t* text
    int32_t size
    int32_t range_index, source_index
    int64_t offset
    Layout layout
    bint is_last            # it ends the source
    bint is_truncated       # it ends inside a sentence that exceeds a limit


@cython.final
cdef class ChunkQueue:
    cdef ByteRange* ranges
    cdef int32_t range_count, next_index, first_unfinished, stop_index, chunk_size
    cdef PyThread_type_lock lock
    cdef object opener, range_records
    cdef Layout default_layout

    def __cinit__(self, ranges, opener, int32_t chunk_size, default_layout):
        cdef ByteRange* byte_range
        self.opener = opener
        self.chunk_size = min(chunk_size, MAX_CHUNK_SIZE)
        self.range_records = list(ranges)  # keeps the paths and the offsets alive
        self.lock = PyThread_allocate_lock()
        self.ranges = <ByteRange*> calloc(len(ranges) + 1, sizeof(ByteRange))
        if self.ranges == NULL or self.lock == NULL:
            raise MemoryError
        self.range_count = self.stop_index = len(ranges)
        if default_layout is not None:
            self.default_layout = convert_layout(default_layout)
        for index, (source_index, path, start, stop, layout, excerpts) in enumerate(ranges):
            byte_range = self.ranges + <Py_ssize_t> index
            byte_range.source_index = source_index
            byte_range.offset = start
            byte_range.stop = -1 if stop is None else stop
            if path is not None:
                byte_range.path = path
            if layout is not None:
                byte_range.layout = convert_layout(layout)
            if excerpts:
                byte_range.excerpts = <const int64_t*> <const char*> excerpts
                byte_range.excerpts_end = byte_range.excerpts + <Py_ssize_t> len(excerpts) // 8
            byte_range.lock = PyThread_allocate_lock()
            if byte_range.lock == NULL:
                raise MemoryError

    def __dealloc__(self):
        cdef int32_t index
        for index in range(self.range_count):
            release_range(self.ranges + index)
            if self.ranges[index].lock:
                PyThread_free_lock(self.ranges[index].lock)
        free(self.ranges)
        if self.lock:
            PyThread_free_lock(self.lock)

    def cancel(self):
        self.stop_index = 0

    cdef void stop_at(self, int32_t range_index) noexcept nogil:
        """Skip the rest of this range and all later ones. Earlier ones are finished, so the first error is found."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        self.stop_index = min(self.stop_index, range_index)
        PyThread_release_lock(self.lock)

    cdef int32_t choose_range(self) noexcept nogil:
        """Return the next unassigned range, else an unfinished stream, else -1."""
        cdef int32_t index, chosen_index = -1
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        if self.next_index < self.stop_index:
            chosen_index = self.next_index
            self.next_index += 1
        else:
            while self.first_unfinished < self.stop_index and self.ranges[self.first_unfinished].is_finished:
                self.first_unfinished += 1
            for index in range(self.first_unfinished, self.stop_index):
                if self.ranges[index].path == NULL and not self.ranges[index].is_finished:
                    self.ranges[index].is_shared = True
                    chosen_index = index
                    break
        PyThread_release_lock(self.lock)
        return chosen_index

    cdef int read_chunk(self, Vector* buffer, Chunk* chunk) except -1 nogil:
        """Read the next chunk into `buffer`, preferring the range of the previous `chunk`. Returns 0 at the end."""
        cdef ByteRange* byte_range
        while True:
            if not 0 <= chunk.range_index < self.stop_index or self.ranges[chunk.range_index].is_finished:
                chunk.range_index = self.choose_range()
                if chunk.range_index < 0:
                    return 0
            byte_range = self.ranges + chunk.range_index
            chunk.size = 0
            PyThread_acquire_lock(byte_range.lock, WAIT_LOCK)
            try:
                if not byte_range.is_finished and not self.cut_chunk(byte_range, buffer, chunk):
                    self.stop_at(chunk.range_index)
                    release_range(byte_range)
            finally:
                PyThread_release_lock(byte_range.lock)
            if chunk.size:
                return 1

    cdef int cut_chunk(self, ByteRange* byte_range, Vector* buffer, Chunk* chunk) except -1 nogil:
        """Read until a sentence boundary is found. Returns 0 if the opener has recorded a failure."""
        cdef int64_t read_size = self.chunk_size
        cdef int32_t size, boundary = -1
        cdef uint8_t* text
        if not byte_range.is_open and not self.open_range(byte_range):
            return 0
        if byte_range.excerpts and seek_excerpt(byte_range):
            read_size = EXCERPT_SIZE
        if byte_range.is_shared:
            read_size = min(read_size * SHARED_CHUNK_FACTOR, <int64_t> MAX_CHUNK_SIZE)
        buffer.size = 0
        pad_with_zeros(buffer, MARGIN)
        append_bytes(buffer, byte_range.remainder.data, byte_range.remainder.size)
        chunk.is_truncated = False
        while boundary < 0:
            read_size = min(read_size, <int64_t> (MARGIN + MAX_SENTENCE_SIZE - buffer.size))
            if not self.read_bytes(byte_range, buffer, buffer.size - MARGIN, read_size):
                return 0
            text = buffer.data + MARGIN
            size = <int32_t> (buffer.size - MARGIN)
            memset(text + size, 0, MARGIN)
            boundary = size if byte_range.is_exhausted else find_last_boundary(text, 0, size, byte_range.layout.id == 0)
            if boundary < 0 and (size >= MAX_SENTENCE_SIZE or size - find_line_start(text, 0, size) > MAX_LINE_SIZE):
                boundary = size
                chunk.is_truncated = True
            read_size *= 2
        byte_range.remainder.size = 0
        append_bytes(&byte_range.remainder, text + boundary, size - boundary)
        chunk.source_index = byte_range.source_index
        chunk.offset = byte_range.offset
        chunk.layout = byte_range.layout
        chunk.is_last = byte_range.is_exhausted and byte_range.stop < 0
        byte_range.offset += boundary
        if boundary and text[boundary - 1] != NEWLINE:
            append_byte(buffer, NEWLINE)
            boundary += 1
        chunk.text = buffer.data + MARGIN
        chunk.size = boundary
        if byte_range.is_exhausted or chunk.is_truncated or (byte_range.excerpts and not skip_excerpts(byte_range)):
            release_range(byte_range)
        return 1

    cdef int open_range(self, ByteRange* byte_range) except -1 nogil:
        """Open the range, and determine its layout from its first bytes, which become its remainder."""
        cdef Vector* prefix = &byte_range.remainder
        byte_range.is_open = True
        if byte_range.path:
            byte_range.file = fopen(byte_range.path, b"rb")
        if byte_range.file:
            setbuf(byte_range.file, NULL)
            if byte_range.offset and seek_file(byte_range.file, byte_range.offset, SEEK_SET):
                close_file(byte_range)
        if byte_range.layout.width:
            return 1
        if not self.read_bytes(byte_range, prefix, 0, SNIFF_SIZE):
            return 0
        memset(prefix.data + prefix.size, 0, MARGIN)
        if self.default_layout.width and starts_as_conllu(prefix.data, <int32_t> prefix.size):
            byte_range.layout = self.default_layout
            return 1
        if byte_range.file:  # it may be compressed without a suffix, so the opener starts again
            close_file(byte_range)
            byte_range.path = NULL
            byte_range.is_exhausted = False
            prefix.size = 0
            return self.open_range(byte_range)
        return self.detect_layout(byte_range)

    cdef int detect_layout(self, ByteRange* byte_range) except -1 with gil:
        prefix = byte_range.remainder.data[:byte_range.remainder.size]
        layout = self.opener.detect_layout(byte_range.source_index, prefix)
        if layout is not None:
            byte_range.layout = convert_layout(layout)
        return layout is not None

    cdef int read_bytes(self, ByteRange* byte_range, Vector* buffer, int64_t pending_size, int64_t size) except -1 nogil:
        """Append up to `size` bytes that follow the `pending_size` bytes already read past the range's offset."""
        cdef int64_t position = byte_range.offset + pending_size, limit = size, count = 0
        cdef void* target = reserve(buffer, size)
        if byte_range.is_exhausted:
            return 1
        if byte_range.stop >= 0:
            limit = min(size, byte_range.stop - position)
        if byte_range.file:
            count = fread(target, 1, limit, byte_range.file)
            if ferror(byte_range.file):  # the opener retries, and reports the cause
                close_file(byte_range)
        if byte_range.file == NULL:
            count = self.read_stream(byte_range, position, target, limit)
        if count < 0:
            return 0
        buffer.size += count
        byte_range.is_exhausted = count < size
        return 1

    cdef int64_t read_stream(self, ByteRange* byte_range, int64_t position, void* target, int64_t size) except -2 with gil:
        view = PyMemoryView_FromMemory(<char*> target, size, PyBUF_WRITE)
        count = self.opener.read_into(byte_range - self.ranges, position, view)
        return -1 if count is None else count


cdef bint seek_excerpt(ByteRange* byte_range) noexcept nogil:
    """Move to the next excerpt. Without stdio, the range is read sequentially up to its last excerpt."""
    if byte_range.file == NULL or seek_file(byte_range.file, byte_range.excerpts[0], SEEK_SET):
        return False
    byte_range.offset = byte_range.excerpts[0]
    byte_range.remainder.size = 0
    byte_range.is_exhausted = False
    return True


cdef bint skip_excerpts(ByteRange* byte_range) noexcept nogil:
    """Skip the excerpts that have been read, and return whether any remains."""
    while byte_range.excerpts < byte_range.excerpts_end and byte_range.excerpts[0] < byte_range.offset:
        byte_range.excerpts += 1
    return byte_range.excerpts < byte_range.excerpts_end


cdef void close_file(ByteRange* byte_range) noexcept nogil:
    if byte_range.file:
        fclose(byte_range.file)
    byte_range.file = NULL


cdef void release_range(ByteRange* byte_range) noexcept nogil:
    close_file(byte_range)
    free(byte_range.remainder.data)
    memset(&byte_range.remainder, 0, sizeof(Vector))
    byte_range.is_finished = True
