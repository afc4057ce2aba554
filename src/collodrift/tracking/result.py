"""The result of `track`."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from collodrift._results import BaseResult, HasCounts
from collodrift._typing import PathLike
from collodrift.counting.counts import Counts
from collodrift.io.table_writer import resolve_table_format
from collodrift.report.directory import TABLE_NAMES, write_results
from collodrift.report.page.assembly import render_page
from collodrift.report.summary import summarize_run
from collodrift.sampling.units import SamplingUnits


@dataclass(frozen=True, repr=False)
class Result(BaseResult, HasCounts):
    """The findings of `track`. docs/outputs.md describes the tables and the record.

    Attributes
    ----------
    changes
        A row for each candidate pair, best-supported first.
    replacements
        The ranked proposals for each pair that declined.
    shifts, family_members
        A row for each family of change, and for each of its bases.
    run
        The content of run.json.
    counts
        The counts that were tracked.
    """

    changes: pl.DataFrame
    replacements: pl.DataFrame
    shifts: pl.DataFrame
    family_members: pl.DataFrame
    run: dict[str, Any]
    counts: Counts
    units: SamplingUnits = field(compare=False)

    def summary(self) -> str:
        """Describe the corpus, the main findings and their limits in a few lines."""
        return summarize_run(self.run, self.changes, self.shifts)

    def report(self) -> str:
        """Return the text of report.html."""
        return render_page(self.counts, self.units, self.run, self._get_tables())

    def write(self, output_directory: PathLike, format: str | None = None) -> None:
        """Write report.html, run.json and the tables. Either all files replace an earlier run's, or none does.

        Parameters
        ----------
        output_directory
            It is created if it does not exist.
        format
            tsv, csv, parquet, jsonl or xlsx. The default is tsv or, after `repeat`, the format of the repeated run.
        """
        run = self.run | {"table_format": resolve_table_format(None, format or self.run["table_format"])}
        tables = self._get_tables()
        write_results(output_directory, tables, run, lambda: render_page(self.counts, self.units, run, tables))

    def _get_tables(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in TABLE_NAMES}
