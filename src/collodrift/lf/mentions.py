"""Read collocations in their sentences, in the format of the 2021 paper's data files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._options import format_option
from collodrift._typing import TableLike
from collodrift.exceptions import TableError
from collodrift.io.table_reader import Table, read_list, read_table_with_optional_header
from collodrift.lexicon.catalog import FUNCTIONS, normalize_function_name
from collodrift.lexicon.entries import FUNCTION_COLUMNS

SENTENCE_COLUMNS = ("sentence", "context", "text_a")
COLLOCATION_COLUMNS = ("collocation", "span", "text_b")
LABEL_COLUMNS = (*FUNCTION_COLUMNS, "label", "labels")
INTEGER_PATTERN = r"^-?\d+$"
PAPER_LABELMAP = {str(number): function.name for number, function in enumerate(FUNCTIONS)}


class Mention(NamedTuple):
    """A row of a data table. `lf` is empty if labels were not read, and the lemmas are None if the table has none."""

    sentence: str
    collocation: str
    lf: str = ""
    base: str | None = None
    collocate: str | None = None


def read_mentions(
    source: TableLike, *, is_labeled: bool, labelmap: TableLike | None = None, encoding: str
) -> list[Mention]:
    """Read the rows of a data table in order. Labels are required if `is_labeled`, and are otherwise ignored."""
    default_columns = ("sentence", "collocation", "lf")
    header_names = (*COLLOCATION_COLUMNS, "collocate")
    table = read_table_with_optional_header(source, default_columns, header_names, encoding=encoding)
    if table.cells.is_empty():
        raise TableError(f"{table.name}: there are no rows")
    has_lemmas = table.find_column("base") and table.find_column("collocate")
    collocation_column = table.find_column(*COLLOCATION_COLUMNS)
    if collocation_column and table.cells[collocation_column].count():
        collocations = table.get_strings(collocation_column)
    elif has_lemmas:
        collocations = table.get_strings("collocate") + " " + table.get_strings("base")
    else:
        raise TableError(f"{table.name}: expected the columns sentence and collocation, or base and collocate")
    sentence_column = table.find_column(*SENTENCE_COLUMNS)
    sentences = table.cells[sentence_column].fill_null(collocations) if sentence_column else collocations
    labels = _parse_labels(table, labelmap, encoding) if is_labeled else repeat("")
    lemma_columns = [table.get_column("base"), table.get_column("collocate")] if has_lemmas else []
    return list(map(Mention, sentences, collocations, labels, *lemma_columns))


def sample_mentions(mentions: Sequence[Mention], max_count: int | None, seed: int) -> list[Mention]:
    """Return at most `max_count` random mentions of each function, in their original order."""
    rows_by_function = defaultdict(list)
    for row in np.random.default_rng(seed).permutation(len(mentions)):
        rows_by_function[mentions[row].lf].append(row)
    return [mentions[row] for row in sorted(row for rows in rows_by_function.values() for row in rows[:max_count])]


def _parse_labels(table: Table, labelmap: TableLike | None, encoding: str) -> list[str]:
    column = table.find_column(*LABEL_COLUMNS)
    if column is None or table.cells[column].is_null().all():
        raise TableError(f"{table.name}: the rows have no labels; give a function's name or number in a third column")
    labels = _normalize_integers(table.get_strings(column))
    name_by_number = PAPER_LABELMAP if labelmap is None else _read_labelmap(labelmap, encoding)
    is_number = labels.str.contains(INTEGER_PATTERN)
    is_numeric_column = 2 * is_number.sum() > len(labels)  # a label such as NaN is then not a function's name
    table.raise_if_any(
        (is_number | is_numeric_column) & ~labels.is_in([*name_by_number, *name_by_number.values()]),
        lambda row: f"the label {labels[row]} is not a function's number; define it in {format_option('labelmap')}",
    )
    names = {label: normalize_function_name(name_by_number.get(label, label)) for label in labels.unique()}
    return [names[label] for label in labels]


def _read_labelmap(source: TableLike, encoding: str) -> Mapping[str, str]:
    """Read a table of label numbers and function names, in either column order, or a dict of them."""
    if isinstance(source, Mapping):
        source = {"number": list(map(str, source)), "name": list(map(str, source.values()))}
    table, _ = read_list(source, 2, {*LABEL_COLUMNS, "number", "id", "name"}, encoding=encoding)
    columns = [_normalize_integers(table.get_strings(column)) for column in table.cells.columns[:2]]
    numbers, names = sorted(columns, key=lambda column: -column.str.contains(INTEGER_PATTERN).sum())
    table.raise_if_any(
        ~numbers.str.contains(INTEGER_PATTERN), lambda row: f"the label number must be an integer; got {numbers[row]}"
    )
    return dict(zip(numbers, names, strict=True))


def _normalize_integers(cells: pl.Series) -> pl.Series:
    """Rewrite the integers that a spreadsheet saved as 3.0, 3,0 or 3E+00. Other cells are unchanged."""
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    integers = values.cast(pl.Int64, strict=False)
    return integers.cast(pl.String).zip_with((integers == values).fill_null(False), cells)
