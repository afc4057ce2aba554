"""Token ids, such as `t3fa9c21b7e40-123-4-2-517`.

The parts are the key of the text, the number of the sentence in it, the word numbers of the base and the collocate,
and a checksum. The key hashes the text's name and all its forms, so it ignores paths, comments and the parse.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import Array, IntArray
from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift.corpus.documents import Corpus

KEY_SIZE = 6  # bytes
CHECKSUM_MODULUS = 997
TOKEN_KEYS = ("address", "base_position", "collocate_position")
ID_PATTERN = (
    rf"^t(?<key>[0-9a-f]{{{2 * KEY_SIZE}}})-(?<sentence>\d{{1,10}})-(?<base>\d{{1,6}})-(?<collocate>\d{{1,6}})-\d+$"
)


@dataclass(frozen=True, eq=False)
class SentenceIndex:
    """All sentences by text. Here a text is a run of documents with one file and id, whatever the options."""

    addresses: IntArray  # sorted
    text_starts: IntArray  # text i has the sentences `text_starts[i]:text_starts[i + 1]`
    keys: Sequence[str | None]  # None for texts with the same name and forms as another
    qualified_keys: Sequence[str]  # these also hash the names of the file and its directory

    @classmethod
    def from_hashes(cls, corpus: Corpus, addresses: IntArray, hashes: Array) -> Self:
        """Build the index from the address and the hash of each sentence, in any order."""
        order = np.argsort(addresses, kind="stable")
        addresses = addresses[order]
        hashes = hashes[order].astype("<u8")
        runs = groupby(corpus.documents, lambda document: (document.source_index, document.id))
        documents = [next(run) for _, run in runs]
        first_addresses = [document.source_index << ADDRESS_OFFSET_BITS | document.offset for document in documents]
        text_starts = np.append(np.searchsorted(addresses, first_addresses), len(addresses))
        keys = []
        qualified_keys = []
        location_counts: Counter[str] = Counter()
        directories = [Path(source.path).parent.name for source in corpus.sources]
        for index, document in enumerate(documents):
            stem = corpus.source_stems[document.source_index]
            keys.append(_make_key(document.id or stem, hashes[text_starts[index] : text_starts[index + 1]].tobytes()))
            location = f"{keys[-1]}/{directories[document.source_index]}/{stem}"
            location_counts[location] += 1
            qualified_keys.append(_make_key(f"{location}/{location_counts[location]}", b""))
        key_counts = Counter(keys)
        return cls(addresses, text_starts, [key if key_counts[key] == 1 else None for key in keys], qualified_keys)

    def find_sentences(self, addresses: IntArray) -> tuple[IntArray, IntArray]:
        """Return the index of each sentence, and of its text."""
        sentence_index = np.searchsorted(self.addresses, addresses)
        return sentence_index, np.searchsorted(self.text_starts, sentence_index, "right") - 1

    def format_ids(self, tokens: pl.DataFrame) -> pl.Series:
        """Return the id of each row of a frame with the columns `TOKEN_KEYS`."""
        sentence_index, text_index = self.find_sentences(tokens["address"].to_numpy())
        keys = pl.Series(self.keys, dtype=pl.String).fill_null(pl.Series(self.qualified_keys, dtype=pl.String))
        parts = tokens.select(
            key=keys.gather(text_index),
            sentence=pl.Series(sentence_index - self.text_starts[text_index] + 1),
            base=pl.col("base_position") + 1,
            collocate=pl.col("collocate_position") + 1,
        )
        return _join_parts(parts)

    def locate_ids(self, token_ids: pl.Series) -> pl.DataFrame:
        """Return the columns `TOKEN_KEYS` for valid ids. The address is null if the corpus lacks the text."""
        parts = _split_ids(token_ids)
        index_by_key = {key: index for keys in (self.keys, self.qualified_keys) for index, key in enumerate(keys)}
        text_index = np.array([index_by_key.get(key, -1) for key in parts["key"]], np.int64)
        sentence_index = self.text_starts[text_index] + parts["sentence"].to_numpy() - 1
        is_found = (text_index >= 0) & (sentence_index < self.text_starts[text_index + 1])
        addresses = pl.Series(self.addresses[np.where(is_found, sentence_index, 0)])
        return parts.select(
            address=addresses.set(pl.Series(~is_found), None),
            base_position=pl.col("base").cast(pl.Int32) - 1,
            collocate_position=pl.col("collocate").cast(pl.Int32) - 1,
        )


def validate_ids(token_ids: pl.Series) -> pl.Series:
    """Return which ids have the right form and checksum."""
    return _join_parts(_split_ids(token_ids)).eq(token_ids).fill_null(False)


def _make_key(name: str, content: bytes) -> str:
    data = name.encode(errors="surrogateescape") + b"\0" + content
    return hashlib.blake2b(data, digest_size=KEY_SIZE).hexdigest()


def _split_ids(token_ids: pl.Series) -> pl.DataFrame:
    parts = token_ids.str.extract_groups(ID_PATTERN).struct.unnest()
    return parts.with_columns(pl.exclude("key").cast(pl.Int64, strict=False))


def _join_parts(parts: pl.DataFrame) -> pl.Series:
    weighted_sum = (
        pl.col("key").str.to_integer(base=16) + 211 * pl.col("sentence") + 31 * pl.col("base") + pl.col("collocate")
    )
    token_id = pl.format("t{}-{}-{}-{}-{}", "key", "sentence", "base", "collocate", weighted_sum % CHECKSUM_MODULUS)
    return parts.select(token_id=token_id).to_series()
