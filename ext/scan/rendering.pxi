# Sentences as they were written.
#
# A rendered sentence is its id and then one cell for each word, each cell preceded by a tab. A cell ends with a space
# if one follows the word. A multiword token fills the cell of its first word, and leaves the others empty.

cdef bint has_no_space_attribute(const LineIndex* index, int32_t line, const Layout* layout) noexcept nogil:
    cdef const uint8_t* text = get_field(index, line, layout.label).text
    cdef const uint8_t* end = index.text + index.line_ends[line]
    while end - text > 13:
        if (text[0] == TAB or text[0] == c'|') and memcmp(text + 1, b"SpaceAfter=No", 13) == 0:
            return True
        text += 1
    return False


cdef inline bint has_space_after(const LineIndex* index, int32_t line, const Layout* layout) noexcept nogil:
    """The two usual endings of a line are told apart without a branch."""
    cdef const uint8_t* end = index.text + index.line_ends[line]
    cdef bint is_empty = (layout.width == 10) & (load32(end - 4) == load32(b"\t_\t_"))
    cdef uint64_t difference = load64(end - 14) ^ load64(b"\tSpaceAf") | load64(end - 8) ^ load64(b"After=No")
    if is_empty + (difference == 0):
        return is_empty
    return not has_no_space_attribute(index, line, layout)


cdef int32_t find_range_end(const Sentence* sentence, int32_t line, int32_t word) noexcept nogil:
    """Return the last word of the multiword range on `line` if it starts at `word`; otherwise -1."""
    cdef Span word_id = get_field(&sentence.index, line, sentence.layout.id)
    cdef const uint8_t* dash = <const uint8_t*> memchr(word_id.text, c'-', max(word_id.length, 0))
    cdef int32_t dash_index = <int32_t> (dash - word_id.text) if dash else 0
    if dash == NULL or get_field(&sentence.index, line, sentence.layout.width - 1).length < 0:
        return -1
    if parse_number(Span(word_id.text, dash_index)) != word:
        return -1
    return parse_number(Span(dash + 1, word_id.length - dash_index - 1))


cdef int render_sentence(const Sentence* sentence, Vector* output) except -1 nogil:
    cdef const LineIndex* index = &sentence.index
    cdef int32_t word, line, previous_line = sentence.opening_line - 1, range_end, last_covered_word = 0
    cdef Span form = strip_spaces(sentence.sentence_id)
    cdef uint8_t* target
    if form.length and memchr(form.text, TAB, form.length) == NULL:
        append_bytes(output, form.text, form.length)
    # A cell exceeds its line, with the newline, by at most one byte.
    line = sentence.words.lines[sentence.words.count]
    target = <uint8_t*> reserve(output, index.line_ends[line] - index.line_ends[previous_line] + sentence.words.count)
    for word in range(1, sentence.words.count + 1):
        line = sentence.words.lines[word]
        if word <= last_covered_word:
            target[0] = TAB
            target += 1
        else:
            if line - 1 > previous_line and is_digit(get_line(index, line - 1).text[0]):
                range_end = find_range_end(sentence, line - 1, word)
                if range_end >= word:
                    last_covered_word = range_end
                    line -= 1
            form = get_field(index, line, sentence.layout.form)
            target[0] = TAB
            if form.length <= 16:  # a copy of fixed size needs no library call
                memcpy(target + 1, form.text, 16)
            else:
                memcpy(target + 1, form.text, form.length)
            target[form.length + 1] = SPACE
            target += form.length + 1 + has_space_after(index, line, &sentence.layout)
        previous_line = sentence.words.lines[word]
    output.size = target - output.data
    return 0


cdef int split_cells(const uint8_t* text, Py_ssize_t length, Vector* cells) except -1:
    """Append a Span for each cell of a rendered sentence."""
    cdef const uint8_t* end = text + length
    cdef const uint8_t* tab = <const uint8_t*> memchr(text, TAB, length)
    cdef Span cell
    while tab:
        cell.text = tab + 1
        tab = <const uint8_t*> memchr(cell.text, TAB, end - cell.text)
        cell.length = <int32_t> ((tab if tab else end) - cell.text)
        append_bytes(cells, &cell, sizeof(Span))
    return 0


def mark_words(bytes rendered, int32_t first_word, int32_t second_word, reach, bytes opening, bytes closing):
    cdef Vector spans = Vector(NULL, 0, 0), output = Vector(NULL, 0, 0)
    cdef Py_ssize_t start = 0, stop, cell_count, index, last_index
    cdef Span* cells
    cdef bint has_space
    try:
        split_cells(rendered, len(rendered), &spans)
        cells = <Span*> spans.data
        stop = cell_count = spans.size // sizeof(Span)
        if reach is not None:
            start = max(min(first_word, second_word) - <Py_ssize_t> reach, 0)
            stop = min(max(first_word, second_word) + <Py_ssize_t> reach + 1, stop)
        while 0 < start < stop and not cells[start].length:
            start -= 1
        for index in range(start, stop):
            if not cells[index].length:
                continue
            last_index = index
            while last_index + 1 < cell_count and not cells[last_index + 1].length:
                last_index += 1
            if index <= first_word <= last_index or index <= second_word <= last_index:
                has_space = cells[index].text[cells[index].length - 1] == SPACE
                append_bytes(&output, <const char*> opening, len(opening))
                append_bytes(&output, cells[index].text, cells[index].length - has_space)
                append_bytes(&output, <const char*> closing, len(closing))
                append_bytes(&output, b" ", has_space)
            else:
                append_bytes(&output, cells[index].text, cells[index].length)
        text = decode_span(Span(output.data, <int32_t> output.size)).strip(" ") if output.size else ""
    finally:
        free(spans.data)
        free(output.data)
    return ("… " if start > 0 else "") + text + (" …" if stop < cell_count else "")


@cython.final
cdef class SentenceCollector(SentenceHandler):
    cdef Vector output, addresses
    cdef bint is_selective, keeps_lines

    def __cinit__(self, bytes addresses=None, *, keep_lines=False):
        self.keeps_lines = keep_lines
        self.is_selective = addresses is not None
        if self.is_selective:
            append_bytes(&self.addresses, <const char*> addresses, len(addresses))

    def __dealloc__(self):
        free(self.output.data)
        free(self.addresses.data)

    def drain(self):
        cdef list records = []
        cdef int64_t* header
        cdef const uint8_t* text
        cdef size_t offset = 0
        while offset < self.output.size:
            header = <int64_t*> (self.output.data + offset)
            text = <const uint8_t*> (header + 3)
            records.append((header[0], text[:header[1]], text[header[1]:header[2]]))
            offset += 24 + (header[2] + 7) // 8 * 8
        self.output.size = 0
        return records

    cdef bint is_selected(self, int64_t address) noexcept nogil:
        cdef int64_t* addresses = <int64_t*> self.addresses.data
        cdef size_t low = 0, high = self.addresses.size // 8, middle
        while low < high:
            middle = (low + high) // 2
            if addresses[middle] == address:
                return True
            if addresses[middle] < address:
                low = middle + 1
            else:
                high = middle
        return False

    cdef int handle_sentence(self, Sentence* sentence) except -1 nogil:
        """Append a record: its address and two end offsets, the rendered sentence, the word lines, and padding."""
        cdef size_t header_offset = self.output.size
        cdef int64_t header[3]
        cdef int32_t word
        cdef Span line
        if self.is_selective and not self.is_selected(sentence.address):
            return 0
        extend(&self.output, sizeof(header))
        render_sentence(sentence, &self.output)
        header[0] = sentence.address
        header[1] = self.output.size - header_offset - sizeof(header)
        for word in range(1, sentence.words.count + 1 if self.keeps_lines else 0):
            line = get_line(&sentence.index, sentence.words.lines[word])
            append_bytes(&self.output, line.text, line.length)
            append_byte(&self.output, NEWLINE)
        header[2] = self.output.size - header_offset - sizeof(header)
        memcpy(self.output.data + header_offset, header, sizeof(header))
        return pad_with_zeros(&self.output, (self.output.size + 7) // 8 * 8)


@cython.final
cdef class WordCollector(SentenceHandler):
    cdef Interner strings, tags
    cdef Vector words, sentences
    cdef int32_t drained_string_count

    def __cinit__(self):
        initialize_interner(&self.strings, ())
        initialize_interner(&self.tags, ())

    def __dealloc__(self):
        free_interner(&self.strings)
        free_interner(&self.tags)
        free(self.words.data)
        free(self.sentences.data)

    def drain(self):
        new_strings = [decode_span(get_interned(&self.strings, index)) for index in range(self.drained_string_count, self.strings.count)]
        self.drained_string_count = self.strings.count
        return drain_vector(&self.words), drain_vector(&self.sentences), new_strings, export_strings(&self.tags)

    cdef int handle_sentence(self, Sentence* sentence) except -1 nogil:
        cdef int32_t* row = <int32_t*> extend(&self.words, 20 * sentence.words.count)
        cdef int64_t* header = <int64_t*> extend(&self.sentences, 16)
        cdef int32_t word
        header[0] = sentence.address
        header[1] = sentence.words.count
        for word in range(1, sentence.words.count + 1):
            row[0] = intern_span(&self.strings, get_word_field(sentence, word, sentence.layout.lemma))
            row[1] = intern_span(&self.strings, get_word_field(sentence, word, sentence.layout.form))
            row[2] = intern_span(&self.tags, get_word_field(sentence, word, sentence.layout.tag))
            row[3] = sentence.words.labels[word]
            row[4] = sentence.words.heads[word]
            row += 5
        return 0
