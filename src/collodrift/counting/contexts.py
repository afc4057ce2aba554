"""The dependency contexts of a corpus, summed over its documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from collodrift._arrays import (
    Array,
    FloatArray,
    Int32Array,
    IntArray,
    count_unique,
    expand_ranges,
    find_indices,
    make_slices,
)
from collodrift._matrix import SparseCountMatrix
from collodrift.counting.annotation import CONTEXT_SLOTS
from collodrift.embeddings._arcs import DEPENDENT_SHIFT, HEAD_SHIFT, list_neighbors, pack_arcs
from collodrift.embeddings.contexts import compute_context_vectors
from collodrift.embeddings.vectors import WordVectors

BLOCK_SIZE = 1 << 16


def pack_triples(first: Array, second: Array, third: Array | int) -> IntArray:
    """Pack two 27-bit ids and a byte into keys that sort by them in turn."""
    keys = first.astype(np.int64) << HEAD_SHIFT - DEPENDENT_SHIFT
    keys |= second
    keys <<= DEPENDENT_SHIFT
    keys |= third
    return keys


def unpack_triples(keys: IntArray) -> tuple[Int32Array, Int32Array, Array]:
    """Invert `pack_triples`."""
    second = (keys >> DEPENDENT_SHIFT).astype(np.int32)
    second &= (1 << HEAD_SHIFT - DEPENDENT_SHIFT) - 1
    return (keys >> HEAD_SHIFT).astype(np.int32), second, keys.astype(np.uint8)


@dataclass(frozen=True, eq=False)
class ContextCounts:
    """The frequency of each (head, dependent, slot), in that order."""

    keys: IntArray
    counts: Int32Array

    @classmethod
    def from_records(cls, blocks: Sequence[Array]) -> Self:
        keys = np.empty(sum(map(len, blocks)), np.int64)  # the unused pages are never allocated
        key_count = 0
        for block in blocks:
            key_count += pack_arcs(block["head"], block["dependent"], block["slot"], keys[key_count:])
        return cls(*count_unique(keys[:key_count]))

    def count_neighbors(self, word_ids: IntArray, vocabulary_size: int) -> SparseCountMatrix:
        """Return how often each word is a head or a dependent of each of the distinct `word_ids`, in any slot."""
        row_index = np.full(vocabulary_size, -1, np.int32)
        row_index[word_ids] = np.arange(len(word_ids))
        parts = [np.empty((3, 0), np.int32)]
        buffer = np.empty((3, 2 * BLOCK_SIZE), np.int32)
        for cells in make_slices(len(self.keys), BLOCK_SIZE):
            parts.append(buffer[:, : list_neighbors(self.keys[cells], self.counts[cells], row_index, buffer)].copy())
        rows, neighbors, counts = np.hstack(parts)
        return SparseCountMatrix.from_cells(rows, neighbors, counts, (len(word_ids), vocabulary_size))

    def count_arcs(self, heads: Array, dependents: Array, slot: str) -> IntArray:
        """Return how often each dependent fills this slot of its head."""
        indices = find_indices(self.keys, pack_triples(heads, dependents, CONTEXT_SLOTS.index(slot) + 1))
        return np.where(indices >= 0, self.counts[indices], 0) if len(self.keys) else np.zeros(len(heads), np.int64)

    def count_dependents(self, heads: Array, *slots: str) -> FloatArray:
        """Return how often each head has a dependent in one of these slots."""
        unique_heads, inverse = np.unique(heads.astype(np.int64), return_inverse=True)
        starts, stops = (np.searchsorted(self.keys, bound << HEAD_SHIFT) for bound in (unique_heads, unique_heads + 1))
        head_index, cells = expand_ranges(starts, stops)
        is_in_slot = np.isin(self.keys[cells].astype(np.uint8), [CONTEXT_SLOTS.index(slot) + 1 for slot in slots])
        return np.bincount(head_index, self.counts[cells] * is_in_slot, len(unique_heads))[inverse]

    def compute_vectors(self, vocabulary_size: int) -> WordVectors:
        return compute_context_vectors(self.keys, self.counts, len(CONTEXT_SLOTS) + 1, vocabulary_size)
