"""Write the output directory of `variation`. Its variation.json lists the files that a later run may replace."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from collodrift._parallel import limit_threads
from collodrift._typing import PathLike
from collodrift._version import __version__
from collodrift.io.run_directory import FileWriter, RunDirectory, compute_checksum

PROGRAM = "collodrift variation"
RECORD_NAME = "variation.json"
FORMAT_VERSION = 1


def check_directory(directory: PathLike, names: Iterable[str] = (), inputs: Iterable[PathLike] = ()) -> None:
    """Raise `OutputError` if a file cannot be written, or would replace an input or a file of another program."""
    _open_directory(directory).check(names, inputs)


def write_directory(directory: PathLike, writers: Mapping[str, FileWriter], record: Mapping[str, Any]) -> list[Path]:
    """Call the writer of each file name. The files of an earlier run are removed, but an edited one is renamed."""
    header = {"program": PROGRAM, "version": __version__, "format": FORMAT_VERSION}
    input_paths = [file["path"] for file in record["inputs"]]
    with limit_threads(1):  # Matplotlib is not thread-safe
        return _open_directory(directory).write(
            writers, lambda checksums: {**header, **record, "checksums": checksums}, input_paths
        )


def _open_directory(directory: PathLike) -> RunDirectory:
    checksums = _read_checksums(directory)
    if checksums is None:
        return RunDirectory(directory, PROGRAM, RECORD_NAME, None)
    earlier_files = dict.fromkeys(checksums, lambda path: compute_checksum(path) != checksums[path.name])
    return RunDirectory(directory, PROGRAM, RECORD_NAME, earlier_files)


def _read_checksums(directory: PathLike) -> dict[str, int] | None:
    """Return the checksum of each file of the run in `directory`, or None if there is no such run."""
    path = Path(directory, RECORD_NAME)
    try:
        record = json.loads(path.read_bytes()) if path.is_file() else {}
        if record["program"] != PROGRAM:
            return None
        return {name: checksum for name, checksum in record["checksums"].items() if Path(name).name == name}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
