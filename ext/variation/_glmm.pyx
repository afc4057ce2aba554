"""Fit binomial logistic models with a random intercept. _glmm.pyi documents the interface."""

cimport cython
from libc.math cimport INFINITY, M_PI_2, NAN, atan, cos, exp, fabs, hypot, isfinite, isnan, log, sin, sqrt, tan
from libc.stdint cimport int32_t, int64_t, intptr_t
from libc.string cimport memcpy, memset

import numpy as np

include "optimizer.pxi"
include "profile.pxi"

# At its upper bound the variance is understated, and the limits would be too close by about the root of this factor.
cdef double BOUNDED_VARIANCE_FACTOR = 1.5


cpdef double compute_bartlett_factor(double group_count, double parameter_count,
                                     double constraint_count) noexcept nogil:
    return max(group_count - parameter_count + constraint_count / 2 - 1, 0) / group_count


def fit_tables(const double[:, ::1] design, const double[::1] successes, const double[::1] trials,
               const int64_t[::1] groups, const int64_t[::1] starts, const int64_t[::1] stops,
               const double[:, ::1] gaps, const double[:, :, ::1] contrasts, *, bint find_ratio, double quantile,
               Py_ssize_t between_count, double max_variance, double[:, ::1] coefficients, double[:, ::1] statistics,
               double[:, :, ::1] limits, double[::1] logits):
    cdef Optimizer optimizer = Optimizer(np.subtract(stops, starts).max(initial=0), design.shape[1], max_variance)
    cdef Profiler profiler = Profiler(optimizer)
    cdef LaplaceModel* model = &optimizer.model
    cdef int32_t[::1] local_groups = np.full(np.max(groups, initial=0) + 1, -1, np.int32)
    cdef Py_ssize_t table, start, contrast
    cdef double effective_count, critical_deviance
    with nogil:
        for table in range(starts.shape[0]):
            start = starts[table]
            model.row_count = stops[table] - start
            if model.row_count == 0:
                continue
            model.design = &design[start, 0]
            model.successes = &successes[start]
            model.trials = &trials[start]
            renumber_groups(model, &groups[start], &local_groups[0])
            if not profiler.fit(&gaps[table, 0], &logits[start]):
                continue

            effective_count = model.group_count
            if not profiler.is_separated:
                effective_count = min(effective_count, profiler.informative_count + between_count + 1)
            memcpy(&coefficients[table, 0], &profiler.estimate[0], model.column_count * sizeof(double))
            statistics[table, 0] = profiler.variance
            statistics[table, 1] = -profiler.minimum
            statistics[table, 2] = effective_count

            critical_deviance = quantile
            if between_count:
                critical_deviance /= compute_bartlett_factor(effective_count, between_count, 1)
                if profiler.variance > 0.999 * max_variance:
                    critical_deviance *= BOUNDED_VARIANCE_FACTOR
            statistics[table, 3] = critical_deviance
            if find_ratio:
                profiler.find_ratio_limits(critical_deviance, &limits[table, 0, 0])
            for contrast in range(contrasts.shape[1]):
                profiler.find_linear_limits(&contrasts[table, contrast, 0], critical_deviance,
                                            &limits[table, contrast + 1, 0])


cdef void renumber_groups(LaplaceModel* model, const int64_t* groups, int32_t* local_groups) noexcept nogil:
    """Number the groups of the current table from 0. `local_groups` is -1 everywhere before and after the call."""
    cdef Py_ssize_t row
    model.group_count = 0
    for row in range(model.row_count):
        if local_groups[groups[row]] < 0:
            local_groups[groups[row]] = model.group_count
            model.group_count += 1
        model.groups[row] = local_groups[groups[row]]
    for row in range(model.row_count):
        local_groups[groups[row]] = -1
