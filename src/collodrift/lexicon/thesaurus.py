"""Recognize synonyms and antonyms of collocates. The tables are model-labelled, for Spanish, Portuguese and English."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations, product
from pathlib import Path

NEGATIVE_PREFIXES = ("in", "im", "ir", "il", "i", "un", "dis", "des", "non", "ó", "ἀ", "ἀν")
MIN_STEM_LENGTH = 4
# Lemmatizers keep these apart from their positive degrees, whose meaning they do not have.
COMPARATIVES = ("mayor", "menor", "mejor", "peor", "maior", "mor", "mór", "melhor", "pior", "peior", "better", "worse")


def are_antonyms(first_words: Sequence[str], second_words: Sequence[str]) -> list[bool]:
    """Return whether each two words are listed as antonyms in any language, or differ by a negative prefix."""
    antonyms = _load_antonyms()
    return [
        (first, second) in antonyms or _is_negation(first, second) or _is_negation(second, first)
        for first, second in zip(first_words, second_words, strict=True)
    ]


def list_synonyms(language: str | None) -> list[tuple[str, str]]:
    """Return every ordered pair of words that share a row of the table."""
    return [
        pair
        for row_language, words in _iter_rows("synonyms")
        if row_language == language
        for pair in permutations(words.split(), 2)
    ]


def _is_negation(word: str, stem: str) -> bool:
    return len(stem) >= MIN_STEM_LENGTH and word.endswith(stem) and word[: -len(stem)] in NEGATIVE_PREFIXES


@cache
def _load_antonyms() -> frozenset[tuple[str, str]]:
    antonyms: set[tuple[str, str]] = set()
    for _, first_words, second_words in _iter_rows("antonyms"):
        antonyms.update(
            product(first_words.split(), second_words.split()), product(second_words.split(), first_words.split())
        )
    return frozenset(antonyms)


def _iter_rows(name: str) -> Iterator[list[str]]:
    for line in Path(__file__).with_name(f"{name}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        yield line.split("\t")
