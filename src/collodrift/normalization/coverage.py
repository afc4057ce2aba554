"""Tell quickly which words of a corpus are not common modern words, as a sign of old spelling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import wordfreq

from collodrift._arrays import Array, BoolArray

SAMPLE_WORD_COUNT = 500
MIN_SAMPLE_COVERAGE = 0.5  # of the tokens of the sample, below which the corpus is in none of the languages


class Coverage(NamedTuple):
    """The language whose word list fits a corpus best, and which words that list lacks."""

    language: str
    is_unknown: BoolArray


def find_unknown_words(words: Sequence[str], counts: Array) -> Coverage | None:
    """Look up forms or lemmas among the modern words that occur at least once in a million.

    The language is that whose list covers the most tokens of the most frequent `words`. Returns None if no list covers
    half of them.
    """
    folded_words = [word.casefold() for word in words]
    sample = np.argsort(-np.asarray(counts, float), kind="stable")[:SAMPLE_WORD_COUNT]
    count_by_word = {folded_words[index]: counts[index] for index in sample[::-1]}
    best_count = MIN_SAMPLE_COVERAGE * sum(count_by_word.values())
    best_language = None
    for language in sorted(wordfreq.available_languages("small")):
        covered_count = sum(map(count_by_word.__getitem__, count_by_word.keys() & _list_common_words(language)))
        if covered_count > best_count:
            best_count = covered_count
            best_language = language
    if best_language is None:
        return None
    common_words = set(_list_common_words(best_language))
    return Coverage(best_language, np.array([word not in common_words for word in folded_words], bool))


def _list_common_words(language: str) -> list[str]:
    return [word for band in wordfreq.get_frequency_list(language, "small") for word in band]
