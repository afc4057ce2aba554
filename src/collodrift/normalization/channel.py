"""The channel: the probability that a modern string was written as a historical one, between two given characters."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from collodrift._arrays import Array, FloatArray, Int32Array, IntArray, expand_ranges, find_indices, pack_keys
from collodrift.normalization._edit_search import MAX_EDIT_LENGTH, SYMBOL_COUNT, EditCosts
from collodrift.normalization.alphabet import Alphabet, EncodedWords
from collodrift.normalization.languages import SeedRule

SINGLE_EDIT_COUNT = SYMBOL_COUNT**2
SPLIT_EDIT = 0
# The prior probabilities of edits that no seed rule names.
SUBSTITUTION_PRIOR = 3e-5
INSERTION_PRIOR = 3e-6
DELETION_PRIOR = 1e-4
SPLIT_PRIOR = 3e-3
ACCENT_DELETION_PRIOR = 0.03
ACCENT_INSERTION_PRIOR = 1e-4
DOUBLING_PRIOR = 2e-3
COMPATIBILITY_PRIOR = 0.1
PRIOR_SITE_COUNT = 100.0  # the number of observed sites that weigh as much as an edit's prior
COUNT_DISCOUNT = 0.7  # keeps an edit from being learnt from the one word that it explains
CONTEXT_PSEUDO_COUNT = 1.0
FACTOR_EXPONENT = 0.8  # the two contexts are not independent
MIN_MERGE_COUNT = 3.5


class Alignments(NamedTuple):
    """Historical words, each with a sequence of edits that explains it and the weight of that explanation."""

    words: EncodedWords
    edits: Int32Array  # of shape (word_count, MAX_EDIT_COUNT), padded with -1
    positions: Int32Array
    weights: FloatArray


class _Events(NamedTuple):
    """Weighted occurrences of edits or of strings, with the historical symbols around them."""

    keys: IntArray
    left: Array
    right: Array
    weights: FloatArray


@dataclass(frozen=True)
class Channel:
    """The probability of an edit is `rates[edit] * left_factors[before, edit] * right_factors[after, edit]`.

    A rate is relative to the edit's sites, which are the occurrences of its modern side.
    """

    keys: IntArray  # the historical side in the high half and the modern side in the low half, in the kernel's order
    priors: FloatArray
    rates: FloatArray
    left_factors: FloatArray
    right_factors: FloatArray
    counts_per_symbol: FloatArray  # how often each edit is expected in a list of forms, relative to its size

    @classmethod
    def from_seeds(cls, alphabet: Alphabet, seeds: Sequence[SeedRule]) -> Self:
        """Start from the seed rules, and from rules for accents and doubled letters that apply to any language."""
        historical, modern = np.divmod(np.arange(SINGLE_EDIT_COUNT), SYMBOL_COUNT)
        single_keys = pack_keys(historical, modern)
        single_priors = np.select([historical == 0, modern == 0], [DELETION_PRIOR, INSERTION_PRIOR], SUBSTITUTION_PRIOR)
        single_priors[SPLIT_EDIT] = SPLIT_PRIOR
        prior_by_key = dict(zip(single_keys.tolist(), single_priors.tolist(), strict=True))
        for rule in (*_iter_generic_rules(alphabet), *seeds):
            historical_side = alphabet.pack(rule.historical)
            modern_side = alphabet.pack(rule.modern)
            if historical_side is not None and modern_side is not None:
                prior_by_key[historical_side << 32 | modern_side] = rule.probability
        keys = list(prior_by_key)
        keys[SINGLE_EDIT_COUNT:] = sorted(keys[SINGLE_EDIT_COUNT:])
        priors = np.array([prior_by_key[key] for key in keys])
        factors = np.ones((SYMBOL_COUNT, len(keys)))
        return cls(np.array(keys), priors, priors, factors, factors, np.zeros(len(keys)))

    @cached_property
    def costs(self) -> EditCosts:
        """The channel in the form that the kernel reads."""
        left_costs = -np.log((self.rates * self.left_factors).astype(np.float32))
        right_costs = -np.log(self.right_factors.astype(np.float32))
        return EditCosts(left_costs, right_costs, (self.keys >> 32).astype(np.uint32), self.keys.astype(np.uint32))

    def reestimate(self, samples: Sequence[tuple[EncodedWords, FloatArray]], paths: Sequence[Alignments]) -> Self:
        """Estimate the probabilities from weighted historical words and their alignments: the M step of EM.

        Two adjacent edits that occur together repeatedly become one multi-character edit.
        """
        events = _concatenate([_list_edit_events(self.keys, alignments) for alignments in paths])
        merges = _concatenate([_list_merged_events(self.keys, alignments) for alignments in paths])
        merged_keys, merge_indices = np.unique(merges.keys, return_inverse=True)
        merged_keys = merged_keys[np.bincount(merge_indices, merges.weights) >= MIN_MERGE_COUNT]
        merged_keys = np.setdiff1d(merged_keys, self.keys[:SINGLE_EDIT_COUNT])
        keys = np.concatenate([self.keys[:SINGLE_EDIT_COUNT], np.union1d(self.keys[SINGLE_EDIT_COUNT:], merged_keys)])
        priors = np.full(len(keys), INSERTION_PRIOR / 100)
        priors[_find_keys(keys, self.keys)] = self.priors

        left_counts, right_counts = _count_by_context(keys, _concatenate([events, merges]))
        strings, string_indices = np.unique(keys & 0xFFFFFFFF, return_inverse=True)
        left_sites, right_sites = (
            np.maximum(sites[:, string_indices], counts)
            for sites, counts in zip(_count_sites(strings, samples, events), (left_counts, right_counts), strict=True)
        )
        counts = np.maximum(left_counts.sum(0) - COUNT_DISCOUNT, 0)
        rates = (counts + PRIOR_SITE_COUNT * priors) / (left_sites.sum(0) + PRIOR_SITE_COUNT)
        rates = np.maximum(rates, np.minimum(priors, SUBSTITUTION_PRIOR))
        left_factors = _estimate_factors(left_counts, rates * left_sites)
        right_factors = _estimate_factors(right_counts, rates * right_sites)
        symbol_count = max(left_sites[:, SPLIT_EDIT].sum(), 1)
        return type(self)(keys, priors, rates, left_factors, right_factors, rates * left_sites.sum(0) / symbol_count)


def _iter_generic_rules(alphabet: Alphabet) -> Iterator[SeedRule]:
    for character in alphabet.characters[1:]:
        if unicodedata.combining(character):
            yield SeedRule("", character, ACCENT_DELETION_PRIOR)
            yield SeedRule(character, "", ACCENT_INSERTION_PRIOR)
        elif character.isalpha():
            yield SeedRule(2 * character, character, DOUBLING_PRIOR)
            yield SeedRule(character, 2 * character, DOUBLING_PRIOR)
        equivalent = unicodedata.normalize("NFKD", character)  # as for the long s and for ligatures
        if equivalent != character:
            yield SeedRule(character, equivalent, COMPATIBILITY_PRIOR)


def _estimate_factors(counts: FloatArray, expected_counts: FloatArray) -> FloatArray:
    """Return the smoothed ratio of the observed to the expected count."""
    counts = np.maximum(counts - COUNT_DISCOUNT, np.minimum(counts, expected_counts))
    return ((counts + CONTEXT_PSEUDO_COUNT) / (expected_counts + CONTEXT_PSEUDO_COUNT)) ** FACTOR_EXPONENT


def _get_lengths(packed_strings: IntArray) -> IntArray:
    return np.searchsorted(256 ** np.arange(MAX_EDIT_LENGTH), packed_strings, "right")


def _find_keys(keys: IntArray, queries: IntArray) -> IntArray:
    order = np.argsort(keys)
    indices = find_indices(keys[order], queries)
    return np.where(indices >= 0, order[indices], -1)


def _concatenate(events: Sequence[_Events]) -> _Events:
    return _Events(*map(np.concatenate, zip(*events, strict=True)))


def _make_events(keys: IntArray, alignments: Alignments, rows: IntArray, slots: IntArray) -> _Events:
    offsets = alignments.words.starts[rows] + alignments.positions[rows, slots]
    symbols = alignments.words.symbols
    return _Events(keys, symbols[offsets - 1], symbols[offsets + _get_lengths(keys >> 32)], alignments.weights[rows])


def _list_edit_events(keys: IntArray, alignments: Alignments) -> _Events:
    rows, slots = np.nonzero(alignments.edits >= 0)
    return _make_events(keys[alignments.edits[rows, slots]], alignments, rows, slots)


def _list_merged_events(keys: IntArray, alignments: Alignments) -> _Events:
    """List each pair of adjacent edits as one edit."""
    rows, slots = np.nonzero((alignments.edits[:, :-1] > SPLIT_EDIT) & (alignments.edits[:, 1:] > SPLIT_EDIT))
    first_keys = keys[alignments.edits[rows, slots]]
    second_keys = keys[alignments.edits[rows, slots + 1]]
    distances = alignments.positions[rows, slots + 1] - alignments.positions[rows, slots]
    is_mergeable = distances == _get_lengths(first_keys >> 32)
    sides = []
    for shift in (32, 0):
        first, second = (edit_keys >> shift & 0xFFFFFFFF for edit_keys in (first_keys, second_keys))
        is_mergeable &= _get_lengths(first) + _get_lengths(second) <= MAX_EDIT_LENGTH
        sides.append(first | second << 8 * _get_lengths(first))
    is_mergeable &= (sides[0] != sides[1]) & ((sides[0] | sides[1]) >= 256)
    return _make_events(pack_keys(*sides)[is_mergeable], alignments, rows[is_mergeable], slots[is_mergeable])


def _count_by_context(keys: IntArray, events: _Events) -> list[FloatArray]:
    """Sum the weights by (left symbol, key) and by (right symbol, key). Events with other keys are ignored."""
    indices = _find_keys(keys, events.keys)
    weights = np.where(indices >= 0, events.weights, 0)
    cells = (context.astype(np.int64) * len(keys) + np.maximum(indices, 0) for context in (events.left, events.right))
    return [np.bincount(cell, weights, SYMBOL_COUNT * len(keys)).reshape(SYMBOL_COUNT, -1) for cell in cells]


def _count_sites(
    strings: IntArray, samples: Sequence[tuple[EncodedWords, FloatArray]], edits: _Events
) -> list[FloatArray]:
    """Count modern strings by context: those in the historical words, plus those that edits consumed, less those that
    edits produced.
    """
    is_rewrite = edits.keys >> 32 > 0
    events = [
        edits._replace(keys=edits.keys & 0xFFFFFFFF, weights=edits.weights * (edits.keys & 0xFFFFFFFF > 0)),
        edits._replace(keys=edits.keys >> 32, weights=-edits.weights * is_rewrite),
    ]
    for words, weights in samples:
        word_indices, offsets = expand_ranges(words.starts, words.starts + words.lengths + 1)
        packed = np.zeros(len(offsets), np.int64)
        for length in range(MAX_EDIT_LENGTH + 1):
            right = words.symbols[offsets + length]
            events.append(_Events(packed, words.symbols[offsets - 1], right, weights[word_indices]))
            packed = packed | right.astype(np.int64) << 8 * length
            word_indices, offsets, packed = (array[right > 0] for array in (word_indices, offsets, packed))
    return _count_by_context(strings, _concatenate(events))
