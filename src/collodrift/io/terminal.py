"""Format text for a terminal. Control characters in the user's data are always escaped."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

LINE_WIDTH = 110
MAX_LISTED_ITEMS = 8
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
YEAR_COLUMN_PATTERN = re.compile(r"(year|change_year|midpoint)(_low|_high)?")
SPECIAL_WIDTH_PATTERN = re.compile(r"[^ -\xac\xae-\u02ff\u0370-\u0482\u1e00-\u1fff\u2010-\u2027\u2190-\u21ff]")


def escape_controls(text: str) -> str:
    """Replace control characters other than newline with their escape sequences."""
    return CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def format_rows(rows: Sequence[Sequence[Any]], indent: str = "") -> str:
    """Align rows in columns. A column that contains a number is right-aligned. Years have no thousands separator."""
    columns = []
    for values in zip(*rows, strict=True):
        separator = "" if YEAR_COLUMN_PATTERN.fullmatch(str(values[0])) else ","
        cells = [_format_cell(value, separator).strip() for value in values]
        widths = list(map(measure_width, cells))
        max_width = max(widths)
        is_numeric = any(isinstance(value, int | float) for value in values)
        align = str.rjust if is_numeric else str.ljust
        columns.append([align(cell, len(cell) + max_width - width) for cell, width in zip(cells, widths, strict=True)])
    return textwrap.indent("\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True)), indent)


def measure_width(text: str) -> int:
    """Return the number of terminal columns that `text` fills."""
    if not SPECIAL_WIDTH_PATTERN.search(text):
        return len(text)
    from wcwidth import wcswidth  # its import takes a fiftieth of a whole `track`

    return max(wcswidth(text), 0)


def format_frame(frame: "pl.DataFrame") -> str:
    """Align all rows of a frame under its column names."""
    return format_rows([frame.columns, *frame.iter_rows()])


def wrap_line(line: str, hanging_indent: str = "  ") -> str:
    """Wrap a long line."""
    return textwrap.fill(line, LINE_WIDTH, subsequent_indent=hanging_indent)


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun, as in "1 text" or "1,200 texts"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def format_year(year: float) -> str:
    """Write a rounded year, as in "1500" or "300 BC"."""
    return f"{-year:.0f} BC" if round(year) < 0 else f"{year:z.0f}"


def format_list(items: Sequence[object], separator: str = ", ", limit: int = MAX_LISTED_ITEMS) -> str:
    """Join the first `limit` items, and state how many were omitted."""
    text = separator.join(map(str, items[:limit]))
    return f"{text} and {len(items) - limit:,} more" if len(items) > limit else text


def _format_cell(value: Any, thousands_separator: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:{thousands_separator}.2f}" if value == 0 or abs(value) >= 1 else f"{value:.3g}"
    if type(value) is int:
        return f"{value:{thousands_separator}}"
    return escape_controls(str(value)).replace("\n", "\\n")
