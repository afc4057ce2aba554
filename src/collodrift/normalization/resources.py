"""The built-in word lists: the forms and lemmas of simplemma, and the frequencies of wordfreq."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl
import wordfreq
from simplemma.strategies import DefaultDictionaryFactory

WORDFREQ_CODES = {"hr": "sh", "sr": "sh", "bs": "sh", "no": "nb", "tl": "fil"}
SIMPLEMMA_CODES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs", "no": "nb"}


@lru_cache(1)
def load_lemma_dictionary(code: str) -> Mapping[str, str]:
    """Return the lemma of each word form. The mapping is empty for a language that simplemma lacks."""
    try:
        return DefaultDictionaryFactory().get_dictionary(SIMPLEMMA_CODES.get(code, code))
    except ValueError:
        return {}


def has_frequencies(code: str) -> bool:
    """Return whether there are built-in frequencies of a language's modern words."""
    return _get_wordfreq_code(code) is not None


def load_frequency_dictionary(code: str) -> Mapping[str, float]:
    """Return the relative frequency of each case-folded word."""
    wordfreq_code = _get_wordfreq_code(code)
    return wordfreq.get_frequency_dict(wordfreq_code) if wordfreq_code else {}


@lru_cache(1)
def load_frequencies(code: str) -> pl.DataFrame:
    """Return the relative `frequency` of each case-folded `word`, or no rows if wordfreq lacks the language."""
    wordfreq_code = _get_wordfreq_code(code)
    bands = wordfreq.get_frequency_list(wordfreq_code) if wordfreq_code else []
    words = pl.Series([word for band in bands for word in band], dtype=pl.String)
    centibels = np.repeat(np.arange(len(bands)), list(map(len, bands)))
    return pl.DataFrame({"word": words, "frequency": 10.0 ** (-centibels / 100)})


def _get_wordfreq_code(code: str) -> str | None:
    """Return None for a language that wordfreq lacks, for which it would substitute the nearest one."""
    code = WORDFREQ_CODES.get(code, code)
    return code if code in wordfreq.available_languages() else None
