"""Word lists whose entries may be wildcards (`*mente`) or regular expressions (`re:mied(o|a)`)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, IntArray
from collodrift._typing import WordList
from collodrift.counting.data import CountData
from collodrift.counting.vocabulary import Vocabulary
from collodrift.exceptions import OptionError
from collodrift.io.text import normalize_words
from collodrift.io.word_lists import REGEX_PREFIX, Words, make_no_match_error, read_words

WILDCARDS = {"*": ".*", "?": "."}


@dataclass(frozen=True)
class WordPattern:
    """Matches whole normalized words."""

    literals: frozenset[str]
    expressions: tuple[re.Pattern[str], ...]

    @classmethod
    def from_entries(cls, entries: Iterable[str], name: str, *, keep_case: bool) -> Self:
        """Compile the entries of a list. `name` identifies the list in error messages."""
        strings = pl.Series(list(entries), dtype=pl.String).str.normalize("NFC")
        is_regex = strings.str.starts_with(REGEX_PREFIX)
        words = normalize_words(strings.filter(~is_regex), keep_case=keep_case)
        sources = strings.filter(is_regex).str.strip_prefix(REGEX_PREFIX).to_list()
        sources += map(_translate_wildcards, words.filter(words.str.contains_any(list(WILDCARDS))))
        try:
            expressions = tuple(re.compile(source, 0 if keep_case else re.IGNORECASE) for source in sources)
        except re.error as error:
            raise OptionError(f"{name}: {error.pattern!r} is not a regular expression: {error}") from None
        return cls(frozenset(words), expressions)

    @property
    def has_phrases(self) -> bool:
        """Whether an entry has several words, as a collocate with its preposition does."""
        sources = [expression.pattern for expression in self.expressions]
        return any(" " in entry or r"\s" in entry for entry in (*self.literals, *sources))

    def match_word(self, word: str) -> bool:
        """Return whether one word matches."""
        if word in self.literals:
            return True
        return bool(self.expressions) and any(expression.fullmatch(word) for expression in self.expressions)

    def match_words(self, words: pl.Series) -> BoolArray:
        """Return which words match."""
        if not self.expressions:
            return words.is_in(list(self.literals)).to_numpy()
        return np.fromiter(map(self.match_word, words.to_list()), bool, len(words))


def read_pattern(source: WordList, option_name: str, *, keep_case: bool, encoding: str) -> WordPattern:
    """Read the words and patterns that are given for an option."""
    words = read_words(source, option_name, encoding=encoding)
    return WordPattern.from_entries(words.entries, words.name, keep_case=keep_case)


def find_word_ids(counts: CountData, source: WordList, option_name: str, *, encoding: str) -> IntArray:
    """Return the sorted ids of the words that a list matches. Raises `TableError` if it matches none."""
    words = read_words(source, option_name, encoding=encoding)
    word_ids = counts.vocabulary.find_ids(
        expand_patterns(words, counts.vocabulary, keep_case=counts.read_config.keep_case)
    )
    return np.unique(word_ids[word_ids >= 0])


def expand_patterns(words: Words, vocabulary: Vocabulary, *, keep_case: bool) -> pl.Series:
    """Return the plain entries, whether or not they occur, followed by the matches of the patterns."""
    pattern = WordPattern.from_entries(words.entries, words.name, keep_case=keep_case)
    if not pattern.expressions:
        return words.match_corpus(lambda entries: pl.Series(vocabulary.find_ids(entries) >= 0), keep_case=keep_case)
    matches = vocabulary.words.filter(pattern.match_words(vocabulary.words))
    if matches.is_empty():
        raise make_no_match_error(words.name, words.entries.to_list())
    plain_entries = sorted(entry for entry in pattern.literals if WILDCARDS.keys().isdisjoint(entry))
    return pl.concat([pl.Series(plain_entries, dtype=pl.String), matches]).unique(maintain_order=True)


def _translate_wildcards(entry: str) -> str:
    return "".join(WILDCARDS.get(character) or re.escape(character) for character in entry)
