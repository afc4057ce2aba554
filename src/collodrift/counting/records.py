"""The record arrays of a detailed scan. The dtypes mirror the structs of ext/scan/matcher.pxi.

In the scanner's output, `document` is the index of a segment. A word is an index into the vocabulary, or -1.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, BoolArray, IntArray, find_indices
from collodrift._matrix import compute_starts
from collodrift.corpus.reader import RenderedSentence

FORM_FIELDS = ("base_form", "collocate_form", "preposition", "determiner")
NEIGHBOR_FIELDS = ("modifier", "complement", "subject", "oblique", "governor")
_LOCATION_FIELDS = [("address", np.int64), ("document", np.int32), ("level", np.uint8)]

# An occurrence of a pair. The address locates its sentence, and the positions are word indices in it.
TOKEN_DTYPE = np.dtype(
    [
        *_LOCATION_FIELDS,
        ("syntax", np.uint16),
        *((name, np.int32) for name in ("pair", "base_position", "collocate_position", *FORM_FIELDS, *NEIGHBOR_FIELDS)),
    ],
    align=True,
)
# An arc between two content words. Slot 0 has function arcs and adjacent words, which only `count_cooccurrences` reads.
# The document is -1 in counts that were saved in format 1.
CONTEXT_DTYPE = np.dtype(
    [("head", np.int32), ("dependent", np.int32), ("document", np.int32), ("level", np.uint8), ("slot", np.uint8)],
    align=True,
)
SENTENCE_DTYPE = np.dtype([*_LOCATION_FIELDS, ("length", np.int64)], align=True)


def select_records(records: Array, selection: Array) -> Array:
    """Index a record array by a mask or by indices. NumPy would copy it field by field, several times as slowly."""
    rows = records.view(np.int32).reshape(len(records), records.itemsize // 4)
    selected_rows = rows.compress(selection, axis=0) if selection.dtype == bool else rows.take(selection, axis=0)
    return selected_rows.reshape(-1).view(records.dtype)


def concatenate_records(blocks: Iterable[Array], dtype: np.dtype) -> Array:
    return np.concatenate([np.empty(0, np.uint8), *(block.view(np.uint8) for block in blocks)]).view(dtype)


def concatenate_field(blocks: Sequence[Array], name: str) -> Array:
    """Return one field of all records."""
    return np.concatenate([block[name] for block in blocks]) if blocks else np.empty(0, np.int64)


class SentenceBlock(NamedTuple):
    records: Array
    text: Array  # uint8: the sentences in the order of `records`

    def select(self, keep_mask: BoolArray) -> "SentenceBlock":
        if keep_mask.all():
            return self
        text = self.text[keep_mask.repeat(self.records["length"])]
        return SentenceBlock(select_records(self.records, keep_mask), text)


@dataclass(frozen=True, eq=False)
class SentenceStore:
    """Rendered sentences that contain a token. They spare the report a second pass over the corpus."""

    blocks: Sequence[SentenceBlock]

    @property
    def addresses(self) -> IntArray:
        """The sorted addresses of the stored sentences."""
        return self._index[0]

    def get_sentences(self, addresses: IntArray) -> list[RenderedSentence] | None:
        """Return the sentences at these addresses, or None if one of them is not stored."""
        indices = find_indices(self.addresses, addresses)
        if (indices < 0).any():
            return None
        _, starts, lengths = self._index
        block_starts = compute_starts(np.array([len(block.text) for block in self.blocks], np.int64))
        block_indices = np.searchsorted(block_starts, starts[indices], "right") - 1
        offsets = starts[indices] - block_starts[block_indices]
        texts = [block.text.data for block in self.blocks]
        bounds = zip(block_indices.tolist(), offsets.tolist(), (offsets + lengths[indices]).tolist(), strict=True)
        return [RenderedSentence(bytes(texts[block_index][start:stop])) for block_index, start, stop in bounds]

    @cached_property
    def _index(self) -> tuple[IntArray, IntArray, IntArray]:
        """The sorted addresses, and each sentence's offset and length in the concatenated texts."""
        records = [block.records for block in self.blocks]
        addresses = concatenate_field(records, "address")
        lengths = concatenate_field(records, "length")
        order = np.argsort(addresses, kind="stable")
        return addresses[order], compute_starts(lengths)[order], lengths[order]


NO_SENTENCES = SentenceStore(())
