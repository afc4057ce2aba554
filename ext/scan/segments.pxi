# Divide the sentences into segments: runs that certainly belong to one document.
#
# The comments are only sifted here. corpus/documents.py interprets each distinct header once.

cdef enum:  # corpus.comments.KeyKind
    SENTENCE_KEY, SENTENCE_ID_KEY, FIELD_KEY, DIVIDING_KEY, NEWDOC_KEY

cdef enum:
    MAX_KEY_LENGTH = 64
    LINE_SEPARATOR = 0x1E       # between the comments of a header
    SECTION_SEPARATOR = 0x1D    # before the comments of later sentences

cdef struct Segment:
    int64_t source_index, offset, header_id, word_count, sentence_count
    int64_t parsed_count        # sentences with at least one arc

cdef struct KeyState:
    int32_t kind
    int32_t segment_number      # one more than the index of the last segment with this key
    uint64_t line_hash          # of its first comment in that segment
    bint is_varying


cdef Span find_comment_key(Span comment) noexcept nogil:
    """Return the text before the first "=", else before the first ":", else the first word."""
    cdef const uint8_t* end
    cdef int32_t length = 0
    while comment.length and (comment.text[0] == c'#' or comment.text[0] <= SPACE):
        comment.text += 1
        comment.length -= 1
    comment.length = min(comment.length, MAX_KEY_LENGTH)
    end = <const uint8_t*> memchr(comment.text, c'=', comment.length)
    if end == NULL:
        end = <const uint8_t*> memchr(comment.text, c':', comment.length)
    if end:
        return Span(comment.text, <int32_t> (end - comment.text) + 1)
    while length < comment.length and comment.text[length] > SPACE:
        length += 1
    return Span(comment.text, length)


@cython.final
cdef class Segmenter:
    cdef Interner keys, headers
    cdef Vector key_states, segments, header
    cdef Segment* current           # NULL between segments
    cdef uint64_t dividing_hash     # of the current segment's dividing comments
    cdef bint skips_sentence_ids
    cdef object classify_key

    def __cinit__(self, classify_key):
        self.classify_key = classify_key
        self.skips_sentence_ids = classify_key("sent_id =") == SENTENCE_ID_KEY
        initialize_interner(&self.keys, ())
        initialize_interner(&self.headers, ())

    def __dealloc__(self):
        free_interner(&self.keys)
        free_interner(&self.headers)
        free(self.key_states.data)
        free(self.segments.data)
        free(self.header.data)

    cdef int add_key(self, Span key) except -1 with gil:
        cdef KeyState state = KeyState(self.classify_key(decode_span(key)), 0, 0, False)
        return append_bytes(&self.key_states, &state, sizeof(KeyState))

    cdef KeyState* get_key_state(self, Span comment) except NULL nogil:
        cdef Span key = find_comment_key(comment)
        cdef int32_t key_id = intern_span(&self.keys, key)
        if key_id * sizeof(KeyState) == self.key_states.size:
            self.add_key(key)
        return <KeyState*> self.key_states.data + key_id

    cdef int assign_segment(self, Sentence* sentence, SentenceHandler handler) except -1 nogil:
        """Read the comments of a sentence that is being opened, and start a new segment if they require one."""
        cdef int32_t line
        cdef uint64_t dividing_hash = 0
        cdef bint has_fields = False, starts_segment = self.current == NULL
        cdef Span comment, key
        cdef int kind
        sentence.sentence_id.length = 0
        for line in range(sentence.opening_line, sentence.first_line):
            comment = get_line(&sentence.index, line)
            if load64(comment.text) == load64(b"# text ="):
                continue
            if memcmp(comment.text, b"# sent_id = ", 12) == 0:
                sentence.sentence_id = Span(comment.text + 12, comment.length - 12)
                if self.skips_sentence_ids:
                    continue
            if classify_line(comment.text) != COMMENT_LINE:
                continue
            kind = self.get_key_state(comment).kind
            if kind == SENTENCE_ID_KEY and sentence.sentence_id.length == 0:
                key = find_comment_key(comment)
                sentence.sentence_id = Span(key.text + key.length, comment.text + comment.length - key.text - key.length)
            has_fields |= kind >= FIELD_KEY
            key = strip_spaces(comment)
            starts_segment |= kind == NEWDOC_KEY or (kind == DIVIDING_KEY and key.text[key.length - 1] == c'=')
            if kind >= DIVIDING_KEY:
                dividing_hash = hash_bytes(comment.text, comment.length, dividing_hash)
        starts_segment |= dividing_hash != 0 and dividing_hash != self.dividing_hash
        if starts_segment:
            self.close_segment(handler)
            self.open_segment(sentence)
            self.dividing_hash = dividing_hash
        if has_fields:
            self.add_fields(sentence, starts_segment)
        if starts_segment:
            append_byte(&self.header, SECTION_SEPARATOR)
        return 0

    cdef int open_segment(self, Sentence* sentence) except -1 nogil:
        sentence.segment_index = <int32_t> (self.segments.size // sizeof(Segment))
        self.current = <Segment*> extend(&self.segments, sizeof(Segment))
        self.current[0] = Segment(
            sentence.report.source_index, sentence.address & ((<int64_t> 1 << OFFSET_BITS) - 1), 0, 0, 0, 0)
        self.header.size = 0
        return 0

    cdef int add_fields(self, Sentence* sentence, bint is_first_sentence) except -1 nogil:
        """Add each key's first comment in the segment to its header. A different later one marks the key as varying."""
        cdef int32_t line
        cdef uint64_t line_hash
        cdef KeyState* state
        cdef Span comment
        for line in range(sentence.opening_line, sentence.first_line):
            comment = get_line(&sentence.index, line)
            if classify_line(comment.text) != COMMENT_LINE:
                continue
            state = self.get_key_state(comment)
            if state.kind < FIELD_KEY or (state.kind > FIELD_KEY and not is_first_sentence):
                continue
            line_hash = hash_bytes(comment.text, comment.length, 0)
            if is_first_sentence or state.segment_number != sentence.segment_index + 1:
                state.segment_number = sentence.segment_index + 1
                state.line_hash = line_hash
                append_bytes(&self.header, comment.text, comment.length)
                append_byte(&self.header, LINE_SEPARATOR)
            else:
                state.is_varying |= line_hash != state.line_hash
        return 0

    cdef int close_segment(self, SentenceHandler handler) except -1 nogil:
        if self.current:
            reserve(&self.header, 0)
            self.current.header_id = intern_span(&self.headers, Span(self.header.data, <int32_t> self.header.size))
            self.current = NULL
            handler.close_segment()
        return 0

    cdef list list_varying_keys(self):
        cdef KeyState* states = <KeyState*> self.key_states.data
        return [decode_span(get_interned(&self.keys, key)) for key in range(self.keys.count) if states[key].is_varying]
