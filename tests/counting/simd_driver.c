/* Print what the inner loops of the scanner find in standard input. Usage: simd_driver simd|portable */
#include <stdio.h>

#include "simd.h"

enum { MAX_TEXT_SIZE = 1 << 21 };

static uint8_t text[MAX_TEXT_SIZE + 3 * MARGIN], separator_bits[MAX_TEXT_SIZE / 8 + 3 * MARGIN];
static uint32_t block_ranks[MAX_TEXT_SIZE / 64 + 2];
static int32_t line_ends[MAX_TEXT_SIZE + 2 * MARGIN] = {-1};
static int32_t lines[MAX_REGULAR_NUMBER + 1], heads[MAX_REGULAR_NUMBER + 1], label_ids[MAX_REGULAR_NUMBER + 1];

static void scan_text(int use_simd, int32_t size, Interner *labels) {
    LineIndex index = {text + MARGIN, separator_bits + MARGIN, block_ranks, line_ends + 1, 0, -1};
    Words words = {0, lines, heads, label_ids};
    index_lines(use_simd, &index, 0, size);
    printf("text %d %d\n", index.line_count, index.malformed_offset);
    for (int32_t line = 0; line < index.line_count; line++) {
        if (index.line_ends[line] == index.line_ends[line - 1] + 1) words.count = 0;
        int32_t word = words.count + 1, next_line = read_regular_words(use_simd, &index, line, &words, labels);
        for (; word <= words.count; word++)
            printf("word %d %d %.*s\n", index.line_ends[lines[word]], heads[word],
                   get_interned_length(labels, label_ids[word]), get_interned_text(labels, label_ids[word]));
        if (next_line > line) line = next_line - 1;
    }
}

/* The input is a series of texts, each preceded by its size as an int32. */
int main(int argument_count, char **arguments) {
    int use_simd = argument_count > 1 && !strcmp(arguments[1], "simd");
    Interner labels = {0};
    int32_t size;
    if ((use_simd && !has_simd()) || resize_interner(&labels, INITIAL_SLOT_BITS) < 0) return 1;
    initialize_numerals();
    while (fread(&size, sizeof size, 1, stdin)) {
        if (size > MAX_TEXT_SIZE || fread(text + MARGIN, 1, size, stdin) != (size_t)size) return 1;
        scan_text(use_simd, size, &labels);
    }
    return 0;
}
