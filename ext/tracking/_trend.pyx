"""Kernels of the permutation test. _trend.pyi documents the interface."""

from libc.math cimport log
from libc.stdint cimport int16_t, int32_t, int64_t, intptr_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

import numpy as np

cdef extern from "trend.h" nogil:
    ctypedef struct TrendTables:
        intptr_t stage_count, width
        float* observed
        float* expected
        float* early_fit
        float* late_fit
        float* log_expected
        float* scratch

    void add_unit(float*, const int32_t*, intptr_t, float)
    void finish_expected(const TrendTables*)
    void compute_statistic(const TrendTables*, const float*, float, float*)

cdef enum:  # the fields of change_points.Moments
    OBSERVED, EXPECTED, OBSERVED_SQUARES, PRODUCTS, EXPECTED_SQUARES, POISSON_VARIANCE, UNIT_COUNT, MOMENT_COUNT


cdef class ExpectedCounts:
    """The count of a pair that each unit would have at the pair's rate in the unit's stratum."""

    cdef const int64_t[::1] pair_starts, total_starts
    cdef const int32_t[::1] pair_units, pair_counts, total_units, total_counts, stratum
    cdef double[::1] by_unit, stratum_counts, previous_counts, stratum_totals
    cdef int64_t total_row

    def __cinit__(self, counts, totals, stratum):
        self.pair_starts, self.pair_units, self.pair_counts = counts.row_starts, counts.columns, counts.counts
        self.total_starts, self.total_units, self.total_counts = totals.row_starts, totals.columns, totals.counts
        self.stratum = stratum
        self.by_unit = np.zeros(len(stratum))
        self.stratum_counts, self.previous_counts, self.stratum_totals = np.zeros((3, stratum.max() + 1))
        self.total_row = -1

    cdef bint update(self, int64_t pair, int64_t total_row) noexcept nogil:
        """Compute `by_unit` for a pair. Returns False if it is the same as for the previous pair."""
        cdef Py_ssize_t cell, index, unit
        cdef bint is_same = total_row == self.total_row
        self.total_row = total_row
        self.stratum_counts[:] = 0
        for cell in range(self.pair_starts[pair], self.pair_starts[pair + 1]):
            self.stratum_counts[self.stratum[self.pair_units[cell]]] += self.pair_counts[cell]
        for index in range(self.stratum_counts.shape[0]):
            is_same &= self.stratum_counts[index] == self.previous_counts[index]
            self.previous_counts[index] = self.stratum_counts[index]
        if is_same:
            return False
        self.stratum_totals[:] = 0
        for cell in range(self.total_starts[total_row], self.total_starts[total_row + 1]):
            self.stratum_totals[self.stratum[self.total_units[cell]]] += self.total_counts[cell]
        for cell in range(self.total_starts[total_row], self.total_starts[total_row + 1]):
            unit = self.total_units[cell]
            index = self.stratum[unit]
            self.by_unit[unit] = self.total_counts[cell] * self.stratum_counts[index] / self.stratum_totals[index]
        return True


def compute_statistics(const int64_t[::1] pairs, const int64_t[::1] total_rows, counts, totals, stratum, stages,
                       const float[::1] cut_weights, float peak_weight, int min_peak_units):
    cdef ExpectedCounts expected = ExpectedCounts(counts, totals, stratum)
    cdef Py_ssize_t width = stages.shape[1], stage_count = int(stages.max()) + 1, index, cell, unit, unit_count, row
    cdef const int32_t[:, ::1] offsets = (stages.astype(np.int32) + 1) * np.int32(width) + np.arange(width, dtype=np.int32)
    cdef float[:, :, ::1] memory = np.zeros((stage_count + 6, stage_count + 1, width), np.float32)
    cdef TrendTables tables = TrendTables(
        stage_count, width, &memory[0, 0, 0], &memory[1, 0, 0], &memory[2, 0, 0], &memory[3, 0, 0], &memory[5, 0, 0],
        &memory[4, 0, 0])
    cdef size_t table_size = (stage_count + 1) * width * sizeof(float)
    statistics = np.zeros((pairs.shape[0], width), np.float32)
    cdef float[:, ::1] output = statistics
    cdef double count
    with nogil:
        for index in range(pairs.shape[0]):
            row = total_rows[index]
            if expected.update(pairs[index], row):
                memset(tables.expected, 0, table_size)
                for cell in range(expected.total_starts[row], expected.total_starts[row + 1]):
                    unit = expected.total_units[cell]
                    count = expected.by_unit[unit]
                    if count > 0:
                        add_unit(tables.expected, &offsets[unit, 0], width, <float> (count / (1 + count)))
                finish_expected(&tables)
            row = pairs[index]
            memset(tables.observed, 0, table_size)
            for cell in range(expected.pair_starts[row], expected.pair_starts[row + 1]):
                unit = expected.pair_units[cell]
                count = expected.pair_counts[cell] * (1 / (1 + expected.by_unit[unit]))
                add_unit(tables.observed, &offsets[unit, 0], width, <float> count)
            unit_count = expected.pair_starts[row + 1] - expected.pair_starts[row]
            compute_statistic(&tables, &cut_weights[0], peak_weight if unit_count >= min_peak_units else 0, &output[index, 0])
    return statistics


def compute_cumulative_moments(const int64_t[::1] pairs, const int64_t[::1] total_rows, counts, totals, stratum,
                               const int32_t[::1] period, Py_ssize_t period_count):
    cdef ExpectedCounts expected = ExpectedCounts(counts, totals, stratum)
    moments = np.empty((pairs.shape[0], period_count + 1, MOMENT_COUNT))
    cdef double[:, :, ::1] output = moments
    cdef double[:, ::1] expected_moments = np.zeros((period_count + 1, MOMENT_COUNT))
    cdef Py_ssize_t index, cell, unit, row, boundary, moment
    cdef double weight, damped
    cdef double* sums
    with nogil:
        for index in range(pairs.shape[0]):
            row = total_rows[index]
            if expected.update(pairs[index], row):
                expected_moments[:, :] = 0
                for cell in range(expected.total_starts[row], expected.total_starts[row + 1]):
                    unit = expected.total_units[cell]
                    damped = expected.by_unit[unit] / (1 + expected.by_unit[unit])
                    sums = &expected_moments[period[unit] + 1, 0]
                    sums[EXPECTED] += damped
                    sums[EXPECTED_SQUARES] += damped * damped
                    sums[POISSON_VARIANCE] += damped * (1 - damped)
                    sums[UNIT_COUNT] += damped > 0
            memcpy(&output[index, 0, 0], &expected_moments[0, 0], (period_count + 1) * MOMENT_COUNT * sizeof(double))
            row = pairs[index]
            for cell in range(expected.pair_starts[row], expected.pair_starts[row + 1]):
                unit = expected.pair_units[cell]
                weight = 1 / (1 + expected.by_unit[unit])
                damped = expected.pair_counts[cell] * weight
                sums = &output[index, period[unit] + 1, 0]
                sums[OBSERVED] += damped
                sums[OBSERVED_SQUARES] += damped * damped
                sums[PRODUCTS] += damped * expected.by_unit[unit] * weight
            for boundary in range(1, period_count + 1):
                for moment in range(MOMENT_COUNT):
                    output[index, boundary, moment] += output[index, boundary - 1, moment]
    return moments


cdef inline double compute_fit(double observed, double expected) noexcept nogil:
    return observed * log(max(observed, 1e-12) / max(expected, 1e-12)) if observed else 0


def find_best_cuts(const double[:, :] observed, const double[:, :] expected, const int64_t[:] starts, const int64_t[:] stops):
    cdef Py_ssize_t row_count = observed.shape[0], row, cut
    cuts, gains, rises = np.ones(row_count, np.int64), np.zeros(row_count), np.zeros(row_count, bool)
    cdef int64_t[::1] best_cut = cuts
    cdef double[::1] best_gain = gains
    cdef uint8_t[::1] is_rising = rises.view(np.uint8)
    cdef double before, after, expected_before, expected_after, null_fit, gain, max_gain
    with nogil:
        for row in range(row_count):
            max_gain = -1
            null_fit = compute_fit(
                observed[row, stops[row]] - observed[row, starts[row]], expected[row, stops[row]] - expected[row, starts[row]])
            for cut in range(starts[row] + 1, stops[row]):
                before = observed[row, cut] - observed[row, starts[row]]
                after = observed[row, stops[row]] - observed[row, cut]
                expected_before = expected[row, cut] - expected[row, starts[row]]
                expected_after = expected[row, stops[row]] - expected[row, cut]
                gain = compute_fit(before, expected_before) + compute_fit(after, expected_after) - null_fit
                if gain > max_gain + 1e-9:
                    max_gain = gain
                    best_cut[row] = cut
                    best_gain[row] = max(gain, 0)
                    is_rising[row] = after * expected_before > before * expected_after + 1e-9
    return cuts, gains, rises


def add_exchange_bonus(int16_t[:, ::1] scores, const int64_t[::1] group_starts, const int32_t[::1] thresholds,
                       int max_ratio):
    cdef Py_ssize_t width = scores.shape[1], group, row, column
    cdef int16_t[:, ::1] scratch = np.empty((4, width), np.int16)
    cdef int16_t* rise = &scratch[0, 0]
    cdef int16_t* fall = &scratch[1, 0]
    cdef int16_t* rise_bonus = &scratch[2, 0]
    cdef int16_t* fall_bonus = &scratch[3, 0]
    cdef int16_t* values
    cdef int32_t rise_excess, fall_excess
    with nogil:
        for group in range(group_starts.shape[0] - 1):
            if group_starts[group + 1] - group_starts[group] < 2:
                continue
            memcpy(rise, &scores[group_starts[group], 0], 2 * width)
            memcpy(fall, rise, 2 * width)
            for row in range(group_starts[group] + 1, group_starts[group + 1]):
                values = &scores[row, 0]
                for column in range(width):
                    rise[column] = max(rise[column], values[column])
                    fall[column] = min(fall[column], values[column])
            for column in range(width):
                rise_excess = max(rise[column] - thresholds[group], 0)
                fall_excess = max(-fall[column] - thresholds[group], 0)
                rise_bonus[column] = <int16_t> min(fall_excess, max_ratio * rise_excess)
                fall_bonus[column] = <int16_t> min(rise_excess, max_ratio * fall_excess)
            for row in range(group_starts[group], group_starts[group + 1]):
                values = &scores[row, 0]
                for column in range(width):
                    values[column] += (
                        rise_bonus[column] * (values[column] == rise[column])
                        - fall_bonus[column] * (values[column] == fall[column]))


def count_below_null_median(const int16_t[:, ::1] scores, Py_ssize_t graded_count, Py_ssize_t null_start,
                            const uint8_t[::1] classes, int64_t[:, ::1] counts_out):
    cdef Py_ssize_t null_count = scores.shape[1] - null_start, row, column, index
    cdef int16_t[::1] magnitudes = np.empty(null_count, np.int16)
    cdef int16_t limit, smaller_count
    with nogil:
        for row in range(scores.shape[0]):
            for index in range(null_count):
                magnitudes[index] = abs(scores[row, null_start + index])
            for column in range(graded_count):
                limit = abs(scores[row, column]) - 1
                smaller_count = 0
                for index in range(null_count):
                    smaller_count += magnitudes[index] < limit
                counts_out[column, classes[row]] += smaller_count <= null_count // 2


def count_null_scores(const int16_t[:, ::1] scores, Py_ssize_t null_start, const int16_t[::1] priors,
                      const int16_t[:, :] trends, const uint8_t[::1] classes, int min_score, int64_t[:, :, ::1] histograms):
    cdef Py_ssize_t row, column, index, entry_count, top = histograms.shape[2] - 1
    cdef int16_t[::1] entries = np.empty(scores.shape[1] + 1, np.int16)
    cdef int max_trend, trend, prior, value
    cdef int64_t* histogram
    with nogil:
        for row in range(scores.shape[0]):
            prior = priors[row]
            max_trend = 0
            for column in range(trends.shape[1]):
                max_trend = max(max_trend, abs(trends[row, column]))
            entry_count = 0
            for index in range(null_start, scores.shape[1]):
                entries[entry_count] = scores[row, index]
                entry_count += abs(scores[row, index]) + prior + max_trend + 1 >= min_score
            for column in range(trends.shape[1]):
                trend = trends[row, column]
                histogram = &histograms[column, classes[row], 0]
                for index in range(entry_count):
                    value = entries[index]
                    histogram[min(max(abs(value) + prior + ((value > 0) - (value < 0)) * trend + 1, 0), top)] += 1
