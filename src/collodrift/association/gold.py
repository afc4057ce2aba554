"""Read a gold standard from a table: a column of binary labels, or a list of pairs."""

import polars as pl

from collodrift._typing import TableLike
from collodrift.io.table_reader import Table, read_table
from collodrift.io.text import normalize_words

PAIR_COLUMNS = ("base", "collocate")
GROUP_COLUMNS = ("relation", "period")  # each combination of their values is a separate candidate list
PAIR_COLUMN_NAMES = (PAIR_COLUMNS, ("l1", "l2"), ("word1", "word2"))
TRUE_LABELS = ("1", "1.0", "1,0", "true", "t", "yes", "y", "x", "tp", "verdadero", "verdadeiro", "wahr", "vrai")
FALSE_LABELS = ("0", "0.0", "0,0", "false", "f", "no", "n", "fp", "falso", "falsch", "faux", "")


def parse_gold_labels(table: Table, column_name: str) -> pl.Series:
    """Parse a Boolean column. An empty cell is False."""
    cells = table.get_column(column_name).fill_null("")
    labels = cells.str.to_lowercase()
    table.raise_if_any(
        ~labels.is_in(TRUE_LABELS + FALSE_LABELS),
        lambda row: f"{column_name} must be 1 for a collocation and 0 otherwise; got {cells[row]!r}",
    )
    return labels.is_in(TRUE_LABELS)


def extract_pair_columns(table: Table, *, keep_case: bool) -> list[pl.Series]:
    """Return the normalized columns base and collocate, or an empty list if the table has none of their names."""
    for names in PAIR_COLUMN_NAMES:
        if all(map(table.find_column, names)):
            return [
                normalize_words(table.get_column(name), keep_case=keep_case).alias(standard_name)
                for name, standard_name in zip(names, PAIR_COLUMNS, strict=True)
            ]
    return []


def extract_group_columns(table: Table) -> list[pl.Series]:
    """Return those of the `GROUP_COLUMNS` that the table has."""
    return [table.get_column(name).alias(name) for name in GROUP_COLUMNS if table.find_column(name)]


def read_gold_pairs(source: TableLike, *, keep_case: bool, encoding: str) -> pl.DataFrame:
    """Read a list of pairs. Its optional `GROUP_COLUMNS` restrict a pair to one relation or period."""
    table = read_table(source, *PAIR_COLUMN_NAMES, encoding=encoding)
    bases, collocates = extract_pair_columns(table, keep_case=keep_case)
    table.raise_if_any(bases.is_null() | collocates.is_null(), lambda _: "the base or the collocate is empty")
    return pl.DataFrame([bases, collocates, *extract_group_columns(table)])


def get_group_names(frame: pl.DataFrame) -> list[str]:
    """Return those of the `GROUP_COLUMNS` that a frame has."""
    return [name for name in GROUP_COLUMNS if name in frame.columns]


def partition_by_list(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """Split a frame into the rows of each candidate list."""
    group_names = get_group_names(frame)
    return frame.partition_by(group_names) if group_names else [frame]
