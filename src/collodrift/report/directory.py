"""Read and write the directory of a run's results."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from collodrift._typing import PathLike
from collodrift.config import TableConfig
from collodrift.exceptions import TableError
from collodrift.io.run_directory import EditTest, FileWriter, RunDirectory, compute_checksum
from collodrift.io.table_reader import read_table
from collodrift.io.table_writer import write_table_file
from collodrift.report.run_file import RUN_FILE_NAME, list_input_paths, read_run_record

PAGE_NAME = "report.html"
TABLE_NAMES = ("changes", "replacements", "shifts", "family_members")
MAX_WRITE_SECONDS = 60  # in format 1, which has no checksums, a table this much newer than run.json was edited


def read_result_table(directory: PathLike, name: str) -> pl.DataFrame:
    """Read one of a run's tables as strings."""
    path = Path(directory, f"{name}.{read_run_record(directory)['table_format']}")
    return read_table(path, ("relation", "collocate"), encoding=TableConfig.table_encoding).cells


def check_results_directory(directory: PathLike, table_format: str, inputs: Iterable[PathLike] = ()) -> None:
    """Raise `OutputError` if the results cannot be written, or would replace an input or a file of another program."""
    _open_directory(directory).check([PAGE_NAME, *(f"{name}.{table_format}" for name in TABLE_NAMES)], inputs)


def write_results(
    directory: PathLike, tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any], render_page: Callable[[], str]
) -> None:
    """Write all files or none. An earlier run's tables are replaced, except that an edited one is renamed."""
    table_format = record["table_format"]
    writers: dict[str, FileWriter] = {PAGE_NAME: lambda path: path.write_bytes(render_page().encode())}
    for name, table in tables.items():
        writers[f"{name}.{table_format}"] = partial(write_table_file, table, table_format=table_format)

    def build_record(checksums: Mapping[str, int]) -> dict[str, Any]:
        return {**record, "table_checksums": {name: checksums[f"{name}.{table_format}"] for name in tables}}

    _open_directory(directory).write(writers, build_record, list_input_paths(record))


def _open_directory(directory: PathLike) -> RunDirectory:
    run_path = Path(directory, RUN_FILE_NAME)
    try:
        record = read_run_record(run_path)
    except TableError:
        return RunDirectory(directory, "collodrift", RUN_FILE_NAME, None)

    def is_edited(path: Path) -> bool:
        if "table_checksums" in record:
            return bool(compute_checksum(path) != record["table_checksums"].get(path.stem))
        return path.stat().st_mtime > run_path.stat().st_mtime + MAX_WRITE_SECONDS

    earlier_files: dict[str, EditTest] = {f"{name}.{record['table_format']}": is_edited for name in TABLE_NAMES}
    return RunDirectory(directory, "collodrift", RUN_FILE_NAME, earlier_files | {PAGE_NAME: lambda _path: False})
