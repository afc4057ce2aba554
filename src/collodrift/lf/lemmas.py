"""Lemmatize unparsed text and detect its language, with the dictionaries of simplemma."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from collodrift._options import format_option
from collodrift.exceptions import OptionError

DETECTED_LANGUAGES = ("en", "es", "pt", "fr")
MAX_DETECTION_TEXTS = 50_000
DETECTION_SAMPLE_SIZE = 400  # distinct words
PREFERENCE_MARGIN = 3  # words
SUFFICIENT_COVERAGE = 0.85


@lru_cache(1 << 18)
def lemmatize(word: str, language: str) -> str:
    """Return the lemma of `word` in lower case."""
    import simplemma

    try:
        return simplemma.lemmatize(word, language).lower() if word else word
    except ValueError:
        raise OptionError(
            f"{format_option('language')} must be a code that simplemma supports, such as en or es; got {language!r}"
        ) from None


def validate_language(language: str) -> str:
    """Return `language`, or raise `OptionError` if it has no lemma dictionary."""
    lemmatize("a", language)
    return language


def detect_language(texts: Iterable[str], preferred_languages: Sequence[str] = ()) -> str:
    """Return the language whose dictionary covers the most words. A near tie goes to `preferred_languages`."""
    from simplemma import is_known

    tokens = (word for text in islice(texts, MAX_DETECTION_TEXTS) for word in text.split() if word.isalpha())
    vocabulary = list(dict.fromkeys(tokens))
    words = vocabulary[:: 1 + len(vocabulary) // DETECTION_SAMPLE_SIZE]
    scores = {}
    for language in dict.fromkeys([*preferred_languages, *DETECTED_LANGUAGES]):
        validate_language(language)
        margin = PREFERENCE_MARGIN if language in preferred_languages else 0
        scores[language] = sum(is_known(word, language) for word in words) + margin
        if scores[language] >= SUFFICIENT_COVERAGE * len(words):  # each further dictionary takes a second to load
            break
    return max(scores, key=scores.__getitem__)
