"""Split texts into words and punctuation, and store them as arrays of type indices."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, Int32Array, IntArray
from collodrift.normalization.languages import Language

MAX_BLOCK_TOKENS = 50_000
# `re` has no class for marks. These are the combining diacritics, and the Indic scripts with their vowel signs.
WORD_CHARACTER = r"[\w\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0900-\u0963\u0971-\u0dff]"


def compile_token_pattern(language: Language, phrases: Iterable[str]) -> re.Pattern[str]:
    """Return the pattern of a token. Each of `phrases` is one token, even if it has spaces or punctuation."""
    word = f"{WORD_CHARACTER}+"
    if language.has_inner_apostrophes:
        word += f"(?:['’]{word})*"
    alternatives = [word, r"\S"]
    # With its hyphen, a clitic such as "-lo" is not taken for a misspelled word.
    if clitics := [re.escape(clitic) for clitic in language.clitics if clitic.count("-") == 1]:
        alternatives.insert(1, f"(?<=\\w)(?:{'|'.join(clitics)})(?!{WORD_CHARACTER})")
    is_token = re.compile(rf"{word}|\S").fullmatch
    if compounds := sorted({phrase for phrase in phrases if not is_token(phrase)}, key=lambda text: (-len(text), text)):
        escaped = "|".join(map(re.escape, compounds))
        alternatives.insert(0, f"(?<!{WORD_CHARACTER})(?i:{escaped})(?!{WORD_CHARACTER})")
    return re.compile("|".join(alternatives))


@dataclass(frozen=True)
class TokenizedTexts:
    """The tokens of several texts, each of which was given in pieces. A type is a token as it is written."""

    types: pl.Series
    type_indices: Int32Array  # of all tokens
    piece_starts: IntArray  # the first token of each piece, and the token count
    first_pieces: IntArray  # of each text, and the piece count

    @classmethod
    def from_texts(cls, texts: Iterable[Iterable[str]], pattern: re.Pattern[str]) -> Self:
        """Tokenize texts, whose pieces end at token boundaries."""
        index_by_type = _Numbering()
        type_indices = array("i")
        piece_starts = array("q", [0])
        first_pieces = [0]
        for pieces in texts:
            for piece in pieces:
                type_indices.extend(map(index_by_type.__getitem__, pattern.findall(piece)))
                piece_starts.append(len(type_indices))
            first_pieces.append(len(piece_starts) - 1)
        types = pl.Series(list(index_by_type), dtype=pl.String)
        return cls(types, np.asarray(type_indices, np.int32), np.asarray(piece_starts), np.array(first_pieces))

    @property
    def text_starts(self) -> IntArray:
        """The first token of each text, and the token count."""
        return self.piece_starts[self.first_pieces]

    def split_text(self, text_index: int) -> list[slice]:
        """Split a text evenly into blocks of tokens, each of which gets its own spelling habits."""
        start, stop = self.piece_starts[self.first_pieces[text_index : text_index + 2]].tolist()
        block_count = -((start - stop) // MAX_BLOCK_TOKENS)
        return [slice(*bounds) for bounds in pairwise(np.linspace(start, stop, block_count + 1).astype(int).tolist())]

    def find_names(self, form_by_type: Int32Array, form_count: int) -> BoolArray:
        """Return which forms are capitalized inside a sentence, and never occur in lower case."""
        is_capitalized = self.types.str.contains(r"^\p{Lu}\p{M}*\p{Ll}").to_numpy()
        is_lower_case = self.types.str.contains(r"^\p{Ll}").to_numpy()
        continues_sentence = self.types.str.contains(r"^[\p{L},&]").to_numpy()
        is_inside_sentence = np.zeros(len(self.types), bool)
        is_inside_sentence[self.type_indices[1:][continues_sentence[self.type_indices[:-1]]]] = True
        is_name = np.zeros(form_count, bool)
        is_name[form_by_type[is_capitalized & is_inside_sentence]] = True
        is_name[form_by_type[is_lower_case]] = False
        return is_name


def get_forms(types: pl.Expr) -> pl.Expr:
    """Return the form of each type, which is in lower case and has a plain apostrophe."""
    return types.str.replace_many({"’": "'", "İ": "i"}).str.to_lowercase()


class _Numbering(dict[str, int]):
    def __missing__(self, key: str) -> int:
        self[key] = len(self)
        return len(self) - 1
