# The validated sentence that the scanner passes to its handler.

cdef enum:  # in the order of corpus.damage.DAMAGE_KINDS
    SHORT_LINE, MISNUMBERED, BAD_HEAD, NO_BLANK_LINE, NO_LEMMA, DAMAGE_KIND_COUNT

cdef enum:  # in the order of corpus.damage.FAULT_MESSAGES
    NO_FAULT, NOT_UTF8, LONG_LINE, LONG_SENTENCE, NO_BOUNDARY

# The totals of a contiguous part of a source. Line numbers count from its start.
cdef struct ReadReport:
    int64_t source_index, offset, line_count, sentence_count, dropped_count, fault, fault_line
    uint64_t checksum
    int64_t damage_counts[DAMAGE_KIND_COUNT]
    int64_t damage_lines[DAMAGE_KIND_COUNT]

cdef struct Sentence:
    Words words             # a head is 0 for the root and for an invalid arc
    LineIndex index         # its text is NULL if the words came from arrays
    Layout layout
    Interner labels
    ReadReport* report
    int32_t opening_line    # the first comment, or the first word if there is none
    int32_t first_line      # the first word or multiword range
    int32_t segment_index
    int64_t address
    uint64_t hash           # of the word lines; 0 unless the scanner computes checksums
    Span sentence_id


cdef inline int32_t get_line_start(const LineIndex* index, int32_t line) noexcept nogil:
    return index.line_ends[line - 1] + 1


cdef inline Span get_line(const LineIndex* index, int32_t line) noexcept nogil:
    """Return a line without its byte-order marks and its line ending."""
    cdef const uint8_t* start = skip_byte_order_marks(index.text + get_line_start(index, line))
    cdef const uint8_t* end = index.text + index.line_ends[line]
    return Span(start, <int32_t> (end - start) - (end > start and (end - 1)[0] == CARRIAGE_RETURN))


cdef inline Span get_field(const LineIndex* index, int32_t line, int32_t column) noexcept nogil:
    """Return one column of a line. Its length is -1 if the line has fewer columns."""
    cdef int32_t start = get_line_start(index, line), line_end = index.line_ends[line], end
    cdef uint64_t window = load_window(index.separator_bits, start), following
    cdef int32_t skipped
    if column == 0:
        start = <int32_t> (skip_byte_order_marks(index.text + start) - index.text)
    else:
        for skipped in range(column - 1):
            window &= window - 1
        if window:  # the column starts within the first window
            start += count_trailing_zeros(window) + 1
        else:
            for skipped in range(column):
                if start <= line_end:
                    start = find_separator(index, start) + 1
    if start > line_end:
        return Span(index.text + line_end, -1)
    end = find_separator(index, start)
    if end == line_end and end > start and index.text[end - 1] == CARRIAGE_RETURN:
        end -= 1
    return Span(index.text + start, end - start)


cdef inline Span get_word_field(const Sentence* sentence, int32_t word, int32_t column) noexcept nogil:
    return get_field(&sentence.index, sentence.words.lines[word], column)


cdef void record_damage(Sentence* sentence, int kind, int32_t line) noexcept nogil:
    cdef ReadReport* report = sentence.report
    if report.damage_counts[kind] == 0 or report.line_count + line < report.damage_lines[kind]:
        report.damage_lines[kind] = report.line_count + line
    report.damage_counts[kind] += 1


cdef class SentenceHandler:
    """The consumer of a scanner's sentences. One handler serves one scanner."""

    cdef int handle_sentence(self, Sentence* sentence) except -1 nogil:
        return 0

    cdef int close_segment(self) except -1 nogil:
        return 0
