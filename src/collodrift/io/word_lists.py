"""Word lists, given as a file, a frame, a sequence or a string such as "miedo,ira"."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from collodrift._options import format_option, is_frame
from collodrift._typing import WordList
from collodrift.exceptions import TableError
from collodrift.io.table_reader import read_list
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_words

HEADER_NAMES = ("lemma", "lemmas", "word", "words", "base", "bases", "collocate", "collocates")
REGEX_PREFIX = "re:"  # such an entry may contain commas, dots and slashes


@dataclass(frozen=True)
class Words:
    """The distinct entries of a word list."""

    name: str  # for messages
    entries: pl.Series
    ignored_cells: pl.Series  # the further columns of a headerless list, which may be annotations or more words

    def match_corpus(self, is_in_corpus: Callable[[pl.Series], pl.Series], *, keep_case: bool) -> pl.Series:
        """Return the normalized entries. Raises `TableError` if the list cannot be meant for this corpus."""
        entries = normalize_words(self.entries, keep_case=keep_case)
        if not is_in_corpus(entries).any():
            raise make_no_match_error(self.name, self.entries.to_list())
        ignored_cells = normalize_words(self.ignored_cells, keep_case=keep_case)
        ignored_words = ignored_cells.filter(is_in_corpus(ignored_cells))
        if 2 * ignored_words.n_unique() > len(ignored_cells):
            raise TableError(
                f"{self.name}: the further columns also contain words of the corpus "
                f"({format_list(ignored_words.to_list())}); write one word on each line, "
                "or add the header `lemma` above the column to use"
            )
        return entries


def is_word_list_file(source: object) -> bool:
    """Return whether a word list option names a file rather than listing the words itself."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if source.startswith(REGEX_PREFIX):
        return False
    return os.path.exists(source) or bool(re.search(r"[/\\]|\.\w{2,7}$", source))  # noqa: PTH110 (it may be too long)


def split_entries(text: str) -> list[str]:
    """Split a string at its commas, unless it is a regular expression."""
    return [text] if text.startswith(REGEX_PREFIX) else text.split(",")


def read_words(source: WordList, option_name: str, *, encoding: str) -> Words:
    """Read the word list given for an option."""
    no_cells = pl.Series(dtype=pl.String)
    if not (is_word_list_file(source) or is_frame(source)):
        entries = split_entries(source) if isinstance(source, str) else list(source)  # type: ignore[arg-type]
        return Words(format_option(option_name), _deduplicate(pl.Series(entries, dtype=pl.String)), no_cells)
    table, header = read_list(source, 1, HEADER_NAMES, encoding=encoding)  # type: ignore[arg-type]
    first_column, *other_columns = table.cells.get_columns()
    if header:
        return Words(table.name, _deduplicate(first_column), no_cells)
    if len(first_column) == 1:
        return Words(table.name, _deduplicate(pl.concat([first_column, *other_columns])), no_cells)
    # A line such as "paso, miedo" in a list of single words is not split by the reader.
    entries_by_line = first_column.str.split(", ").explode()
    other_cells = pl.concat([no_cells, *other_columns]).drop_nulls()
    return Words(table.name, _deduplicate(entries_by_line), other_cells.filter(other_cells.str.contains(r"\p{L}")))


def make_no_match_error(name: str, entries: list[str]) -> TableError:
    """Build the error for a list or map of which no entry occurs in the corpus."""
    return TableError(
        f"{name}: no entry occurs in the corpus. The entries were read as {format_list(list(map(repr, entries)))}; "
        f"if they are garbled, give the file's code page, as in {format_option('table_encoding', 'cp1250')}"
    )


def _deduplicate(entries: pl.Series) -> pl.Series:
    entries = entries.drop_nulls().str.strip_chars()
    return entries.filter(entries != "").unique(maintain_order=True)
