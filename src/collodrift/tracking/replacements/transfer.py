"""How much of the share that a declining pair lost another pair gained."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray, safe_divide
from collodrift.tracking.change_points import compute_step_gain
from collodrift.tracking.frequencies import PairFrequencies, WordFrequencies
from collodrift.tracking.replacements.proposals import Declines, SearchSpace

MIN_SHARE_TAKEN = 0.1
MIN_LATER_FREQUENCY = 2
MAX_EFFECTIVE_TOKENS_PER_TEXT = 3  # the tokens of one text are not independent
MAX_CLARITY = 6
FULL_BALANCE = 0.7  # the ratio of gain and loss from which they count as equal
MAX_NOVELTY_RATIO = 20
GROWTH_PSEUDOCOUNT = 2
MAX_DOUBLINGS = 3


class ShareTransfer(NamedTuple):
    """The loss of an old pair and the gain of a new pair, as shares of one total."""

    loss: FloatArray
    gain: FloatArray
    share_taken: FloatArray  # of the loss
    later_share: FloatArray  # of the new pair
    loss_z: FloatArray
    gain_z: FloatArray
    novelty: FloatArray  # the log ratio of the new pair's later and earlier share
    clarity: FloatArray  # high if loss and gain are both significant and of similar size

    def select(self, rows: Array) -> "ShareTransfer":
        return ShareTransfer._make(values[rows] for values in self)


def is_attested(space: SearchSpace, old: Declines, new: IntArray) -> BoolArray:
    """Return whether each new pair occurs after the change, and in more than one text."""
    frequencies = space.frequencies
    is_spread = (space.selection.text_count[new] >= 2) | (frequencies.reference_frequency[new] >= MIN_LATER_FREQUENCY)
    later_frequency = frequencies.by_period.sum_range(new, old.change_index, frequencies.period_count + 1)
    return is_spread & ~space.selection.is_excluded[new] & (later_frequency >= MIN_LATER_FREQUENCY)


def get_later_span(frequencies: PairFrequencies, old: Declines, new: IntArray) -> tuple[IntArray, IntArray]:
    """Return the periods after the change or, for a new pair that they lack, the column of the reference corpus."""
    is_in_corpus = frequencies.by_period.sum_range(new, old.change_index, frequencies.period_count) > 0
    return np.where(is_in_corpus, old.change_index, frequencies.period_count), frequencies.period_count + ~is_in_corpus


def measure_transfer(
    space: SearchSpace,
    old: Declines,
    new: IntArray,
    later: tuple[IntArray, IntArray],
    earlier_total: FloatArray,
    later_total: FloatArray,
) -> ShareTransfer:
    """Compare the shares of the old and the new pairs in the baseline periods and in the span `later`."""
    frequencies = space.frequencies

    def measure_step(pairs: IntArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        before = frequencies.by_period.sum_range(pairs, *old.earlier)
        after = frequencies.by_period.sum_range(pairs, *later)
        effective_tokens = MAX_EFFECTIVE_TOKENS_PER_TEXT * space.selection.text_count[pairs]
        independence = np.minimum(effective_tokens / frequencies.frequency[pairs].clip(1), 1)
        z_score = np.sqrt(2 * independence * compute_step_gain(before, earlier_total, after, later_total).clip(0))
        return before, safe_divide(before, earlier_total), safe_divide(after, later_total), z_score

    _, old_earlier_share, old_later_share, loss_z = measure_step(old.pair)
    new_before, new_earlier_share, later_share, gain_z = measure_step(new)
    loss = (old_earlier_share - old_later_share).clip(0)
    gain = (later_share - new_earlier_share).clip(0)
    balance = safe_divide(np.minimum(loss, gain), np.maximum(loss, gain))
    clarity = np.minimum(loss_z, gain_z).clip(max=MAX_CLARITY) * np.minimum(balance / FULL_BALANCE, 1)
    novelty = np.log((later_share * (earlier_total + 1) / (new_before + 0.5)).clip(1, MAX_NOVELTY_RATIO))
    return ShareTransfer(
        loss, gain, safe_divide(gain, loss).clip(max=1), later_share, loss_z, gain_z * (gain > 0), novelty, clarity
    )


def measure_growth(
    words: WordFrequencies, word_ids: Array, start_index: IntArray, change_index: IntArray
) -> FloatArray:
    """Return how many times each word's own rate doubles at `change_index`."""
    earlier_rate, later_rate = (
        (words.by_period.sum_range(word_ids, start, stop) + GROWTH_PSEUDOCOUNT) / words.count_words(start, stop)
        for start, stop in ((start_index, change_index), (change_index, words.period_count))
    )
    return np.log2(later_rate / earlier_rate).clip(-MAX_DOUBLINGS, MAX_DOUBLINGS)
