"""Replace the files of an earlier run in an output directory, without losing an input or a user's edits."""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from collodrift._logging import notes_logger
from collodrift._parallel import run_parallel
from collodrift._typing import PathLike
from collodrift.exceptions import OutputError
from collodrift.io.atomic import (
    check_not_inputs,
    check_writable,
    convert_write_errors,
    make_backup_path,
    write_atomically,
)

EditTest = Callable[[Path], bool]
FileWriter = Callable[[Path], object]


def compute_checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


@dataclass(frozen=True)
class RunDirectory:
    """The output directory of a program that lists its files in a JSON record."""

    path: PathLike
    program: str
    record_name: str
    earlier_files: Mapping[str, EditTest] | None  # by name; None if the directory has no record of this program

    def check(self, names: Iterable[str], inputs: Iterable[PathLike]) -> None:
        """Raise `OutputError` if a file cannot be written, or would replace an input or a file of another program."""
        own_names = [] if self.earlier_files is None else [self.record_name, *self.earlier_files]
        paths = {name: Path(self.path, name) for name in (self.record_name, *names, *own_names)}
        for path in paths.values():
            check_writable(path)
        check_not_inputs(paths.values(), inputs)
        for name, path in paths.items():
            if path.exists() and name not in own_names:
                raise OutputError(f"{path} is not from {self.program}; choose another directory")

    def write(
        self,
        writers: Mapping[str, FileWriter],
        build_record: Callable[[dict[str, int]], Mapping[str, Any]],
        inputs: Iterable[PathLike],
    ) -> list[Path]:
        """Write all files or none. The files of the earlier run are removed, but an edited one is renamed.

        `build_record` receives the checksum of each file. The writers run concurrently.
        """
        self.check(writers, inputs)
        renames: dict[Path, Path | None] = {}  # applied when the block ends
        paths = [Path(self.path, name) for name in (*writers, self.record_name)]
        with write_atomically(*paths, renames=renames) as (*temporary_paths, record_path):
            tasks = (partial(_write_file, *job) for job in zip(writers.values(), temporary_paths, strict=True))
            *checksums, _ = run_parallel(*tasks, lambda: renames.update(self._plan_renames(writers)))
            record = build_record(dict(zip(writers, checksums, strict=True)))
            record_path.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", encoding="utf-8")
        for path, backup_path in renames.items():
            if backup_path:
                notes_logger.warning("%s had been edited, and is kept as %s", path, backup_path.name)
        if removed_names := [path.name for path, backup_path in renames.items() if not backup_path]:
            notes_logger.warning("removed the earlier run's %s", ", ".join(removed_names))
        return paths

    def _plan_renames(self, new_names: Iterable[str]) -> dict[Path, Path | None]:
        renames: dict[Path, Path | None] = {}
        with convert_write_errors(self.path):
            for name, is_edited in (self.earlier_files or {}).items():
                path = Path(self.path, name)
                if path.is_file() and is_edited(path):
                    renames[path] = make_backup_path(path)
                elif path.is_file() and name not in new_names:
                    renames[path] = None
        return renames


def _write_file(write: FileWriter, path: Path) -> int:
    write(path)
    return compute_checksum(path)
