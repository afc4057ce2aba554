"""Read the files of zip and tar archives, which are addressed by paths such as `corpus.zip/1500/a.conllu`.

A compressed tar archive has no random access, so an archive is unpacked once into a single anonymous temporary file.
The names of its members never reach the file system.
"""

import io
import mmap
import os
import re
import shutil
import stat
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple

from collodrift.exceptions import CorpusError
from collodrift.io.streams import BLOCK_SIZE, convert_read_errors, open_chunks, open_decompressed

MAX_UNPACKED_SIZE = 32 << 30
MAX_MEMBER_COUNT = 1_000_000
CACHED_ARCHIVE_COUNT = 64
ARCHIVE_SUFFIX_PATTERN = re.compile(r"(?i)\.(?:zip|tgz|tbz2?|txz|tar(?:\.(?:gz|bz2|xz|zst))?)(?![^/\\])")
Member = tuple[str, int, IO[bytes]]  # its name, its declared size and its content

_unpack_lock = threading.Lock()


class Archive(NamedTuple):
    """The regular files of an archive."""

    byte_ranges: dict[str, range]  # by path; each is a slice of `data`
    data: mmap.mmap
    modified_ns: int

    def get_byte_range(self, path: str) -> range:
        if path not in self.byte_ranges:
            raise FileNotFoundError(2, "the archive has no such file")
        return self.byte_ranges[path]

    def open(self, path: str) -> io.BufferedReader:
        byte_range = self.get_byte_range(path)
        starts = byte_range[::BLOCK_SIZE]
        return open_chunks(self.data[start : min(start + BLOCK_SIZE, byte_range.stop)] for start in starts)


def find_archive_path(path: str) -> str | None:
    """Return the archive that `path` names or lies in, if there is one."""
    prefixes = (path[: match.end()] for match in ARCHIVE_SUFFIX_PATTERN.finditer(path))
    return next(filter(os.path.isfile, prefixes), None)


def load_containing_archive(path: str) -> Archive | None:
    """Return the archive of which `path` is a member, or None for any other path."""
    archive_path = find_archive_path(path)
    return load_archive(archive_path) if archive_path not in (None, path) else None


def load_archive(path: str) -> Archive:
    """Unpack an archive, unless this version of it is cached. Raises `CorpusError` if it is damaged or too large."""
    with convert_read_errors(path, CorpusError), _unpack_lock:
        status = os.stat(path)  # noqa: PTH116
        return _unpack(path, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(CACHED_ARCHIVE_COUNT)
def _unpack(path: str, _inode: int, _size: int, modified_ns: int) -> Archive:
    import tempfile

    members = _iter_zip_members(path) if path.lower().endswith(".zip") else _iter_tar_members(path)
    byte_ranges = {}
    with tempfile.TemporaryFile() as file:
        file.write(b"\0")  # an empty file cannot be mapped
        for member_count, (name, size, content) in enumerate(members, 1):
            start = file.tell()
            _check_limits(path, start - 1 + size, member_count)
            shutil.copyfileobj(content, file, BLOCK_SIZE)
            parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
            byte_ranges[os.sep.join([path, *parts])] = range(start, file.tell())  # noqa: PTH118
        file.flush()
        return Archive(byte_ranges, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), modified_ns)


def _check_limits(path: str, unpacked_size: int, member_count: int) -> None:
    if unpacked_size > MAX_UNPACKED_SIZE or member_count > MAX_MEMBER_COUNT:
        raise CorpusError(
            f"{path}: the archive exceeds the limit of {MAX_UNPACKED_SIZE >> 30} GiB unpacked or of "
            f"{MAX_MEMBER_COUNT:,} files; unpack it, and give the directory"
        )


def _iter_zip_members(path: str) -> Iterator[Member]:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            _check_limits(path, sum(entry.file_size for entry in entries), len(entries))
            for entry in entries:
                if not entry.filename.endswith("/") and not stat.S_ISLNK(entry.external_attr >> 16):
                    with archive.open(entry.filename) as content:
                        yield entry.filename, entry.file_size, content
    except (RuntimeError, UnicodeError) as error:  # such as encryption, or an unsupported compression method
        raise CorpusError(f"{path}: {error}; unpack the archive, and give the directory") from error


def _iter_tar_members(path: str) -> Iterator[Member]:
    import tarfile

    class CheckedTarInfo(tarfile.TarInfo):
        """`tarfile` takes a damaged or truncated header for the end of the archive."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> "CheckedTarInfo":
            try:
                return super().fromtarfile(archive)
            except (tarfile.HeaderError, ValueError) as error:
                if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                    raise
                raise tarfile.ReadError(str(error)) from error

    with open_decompressed(path) as stream:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=CheckedTarInfo) as archive:
            for entry in archive:
                if entry.isfile() and (content := archive.extractfile(entry)):
                    yield entry.name, entry.size, content
        stream.read(BLOCK_SIZE)  # the checksum of the compression follows the padding
