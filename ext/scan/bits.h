/* Portable bit operations and unaligned loads. */
#ifndef COLLODRIFT_BITS_H
#define COLLODRIFT_BITS_H
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "collodrift requires a little-endian processor"
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define ALWAYS_INLINE static __forceinline
#define NEVER_INLINE static __declspec(noinline)
#define UNLIKELY(condition) (condition)
#define prefetch(address) ((void)(address))
ALWAYS_INLINE int count_trailing_zeros(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
ALWAYS_INLINE int count_leading_zeros(uint64_t bits) {
    unsigned long index;
    _BitScanReverse64(&index, bits);
    return 63 - (int)index;
}
ALWAYS_INLINE int count_set_bits(uint64_t bits) {
    int count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}
ALWAYS_INLINE uint64_t multiply_fold(uint64_t a, uint64_t b) { return a * b ^ __umulh(a, b); }
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define prefetch(address) __builtin_prefetch(address)
/* These two are undefined for 0. */
ALWAYS_INLINE int count_leading_zeros(uint64_t bits) { return __builtin_clzll(bits); }
ALWAYS_INLINE int count_trailing_zeros(uint64_t bits) { return __builtin_ctzll(bits); }
ALWAYS_INLINE int count_set_bits(uint64_t bits) { return __builtin_popcountll(bits); }
/* The XOR of the two halves of the 128-bit product. */
ALWAYS_INLINE uint64_t multiply_fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
#endif

ALWAYS_INLINE uint64_t load64(const void *address) {
    uint64_t value;
    memcpy(&value, address, 8);
    return value;
}

ALWAYS_INLINE uint32_t load32(const void *address) {
    uint32_t value;
    memcpy(&value, address, 4);
    return value;
}

/* A non-cryptographic hash. Saved counts store sums of it as file checksums, so it must never change. */
static inline uint64_t hash_bytes(const uint8_t *text, int64_t length, uint64_t seed) {
    const uint64_t odd_1 = 0x9E3779B97F4A7C15, odd_2 = 0xC2B2AE3D27D4EB4F, odd_3 = 0x165667B19E3779F9;
    uint64_t lane_1 = seed ^ odd_1, lane_2 = (uint64_t)length ^ odd_2;
    uint8_t tail[32] = {0};
    for (;; text += 32, length -= 32) {
        const uint8_t *block = length >= 32 ? text : (const uint8_t *)memcpy(tail, text, (size_t)length);
        lane_1 = multiply_fold(load64(block) ^ odd_3, load64(block + 8) ^ lane_1);
        lane_2 = multiply_fold(load64(block + 16) ^ odd_3, load64(block + 24) ^ lane_2);
        if (length <= 32) return multiply_fold(lane_1 ^ odd_2, lane_2 ^ odd_1);
    }
}
#endif
