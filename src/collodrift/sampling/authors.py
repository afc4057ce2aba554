"""Decide which author names denote the same person."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from collodrift._arrays import IntArray

ANONYMOUS_PATTERN = re.compile(
    r"(autor |author |auteur )?(anon|anonym\w*|anonim[oa]s?|unknown|unbekannt|inconnu|desconocid[oa]|desconhecid[oa]|"
    r"okunnur|various|varios|divers|n ?a|n n|s a|nan|none|null|aa vv|vv aa)( authors?| autores)?|"
)


def make_author_key(name: str) -> frozenset[str]:
    """Return the words of a name, without order, case, accents and parentheses. An anonymous author has none."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    words = re.findall(r"\w+", re.sub(r"(?<=\w)[\s,]*(\(.*?\)|\[.*?\])", "", unaccented))
    return frozenset() if ANONYMOUS_PATTERN.fullmatch(" ".join(words)) else frozenset(words)


def identify_authors(names: Sequence[str | None]) -> IntArray:
    """Return an index for each name, equal for the same author, and -1 where the author is unknown."""
    keys = {name: make_author_key(name or "") for name in set(names)}
    full_names = {key for key in keys.values() if len(key) > 1}
    # "Eça de Queirós, José Maria de" is the author who is elsewhere just "Eça de Queirós".
    surnames = {
        keys[name]: surname
        for name in sorted(filter(None, keys))
        if (surname := make_author_key(name.partition(",")[0])) in full_names and surname != keys[name]
    }
    index_by_key: dict[frozenset[str], int] = {frozenset(): -1}
    index_by_name = {
        name: index_by_key.setdefault(surnames.get(keys[name], keys[name]), len(index_by_key) - 1)
        for name in dict.fromkeys(names)
    }
    return np.array([index_by_name[name] for name in names], np.int64)
