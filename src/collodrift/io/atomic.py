"""Write sets of files atomically: either all of them replace their predecessors, or none does."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from collodrift._typing import PathLike
from collodrift.exceptions import OutputError

LOCK_NAME = ".collodrift.lock"
LOCK_TIMEOUT_SECONDS = 10


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise `OutputError` if `path` cannot be written or is one of `inputs`. Call this before long computations."""
    target = Path(path)
    with convert_write_errors(target):
        real_target = Path(os.path.realpath(target))
        if real_target.is_symlink():
            raise OutputError(f"cannot write {path}: it is a loop of symbolic links")
        if target.is_dir():
            raise OutputError(f"{path} is a directory; give the name of a file")
        check_not_inputs([path], inputs)
        existing_path = next(candidate for candidate in (target, *real_target.parents) if candidate.exists())
        if existing_path != target and not existing_path.is_dir():
            raise OutputError(f"cannot write {path}: {existing_path} is not a directory")
        if not os.access(existing_path, os.W_OK):
            raise OutputError(f"cannot write {path}: no permission to write to {existing_path}")
        if existing_path.is_file() or existing_path.is_dir():
            # os.access does not detect an exhausted quota or a virtual file system.
            tempfile.TemporaryFile(dir=existing_path if existing_path.is_dir() else real_target.parent).close()


def check_not_inputs(paths: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raise `OutputError` if one of `paths` is an existing file that is also one of `inputs`, under any name."""
    targets = {_identify_file(path): path for path in paths if os.path.isfile(path)}  # noqa: PTH113
    for identity in map(_identify_file, inputs) if targets else ():
        if identity and identity in targets:
            raise OutputError(f"{targets[identity]} is also an input; write to another file")


def _identify_file(path: PathLike) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (constructing a Path takes longer than the call)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def check_figure_path(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Apply `check_writable`, and require the suffix of a supported figure format."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OutputError(f"{path}: a figure is written as .png, .svg or .pdf")
    check_writable(path, inputs)


@contextmanager
def write_atomically(*paths: PathLike, renames: Mapping[Path, Path | None] | None = None) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`. The temporary files replace them only if the block succeeds.

    `renames` lists existing files to move in the same transaction, or to delete where the new path is None.
    """
    targets = [Path(path) for path in paths]
    temporary_paths: dict[Path, Path] = {}
    try:
        with convert_write_errors(*targets):
            for target in targets:
                if not _is_special_file(target):  # pipes and devices are written directly
                    directory = Path(os.path.realpath(target)).parent
                    directory.mkdir(parents=True, exist_ok=True)
                    temporary_paths[target] = _make_temporary_path(directory)
            yield [temporary_paths.get(target, target) for target in targets]
            for target, temporary_path in temporary_paths.items():
                with suppress(FileNotFoundError):
                    shutil.copymode(target, temporary_path)
            moves = {source: Path(os.path.realpath(target)) for target, source in temporary_paths.items()}
            _commit_moves({**(renames or {}), **moves})
    finally:
        for temporary_path in temporary_paths.values():
            temporary_path.unlink(missing_ok=True)


@contextmanager
def write_directory_atomically(directory: PathLike) -> Iterator[Path]:
    """Yield an empty staging directory, whose files are moved to `directory` as by `write_atomically`."""
    target = Path(directory)
    staging_directory = _make_temporary_path(target)
    try:
        with convert_write_errors(target):
            staging_directory.mkdir(parents=True)
            yield staging_directory
            _commit_moves({path: target / path.name for path in staging_directory.iterdir()})
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


@contextmanager
def convert_write_errors(*names: object) -> Iterator[None]:
    """Convert an `OSError` in the block to an `OutputError` that names the outputs."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {', '.join(map(str, names))}: {error.strerror or error}") from error


def make_backup_path(path: Path) -> Path:
    """Return an unused name for an output file that the user has edited."""
    candidates = (path.with_stem(f"{path.stem}.edited{number or ''}") for number in count())
    return next(candidate for candidate in candidates if not candidate.exists())


def _is_special_file(path: Path) -> bool:
    """Use one system call, because a concurrent run may replace a regular file between two."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _make_temporary_path(directory: Path) -> Path:
    return directory / f".{os.urandom(6).hex()}.tmp"


def _commit_moves(moves: Mapping[Path, Path | None]) -> None:
    """Move each source to its target, or delete it if that is None. Any failure rolls back the earlier moves."""
    targets = [target for target in moves.values() if target]
    if len(moves) <= 1:
        for source, target in zip(moves, targets, strict=True):
            source.replace(target)
        return
    steps: list[tuple[Path, Path]] = []
    backups: list[Path] = []

    def move(source: Path, target: Path | None) -> None:
        if target is None:
            target = _make_temporary_path(source.parent)
            backups.append(target)
        steps.append((source, target))
        source.replace(target)

    with _lock_directory(targets[-1].parent):
        try:
            for source, new_path in moves.items():
                if new_path and new_path.exists():
                    move(new_path, None)
                move(source, new_path)
        except BaseException:
            _restore_paths(steps)
            raise
    for backup in backups:
        backup.unlink()


def _restore_paths(steps: Sequence[tuple[Path, Path]]) -> None:
    for source, target in reversed(steps):
        if not source.exists() and target.exists():
            target.replace(source)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Serialize the commits of concurrent runs. `mkdir` is atomic on all platforms and on network drives."""
    lock_path = directory / LOCK_NAME
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            lock_path.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise OutputError(f"{directory} is locked; if no other run is writing, delete {lock_path}") from None
            time.sleep(0.01)
    try:
        yield
    finally:
        lock_path.rmdir()
