"""The reader of all user-supplied tables and lists: CSV, TSV, spreadsheets, typed files and data frames."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import polars as pl

from collodrift._typing import TableLike
from collodrift.exceptions import TableError
from collodrift.io.cells import LINE_COLUMN, SAMPLE_ROW_COUNT, SPREADSHEET_SUFFIXES, read_cells
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_name

NUMBER_PATTERN = r"^-?((0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?|[iI]nf)$"
TOTAL_PATTERN = r"(?i)(grand )?(totals?|totale|sum|summe|suma|soma|gesamt):?"
MAX_TITLE_ROWS = 10
FRAME_NAME = "the data frame"
Row = Sequence[str | None]


@dataclass(frozen=True)
class Table:
    """Trimmed string cells, null where empty, under the header as it was written."""

    name: str  # the path, for messages
    cells: pl.DataFrame
    line_numbers: pl.Series
    row_paths: Sequence[str] = ()  # the file of each row, if several were concatenated

    def find_column(self, *names: str) -> str | None:
        """Return the table's spelling of the first of these column names that it has."""
        spellings = {normalize_name(column): column for column in self.cells.columns}
        return next((spellings[key] for key in map(normalize_name, names) if key in spellings), None)

    def get_column(self, name: str) -> pl.Series:
        """Return a required column."""
        column_name = self.find_column(name)
        if column_name is None:
            raise TableError(f"{self.name}: there is no column {name!r}, only {', '.join(self.cells.columns)}")
        return self.cells[column_name]

    def get_strings(self, name: str) -> pl.Series:
        """Return a required column that must have a value in every row."""
        column = self.get_column(name)
        self.raise_if_any(column.is_null(), lambda _: f"the column {column.name} is empty")
        return column

    def parse_counts(self, name: str) -> pl.Series:
        """Parse a column of integers written as 1200, 1200.0, 1200,0, 1.2e3, 1 200 or 1,200,000."""
        strings = self.get_strings(name)
        integers = strings.cast(pl.Int64, strict=False)
        if not integers.has_nulls():
            self._check_total_row(integers)
            return integers
        self.raise_if_any(
            strings.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$"),
            lambda row: (
                f"{name} is {strings[row]}, which may have a decimal mark or a thousands separator; "
                "save the column as plain integers"
            ),
        )
        cell = pl.first()
        has_grouped_digits = cell.str.contains(r"^[1-9]\d{0,2}([\s'’.,]\d{3})+$")
        plain = pl.when(has_grouped_digits).then(cell.str.replace_all(r"\D", "")).otherwise(cell.str.replace(",", "."))
        numbers = strings.to_frame().select(plain.cast(pl.Float64, strict=False)).to_series()
        integers = numbers.cast(pl.Int64, strict=False)
        self.raise_if_any(
            (integers != numbers).fill_null(True), lambda row: f"{name} must be an integer; got {strings[row]!r}"
        )
        self._check_total_row(integers)
        return integers

    def _check_total_row(self, integers: pl.Series) -> None:
        if len(integers) <= 2 or integers[-1] != integers.head(-1).sum():
            return
        last_row = self.cells.row(-1)
        if None in last_row and any(re.fullmatch(TOTAL_PATTERN, cell or "") for cell in last_row):
            raise TableError(f"{self.format_location(len(integers) - 1)}: a row of totals; delete it")

    def infer_types(self) -> pl.DataFrame:
        """Return the cells, with each column that contains only numbers converted to a numeric type."""
        return pl.DataFrame(list(map(_infer_column_type, self.cells)))

    def format_location(self, row: int) -> str:
        """Return `path:line` for a row of a file, and the zero-based row index for a data frame."""
        if self.name == FRAME_NAME:
            return f"row {self.line_numbers[row] - 2} of {FRAME_NAME}"
        return f"{self.row_paths[row] if self.row_paths else self.name}:{self.line_numbers[row]}"

    def raise_if_any(self, is_invalid: pl.Series, format_message: Callable[[int], str]) -> None:
        """Raise `TableError` with the location of the first invalid row, if there is one."""
        if is_invalid.any():
            row = int(is_invalid.arg_true()[0])
            raise TableError(f"{self.format_location(row)}: {format_message(row)}")


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """Return the rows of files that have the same columns as one table."""
    if len(tables) == 1:
        return tables[0]
    return Table(
        format_list([table.name for table in tables], limit=1),
        pl.concat([table.cells for table in tables]),
        pl.concat([table.line_numbers for table in tables]),
        [table.name for table in tables for _ in range(len(table.cells))],
    )


def get_table_name(source: TableLike) -> str:
    """Return the name by which messages refer to a table."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else FRAME_NAME


def read_table(source: TableLike, *required_columns: Collection[str], encoding: str) -> Table:
    """Read the table whose header is the first row that contains one of the `required_columns` sets."""
    cells = read_cells(source, encoding=encoding)
    required_keys = [set(map(normalize_name, names)) for names in required_columns]
    for index, row in enumerate(_get_leading_rows(cells, SAMPLE_ROW_COUNT)):
        if any(keys <= _get_header_keys(row) for keys in required_keys):
            return apply_header(get_table_name(source), cells.slice(index + 1), row)
    alternatives = "; or ".join(", ".join(names) for names in required_columns)
    raise _make_no_header_error(source, f" with the columns {alternatives}")


def read_table_with_header(source: TableLike, score_header: Callable[[set[str]], int], *, encoding: str) -> Table:
    """Read the table whose header is the first row with the highest positive score for its normalized names."""
    cells = read_cells(source, encoding=encoding)
    rows = _get_leading_rows(cells, SAMPLE_ROW_COUNT)
    scores = [score_header(_get_header_keys(row)) for row in rows]
    if not any(scores):
        raise _make_no_header_error(source, "")
    index = scores.index(max(scores))
    return apply_header(get_table_name(source), cells.slice(index + 1), rows[index])


def read_table_with_optional_header(
    source: TableLike, default_columns: Sequence[str], header_names: Collection[str], *, encoding: str
) -> Table:
    """Read a table whose header, if any, contains one of `header_names`. Otherwise it has the `default_columns`."""
    cells = read_cells(source, encoding=encoding, skip_comments=False)
    for index, row in enumerate(_get_leading_rows(cells, MAX_TITLE_ROWS)):
        if not _get_header_keys(row).isdisjoint(header_names):
            return apply_header(get_table_name(source), cells.slice(index + 1), row)
    if get_table_name(source) == FRAME_NAME:
        cells = cells.slice(1)
    header = [*default_columns, *[None] * cells.width][: cells.width - 1]
    return apply_header(get_table_name(source), cells, header)


def read_list(
    source: TableLike, min_column_count: int, header_names: Collection[str], *, encoding: str
) -> tuple[Table, Row | None]:
    """Read a list with numbered columns. Also returns its header, a row that starts with one of `header_names`."""
    name = get_table_name(source)
    cells = read_cells(source, encoding=encoding).filter(~pl.nth(1).str.contains(r"^#\s").fill_null(False))
    cells = cells.select(column for column in cells if column.name == LINE_COLUMN or column.count())
    if cells.is_empty() or cells.width <= min_column_count:
        expected = "a word" if min_column_count == 1 else f"{min_column_count} columns"
        raise TableError(f"{name}: expected {expected} on each line")
    header = None
    for index, row in enumerate(_get_leading_rows(cells, MAX_TITLE_ROWS)):
        if name == FRAME_NAME or normalize_name(row[0] or "") in header_names:
            header = row
            cells = cells.slice(index + 1)
            break
        # Only titles may precede the header. In a list of single words, a title is a phrase.
        is_title = not any(row[1:]) and (min_column_count > 1 or " " in (row[0] or " "))
        if not is_title:
            break
    numbered_columns = cells.select(pl.nth(number).alias(str(number)) for number in range(1, cells.width))
    return Table(name, numbered_columns, cells[LINE_COLUMN]), header


def _make_no_header_error(source: TableLike, requirement: str) -> TableError:
    name = get_table_name(source)
    note = "; only the first visible sheet is read" if name.lower().endswith(SPREADSHEET_SUFFIXES) else ""
    return TableError(f"{name}: found no header row{requirement}{note}")


def _get_leading_rows(cells: pl.DataFrame, row_count: int) -> list[tuple[str | None, ...]]:
    return cells.drop(LINE_COLUMN).head(row_count).rows()


def _get_header_keys(row: Row) -> set[str]:
    return {normalize_name(cell) for cell in row if cell}


def apply_header(name: str, body: pl.DataFrame, header: Row) -> Table:
    """Name the columns of the cells below a header row. Columns without a name are dropped."""
    if _has_row_names(body, header):
        header = (None, *header[:-1])
    titles = {column: title for column, title in zip(body.columns[1:], header, strict=True) if title}
    repeated_titles = [title for title, count in Counter(titles.values()).items() if count > 1]
    if repeated_titles:
        raise TableError(f"{name}: two columns are named {repeated_titles[0]!r}")
    table = Table(name, body.select(pl.col(column).alias(title) for column, title in titles.items()), body[LINE_COLUMN])
    last_titled_index = body.columns.index(list(titles)[-1])
    for column in body.columns[last_titled_index + 1 :]:
        table.raise_if_any(
            body[column].is_not_null(),
            lambda _: "more cells than the header has; put quotes around a cell that contains the delimiter",
        )
    return table


def _has_row_names(body: pl.DataFrame, header: Row) -> bool:
    """R's `write.table` numbers the rows in a first column for which the header has no cell."""
    next_index = max(index for index, title in enumerate(header, 1) if title) + 1
    if next_index >= body.width or body.is_empty() or body.to_series(next_index).has_nulls():
        return False
    return body.to_series(1).to_list() == [str(number) for number in range(1, len(body) + 1)]


def _infer_column_type(column: pl.Series) -> pl.Series:
    if not column.count() or not column.str.contains(NUMBER_PATTERN).all():
        return column
    integers = column.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == column.null_count() else column.cast(pl.Float64)
