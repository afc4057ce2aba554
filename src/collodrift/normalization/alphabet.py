"""Encode words as the symbols of the search kernel. An accent is a symbol of its own, as in NFD."""

import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from collodrift._arrays import Array, BoolArray, IntArray
from collodrift.normalization._edit_search import MAX_EDIT_LENGTH, MAX_WORD_LENGTH, SYMBOL_COUNT

UNKNOWN_SYMBOL = SYMBOL_COUNT - 1


class EncodedWords(NamedTuple):
    """Words in one buffer of symbols, each with a 0 before and after it."""

    symbols: Array  # uint8
    starts: IntArray
    lengths: IntArray

    def select(self, indices: Array | slice) -> Self:
        """Return a subset of the words, which shares the buffer."""
        return self._replace(starts=self.starts[indices], lengths=self.lengths[indices])

    def is_searchable(self) -> BoolArray:
        """Return which words are within the kernel's length limit, and have only characters of the alphabet."""
        has_unknown_symbol = np.zeros(len(self.starts), bool)
        unknown_offsets = np.flatnonzero(self.symbols == UNKNOWN_SYMBOL)
        has_unknown_symbol[np.searchsorted(self.starts, unknown_offsets, "right") - 1] = True
        return ~has_unknown_symbol & (self.lengths > 0) & (self.lengths <= MAX_WORD_LENGTH)


@dataclass(frozen=True)
class Alphabet:
    """The character of each symbol. Symbol 0 is the word boundary."""

    characters: str = "\0"

    def extend(self, words: Iterable[str], max_size: int = UNKNOWN_SYMBOL) -> Self:
        """Append the most frequent further characters of `words`, up to `max_size` symbols in all."""
        counts = np.bincount(_get_code_points(words))
        by_frequency = np.flatnonzero(counts)[np.argsort(-counts[counts > 0], kind="stable")]
        characters = dict.fromkeys([*self.characters, *map(chr, by_frequency)])
        return type(self)("".join(characters)[: max(max_size, len(self.characters))])

    def encode(self, words: Iterable[str]) -> EncodedWords:
        """Encode words, which must not contain a null character."""
        symbol_by_code_point = np.full(sys.maxunicode + 1, UNKNOWN_SYMBOL, np.uint8)
        symbol_by_code_point[list(map(ord, self.characters))] = np.arange(len(self.characters))
        symbols = symbol_by_code_point[_get_code_points(words)]
        boundaries = np.flatnonzero(symbols == 0)
        return EncodedWords(symbols, boundaries[:-1] + 1, np.diff(boundaries) - 1)

    def pack(self, text: str) -> int | None:
        """Pack the symbols of one side of an edit into an integer. Returns None if that is not possible."""
        symbols = [self.characters.find(character) for character in unicodedata.normalize("NFD", text)]
        if -1 in symbols or len(symbols) > MAX_EDIT_LENGTH:
            return None
        return int.from_bytes(bytes(symbols), "little")


def _get_code_points(words: Iterable[str]) -> Array:
    text = unicodedata.normalize("NFD", "\0".join(["", *words, ""]))
    return np.frombuffer(text.encode("utf-32-le"), "<u4")
