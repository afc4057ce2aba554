"""Figures for print. Each function returns a matplotlib figure, which `savefig` writes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collodrift._arrays import IntArray
from collodrift._options import document_options, format_option
from collodrift._typing import Conditions, Integers, LemmaMap, Strings, TableList, WordList
from collodrift.association.exploration import Part, diff, list_part_fields
from collodrift.concordance.wording import name_pairs
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ListingConfig
from collodrift.counting.counts import Counts
from collodrift.counting.loader import CorpusLike, load_counts
from collodrift.counting.lookup import resolve_pair, resolve_word
from collodrift.counting.word_patterns import find_word_ids
from collodrift.exceptions import OptionError
from collodrift.plotting import changes
from collodrift.plotting.config import CollocateConfig, FigureConfig
from collodrift.plotting.time_axis import TimeAxis
from collodrift.sampling.rates import Rates, compute_rates, count_by_period, find_main_collocates
from collodrift.sampling.units import assign_sampling_units, stratify_units
from collodrift.tracking.pipeline import track
from collodrift.tracking.replay import is_run, load_run_counts, read_family_members
from collodrift.tracking.result import Result

DEFAULT_COLLOCATE_COUNT = 6
DEFAULT_BASE_COUNT = 30
DEFAULT_DIFF_PAIR_COUNT = 12
FAMILY_KEYS = ("relation", "collocate", "new_collocate")


@document_options(*CORPUS_CONFIGS)
def plot_trend(
    source: CorpusLike,
    base: str,
    *collocates: str,
    ax: Axes | None = None,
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
) -> Figure:
    """Draw the rate of a base with each of some collocates by period, with 90% intervals.

    Parameters
    ----------
    source
        Anything that `count` accepts, the result of `track`, or the directory that it wrote.
    base
        The lemma of the base.
    *collocates
        The lemma of each collocate.
    ax
        The axes to draw on. The default is a new figure.
    {options}
    """
    config = CorpusConfig.from_arguments(locals())
    if not collocates:
        raise OptionError("give at least one collocate after the base")
    counts = _load_source(source, config, detailed=True)
    units = stratify_units(assign_sampling_units(counts), counts, None)
    labels = []
    rates = []
    for collocate in collocates:
        for relation, pair_id in resolve_pair(counts, base, collocate).items():
            rates.append(compute_rates(counts, units, relation, np.array([pair_id])))
            label = str(name_pairs(counts, relation, np.array([pair_id]))[0])
            labels.append(f"{label}, {relation}" if len(counts.relations) > 1 else label)
    return changes.draw_trend(
        labels, TimeAxis.from_counts(counts), Rates(*map(np.vstack, zip(*rates, strict=True))), ax
    )


@document_options(CollocateConfig, FigureConfig, *CORPUS_CONFIGS)
def plot_collocates(
    source: CorpusLike,
    base: str,
    *,
    ax: Axes | None = None,
    collocates: WordList | None = None,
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
) -> Figure:
    """Draw the shares of a base's most frequent collocates by period, in the base's most frequent relation.

    Parameters
    ----------
    source
        As for `plot_trend`.
    base
        The lemma of the base.
    ax
        The axes to draw on. The default is a new figure.
    {options}
    """
    arguments = locals()
    config = CorpusConfig.from_arguments(arguments)
    requested_words = CollocateConfig.from_arguments(arguments).collocates
    limit = FigureConfig.from_arguments(arguments).top or (DEFAULT_COLLOCATE_COUNT if requested_words is None else None)
    counts = _load_source(source, config)
    base_id = resolve_word(counts, base)
    relation, pair_ids, totals = _select_collocates(counts, base_id, requested_words, config.tables.table_encoding)
    pair_ids = pair_ids[:limit]
    labels = counts.vocabulary.get_words(counts.get_pairs(relation).collocate[pair_ids]).to_list()
    frequencies = count_by_period(counts, relation, pair_ids)
    return changes.draw_shares(
        counts.vocabulary.words[base_id], labels, TimeAxis.from_counts(counts), frequencies, totals, ax
    )


@document_options(FigureConfig, *CORPUS_CONFIGS)
def plot_family(
    source: CorpusLike,
    collocate: str | None = None,
    new_collocate: str | None = None,
    *,
    ax: Axes | None = None,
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
) -> Figure:
    """Draw how one collocate replaced another, base by base.

    Parameters
    ----------
    source
        The result of `track`, or the directory that it wrote. A corpus is first tracked with the default options.
    collocate, new_collocate
        The old and the new collocate. The default is the largest family.
    ax
        The axes to draw on. The default is a new figure.
    {options}
    """
    arguments = locals()
    limit = FigureConfig.from_arguments(arguments).top or DEFAULT_BASE_COUNT
    counts = _load_source(source, CorpusConfig.from_arguments(arguments), detailed=True)
    if is_run(source):
        all_members = read_family_members(source)
    else:
        all_members = (source if isinstance(source, Result) else track(counts)).family_members
    members = _select_family(counts, all_members, collocate, new_collocate)
    relation, *words = members.select(FAMILY_KEYS).row(0)
    base_ids = counts.vocabulary.find_ids(members["base"])
    old_ids, new_ids = (
        counts.get_pairs(relation).find_pairs(base_ids, np.full_like(base_ids, word_id))
        for word_id in counts.vocabulary.find_ids(words)
    )
    has_both = (old_ids >= 0) & (new_ids >= 0)
    if not has_both.any():
        raise OptionError(f"no base of this family has both {words[0]!r} and {words[1]!r} in the selected texts")
    old = count_by_period(counts, relation, old_ids[has_both])
    new = count_by_period(counts, relation, new_ids[has_both])
    rows = np.sort(np.argsort(-np.minimum(old.sum(axis=1), new.sum(axis=1)), kind="stable")[:limit])
    bases = counts.vocabulary.get_words(base_ids[has_both][rows]).to_list()
    return changes.draw_family(words, bases, TimeAxis.from_counts(counts), old[rows], new[rows], ax)


@document_options(ListingConfig, *CORPUS_CONFIGS)
def plot_diff(
    source: CorpusLike,
    first: Part,
    second: Part,
    *,
    ax: Axes | None = None,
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
) -> Figure:
    """Draw the pairs that are most typical of each of two periods or parts, twelve of each by default.

    Parameters
    ----------
    source
        As for `plot_trend`.
    first, second
        As for `diff`.
    ax
        The axes to draw on. The default is a new figure.
    {options}
    """
    arguments = locals()
    listing = ListingConfig.from_arguments(arguments)
    counts = _load_source(
        source, CorpusConfig.from_arguments(arguments), detailed=True, split_fields=list_part_fields(first, second)
    )
    rows = diff(counts, first, second, min_frequency=listing.min_frequency, top=listing.top or DEFAULT_DIFF_PAIR_COUNT)
    if rows.is_empty():
        raise OptionError(f"no pair differs between these parts; try a lower {format_option('min_frequency')}")
    rows = pl.concat(_label_pairs(counts, name, rows.filter(relation=name)) for name in counts.relations)
    return changes.draw_diff(rows.sort("log_likelihood", descending=True), str(first), str(second), ax)


def _load_source(
    source: CorpusLike, config: CorpusConfig, *, detailed: bool = False, split_fields: Iterable[str] = ()
) -> Counts:
    corpus = load_run_counts(source) if is_run(source) else source
    if isinstance(corpus, Counts) and any(file.is_stream for file in corpus.corpus.sources):
        detailed = False  # a stream cannot be scanned again, and `pairs_only` counts can be drawn without details
    return load_counts(corpus, config, detailed=detailed, split_fields=split_fields)


def _select_collocates(
    counts: Counts, base_id: int, requested_words: WordList | None, encoding: str
) -> tuple[str, IntArray, IntArray]:
    """Return the relation with the most requested tokens, its requested pairs by frequency, and the base's totals."""
    word_ids = (
        None if requested_words is None else find_word_ids(counts, requested_words, "collocates", encoding=encoding)
    )
    selections = []
    for relation in counts.relations:
        pairs = counts.get_pairs(relation)
        _, pair_ids, (totals,) = find_main_collocates(counts, relation, np.array([base_id]), len(pairs))
        if word_ids is not None:
            pair_ids = pair_ids[
                np.isin(pairs.collocate[pair_ids], word_ids) | np.isin(pairs.collocate_word[pair_ids], word_ids)
            ]
        selections.append((int(pairs.frequency[pair_ids].sum()), relation, pair_ids, totals))
    token_count, relation, pair_ids, totals = max(selections, key=lambda selection: selection[0])
    if not token_count:
        base = counts.vocabulary.words[base_id]
        if word_ids is None:
            raise OptionError(f"{base!r} is a collocate in this corpus, and never a base")
        raise OptionError(f"the base {base!r} has none of the words of {format_option('collocates')}")
    return relation, pair_ids, totals


def _label_pairs(counts: Counts, relation: str, rows: pl.DataFrame) -> pl.DataFrame:
    bases, collocates = (counts.vocabulary.find_ids(rows[name]) for name in ("base", "collocate"))
    names = name_pairs(counts, relation, counts.get_pairs(relation).find_pairs(bases, collocates))
    return rows.with_columns(label=pl.Series(list(map(str, names)), dtype=pl.String))


def _select_family(
    counts: Counts, members: pl.DataFrame, collocate: str | None, new_collocate: str | None
) -> pl.DataFrame:
    """Return the rows of the largest family with the given collocates."""
    matches = members
    for column, word in (("collocate", collocate), ("new_collocate", new_collocate)):
        if word:
            matches = matches.filter(pl.col(column) == counts.vocabulary.words[resolve_word(counts, word)])
    if matches.is_empty():
        families = members.select("collocate", "new_collocate").unique(maintain_order=True).head(8)
        names = ", ".join(f"{old} → {new}" for old, new in families.rows())
        raise OptionError(f"there is no such family; there are {names}" if names else "this run found no family")
    return matches.filter(**matches.select(FAMILY_KEYS).row(0, named=True))
