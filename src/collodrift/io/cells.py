"""Read the raw cells of a delimited file, a spreadsheet, a typed file or a data frame."""

import csv
import datetime
import io
import os
import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from collodrift._typing import PathLike, TableLike
from collodrift.exceptions import TableError
from collodrift.io.streams import convert_read_errors, open_decompressed

# A cell that a spreadsheet would evaluate. Leading apostrophes are included so that escaping is reversible.
FORMULA_PATTERN = r"'*[=+\-@\t\r]"
LINE_COLUMN = "(line)"
SAMPLE_ROW_COUNT = 100
DELIMITERS = "\t;,|"
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
# A quoted cell may contain tabs or newlines. A match with both would span rows whose quotation marks are text.
QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n]) *"(?:(?:[^"\t]|"")*+|(?:[^"\n]|"")*+)" *(?![^\t\n])')


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Prefix an apostrophe to text that a spreadsheet would evaluate. `read_cells` removes it again."""
    return text.str.replace(f"^({FORMULA_PATTERN})", "'${1}")


def as_polars(frame: Any) -> pl.DataFrame:
    """Convert a pandas frame, a lazy frame or a mapping of columns to a Polars frame, without needing pyarrow."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, Mapping):
        return pl.DataFrame(dict(frame), strict=False)
    columns = []
    for name, column in (frame.reset_index() if any(frame.index.names) else frame).items():
        if getattr(column.dtype, "kind", "O") in "biuf":
            values = column.to_numpy(object, na_value=None).tolist() if column.hasnans else column.to_numpy()
            columns.append(pl.Series(str(name), values))
        else:
            values = column.astype("string").to_numpy(object, na_value=None).tolist()
            columns.append(pl.Series(str(name), values, pl.String))
    return pl.DataFrame(columns)


def read_cells(source: TableLike, *, encoding: str, skip_comments: bool = True) -> pl.DataFrame:
    """Return the line number and the trimmed cells of each non-empty row. Empty cells are null.

    The column names of a frame or a typed file are its first row. `encoding` applies to text that is not Unicode.
    """
    if not isinstance(source, str | os.PathLike):
        return _clean_cells(_prepend_header(as_polars(source)))
    suffix = Path(source).suffix.lower()
    with convert_read_errors(source, TableError):
        if suffix in (".parquet", ".jsonl", ".ndjson"):
            return _clean_cells(_prepend_header(_read_typed_file(source, suffix)))
        if suffix in SPREADSHEET_SUFFIXES:
            return _clean_cells(_read_spreadsheet(source))
        return parse_delimited(_read_text(source, encoding), source, skip_comments=skip_comments)


def _clean_cells(cells: pl.DataFrame) -> pl.DataFrame:
    trimmed = pl.all().str.strip_chars(" \t\r\n\xa0\ufeff\u200b\x1a")
    unescaped = trimmed.str.replace(f"^'({FORMULA_PATTERN})", "${1}")
    cells = cells.select(pl.when(trimmed != "").then(unescaped).name.keep())
    return cells.with_row_index(LINE_COLUMN, 1).filter(pl.any_horizontal(pl.exclude(LINE_COLUMN).is_not_null()))


def _prepend_header(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.select(column.cast(pl.String) for column in frame if not column.dtype.is_nested())
    if not frame.width:
        return pl.DataFrame({"0": [""]})
    header = pl.DataFrame({name: [name] for name in frame.columns})
    return pl.concat([header, frame]).select(escape_formulas(pl.all()))  # these cells are exact, and stay so


def _read_bytes(path: PathLike) -> bytes:
    with open_decompressed(path) as stream:
        return stream.read()


def _read_typed_file(path: PathLike, suffix: str) -> pl.DataFrame:
    try:
        if suffix == ".parquet":
            return pl.read_parquet(_read_bytes(path))
        return pl.read_ndjson(_read_bytes(path), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise TableError(f"{path}: not a readable {suffix} table ({error})") from error


def _read_spreadsheet(path: PathLike) -> pl.DataFrame:
    """Read the first visible sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(_read_bytes(path))) as workbook:
            sheets = (
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            )
            rows = next(filter(None, sheets), [[""]])
    except CalamineError as error:
        raise TableError(f"{path}: not a readable spreadsheet ({error})") from error
    schema = {str(index): pl.String for index in range(len(rows[0]))}
    return pl.DataFrame([list(map(_format_sheet_cell, row)) for row in rows], schema=schema, orient="row")


def _format_sheet_cell(cell: Any) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()[:10]
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _read_text(path: PathLike, encoding: str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(_read_bytes(path), cp_isolation=["utf_8", "utf_16", encoding], threshold=1e9)
    # Valid UTF-8 is never an accident, however unusual the library finds its characters.
    decoded = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if decoded is None or "\0" in str(decoded):
        raise TableError(f"{path}: not a text table in UTF-8, UTF-16 or {encoding}; save it as UTF-8 CSV or as xlsx")
    return str(decoded)


def parse_delimited(text: str, name: object, *, skip_comments: bool) -> pl.DataFrame:
    """Return the cells of CSV or TSV text, as `read_cells` does."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    preamble_pattern = r"\A(sep=.\n)?(#[ #].*\n)*" if skip_comments else r"\A(sep=.\n)?"
    text = re.sub(preamble_pattern, lambda match: "\n" * match[0].count("\n"), text, count=1)
    is_quoted = '"' in text and _has_quoted_cells(text)
    delimiter, column_count = _detect_dialect(text, is_quoted)
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=delimiter,
            quote_char='"' if is_quoted else None,
            schema={str(index): pl.String for index in range(column_count + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise TableError(f"{name}: a quotation mark is not closed, or occurs inside an unquoted cell") from error
    return _clean_cells(cells)


def _has_quoted_cells(text: str) -> bool:
    """Return False for the output of corpus tools, whose quotation marks are ordinary text."""
    delimiter, column_count = _detect_dialect(text, is_quoted=False)
    if delimiter == "\t" and column_count > 1:
        return '"' not in QUOTED_TSV_CELL.sub("", text)
    return not re.search(r'(?m)^"$', re.sub(r'[,;]"[^"]+\n"', "", text))


def _detect_dialect(text: str, is_quoted: bool) -> tuple[str, int]:
    """Return the delimiter that gives the most sampled rows an equal cell count, and the largest cell count."""
    content_lines = (line for line in io.StringIO(text[: 1 << 17]) if line.strip() and not line.startswith("# "))
    lines = list(islice(content_lines, SAMPLE_ROW_COUNT))
    best_dialect = ("\t", 1)
    best_row_count = (len(lines) - 1) // 3
    for delimiter in DELIMITERS:
        rows = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE)
        row_count_by_width = Counter(len(row) for row in rows if len(row) > 1)
        row_count = max(row_count_by_width.values(), default=0)
        if row_count > max(best_row_count, 0):
            best_dialect = (delimiter, max(row_count_by_width))
            best_row_count = row_count
    return best_dialect
