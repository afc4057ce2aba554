/* The product of a sparse matrix in coordinate format and a dense matrix. The order of the additions is fixed, so the
 * result is the same on every processor. */
#include <stdint.h>

enum { PREFETCH_DISTANCE = 6, FLOATS_PER_CACHE_LINE = 16 };

/* For each i, sums[target_rows[i]] += weights[i] * matrix[source_rows[i]]. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
__attribute__((target_clones("avx2", "default")))
#endif
static void add_weighted_rows(float *__restrict sums, const float *__restrict matrix, intptr_t width,
                              const int32_t *target_rows, const int32_t *source_rows, const float *weights,
                              intptr_t count) {
    for (intptr_t i = 0; i < count; i++) {
        float *target = sums + target_rows[i] * width;
        const float *source = matrix + source_rows[i] * width;
        float weight = weights[i];
#ifdef __GNUC__
        for (intptr_t k = 0; k < width && i + PREFETCH_DISTANCE < count; k += FLOATS_PER_CACHE_LINE) {
            __builtin_prefetch(sums + target_rows[i + PREFETCH_DISTANCE] * width + k);
            __builtin_prefetch(matrix + source_rows[i + PREFETCH_DISTANCE] * width + k);
        }
#endif
        for (intptr_t k = 0; k < width; k++) target[k] += weight * source[k];
    }
}
