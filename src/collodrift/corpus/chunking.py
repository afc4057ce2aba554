"""Divide the sources into byte ranges and jobs, and open them for the scanner's `ChunkQueue`."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from collodrift._scan import ChunkQueue, find_split_offset
from collodrift.config import ReadConfig
from collodrift.corpus.columns import PREFIX_SIZE, Layout, detect_layout, get_standard_layout
from collodrift.corpus.formats import open_conllu
from collodrift.corpus.sources import UTF8_NAMES, Source
from collodrift.exceptions import CorpusError
from collodrift.io.streams import COMPRESSION_SUFFIXES, convert_read_errors, open_chunks

MAX_JOB_SIZE = 1 << 28
MIN_JOB_COUNT = 8
COMPRESSION_RATIO = 7  # typical for CoNLL-U


class ByteRange(NamedTuple):
    """A source, or a part of one between two sentence boundaries."""

    source_index: int
    path: bytes | None  # set if the scanner can read the bytes directly
    start: int = 0
    stop: int | None = None
    layout: Layout | None = None
    excerpts: bytes = b""  # int64 offsets; if there are any, only a short chunk at each is read


def estimate_size(source: Source) -> int:
    """Return the approximate size of a file's text."""
    return (source.size or 0) * (COMPRESSION_RATIO if source.path.endswith(COMPRESSION_SUFFIXES) else 1)


def plan_ranges(sources: Sequence[Source], config: ReadConfig, range_size: int) -> list[ByteRange]:
    """Return one range for each source, and several of about `range_size` bytes for a large plain file."""
    range_size = max(range_size, 2 * PREFIX_SIZE)
    ranges = []
    for index, source in enumerate(sources):
        if not is_plain_file(source, config):
            ranges.append(ByteRange(index, None))
        elif (source.size or 0) < 2 * range_size:
            ranges.append(ByteRange(index, os.fsencode(source.path)))
        else:
            ranges += _split_file(index, source, config, range_size)
    return ranges


def is_plain_file(source: Source, config: ReadConfig) -> bool:
    return source.size is not None and config.encoding in UTF8_NAMES and not source.path.endswith(COMPRESSION_SUFFIXES)


def plan_jobs(sources: Sequence[Source], config: ReadConfig) -> list[list[ByteRange]]:
    """Group the ranges into jobs for workers that share the file system but no queue."""
    if streams := [source for source in sources if source.is_stream]:
        raise CorpusError(f"{streams[0]} is a stream, which workers cannot read; give files that they share")
    job_size = min(MAX_JOB_SIZE, sum(map(estimate_size, sources)) // MIN_JOB_COUNT)
    jobs: list[list[ByteRange]] = []
    remaining_size = 0
    for byte_range in plan_ranges(sources, config, job_size):
        if remaining_size <= 0:
            jobs.append([])
            remaining_size = job_size
        jobs[-1].append(byte_range)
        remaining_size -= (byte_range.stop or estimate_size(sources[byte_range.source_index])) - byte_range.start
    return jobs


class SourceOpener:
    """The Python side of a `ChunkQueue`. It records failures instead of raising them, so the first can be reported."""

    def __init__(
        self,
        sources: Sequence[Source] | Mapping[int, Source],
        ranges: Sequence[ByteRange],
        config: ReadConfig,
        chunks: Iterator[bytes] | None = None,
    ) -> None:
        self.failures: dict[tuple[int, int], CorpusError] = {}  # by source index and byte offset
        self.layouts = {part.source_index: part.layout for part in ranges if part.layout}  # where not standard
        self._sources = sources
        self._ranges = ranges
        self._config = config
        self._chunks = chunks
        self._streams: dict[int, io.BufferedReader] = {}

    def make_queue(self, chunk_size: int) -> ChunkQueue:
        return ChunkQueue(self._ranges, self, chunk_size, get_standard_layout(self._config))

    def read_into(self, range_index: int, position: int, buffer: memoryview) -> int | None:
        source_index = self._ranges[range_index].source_index
        source = self._sources[source_index]
        try:
            with convert_read_errors(source, CorpusError):
                if range_index not in self._streams:
                    stream = open_conllu(source, self._config) if self._chunks is None else open_chunks(self._chunks)
                    self._streams[range_index] = stream
                    if position:
                        stream.seek(position)
                size = self._streams[range_index].readinto(buffer)
        except CorpusError as error:
            self.failures[source_index, position] = error
            return None
        if size < len(buffer):
            self._close_stream(range_index)
        return size

    def detect_layout(self, source_index: int, prefix: bytes) -> Layout | None:
        try:
            self.layouts[source_index] = detect_layout(prefix, self._config, self._sources[source_index])
        except CorpusError as error:
            self.failures[source_index, 0] = error
        return self.layouts.get(source_index)

    def close(self) -> None:
        for range_index in list(self._streams):
            self._close_stream(range_index)

    def _close_stream(self, range_index: int) -> None:
        stream = self._streams.pop(range_index)
        if self._sources[self._ranges[range_index].source_index].path != "-":
            stream.close()


def _split_file(index: int, source: Source, config: ReadConfig, range_size: int) -> list[ByteRange]:
    """Split a plain file at sentence boundaries. Any other file stays whole, and the scan reports its errors."""
    offsets = []
    try:
        with open_conllu(source, config) as file:
            if not file.seekable():
                return [ByteRange(index, None)]
            layout = detect_layout(file.read(PREFIX_SIZE), config, source)
            for window_start in range(range_size, (source.size or 0) - range_size, range_size):
                file.seek(window_start)
                boundary = find_split_offset(file.read(PREFIX_SIZE), layout.id == 0)
                if boundary >= 0:
                    offsets.append(window_start + boundary)
    except (OSError, CorpusError):
        return [ByteRange(index, None)]
    path = os.fsencode(source.path)
    return [ByteRange(index, path, start or 0, stop, layout) for start, stop in pairwise([0, *offsets, None])]
