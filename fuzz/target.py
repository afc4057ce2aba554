"""The function that run.py fuzzes. The first three bytes of an input choose the options, and the rest is a corpus.

Besides the sanitizers' checks, a SIMD scan of one chunk must agree with a portable scan of many small chunks.
"""

import functools
import sys
import zlib
from pathlib import Path

import atheris
import numpy as np
from count_oracle import assert_same_observations

from collodrift._arrays import pack_keys
from collodrift._parallel import limit_threads
from collodrift._scan import (
    Scanner,
    SentenceCollector,
    TokenSearch,
    WordCollector,
    count_word_pairs,
    find_split_offset,
    mark_words,
)
from collodrift.config import SCHEME_NAMES, ReadConfig
from collodrift.corpus.chunking import ByteRange, SourceOpener
from collodrift.corpus.comments import classify_key
from collodrift.corpus.damage import REPORT_DTYPE
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.sources import Source
from collodrift.counting import scan
from collodrift.counting.annotation import Annotation
from collodrift.counting.contexts import ContextCounts
from collodrift.counting.counts import Counts
from collodrift.counting.provenance import Provenance
from collodrift.counting.scan import PartBuilder, ScanOutput, ScanSpec
from collodrift.counting.scan_output import convert_scan_output
from collodrift.exceptions import CorpusError
from collodrift.tracking._spelling import find_similar_words

LAYOUTS = [
    (0, 1, 2, 3, 5, 6, 7, 10),
    (0, 1, 2, 3, 5, 6, 7, 8),
    (3, 0, 1, 2, 2, 5, 4, 6),
    (0, 1, 1, 1, 1, 2, 1, 3),
    None,
]
RELATIONS = ("verb-object", "verb-oblique", "subject-verb", "*/*/*", "window:2")
SOURCES = [Source("input")]
SUMMED_FIELDS = ("line_count", "sentence_count", "dropped_count", "checksum", "damage_counts")
COMBINATION_INTERVAL = 32  # one input in so many also goes through the later kernels, which takes much longer


def memoize_annotations():
    """Describing the labels anew for each input would take most of the time."""
    for name in ("describe_tag", "describe_label", "describe_label_in_schemes"):
        setattr(Annotation, name, functools.lru_cache(1 << 14)(getattr(Annotation, name)))
    describe_schemes = functools.cache(Annotation.describe_schemes)
    # The scanner modifies the rules that it receives.
    Annotation.describe_schemes = lambda self: [
        (count, list(map(dict, rules))) for count, rules in describe_schemes(self)
    ]
    scan.Annotation = functools.cache(Annotation)


def open_text(text, layout, config):
    return SourceOpener(SOURCES, [ByteRange(0, None, layout=layout)], config, iter([text]))


def scan_text(text, layout, spec, chunk_size, *, portable):
    builder = PartBuilder(spec, portable=portable)
    opener = open_text(text, layout, spec.config)
    builder.scan_queue(opener.make_queue(chunk_size), [builder.part], lambda _size: None)
    return ScanOutput([builder.finish()], opener.failures, {})


def summarize_output(output):
    """Return the totals of a scan, or None if it ended with an error."""
    (part,) = output.parts
    reports = np.frombuffer(part.reports, REPORT_DTYPE)
    if output.failures or reports["fault"].any():
        return None
    totals = [reports[name].sum(axis=0).tolist() for name in SUMMED_FIELDS]
    return totals, part.word_count, part.token_counts, part.strings, part.pairs, part.segments, part.headers


def run_collectors(text, layout, config, position):
    for collector in (WordCollector(), SentenceCollector(keep_lines=True)):
        queue = open_text(text, layout, config).make_queue(len(text) + 1)
        Scanner(collector, classify_key).scan(queue, len(text) + 1)
        records = collector.drain()
    for _, rendered, _ in records:
        mark_words(rendered, position % 4, position // 4 % 4, position // 16 or None, b"[", b"]")


def run_search(text, layout, spec, position):
    def make_search(matcher):
        return TokenSearch(matcher, classify_word=lambda word: len(word) % 4, window=position % 5 - 1)

    search_spec = spec._replace(is_detailed=True, classify_word=lambda _lemma: (True, True), wrap_matcher=make_search)
    scan_text(text, layout, search_spec, len(text) + 1, portable=False)


def check_excerpts(text, layout, config, position):
    """Reading a file at some addresses must give the sentences that a whole scan finds there."""

    def collect(byte_range, addresses):
        collector = SentenceCollector(addresses, keep_lines=True)
        queue = SourceOpener(SOURCES, [byte_range], config).make_queue(len(text) + 1)
        Scanner(collector, classify_key).scan(queue, 8 * len(text))
        return collector.drain()

    Path("input").write_bytes(text)
    byte_range = ByteRange(0, b"input", layout=layout)
    expected = collect(byte_range, None)[position % 3 :: 3]
    addresses = np.array([address for address, _, _ in expected], np.int64).tobytes()
    assert collect(byte_range._replace(excerpts=addresses), addresses) == expected


def run_tracking_kernels(counts):
    vocabulary_size = len(counts.vocabulary)
    word_ids = np.arange(vocabulary_size)
    contexts = ContextCounts.from_records(counts.details.contexts)
    assert np.isfinite(contexts.compute_vectors(vocabulary_size).matrix).all()
    assert contexts.count_neighbors(word_ids, vocabulary_size).counts.sum() == 2 * contexts.counts.sum()
    keys = np.unique(pack_keys(word_ids, word_ids // 2))
    blocks = [block.view(np.int32).reshape(-1, 4) for block in counts.details.contexts]
    count_word_pairs(blocks, keys, np.zeros(len(counts.corpus.documents), np.int32), np.zeros((len(keys), 1), np.int64))
    words = counts.vocabulary.words.to_list()
    letters = np.frombuffer("".join(words).encode("utf-32-le"), "<u4")
    find_similar_words(letters, np.cumsum([0, *map(len, words)]), word_ids[::2].copy(), 0.4)


def convert_output(output, spec):
    try:
        corpus, observations = convert_scan_output(Inputs(SOURCES), spec, output, require_pairs=True)
    except CorpusError:
        return None
    return Counts(corpus, observations, spec.config, Provenance(SOURCES))


def check_input(data):
    if len(data) < 4:
        return
    options, chunk_size, position, text = data[0], data[1] + 1, data[2], data[3:]
    layout = LAYOUTS[options % len(LAYOUTS)]
    config = ReadConfig(relations=RELATIONS, scheme=SCHEME_NAMES[options // len(LAYOUTS) % len(SCHEME_NAMES)])
    spec = ScanSpec(config, frozenset(), is_detailed=position % 4 > 0)
    whole = scan_text(text, layout, spec, len(text) + 1, portable=False)
    chunked = scan_text(text, layout, spec, chunk_size, portable=True)
    summary = summarize_output(whole)
    assert summary == summarize_output(chunked)
    assert -1 <= find_split_offset(text, position % 2) <= len(text)
    run_collectors(text, layout, config, position)
    run_search(text, layout, spec, position)
    if summary and layout:
        check_excerpts(text, layout, config, position)
    if summary and spec.is_detailed and zlib.crc32(data) % COMBINATION_INTERVAL == 0:
        counts = convert_output(whole, spec)
        if counts is not None:
            assert_same_observations(convert_output(chunked, spec), counts)
            run_tracking_kernels(counts)


if __name__ == "__main__":
    memoize_annotations()
    atheris.Setup(sys.argv, check_input)
    with limit_threads(1):
        atheris.Fuzz()
