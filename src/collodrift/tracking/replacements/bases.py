"""Propose pairs with another base, for a base that declines."""

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray, join_sorted
from collodrift.tracking.change_points import find_rate_changes
from collodrift.tracking.frequencies import WordFrequencies
from collodrift.tracking.models import compute_log_odds, convert_to_probability
from collodrift.tracking.replacements.proposals import (
    Candidates,
    Declines,
    SearchSpace,
    exclude_contrasts,
    propose_pairs,
)
from collodrift.tracking.replacements.transfer import (
    MIN_SHARE_TAKEN,
    get_later_span,
    is_attested,
    measure_growth,
    measure_transfer,
)
from collodrift.tracking.usage import compute_context_cosines, compute_syntax_distances

NEIGHBOR_COUNT = 8
MIN_GROWTH_GAIN = 2  # G²/2
MAX_SUCCESSION = 2
MAX_SCALED_COSINE = 2
MAX_BASE_FREQUENCY = 100


def propose_bases(space: SearchSpace, declines: Declines) -> pl.DataFrame:
    """Score the candidates of `find_base_candidates`."""
    pairs = space.frequencies.pairs
    old, new, features = find_base_candidates(space, declines)
    return propose_pairs(
        space.frequencies,
        old,
        new,
        convert_to_probability(compute_log_odds("base", features)),
        share_taken=features["share_taken"],
        base_similarity=space.bases.vectors.compute_cosines(pairs.base[old.pair], pairs.base[new]),
        collocate_similarity=space.collocates.vectors.compute_cosines(
            pairs.collocate_word[old.pair], pairs.collocate_word[new]
        ),
        syntax=np.exp(-features["syntax_distance"]),
        context=features["context_cosine"],
    )


def find_base_candidates(space: SearchSpace, declines: Declines) -> Candidates:
    """Find the pairs that have a similar, growing base, and the same collocate or a similar, growing one."""
    frequencies = space.frequencies
    pairs = frequencies.pairs
    old, new = _find_similar_pairs(space, declines)
    later = get_later_span(frequencies, old, new)
    transfer = measure_transfer(
        space, old, new, later, frequencies.count_tokens(*old.earlier), frequencies.count_tokens(*later)
    )
    rows = np.flatnonzero(transfer.share_taken >= MIN_SHARE_TAKEN)
    old = old.select(rows)
    new = new[rows]
    transfer = transfer.select(rows)

    def measure_succession(word_ids: Array) -> FloatArray:
        """Return the lesser of the old word's decline and the new word's growth, in doublings."""
        old_growth, new_growth = (
            measure_growth(frequencies.words, word_ids[pair], *old.earlier) for pair in (old.pair, new)
        )
        return np.minimum(-old_growth, new_growth + 0.5).clip(-MAX_SUCCESSION, MAX_SUCCESSION)

    collocate_differs = pairs.collocate_word[old.pair] != pairs.collocate_word[new]
    base_frequencies = [space.bases.frequency[pairs.base[ids]] for ids in (old.pair, new)]
    features = {
        "log_share_taken": np.log(transfer.share_taken),
        "clarity": transfer.clarity,
        "scaled_cosine": space.bases.compute_scaled_cosines(pairs.base[old.pair], pairs.base[new]).clip(
            max=MAX_SCALED_COSINE
        ),
        "base_succession": measure_succession(pairs.base),
        # The vectors of rare words are near each other by chance.
        "log_base_frequency": np.log(np.minimum(*base_frequencies).clip(max=MAX_BASE_FREQUENCY)),
        "collocate_differs": collocate_differs,
        "collocate_succession": collocate_differs * measure_succession(pairs.collocate_word),
        "syntax_distance": compute_syntax_distances(space.usage, old.pair, new),
        "context_cosine": compute_context_cosines(space.usage, old.pair, new, space.context_vectors),
    }
    return exclude_contrasts(frequencies, Candidates(old, new, features | {"share_taken": transfer.share_taken}))


def _find_similar_pairs(space: SearchSpace, declines: Declines) -> tuple[Declines, IntArray]:
    pairs = space.frequencies.pairs
    words = space.frequencies.words
    old = declines.select(measure_growth(words, pairs.base[declines.pair], *declines.earlier) < -1)
    base_rows, bases, _ = space.bases.find_neighbors(
        pairs.base[old.pair], NEIGHBOR_COUNT, _find_growing(words, space.bases.words)
    )
    collocate_rows, collocates, _ = space.collocates.find_neighbors(
        pairs.collocate_word[old.pair], NEIGHBOR_COUNT, _find_growing(words, space.collocates.words)
    )
    base_index, collocate_index = join_sorted(collocate_rows, base_rows)
    base_index = np.concatenate([np.arange(len(bases)), base_index])
    new = pairs.find_pairs(
        bases[base_index], np.concatenate([pairs.collocate[old.pair[base_rows]], collocates[collocate_index]])
    )
    old = old.select(base_rows[base_index][new >= 0])
    new = new[new >= 0]
    keep_mask = is_attested(space, old, new)
    return old.select(keep_mask), new[keep_mask]


def _find_growing(words: WordFrequencies, word_ids: IntArray) -> BoolArray:
    """Return a mask over the vocabulary of those `word_ids` whose rate at least doubles at some time."""
    cut, gain, _ = find_rate_changes(words.by_period.to_dense(word_ids)[:, :-1], words.period_sizes)
    is_growing = np.zeros(len(words.vocabulary), bool)
    is_growing[word_ids] = (gain > MIN_GROWTH_GAIN) & (measure_growth(words, word_ids, np.zeros_like(cut), cut) > 1)
    return is_growing
