/* The change statistic of one pair under every permutation of the periods.
 *
 * Each table has rows of `width` floats, one for each permutation, so that the inner loops are vectorized. */
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define MULTIVERSIONED __attribute__((target_clones("avx2", "default")))
#else
#define MULTIVERSIONED
#endif
#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#define FOR_EACH_PERMUTATION for (intptr_t p = 0; p < width; p++)

typedef struct {
    intptr_t stage_count, width;
    float *observed, *expected; /* row k is the sum over the stages before k */
    float *early_fit, *late_fit; /* row k is the log-likelihood term of the stages before k, and from k on */
    float *log_expected;        /* row i * (stage_count + 1) + j is for the stages [i, j) */
    float *scratch;             /* two rows */
} TrendTables;

/* The natural logarithm of max(x, 1e-6), to about 1e-6. The C library's cannot be vectorized. */
INLINE float approximate_log(float x) {
    int32_t bits;
    x = x > 1e-6f ? x : 1e-6f;
    memcpy(&bits, &x, 4);
    int32_t exponent = (bits - 0x3F3504F3) >> 23; /* leaves the mantissa in [0.707, 1.414) */
    bits -= exponent * 0x800000;
    memcpy(&x, &bits, 4);
    float ratio = (x - 1) / (x + 1), square = ratio * ratio;
    return exponent * 0.69314718f + ratio * (2 + square * (0.6666667f + square * 0.4063f));
}

/* The Poisson log-likelihood term of a span of time at its own rate. */
INLINE float compute_fit(float observed, float log_expected) { return observed * (approximate_log(observed) - log_expected); }

INLINE float *get_log_expected(const TrendTables *tables, intptr_t start, intptr_t stop) {
    return tables->log_expected + (start * (tables->stage_count + 1) + stop) * tables->width;
}

/* Add one unit's amount at its stage under each permutation. `offsets` holds (stage + 1) * width + permutation. */
static inline void add_unit(float *sums, const int32_t *offsets, intptr_t width, float amount) {
    FOR_EACH_PERMUTATION sums[offsets[p]] += amount;
}

INLINE void accumulate_stages(const TrendTables *tables, float *sums) {
    intptr_t width = tables->width;
    for (intptr_t stage = 1; stage < tables->stage_count; stage++) {
        const float *__restrict previous = sums + stage * width;
        float *__restrict current = sums + (stage + 1) * width;
        FOR_EACH_PERMUTATION current[p] += previous[p];
    }
}

MULTIVERSIONED static void finish_expected(const TrendTables *tables) {
    intptr_t width = tables->width;
    accumulate_stages(tables, tables->expected);
    for (intptr_t start = 0; start < tables->stage_count; start++)
        for (intptr_t stop = start + 1; stop <= tables->stage_count; stop++) {
            float *__restrict logs = get_log_expected(tables, start, stop);
            const float *before_start = tables->expected + start * width, *before_stop = tables->expected + stop * width;
            FOR_EACH_PERMUTATION logs[p] = approximate_log(before_stop[p] - before_start[p]);
        }
}

/* The largest G²/2 over the cuts plus their weighted sum, negative for a fall. `output` must be zeroed. */
INLINE void compute_step_statistic(const TrendTables *tables, const float *cut_weights, float *__restrict output) {
    intptr_t width = tables->width, end = tables->stage_count;
    float *__restrict max_gain = tables->scratch, *__restrict direction = tables->scratch + width;
    float total = tables->observed[end * width], total_expected = tables->expected[end * width];
    float null_fit = compute_fit(total, get_log_expected(tables, 0, end)[0]);
    memset(tables->scratch, 0, 2 * width * sizeof(float));
    for (intptr_t cut = 1; cut < end; cut++) {
        float *__restrict early = tables->early_fit + cut * width, *__restrict late = tables->late_fit + cut * width;
        const float *observed = tables->observed + cut * width, *expected = tables->expected + cut * width;
        const float *early_logs = get_log_expected(tables, 0, cut), *late_logs = get_log_expected(tables, cut, end);
        float weight = cut_weights[cut - 1];
        FOR_EACH_PERMUTATION early[p] = compute_fit(observed[p], early_logs[p]);
        FOR_EACH_PERMUTATION late[p] = compute_fit(total - observed[p], late_logs[p]);
        FOR_EACH_PERMUTATION {
            float gain = early[p] + late[p] - null_fit;
            gain = gain > 1e-6f ? gain : 1e-6f;
            max_gain[p] = gain > max_gain[p] ? gain : max_gain[p];
            output[p] += weight * gain;
        }
        FOR_EACH_PERMUTATION {
            float gain = weight * (early[p] + late[p] - null_fit);
            direction[p] += observed[p] * total_expected < expected[p] * total ? gain : -gain;
        }
    }
    FOR_EACH_PERMUTATION output[p] = direction[p] > 0 ? output[p] + max_gain[p] : -output[p] - max_gain[p];
}

/* Raise the magnitude of `output` to the weighted G²/2 that both legs of the best rise and fall reach. */
INLINE void apply_peak_statistic(const TrendTables *tables, float peak_weight, float *__restrict output) {
    intptr_t width = tables->width, end = tables->stage_count;
    float total = tables->observed[end * width], total_expected = tables->expected[end * width];
    float *__restrict best = tables->scratch;
    memset(best, 0, width * sizeof(float));
    for (intptr_t start = 1; start < end - 1; start++)
        for (intptr_t stop = start + 1; stop < end; stop++) {
            const float *observed = tables->observed, *expected = tables->expected;
            const float *early = tables->early_fit, *late = tables->late_fit, *logs = get_log_expected(tables, start, stop);
            FOR_EACH_PERMUTATION {
                intptr_t i = start * width + p, j = stop * width + p;
                float inside = observed[j] - observed[i], inside_expected = expected[j] - expected[i];
                float inside_fit = compute_fit(inside, logs[p]);
                float rise = early[i] + inside_fit - early[j], fall = inside_fit + late[j] - late[i];
                float weaker_leg = rise < fall ? rise : fall;
                weaker_leg = inside * expected[i] > observed[i] * inside_expected ? weaker_leg : 0;
                weaker_leg = inside * (total_expected - expected[j]) > (total - observed[j]) * inside_expected ? weaker_leg : 0;
                best[p] = weaker_leg > best[p] ? weaker_leg : best[p];
            }
        }
    FOR_EACH_PERMUTATION {
        float peak = peak_weight * best[p], magnitude = output[p] > 0 ? output[p] : -output[p];
        output[p] = peak > magnitude ? (output[p] > 0 ? peak : -peak) : output[p];
    }
}

MULTIVERSIONED static void compute_statistic(const TrendTables *tables, const float *cut_weights, float peak_weight, float *output) {
    accumulate_stages(tables, tables->observed);
    compute_step_statistic(tables, cut_weights, output);
    if (peak_weight > 0) apply_peak_statistic(tables, peak_weight, output);
}
