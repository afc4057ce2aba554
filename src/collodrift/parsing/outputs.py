"""Plan the output files, and keep from overwriting files that were not written here or have been edited since."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from collodrift._logging import notes_logger
from collodrift._options import format_option
from collodrift._typing import PathLike
from collodrift.exceptions import OutputError
from collodrift.io.atomic import check_writable, write_atomically
from collodrift.io.streams import convert_read_errors
from collodrift.io.table_writer import write_table_file
from collodrift.parsing.discovery import InputFile

MANIFEST_NAME = ".collodrift-outputs.json"
DECISIONS_NAME = "spelling.tsv"


def plan_output_paths(input_files: Sequence[InputFile], suffixes: Sequence[str], directory: PathLike) -> list[Path]:
    """Return each input's path in `directory`. Raises `OutputError` for a collision or an unwritable path."""
    input_by_path: dict[Path, InputFile] = {}
    for input_file, suffix in zip(input_files, suffixes, strict=True):
        path = Path(directory, input_file.stem + suffix).absolute()
        if path in input_by_path:
            raise OutputError(f"{input_file} and {input_by_path[path]} would both become {path}; rename one")
        check_writable(path, [input_file.path])
        input_by_path[path] = input_file
    return list(input_by_path)


class Manifest:
    """The hashes of the files that were written to a directory, for formats that cannot hold a signature."""

    def __init__(self, directory: PathLike) -> None:
        self._directory = Path(directory).absolute()
        self._path = self._directory / MANIFEST_NAME
        try:
            self._digests = dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._digests = {}

    def may_write(self, path: Path) -> bool:
        """Return whether `path` is new, or is still as it was written."""
        return not path.exists() or self._digests.get(self._get_key(path)) == _compute_digest(path)

    @contextmanager
    def write_files(self, paths: Sequence[Path]) -> Iterator[list[Path]]:
        """Yield temporary paths, which replace `paths` together with the updated manifest."""
        with write_atomically(*paths, self._path) as (*temporary_paths, manifest_path):
            yield temporary_paths
            self._digests |= dict(zip(map(self._get_key, paths), map(_compute_digest, temporary_paths), strict=True))
            manifest_path.write_text(json.dumps(self._digests, indent=0), encoding="utf-8")

    def write_decisions(self, decisions: pl.DataFrame, spelling_table: object) -> None:
        """Write the table of spelling decisions, unless that would overwrite the user's corrections."""
        path = self._directory / DECISIONS_NAME
        if isinstance(spelling_table, str) and path.exists() and path.samefile(spelling_table):
            return
        if not self.may_write(path):
            notes_logger.warning(
                f"{path} has been edited, and is left as it is; {format_option('spelling_table', str(path))} applies it"
            )
        elif len(decisions) or path.exists():
            with self.write_files([path]) as (temporary_path,):
                write_table_file(decisions, temporary_path, "tsv")

    def _get_key(self, path: Path) -> str:
        return path.relative_to(self._directory).as_posix()


def _compute_digest(path: Path) -> str:
    with convert_read_errors(path, OutputError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
