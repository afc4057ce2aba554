"""Explore the pairs of a corpus: all of them ranked, those of one word, or those of two parts compared."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, safe_divide
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableList
from collodrift.association.config import ScoringConfig
from collodrift.association.measures import Measures, resolve_measures
from collodrift.association.scoring import compute_scores, select_measures
from collodrift.association.sketches import keep_extremes
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ListingConfig
from collodrift.corpus.fields import parse_condition
from collodrift.counting.counts import Counts
from collodrift.counting.frames import COUNT_COLUMNS
from collodrift.counting.loader import CorpusLike, load_counts, use_all_relations
from collodrift.counting.lookup import resolve_word
from collodrift.counting.selection import match_documents
from collodrift.exceptions import OptionError

KEYNESS_MEASURES = ("log_likelihood", "log_ratio", "conservative_log_ratio")
Part = str | int | Sequence[str]


@document_options(ListingConfig, ScoringConfig, *CORPUS_CONFIGS)
def rank(
    corpus: CorpusLike,
    measures: Measures | None = None,
    *,
    min_frequency: int = 1,
    top: int | None = None,
    alpha: float = 0.05,
    comparisons: int | None = None,
    combination: PathLike | None = None,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> pl.DataFrame:
    """Rank the pairs of each period by association. Filtering the table leaves the marginals unchanged.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`.
    measures
        As for `score`, with the base as the first word. The first one decides the order.
    {options}
    """
    arguments = locals()
    return _rank_pairs(corpus, measures, CorpusConfig.from_arguments(arguments), arguments, None)


@document_options(ListingConfig, ScoringConfig, *CORPUS_CONFIGS)
def profile(
    corpus: CorpusLike,
    word: str | Sequence[str],
    measures: Measures | None = None,
    *,
    min_frequency: int = 1,
    top: int | None = None,
    alpha: float = 0.05,
    comparisons: int | None = None,
    combination: PathLike | None = None,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> pl.DataFrame:
    """Rank the partners of a word in each relation and period, with its `role` as base or collocate.

    Pairs that occur only once in a period come last, whatever their scores.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`. Files are counted in all named relations by default.
    word
        A lemma, or a list of them.
    measures
        As for `rank`.
    {options}
    """
    arguments = locals()
    config = use_all_relations(corpus, CorpusConfig.from_arguments(arguments))
    return _rank_pairs(corpus, measures, config, arguments, [word] if isinstance(word, str) else list(word))


@document_options(ListingConfig, *CORPUS_CONFIGS)
def diff(
    corpus: CorpusLike,
    first: Part,
    second: Part,
    *,
    min_frequency: int = 1,
    top: int | None = None,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> pl.DataFrame:
    """Find the pairs that are typical of one part of a corpus against another.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`.
    first, second
        The name of a period, a condition such as `genre=letter` or `year=1500..1650`, or a list of conditions.
    {options}

    Returns
    -------
    polars.DataFrame
        From the pairs most typical of the first part, with a positive `log_ratio`, to those of the second.
    """
    arguments = locals()
    listing = ListingConfig.from_arguments(arguments)
    config = CorpusConfig.from_arguments(arguments)
    counts = load_counts(corpus, config, detailed=False, split_fields=list_part_fields(first, second))
    in_first, in_second = (match_documents(counts, _as_conditions(part)) for part in (first, second))
    if shared_count := int((in_first & in_second).sum()):
        raise OptionError(f"the parts must have no text in common; {first} and {second} have {shared_count}")
    with limit_threads(config.execution.threads):
        return pl.concat(
            _compute_keyness(counts, relation, in_first, in_second, listing) for relation in counts.relations
        )


def list_part_fields(*parts: Part) -> list[str]:
    """Return the fields that the parts of `diff` refer to."""
    return [parse_condition(condition).name for part in parts for condition in _as_conditions(part)]


def _as_conditions(part: Part) -> list[str]:
    conditions = [str(part)] if isinstance(part, str | int) else part
    return [condition if "=" in condition else f"period={condition}" for condition in conditions]


def _rank_pairs(
    corpus: CorpusLike,
    measures: Measures | None,
    config: CorpusConfig,
    arguments: Mapping[str, Any],
    words: list[str] | None,
) -> pl.DataFrame:
    listing = ListingConfig.from_arguments(arguments)
    scoring = ScoringConfig.from_arguments(arguments)
    selected_measures = select_measures(measures, scoring.combination)
    counts = load_counts(corpus, config, detailed=False)
    word_ids = [resolve_word(counts, word) for word in words or ()]
    frames = []
    with limit_threads(config.execution.threads):
        for (relation,), rows in counts.pairs().partition_by("relation", as_dict=True).items():
            comparisons = scoring.comparisons or len(rows)
            rows = rows.filter(pl.col("frequency") >= listing.min_frequency)
            groups = ["period"]
            if words is not None:
                rows = pl.concat(_select_word(counts, str(relation), rows, word_id) for word_id in word_ids)
                rows = rows.drop("word") if len(words) == 1 else rows
                groups = [name for name in ("word", "role", "period") if name in rows.columns]
            arrays = [rows[name].to_numpy() for name in COUNT_COLUMNS]
            scores = compute_scores(arrays, selected_measures, alpha=scoring.alpha, comparisons=comparisons)
            rows = rows.with_columns(pl.Series(name, values) for name, values in scores.items())
            keys = [-pl.struct(groups).rle_id().cast(pl.Int64), pl.col(selected_measures[0].name)]
            if words is not None:
                keys.insert(1, pl.col("frequency") > 1)
            rows = rows.sort(keys, descending=True, maintain_order=True)
            frames.append(rows.filter(pl.int_range(pl.len()).over(groups) < listing.top) if listing.top else rows)
    return pl.concat(frames)


def _select_word(counts: Counts, relation: str, rows: pl.DataFrame, word_id: int) -> pl.DataFrame:
    pairs = counts.get_pairs(relation)
    word = counts.vocabulary.words[word_id]
    phrases = counts.vocabulary.get_words(np.unique(pairs.collocate[pairs.collocate_word == word_id])).to_list()
    conditions = {"base": pl.col("base") == word, "collocate": pl.col("collocate").is_in([word, *phrases])}
    return pl.concat(
        rows.filter(condition).select(
            "relation", pl.lit(word).alias("word"), pl.lit(role).alias("role"), pl.exclude("relation")
        )
        for role, condition in conditions.items()
    )


def _compute_keyness(
    counts: Counts, relation: str, in_first: BoolArray, in_second: BoolArray, listing: ListingConfig
) -> pl.DataFrame:
    pairs = counts.get_pairs(relation)
    part_index = np.select([in_first, in_second], [0, 1], -1)
    frequencies = pairs.by_document.sum_rows(part_index, 2).to_dense(np.arange(2)).astype(np.int64)
    pair_ids = np.flatnonzero(frequencies.sum(axis=0) >= listing.min_frequency)
    columns: dict[str, Any] = {
        "base": counts.vocabulary.get_words(pairs.base[pair_ids]),
        "collocate": counts.vocabulary.get_words(pairs.collocate[pair_ids]),
    }
    cell_parts = np.repeat(part_index, pairs.by_document.row_lengths)
    for index, name in enumerate(("first", "second")):
        frequency = frequencies[index, pair_ids]
        columns[f"frequency_{name}"] = frequency
        columns[f"per_million_{name}"] = safe_divide(
            1e6 * frequency, counts.word_counts[part_index == index].sum()
        ).round(2)
        columns[f"texts_{name}"] = np.bincount(pairs.by_document.columns[cell_parts == index], minlength=len(pairs))[
            pair_ids
        ]
    tables = np.broadcast_arrays(
        frequencies[0, pair_ids], frequencies[0].sum(), frequencies[:, pair_ids].sum(axis=0), frequencies.sum()
    )
    comparisons = max(int(np.count_nonzero(frequencies.any(axis=0))), 1)
    frame = pl.DataFrame(columns | compute_scores(tables, resolve_measures(KEYNESS_MEASURES), comparisons=comparisons))
    return keep_extremes(frame, listing.top).select(pl.lit(relation).alias("relation"), pl.all())
