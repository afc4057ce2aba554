"""Load the candidate lists of an evaluation from a frequency table or a corpus, and label their gold pairs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from collodrift._options import format_option, is_frame
from collodrift.association import gold
from collodrift.association.annotations import PAIR_KEYS, find_unannotated_pairs, read_annotations
from collodrift.association.config import EvaluationConfig
from collodrift.association.frequency_tables import find_layout, parse_frequencies, read_frequency_table
from collodrift.config import CorpusConfig
from collodrift.counting.loader import load_counts
from collodrift.counting.relations import NAMED_RELATIONS
from collodrift.exceptions import OptionError

TABLE_SUFFIXES = {".tsv", ".csv", ".ds", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl"}


class Candidates(NamedTuple):
    """The candidates of all lists."""

    rows: pl.DataFrame
    gold_pairs: pl.DataFrame | None  # None if `rows` already has the column `gold`
    corpus_paths: tuple[str, ...] = ()


class CandidateList(NamedTuple):
    """The candidates of one relation and period, with the Boolean column `gold`."""

    rows: pl.DataFrame
    missed_gold_count: int  # the number of gold pairs that are not candidates


def load_candidates(source: Any, config: EvaluationConfig, corpus_config: CorpusConfig) -> Candidates:
    """Read a frequency table or count a corpus, and read the gold standard."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if _is_frequency_table(source, config):
        return _load_table_candidates(source, config, corpus_config)
    if config.gold_column:
        raise OptionError(
            f"{format_option('gold_column')} requires a single frequency table; "
            f"for a corpus, give {format_option('gold')}"
        )
    return _load_corpus_candidates(source, config, corpus_config)


def iter_candidate_lists(candidates: Candidates, min_frequency: int) -> Iterator[CandidateList]:
    """Yield each list that has a gold pair among its candidates of at least `min_frequency`."""
    is_frequent = pl.col("frequency") >= min_frequency
    for rows in gold.partition_by_list(candidates.rows):
        if candidates.gold_pairs is None:
            missed_gold_count = len(rows.filter("gold", ~is_frequent))
            rows = rows.filter(is_frequent)
        else:
            gold_pairs = _select_gold_pairs(candidates.gold_pairs, rows)
            gold_indices = _match_gold_pairs(rows, gold_pairs)
            rows = rows.with_columns(gold=gold_indices).filter(is_frequent)
            missed_gold_count = len(gold_pairs) - rows["gold"].drop_nulls().n_unique()
            rows = rows.with_columns(pl.col("gold").is_not_null())
        if rows["gold"].any():
            yield CandidateList(rows, missed_gold_count)


def _is_frequency_table(source: Any, config: EvaluationConfig) -> bool:
    if isinstance(source, str | os.PathLike):
        return bool(config.gold_column or TABLE_SUFFIXES.intersection(Path(source).suffixes))
    if not is_frame(source):
        return False
    column_names = [str(name).lower() for name in source.columns]
    return bool(find_layout(column_names)) or "deprel" not in column_names  # a frame of words is a corpus


def _load_table_candidates(source: Any, config: EvaluationConfig, corpus_config: CorpusConfig) -> Candidates:
    keep_case = corpus_config.read.keep_case
    encoding = corpus_config.tables.table_encoding
    table = read_frequency_table(source, encoding=encoding)
    pair_columns = gold.extract_pair_columns(table, keep_case=keep_case)
    rows = pl.DataFrame([*parse_frequencies(table), *gold.extract_group_columns(table), *pair_columns])
    if config.gold_column:
        return Candidates(rows.with_columns(gold=gold.parse_gold_labels(table, config.gold_column)), None)
    if config.gold is None or not pair_columns:
        raise OptionError(
            f"a frequency table requires {format_option('gold_column')}, or else {format_option('gold')} and the "
            "columns base and collocate"
        )
    return Candidates(rows, gold.read_gold_pairs(config.gold, keep_case=keep_case, encoding=encoding))


def _load_corpus_candidates(source: Any, config: EvaluationConfig, corpus_config: CorpusConfig) -> Candidates:
    counts = load_counts(source, corpus_config, detailed=False)
    rows = counts.pairs()
    if config.gold is None:
        annotations = read_annotations(counts)
        gold_pairs = annotations.gold_pairs
        unannotated_pairs = find_unannotated_pairs(counts, annotations)
        rows = rows.join(unannotated_pairs, on=PAIR_KEYS, how="anti", maintain_order="left")
    else:
        encoding = corpus_config.tables.table_encoding
        gold_pairs = gold.read_gold_pairs(config.gold, keep_case=counts.read_config.keep_case, encoding=encoding)
    return Candidates(rows, gold_pairs, tuple(file.path for file in counts.corpus.sources))


def _select_gold_pairs(gold_pairs: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the distinct gold pairs that apply to the relation and period of `rows`."""
    for name in gold.get_group_names(rows):
        if name in gold_pairs.columns:
            gold_pairs = gold_pairs.filter(pl.col(name).is_null() | pl.col(name).eq_missing(rows[name][0]))
    return gold_pairs.select(gold.PAIR_COLUMNS).unique()


def _match_gold_pairs(rows: pl.DataFrame, gold_pairs: pl.DataFrame) -> pl.Series:
    """Return the index in `gold_pairs` of each row, or null."""
    indexed_pairs = gold_pairs.with_row_index("gold_index")

    def find_indices(pairs: pl.DataFrame) -> pl.Series:
        return pairs.join(indexed_pairs, on=gold.PAIR_COLUMNS, how="left", maintain_order="left")["gold_index"]

    pairs = rows.select(gold.PAIR_COLUMNS)
    if "relation" not in rows.columns or not _has_preposition(rows["relation"][0]):
        return find_indices(pairs)
    # A gold pair without a preposition matches the candidates with any preposition.
    return find_indices(pairs).fill_null(find_indices(pairs.with_columns(pl.col("collocate").str.extract(r"^(\S+)"))))


def _has_preposition(relation_name: str) -> bool:
    return relation_name in NAMED_RELATIONS and NAMED_RELATIONS[relation_name].includes_preposition
