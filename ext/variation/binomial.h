/* Elementwise terms of the binomial likelihood with a logit link.
 *
 * The C library's exp and log are not vectorized, so both are evaluated as polynomials, to about 1e-13. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define MULTIVERSIONED __attribute__((target_clones("avx2", "default")))
#else
#define MULTIVERSIONED
#endif

#define MAX_ABS_LOGIT 200.0 /* keeps the products of tail probabilities away from subnormal numbers */

/* exp(-x) for x in [0, MAX_ABS_LOGIT]. */
static inline double compute_negative_exp(double x) {
    const double rounding_constant = 6755399441055744.0; /* 1.5 * 2^52; adding it leaves an integer in the low bits */
    double shifted = rounding_constant - x * 1.4426950408889634;
    double r = -x - (shifted - rounding_constant) * 0.6931471805599453;
    double r2 = r * r, r4 = r2 * r2;
    double low = 1 + r + r2 * (1.0 / 2 + r * (1.0 / 6));
    double middle = 1.0 / 24 + r * (1.0 / 120) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    double high = 1.0 / 40320 + r * (1.0 / 362880) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
    uint64_t bits;
    double power_of_two;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&power_of_two, &bits, sizeof bits);
    return power_of_two * (low + r4 * (middle + r4 * high));
}

/* -log(1 - x) for x in [0, 1/2], as the series of 2 atanh(s) with s <= 1/3. */
static inline double compute_negative_log1m(double x) {
    double s = x / (2 - x), z = s * s, z2 = z * z, z4 = z2 * z2;
    double low = 1 + z * (1.0 / 3) + z2 * (1.0 / 5 + z * (1.0 / 7));
    double middle = 1.0 / 9 + z * (1.0 / 11) + z2 * (1.0 / 13 + z * (1.0 / 15));
    double high = 1.0 / 17 + z * (1.0 / 19) + z2 * (1.0 / 21 + z * (1.0 / 23));
    return 2 * s * (low + z4 * (middle + z4 * high));
}

/* Write min(p, 1 - p), the residual y - np and the weight np(1 - p) of each row. */
MULTIVERSIONED static void compute_binomial_terms(intptr_t count, const double *__restrict logits,
                                                  const double *__restrict successes, const double *__restrict trials,
                                                  double *__restrict tails, double *__restrict residuals,
                                                  double *__restrict weights) {
    for (intptr_t i = 0; i < count; i++) {
        double magnitude = fabs(logits[i]);
        double odds = compute_negative_exp(magnitude < MAX_ABS_LOGIT ? magnitude : MAX_ABS_LOGIT);
        double tail = odds / (1 + odds);
        double tail_count = trials[i] * tail;
        tails[i] = tail;
        residuals[i] = logits[i] > 0 ? successes[i] - trials[i] + tail_count : successes[i] - tail_count;
        weights[i] = tail_count * (1 - tail);
    }
}

/* Write the negative log-likelihood of each row, without the binomial coefficient. */
MULTIVERSIONED static void compute_binomial_losses(intptr_t count, const double *__restrict logits,
                                                   const double *__restrict successes, const double *__restrict trials,
                                                   const double *__restrict tails, double *__restrict losses) {
    for (intptr_t i = 0; i < count; i++) {
        double linear_factor = logits[i] > 0 ? trials[i] - successes[i] : -successes[i];
        losses[i] = trials[i] * compute_negative_log1m(tails[i]) + linear_factor * logits[i];
    }
}
