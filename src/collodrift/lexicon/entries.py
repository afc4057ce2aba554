"""Lexicons: tables of lexical function, base and collocate."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from collodrift._typing import TableLike
from collodrift.exceptions import TableError
from collodrift.lexicon.catalog import normalize_function_name

# Accepted column names, in order of preference. The later ones are those of CollFrEn.
FUNCTION_COLUMNS = ("lf", "function", "lexical_function", "lex_func")
BASE_COLUMNS = ("base", "keyword_lemma", "keyword")
COLLOCATE_COLUMNS = ("collocate", "value_lemma", "value")
MARKUP_PATTERN = re.compile(r"\[[^]]*\]|[_~]")  # dictionaries bracket optional words and underline idioms


class Pair(NamedTuple):
    """The lemmas of a collocation."""

    base: str
    collocate: str


class Entry(NamedTuple):
    """A collocation with its lexical function."""

    lf: str
    base: str
    collocate: str

    @property
    def pair(self) -> Pair:
        return Pair(self.base, self.collocate)


def normalize_text(text: str) -> str:
    """Return `text` in NFC and lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def read_lexicon(sources: Sequence[TableLike], *, encoding: str) -> list[Entry]:
    """Return the distinct entries of the tables in `sources`, sorted. `encoding` applies to non-Unicode files."""
    from collodrift.io.table_reader import read_table

    column_names = (FUNCTION_COLUMNS, BASE_COLUMNS, COLLOCATE_COLUMNS)
    entries = set()
    for source in sources:
        table = read_table(source, *product(*column_names), encoding=encoding)
        if table.cells.is_empty():
            raise TableError(f"{table.name}: the lexicon has no entries")
        columns = [table.get_strings(table.find_column(*names) or names[0]) for names in column_names]
        for name, base, collocate in zip(*columns, strict=True):
            entries.add(Entry(normalize_function_name(name), _strip_markup(base), _strip_markup(collocate)))
    return sorted(entries)


def _strip_markup(text: str) -> str:
    return normalize_text(MARKUP_PATTERN.sub(" ", text)) or text
