/* The Laplace approximation to the likelihood of a binomial logistic model with one random intercept, with its exact
 * gradient and Hessian.
 *
 * Row i has the logit x_i'β + u_g, where the effect u_g of its group is normal with variance τ. At the mode u_g = τR,
 * the group's negative log-likelihood is
 *
 *     Σ loss_i + τR²/2 + log(D)/2,   where R = Σ (y_i - n_i p_i),  W = Σ w_i,  w_i = n_i p_i (1 - p_i),  D = 1 + τW.
 *
 * Below, w1 and w2 are the first two derivatives of w with respect to the logit, W1 and W2 are their sums, and the
 * vectors a, b and c are the sums of w x, w1 x and w2 x. The suffixes _t and _b are total derivatives with respect
 * to τ and β, and k is τ/D. */
#include "binomial.h"

#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif

#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define INDEPENDENT_ITERATIONS
#endif

#define MODE_TOLERANCE 1e-3 /* the last Newton step is applied as a correction, so the error is its square */
#define MAX_MODE_ITERATIONS 100

typedef struct {
    intptr_t row_count, group_count, column_count;
    const double *design; /* row-major */
    const double *successes, *trials;
    int32_t *groups;
    double *offsets, *logits, *tails, *residuals, *weights, *losses; /* by row */
    double *effects, *R, *W, *W1, *W2, *steps, *inverses;            /* by group; an inverse is 1/D */
    double *moments;                                                 /* of shape (column, a/b/c, group) */
    double *last_coefficients; /* of the last evaluation, from which the next one extrapolates the modes */
    int has_modes;
} LaplaceModel;

/* Set the modes to those of a normal approximation to each group's likelihood. */
static ALWAYS_INLINE void initialize_modes(LaplaceModel *m, const double *coefficients, double variance, intptr_t p) {
    double *__restrict R = m->R, *__restrict W = m->W, *__restrict effects = m->effects;
    if (m->has_modes) { /* expand around the previous modes */
        for (intptr_t g = 0; g < m->group_count; g++) R[g] += W[g] * effects[g];
        for (intptr_t j = 0; j < p; j++) {
            const double *a = m->moments + 3 * j * m->group_count;
            double change = coefficients[j] - m->last_coefficients[j];
            for (intptr_t g = 0; g < m->group_count; g++) R[g] -= a[g] * change;
        }
    } else { /* expand around the empirical logits */
        memset(R, 0, m->group_count * sizeof(double));
        memset(W, 0, m->group_count * sizeof(double));
        for (intptr_t i = 0; i < m->row_count; i++) {
            double successes = m->successes[i] + 0.5, failures = m->trials[i] - m->successes[i] + 0.5;
            double weight = successes * failures / (successes + failures);
            double difference = log(successes / failures) - m->offsets[i];
            /* The true logit of a row with one variant may be anywhere beyond the empirical one. */
            if (difference > 0 ? m->successes[i] == 0 : m->successes[i] == m->trials[i]) continue;
            R[m->groups[i]] += weight * difference;
            W[m->groups[i]] += weight;
        }
    }
    for (intptr_t g = 0; g < m->group_count; g++) effects[g] = variance * R[g] / (1 + variance * W[g]);
    memcpy(m->last_coefficients, coefficients, p * sizeof(double));
}

/* Run Newton's method on all groups at once. On success, `steps` holds the last step, which is not yet applied. */
static ALWAYS_INLINE int find_modes(LaplaceModel *m, double variance) {
    double *__restrict R = m->R, *__restrict W = m->W, *__restrict effects = m->effects, *__restrict steps = m->steps;
    const int32_t *groups = m->groups;
    for (int iteration = 0; iteration < MAX_MODE_ITERATIONS; iteration++) {
        for (intptr_t i = 0; i < m->row_count; i++) m->logits[i] = m->offsets[i] + effects[groups[i]];
        compute_binomial_terms(m->row_count, m->logits, m->successes, m->trials, m->tails, m->residuals, m->weights);
        memset(R, 0, m->group_count * sizeof(double));
        memset(W, 0, m->group_count * sizeof(double));
        for (intptr_t i = 0; i < m->row_count; i++) {
            R[groups[i]] += m->residuals[i];
            W[groups[i]] += m->weights[i];
        }
        int64_t unconverged_count = 0;
        for (intptr_t g = 0; g < m->group_count; g++) {
            steps[g] = (variance * R[g] - effects[g]) / (1 + variance * W[g]);
            unconverged_count += !(fabs(steps[g]) < MODE_TOLERANCE);
        }
        if (!unconverged_count) return 1;
        /* Since |w1| <= w, a step of log(1 + |step|) never passes the mode. Full steps are safe below 1/2. */
        for (intptr_t g = 0; g < m->group_count; g++)
            effects[g] += fabs(steps[g]) < 0.5 ? steps[g] : copysign(log1p(fabs(steps[g])), steps[g]);
    }
    return 0;
}

/* Compute W1, W2, a, b and c of each group. */
static ALWAYS_INLINE void sum_moments(LaplaceModel *m, intptr_t p) {
    double *__restrict W1 = m->W1, *__restrict W2 = m->W2, *__restrict moments = m->moments;
    intptr_t count = m->group_count;
    memset(W1, 0, count * sizeof(double));
    memset(W2, 0, count * sizeof(double));
    memset(moments, 0, 3 * p * count * sizeof(double));
    for (intptr_t i = 0; i < m->row_count; i++) {
        intptr_t g = m->groups[i];
        double tail = m->tails[i], w = m->weights[i];
        double w1 = -w * copysign(1 - 2 * tail, m->logits[i]), w2 = w * (1 - 6 * tail * (1 - tail));
        W1[g] += w1;
        W2[g] += w2;
        for (intptr_t j = 0; j < p; j++) {
            double x = m->design[i * p + j];
            if (p > 2 && x == 0) continue;
            moments[3 * j * count + g] += w * x;
            moments[(3 * j + 1) * count + g] += w1 * x;
            moments[(3 * j + 2) * count + g] += w2 * x;
        }
    }
}

/* Apply the last Newton step to the modes, and write the derivatives with respect to τ. Returns the objective of the
 * groups. */
static ALWAYS_INLINE double finalize_modes(LaplaceModel *m, double variance, double *derivative, double *curvature) {
    double objective = 0, first = 0, second = 0, determinant = 1;
    INDEPENDENT_ITERATIONS
    for (intptr_t g = 0; g < m->group_count; g++) {
        double step = m->steps[g], W1 = m->W1[g];
        double loss_change = step * (0.5 * step * m->W[g] - m->R[g]);
        double R = m->R[g] -= step * m->W[g];
        double W = m->W[g] += step * W1;
        double inverse = m->inverses[g] = 1 / (1 + variance * W);
        m->effects[g] += step;
        double u_t = R * inverse, W_t = W1 * u_t, D_t = W + variance * W_t;
        double u_tt = -(2 * W + variance * W_t) * u_t * inverse, W_tt = m->W2[g] * u_t * u_t + W1 * u_tt;
        objective += loss_change + 0.5 * variance * R * R;
        first += 0.5 * (D_t * inverse - R * R);
        second += R * u_t * W + 0.5 * inverse * (2 * W_t + variance * W_tt - D_t * D_t * inverse);
    }
    for (intptr_t g = 0; g < m->group_count; g++) {
        determinant *= 1 + variance * m->W[g];
        if (determinant > 1e200) {
            objective += 0.5 * log(determinant);
            determinant = 1;
        }
    }
    *derivative = first;
    *curvature = second;
    return objective + 0.5 * log(determinant);
}

/* Write the terms of the derivatives with respect to β that are sums over groups. Overwrites b and c. */
static ALWAYS_INLINE void sum_group_terms(LaplaceModel *m, double variance, double *gradient, double *hessian,
                                          intptr_t p) {
    intptr_t count = m->group_count;
    for (intptr_t j = 0; j < p; j++) {
        double *a = m->moments + 3 * j * count, *b = a + count, *c = b + count;
        double first = 0, mixed = 0;
        INDEPENDENT_ITERATIONS
        for (intptr_t g = 0; g < count; g++) {
            double W1 = m->W1[g], W2 = m->W2[g], inverse = m->inverses[g], k = variance * inverse;
            double u_t = m->R[g] * inverse, D_t = m->W[g] + variance * W1 * u_t;
            double step_correction = m->steps[g] * a[g];
            a[g] += m->steps[g] * b[g];
            double W_b = b[g] - k * W1 * a[g];
            double u_bt = -(a[g] * inverse + variance * u_t * W_b) * inverse;
            double W_bt = u_t * (c[g] - k * W2 * a[g]) + W1 * u_bt;
            first += step_correction + 0.5 * k * W_b;
            mixed += a[g] * u_t + 0.5 * inverse * (W_b + variance * W_bt - k * W_b * D_t);
            /* With these values, the group adds -(a c' + c a' + b b') / 2 to the Hessian. */
            c[g] = k * (a[g] + k * (c[g] - k * W1 * b[g] - 0.5 * k * (W2 - k * W1 * W1) * a[g]));
            b[g] = k * W_b;
        }
        gradient[j] = first;
        hessian[p * (p + 1) + j] = mixed;
        for (intptr_t l = 0; l <= j; l++) {
            const double *other_a = m->moments + 3 * l * count, *other_b = other_a + count, *other_c = other_b + count;
            double second = 0;
            for (intptr_t g = 0; g < count; g++) second += a[g] * other_c[g] + c[g] * other_a[g] + b[g] * other_b[g];
            hessian[j * (p + 1) + l] = -0.5 * second;
        }
    }
}

/* Add the terms that are sums over rows. Returns their objective. */
static ALWAYS_INLINE double add_row_terms(LaplaceModel *m, double variance, double *__restrict gradient,
                                          double *__restrict hessian, intptr_t p) {
    double objective = 0;
    compute_binomial_losses(m->row_count, m->logits, m->successes, m->trials, m->tails, m->losses);
    for (intptr_t i = 0; i < m->row_count; i++) {
        const double *x = m->design + i * p;
        double tail = m->tails[i], k = variance * m->inverses[m->groups[i]];
        double relative_w1 = -copysign(1 - 2 * tail, m->logits[i]), relative_w2 = 1 - 6 * tail * (1 - tail);
        double curvature = m->weights[i] * (1 + 0.5 * k * (relative_w2 - k * m->W1[m->groups[i]] * relative_w1));
        objective += m->losses[i];
        for (intptr_t j = 0; j < p; j++) {
            if (p > 2 && x[j] == 0) continue;
            gradient[j] -= m->residuals[i] * x[j];
            for (intptr_t l = 0; l <= j; l++) hessian[j * (p + 1) + l] += curvature * x[j] * x[l];
        }
    }
    return objective;
}

static ALWAYS_INLINE double evaluate_with_width(LaplaceModel *m, const double *coefficients, double variance,
                                                double *__restrict gradient, double *__restrict hessian, intptr_t p) {
    for (intptr_t i = 0; i < m->row_count; i++) {
        double offset = 0;
        for (intptr_t j = 0; j < p; j++) offset += m->design[i * p + j] * coefficients[j];
        m->offsets[i] = offset;
    }
    initialize_modes(m, coefficients, variance, p);
    m->has_modes = find_modes(m, variance);
    if (!m->has_modes) return INFINITY;
    sum_moments(m, p);
    double objective = finalize_modes(m, variance, &gradient[p], &hessian[p * (p + 1) + p]);
    sum_group_terms(m, variance, gradient, hessian, p);
    return objective + add_row_terms(m, variance, gradient, hessian, p);
}

/* Return the negative log-likelihood, or infinity if the modes were not found. Writes the gradient and the lower
 * triangle of the Hessian with respect to the coefficients, followed by the variance. */
MULTIVERSIONED static double evaluate_laplace(LaplaceModel *m, const double *coefficients, double variance,
                                              double *__restrict gradient, double *__restrict hessian) {
    if (m->column_count == 2) /* a constant width lets the compiler unroll the loops over columns */
        return evaluate_with_width(m, coefficients, variance, gradient, hessian, 2);
    return evaluate_with_width(m, coefficients, variance, gradient, hessian, m->column_count);
}
