"""Read word vectors from a fastText .bin model, accessing only the rows that the words need.

The file contains a header, the dictionary, the input matrix and the output matrix. The input matrix has a float32 row
for each word, followed by one for each hash bucket of character n-grams. The vector of a word is the mean of its own
row and the rows of its n-grams.
"""

import mmap
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Float32Array, IntArray, argsort_rows
from collodrift._typing import PathLike
from collodrift.embeddings.lookup import WordMatcher
from collodrift.exceptions import TableError

MAGIC = struct.pack("<i", 793712314)
HEADER_FORMAT = struct.Struct("<4x2i24x4i12x2i12xq")  # skips the fields that only training uses
MATRIX_HEADER_FORMAT = struct.Struct("<?2q")  # whether it is quantized, the row count and the column count
ENTRY_PATTERN = re.compile(rb"([^\0]*)\0.{9}", re.DOTALL)  # a word, its count and its type
FLOAT_SIZE = 4
WINDOW_SIZE = 1 << 25  # the number of bytes of the matrix that are mapped at a time
SUPERVISED_MODEL = 3
END_OF_SENTENCE = b"</s>"
FNV_OFFSET_BASIS = 2166136261
FNV_PRIME = 16777619


class _Header(NamedTuple):
    version: int
    dimension: int
    model_type: int
    bucket_count: int
    min_ngram_length: int
    max_ngram_length: int
    entry_count: int  # words, followed by the labels of a supervised model
    word_count: int
    pruned_count: int  # -1 unless the model is quantized

    @property
    def row_count(self) -> int:
        return self.word_count + self.bucket_count

    @property
    def has_subwords(self) -> bool:
        return self.bucket_count > 0 and not (self.version == 11 and self.model_type == SUPERVISED_MODEL)


class _Layout(NamedTuple):
    header: _Header
    matrix_start: int  # byte offsets of the input matrix
    matrix_stop: int
    matches: dict[str, tuple[int, bytes]]  # the row and the spelling of the entry for each of the matcher's keys


def read_vectors(path: PathLike, words: Sequence[str]) -> Float32Array:
    """Return a row for each word. A word that matches a dictionary entry gets the vector of that entry."""
    matcher = WordMatcher(words)
    with _map_model(path) as data:
        layout = _parse_layout(data, matcher, path)
    header = layout.header
    entries = [layout.matches.get(key) or (-1, word.encode()) for key, word in zip(matcher.keys, words, strict=True)]
    word_rows = np.array([row for row, _ in entries], np.int64)
    word_indices = np.flatnonzero(word_rows >= 0)
    rows = word_rows[word_indices]
    if header.has_subwords:
        spellings = [spelling for _, spelling in entries]
        ngram_word_indices, hashes = _hash_ngrams(spellings, header.min_ngram_length, header.max_ngram_length)
        word_indices = np.concatenate([ngram_word_indices, word_indices])
        rows = np.concatenate([header.word_count + hashes % header.bucket_count, rows])
    return _average_rows(path, layout, rows, word_indices, len(words))


def is_complete(path: PathLike) -> bool:
    """Return whether a file is an unquantized model that ends exactly at the end of its output matrix."""
    if not Path(path).is_file():
        return False
    try:
        with _map_model(path) as data:
            matrix_stop = _parse_layout(data, WordMatcher([]), path).matrix_stop
            _, row_count, column_count = MATRIX_HEADER_FORMAT.unpack_from(data, matrix_stop)
            return bool(len(data) == matrix_stop + MATRIX_HEADER_FORMAT.size + FLOAT_SIZE * row_count * column_count)
    except TableError:
        return False


@contextmanager
def _map_model(path: PathLike) -> Iterator[mmap.mmap]:
    """Map the file, and convert parsing errors in the block to a `TableError`."""
    try:
        with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
    except TableError:
        raise
    except (struct.error, ValueError, OverflowError) as error:
        raise TableError(f"{path}: the fastText model is truncated or damaged") from error


def _parse_layout(data: mmap.mmap, matcher: WordMatcher, path: PathLike) -> _Layout:
    header = _Header._make(HEADER_FORMAT.unpack_from(data))
    matches, dictionary_stop = _scan_dictionary(data, header, matcher)
    matrix_header_start = dictionary_stop + 8 * max(header.pruned_count, 0)
    is_quantized, *shape = MATRIX_HEADER_FORMAT.unpack_from(data, matrix_header_start)
    if is_quantized or header.pruned_count >= 0:
        raise TableError(f"{path}: quantized models (.ftz) are not supported; use the .bin or the .vec file")
    matrix_start = matrix_header_start + MATRIX_HEADER_FORMAT.size
    matrix_stop = matrix_start + FLOAT_SIZE * header.row_count * header.dimension
    if shape != [header.row_count, header.dimension] or min(shape) < 1 or matrix_stop > len(data):
        raise ValueError(f"the input matrix of shape {shape} does not match the header or the file size")
    return _Layout(header, matrix_start, matrix_stop, matches)


def _scan_dictionary(
    data: mmap.mmap, header: _Header, matcher: WordMatcher
) -> tuple[dict[str, tuple[int, bytes]], int]:
    """Return the matching entries, and the byte offset at which the dictionary ends."""
    matches = {}
    row = -1
    for row, entry in enumerate(islice(ENTRY_PATTERN.finditer(data, HEADER_FORMAT.size), header.entry_count)):
        if row < header.word_count:
            for key in matcher.match_entry(entry[1].decode(errors="surrogateescape")):
                matches[key] = (row, entry[1])
    if row < 0 or row + 1 != header.entry_count:
        raise ValueError(f"expected {header.entry_count} dictionary entries; got {row + 1}")
    return matches, entry.end()


def _average_rows(
    path: PathLike, layout: _Layout, rows: IntArray, word_indices: IntArray, word_count: int
) -> Float32Array:
    """Average the `rows` of the input matrix by word. Mapping one window at a time bounds the resident memory."""
    from scipy.sparse import csr_array

    order = argsort_rows(rows)
    rows = rows[order]
    word_indices = word_indices[order]
    dimension = layout.header.dimension
    window_height = max(WINDOW_SIZE // (FLOAT_SIZE * dimension), 1)
    vectors = np.zeros((word_count, dimension), np.float32)
    for first_row in (np.unique(rows // window_height) * window_height).tolist():
        shape = (min(window_height, layout.header.row_count - first_row), dimension)
        window = np.memmap(path, "<f4", "r", layout.matrix_start + FLOAT_SIZE * dimension * first_row, shape)
        block = slice(*np.searchsorted(rows, [first_row, first_row + window_height]))
        distinct_rows, row_codes = np.unique(rows[block], return_inverse=True)
        distinct_words, word_codes = np.unique(word_indices[block], return_inverse=True)
        incidence = csr_array((np.ones(len(word_codes), np.float32), (word_codes, row_codes)))
        vectors[distinct_words] += incidence @ np.asarray(window[distinct_rows - first_row])
    vectors /= np.maximum(np.bincount(word_indices, minlength=word_count), 1)[:, None]
    return vectors


def _hash_ngrams(words: Sequence[bytes], min_length: int, max_length: int) -> tuple[IntArray, IntArray]:
    """Return the word index and the hash of every character n-gram. The hash is FNV-1a over sign-extended bytes."""
    delimited_words = [b"" if word == END_OF_SENTENCE else b"<" + word + b">" for word in words]
    byte_counts = np.array(list(map(len, delimited_words)), np.int64)
    word_stops = np.cumsum(byte_counts)
    text = np.frombuffer(b"".join(delimited_words) + b" ", np.int8)
    is_character_start = text & -0x40 != -0x80

    # An n-gram starts at every character. Each iteration extends all unfinished n-grams by one byte.
    offsets = np.flatnonzero(is_character_start[:-1])
    word_indices = np.repeat(np.arange(len(words)), byte_counts)[offsets]
    hashes = np.full(len(offsets), FNV_OFFSET_BASIS, np.uint32)
    lengths = np.zeros(len(offsets), np.int32)
    starts_inside = offsets > (word_stops - byte_counts)[word_indices]
    index_chunks = [np.empty(0, np.int64)]
    hash_chunks = [np.empty(0, np.uint32)]
    while len(offsets) and max_length > 0:
        hashes = (hashes ^ text[offsets].astype(np.uint32)) * np.uint32(FNV_PRIME)
        offsets += 1
        ends_character = is_character_start[offsets]
        ends_inside = offsets < word_stops[word_indices]
        lengths += ends_character
        is_delimiter = (lengths == 1) & ~(starts_inside & ends_inside)
        is_ngram = ends_character & (lengths >= min_length) & ~is_delimiter
        index_chunks.append(word_indices[is_ngram])
        hash_chunks.append(hashes[is_ngram])
        is_unfinished = ends_inside & (lengths < max_length)
        offsets = offsets[is_unfinished]
        word_indices = word_indices[is_unfinished]
        hashes = hashes[is_unfinished]
        lengths = lengths[is_unfinished]
        starts_inside = starts_inside[is_unfinished]
    return np.concatenate(index_chunks), np.concatenate(hash_chunks).astype(np.int64)
