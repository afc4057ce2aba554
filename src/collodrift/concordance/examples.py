"""`examples`: the sentences of one pair."""

from typing import Any

import numpy as np
import polars as pl

from collodrift._arrays import Array
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, Strings, TableList
from collodrift.concordance.query import Query, find_matches_in_counts
from collodrift.concordance.sentences import (
    build_sentence_frame,
    find_tokens,
    get_tokens,
    select_evenly,
    spread_over_time,
)
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ExecutionConfig
from collodrift.counting.counts import Counts
from collodrift.counting.loader import CorpusLike, load_counts
from collodrift.counting.lookup import resolve_pair
from collodrift.counting.records import TOKEN_DTYPE
from collodrift.counting.token_ids import TOKEN_KEYS
from collodrift.counting.word_patterns import WordPattern
from collodrift.exceptions import OptionError


@document_options(*CORPUS_CONFIGS)
def examples(
    corpus: CorpusLike,
    base: str,
    collocate: str,
    *,
    limit: int | None = None,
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
    """Return the sentences of a pair in order of time, with both words in double brackets.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`.
    base, collocate
        The lemmas of the pair.
    limit
        The maximum number of sentences, which are then evenly spread over time.
    {options}

    Returns
    -------
    polars.DataFrame
        The columns `relation`, `text`, `period`, `year`, `sentence_id` and `sentence`.
    """
    config = CorpusConfig.from_arguments(locals())
    if limit is not None and limit < 1:
        raise OptionError(f"limit must be at least 1; got {limit}")
    counts = load_counts(corpus, config, detailed=True)
    frames = []
    with limit_threads(config.execution.threads):
        for relation, pair_id in resolve_pair(counts, base, collocate).items():
            if counts.get_pairs(relation).token_level:
                tokens = _search_tokens(counts, relation, pair_id, limit, config.execution)
            else:
                pair_index, token_ids = find_tokens(counts, relation, np.array([pair_id]))
                tokens = get_tokens(
                    counts, relation, spread_over_time(counts, relation, pair_index, token_ids, limit)[1]
                )
            frame = build_sentence_frame(counts, tokens)
            frames.append(frame.select(pl.lit(relation).alias("relation"), pl.all()))
    return pl.concat(frames)


def _search_tokens(counts: Counts, relation: str, pair_id: int, limit: int | None, execution: ExecutionConfig) -> Array:
    """Search the files for the tokens of a pair, of which the counts hold only a sample."""
    pairs = counts.get_pairs(relation)
    word_ids = np.array([pairs.base[pair_id], pairs.collocate[pair_id], pairs.collocate_word[pair_id]])
    base, collocate, collocate_word = counts.vocabulary.get_words(word_ids)
    query = Query(WordPattern(frozenset([base]), ()), WordPattern(frozenset([collocate_word]), ()))
    rows = find_matches_in_counts(counts, query, execution).tokens.filter(
        relation=relation, base=base, collocate=collocate
    )
    if limit is not None:
        rows = rows.filter(select_evenly(np.zeros(len(rows), np.int64), limit))
    tokens = np.zeros(len(rows), TOKEN_DTYPE)
    for name in ("document", *TOKEN_KEYS):
        tokens[name] = rows[name].to_numpy()
    return tokens
