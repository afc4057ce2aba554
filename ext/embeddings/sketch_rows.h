/* Weighted sums of 16-bit rows. The product is bound by cache misses, which the narrow rows halve. The order of the
 * additions is fixed, so the result is the same on every processor. */
#include "scan/bits.h"

enum { SKETCH_WIDTH = 96, SKETCH_PREFETCH_DISTANCE = 24, VALUES_PER_CACHE_LINE = 32 };

/* For each row r, sums[r] is the sum of weights[i] * scales[columns[i]] * matrix[columns[i]] over its cells i. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
__attribute__((target_clones("avx2", "default")))
#endif
static void sum_sketch_rows(float *__restrict sums, const int64_t *row_starts, intptr_t row_count, const int32_t *columns,
                            const float *weights, const int16_t *matrix, const float *scales) {
    for (intptr_t row = 0; row < row_count; row++) {
        float sum[SKETCH_WIDTH] = {0};
        for (intptr_t i = row_starts[row]; i < row_starts[row + 1]; i++) {
            intptr_t ahead = i + SKETCH_PREFETCH_DISTANCE < row_starts[row_count] ? i + SKETCH_PREFETCH_DISTANCE : i;
            for (int k = 0; k < SKETCH_WIDTH; k += VALUES_PER_CACHE_LINE)
                prefetch(matrix + (intptr_t)columns[ahead] * SKETCH_WIDTH + k);
            const int16_t *source = matrix + (intptr_t)columns[i] * SKETCH_WIDTH;
            float weight = weights[i] * scales[columns[i]];
            for (int k = 0; k < SKETCH_WIDTH; k++) sum[k] += weight * source[k];
        }
        memcpy(sums + row * SKETCH_WIDTH, sum, sizeof sum);
    }
}

/* Scale a row so that its largest magnitude fills 16 bits, and return the inverse of the factor. */
static float quantize_sketch_row(int16_t *__restrict target, const float *__restrict source) {
    int32_t max_bits = 0; /* non-negative floats are ordered like their bits, and integers let the loop vectorize */
    for (int k = 0; k < SKETCH_WIDTH; k++) {
        int32_t bits = (int32_t)(load32(source + k) & 0x7FFFFFFF);
        max_bits = bits > max_bits ? bits : max_bits;
    }
    float max_magnitude;
    memcpy(&max_magnitude, &max_bits, 4);
    float factor = max_magnitude > 1e-30f ? 32000 / max_magnitude : 0;
    for (int k = 0; k < SKETCH_WIDTH; k++) target[k] = (int16_t)(source[k] * factor);
    return max_magnitude / 32000;
}
