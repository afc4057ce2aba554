/* Cosines of int16 vectors, which AVX2 multiplies twice as fast as float32.
 *
 * A quantized vector is `pair_count` int32 values, each holding two int16 components of a unit vector times
 * QUANTIZATION_SCALE. A tile interleaves VECTOR_TILE vectors: all their first pairs, then all their second pairs. */
#include <stdint.h>

enum { QUERY_TILE = 6, VECTOR_TILE = 16, QUANTIZATION_SCALE = 32000 };

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
#include <immintrin.h>

static int has_quantized_kernel(void) { return __builtin_cpu_supports("avx2"); }

/* Write QUERY_TILE × VECTOR_TILE cosines. Returns a bit mask of the queries that have a cosine above their
 * threshold, which is thresholds[query * threshold_stride]. */
__attribute__((target("avx2"))) static int compute_tile_cosines(const int32_t *queries, const int32_t *tile,
                                                                intptr_t pair_count, const float *thresholds,
                                                                intptr_t threshold_stride, float *cosines) {
#define FOR_EACH_QUERY(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define DECLARE_SUMS(q) __m256i low_sum##q = _mm256_setzero_si256(), high_sum##q = low_sum##q;
    /* With the addition as an intrinsic, GCC copies the sum between registers in every iteration. */
#define MULTIPLY_ADD(sum, a, b) __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(a, b)));
#define ACCUMULATE(q) { \
        __m256i query = _mm256_set1_epi32(queries[q * pair_count + i]); \
        MULTIPLY_ADD(low_sum##q, query, low_half) MULTIPLY_ADD(high_sum##q, query, high_half) \
    }
#define STORE_COSINES(q) { \
        __m256 low = _mm256_cvtepi32_ps(low_sum##q) * scale, high = _mm256_cvtepi32_ps(high_sum##q) * scale; \
        __m256 threshold = _mm256_set1_ps(thresholds[q * threshold_stride]); \
        __m256 is_above = _mm256_cmp_ps(_mm256_max_ps(low, high), threshold, _CMP_GT_OQ); \
        _mm256_storeu_ps(cosines + q * VECTOR_TILE, low); \
        _mm256_storeu_ps(cosines + q * VECTOR_TILE + 8, high); \
        query_mask |= (_mm256_movemask_ps(is_above) != 0) << q; \
    }
    int query_mask = 0;
    FOR_EACH_QUERY(DECLARE_SUMS)
    for (intptr_t i = 0; i < pair_count; i++) {
        __m256i low_half = _mm256_loadu_si256((const __m256i *)(tile + i * VECTOR_TILE));
        __m256i high_half = _mm256_loadu_si256((const __m256i *)(tile + i * VECTOR_TILE + 8));
        __asm__("" : "+x"(low_half), "+x"(high_half)); /* keeps both in registers instead of reloading them */
        FOR_EACH_QUERY(ACCUMULATE)
    }
    __m256 scale = _mm256_set1_ps(1.0f / QUANTIZATION_SCALE / QUANTIZATION_SCALE);
    FOR_EACH_QUERY(STORE_COSINES)
    return query_mask;
}
#else
static int has_quantized_kernel(void) { return 0; }

/* Never called on this platform, where the search uses the BLAS. */
static int compute_tile_cosines(const int32_t *queries, const int32_t *tile, intptr_t pair_count,
                                const float *thresholds, intptr_t threshold_stride, float *cosines) {
    return 0;
}
#endif
