"""Read the text format of word2vec and fastText: a word and its vector on each line, after an optional header."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

import numpy as np

from collodrift._arrays import Float32Array
from collodrift._typing import PathLike
from collodrift.embeddings.lookup import WordMatcher
from collodrift.exceptions import TableError
from collodrift.io.streams import open_decompressed

SAMPLE_LINE_COUNT = 20


def read_vectors(path: PathLike, words: Sequence[str]) -> Float32Array:
    """Return a row for each word, which is zero if no entry matches it."""
    matcher = WordMatcher(words)
    row_by_key = {key: row for row, key in enumerate(dict.fromkeys(matcher.keys))}
    with open_decompressed(path) as stream:
        lines = _iter_lines(stream)
        sample = [(number, line.removeprefix(BOM_UTF8)) for number, line in islice(lines, SAMPLE_LINE_COUNT)]
        declared_count, dimension = _detect_shape(path, [line for _, line in sample])
        matrix = np.zeros((len(row_by_key), dimension), np.float32)
        vector_count = 0
        for line_number, line in chain(sample if declared_count is None else sample[1:], lines):
            vector_count += 1
            try:
                entry = _extract_word(line, dimension)
                for key in matcher.match_entry(entry.decode()):
                    matrix[row_by_key[key]] = _parse_vector(line[len(entry) :], dimension)
            except UnicodeDecodeError as error:
                raise TableError(f"{path}:{line_number}: not UTF-8; expected UTF-8 text or a fastText .bin") from error
            except TableError as error:
                raise TableError(f"{path}:{line_number}: {error}") from None
    if declared_count is not None and vector_count < declared_count:
        raise TableError(
            f"{path}: the header declares {declared_count:,} vectors; got {vector_count:,}. The file may be truncated"
        )
    return matrix[[row_by_key[key] for key in matcher.keys]]


def _iter_lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the content of each non-empty line, with tabs replaced by spaces."""
    for line_number, raw_line in enumerate(chain.from_iterable(map(bytes.splitlines, stream)), 1):
        if line := raw_line.rstrip():
            yield line_number, line.replace(b"\t", b" ")


def _detect_shape(path: PathLike, lines: Sequence[bytes]) -> tuple[int | None, int]:
    """Return the number of vectors that the header declares, if there is one, and their dimension."""
    rows = [line.split() for line in lines]
    if rows and len(rows[0]) == 2 and all(field.isdigit() for field in rows[0]):
        declared_count, dimension = map(int, rows[0])
        if 0 < dimension < max(map(len, rows[1:]), default=0):
            return declared_count, dimension
    elif rows and rows[0]:
        dimensions = [len(row) - 1 for row in rows]
        dimension = max(sorted(set(dimensions)), key=dimensions.count)
        if dimension > 0 and b"\0" not in lines[0] and rows[0][-1].lstrip(b"-.")[:1].isdigit():
            return None, dimension
    raise TableError(f"{path}:1: expected word vectors, with a word and its numbers on each line, or a fastText .bin")


def _extract_word(line: bytes, dimension: int) -> bytes:
    """Return the text before the last `dimension` fields. It may contain spaces."""
    space_count = line.count(b" ")
    if space_count < dimension:
        raise TableError(f"expected {dimension} numbers; got {space_count}. The file may be truncated")
    return line[: line.index(b" ")] if space_count == dimension else line.rsplit(None, dimension)[0]


def _parse_vector(text: bytes, dimension: int) -> Float32Array:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(text.split(), np.float32)
    except ValueError as error:
        raise TableError(f"expected {dimension} numbers with decimal points") from error
    if len(vector) != dimension or not np.isfinite(vector).all():
        raise TableError(f"expected {dimension} finite numbers")
    return vector
