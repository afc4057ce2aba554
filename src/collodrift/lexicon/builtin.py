"""The built-in lexicons. They are model-labelled, and loading them needs no third-party library.

A file in `data/` has a line for each function and collocate, which lists the bases that the collocate takes.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.exceptions import OptionError
from collodrift.lexicon.entries import Entry

BUILTIN_LANGUAGES = ("en", "es", "pt")


class LexiconRow(NamedTuple):
    lf: str
    collocate: str
    bases: list[str]


def list_builtin_rows(language: str) -> list[LexiconRow]:
    """Return the lines of the built-in lexicon of `language`."""
    if language not in BUILTIN_LANGUAGES:
        raise OptionError(
            f"{format_option('language')} must be one of {', '.join(BUILTIN_LANGUAGES)}; got {language!r}"
        )
    _, *lines = files("collodrift.lexicon").joinpath(f"data/{language}.tsv").read_text(encoding="utf-8").splitlines()
    cells = (line.split("\t") for line in lines)
    return [LexiconRow(function_name, collocate, bases.split(", ")) for function_name, collocate, bases in cells]


@cache
def load_builtin_lexicon(language: str) -> tuple[Entry, ...]:
    """Return the sorted entries of the built-in lexicon of `language`. A pair may have several functions."""
    return tuple(
        sorted(Entry(row.lf, base, row.collocate) for row in list_builtin_rows(language) for base in row.bases)
    )
