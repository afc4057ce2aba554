"""What a scan observed, as integer arrays by document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import Array, Int32Array, IntArray, find_indices, pack_keys
from collodrift._matrix import SparseCountMatrix, compute_starts
from collodrift.counting.records import SentenceStore
from collodrift.counting.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The pairs of one relation, numbered in order of base and collocate."""

    base: Int32Array
    collocate: Int32Array
    collocate_word: Int32Array  # the collocate without its preposition
    by_document: SparseCountMatrix  # documents × pairs; every other frequency table derives from it
    tokens: Array | None = None  # of TOKEN_DTYPE, by pair and then in corpus order
    token_level: int = 0  # `tokens` is a sample unless this is 0

    def __len__(self) -> int:
        return len(self.base)

    @property
    def frequency(self) -> IntArray:
        return self.by_document.column_sums

    @cached_property
    def token_starts(self) -> IntArray:
        """Pair i has the tokens `token_starts[i]:token_starts[i + 1]`."""
        assert self.tokens is not None
        return compute_starts(np.bincount(self.tokens["pair"], minlength=len(self)))

    def find_pairs(self, bases: Array, collocates: Array) -> IntArray:
        """Return the index of each pair of word ids, or -1 if it does not occur."""
        return find_indices(self._keys, pack_keys(bases, collocates))

    @cached_property
    def _keys(self) -> IntArray:
        return pack_keys(self.base, self.collocate)


class NamedCounts(NamedTuple):
    """The number of words with each tag, or with each label."""

    names: pl.Series
    by_document: SparseCountMatrix


@dataclass(frozen=True, eq=False)
class Details:
    """What only a detailed scan records, besides the tokens."""

    lemmas: SparseCountMatrix  # documents × (word id × len(TagClass) + tag class)
    tags: NamedCounts
    labels: NamedCounts
    contexts: Sequence[Array]  # blocks of CONTEXT_DTYPE, in any order
    context_level: int
    sentences: SentenceStore
    sentence_level: int


@dataclass(frozen=True, eq=False)
class Observations:
    vocabulary: Vocabulary
    relations: Mapping[str, PairCounts]
    details: Details | None = None
