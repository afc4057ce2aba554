"""Validate the output paths of a command, and write its messages, tables and figures."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from collodrift.exceptions import OutputError
from collodrift.io.terminal import escape_controls, format_count, format_frame

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

MAX_TERMINAL_ROWS = 200
FORMAT_KEY = "collodrift.format"


def iter_input_paths(outputs: Iterable[str | None]) -> Iterator[str]:
    """Yield the files that the current command reads: its other arguments, and the corpus files in directories."""
    from collodrift.corpus.discovery import list_input_files

    unmatched_outputs = list(outputs)
    for value in click.get_current_context().params.values():
        for path in value if isinstance(value, tuple) else [value]:
            if path in unmatched_outputs:
                unmatched_outputs.remove(path)
            elif isinstance(path, str):
                yield from list_input_files(path) if os.path.isdir(path) else [path]  # noqa: PTH112


def check_outputs(
    out: str | None, *, tables: Iterable[str | None] = (), figure: str | None = None, files: Iterable[str | None] = ()
) -> None:
    """Reject outputs that are unwritable or are inputs of the command. `out` is its main table."""
    from collodrift.io.atomic import check_figure_path, check_writable

    outputs = [path for path in (out, *tables, figure, *files) if path]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise OutputError(f"two outputs have the same path: {', '.join(outputs)}")
    if out is None and _get_table_format() in ("parquet", "xlsx") and sys.stdout.isatty():
        raise OutputError(f"{_get_table_format()} cannot be written to a terminal; give --out")
    for path in filter(None, (out, *tables)):
        from collodrift.io.table_writer import check_table_path

        check_table_path(path, iter_input_paths(outputs), _get_table_format() if path == out else None)
    if figure:
        check_figure_path(figure, iter_input_paths(outputs))
    for path in filter(None, files):
        check_writable(path, iter_input_paths(outputs))


def print_message(text: str, *, to_stderr: bool = False) -> None:
    """Print text with its control characters escaped, and with characters that the stream lacks replaced."""
    from collodrift.io.atomic import convert_write_errors

    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    with convert_write_errors("standard error" if to_stderr else "standard output"):
        click.echo(escape_controls(text).encode(encoding, "replace").decode(encoding), stream)


def print_status(text: str, out: str | None) -> None:
    """Print a message that accompanies a table: on standard error if the table goes to standard output."""
    print_message(text, to_stderr=out in (None, "-"))


def print_note(text: str) -> None:
    """Print a warning of the library."""
    print_message(f"Note: {text}", to_stderr=True)


def emit_table(
    table: "pl.DataFrame", out: str | None, format_rows: Callable[["pl.DataFrame"], str] = format_frame
) -> None:
    """Write a table to its file, as TSV to a pipe, or in aligned columns to a terminal."""
    from collodrift.io.table_writer import write_table

    if out in (None, "-") and sys.stdout.isatty() and not _get_table_format():
        print_message(format_rows(table.head(MAX_TERMINAL_ROWS)))
        if len(table) > MAX_TERMINAL_ROWS:
            print_status(f"… and {len(table) - MAX_TERMINAL_ROWS:,} more rows; --out or a pipe gets them all.", out)
        return
    write_table(table, out, _get_table_format())
    if out not in (None, "-"):
        print_message(f"Wrote {format_count(len(table), 'row')} to {out}")


def emit_summary_and_table(summary: str, table: "pl.DataFrame", out: str | None) -> None:
    """Print a summary, and write its table unless that would only repeat it on the terminal."""
    print_status(summary, out)
    if out or _get_table_format() or not sys.stdout.isatty():
        emit_table(table, out)


def emit_figure(draw: Callable[[], "Figure"], path: str | None, out: str | None) -> None:
    """Draw and write a figure if `path` is given. `out` is the command's main output."""
    if path:
        from collodrift._figures import save_figure

        save_figure(draw(), path)
        print_status(f"Drew {path}", out)


def _get_table_format() -> Any:
    return click.get_current_context().meta.get(FORMAT_KEY)
