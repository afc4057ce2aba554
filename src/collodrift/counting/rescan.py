"""Scan the files of existing counts again, for what the first scan did not record."""

import threading
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from collodrift._arrays import Int32Array
from collodrift.config import ExecutionConfig
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.documents import Corpus
from collodrift.counting.combination import Part, combine_parts
from collodrift.counting.data import CountData
from collodrift.counting.scan import Scan, ScanSpec, WordClassifier
from collodrift.counting.scan_output import convert_scan_output
from collodrift.counting.selection import Data
from collodrift.exceptions import CorpusError

_detailed_counts: WeakKeyDictionary[CountData, CountData] = WeakKeyDictionary()
_cache_lock = threading.Lock()


def add_details(counts: Data, execution: ExecutionConfig | None = None) -> Data:
    """Return the counts with all that tracking needs. The same counts are upgraded only once."""
    if counts.is_detailed:
        return counts
    with _cache_lock:
        detailed = _detailed_counts.get(counts)
    if detailed is None:
        detailed = rescan(counts, execution or ExecutionConfig(), "tracking, saving or examples")
        with _cache_lock:
            _detailed_counts[counts] = detailed
    return detailed  # type: ignore[return-value]


def rescan(counts: Data, execution: ExecutionConfig, purpose: str, classify_word: WordClassifier | None = None) -> Data:
    """Repeat the scan in detail, with the same documents and lemma map. Raises `CorpusError` if a file has changed."""
    corpus = counts.corpus
    inputs = refresh_inputs(counts, purpose)
    spec = ScanSpec(counts.read_config, counts.split_fields, is_detailed=True, classify_word=classify_word)
    scanned_corpus, observations = convert_scan_output(
        inputs, spec, Scan(inputs, spec, execution).wait(), require_pairs=False
    )
    document_map = match_scanned_documents(counts, scanned_corpus, purpose)
    if counts.lemma_map or not np.array_equal(document_map, np.arange(len(corpus.documents))):
        part = Part.from_observations(observations, document_map)
        observations = combine_parts([part], len(corpus.documents), lemma_map=counts.lemma_map)
    return replace(
        counts,
        corpus=replace(corpus, sources=scanned_corpus.sources),
        observations=observations,
        provenance=counts.provenance.update_inputs(scanned_corpus.sources),
        context_vectors=None,
    )


def refresh_inputs(counts: CountData, purpose: str) -> Inputs:
    """Return the files of the counts for another scan. Raises `CorpusError` if it could not reproduce them."""
    if counts.lemma_map is None:
        raise CorpusError(
            f"counts of format 1 do not store their lemma map, which {purpose} needs; count the corpus again"
        )
    return Inputs([source.refresh(purpose) for source in counts.corpus.sources])


def match_scanned_documents(counts: CountData, scanned_corpus: Corpus, purpose: str) -> Int32Array:
    """Return the document of `counts` for each scanned one, or -1. Raises `CorpusError` if a file has changed."""
    corpus = counts.corpus
    scanned_indices = {source.path: index for index, source in enumerate(scanned_corpus.sources)}
    for source in corpus.sources:
        source.check_same(scanned_corpus.sources[scanned_indices[source.path]], purpose)
    index_by_start = {
        (scanned_indices[corpus.sources[source_index].path], offset): index
        for index, document in enumerate(corpus.documents)
        for source_index, offset in document.parts
    }
    document_map = np.array(
        [index_by_start.get(document.parts[0], -1) for document in scanned_corpus.documents], np.int32
    )
    scanned_sizes = [document.word_count for document in scanned_corpus.documents]
    word_counts = np.bincount(document_map + 1, scanned_sizes, len(corpus.documents) + 1)[1:]
    for index in np.flatnonzero(word_counts != counts.word_counts).tolist():
        raise corpus.sources[corpus.documents[index].source_index].make_change_error(purpose)
    return document_map
