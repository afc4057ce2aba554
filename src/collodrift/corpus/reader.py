"""Read whole sentences from a corpus: all of them in order, or those at known addresses."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Int32Array, IntArray
from collodrift._parallel import get_thread_count, map_parallel
from collodrift._scan import ADDRESS_OFFSET_BITS, Scanner, SentenceCollector, SentenceHandler, WordCollector, mark_words
from collodrift.config import ExecutionConfig, ReadConfig
from collodrift.corpus.chunking import ByteRange, SourceOpener, is_plain_file, plan_ranges
from collodrift.corpus.columns import Layout, get_standard_layout
from collodrift.corpus.comments import classify_key
from collodrift.corpus.damage import REPORT_DTYPE, collect_damage, compute_checksums
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.sources import Source

BATCH_SIZE = 1 << 22
RANGE_SIZE = 1 << 23


class RenderedSentence(NamedTuple):
    """A sentence as it was written; ext/scan/rendering.pxi describes the encoding."""

    data: bytes

    @property
    def id(self) -> str | None:
        return self.data.partition(b"\t")[0].decode(errors="replace") or None

    @property
    def forms(self) -> list[str]:
        """The written token at each word position; "" at the later words of a multiword token."""
        return [cell.rstrip(" ") for cell in _compose(self.data.decode(errors="replace")).split("\t")[1:]]

    def mark(self, first: int, second: int, reach: int | None = None, marks: tuple[str, str] = ("[[", "]]")) -> str:
        """Return the text with two words enclosed in `marks`. With `reach`, keep only so many words around them."""
        return _compose(mark_words(self.data, first, second, reach, marks[0].encode(), marks[1].encode()))


class Sentence(NamedTuple):
    """A sentence with all columns of its words."""

    rendered: RenderedSentence
    word_lines: bytes
    layout: Layout

    @property
    def words(self) -> list[list[str]]:
        """The cells of each word."""
        return [line.split("\t") for line in self.word_lines.decode(errors="replace").split("\n")[:-1]]


class WordBatch(NamedTuple):
    """Whole sentences as arrays by word. The ids index string lists that only grow from batch to batch."""

    lemma: Int32Array
    form: Int32Array
    tag: Int32Array
    label: Int32Array
    head: IntArray  # an index into the batch, or -1
    sentence_start: IntArray  # the index of the first word of the word's sentence
    address: IntArray  # of the word's sentence
    strings: Sequence[str]
    tags: Sequence[str]
    labels: Sequence[str]


def iter_sentences(inputs: Inputs, config: ReadConfig) -> Iterator[Sentence]:
    """Yield every undamaged sentence in corpus order. Raises `CorpusError` as a count would."""
    collector = SentenceCollector(keep_lines=True)
    standard_layout = get_standard_layout(config)
    for _, opener in _scan_in_order(inputs, config, collector):
        yield from (_make_sentence(record, opener, standard_layout) for record in collector.drain())


def iter_word_batches(inputs: Inputs, config: ReadConfig) -> Iterator[WordBatch]:
    """Yield all words in corpus order. Raises `CorpusError` as a count would."""
    collector = WordCollector()
    strings: list[str] = []
    for scanner, _ in _scan_in_order(inputs, config, collector):
        words, sentences, new_strings, tags = collector.drain()
        strings += new_strings
        lemma, form, tag, label, head = np.frombuffer(words, np.int32).reshape(-1, 5).T
        addresses, lengths = np.frombuffer(sentences, np.int64).reshape(-1, 2).T
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        heads = np.where(head > 0, starts + head - 1, -1)
        names = split_lines(tags), split_lines(scanner.export_labels())
        yield WordBatch(lemma, form, tag, label, heads, starts, np.repeat(addresses, lengths), strings, *names)


def split_lines(data: bytes) -> list[str]:
    """Decode the newline-terminated strings that the scanner exports."""
    return data.decode(errors="replace").split("\n")[:-1]


def _scan_in_order(
    inputs: Inputs, config: ReadConfig, handler: SentenceHandler
) -> Iterator[tuple[Scanner, SourceOpener]]:
    scanner = Scanner(handler, classify_key)
    ranges = plan_ranges(inputs.sources, config, RANGE_SIZE)
    with closing(SourceOpener(inputs.sources, ranges, config, inputs.chunks)) as opener:
        queue = opener.make_queue(ExecutionConfig.chunk_size)
        while scanner.scan(queue, BATCH_SIZE, strict=config.strict):
            yield scanner, opener
    reports = np.frombuffer(scanner.finish()[0], REPORT_DTYPE)
    collect_damage(inputs.sources, reports, opener.failures, config)


def _make_sentence(record: tuple[int, bytes, bytes], opener: SourceOpener, standard_layout: Layout | None) -> Sentence:
    address, rendered, word_lines = record
    layout = opener.layouts.get(address >> ADDRESS_OFFSET_BITS) or standard_layout
    assert layout
    return Sentence(RenderedSentence(rendered), word_lines, layout)


def read_sentences(
    sources: Sequence[Source],
    addresses: IntArray,
    config: ReadConfig,
    *,
    trust_times: bool = False,
    keep_lines: bool = True,
) -> list[Sentence]:
    """Return the sentence at each address. Raises `CorpusError` if a file has changed since it was fingerprinted.

    Each file is scanned whole to verify its checksum. With `trust_times`, a plain file that has its recorded size and
    modification time is read only at the addresses. Without `keep_lines`, the sentences have no `words`.
    """
    purpose = "example sentences"
    source_indices, local_indices = np.unique(addresses >> ADDRESS_OFFSET_BITS, return_inverse=True)
    recorded_sources = [sources[index] for index in source_indices.tolist()]
    current_sources = [source.refresh(purpose) for source in recorded_sources]
    local_addresses = local_indices << ADDRESS_OFFSET_BITS | addresses & ((1 << ADDRESS_OFFSET_BITS) - 1)
    sorted_addresses = np.unique(local_addresses)
    excerpts = {}
    for index, (recorded, current) in enumerate(zip(recorded_sources, current_sources, strict=True)):
        if trust_times and recorded.modified_ns == current.modified_ns and is_plain_file(current, config):
            start, stop = np.searchsorted(sorted_addresses, np.array([index, index + 1]) << ADDRESS_OFFSET_BITS)
            offsets = sorted_addresses[start:stop] - (index << ADDRESS_OFFSET_BITS)
            excerpts[index] = ByteRange(index, os.fsencode(current.path), excerpts=offsets.tobytes())
    ranges = [part for part in plan_ranges(current_sources, config, RANGE_SIZE) if part.source_index not in excerpts]
    ranges += excerpts.values()
    records: dict[int, tuple[int, bytes, bytes]] = {}

    def scan_share(_thread_index: int) -> bytearray:
        collector = SentenceCollector(sorted_addresses.tobytes(), keep_lines=keep_lines)
        scanner = Scanner(collector, classify_key, checksums=True)
        while scanner.scan(queue, RANGE_SIZE):
            records.update((record[0], record) for record in collector.drain())
        return scanner.finish()[0]

    with closing(SourceOpener(current_sources, ranges, config)) as opener:
        queue = opener.make_queue(ExecutionConfig.chunk_size)
        reports = np.frombuffer(b"".join(map_parallel(scan_share, range(get_thread_count()))), REPORT_DTYPE)
    if opener.failures:
        raise opener.failures[min(opener.failures)]
    checksums = compute_checksums(len(current_sources), reports)
    for index, (recorded, current) in enumerate(zip(recorded_sources, current_sources, strict=True)):
        if index not in excerpts:
            recorded.check_same(current._replace(checksum=checksums[index]), purpose)
    for address in set(local_addresses.tolist()) - records.keys():
        raise recorded_sources[address >> ADDRESS_OFFSET_BITS].make_change_error(purpose)
    standard_layout = get_standard_layout(config)
    return [_make_sentence(records[address], opener, standard_layout) for address in local_addresses.tolist()]


def _compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)
