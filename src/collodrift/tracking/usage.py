"""How pairs are used: their constructions, their neighbors and their wording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from collodrift._arrays import (
    Array,
    Float32Array,
    FloatArray,
    Int32Array,
    IntArray,
    count_unique,
    expand_ranges,
    factorize_ids,
    make_slices,
    pack_keys,
    unpack_keys,
)
from collodrift._matrix import compute_starts
from collodrift.counting.annotation import Syntax
from collodrift.counting.records import FORM_FIELDS, NEIGHBOR_FIELDS, select_records
from collodrift.embeddings._search import sum_weighted_rows
from collodrift.embeddings.search import normalize_rows
from collodrift.embeddings.vectors import WordVectors
from collodrift.embeddings.weighting import compute_positive_pmi
from collodrift.tracking._usage import count_flags, find_typical_tokens
from collodrift.tracking.frequencies import PairFrequencies, WordFrequencies

# A dative distinguishes a causative from a plain support verb, and agreement an object from a misparsed subject.
FEATURE_WEIGHTS = {Syntax.DATIVE: 4, Syntax.AGREES: 2, Syntax.CONJUNCT: 2, Syntax.CAPITAL: 0, Syntax.PARTICIPLE: 0.5}
FEATURE_PSEUDOCOUNT = 5
MAX_TRUSTED_NEIGHBOR_COUNT = 9
MIN_REFLEXIVE_SHARE = 0.5
BLOCK_SIZE = 4096


@dataclass(frozen=True, eq=False)
class PairUsage:
    """The syntactic features of one relation's recorded tokens."""

    frequencies: PairFrequencies
    tokens: Array
    token_counts: IntArray  # by pair
    feature_counts: Int32Array  # pairs × features

    @cached_property
    def overall_shares(self) -> FloatArray:
        """The share of all tokens that have each feature."""
        return self.feature_counts.sum(axis=0) / max(len(self.tokens), 1)

    def get_shares(self, pairs: Array, feature: Syntax) -> FloatArray:
        """Return the share of each pair's tokens that have a feature."""
        return self.get_counts(feature)[pairs] / self.token_counts[pairs].clip(1)

    def get_counts(self, feature: Syntax) -> Int32Array:
        """Return the number of each pair's tokens that have a feature."""
        return self.feature_counts[:, feature.bit_length() - 1]

    def get_overall_share(self, feature: Syntax) -> float:
        return float(self.overall_shares[feature.bit_length() - 1])

    def get_tokens(self, pairs: Array) -> tuple[IntArray, Array]:
        """Return the index into `pairs` and the record of every token of these pairs, in corpus order."""
        starts = self.frequencies.pairs.token_starts
        pair_index, token_ids = expand_ranges(starts[pairs], starts[pairs + 1])
        return pair_index, select_records(self.tokens, token_ids)

    def get_corpus_ranges(self, pairs: Array) -> tuple[IntArray, IntArray]:
        """Return the start and the stop of each pair's tokens, without the final ones of the reference corpus."""
        starts = self.frequencies.pairs.token_starts
        words = self.frequencies.words
        if words.period_index.max() < words.period_count:
            return starts[pairs], starts[pairs + 1]
        corpus_starts = compute_starts(words.period_index[self.tokens["document"]] < words.period_count)[starts]
        return starts[pairs], starts[pairs] + np.diff(corpus_starts)[pairs]

    @cached_property
    def collocate_profiles(self) -> tuple[IntArray, FloatArray]:
        """The collocate words, and the smoothed share of each one's tokens that have each feature."""
        words, word_index = factorize_ids(self.frequencies.pairs.collocate_word)
        counts = np.stack([np.bincount(word_index, column) for column in self.feature_counts.T], axis=1)
        sizes = np.bincount(word_index, self.token_counts)[:, None]
        return words, (counts + FEATURE_PSEUDOCOUNT * self.overall_shares) / (sizes + FEATURE_PSEUDOCOUNT)


def compute_usage(frequencies: PairFrequencies) -> PairUsage:
    """Count the syntactic features of each pair."""
    tokens = frequencies.pairs.tokens
    assert tokens is not None
    starts = frequencies.pairs.token_starts
    return PairUsage(frequencies, tokens, np.diff(starts), count_flags(tokens["syntax"], starts))


def compute_syntax_distances(usage: PairUsage, first_pairs: Array, second_pairs: Array) -> FloatArray:
    """Return the mean distance between the feature profiles of two pairs, and between those of their collocates."""
    pairs, inverse = factorize_ids(np.concatenate([first_pairs, second_pairs]))
    words, word_profiles = usage.collocate_profiles
    collocate_shares = word_profiles[np.searchsorted(words, usage.frequencies.pairs.collocate_word[pairs])]
    sizes = usage.token_counts[pairs, None]
    pair_shares = (usage.feature_counts[pairs] + FEATURE_PSEUDOCOUNT * collocate_shares) / (sizes + FEATURE_PSEUDOCOUNT)
    weights = np.sqrt([FEATURE_WEIGHTS.get(feature, 1) for feature in Syntax])
    # The arcsine transform gives rare and common features the same variance.
    profiles = np.arcsin(np.sqrt(np.stack([pair_shares, collocate_shares], axis=1))) * weights
    first_rows, second_rows = inverse.reshape(2, -1)
    distances = np.empty(len(first_pairs))
    for block in make_slices(len(first_pairs), BLOCK_SIZE):
        differences = profiles[first_rows[block]] - profiles[second_rows[block]]
        distances[block] = np.sqrt(np.einsum("ijk,ijk->ij", differences, differences)).mean(axis=1)
    return distances


def compute_context_cosines(
    usage: PairUsage, first_pairs: Array, second_pairs: Array, vectors: WordVectors
) -> Float32Array:
    """Return the similarity of the words around two pairs."""
    pairs, inverse = factorize_ids(np.concatenate([first_pairs, second_pairs]))
    return WordVectors(embed_pairs(usage, pairs, vectors), np.arange(len(pairs))).compute_cosines(
        *inverse.reshape(2, -1)
    )


def embed_pairs(usage: PairUsage, pairs: Array, vectors: WordVectors) -> Float32Array:
    """Return a unit vector for each pair, from its neighbors, as section 5.3 of the 2019 paper suggests."""
    pair_index, tokens = usage.get_tokens(pairs)
    neighbors = np.stack([tokens[name] for name in NEIGHBOR_FIELDS])
    keys, counts = count_unique(pack_keys(pair_index, neighbors)[neighbors >= 0])
    return embed_bags(*unpack_keys(keys), counts, len(pairs), usage.frequencies.words, vectors)


def embed_bags(
    bag_index: IntArray,
    neighbors: IntArray,
    counts: Array,
    bag_count: int,
    words: WordFrequencies,
    vectors: WordVectors,
) -> Float32Array:
    """Return the normalized sum of each bag's word vectors, weighted by positive PMI and by recurrence."""
    expected = np.bincount(bag_index, counts)[bag_index] * words.context_shares[neighbors]
    weights = compute_positive_pmi(counts * (expected > 0), expected) * np.sqrt(
        np.minimum(counts, MAX_TRUSTED_NEIGHBOR_COUNT)
    )
    rows = vectors.row_index[neighbors] % len(vectors.matrix)
    return normalize_rows(sum_weighted_rows(vectors.matrix, rows, weights.astype(np.float32), bag_index, bag_count))


def find_wordings(usage: PairUsage, pairs: Array) -> pl.Series:
    """Return the occurrence of each pair whose construction and word forms are the most frequent."""
    tokens = usage.tokens
    inner_fields = () if usage.frequencies.relation.is_base_head else ("preposition", "determiner")
    forms = tokens["base_form"], tokens["collocate_form"], tokens["preposition"], tokens["determiner"]
    typical = find_typical_tokens(
        tokens["syntax"], Syntax.AFTER_BASE, *forms, bool(inner_fields), *usage.get_corpus_ranges(pairs)
    )
    typical_tokens = np.full(len(pairs), -1, [(name, np.int32) for name in ("syntax", *FORM_FIELDS)])
    typical_tokens[typical >= 0] = select_records(tokens, typical[typical >= 0])[["syntax", *FORM_FIELDS]]
    get_words = usage.frequencies.words.vocabulary.get_words
    words = pl.DataFrame({name: get_words(typical_tokens[name].copy()) for name in FORM_FIELDS})
    base_first, collocate_first = (
        pl.concat_str(names, separator=" ", ignore_nulls=True)
        for names in ([*inner_fields, "base_form", "collocate_form"], ["collocate_form", *inner_fields, "base_form"])
    )
    is_after_base = pl.Series(typical_tokens["syntax"] & Syntax.AFTER_BASE > 0)
    wording = pl.when(is_after_base).then(base_first).otherwise(collocate_first)
    is_reflexive = usage.get_shares(pairs, Syntax.REFLEXIVE) > MIN_REFLEXIVE_SHARE
    suffix = pl.Series(["", " (reflexive)"]).gather(is_reflexive.astype(np.uint8))
    return words.select(wording.replace("", None) + suffix).to_series()
