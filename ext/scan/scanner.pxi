# Validate chunks line by line, assemble sentences, and pass them to a handler.

cdef enum:
    INDEX_BLOCK_SIZE = 1 << 16
    MAX_WINDOW_SIZE = 1 << 19  # larger chunks are scanned in windows that fit the L2 cache


@cython.final
cdef class Scanner:
    cdef SentenceHandler handler
    cdef Segmenter segmenter
    cdef bint use_simd, computes_checksums
    cdef Vector buffer, separator_bits, block_ranks, line_ends, reports
    cdef Chunk chunk
    cdef int64_t next_offset    # where the open report continues
    cdef Sentence sentence
    cdef bint is_open           # a sentence has started, even if it is damaged
    cdef int32_t trailing_line  # the first comment or range after the last word of the open sentence, or -1
    cdef int32_t damaged_line   # the line for which the open sentence is dropped, or -1
    cdef int damage_kind
    cdef readonly int64_t word_count

    def __cinit__(self, SentenceHandler handler not None, classify_key, *, labels=(), checksums=False, portable=False):
        cdef int32_t* arrays = <int32_t*> calloc(3 * (MAX_SENTENCE_WORDS + 1), sizeof(int32_t))
        if arrays == NULL:
            raise MemoryError
        self.sentence.words = Words(0, arrays, arrays + MAX_SENTENCE_WORDS + 1, arrays + 2 * (MAX_SENTENCE_WORDS + 1))
        initialize_interner(&self.sentence.labels, labels)
        self.handler = handler
        self.segmenter = Segmenter(classify_key)
        self.use_simd = has_simd() and not portable
        self.computes_checksums = checksums
        self.chunk.range_index = -1

    def __dealloc__(self):
        free_interner(&self.sentence.labels)
        free(self.sentence.words.lines)
        free(self.buffer.data)
        free(self.separator_bits.data)
        free(self.block_ranks.data)
        free(self.line_ends.data)
        free(self.reports.data)

    def scan(self, ChunkQueue queue not None, int64_t max_size, *, bint strict=False):
        cdef int64_t size = 0
        cdef int kind
        cdef bint must_stop
        with nogil:
            while size < max_size and queue.read_chunk(&self.buffer, &self.chunk):
                self.scan_chunk()
                size += self.chunk.size
                must_stop = self.sentence.report.fault != NO_FAULT
                for kind in range(DAMAGE_KIND_COUNT if strict else 0):
                    must_stop |= self.sentence.report.damage_counts[kind] > 0
                if must_stop:
                    queue.stop_at(self.chunk.range_index)
        return size

    def scan_arrays(self, Matcher matcher not None, const int32_t[::1] lemmas, const int32_t[::1] tags,
                    const int32_t[::1] labels, const int32_t[::1] heads, const int64_t[::1] sentence_starts,
                    const uint8_t[::1] starts_segment):
        cdef Sentence* sentence = &self.sentence
        cdef Py_ssize_t index, start
        cdef int32_t word
        with nogil:
            self.open_report(0, 0)
            for index in range(starts_segment.shape[0]):
                start = sentence_starts[index]
                sentence.address = start
                sentence.hash = multiply_fold(start + 1, 0x9E3779B97F4A7C15ULL)
                sentence.words.count = <int32_t> (sentence_starts[index + 1] - start)
                if starts_segment[index]:
                    self.segmenter.close_segment(self.handler)
                    self.segmenter.open_segment(sentence)
                for word in range(1, sentence.words.count + 1):
                    sentence.words.lines[word] = <int32_t> (start + word - 1)
                    sentence.words.heads[word] = heads[start + word - 1]
                    sentence.words.labels[word] = labels[start + word - 1]
                matcher.set_words(&lemmas[start], &tags[start], sentence.words.count)
                self.emit_sentence()

    def export_labels(self):
        return export_strings(&self.sentence.labels)

    def finish(self):
        self.segmenter.close_segment(self.handler)
        return (
            drain_vector(&self.reports), drain_vector(&self.segmenter.segments),
            export_strings(&self.segmenter.headers), self.segmenter.list_varying_keys(),
            self.export_labels(),
        )

    cdef int open_report(self, int32_t source_index, int64_t offset) except -1 nogil:
        self.segmenter.close_segment(self.handler)
        self.sentence.report = <ReadReport*> extend(&self.reports, sizeof(ReadReport))
        memset(self.sentence.report, 0, sizeof(ReadReport))
        self.sentence.report.source_index = source_index
        self.sentence.report.offset = offset
        return 0

    cdef int scan_chunk(self) except -1 nogil:
        cdef Chunk* chunk = &self.chunk
        cdef ReadReport* report = self.sentence.report
        cdef int32_t start = 0, stop
        cdef int64_t first_line
        if report == NULL or report.source_index != chunk.source_index or self.next_offset != chunk.offset:
            self.open_report(chunk.source_index, chunk.offset)
            report = self.sentence.report
        self.next_offset = chunk.offset + chunk.size
        self.sentence.layout = chunk.layout
        first_line = report.line_count
        while start < chunk.size and report.fault == NO_FAULT:
            stop = -1
            if chunk.size - start > MAX_WINDOW_SIZE:
                stop = find_last_boundary(chunk.text, start, start + MAX_WINDOW_SIZE // 2, chunk.layout.id == 0)
            stop = chunk.size if stop < 0 else stop
            self.build_index(chunk.text + start, stop - start)
            self.scan_lines(chunk.is_last and stop == chunk.size)
            report.line_count += self.sentence.index.line_count
            start = stop
        if chunk.is_truncated and report.fault == NO_FAULT:
            report.fault = NO_BOUNDARY
            report.fault_line = first_line
        return 0

    cdef int build_index(self, const uint8_t* text, int32_t size) except -1 nogil:
        cdef LineIndex* index = &self.sentence.index
        cdef int32_t start = 0
        index.text = text
        index.line_count = 0
        index.malformed_offset = -1
        index.block_ranks = <uint32_t*> reserve(&self.block_ranks, size // 16)
        pad_with_zeros(&self.separator_bits, MARGIN)
        index.separator_bits = <uint8_t*> reserve(&self.separator_bits, size // 8 + MARGIN)
        memset(index.separator_bits + size // 8, 0, MARGIN)
        while start < size and index.malformed_offset < 0:
            self.line_ends.size = 4 * (<size_t> index.line_count + 1)
            reserve(&self.line_ends, 4 * (INDEX_BLOCK_SIZE + MARGIN))
            index.line_ends = <int32_t*> self.line_ends.data + 1
            index_lines(self.use_simd, index, start, min(size, start + INDEX_BLOCK_SIZE))
            start += INDEX_BLOCK_SIZE
        (<int32_t*> self.line_ends.data)[0] = -1
        if index.malformed_offset >= 0:
            memset(index.separator_bits + index.malformed_offset // 64 * 8 + 8, 0, MARGIN)
        return 0

    cdef int scan_lines(self, bint ends_source) except -1 nogil:
        cdef Sentence* sentence = &self.sentence
        cdef LineIndex* index = &sentence.index
        cdef Layout* layout = &sentence.layout
        cdef bint is_standard = layout.id == 0 and layout.head == 6 and layout.label == 7 and layout.width <= 10
        cdef int32_t line = 0
        cdef int fault = NO_FAULT
        cdef const uint8_t* text
        sentence.words.count = 0
        sentence.opening_line = self.trailing_line = self.damaged_line = -1
        self.is_open = False
        while line < index.line_count:
            text = index.text + get_line_start(index, line)
            if is_standard and not self.is_open and text[0] == c'1' and text[1] == TAB:
                self.open_sentence(line)
            if is_standard and self.is_open and self.damaged_line < 0:
                line = self.scan_regular_lines(line)
                if line == index.line_count:
                    break
            fault = self.scan_line(line)
            if fault != NO_FAULT:
                break
            line += 1
        if fault == NO_FAULT and index.malformed_offset >= 0:
            fault = NOT_UTF8
        if fault != NO_FAULT:
            sentence.report.fault = fault
            sentence.report.fault_line = sentence.report.line_count + line
        elif self.is_open:
            self.close_sentence(has_blank_line=ends_source)
        return 0

    cdef inline int32_t scan_regular_lines(self, int32_t line) noexcept nogil:
        cdef Sentence* sentence = &self.sentence
        cdef int32_t next_line = read_regular_words(
            self.use_simd, &sentence.index, line, &sentence.words, &sentence.labels)
        if next_line != line:
            self.trailing_line = -1
        return next_line

    cdef inline int scan_line(self, int32_t line) except -1 nogil:
        """Handle a line of any kind. Returns a fault."""
        cdef Sentence* sentence = &self.sentence
        cdef int32_t start = get_line_start(&sentence.index, line)
        cdef LineKind kind = classify_line(sentence.index.text + start)
        cdef Span word_id
        if sentence.index.line_ends[line] - start > MAX_LINE_SIZE:
            return LONG_LINE
        if kind == BLANK_LINE:
            if self.is_open:
                self.close_sentence(has_blank_line=True)
            return NO_FAULT
        if kind == CONTENT_LINE:
            word_id = get_field(&sentence.index, line, sentence.layout.id)
            if word_id.length < 0 or not is_range_or_empty_node(word_id.text):
                return self.scan_word(line, parse_number(word_id) if word_id.length > 0 else -1)
        if not self.is_open and sentence.opening_line < 0:
            sentence.opening_line = line
        elif self.is_open and self.trailing_line < 0:
            self.trailing_line = line
        return NO_FAULT

    cdef int scan_word(self, int32_t line, int32_t number) except -1 nogil:
        cdef Sentence* sentence = &self.sentence
        cdef Words* words = &sentence.words
        cdef bint is_short = get_field(&sentence.index, line, sentence.layout.width - 1).length < 0
        if number == 1 and (words.count or self.damaged_line >= 0):
            self.close_sentence(has_blank_line=False)
        if not self.is_open:
            self.open_sentence(line)
        self.trailing_line = -1
        if self.damaged_line < 0 and (is_short or number != words.count + 1):
            self.damaged_line = line
            self.damage_kind = SHORT_LINE if is_short else MISNUMBERED
        if self.damaged_line >= 0:
            return NO_FAULT
        if number > MAX_SENTENCE_WORDS:
            return LONG_SENTENCE
        words.count = number
        words.lines[number] = line
        words.heads[number] = parse_number(get_field(&sentence.index, line, sentence.layout.head))
        words.labels[number] = intern_span(&sentence.labels, get_field(&sentence.index, line, sentence.layout.label))
        return NO_FAULT

    cdef inline int open_sentence(self, int32_t line) except -1 nogil:
        cdef Sentence* sentence = &self.sentence
        self.is_open = True
        if sentence.opening_line < 0:
            sentence.opening_line = line
        sentence.first_line = line
        sentence.address = <int64_t> self.chunk.source_index << OFFSET_BITS | (
            self.chunk.offset + (sentence.index.text - self.chunk.text)
            + get_line_start(&sentence.index, sentence.opening_line))
        return self.segmenter.assign_segment(sentence, self.handler)

    cdef int close_sentence(self, bint has_blank_line) except -1 nogil:
        cdef Sentence* sentence = &self.sentence
        cdef int32_t last_line = self.damaged_line if self.damaged_line >= 0 else sentence.words.lines[sentence.words.count]
        if not has_blank_line:
            record_damage(sentence, NO_BLANK_LINE, last_line)
        if self.computes_checksums:
            self.update_checksum(last_line)
        if self.damaged_line >= 0:
            record_damage(sentence, self.damage_kind, self.damaged_line)
            sentence.report.dropped_count += 1
        else:
            self.emit_sentence()
        # Comments after the last word belong to the next sentence. An empty node there does not.
        sentence.opening_line = self.trailing_line
        if has_blank_line and self.trailing_line >= 0 and classify_line(
                sentence.index.text + get_line_start(&sentence.index, self.trailing_line)) != COMMENT_LINE:
            sentence.opening_line = -1
        sentence.words.count = 0
        self.trailing_line = self.damaged_line = -1
        self.is_open = False
        return 0

    cdef inline void update_checksum(self, int32_t last_line) noexcept nogil:
        """The checksum of a source is a sum over its sentences, so it does not depend on the chunks."""
        cdef Sentence* sentence = &self.sentence
        cdef const uint8_t* text = sentence.index.text
        cdef int32_t opening = get_line_start(&sentence.index, sentence.opening_line)
        cdef int32_t start = get_line_start(&sentence.index, sentence.first_line)
        cdef uint64_t offset = sentence.address & ((<int64_t> 1 << OFFSET_BITS) - 1)
        sentence.hash = hash_bytes(text + start, sentence.index.line_ends[last_line] - start, 0)
        sentence.report.checksum += hash_bytes(text + opening, start - opening, sentence.hash + offset)

    cdef inline int emit_sentence(self) except -1 nogil:
        cdef Sentence* sentence = &self.sentence
        cdef Segment* segment = self.segmenter.current
        cdef int32_t* heads = sentence.words.heads
        cdef int32_t word, count = sentence.words.count, has_invalid_head = 0, any_head = 0
        for word in range(1, count + 1):
            has_invalid_head |= (<uint32_t> heads[word] > <uint32_t> count) | (heads[word] == word)
            any_head |= heads[word]
        if has_invalid_head:
            any_head = 0
            for word in range(1, count + 1):
                if <uint32_t> heads[word] > <uint32_t> count or heads[word] == word:
                    record_damage(sentence, BAD_HEAD, sentence.words.lines[word])
                    heads[word] = 0
                any_head |= heads[word]
        sentence.report.sentence_count += 1
        segment.sentence_count += 1
        segment.word_count += count
        segment.parsed_count += any_head != 0
        self.word_count += count
        return self.handler.handle_sentence(sentence)
