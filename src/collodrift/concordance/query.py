"""Find the tokens that match a query."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, cast

import numpy as np
import polars as pl

from collodrift._scan import TokenSearch
from collodrift.concordance.config import QueryConfig
from collodrift.config import CorpusConfig, ExecutionConfig
from collodrift.corpus.discovery import discover_inputs
from collodrift.counting.annotation import Syntax
from collodrift.counting.counts import Counts
from collodrift.counting.loader import CorpusLike, finish_scan, is_counted, load_counts
from collodrift.counting.provenance import Provenance
from collodrift.counting.records import select_records
from collodrift.counting.request import apply_default_relation, find_split_fields, start_scan
from collodrift.counting.scan import ScanSpec
from collodrift.counting.search import (
    BASE_FLAG,
    COLLOCATE_FLAG,
    SearchFactory,
    SearchResult,
    search_counts,
    search_inputs,
    search_word_pairs,
)
from collodrift.counting.selection import Regrouping
from collodrift.counting.token_edits import count_tokens, locate_edits
from collodrift.counting.token_ids import TOKEN_KEYS
from collodrift.counting.vocabulary import Vocabulary
from collodrift.counting.word_patterns import WordPattern, read_pattern


@dataclass(frozen=True)
class Query:
    """The words to find. A side without a pattern is free."""

    base: WordPattern | None
    collocate: WordPattern | None
    match_forms: bool = False
    window: int | None = None

    @classmethod
    def from_config(cls, config: QueryConfig, *, keep_case: bool, encoding: str) -> Self:
        base, collocate = (
            None if source is None else read_pattern(source, name, keep_case=keep_case, encoding=encoding)
            for name, source in (("base", config.base), ("collocate", config.collocate))
        )
        return cls(base, collocate, config.match_forms, config.window)

    def make_search_factory(self, lemma_map: Mapping[str, str], *, keep_case: bool) -> SearchFactory:
        """Return the scanner's filter. It sees single words, so it may accept more than `match_tokens`."""
        collocate = None if self.collocate is None or self.collocate.has_phrases else self.collocate
        sides = ((BASE_FLAG, self.base), (COLLOCATE_FLAG, collocate))
        patterns = [(flag, pattern) for flag, pattern in sides if pattern]
        # The scanner's threads share the GIL for this callback, so literal words are looked up in one step.
        known_flags: dict[str, int] = {}
        for flag, pattern in patterns:
            mapped_words = [word for word, target in lemma_map.items() if pattern.match_word(target)]
            for word in pattern.literals.union(() if self.match_forms else mapped_words):
                known_flags[word] = known_flags.get(word, 0) | flag
        expressions = [(flag, expression) for flag, pattern in patterns for expression in pattern.expressions]

        def classify_word(text: str) -> int:
            word = unicodedata.normalize("NFC", (text if keep_case else text.lower()).strip())
            flags = known_flags.get(word, 0)
            for flag, expression in expressions:
                if expression.fullmatch(word):
                    flags |= flag
            return flags

        return partial(
            TokenSearch,
            classify_word=classify_word,
            uses_forms=self.match_forms,
            free_flags=sum(flag for flag, pattern in sides if not pattern),
            window=-1 if self.window is None else self.window,
        )

    def match_tokens(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """Keep the matching rows. A lemma matches under its own name, and under that of its class or lemma map."""
        for side, pattern in (("base", self.base), ("collocate", self.collocate)):
            if pattern is None:
                continue
            columns = [f"{side}_form"] if self.match_forms else [f"{side}_lemma", f"{side}_word"]
            if pattern.has_phrases and not self.match_forms:
                columns.append(side)
            words = pl.concat(tokens[name] for name in columns).unique()
            matching_words = words.filter(pattern.match_words(words)).implode()
            tokens = tokens.filter(pl.any_horizontal(pl.col(columns).is_in(matching_words)))
        return tokens


class Matches(NamedTuple):
    """The tokens of a query, in order of date."""

    counts: Counts  # gives the documents and periods; its pairs may be incomplete
    tokens: pl.DataFrame
    sentences: Mapping[int, bytes]
    scanned: SearchResult


def find_matches(corpus: CorpusLike, config: CorpusConfig, query_config: QueryConfig) -> Matches:
    """Search a corpus argument. Files or a stream are scanned only once, unless there are edits or a window."""
    encoding = config.tables.table_encoding
    inputs = None if is_counted(corpus) or config.grouping.edits_counts else discover_inputs(cast(Any, corpus))
    if inputs and query_config.window and not any(source.is_stream for source in inputs.sources):
        # The pairs in a window would pass for object arcs in the decision on repairs, so files are counted first.
        corpus = finish_scan(start_scan(corpus, config, detailed=False), require_pairs=False)
    if inputs is None or is_counted(corpus):
        counts = load_counts(corpus, config, detailed=False)
        query = Query.from_config(query_config, keep_case=counts.read_config.keep_case, encoding=encoding)
        return find_matches_in_counts(counts, query, config.execution)
    keep_case = config.read.keep_case
    query = Query.from_config(query_config, keep_case=keep_case, encoding=encoding)
    regrouping = Regrouping.from_config(config.grouping, keep_case=keep_case, encoding=encoding)
    spec = ScanSpec(apply_default_relation(config.read), find_split_fields(config.grouping), is_detailed=True)
    make_search = query.make_search_factory({}, keep_case=keep_case)
    result = search_inputs(inputs, spec, config.execution, make_search)
    counts = Counts(result.corpus, result.observations, spec.config, Provenance(), spec.split_fields)
    counts = counts.apply_regrouping(regrouping)
    return _collect_matches(counts, query, result.align_with(counts), config.execution)


def find_matches_in_counts(counts: Counts, query: Query, execution: ExecutionConfig) -> Matches:
    """Search the files of existing counts, with their selection, lemma map and annotations."""
    make_search = query.make_search_factory(counts.lemma_map or {}, keep_case=counts.read_config.keep_case)
    return _collect_matches(counts, query, search_counts(counts, execution, make_search), execution)


def _collect_matches(counts: Counts, query: Query, result: SearchResult, execution: ExecutionConfig) -> Matches:
    index = result.sentence_index
    tokens = _describe_tokens(result)
    sentences = dict(result.sentences)
    added_pairs = locate_edits(counts.annotations, index).filter(action="add")
    if len(added_pairs):
        added = search_word_pairs(counts, execution, added_pairs)
        tokens = pl.concat([_describe_tokens(added).filter("is_word_pair"), tokens])
        tokens = tokens.unique(["relation", *TOKEN_KEYS], keep="first", maintain_order=True)
        sentences.update(added.sentences)
    tokens = count_tokens(query.match_tokens(tokens), counts.annotations, index, counts.relations)
    tokens = tokens.with_columns(is_counted=pl.col("count") > 0)
    is_single_word = pl.col("base_position") == pl.col("collocate_position")
    if query.window is None:
        tokens = tokens.filter("is_counted")
    elif query.window == 0:
        tokens = tokens.filter(is_single_word, relation=counts.relations[0])
    else:
        # An uncounted pair is listed once, in the relation to which the action `add` would add it.
        relation = pl.col("default_relation").fill_null(counts.relations[0])
        is_uncounted = ~pl.col("is_counted").any().over(TOKEN_KEYS) & (pl.col("relation") == relation)
        tokens = tokens.filter(pl.col("is_counted") | (pl.col("is_word_pair") & is_uncounted))
    years = np.array([year or 0 for year in counts.timeline.years])
    document_ranks = np.argsort(np.lexsort((years, counts.timeline.period_index)))
    ranks = pl.Series(document_ranks[tokens["document"].to_numpy()])
    return Matches(counts, tokens.sort(ranks, *TOKEN_KEYS, "relation"), sentences, result)


def _describe_tokens(result: SearchResult) -> pl.DataFrame:
    """Add the words and the syntax to the rows of `SearchResult.list_tokens`."""
    all_tokens = result.list_tokens()
    words = result.observations.vocabulary
    mapped_words = Vocabulary(result.mapped_words)
    frames = []
    for relation, pairs in result.observations.relations.items():
        assert pairs.tokens is not None
        tokens = all_tokens.filter(relation=relation)
        records = select_records(pairs.tokens, tokens["token"].to_numpy())
        columns = {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}
        pair_ids = columns["pair"]
        syntax = columns["syntax"]
        frames.append(
            tokens.with_columns(
                base=mapped_words.get_words(pairs.base[pair_ids]),
                collocate=mapped_words.get_words(pairs.collocate[pair_ids]),
                base_word=mapped_words.get_words(pairs.base[pair_ids]),
                collocate_word=mapped_words.get_words(pairs.collocate_word[pair_ids]),
                base_lemma=words.get_words(pairs.base[pair_ids]),
                collocate_lemma=words.get_words(pairs.collocate_word[pair_ids]),
                base_form=words.get_words(columns["base_form"]),
                collocate_form=words.get_words(columns["collocate_form"]),
                determiner=words.get_words(columns["determiner"]),
                number=pl.Series(["singular", "plural"]).gather((syntax & Syntax.PLURAL > 0).astype(np.uint8)),
                modifier=words.get_words(columns["modifier"]),
                preposition=words.get_words(columns["preposition"]),
                dative=pl.Series(syntax & Syntax.DATIVE > 0),
                reflexive=pl.Series(syntax & Syntax.REFLEXIVE > 0),
            )
        )
    return pl.concat(frames)
