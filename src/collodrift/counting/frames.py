"""The tables of counts that users see."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from collodrift._arrays import Array, IntArray, argsort_rows
from collodrift._matrix import SparseCountMatrix
from collodrift._parallel import run_parallel
from collodrift.corpus.documents import Corpus
from collodrift.corpus.sources import strip_suffixes
from collodrift.counting.data import CountData
from collodrift.counting.observations import PairCounts

PAIR_KEYS = ("relation", "base", "collocate")
COUNT_COLUMNS = ("frequency", "base_frequency", "collocate_frequency", "total")


class ContingencyCells(NamedTuple):
    """The frequency and the marginals of each pair in each group of documents that has it, by group and pair."""

    group: IntArray
    pair: Array
    frequency: IntArray
    base_frequency: IntArray
    collocate_frequency: IntArray
    total: IntArray

    @classmethod
    def from_matrix(cls, pairs: PairCounts, by_group: SparseCountMatrix) -> Self:
        return cls(
            by_group.get_cell_rows(),
            by_group.columns,
            by_group.counts.astype(np.int64),
            by_group.sum_equal_keys(pairs.base),
            by_group.sum_equal_keys(pairs.collocate),
            np.repeat(by_group.row_sums, by_group.row_lengths),
        )

    @property
    def counts(self) -> list[IntArray]:
        """The arguments of an association measure."""
        return [self.frequency, self.base_frequency, self.collocate_frequency, self.total]


def build_pair_frame(
    counts: CountData, relation: str, by_group: SparseCountMatrix, labels: pl.DataFrame
) -> pl.DataFrame:
    """Return a row for each pair in each group, most frequent first. `labels` has a row for each group."""
    pairs = counts.get_pairs(relation)
    group = by_group.get_cell_rows()
    order = argsort_rows(group, by_group.counts.max(initial=0) - by_group.counts)
    by_group = replace(by_group, columns=by_group.columns[order], counts=by_group.counts[order])
    del order

    def get_words(role: str, word_ids: Array) -> pl.Series:
        return counts.vocabulary.get_words(word_ids[by_group.columns]).alias(role)

    cells, label_frame, base, collocate = run_parallel(
        lambda: ContingencyCells.from_matrix(pairs, by_group),
        lambda: labels[group],
        lambda: get_words("base", pairs.base),
        lambda: get_words("collocate", pairs.collocate),
    )
    frame = pl.DataFrame([*label_frame, base, collocate, *map(pl.Series, COUNT_COLUMNS, cells.counts)])
    return frame.select(pl.lit(relation).alias("relation"), pl.all())


def build_text_frame(counts: CountData) -> pl.DataFrame:
    """Return a row for each document."""
    corpus = counts.corpus
    frame = pl.DataFrame(
        {
            "text": make_text_names(corpus, use_paths=True),
            "period": pl.Series(counts.periods).gather(counts.timeline.period_index),
            "year": pl.Series(counts.timeline.years, dtype=pl.Int64),
            "file": [corpus.source_names[document.source_index] for document in corpus.documents],
            "sentences": [document.sentence_count for document in corpus.documents],
            "words": counts.word_counts,
        }
    )
    reserved_names = {*frame.columns, *PAIR_KEYS, *COUNT_COLUMNS}
    return frame.with_columns(
        pl.Series(
            f"meta_{name}" if name in reserved_names else name,
            [document.get_field(name) for document in corpus.documents],
            pl.String,
        )
        for name in corpus.list_field_names()
        if name not in ("period", "year")
    )


def build_totals_frame(counts: CountData) -> pl.DataFrame:
    """Return a row for each period."""

    def sum_by_period(values: Array | list[int] | None) -> IntArray:
        return np.bincount(counts.timeline.period_index, values, len(counts.periods)).astype(np.int64)

    return pl.DataFrame(
        {
            "period": counts.periods,
            "texts": sum_by_period(None),
            "sentences": sum_by_period([document.sentence_count for document in counts.corpus.documents]),
            "words": sum_by_period(counts.word_counts),
            **{name: sum_by_period(counts.get_pairs(name).by_document.row_sums) for name in counts.relations},
        }
    )


def make_text_names(corpus: Corpus, *, use_paths: bool) -> pl.Series:
    """Name each document by its id or its file. Repeated names get their file's path or name, and then a number."""
    files = list(map(strip_suffixes, corpus.source_names)) if use_paths else corpus.source_stems
    short_names = [document.id or corpus.source_stems[document.source_index] for document in corpus.documents]
    long_names = [
        f"{files[document.source_index]}:{document.id}" if document.id else files[document.source_index]
        for document in corpus.documents
    ]
    names = pl.DataFrame({"short": short_names, "long": long_names}, dict.fromkeys(("short", "long"), pl.String))
    names = names.select(text=pl.when(pl.col("short").is_unique()).then("short").otherwise("long"))
    numbered_names = pl.format("{}#{}", "text", pl.int_range(1, pl.len() + 1).over("text"))
    return names.select(pl.when(pl.col("text").is_unique()).then("text").otherwise(numbered_names)).to_series()
