"""Write tables in the supported formats."""

import io
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from collodrift._options import format_option
from collodrift._typing import DataFrameLike, PathLike
from collodrift.config import TABLE_FORMATS
from collodrift.exceptions import OptionError, OutputError
from collodrift.io.atomic import check_writable, convert_write_errors, write_atomically
from collodrift.io.cells import FORMULA_PATTERN, as_polars, escape_formulas
from collodrift.io.streams import COMPRESSION_SUFFIXES

UNSUPPORTED_SUFFIXES = (".xls", ".ods", ".json", *COMPRESSION_SUFFIXES, ".zip", ".conllu", ".counts")
BATCH_ROW_COUNT = 50_000


def resolve_table_format(path: PathLike | None, table_format: str | None) -> str:
    """Return the requested format, else the one that the suffix of `path` implies, else "tsv"."""
    suffix = Path(path or "").suffix.lower().replace("ndjson", "jsonl")
    implied_format = suffix[1:] if suffix[1:] in TABLE_FORMATS else None
    if table_format not in (None, *TABLE_FORMATS):
        raise OptionError(f"{format_option('format')} must be one of {', '.join(TABLE_FORMATS)}; got {table_format!r}")
    if suffix in UNSUPPORTED_SUFFIXES:
        raise OutputError(f"{path}: a table is written as .{', .'.join(TABLE_FORMATS)}")
    if table_format and implied_format not in (None, table_format):
        raise OutputError(f"{path} would contain {table_format}; change its suffix, or omit {format_option('format')}")
    return table_format or implied_format or "tsv"


def check_table_path(path: PathLike | None, inputs: Iterable[PathLike] = (), table_format: str | None = None) -> None:
    """Raise an error if a table cannot be written to `path`. Call this before long computations."""
    resolve_table_format(path, table_format)
    if path not in (None, "-"):
        check_writable(path, inputs)


def write_table(frame: DataFrameLike, path: PathLike | None, format: str | None = None) -> None:
    """Write a table atomically, in a form that a spreadsheet does not evaluate.

    Parameters
    ----------
    frame
        A Polars or pandas data frame.
    path
        The output file, or None for standard output.
    format
        One of "tsv", "csv", "parquet", "jsonl" and "xlsx". By default the suffix of `path` decides, and otherwise TSV.
    """
    check_table_path(path, (), format)
    table_format = resolve_table_format(path, format)
    if path not in (None, "-"):
        with write_atomically(path) as (temporary_path,):
            write_table_file(as_polars(frame), temporary_path, table_format)
        return
    with convert_write_errors("standard output"):
        sys.stdout.flush()
        WRITERS[table_format](as_polars(frame), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def write_table_file(frame: pl.DataFrame, path: Path, table_format: str) -> None:
    """Write a table directly, to a temporary path of `write_atomically`."""
    with path.open("wb") as file:
        WRITERS[table_format](frame, file)


# Polars writes to memory and Python to the file, so that a full disk or a closed pipe always raises OSError.


def _write_delimited(frame: pl.DataFrame, file: IO[bytes], delimiter: str) -> None:
    frame = _escape_frame(frame)
    for start in range(0, max(len(frame), 1), BATCH_ROW_COUNT):
        buffer = io.BytesIO()
        frame.slice(start, BATCH_ROW_COUNT).write_csv(buffer, separator=delimiter, include_header=start == 0)
        file.write(buffer.getbuffer())


def _escape_frame(frame: pl.DataFrame) -> pl.DataFrame:
    has_formula = frame.select(pl.col(pl.String).str.contains(f"^{FORMULA_PATTERN}").any())
    escaped_columns = [
        frame[column.name].to_frame().select(escape_formulas(pl.first())).to_series()
        for column in has_formula
        if column.item()
    ]
    escaped_names = pl.select(escape_formulas(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    return frame.with_columns(escaped_columns).rename(dict(zip(frame.columns, escaped_names, strict=True)))


def _write_jsonl(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """Write infinite values, which JSON lacks, as the strings "inf" and "-inf". Polars would write null."""
    infinite_columns = {column.name for column in frame if column.dtype.is_float() and column.is_infinite().any()}
    for batch in frame.iter_slices(BATCH_ROW_COUNT):
        members = []
        for column in batch:
            member = pl.struct(pl.lit(column)).struct.json_encode()
            if column.name in infinite_columns:
                as_string = pl.struct(pl.lit(column.cast(pl.String))).struct.json_encode()
                member = pl.when(pl.lit(column).is_infinite()).then(as_string).otherwise(member)
            members.append(member.str.slice(1).str.head(-1))
        line = pl.concat_str(pl.lit("{"), pl.concat_str(members, separator=","), pl.lit("}\n"))
        file.write(batch.select(line.str.join("").cast(pl.Binary)).item())


def _write_parquet(frame: pl.DataFrame, file: IO[bytes]) -> None:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    file.write(buffer.getbuffer())


def _write_xlsx(frame: pl.DataFrame, file: IO[bytes]) -> None:
    from collodrift.io.xlsx import write_xlsx

    buffer = io.BytesIO()
    write_xlsx(frame, buffer)
    file.write(buffer.getbuffer())


WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], None]] = {
    "tsv": partial(_write_delimited, delimiter="\t"),
    "csv": partial(_write_delimited, delimiter=","),
    "parquet": _write_parquet,
    "jsonl": _write_jsonl,
    "xlsx": _write_xlsx,
}
