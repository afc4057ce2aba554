"""The fused pass over CoNLL-U: read, validate, match and aggregate without the GIL. _scan.pyi documents the interface.

This module does not import NumPy, so that a scan can start while the heavy libraries are still loading.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.buffer cimport PyBUF_WRITE
from cpython.pythread cimport (
    PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock, PyThread_type_lock,
    WAIT_LOCK,
)
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdio cimport FILE, SEEK_SET, fclose, ferror, fopen, fread, setbuf
from libc.stdlib cimport abs, calloc, free, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

cdef extern from "scan/simd.h" nogil:
    enum:
        MARGIN, MAX_REGULAR_NUMBER, MAX_LINE_SIZE, INITIAL_SLOT_BITS, INLINE_KEY_SIZE

    ctypedef struct Interner:
        int32_t count
        uint8_t* arena
        size_t* offsets

    ctypedef struct LineIndex:
        const uint8_t* text
        uint8_t* separator_bits
        uint32_t* block_ranks
        int32_t* line_ends
        int32_t line_count
        int32_t malformed_offset

    ctypedef struct Words:
        int32_t count
        int32_t* lines
        int32_t* heads
        int32_t* labels

    uint64_t load64(const void*)
    uint32_t load32(const void*)
    int count_leading_zeros(uint64_t)
    int count_trailing_zeros(uint64_t)
    void prefetch(const void*)
    uint64_t multiply_fold(uint64_t, uint64_t)
    uint64_t hash_bytes(const uint8_t*, int64_t, uint64_t)
    int resize_interner(Interner*, int)
    void free_interner(Interner*)
    int32_t intern_string(Interner*, const uint8_t*, int32_t)
    void prefetch_slot(const Interner*, const uint8_t*, int32_t)
    const uint8_t* get_interned_text(const Interner*, int32_t)
    int32_t get_interned_length(const Interner*, int32_t)
    bint has_simd()
    void initialize_numerals()
    void index_lines(bint, LineIndex*, int32_t, int32_t)
    uint64_t load_window(const uint8_t*, uint32_t)
    int32_t find_separator(const LineIndex*, int32_t)
    int32_t read_regular_words(bint, const LineIndex*, int32_t, Words*, Interner*)

cdef enum:
    MAX_SENTENCE_WORDS = 100000
    MAX_SENTENCE_SIZE = 1 << 26
    OFFSET_BITS = 40  # a sentence's address is its source index, then its byte offset in this many bits

initialize_numerals()
MAX_LINE_BYTES = MAX_LINE_SIZE
MAX_WORDS_PER_SENTENCE = MAX_SENTENCE_WORDS
MAX_SENTENCE_BYTES = MAX_SENTENCE_SIZE
ADDRESS_OFFSET_BITS = OFFSET_BITS

include "scan/containers.pxi"
include "scan/pair_counter.pxi"
include "scan/lines.pxi"
include "scan/chunk_queue.pxi"
include "scan/sentence.pxi"
include "scan/segments.pxi"
include "scan/scanner.pxi"
include "scan/rendering.pxi"
include "scan/annotation.pxi"
include "scan/conversion.pxi"
include "scan/syntax.pxi"
include "scan/phrases.pxi"
include "scan/matcher.pxi"
include "scan/search.pxi"
include "scan/cooccurrences.pxi"
