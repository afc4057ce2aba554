# Classification of single lines, and the search for a position at which a file can be split.

cdef enum:
    TAB = 9
    NEWLINE = 10
    CARRIAGE_RETURN = 13
    SPACE = 32

cdef enum LineKind:
    BLANK_LINE, COMMENT_LINE, CONTENT_LINE

# Column indices, in the order of corpus.columns.Layout. A line with fewer than `width` columns is damaged.
cdef struct Layout:
    int32_t id, form, lemma, tag, features, head, label, width


cdef Layout convert_layout(object columns) except *:
    if not (0 <= min(columns[:7]) and max(columns[:7]) < columns[7]):
        raise ValueError(f"every column index must be in [0, width); got {columns}")
    return Layout(columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6], columns[7])


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return c'0' <= byte <= c'9'


cdef inline const uint8_t* skip_byte_order_marks(const uint8_t* text) noexcept nogil:
    """Concatenating files leaves byte-order marks at the start of any line."""
    while load32(text) & 0xFFFFFF == 0xBFBBEF:
        text += 3
    return text


cdef inline LineKind classify_line(const uint8_t* text) noexcept nogil:
    text = skip_byte_order_marks(text)
    while text[0] == SPACE or text[0] == TAB or text[0] == CARRIAGE_RETURN:
        text += 1
    return BLANK_LINE if text[0] == NEWLINE else COMMENT_LINE if text[0] == c'#' else CONTENT_LINE


cdef inline bint is_range_or_empty_node(const uint8_t* word_id) noexcept nogil:
    cdef int index = 0
    while is_digit(word_id[index]):
        index += 1
    return index > 0 and (word_id[index] == c'-' or word_id[index] == c'.') and is_digit(word_id[index + 1])


cdef inline Span strip_spaces(Span span) noexcept nogil:
    while span.length and (span.text[span.length - 1] == SPACE or span.text[span.length - 1] == CARRIAGE_RETURN):
        span.length -= 1
    while span.length and span.text[0] == SPACE:
        span.text += 1
        span.length -= 1
    return span


cdef int32_t parse_number(Span field) noexcept nogil:
    """Return the value of a field of at most nine digits, which may be padded with spaces; otherwise -1."""
    cdef int32_t index, value = 0
    field = strip_spaces(field)
    if not 0 < field.length < 10:
        return -1
    for index in range(field.length):
        if not is_digit(field.text[index]):
            return -1
        value = value * 10 + field.text[index] - c'0'
    return value


cdef inline int32_t find_line_start(const uint8_t* text, int32_t start, int32_t offset) noexcept nogil:
    while offset > start and text[offset - 1] != NEWLINE:
        offset -= 1
    return offset


cdef int32_t find_last_boundary(const uint8_t* text, int32_t start, int32_t stop, bint is_id_first) noexcept nogil:
    """Return the last offset in (start, stop] at which a sentence has ended, or -1. `start` begins a line.

    Comments stay with the sentence that follows them.
    """
    cdef int32_t line_start = find_line_start(text, start, stop), after_blank = -1
    cdef bint numbering_restarts = False, has_blank = False
    cdef LineKind kind
    while line_start > start:
        stop = line_start
        line_start = find_line_start(text, start, stop - 1)
        kind = classify_line(text + line_start)
        if kind == BLANK_LINE:
            after_blank = stop
            has_blank = True
        elif kind == COMMENT_LINE:
            after_blank = -1
        elif not is_range_or_empty_node(skip_byte_order_marks(text + line_start)):
            if after_blank >= 0:
                return after_blank
            if numbering_restarts and not has_blank:
                return stop
            numbering_restarts = is_id_first and text[line_start] == c'1' and text[line_start + 1] == TAB
            has_blank = False
    return -1


def find_split_offset(bytes data, bint is_id_first):
    cdef bytes padded_data = data + bytes(MARGIN)
    return find_last_boundary(padded_data, data.find(b"\n") + 1, len(data), is_id_first)


cdef bint starts_as_conllu(const uint8_t* text, int32_t size) noexcept nogil:
    """Return whether a file starts with comments that declare no columns, and then a word with ten columns.

    Its seventh must be an integer, which it is not in CoNLL-2009.
    """
    cdef const uint8_t* stop = text + size
    cdef const uint8_t* line_end
    cdef int tab_count = 0
    while True:
        line_end = <const uint8_t*> memchr(text, NEWLINE, stop - text)
        if line_end == NULL:
            return False
        if text[0] != c'#' and memcmp(text, b"1-", 2):
            break
        if text[0] == c'#' and (text[1] != SPACE or text[2] <= SPACE or memcmp(text + 2, b"global", 6) == 0):
            return False
        text = line_end + 1
    if text[0] != c'1' or text[1] != TAB:
        return False
    while text < line_end and tab_count < 9:
        if tab_count == 6 and text[0] != TAB and not is_digit(text[0]):
            return False
        tab_count += text[0] == TAB
        text += 1
    return tab_count == 9 and text[0] > SPACE
