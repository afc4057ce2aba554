"""Run the scanner over a corpus, on threads or on an executor.

This module imports neither NumPy nor Polars, so a scan can start while they are being imported.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from collodrift._parallel import get_thread_count, map_on_executor
from collodrift._progress import report_progress
from collodrift._scan import ChunkQueue, Matcher, Scanner, SentenceHandler
from collodrift.config import ExecutionConfig, ReadConfig
from collodrift.corpus.chunking import ByteRange, SourceOpener, estimate_size, plan_jobs, plan_ranges
from collodrift.corpus.columns import Layout
from collodrift.corpus.comments import classify_key
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.sources import Source
from collodrift.counting.annotation import Annotation
from collodrift.counting.sample_levels import SampleLevels
from collodrift.exceptions import CorpusError
from collodrift.io.archives import find_archive_path

BATCH_SIZE = 1 << 24  # bytes between two returns to Python, which drain the scanner and handle interrupts
CHUNKS_PER_RANGE = 64
UNREACHABLE_LEVEL = 255
CounterRows = tuple[bytearray, bytearray]
WordClassifier = Callable[[str], tuple[bool, bool]]


class ScanSpec(NamedTuple):
    """What a scan records."""

    config: ReadConfig
    split_fields: frozenset[str]  # further comment keys that divide a file into texts
    is_detailed: bool
    classify_word: WordClassifier | None = None  # restricts the pairs; their tokens are then never sampled
    wrap_matcher: Callable[[Matcher], SentenceHandler] | None = None  # selects the sentences that the matcher gets
    has_records: bool = True  # False reduces the details to the counts of lemmas, tags and labels


@dataclass
class Batch:
    """The output of one call of `Matcher.drain`."""

    pair_rows: list[CounterRows]
    lemma_rows: CounterRows
    tag_rows: CounterRows
    label_rows: CounterRows
    tokens: list[bytearray]
    contexts: bytearray
    sentence_records: bytearray
    sentence_text: bytearray


@dataclass
class ScanPart:
    """The raw output of one scanner, with its own ids for strings, pairs and segments."""

    levels: SampleLevels
    word_count: int = 0
    token_counts: Sequence[int] = ()
    batches: list[Batch] = field(default_factory=list)
    reports: bytearray = field(default_factory=bytearray)
    segments: bytearray = field(default_factory=bytearray)
    headers: bytes = b""
    varying_keys: Sequence[str] = ()
    labels: bytes = b""
    strings: bytes = b""
    tags: bytes = b""
    pairs: Sequence[bytearray] = ()

    def raise_levels(self, levels: SampleLevels) -> None:
        """Discard the records below `levels`."""
        if levels != self.levels:
            from collodrift.counting.scan_output import discard_records

            self.levels = self.levels.combine(levels)
            for batch in self.batches:
                discard_records(batch, self.levels)


class ScanOutput(NamedTuple):
    parts: list[ScanPart]
    failures: dict[tuple[int, int], CorpusError]
    layouts: dict[int, Layout]


class PartBuilder:
    """A scanner with its matcher, and the `ScanPart` that it fills."""

    def __init__(
        self, spec: ScanSpec, ranges: Sequence[ByteRange] = (), *, portable: bool = False, **seeds: Sequence[bytes]
    ) -> None:
        """The sentences are stored unless all `ranges` are plain files, from which they can be read again cheaply."""
        self.stores_sentences = not ranges or not all(byte_range.path for byte_range in ranges)
        annotation = Annotation(spec.config)
        self.spec = spec
        self.matcher = Matcher(
            annotation,
            detailed=spec.is_detailed,
            classify_word=spec.classify_word,
            strings=seeds.get("strings", ()),
            tags=seeds.get("tags", annotation.common_tags),
        )
        self.scanner = Scanner(
            spec.wrap_matcher(self.matcher) if spec.wrap_matcher else self.matcher,
            partial(classify_key, split_fields=spec.split_fields),
            labels=seeds.get("labels", annotation.common_labels),
            checksums=spec.is_detailed,
            portable=portable,
        )
        no_tokens = [0] * len(annotation.relations)
        levels = SampleLevels.from_totals(0, no_tokens)
        if not spec.has_records:
            levels = SampleLevels.without_records(len(no_tokens))
            self.matcher.set_min_levels(*levels)
        self.part = ScanPart(levels, token_counts=no_tokens)

    def scan_queue(self, queue: ChunkQueue, all_parts: Sequence[ScanPart], advance: Callable[[int], None]) -> None:
        """Scan until the queue is empty. The totals of `all_parts` determine the sample levels."""
        self._apply_levels()
        while size := self.scanner.scan(queue, BATCH_SIZE, strict=self.spec.config.strict):
            self._drain()
            self.part.raise_levels(compute_levels(all_parts, self.spec))
            self._apply_levels()
            advance(size)

    def finish(self) -> ScanPart:
        part = self.part
        part.reports, part.segments, part.headers, part.varying_keys, part.labels = self.scanner.finish()
        self._drain()
        part.strings, part.tags, part.pairs = self.matcher.finish()
        return part

    def _apply_levels(self) -> None:
        tokens, contexts, sentences = self.part.levels
        self.matcher.set_min_levels(tokens, contexts, sentences if self.stores_sentences else UNREACHABLE_LEVEL)

    def _drain(self) -> None:
        self.part.batches.append(Batch(*self.matcher.drain()))
        self.part.word_count = self.scanner.word_count
        self.part.token_counts = self.matcher.token_counts


def compute_levels(parts: Sequence[ScanPart], spec: ScanSpec) -> SampleLevels:
    """Return the sample levels that the totals of `parts` require."""
    if spec.classify_word or not (spec.is_detailed and spec.has_records):
        return parts[0].levels
    token_counts = list(map(sum, zip(*(part.token_counts for part in parts), strict=True)))
    return SampleLevels.from_totals(sum(part.word_count for part in parts), token_counts)


class Scan:
    """A scan in progress. Its other threads start at once; the calling thread joins them in `wait`."""

    def __init__(self, inputs: Inputs, spec: ScanSpec, execution: ExecutionConfig) -> None:
        self.inputs = inputs
        self.spec = spec
        self._execution = execution
        self._threads: list[threading.Thread] = []
        self._errors: list[BaseException] = []
        self._resources = ExitStack()
        self._builders: list[PartBuilder] = []
        self._is_local = not (execution.executor or execution.scheduler)
        if self._is_local:
            self._start_threads()

    def wait(self) -> ScanOutput:
        """Finish the scan, and return its raw output."""
        if not self._is_local:
            return _scan_on_executor(self.inputs.sources, self.spec, self._execution)
        try:
            self._run_builder(self._builders.pop())
            for thread in self._threads:
                thread.join()
        finally:
            self.cancel()
        if self._errors:
            raise self._errors[0]
        return ScanOutput(self._parts, self._opener.failures, self._opener.layouts)

    def cancel(self) -> None:
        """Stop the threads, and close the files."""
        if self._is_local:
            self._queue.cancel()
            for thread in self._threads:
                thread.join()
            self._resources.close()

    def _start_threads(self) -> None:
        sources = self.inputs.sources
        chunk_size = self._execution.chunk_size
        ranges = plan_ranges(sources, self.spec.config, CHUNKS_PER_RANGE * chunk_size)
        self._opener = self._resources.enter_context(
            closing(SourceOpener(sources, ranges, self.spec.config, self.inputs.chunks))
        )
        self._queue = self._opener.make_queue(chunk_size)
        is_plain = all(byte_range.path for byte_range in ranges)
        total_size = sum(map(estimate_size, sources))
        self._advance = self._resources.enter_context(report_progress("reading", total_size if is_plain else None, "B"))
        thread_count = self._execution.threads or get_thread_count()
        if self.inputs.chunks is not None:
            thread_count = 1  # the caller's iterator is the bottleneck, and may be bound to its thread
        elif not any(source.is_stream for source in sources):
            thread_count = min(thread_count, 1 + total_size // (8 * chunk_size))
        self._builders.append(PartBuilder(self.spec, ranges))
        other_builders = [PartBuilder(self.spec, ranges) for _ in range(thread_count - 1)]
        self._parts = [builder.part for builder in (*self._builders, *other_builders)]
        self._threads = [threading.Thread(target=self._run_builder, args=(builder,)) for builder in other_builders]
        for thread in self._threads:
            thread.start()

    def _run_builder(self, builder: PartBuilder) -> None:
        try:
            builder.scan_queue(self._queue, self._parts, self._advance)
            builder.finish()
        except BaseException as error:
            self._queue.cancel()
            self._errors.append(error)


def _scan_on_executor(sources: Sequence[Source], spec: ScanSpec, execution: ExecutionConfig) -> ScanOutput:
    jobs = [
        ({part.source_index: sources[part.source_index] for part in job}, job)
        for job in plan_jobs(sources, spec.config)
    ]
    output = ScanOutput([], {}, {})

    def collect(job_output: ScanOutput) -> None:
        output.parts.extend(job_output.parts)
        output.failures.update(job_output.failures)
        output.layouts.update(job_output.layouts)
        levels = compute_levels(output.parts, spec)
        for part in output.parts:
            part.raise_levels(levels)

    run_job = partial(_run_job, spec, execution.chunk_size)
    map_on_executor(run_job, jobs, collect, executor=execution.executor, scheduler=execution.scheduler)
    return output


def _run_job(spec: ScanSpec, chunk_size: int, job: tuple[Mapping[int, Source], Sequence[ByteRange]]) -> ScanOutput:
    sources, ranges = job
    for source in sources.values():
        if (
            not Path(find_archive_path(source.path) or source.path).is_file()
            or Source.from_path(source.path).size != source.size
        ):
            raise CorpusError(f"{source.path}: a worker does not see the same file; all machines must share this path")
    builder = PartBuilder(spec)
    with closing(SourceOpener(sources, ranges, spec.config)) as opener:
        builder.scan_queue(opener.make_queue(chunk_size), [builder.part], lambda _size: None)
    return ScanOutput([builder.finish()], opener.failures, opener.layouts)
