"""Give each pair its type of change, its time and its cause."""

import enum
from dataclasses import dataclass, replace

import numpy as np

from collodrift._arrays import BoolArray, FloatArray, IntArray, safe_divide
from collodrift.tracking.absence import bound_absence_rates
from collodrift.tracking.change_points import ChangePoints
from collodrift.tracking.evidence import Evidence
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.tracking.other_parses import OtherParses
from collodrift.tracking.permutation_test import STRONG_Q, WEAK_Q
from collodrift.tracking.unit_counts import UnitCounts

MAX_ABSENCE_BOUND = 0.1  # of a lost or emerged pair's rate where it is absent, relative to its rate where it occurs


class ChangeType(enum.IntEnum):
    """The seven types of Garcia and García-Salido (2019) under their numbers, and those that the evidence adds."""

    BOTH_LOST, BASE_LOST, COLLOCATE_LOST, COMBINATION_LOST, INCREASE, DECREASE, STABLE = range(1, 8)
    EMERGED, RISE_FALL, RESPELLED, UNDETERMINED = range(8, 12)


class Grade(enum.IntEnum):
    STRONG, WEAK, INSUFFICIENT = range(3)


class Cause(enum.IntEnum):
    CHOICE, TOPIC, UNCLEAR = range(3)


@dataclass(frozen=True, eq=False)
class Classification:
    """Arrays over the candidates. An index is the first period after the change, or -1 where there is none."""

    type: IntArray
    paper_type: IntArray
    change_index: IntArray
    fall_index: IntArray
    cause: IntArray
    absence_bound: FloatArray  # NaN unless the pair changed and is absent before or after


def classify_changes(
    counts: UnitCounts,
    pairs: IntArray,
    change_points: ChangePoints,
    evidence: Evidence,
    is_respelled: BoolArray,
    other_parses: OtherParses,
) -> Classification:
    """Type the pairs with at least weak evidence by their change points. The others are stable or undetermined."""
    frequencies = counts.frequencies
    is_changed = evidence.q <= WEAK_Q
    paper_type = assign_paper_types(frequencies, pairs)
    first_period = frequencies.first_period[pairs]
    is_rising = change_points.is_rate_rising
    has_absence = np.where(
        is_rising, (first_period > 0) & ~other_parses.precede, is_lost(paper_type) & ~other_parses.follow
    )
    rows = np.flatnonzero(is_changed & has_absence & ~change_points.is_peak & ~is_respelled)
    absence_bound = np.full(len(pairs), np.nan)
    start = np.where(is_rising, first_period, 0)[rows]
    stop = np.where(is_rising, frequencies.period_count, frequencies.last_period[pairs] + 1)[rows]
    absence_bound[rows] = bound_absence_rates(counts, pairs[rows], start, stop)
    is_absent = absence_bound <= MAX_ABSENCE_BOUND
    rules: list[tuple[BoolArray, IntArray | int]] = [
        (~is_changed & change_points.rate.is_within_double, ChangeType.STABLE),
        (~is_changed, ChangeType.UNDETERMINED),
        (is_respelled, ChangeType.RESPELLED),
        (change_points.is_peak, ChangeType.RISE_FALL),
        (~is_rising & is_absent, paper_type),
        (~is_rising, ChangeType.DECREASE),
        (is_absent, ChangeType.EMERGED),
    ]
    change_type = np.select([applies for applies, _ in rules], [value for _, value in rules], ChangeType.INCREASE)
    # If the rate moved and the share did not, it was the frequency of the base that changed.
    is_topical = change_points.share.is_within_double & (change_points.rate.low * change_points.rate.high > 0)
    cause = np.select(
        [is_changed & (evidence.q_choice <= STRONG_Q), is_changed & is_topical],
        [Cause.CHOICE, Cause.TOPIC],
        Cause.UNCLEAR,
    )
    # Periods without the base leave the cut open, but a rise cannot precede the first occurrence.
    change_index = np.where(
        change_points.is_rising, np.maximum(change_points.change_index, first_period), change_points.change_index
    )
    fall_index = np.where(is_changed & change_points.is_peak, change_points.fall_index, -1)
    return Classification(
        change_type, paper_type, np.where(is_changed, change_index, -1), fall_index, cause, absence_bound
    )


def apply_paper_rule(frequencies: PairFrequencies, pairs: IntArray, classification: Classification) -> Classification:
    """Replace the type and the time of each change with those of the paper's rule."""
    change_index = np.where(is_lost(classification.paper_type), frequencies.last_period[pairs] + 1, -1)
    return replace(
        classification, type=classification.paper_type, change_index=change_index, fall_index=np.full(len(pairs), -1)
    )


def is_lost(change_types: IntArray) -> BoolArray:
    return change_types <= ChangeType.COMBINATION_LOST


def assign_paper_types(frequencies: PairFrequencies, pairs: IntArray) -> IntArray:
    """Apply section 4.4 of the paper: types 1 to 4 for a pair that ends before the last period, else 5 to 7."""
    last_period = frequencies.last_period[pairs]
    has_base, has_collocate = (
        frequencies.words.by_period.sum_range(words[pairs], last_period + 1, frequencies.period_count + 1) > 0
        for words in (frequencies.pairs.base, frequencies.pairs.collocate_word)
    )
    types = ChangeType.BOTH_LOST + has_collocate + 2 * has_base.astype(np.int64)
    is_in_use = (last_period == frequencies.period_count - 1) | (frequencies.reference_frequency[pairs] > 0)
    types[is_in_use] = _classify_trends(frequencies, pairs[is_in_use])
    return types


def _classify_trends(frequencies: PairFrequencies, pairs: IntArray) -> IntArray:
    """Test whether a line through the ratios, from the pair's first period on, moves by more than half their mean."""
    row_index, cells = frequencies.by_period.find_cells(pairs)
    period = frequencies.by_period.columns[cells]
    ratios = frequencies.by_period.counts[cells] / frequencies.totals[period] * (period < frequencies.period_count)
    span = frequencies.period_count - frequencies.first_period[pairs].astype(np.float64)
    centered_period = period - (frequencies.period_count - (span[row_index] + 1) / 2)
    slope = safe_divide(np.bincount(row_index, ratios * centered_period, len(pairs)), span * (span**2 - 1) / 12)
    movement = slope * (span - 1)
    bound = np.bincount(row_index, ratios, len(pairs)) / span / 2 * (1 + 1e-9)
    return np.select(
        [movement > bound, movement < -bound], [ChangeType.INCREASE, ChangeType.DECREASE], ChangeType.STABLE
    )
