"""Normalization of words and of field names."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

DOTTED_I = "i\u0307"  # Unicode's lower case of Turkish İ, which must equal the "i" that Turkish writes
# NFC changes no word that has only these Latin, Greek and Cyrillic letters and signs.
UNSTABLE_PATTERN = (
    r"[^\x00-\u02ff\u0388-\u0482\u1e00-\u1fb7\u1fc0-\u1fc7\u1fd0-\u1fd2\u1fd4-\u1fd7\u1fe0-\u1fe2\u1fe4-\u1fe7"
    r"\u1ff0-\u1ff7]|[\u1f71\u1f73\u1f75\u1f77\u1f79\u1f7b\u1f7d]"
)


@lru_cache(4096)
def normalize_name(name: str) -> str:
    """Return the canonical form of a column or field name, which ignores case and spacing."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def convert_to_lower_case(word: str) -> str:
    """Return a word in lower case, as `normalize_words` does."""
    return word.lower().replace(DOTTED_I, "i")


def normalize_words(words: "pl.Series", *, keep_case: bool = False) -> "pl.Series":
    """Return words as they are counted: trimmed, in NFC and, unless `keep_case`, in lower case."""
    if not keep_case:
        words = _transform_matches(
            words,
            r"\p{Changes_When_Lowercased}|\u0307",
            lambda matches: matches.str.to_lowercase().str.replace_all(DOTTED_I, "i", literal=True),
        )
    return _transform_matches(words.str.strip_chars(), UNSTABLE_PATTERN, lambda matches: matches.str.normalize("NFC"))


def _transform_matches(words: "pl.Series", pattern: str, transform: "Callable[[pl.Series], pl.Series]") -> "pl.Series":
    """Apply a slow `transform` only to the words that contain `pattern`."""
    indices = words.str.contains(pattern).arg_true()
    return words.clone().scatter(indices, transform(words[indices])) if len(indices) else words


def strip_accents(words: "pl.Series") -> "pl.Series":
    """Remove combining marks."""
    return words.str.normalize("NFD").str.replace_all(r"\p{Mn}", "")
