"""Check whether a pair's two lemmas go on occurring together under another tag or arc, or side by side."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import BoolArray, FloatArray, IntArray, factorize, safe_divide
from collodrift.counting.cooccurrences import count_cooccurrences
from collodrift.counting.data import CountData
from collodrift.tracking.change_points import ChangePoints
from collodrift.tracking.frequencies import PairFrequencies

MIN_CONTINUING_COUNT = 2
MIN_CONTINUING_RATE = 0.03  # relative to the pair's rate where it is attested
MIN_EXPLAINING_COUNT = 3
MAX_REMAINING_RATIO = 3  # of the two rates, when all parses are counted
MAX_REMAINING_EFFECT = 0.5  # the share of the pair's log effect that may remain when all parses are counted
MIN_COMPENSATED_SHARE = 0.5
MIN_STEP_RATIO = 2  # a smaller step of the rate is a change of the share, on which other parses have no bearing
MIN_EXCESS_Z = 1.5
MIN_OUTNUMBERING_RATIO = 2


class OtherParses(NamedTuple):
    """Masks over pairs."""

    precede: BoolArray  # the pair's first period
    follow: BoolArray  # its last period
    explain_change: BoolArray


def find_other_parses(
    counts: CountData, frequencies: PairFrequencies, pairs: IntArray, change_points: ChangePoints
) -> OtherParses:
    """Compare each pair with the co-occurrences of its lemmas that the relation does not count."""
    all_pairs = frequencies.pairs
    words = frequencies.words
    end = frequencies.period_count
    pair_counts = frequencies.by_period.to_dense(pairs)[:, :end]
    counted = pair_counts
    if (all_pairs.collocate != all_pairs.collocate_word).any():  # another preposition is no other parse
        first_pairs, group_index = factorize(all_pairs.base, all_pairs.collocate_word)
        counted = frequencies.by_period.sum_rows(group_index, len(first_pairs)).to_dense(group_index[pairs])[:, :end]
    lemmas = (words.corpus_ids[ids[pairs]] for ids in (all_pairs.base, all_pairs.collocate_word))
    other_counts = (count_cooccurrences(counts, *lemmas) - counted).clip(min=0)
    pair_sums, other_sums = (np.pad(table, ((0, 0), (1, 0))).cumsum(axis=1) for table in (pair_counts, other_counts))
    rows = np.arange(len(pairs))

    def sum_span(sums: FloatArray, start: IntArray | int, stop: IntArray | int) -> FloatArray:
        return sums[rows, stop] - sums[rows, start]

    def continue_outside(
        inside: tuple[IntArray | int, IntArray | int], outside: tuple[IntArray | int, IntArray | int]
    ) -> BoolArray:
        expected = safe_divide(sum_span(pair_sums, *inside), words.count_words(*inside)) * words.count_words(*outside)
        return sum_span(other_sums, *outside) >= np.maximum(MIN_CONTINUING_COUNT, MIN_CONTINUING_RATE * expected)

    first_period = frequencies.first_period[pairs].clip(max=end)
    stop_period = (frequencies.last_period[pairs] + 1).clip(max=end)
    start, cut = change_points.last_step
    sides = (start, cut), (cut, end)
    return OtherParses(
        continue_outside((first_period, end), (0, first_period)),
        continue_outside((0, stop_period), (stop_period, end)),
        _explain_steps(
            np.array([sum_span(pair_sums, *side) for side in sides]),
            np.array([sum_span(other_sums, *side) for side in sides]),
            np.array([words.count_words(*side) for side in sides]),
        ),
    )


def _explain_steps(pair_counts: FloatArray, other_counts: FloatArray, sizes: FloatArray) -> BoolArray:
    """Return whether the other parses explain each step. The arguments are (before, after) × pairs.

    They do if little of the step remains when they are counted, and they either outnumber the pair or make up for it.
    """
    order = np.argsort(pair_counts / sizes, axis=0, kind="stable")  # the side where the pair is rarer comes first
    pair_counts, other_counts, sizes = (
        np.take_along_axis(table, order, 0) for table in (pair_counts, other_counts, sizes)
    )
    size_ratio = sizes[0] / sizes[1]
    pair_effect, total_effect = (
        np.log(size_ratio * (counts[1] + 0.5) / (counts[0] + 0.5))
        for counts in (pair_counts, pair_counts + other_counts)
    )
    deficit = size_ratio * pair_counts[1] - pair_counts[0]
    excess = other_counts[0] - size_ratio * other_counts[1]
    is_compensated = excess >= np.maximum(MIN_COMPENSATED_SHARE * deficit, MIN_EXCESS_Z * np.sqrt(other_counts[0]))
    return (
        (other_counts[0] >= MIN_EXPLAINING_COUNT)
        & (pair_effect >= np.log(MIN_STEP_RATIO))
        & (total_effect < np.minimum(MAX_REMAINING_EFFECT * pair_effect, np.log(MAX_REMAINING_RATIO)))
        & (is_compensated | (other_counts[1] > MIN_OUTNUMBERING_RATIO * pair_counts[1]))
    )
