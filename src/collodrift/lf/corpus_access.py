"""All the calls from this package to the corpus readers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from collodrift._options import is_frame
from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift._typing import PathLike
from collodrift.config import CorpusConfig, ReadConfig
from collodrift.corpus import reader
from collodrift.corpus.discovery import discover_inputs, is_corpus_path
from collodrift.corpus.schemes import normalize_label
from collodrift.corpus.sources import Source
from collodrift.corpus.tagsets import normalize_tag
from collodrift.counting.loader import CorpusLike as CorpusLike
from collodrift.counting.loader import load_counts
from collodrift.counting.relations import parse_relation
from collodrift.counting.request import is_saved_counts
from collodrift.exceptions import CorpusError
from collodrift.lf.matching import EntryMatcher, Matches, Tokens

SENTENCE_KEYS = ("address",)


class CorpusSentence(NamedTuple):
    """The words of a sentence, and its location."""

    forms: Sequence[str]
    lemmas: Sequence[str]
    file: str
    sentence_id: str | None


def is_corpus(source: Any) -> bool:
    """Return whether `source` is a parsed corpus or counts, rather than a table of collocations."""
    if is_frame(source):
        return any(str(column).lower() == "head" for column in source.columns)
    return not isinstance(source, str | os.PathLike) or is_saved_counts(source) or is_corpus_path(source)


def count_pooled_pairs(corpus: CorpusLike, config: CorpusConfig) -> pl.DataFrame:
    """Return the relation, base, collocate, frequency and slot of each pair, most frequent first in each relation."""
    pooled = replace(config.grouping, pool=True, period_width=None, period_breaks=(), period_order=())
    counts = load_counts(corpus, config._replace(grouping=pooled), detailed=False)
    slots = {name: parse_relation(name).base_role for name in counts.relations}
    slot = pl.col("relation").replace_strict(slots, return_dtype=pl.String)
    return counts.pairs().select("relation", "base", "collocate", "frequency", slot=slot)


def scan_matches(
    paths: PathLike | Sequence[PathLike], matcher: EntryMatcher, read: ReadConfig
) -> tuple[Sequence[Source], pl.DataFrame]:
    """Return the files, and a table of `SENTENCE_KEYS` and the fields of `Matches`, with indices within sentences."""
    inputs = discover_inputs(paths)
    for source in inputs.sources:
        if is_saved_counts(source.path):
            raise CorpusError(f"{source}: saved counts contain no sentences; give the corpus itself")
        source.refresh("its sentences")
    column_names = [*SENTENCE_KEYS, *Matches._fields]
    tables = [pl.DataFrame(schema=dict.fromkeys(column_names, pl.Int64))]
    word_ids = np.empty(0, np.int64)
    for batch in reader.iter_word_batches(inputs, read):
        word_ids = np.append(word_ids, np.fromiter(map(matcher.encode_word, batch.strings[len(word_ids) :]), np.int64))
        tag_ids = np.array([matcher.encode_tag(normalize_tag(tag)) for tag in batch.tags], np.int32)
        is_content = np.array([matcher.is_content_label(normalize_label(label)) for label in batch.labels], bool)
        words = word_ids[batch.lemma], word_ids[batch.form]
        matches = matcher.match(
            Tokens(*words, tag_ids[batch.tag], is_content[batch.label], batch.head, batch.sentence_start)
        )
        addresses = batch.address[matches.base_index]
        starts = batch.sentence_start[matches.base_index]
        matches = matches._replace(
            base_index=matches.base_index - starts, collocate_index=matches.collocate_index - starts
        )
        tables.append(pl.DataFrame([addresses, *matches], column_names, orient="col").cast(pl.Int64))
    return inputs.sources, pl.concat(tables)


def read_sentences(sources: Sequence[Source], matches: pl.DataFrame, read: ReadConfig) -> Iterator[CorpusSentence]:
    """Yield the sentence of each row of `matches`."""
    addresses = matches["address"].to_numpy()
    files = list(map(str, sources))
    for address, sentence in zip(addresses.tolist(), reader.read_sentences(sources, addresses, read), strict=True):
        lemmas = [cells[sentence.layout.lemma] for cells in sentence.words]
        yield CorpusSentence(
            sentence.rendered.forms, lemmas, files[address >> ADDRESS_OFFSET_BITS], sentence.rendered.id
        )
