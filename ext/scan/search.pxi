# Find the tokens of a query, and hash the forms of every sentence so that a token can be identified later.

cdef enum:
    BASE_FLAG = 1
    COLLOCATE_FLAG = 2

# The next two structs mirror the dtypes of counting/search.py.
cdef struct SentenceHash:
    int64_t address
    uint64_t hash

cdef struct WordPair:
    int64_t address
    int32_t base_position, collocate_position
    uint64_t tag_mask       # the relations that accept the tags of both words


cdef uint64_t hash_forms(const Sentence* sentence) noexcept nogil:
    """Compute the FNV-1a hash of the tab-terminated forms. Users' token ids depend on it, so it must never change."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef int32_t word, index
    cdef Span form
    for word in range(1, sentence.words.count + 1):
        form = get_word_field(sentence, word, sentence.layout.form)
        for index in range(form.length):
            state = (state ^ form.text[index]) * 0x100000001B3ULL
        state = (state ^ <uint64_t> TAB) * 0x100000001B3ULL
    return state


@cython.final
cdef class TokenSearch(SentenceHandler):
    cdef Matcher matcher
    cdef SentenceCollector collector
    cdef Interner strings
    cdef Vector string_flags, word_flags, hashes, requested_pairs, added_pairs
    cdef object classify_word
    cdef bint has_query, uses_forms
    cdef int free_flags
    cdef int32_t window

    def __cinit__(self, Matcher matcher, *, classify_word=None, uses_forms=False, free_flags=0, window=-1, bytes pairs=b""):
        self.matcher = matcher
        self.collector = SentenceCollector()
        self.classify_word = classify_word
        self.has_query = classify_word is not None
        self.uses_forms = uses_forms
        self.free_flags = free_flags
        self.window = window
        append_bytes(&self.requested_pairs, <const char*> pairs, len(pairs))
        initialize_interner(&self.strings, ())

    def __dealloc__(self):
        free_interner(&self.strings)
        free(self.string_flags.data)
        free(self.word_flags.data)
        free(self.hashes.data)
        free(self.requested_pairs.data)
        free(self.added_pairs.data)

    def drain(self):
        return drain_vector(&self.hashes), drain_vector(&self.added_pairs), self.collector.drain()

    cdef int close_segment(self) except -1 nogil:
        return self.matcher.close_segment()

    cdef int handle_sentence(self, Sentence* sentence) except -1 nogil:
        cdef SentenceHash* record = <SentenceHash*> extend(&self.hashes, sizeof(SentenceHash))
        record[0] = SentenceHash(sentence.address, hash_forms(sentence))
        if not self.has_query:
            return self.add_requested_pairs(sentence)
        if self.classify_words(sentence) == BASE_FLAG | COLLOCATE_FLAG:
            self.matcher.handle_sentence(sentence)
            if self.window >= 0:
                self.add_window_pairs(sentence)
            if self.matcher.sentence_has_token:
                self.collector.handle_sentence(sentence)
        elif self.matcher.repair_mask:
            self.matcher.count_without_tokens(sentence)  # a repair depends on the totals of the corpus
        return 0

    cdef int classify_words(self, Sentence* sentence) except -1 nogil:
        """Set `word_flags`, and return their union."""
        cdef uint8_t* flags = <uint8_t*> reserve(&self.word_flags, sentence.words.count + 1)
        cdef int32_t word, string_id, column = sentence.layout.form if self.uses_forms else sentence.layout.lemma
        cdef int all_flags = 0
        for word in range(1, sentence.words.count + 1):
            string_id = intern_span(&self.strings, get_word_field(sentence, word, column))
            if <size_t> string_id == self.string_flags.size:
                self.classify_string(string_id)
            flags[word] = self.string_flags.data[string_id]
            all_flags |= flags[word]
        return all_flags

    cdef int classify_string(self, int32_t string_id) except -1 with gil:
        cdef int flags = self.classify_word(decode_span(get_interned(&self.strings, string_id)))
        return append_byte(&self.string_flags, flags | self.free_flags)

    cdef int add_window_pairs(self, Sentence* sentence) except -1 nogil:
        """Add each base with each collocate in its window. A window of 0 pairs a word with itself."""
        cdef uint8_t* flags = self.word_flags.data
        cdef int32_t base, collocate
        for base in range(1, sentence.words.count + 1):
            if flags[base] & BASE_FLAG:
                for collocate in range(max(base - self.window, 1), min(base + self.window, sentence.words.count) + 1):
                    if flags[collocate] & COLLOCATE_FLAG and (collocate != base or self.window == 0):
                        if self.window == 0 or self.has_free_tags(base, collocate):
                            self.add_pair(sentence, base, collocate)
        return 0

    cdef int has_free_tags(self, int32_t base, int32_t collocate) except -1 nogil:
        """Return whether a relation accepts the tags of the words that the query leaves free."""
        cdef uint64_t mask = ~<uint64_t> 0
        if self.free_flags & BASE_FLAG:
            mask &= self.get_tag_mask(base, True)
        if self.free_flags & COLLOCATE_FLAG:
            mask &= self.get_tag_mask(collocate, False)
        return mask != 0

    cdef uint64_t get_tag_mask(self, int32_t word, bint is_base) except? 0 nogil:
        """Return the relations that accept the word's tag for a base, or for a collocate."""
        cdef TagInfo* tag = self.matcher.decoder.get_tag(word)
        cdef uint64_t mask = 0
        cdef int index
        for index in range(self.matcher.relation_count):
            if self.matcher.relations[index].is_base_head == is_base:
                mask |= tag.head_mask & <uint64_t> 1 << index
            else:
                mask |= tag.dependent_mask & <uint64_t> 1 << index
        return mask

    cdef int add_requested_pairs(self, Sentence* sentence) except -1 nogil:
        cdef WordPair* pairs = <WordPair*> self.requested_pairs.data
        cdef size_t pair_count = self.requested_pairs.size // sizeof(WordPair), low = 0, high = pair_count, middle
        while low < high:
            middle = (low + high) // 2
            if pairs[middle].address < sentence.address:
                low = middle + 1
            else:
                high = middle
        if low < pair_count and pairs[low].address == sentence.address:
            self.matcher.handle_sentence(sentence)
            self.collector.handle_sentence(sentence)
        while low < pair_count and pairs[low].address == sentence.address:
            if 0 <= pairs[low].base_position < sentence.words.count and 0 <= pairs[low].collocate_position < sentence.words.count:
                self.add_pair(sentence, pairs[low].base_position + 1, pairs[low].collocate_position + 1)
            low += 1
        return 0

    cdef int add_pair(self, Sentence* sentence, int32_t base, int32_t collocate) except -1 nogil:
        """Record a token in every relation, whatever the arcs are."""
        cdef uint64_t tag_mask = self.get_tag_mask(base, True) & self.get_tag_mask(collocate, False)
        cdef WordPair* record = <WordPair*> extend(&self.added_pairs, sizeof(WordPair))
        cdef int index
        record[0] = WordPair(sentence.address, base - 1, collocate - 1, tag_mask)
        for index in range(self.matcher.relation_count):
            if not self.matcher.relations[index].is_repair:
                self.matcher.count_pair(&self.matcher.relations[index], base, collocate)
        return 0
