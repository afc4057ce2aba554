"""Scan a corpus for some of its tokens: those of a query, or given word pairs. No token is sampled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import Array, Int32Array
from collodrift._scan import Matcher, TokenSearch
from collodrift.config import ExecutionConfig
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.documents import Corpus
from collodrift.counting.data import CountData
from collodrift.counting.lemma_maps import map_phrases
from collodrift.counting.observations import Observations
from collodrift.counting.repair import adopt_repairs
from collodrift.counting.rescan import match_scanned_documents, refresh_inputs
from collodrift.counting.scan import Scan, ScanSpec
from collodrift.counting.scan_output import convert_scan_output
from collodrift.counting.token_ids import TOKEN_KEYS, SentenceIndex

# The dtypes mirror the structs of ext/scan/search.pxi.
SENTENCE_HASH_DTYPE = np.dtype([("address", np.int64), ("hash", np.uint64)])
WORD_PAIR_DTYPE = np.dtype(
    [("address", np.int64), ("base_position", np.int32), ("collocate_position", np.int32), ("tag_mask", np.uint64)]
)
BASE_FLAG = 1
COLLOCATE_FLAG = 2
PURPOSE = "concordances and annotations"
SearchFactory = Callable[[Matcher], TokenSearch]


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What a search found. `corpus` and `observations` are as scanned, without a selection or a lemma map."""

    corpus: Corpus
    observations: Observations
    sentence_index: SentenceIndex
    word_pairs: Array  # of WORD_PAIR_DTYPE; each has an additional token in every relation
    sentences: Mapping[int, bytes]  # the rendered sentences of the tokens, by address
    document_map: Int32Array  # the selected document for each scanned one, or -1
    lemma_map: Mapping[str, str]

    def align_with(self, counts: CountData) -> Self:
        """Adopt the documents, lemma map and repairs of `counts`. Raises `CorpusError` if a file has changed."""
        document_map = match_scanned_documents(counts, self.corpus, PURPOSE)
        aligned = replace(self, document_map=document_map, lemma_map=counts.lemma_map or {})
        return replace(
            aligned, observations=adopt_repairs(self.observations, aligned.mapped_words, counts.observations)
        )

    @cached_property
    def mapped_words(self) -> pl.Series:
        """The vocabulary after the lemma map."""
        words = self.observations.vocabulary.words
        if not self.lemma_map:
            return words
        relations = self.observations.relations.values()
        collocates = np.concatenate([pairs.collocate for pairs in relations])
        first_words = np.concatenate([pairs.collocate_word for pairs in relations])
        is_phrase = collocates != first_words
        return map_phrases(words, (collocates[is_phrase], first_words[is_phrase]), self.lemma_map)

    def list_tokens(self) -> pl.DataFrame:
        """Return a row for each token of the selected documents in each relation.

        `token` indexes the relation's records, and `arc_count` is 0 for a token that only `word_pairs` has.
        `default_relation` is then the first relation that accepts its tags, and null if none does.
        """
        relations = list(self.observations.relations)
        tag_masks = self.word_pairs["tag_mask"]
        default_relations = pl.Series([None] * len(tag_masks), dtype=pl.String)
        for index, name in reversed(list(enumerate(relations))):
            default_relations.scatter(np.flatnonzero(tag_masks >> np.uint64(index) & np.uint64(1)), name)
        word_pairs = make_key_frame(self.word_pairs).with_columns(default_relation=default_relations, is_word_pair=True)
        frames = []
        for name, pairs in self.observations.relations.items():
            assert pairs.tokens is not None
            documents = pl.Series(self.document_map[pairs.tokens["document"]])
            frame = make_key_frame(pairs.tokens).with_columns(relation=pl.lit(name), document=documents)
            frames.append(frame.with_row_index("token").filter(pl.col("document") >= 0))
        return (
            pl.concat(frames)
            .group_by("relation", *TOKEN_KEYS, maintain_order=True)
            .agg(pl.col("token", "document").first(), arc_count=pl.len().cast(pl.Int32))
            .join(word_pairs, on=TOKEN_KEYS, how="left", maintain_order="left")
            .with_columns(pl.col("is_word_pair").fill_null(False))
            .with_columns(pl.col("arc_count") - pl.col("is_word_pair"))
        )


def make_key_frame(records: Array) -> pl.DataFrame:
    """Return the columns `TOKEN_KEYS` of a record array."""
    return pl.DataFrame({name: np.ascontiguousarray(records[name]) for name in TOKEN_KEYS})


def search_inputs(
    inputs: Inputs, spec: ScanSpec, execution: ExecutionConfig, make_search: SearchFactory
) -> SearchResult:
    """Scan `inputs` with the read options and split fields of `spec`. A search always runs on local threads."""
    searches: list[TokenSearch] = []

    def wrap_matcher(matcher: Matcher) -> TokenSearch:
        searches.append(make_search(matcher))
        return searches[-1]

    spec = spec._replace(is_detailed=True, classify_word=lambda _lemma: (True, True), wrap_matcher=wrap_matcher)
    scan = Scan(inputs, spec, replace(execution, executor=None, scheduler=None))
    corpus, observations = convert_scan_output(inputs, spec, scan.wait(), require_pairs=False)
    hash_buffers, pair_buffers, sentence_lists = zip(*(search.drain() for search in searches), strict=True)
    hashes = np.frombuffer(b"".join(hash_buffers), SENTENCE_HASH_DTYPE)
    return SearchResult(
        corpus,
        observations,
        SentenceIndex.from_hashes(corpus, hashes["address"], hashes["hash"]),
        np.frombuffer(b"".join(pair_buffers), WORD_PAIR_DTYPE),
        {address: rendered for sentences in sentence_lists for address, rendered, _ in sentences},
        np.arange(len(corpus.documents), dtype=np.int32),
        {},
    )


def search_counts(
    counts: CountData, execution: ExecutionConfig, make_search: SearchFactory = TokenSearch
) -> SearchResult:
    """Search the files of existing counts. By default, only the sentence index is built."""
    spec = ScanSpec(counts.read_config, counts.split_fields, is_detailed=True)
    return search_inputs(refresh_inputs(counts, PURPOSE), spec, execution, make_search).align_with(counts)


def search_word_pairs(counts: CountData, execution: ExecutionConfig, tokens: pl.DataFrame) -> SearchResult:
    """Record the word pairs in the columns `TOKEN_KEYS` as tokens, and match the arcs of their sentences."""
    tokens = tokens.select(TOKEN_KEYS).unique().sort(TOKEN_KEYS)
    pairs = np.zeros(len(tokens), WORD_PAIR_DTYPE)
    for name in TOKEN_KEYS:
        pairs[name] = tokens[name].to_numpy()
    return search_counts(counts, execution, partial(TokenSearch, pairs=pairs.tobytes()))
