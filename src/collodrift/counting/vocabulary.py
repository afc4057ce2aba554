"""The sorted strings that all word ids refer to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.ma  # Polars imports this for its first array; here the import overlaps a running scan
import polars as pl

from collodrift import _sparse
from collodrift._arrays import Array, Int32Array, find_run_starts
from collodrift._matrix import compute_starts
from collodrift.exceptions import CorpusError

MAX_WORD_COUNT = 1 << 27
PREFIX_SIZE = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Lemmas, forms, and collocates with their prepositions ("poner en"), in sorted order."""

    words: pl.Series

    def __len__(self) -> int:
        return len(self.words)

    def find_ids(self, words: pl.Series | Sequence[str]) -> Int32Array:
        """Return the id of each word, or -1 if it is absent or null."""
        queries = pl.Series(words, dtype=pl.String)
        if not len(self.words) or not len(queries):
            return np.full(len(queries), -1, np.int32)
        ids = self.words.search_sorted(queries).clip(0, len(self.words) - 1)
        return np.where(self.words.gather(ids).eq_missing(queries).to_numpy(), ids.cast(pl.Int32).to_numpy(), -1)

    def get_words(self, ids: Array) -> pl.Series:
        """Return the word of each id, and null for -1."""
        indices = pl.Series(ids)
        return self.words.gather(indices.set(indices < 0, None) if ids.min(initial=0) < 0 else indices)


def unify_strings(string_lists: Sequence[pl.Series]) -> tuple[pl.Series, list[Int32Array]]:
    """Return the sorted union of several lists, and the new index of each of their strings."""
    all_strings = pl.concat(string_lists, rechunk=True)
    new_ids = _rank_strings(all_strings)
    representatives = np.empty(new_ids.max(initial=-1) + 1, np.uint32)
    if len(representatives) >= MAX_WORD_COUNT:
        raise CorpusError(f"the corpus has more than the limit of {MAX_WORD_COUNT:,} distinct words")
    representatives[new_ids] = np.arange(len(new_ids))
    list_ends = np.cumsum([len(strings) for strings in string_lists])
    return all_strings[representatives].alias("word"), np.split(new_ids, list_ends[:-1])


def _rank_strings(strings: pl.Series) -> Int32Array:
    """Return dense ranks in byte order. Sorting the prefixes as integers is ten times as fast as Polars' sort."""
    padding = "\0" * PREFIX_SIZE
    text = strings.str.join(padding).cast(pl.Binary).item() + padding.encode()
    lengths = strings.str.len_bytes().to_numpy().astype(np.int32)
    starts = compute_starts(lengths + PREFIX_SIZE)[:-1]
    prefix_at_offset = np.ndarray((len(text) - PREFIX_SIZE + 1,), ">u8", text, strides=(1,))
    prefixes = prefix_at_offset[starts].astype(np.uint64)
    order = np.argsort(prefixes)
    run_starts = np.append(find_run_starts(prefixes[order]), len(order))
    ranks = np.empty(len(strings), np.int32)
    _sparse.rank_strings(text, starts, lengths, order, run_starts, ranks)
    return ranks
