"""Read and score a user's frequency table."""

import os
from collections.abc import Iterable

import polars as pl

from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import PathLike, TableLike
from collodrift.association.config import ScoringConfig
from collodrift.association.measures import Measures
from collodrift.association.scoring import check_counts, compute_scores, select_measures
from collodrift.association.tables import MAX_EXACT_COUNT
from collodrift.config import TableConfig, ThreadConfig
from collodrift.exceptions import TableError
from collodrift.io.cells import as_polars
from collodrift.io.table_reader import FRAME_NAME, Table, read_table
from collodrift.io.text import normalize_name

COUNT_COLUMNS = ("frequency", "base_frequency", "collocate_frequency", "total")
CELL_COLUMNS = ("O11", "O12", "O21", "O22")
LAYOUTS = (("f", "f1", "f2", "N"), COUNT_COLUMNS, CELL_COLUMNS)


@document_options(ScoringConfig, TableConfig, ThreadConfig)
def score_table(
    table: TableLike,
    measures: Measures | None = None,
    *,
    alpha: float = 0.05,
    comparisons: int | None = None,
    combination: PathLike | None = None,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> pl.DataFrame:
    """Add a column to a frequency table for each association measure.

    Parameters
    ----------
    table
        A file (TSV, CSV, xlsx, Parquet, JSON Lines or a UCS .ds), or a Polars or pandas frame. It has the columns f,
        f1, f2 and N; or O11, O12, O21 and O22; or those of `Counts.pairs`.
    measures
        As for `score`.
    {options}

    Returns
    -------
    polars.DataFrame
        The rows and columns of `table`, followed by the scores.

    Raises
    ------
    TableError
        If a column is missing or a row is not a valid contingency table. The message gives the line.
    """
    arguments = locals()
    config = ScoringConfig.from_arguments(arguments)
    selected_measures = select_measures(measures, config.combination)
    source = table if isinstance(table, str | os.PathLike) else as_polars(table)
    parsed_table = read_frequency_table(source, encoding=TableConfig.from_arguments(arguments).table_encoding)
    counts = [column.to_numpy() for column in parse_frequencies(parsed_table)]
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        scores = compute_scores(counts, selected_measures, alpha=config.alpha, comparisons=config.comparisons)
    if not isinstance(source, pl.DataFrame):
        layout = find_layout(parsed_table.cells.columns)
        source = parsed_table.infer_types().with_columns(map(parsed_table.parse_counts, layout))
    return source.with_columns(pl.Series(name, values) for name, values in scores.items())


def find_layout(column_names: Iterable[str]) -> tuple[str, ...]:
    """Return the first of `LAYOUTS` whose columns are all present, or an empty tuple."""
    keys = set(map(normalize_name, column_names))
    return next((layout for layout in LAYOUTS if keys.issuperset(map(normalize_name, layout))), ())


def read_frequency_table(source: TableLike, *, encoding: str) -> Table:
    """Read a table that has one of the `LAYOUTS`. All rows of a frame are kept."""
    if isinstance(source, str | os.PathLike):
        return read_table(source, *LAYOUTS, encoding=encoding)
    frame = as_polars(source)
    if not find_layout(frame.columns):
        expected = "; or ".join(map(", ".join, LAYOUTS))
        raise TableError(f"{FRAME_NAME} must have the columns {expected}; got {', '.join(frame.columns)}")
    # The reader skips empty rows, which would misalign the scores. With an index, no row is empty.
    return read_table(frame.with_row_index("(row)"), *LAYOUTS, encoding=encoding)


def parse_frequencies(table: Table) -> list[pl.Series]:
    """Return the validated counts of a frequency table as the `COUNT_COLUMNS`."""
    layout = find_layout(table.cells.columns)
    counts = [_parse_count_column(table, name) for name in layout]
    if layout == CELL_COLUMNS:
        o11, o12, o21, o22 = counts
        counts = [o11, o11 + o12, o11 + o21, o11 + o12 + o21 + o22]
    check_counts([count.to_numpy() for count in counts], table.format_location)
    return [count.alias(name) for name, count in zip(COUNT_COLUMNS, counts, strict=True)]


def _parse_count_column(table: Table, name: str) -> pl.Series:
    counts = table.parse_counts(name)
    is_out_of_range = (counts < 0) | (counts > int(MAX_EXACT_COUNT))
    table.raise_if_any(is_out_of_range, lambda row: f"{name} must be in [0, 2^53]; got {counts[row]}")
    return counts
