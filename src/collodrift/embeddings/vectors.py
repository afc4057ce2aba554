"""Word vectors in memory, and reading them from a file of either format."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from collodrift._arrays import Array, Float32Array, Int32Array, make_index_map, make_slices
from collodrift._typing import PathLike
from collodrift.embeddings import fasttext_bin, vec
from collodrift.embeddings.search import normalize_rows
from collodrift.exceptions import OptionError, TableError
from collodrift.io.streams import convert_read_errors

BLOCK_SIZE = 1 << 10  # rows; the temporary arrays stay in the L2 cache


@dataclass(frozen=True)
class WordVectors:
    """Unit vectors for a subset of a vocabulary."""

    matrix: Float32Array  # its last row is zero
    row_index: Int32Array  # by word id; -1 for a word without a vector

    @classmethod
    def from_rows(cls, matrix: Array, word_ids: Array, vocabulary_size: int) -> Self:
        """Normalize the rows of `matrix`, which belong to the increasing `word_ids`."""
        has_vector = np.zeros(vocabulary_size, bool)
        has_vector[word_ids] = True
        unit_vectors = np.zeros((len(matrix) + 1, matrix.shape[1]), np.float32)
        for block in make_slices(len(matrix), BLOCK_SIZE):
            unit_vectors[block] = normalize_rows(matrix[block])
        return cls(unit_vectors, make_index_map(has_vector))

    def get_vectors(self, word_ids: Array) -> Float32Array:
        """Return a row for each word, which is zero if the word has no vector."""
        return self.matrix[self.row_index[word_ids]]

    def compute_cosines(self, first_ids: Array, second_ids: Array) -> Float32Array:
        """Compute the elementwise cosines of two arrays of words. A word without a vector gives 0."""
        cosines = np.empty(len(first_ids), np.float32)
        for block in make_slices(len(first_ids), BLOCK_SIZE):
            first_vectors = self.get_vectors(first_ids[block])
            np.einsum("ij,ij->i", first_vectors, self.get_vectors(second_ids[block]), out=cosines[block])
        return cosines


def word_vectors(path: PathLike, words: Iterable[str]) -> Float32Array:
    """Read the vectors of some words from a file, without loading the others.

    A word that is not in the file's vocabulary gets the vector of the first entry that equals it in lower case.
    Failing that, a fastText model builds a vector from the word's subwords, and a .vec file gives zeros.

    Parameters
    ----------
    path
        A fastText .bin model, or a .vec file, which may be compressed.
    words
        The words to look up.

    Returns
    -------
    numpy.ndarray
        A float32 matrix with a row for each word. The rows are not normalized.

    Raises
    ------
    TableError
        If the file is unreadable, truncated or in another format.
    """
    if isinstance(words, str):
        raise OptionError(f"words must be a list of strings; got the string {words!r}")
    with convert_read_errors(path, TableError):
        with Path(path).open("rb") as file:
            is_model = file.read(len(fasttext_bin.MAGIC)) == fasttext_bin.MAGIC
        read_vectors = fasttext_bin.read_vectors if is_model else vec.read_vectors
        return read_vectors(path, list(words))
