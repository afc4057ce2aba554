"""Choose the pairs that the page holds, number them across relations, and encode their counts by period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, Int32Array, IntArray, make_index_map
from collodrift._matrix import compute_starts
from collodrift.concordance.wording import find_base_first_pairs
from collodrift.counting.data import CountData
from collodrift.counting.observations import PairCounts
from collodrift.counting.relations import parse_relation
from collodrift.report.page.encoding import encode_deltas, encode_matrices, join_array, join_object
from collodrift.sampling.rates import select_pairs

MAX_INDEX_BYTES = 8_000_000
# The measured size of the encoding. A cell is a pair in a period.
BYTES_PER_PAIR = 5
BYTES_PER_CELL = 2.7
BYTES_PER_WORD = 3  # besides its text


@dataclass(frozen=True, eq=False)
class PairNumbering:
    """A global id for each pair of the corpus: its id in its relation, plus the relation's offset."""

    counts: CountData

    @cached_property
    def relations(self) -> list[PairCounts]:
        return [self.counts.get_pairs(name) for name in self.counts.relations]

    @cached_property
    def offsets(self) -> IntArray:
        return compute_starts(np.array([len(pairs) for pairs in self.relations]))

    @cached_property
    def frequency(self) -> IntArray:
        return np.concatenate([pairs.frequency for pairs in self.relations])

    def find_pairs(self, frame: pl.DataFrame, base: str = "base", collocate: str = "collocate") -> IntArray:
        """Return the global id of the pair in the given columns of each row, or -1 if it does not occur."""
        words = pl.concat([frame[base], frame[collocate]])
        distinct_words = words.drop_nulls().unique()
        distinct_ids = pl.Series(self.counts.vocabulary.find_ids(distinct_words))
        word_ids = words.replace_strict(distinct_words, distinct_ids, default=-1, return_dtype=pl.Int32)
        base_ids, collocate_ids = word_ids.to_numpy().reshape(2, -1)
        global_ids = np.full(len(frame), -1)
        for name, pairs, offset in zip(self.counts.relations, self.relations, self.offsets, strict=False):
            rows = np.flatnonzero((frame["relation"] == name).to_numpy())
            pair_ids = pairs.find_pairs(base_ids[rows], collocate_ids[rows])
            global_ids[rows] = np.where(pair_ids < 0, -1, pair_ids + offset)
        return global_ids

    def split_ids(self, global_ids: IntArray) -> list[IntArray]:
        """Split sorted global ids into the pair ids of each relation."""
        parts = np.split(global_ids, np.searchsorted(global_ids, self.offsets[1:-1]))
        return [part - offset for part, offset in zip(parts, self.offsets, strict=False)]

    def estimate_bytes(self, global_ids: IntArray) -> IntArray:
        """Return an upper bound of the encoded size of each pair's counts."""
        return BYTES_PER_PAIR + BYTES_PER_CELL * np.minimum(self.frequency[global_ids], len(self.counts.periods))


@dataclass(frozen=True, eq=False)
class PairIndex:
    """The pairs of the page: all with at least `min_frequency` occurrences, and those that a table refers to."""

    numbering: PairNumbering
    global_ids: IntArray  # sorted
    index_map: Int32Array  # from a global id to the index in the page
    word_mask: BoolArray
    min_frequency: int

    def locate_pairs(self, global_ids: IntArray) -> pl.Series:
        """Return the index in the page of each included pair, and null for the id -1."""
        return pl.Series(self.index_map[global_ids]).set(pl.Series(global_ids < 0), None)


def build_pair_index(numbering: PairNumbering, required_ids: IntArray) -> PairIndex:
    """Raise the minimum frequency until the pairs and their words fit in MAX_INDEX_BYTES."""
    word_sizes = numbering.counts.vocabulary.words.str.len_bytes().to_numpy() + BYTES_PER_WORD
    min_frequency = 1
    while True:
        keep_mask = numbering.frequency >= min_frequency
        has_optional_pairs = keep_mask.any()
        keep_mask[required_ids[required_ids >= 0]] = True
        global_ids = np.flatnonzero(keep_mask)
        word_mask = np.zeros(len(word_sizes), bool)
        for pairs, pair_ids in zip(numbering.relations, numbering.split_ids(global_ids), strict=True):
            word_mask[pairs.base[pair_ids]] = True
            word_mask[pairs.collocate[pair_ids]] = True
        size = numbering.estimate_bytes(global_ids).sum() + word_sizes[word_mask].sum()
        if size <= MAX_INDEX_BYTES or not has_optional_pairs:
            return PairIndex(numbering, global_ids, make_index_map(keep_mask), word_mask, min_frequency)
        min_frequency += 1 + min_frequency // 4


def encode_pair_index(index: PairIndex) -> str:
    """Encode the words, and the words and the counts by period of each pair."""
    counts = index.numbering.counts
    word_map = make_index_map(index.word_mask)
    selections = list(zip(index.numbering.relations, index.numbering.split_ids(index.global_ids), strict=True))
    words = counts.vocabulary.words.filter(pl.Series(index.word_mask))
    matrices = (
        select_pairs(pairs, ids, counts.timeline.period_index, len(counts.periods)) for pairs, ids in selections
    )
    return join_object(
        {
            "words": words.implode().to_frame("values").write_json()[1:-1],
            "relation_sizes": str([len(ids) for _, ids in selections]),
            "base": encode_deltas(word_map[np.concatenate([pairs.base[ids] for pairs, ids in selections])]),
            "collocate": encode_deltas(word_map[np.concatenate([pairs.collocate[ids] for pairs, ids in selections])]),
            "base_first": encode_deltas(np.flatnonzero(_find_base_first(counts)[index.global_ids])),
            "cells": encode_matrices(matrices),
            "omitted": join_array(_encode_omitted(counts, pairs, ids, word_map) for pairs, ids in selections),
        }
    )


def _find_base_first(counts: CountData) -> BoolArray:
    """Return whether each pair is written with its base first. A collocate's preposition must precede the base."""
    return np.concatenate(
        [
            find_base_first_pairs(counts, relation) & (not parse_relation(relation).includes_preposition)
            for relation in counts.relations
        ]
    )


def _encode_omitted(counts: CountData, pairs: PairCounts, pair_ids: IntArray, word_map: IntArray) -> str:
    """Encode the counts of a relation's omitted pairs by base and by collocate, so that shares stay exact."""
    if len(pair_ids) == len(pairs):
        return "null"
    is_omitted = np.ones(len(pairs), bool)
    is_omitted[pair_ids] = False

    def encode_totals(word_ids: IntArray) -> str:
        is_included = np.zeros(len(word_map), bool)
        is_included[word_ids[pair_ids]] = True
        column_map = np.where(is_omitted, make_index_map(is_included)[word_ids], -1)
        totals = pairs.by_document.sum_rows(
            counts.timeline.period_index, len(counts.periods), column_map, int(is_included.sum())
        )
        return join_object(
            {"words": encode_deltas(word_map[is_included]), "cells": encode_matrices([totals.transpose()])}
        )

    return join_object({"base": encode_totals(pairs.base), "collocate": encode_totals(pairs.collocate)})
