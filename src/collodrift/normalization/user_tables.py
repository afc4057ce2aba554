"""Read the user's training pairs, word list and spelling table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from collodrift._typing import LemmaMap, TableLike, WordList
from collodrift.exceptions import TableError
from collodrift.io.table_reader import Table, read_list
from collodrift.io.text import normalize_name, normalize_words
from collodrift.io.word_lists import read_words
from collodrift.normalization.config import NormalizationConfig

HISTORICAL_NAMES = ("historical", "historical_form", "original", "old", "form", "word", "token", "variant")
MODERN_NAMES = ("modern", "modern_form", "normalized", "normalised", "norm", "new")
PAIR_SCHEMA = {"historical": pl.String, "modern": pl.String}


@dataclass(frozen=True)
class UserTables:
    """The tables that the options of `NormalizationConfig` name."""

    training_pairs: pl.DataFrame  # `historical` and `modern` in lower case, in the order of the file
    word_list: pl.Series | None  # in lower case
    spellings: dict[str, list[str]]  # the permitted modern spellings of a historical word

    @classmethod
    def from_config(cls, config: NormalizationConfig, encoding: str) -> Self:
        """Read the tables. `encoding` is the code page of those that are not in Unicode."""
        return cls(
            pl.DataFrame(schema=PAIR_SCHEMA) if config.train is None else _read_training_pairs(config.train, encoding),
            None if config.word_list is None else _read_word_list(config.word_list, encoding),
            {} if config.spelling_table is None else _read_spellings(config.spelling_table, encoding),
        )

    def serialize(self) -> bytes:
        """Return the content of the tables, for a fingerprint."""
        word_list = None if self.word_list is None else self.word_list.to_list()
        return repr((self.training_pairs.rows(), word_list, self.spellings)).encode()


def _read_pairs(source: LemmaMap, encoding: str) -> Table:
    """Read the two columns that the header names, or else the first two."""
    if isinstance(source, Mapping):
        source = pl.DataFrame({"historical": list(source), "modern": list(source.values())}, PAIR_SCHEMA)
    table, header = read_list(source, 2, (*HISTORICAL_NAMES, *MODERN_NAMES), encoding=encoding)
    names = [normalize_name(name or "") for name in header or ()]
    indices = [
        next((names.index(name) for name in known if name in names), -1) for known in (HISTORICAL_NAMES, MODERN_NAMES)
    ]
    if -1 in indices:
        indices = [1, 0] if indices[1] == 0 else [0, 1]
    columns = (
        normalize_words(table.cells[:, index].str.replace_all(r"[\s\x00]+", " "), keep_case=True).alias(name)
        for index, name in zip(indices, PAIR_SCHEMA, strict=True)
    )
    return Table(table.name, pl.DataFrame(list(columns)), table.line_numbers)


def _read_training_pairs(source: TableLike, encoding: str) -> pl.DataFrame:
    """A row with one empty side records a word that an editor added or deleted, and is skipped."""
    table = _read_pairs(source, encoding)
    pairs = table.cells.drop_nulls().select(pl.all().str.to_lowercase())
    # An editor's changes to the punctuation are not spelling.
    has_letters = pl.col("historical").str.contains(r"[\p{L}&]") & pl.col("modern").str.contains(r"\p{L}")
    pairs = pairs.filter(has_letters | (pl.col("historical") == pl.col("modern")))
    if pairs.filter(has_letters).is_empty():
        raise TableError(f"{table.name}: expected a historical word and its modern spelling in the first two columns")
    return pairs


def _read_word_list(source: WordList, encoding: str) -> pl.Series:
    words = read_words(source, "word_list", encoding=encoding)
    if not words.entries.str.contains(r"^[\p{L}\p{M}]+$").any():
        raise TableError(f"{words.name}: expected at least one word, with one word on each line")
    return normalize_words(words.entries)


def _read_spellings(source: LemmaMap, encoding: str) -> dict[str, list[str]]:
    if isinstance(source, Mapping) and not source:
        return {}
    table = _read_pairs(source, encoding)
    is_incomplete = table.cells.select(pl.any_horizontal(pl.all().is_null())).to_series()
    table.raise_if_any(is_incomplete, lambda _: "expected a historical word and its modern spelling; one is empty")
    spellings: dict[str, list[str]] = {}
    for historical, modern in table.cells.iter_rows():
        spellings.setdefault(historical, []).append(modern)
    return spellings
