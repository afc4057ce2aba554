# Build the collocates that consist of several lemmas, such as "give up" and "die because of".


@cython.final
cdef class PhraseBuilder:
    cdef WordDecoder decoder
    cdef int32_t placeholder_count
    cdef Vector buffer

    def __cinit__(self, WordDecoder decoder not None):
        self.decoder = decoder
        self.placeholder_count = len(decoder.annotation.placeholders)

    def __dealloc__(self):
        free(self.buffer.data)

    cdef int32_t append_preposition(self, int32_t phrase_id, int32_t noun, bint with_fixed) except -1 nogil:
        """Append the preposition of a noun and, if `with_fixed` is set, its fixed words in sentence order."""
        cdef Words* words = &self.decoder.sentence.words
        cdef int32_t word, preposition = self.decoder.get_children(noun)[PREPOSITION_ROLE]
        cdef int32_t first_word = max(preposition - MAX_FUNCTION_WORD_DISTANCE, 1)
        cdef int32_t last_word = min(preposition + MAX_FUNCTION_WORD_DISTANCE, words.count)
        if preposition == 0 or not with_fixed:
            return self.append_word(phrase_id, preposition)
        for word in range(first_word, last_word + 1):
            if word == preposition or (
                    words.heads[word] == preposition and self.decoder.get_label(word).flags & FIXED_LABEL):
                phrase_id = self.append_word(phrase_id, word)
        return phrase_id

    cdef int32_t append_word(self, int32_t phrase_id, int32_t word) except -1 nogil:
        """Return the id of a string followed by the lemma of `word`, as in "poner en"."""
        cdef Span prefix, suffix
        cdef const uint8_t* space
        cdef int32_t lemma = self.decoder.get_lemma(word) if word else 0
        if lemma < self.placeholder_count:
            return phrase_id
        prefix = strip_spaces(get_interned(&self.decoder.strings, phrase_id))
        suffix = strip_spaces(get_interned(&self.decoder.strings, lemma))
        space = <const uint8_t*> memchr(suffix.text, SPACE, suffix.length)
        if space:  # some parsers give a contraction both its lemmas: "de o"
            suffix.length = <int32_t> (space - suffix.text)
        self.buffer.size = 0
        append_bytes(&self.buffer, prefix.text, prefix.length)
        append_byte(&self.buffer, SPACE)
        append_bytes(&self.buffer, suffix.text, suffix.length)
        return intern_span(&self.decoder.strings, Span(self.buffer.data, <int32_t> self.buffer.size))
