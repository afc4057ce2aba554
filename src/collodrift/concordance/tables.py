"""`build_concordance`: a row for each token of a query."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from collodrift._logging import get_logger
from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, Strings, TableList, WordList
from collodrift.concordance.config import LineConfig, QueryConfig
from collodrift.concordance.lines import cut_lines
from collodrift.concordance.query import Matches, find_matches
from collodrift.config import CORPUS_CONFIGS, CorpusConfig
from collodrift.counting.loader import CorpusLike
from collodrift.exceptions import OptionError

SYNTAX_COLUMNS = ("determiner", "number", "modifier", "preposition", "dative", "reflexive")
CONTEXT_WORD_PATTERN = r"[\p{L}\p{M}\p{N}]+"

logger = get_logger(__name__)


@document_options(QueryConfig, LineConfig, *CORPUS_CONFIGS)
def build_concordance(
    corpus: CorpusLike,
    *,
    base: WordList | None = None,
    collocate: WordList | None = None,
    match_forms: bool = False,
    window: int | None = None,
    context: int | None = None,
    context_sentences: int = 0,
    sort: Strings = (),
    sample: int | None = None,
    seed: int = 0,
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
    """List the tokens of some bases, some collocates or their pairs in context, in order of date.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`. The files of existing counts must be unchanged.
    {options}

    Returns
    -------
    polars.DataFrame
        A row for each token. With `action` and `label` filled in, it is a table for the option `annotations`.
    """
    arguments = locals()
    config = CorpusConfig.from_arguments(arguments)
    query = QueryConfig.from_arguments(arguments)
    line_config = LineConfig.from_arguments(arguments)
    with limit_threads(config.execution.threads):
        matches = find_matches(corpus, config, query)
        if matches.tokens.is_empty():
            _report_no_match(matches, query)
        tokens = _sample_rows(matches.tokens, line_config)
        return _sort_rows(_build_table(matches, tokens, query, line_config), line_config.sort)


def _report_no_match(matches: Matches, query: QueryConfig) -> None:
    advice = [] if query.match_forms else [f"{format_option('match_forms', True)} matches forms instead of lemmas"]
    if query.window != 0:
        advice.append(f"{format_option('window', 0)} lists a word outside {', '.join(matches.counts.relations)} too")
    logger.warning("%s", "; ".join(["no token matches the query", *advice]))


def _sample_rows(tokens: pl.DataFrame, config: LineConfig) -> pl.DataFrame:
    if config.sample is None or config.sample >= len(tokens):
        return tokens
    return tokens[np.sort(np.random.default_rng(config.seed).choice(len(tokens), config.sample, replace=False))]


def _build_table(matches: Matches, tokens: pl.DataFrame, query: QueryConfig, config: LineConfig) -> pl.DataFrame:
    lines = cut_lines(matches, tokens, config)
    word_columns = ["base", "collocate", "base_form", "collocate_form"]
    if matches.counts.lemma_map:
        word_columns += ["base_lemma", "collocate_lemma"]
    table = tokens.select(
        matches.scanned.sentence_index.format_ids(tokens),
        "action",
        "label",
        *(["is_counted"] if query.window else []),
        *lines.drop("sentence_id"),
        *word_columns,
        "relation",
        *SYNTAX_COLUMNS,
        lines["sentence_id"],
    )
    if query.window == 0:
        free_side = "base" if query.base is None else "collocate"
        empty_columns = ["relation", *(name for name in word_columns if name.startswith(free_side))]
        table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in empty_columns)
    texts = matches.counts.texts().drop("sentences", "words")
    if "author" not in texts.columns:
        texts = texts.with_columns(author=pl.lit(None, pl.String))
    texts = texts.rename({name: f"meta_{name}" for name in texts.columns if name in table.columns})
    texts = texts[tokens["document"]]
    main_fields = ("year", "period", "author", "text")
    return table.select(
        *table.select(table.columns[: table.columns.index("base_form")]),
        *texts.select(main_fields),
        *table.select(table.columns[table.columns.index("base_form") :]),
        *texts.drop(main_fields),
    )


def _sort_rows(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Sort stably. Contexts are compared word by word from the match outwards, without case and punctuation."""
    keys = []
    for name in names:
        if name not in table.columns:
            raise OptionError(f"{format_option('sort')} must name columns of {', '.join(table.columns)}; got {name!r}")
        key = pl.col(name)
        if name in ("left", "match", "right"):
            words = key.str.to_lowercase().str.extract_all(CONTEXT_WORD_PATTERN)
            key = (words.list.reverse() if name == "left" else words).list.join(" ")
        elif name == "period":
            key = pl.int_range(pl.len()).min().over(name)
        keys.append(key)
    return table.sort(keys, nulls_last=True, maintain_order=True) if keys else table
