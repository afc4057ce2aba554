/* A hash table that assigns dense ids to byte strings, in order of first appearance.
 *
 * Strings of different lengths must not end with the byte 0xFF, which UTF-8 lacks. INLINE_KEY_SIZE bytes must be
 * readable at every string. */
#ifndef COLLODRIFT_INTERNER_H
#define COLLODRIFT_INTERNER_H
#include <stdlib.h>

#include "bits.h"

/* A slot has `width` 64-bit words: the first bytes of its string, so that most lookups touch one cache line, and in its
 * last four bytes the id plus one, or 0 if it is empty. A table widens its slots if many strings are long, as in Greek. */
enum { NARROW_WIDTH = 2, WIDE_WIDTH = 4, INLINE_KEY_SIZE = 8 * WIDE_WIDTH - 4 };
#ifndef INITIAL_SLOT_BITS /* the fuzzer lowers it, so that short inputs resize the tables */
#define INITIAL_SLOT_BITS 11
#endif
enum { WORDS_PER_PAGE = 512, MAX_INTERNED_COUNT = 1 << 30, REHASH_PREFETCH_DISTANCE = 8 };

typedef struct { uint64_t words[WIDE_WIDTH]; } Key;

typedef struct {
    uint64_t *slots;
    int width;
    int shift; /* a hash shifted right by this is a slot index */
    int32_t count;
    int32_t widening_count; /* of the strings that only a wide slot can hold */
    uint8_t *arena;         /* the strings in id order, each followed by a newline */
    size_t arena_capacity;
    size_t *offsets; /* count + 1 offsets into the arena */
} Interner;

ALWAYS_INLINE size_t get_key_size(int width) { return 8 * (size_t)width - 4; }

/* Return the first bytes of a string, padded with 0xFF. */
ALWAYS_INLINE Key make_key(int width, const uint8_t *text, size_t length) {
    static const uint64_t ZEROS_THEN_ONES[2 * WIDE_WIDTH] = {0, 0, 0, 0, ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    size_t key_size = get_key_size(width);
    const uint8_t *padding = (const uint8_t *)(ZEROS_THEN_ONES + WIDE_WIDTH) - (length < key_size ? length : key_size);
    Key key = {{0}};
    for (int i = 0; i < width - 1; i++) key.words[i] = load64(text + 8 * i) | load64(padding + 8 * i);
    key.words[width - 1] = load32(text + key_size - 4) | load32(padding + key_size - 4);
    /* A longer string may contain 0xFF at the last inline byte. It is verified against the arena in any case. */
    if (length >= key_size) key.words[width - 1] &= 0x7FFFFFFF;
    return key;
}

ALWAYS_INLINE size_t find_home_index(int width, const Interner *table, Key key, const uint8_t *text, size_t length) {
    uint64_t hash = key.words[0] ^ key.words[0] >> 29 ^ key.words[width - 1] << 11;
    if (width == WIDE_WIDTH) hash ^= multiply_fold(key.words[1] ^ 0x165667B19E3779F9, key.words[2] ^ 0xC2B2AE3D27D4EB4F);
    hash *= 0x9E3779B97F4A7C15;
    for (size_t end = length; UNLIKELY(end > get_key_size(width)); end -= 8)
        hash = (hash ^ hash >> 32 ^ load64(text + end - 8)) * 0x9E3779B97F4A7C15;
    return hash >> table->shift;
}

ALWAYS_INLINE int has_key(int width, const uint64_t *slot, Key key) {
    uint64_t difference = (uint32_t)slot[width - 1] ^ key.words[width - 1];
    for (int i = 0; i < width - 1; i++) difference |= slot[i] ^ key.words[i];
    return difference == 0;
}

ALWAYS_INLINE int32_t get_slot_id(int width, const uint64_t *slot) { return (int32_t)(slot[width - 1] >> 32) - 1; }

ALWAYS_INLINE const uint8_t *get_interned_text(const Interner *table, int32_t id) { return table->arena + table->offsets[id]; }

ALWAYS_INLINE int32_t get_interned_length(const Interner *table, int32_t id) {
    return (int32_t)(table->offsets[id + 1] - table->offsets[id] - 1);
}

/* Return the slot of a string, or the empty slot where it belongs. */
ALWAYS_INLINE uint64_t *probe_slots(int width, const Interner *table, const uint8_t *text, int32_t length) {
    Key key = make_key(width, text, length);
    size_t mask = ~(size_t)0 >> table->shift;
    for (size_t index = find_home_index(width, table, key, text, length);; index = (index + 1) & mask) {
        uint64_t *slot = table->slots + index * width;
        int32_t id = get_slot_id(width, slot);
        if (id < 0) return slot;
        if (!has_key(width, slot, key)) continue;
        if ((size_t)length < get_key_size(width)) return slot;
        if (get_interned_length(table, id) == length && !memcmp(get_interned_text(table, id), text, length)) return slot;
    }
}

ALWAYS_INLINE void fill_slot(int width, const Interner *table, uint64_t *slot, int32_t id) {
    Key key = make_key(width, get_interned_text(table, id), get_interned_length(table, id));
    key.words[width - 1] |= (uint64_t)(id + 1) << 32;
    memcpy(slot, key.words, 8 * width);
}

/* Each of these functions is compiled for both widths. */
#define CALL_WITH_WIDTH(function, table, ...) \
    ((table)->width == NARROW_WIDTH ? function(NARROW_WIDTH, table, __VA_ARGS__) : function(WIDE_WIDTH, table, __VA_ARGS__))

ALWAYS_INLINE void prefetch_home_slot(int width, const Interner *table, const uint8_t *text, int32_t length) {
    prefetch(table->slots + width * find_home_index(width, table, make_key(width, text, length), text, length));
}

/* Start loading the slot of a string that will be interned soon. */
ALWAYS_INLINE void prefetch_slot(const Interner *table, const uint8_t *text, int32_t length) {
    CALL_WITH_WIDTH(prefetch_home_slot, table, text, length);
}

/* Allocate 2^slot_bits slots, and rehash. Also initializes a zeroed table. Returns -1 if memory is exhausted. */
static int resize_interner(Interner *table, int slot_bits) {
    size_t slot_count = (size_t)1 << slot_bits;
    int width = table->widening_count > table->count / 3 ? WIDE_WIDTH : NARROW_WIDTH;
    size_t *offsets = (size_t *)realloc(table->offsets, (slot_count / 2 + 2) * sizeof(size_t));
    if (!offsets) return -1;
    table->offsets = offsets;
    offsets[0] = 0;
    uint64_t *slots = (uint64_t *)calloc(slot_count, 8 * width);
    if (!slots) return -1;
    /* A new page that is read before it is written faults twice. */
    for (size_t index = 0; index < slot_count * width; index += WORDS_PER_PAGE) ((volatile uint64_t *)slots)[index] = 0;
    free(table->slots);
    table->slots = slots;
    table->width = width;
    table->shift = 64 - slot_bits;
    /* The frequent strings have low ids, so this order gives them their home slots. */
    for (int32_t id = 0; id < table->count; id++) {
        int32_t later_id = id + REHASH_PREFETCH_DISTANCE;
        if (later_id < table->count) prefetch_slot(table, get_interned_text(table, later_id), get_interned_length(table, later_id));
        uint64_t *slot = CALL_WITH_WIDTH(probe_slots, table, get_interned_text(table, id), get_interned_length(table, id));
        CALL_WITH_WIDTH(fill_slot, table, slot, id);
    }
    return 0;
}

static void free_interner(Interner *table) {
    free(table->slots);
    free(table->arena);
    free(table->offsets);
    memset(table, 0, sizeof *table);
}

NEVER_INLINE int32_t probe_or_insert(Interner *table, const uint8_t *text, int32_t length) {
    uint64_t *slot = CALL_WITH_WIDTH(probe_slots, table, text, length);
    if (get_slot_id(table->width, slot) >= 0) return get_slot_id(table->width, slot);
    if ((size_t)table->count * 2 > ~(size_t)0 >> table->shift) {
        if (table->count >= MAX_INTERNED_COUNT || resize_interner(table, 65 - table->shift) < 0) return -1;
        return probe_or_insert(table, text, length);
    }
    size_t used = table->offsets[table->count], required = used + length + 1 + INLINE_KEY_SIZE;
    if (required > table->arena_capacity) {
        uint8_t *arena = (uint8_t *)realloc(table->arena, 2 * required);
        if (!arena) return -1;
        table->arena = arena;
        table->arena_capacity = 2 * required;
    }
    memcpy(table->arena + used, text, length);
    table->arena[used + length] = '\n';
    table->offsets[table->count + 1] = used + length + 1;
    table->widening_count += (size_t)length >= get_key_size(NARROW_WIDTH) && length < INLINE_KEY_SIZE;
    CALL_WITH_WIDTH(fill_slot, table, slot, table->count);
    return table->count++;
}

ALWAYS_INLINE int32_t intern_with_width(int width, Interner *table, const uint8_t *text, int32_t length) {
    if (UNLIKELY((uint32_t)length >= get_key_size(width))) return probe_or_insert(table, text, length);
    Key key = make_key(width, text, (uint32_t)length);
    const uint64_t *slot = table->slots + width * find_home_index(width, table, key, text, (uint32_t)length);
    return UNLIKELY(!has_key(width, slot, key)) ? probe_or_insert(table, text, length) : get_slot_id(width, slot);
}

NEVER_INLINE int32_t intern_in_wide_table(Interner *table, const uint8_t *text, int32_t length) {
    return intern_with_width(WIDE_WIDTH, table, text, length);
}

/* Return the id of a string, or -1 if memory is exhausted. */
ALWAYS_INLINE int32_t intern_string(Interner *table, const uint8_t *text, int32_t length) {
    if (UNLIKELY(table->width == WIDE_WIDTH)) return intern_in_wide_table(table, text, length);
    return intern_with_width(NARROW_WIDTH, table, text, length);
}
#endif
