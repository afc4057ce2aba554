/* The two inner loops of the scanner.
 *
 * index_lines finds the tabs and newlines of a chunk 64 bytes at a time, and validates the structure of its UTF-8.
 * read_regular_words validates consecutive CoNLL-U word lines from those bit masks, and decodes only HEAD and DEPREL.
 *
 * AVX2 is selected at run time and NEON at compile time; other processors use the portable loops. */
#ifndef COLLODRIFT_SIMD_H
#define COLLODRIFT_SIMD_H
#include "interner.h"

/* MARGIN bytes before and after the text must be readable. WINDOW_SIZE bits of a window are always valid. */
enum { MARGIN = 64, WINDOW_SIZE = 56, MAX_REGULAR_NUMBER = 999, MAX_LINE_SIZE = 1 << 20 };
enum { COLUMN_COUNT = 10, HEAD_COLUMN = 6 };
static const uint64_t TOP_BIT = 1ULL << 63;

typedef struct {
    const uint8_t *text;
    uint8_t *separator_bits; /* one bit for each byte of the text, set at tabs and newlines; MARGIN bytes around it */
    uint32_t *block_ranks;   /* the number of separators before each block of 64 bytes, and after the last */
    int32_t *line_ends;      /* the offset of each newline; line_ends[-1] is -1 */
    int32_t line_count;
    int32_t malformed_offset; /* of the first byte that is not UTF-8, or -1 */
} LineIndex;

/* The words of one sentence. The arrays are indexed by word number, from 1. */
typedef struct {
    int32_t count;
    int32_t *lines;
    int32_t *heads;
    int32_t *labels;
} Words;

typedef struct { uint64_t separators, newlines, has_malformed; } Masks;

/* A byte must be a continuation byte exactly if a lead byte shortly before it requires one. */
ALWAYS_INLINE int is_malformed(const uint8_t *byte) {
    return ((byte[-1] >= 0xC0) | (byte[-2] >= 0xE0) | (byte[-3] >= 0xF0)) ^ ((byte[0] & 0xC0) == 0x80);
}

ALWAYS_INLINE Masks compute_masks_portable(const uint8_t *block) {
    const uint64_t low_bits = 0x0101010101010101, gather = 0x0102040810204080;
    uint8_t flags[64];
    Masks masks = {0, 0, 0};
    for (int i = 0; i < 64; i++)
        flags[i] = (uint8_t)((block[i] == '\t' || block[i] == '\n') | (block[i] == '\n') << 1 | is_malformed(block + i) << 2);
    for (int i = 0; i < 64; i += 8) { /* the product gathers the low bits of eight bytes in its top byte */
        uint64_t eight_flags = load64(flags + i);
        masks.separators |= ((eight_flags & low_bits) * gather >> 56) << i;
        masks.newlines |= ((eight_flags >> 1 & low_bits) * gather >> 56) << i;
        masks.has_malformed |= eight_flags >> 2 & low_bits;
    }
    return masks;
}

/* Index the bytes [start, stop), where start is a multiple of 64, up to the first malformed one.
 * line_ends needs capacity for stop - start + MARGIN further entries. */
ALWAYS_INLINE void index_lines_with(Masks (*compute_masks)(const uint8_t *), LineIndex *index, int32_t start, int32_t stop) {
    const uint8_t *text = index->text;
    uint8_t *separator_bits = index->separator_bits;
    int32_t *line_end = index->line_ends + index->line_count;
    uint32_t *block_ranks = index->block_ranks, rank = start ? block_ranks[start >> 6] : (block_ranks[0] = 0);
    for (intptr_t offset = start; offset < stop; offset += 64) {
        Masks masks = compute_masks(text + offset);
        if (UNLIKELY(masks.has_malformed || stop - offset < 64)) {
            int32_t valid_count = 0;
            while (valid_count < 64 && offset + valid_count < stop && !is_malformed(text + offset + valid_count)) valid_count++;
            if (valid_count < 64) {
                masks.newlines &= ((uint64_t)1 << valid_count) - 1;
                if (offset + valid_count < stop) index->malformed_offset = stop = offset + valid_count;
            }
        }
        memcpy(separator_bits + (offset >> 3), &masks.separators, 8);
        block_ranks[(offset >> 6) + 1] = rank += count_set_bits(masks.separators);
        /* Three unconditional stores cost less than the mispredicted branches of an exact loop. */
        int newline_count = count_set_bits(masks.newlines);
        uint64_t remaining = masks.newlines;
        for (int i = 0; i < 3; i++, remaining &= remaining - 1)
            line_end[i] = offset + count_trailing_zeros(remaining | 1ULL << 63);
        for (int i = 3; UNLIKELY(remaining); i++, remaining &= remaining - 1)
            line_end[i] = offset + count_trailing_zeros(remaining);
        line_end += newline_count;
    }
    index->line_count = (int32_t)(line_end - index->line_ends);
}

/* The separator bits from a byte offset on. */
ALWAYS_INLINE uint64_t load_window(const uint8_t *separator_bits, uint32_t offset) {
    return load64(separator_bits + (offset >> 3)) >> (offset & 7);
}

/* Return the offset of the first tab or newline at or after an offset inside an indexed line. */
ALWAYS_INLINE int32_t find_separator(const LineIndex *index, int32_t offset) {
    uint64_t window;
    while (UNLIKELY(!(window = load_window(index->separator_bits, offset)))) offset += WINDOW_SIZE;
    return offset + count_trailing_zeros(window);
}

/* Return the number of separators before an indexed offset. */
ALWAYS_INLINE uint32_t rank_separator(const uint8_t *separator_bits, const uint32_t *block_ranks, size_t offset) {
    return block_ranks[(offset >> 6) + 1] - count_set_bits(load64(separator_bits + (offset >> 6) * 8) >> (offset & 63));
}

/* Parse the one to four decimal digits before `end` without branching on their number. Returns -1 for anything else. */
ALWAYS_INLINE int32_t parse_short_number(const uint8_t *end, size_t length) {
    static const uint32_t MASKS[4] = {0xFF000000, 0xFFFF0000, 0xFFFFFF00, 0xFFFFFFFF};
    if (UNLIKELY(length - 1 >= 4)) return -1;
    uint32_t digits = (load32(end - 4) ^ 0x30303030) & MASKS[length - 1];
    if (UNLIKELY(((digits + 0x76767676) | digits) & 0x80808080)) return -1;
    return (digits * (10 << 8 | 1) >> 8 & 0x00FF00FF) * (100 << 16 | 1) >> 16;
}

/* For each word number, its digits and a tab as a little-endian integer, and the mask of those bytes. */
static struct { uint32_t bytes, mask; } NUMERALS[MAX_REGULAR_NUMBER + 1];

static void initialize_numerals(void) {
    for (int number = 1; number <= MAX_REGULAR_NUMBER; number++) {
        uint32_t bytes = '\t', mask = 0xFF;
        for (int rest = number; rest; rest /= 10) {
            bytes = bytes << 8 | (uint32_t)('0' + rest % 10);
            mask = mask << 8 | 0xFF;
        }
        NUMERALS[number].bytes = bytes;
        NUMERALS[number].mask = mask;
    }
}

/* Append the lines from `line` on to `words` while each has the next word number and the ten standard columns.
 * Returns the first line that does not. The word arrays need capacity for MAX_REGULAR_NUMBER + 1 entries. */
ALWAYS_INLINE int32_t read_regular_words_inline(const LineIndex *index, int32_t first_line, Words *words, Interner *labels) {
    const uint8_t *text = index->text, *bits = index->separator_bits;
    const uint32_t *block_ranks = index->block_ranks;
    int32_t *heads = words->heads, *label_ids = words->labels;
    intptr_t first_number = words->count + 1, number = first_number;
    intptr_t last_number = words->count + (intptr_t)(index->line_count - first_line);
    if (last_number > MAX_REGULAR_NUMBER) last_number = MAX_REGULAR_NUMBER;
    const int32_t *line_end = index->line_ends + first_line;
    size_t start = line_end[-1] + 1;
    if (number > last_number) return first_line;
    uint32_t previous_rank = rank_separator(bits, block_ranks, start) - 1;
    for (; number <= last_number; number++, line_end++) {
        if ((load32(text + start) & NUMERALS[number].mask) != NUMERALS[number].bytes) break;
        size_t end = (uint32_t)*line_end;
        uint32_t rank = rank_separator(bits, block_ranks, end);

        /* The last four tabs are found from the end of the line. The four low bits keep the window from becoming 0. */
        uint64_t window = load64(bits + (end >> 3) - 7) << (8 - (end & 7)) | 0xF;
        window ^= TOP_BIT >> count_leading_zeros(window);
        size_t label_distance = count_leading_zeros(window);
        window ^= TOP_BIT >> label_distance;
        size_t head_distance = count_leading_zeros(window);
        size_t features_distance = count_leading_zeros(window ^ TOP_BIT >> head_distance);
        size_t head_end = end - 1 - head_distance;
        size_t head_length = features_distance - head_distance - 1, label_length = head_distance - label_distance - 1;
        if (UNLIKELY(rank - previous_rank != COLUMN_COUNT || features_distance >= WINDOW_SIZE || end - start > MAX_LINE_SIZE)) {
            if (rank - previous_rank < COLUMN_COUNT || end - start > MAX_LINE_SIZE) break;
            int32_t head_start = (int32_t)start;
            for (int column = 0; column < HEAD_COLUMN; column++) head_start = find_separator(index, head_start) + 1;
            head_end = find_separator(index, head_start);
            head_length = head_end - head_start;
            label_length = find_separator(index, (int32_t)head_end + 1) - head_end - 1;
        }
        int32_t head = parse_short_number(text + head_end, head_length);
        if (UNLIKELY(head < 0)) break;
        heads[number] = head;
        int32_t label = intern_string(labels, text + head_end + 1, (int32_t)label_length);
        if (UNLIKELY(label < 0)) break;
        label_ids[number] = label;
        previous_rank = rank;
        start = end + 1;
    }
    int32_t *word_lines = words->lines + first_number, count = (int32_t)(number - first_number);
    for (int32_t offset = 0; offset < count; offset++) word_lines[offset] = first_line + offset;
    words->count += count;
    return first_line + count;
}

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define SIMD_TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

static int has_simd(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

SIMD_TARGET ALWAYS_INLINE Masks compute_masks_simd(const uint8_t *block) {
#define LOAD(offset) _mm256_loadu_si256((const __m256i *)(block + i + (offset)))
#define BROADCAST(byte) _mm256_set1_epi8((char)(byte))
#define TO_BITS(vector) (uint64_t)(uint32_t)_mm256_movemask_epi8(vector)
    Masks masks = {0, 0, 0};
    __m256i malformed = _mm256_setzero_si256();
    for (int i = 0; i < 64; i += 32) {
        __m256i bytes = LOAD(0), is_newline = _mm256_cmpeq_epi8(bytes, BROADCAST('\n'));
        /* Each saturating subtraction leaves the top bit set only in a lead byte that reaches this far. */
        __m256i needs_continuation = _mm256_subs_epu8(LOAD(-1), BROADCAST(0x40)) |
                                     _mm256_subs_epu8(LOAD(-2), BROADCAST(0x60)) |
                                     _mm256_subs_epu8(LOAD(-3), BROADCAST(0x70));
        masks.separators |= TO_BITS(is_newline | _mm256_cmpeq_epi8(bytes, BROADCAST('\t'))) << i;
        masks.newlines |= TO_BITS(is_newline) << i;
        malformed |= needs_continuation ^ _mm256_cmpgt_epi8(BROADCAST(0xC0), bytes);
    }
    masks.has_malformed = TO_BITS(malformed);
    return masks;
}
#elif defined(__aarch64__) && defined(__GNUC__)
#include <arm_neon.h>
#define SIMD_TARGET

static int has_simd(void) { return 1; }

/* NEON has no movemask: weight each byte by its bit, and add adjacent bytes three times. */
ALWAYS_INLINE uint64_t convert_to_bits(const uint8x16_t *vectors) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(vectors[0] & weights, vectors[1] & weights),
                                vpaddq_u8(vectors[2] & weights, vectors[3] & weights));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

ALWAYS_INLINE Masks compute_masks_simd(const uint8_t *block) {
    uint8x16_t is_separator[4], is_newline[4], malformed = vdupq_n_u8(0);
    for (int i = 0; i < 4; i++, block += 16) {
        uint8x16_t bytes = vld1q_u8(block);
        uint8x16_t needs_continuation = vcgeq_u8(vld1q_u8(block - 1), vdupq_n_u8(0xC0)) |
                                        vcgeq_u8(vld1q_u8(block - 2), vdupq_n_u8(0xE0)) |
                                        vcgeq_u8(vld1q_u8(block - 3), vdupq_n_u8(0xF0));
        is_newline[i] = vceqq_u8(bytes, vdupq_n_u8('\n'));
        is_separator[i] = is_newline[i] | vceqq_u8(bytes, vdupq_n_u8('\t'));
        malformed |= needs_continuation ^ vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(-64));
    }
    Masks masks = {convert_to_bits(is_separator), convert_to_bits(is_newline), vmaxvq_u8(malformed)};
    return masks;
}
#else
#define SIMD_TARGET
#define compute_masks_simd compute_masks_portable

static int has_simd(void) { return 0; }
#endif

SIMD_TARGET static void index_lines_simd(LineIndex *index, int32_t start, int32_t stop) {
    index_lines_with(compute_masks_simd, index, start, stop);
}

SIMD_TARGET static int32_t read_regular_words_simd(const LineIndex *index, int32_t line, Words *words, Interner *labels) {
    return read_regular_words_inline(index, line, words, labels);
}

static void index_lines(int use_simd, LineIndex *index, int32_t start, int32_t stop) {
    if (use_simd) index_lines_simd(index, start, stop);
    else index_lines_with(compute_masks_portable, index, start, stop);
}

static inline int32_t read_regular_words(int use_simd, const LineIndex *index, int32_t line, Words *words, Interner *labels) {
    return use_simd ? read_regular_words_simd(index, line, words, labels) : read_regular_words_inline(index, line, words, labels);
}
#endif
