"""The files and streams that a corpus consists of, with their fingerprints."""

import io
import os
import re
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from collodrift._options import format_option
from collodrift._typing import PathLike
from collodrift.exceptions import CorpusError, TableError
from collodrift.io.archives import load_containing_archive
from collodrift.io.streams import (
    BLOCK_SIZE,
    COMPRESSION_SUFFIXES,
    convert_read_errors,
    open_binary,
    open_chunks,
    open_decompressed,
)

CONLL_SUFFIXES = (".conllu", ".conll", ".conllup", ".conllx", ".conll-u", ".conll09", ".conll2009", ".cupt")
OTHER_SUFFIXES = (".txt", ".text", ".vrt", ".vert", ".tsv", ".csv")
_FORMAT_SUFFIX = "|".join(map(re.escape, CONLL_SUFFIXES + OTHER_SUFFIXES))
_COMPRESSION_SUFFIX = "|".join(map(re.escape, COMPRESSION_SUFFIXES))
SUFFIX_PATTERN = re.compile(f"(?i)({_FORMAT_SUFFIX})?({_COMPRESSION_SUFFIX})?$")
UTF8_NAMES = ("utf-8", "utf-8-sig")
MAX_CHECKSUM_SIZE = 1 << 28  # a larger side file, such as a vector model, is identified by its size and time


def format_path(path: str) -> str:
    """Return a path as printable text, whatever its bytes and the locale."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="replace")


def strip_suffixes(name: str) -> str:
    """Remove the suffixes of a known format and of a compression from a file name or path."""
    if name.endswith(".conllu"):
        return name[: -len(".conllu")]
    match = SUFFIX_PATTERN.search(name, max(len(name) - 20, 0))
    return name[: match.start()] if match else name


def get_format_suffix(path: str) -> str:
    """Return the lower-case suffix of a known format, such as ".vrt" for "a.VRT.gz"; "" if there is none."""
    if path.endswith(".conllu"):
        return ".conllu"
    match = SUFFIX_PATTERN.search(path, max(len(path) - 20, 0))
    return ((match and match[1]) or "").lower()


class Source(NamedTuple):
    """A file with its fingerprint, or a stream, which has no size and can be read only once."""

    path: str
    size: int | None = None
    modified_ns: int | None = None
    checksum: int | None = None  # of a corpus file, known after a detailed scan

    @classmethod
    def from_status(cls, path: str, status: os.stat_result) -> Self:
        return cls(path, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else cls(path)

    @classmethod
    def from_path(cls, path: str) -> Self:
        """Fingerprint a file or a member of an archive. Raises `OSError` if it does not exist."""
        if archive := load_containing_archive(path):
            return cls(path, len(archive.get_byte_range(path)), archive.modified_ns)
        return cls.from_status(path, os.stat(path))  # noqa: PTH116

    @classmethod
    def from_side_file(cls, path: PathLike) -> Self:
        """Fingerprint a table, a list, saved counts or vectors."""
        with convert_read_errors(path, TableError):
            source = cls.from_path(os.path.abspath(path))  # noqa: PTH100 (keeps links)
            if source.size is None or source.size > MAX_CHECKSUM_SIZE:
                return source
            checksum = 0
            with open_binary(path) as file:
                while block := file.read(BLOCK_SIZE):
                    checksum = zlib.crc32(block, checksum)
        return source._replace(checksum=checksum)

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else format_path(self.path.removeprefix(f"{Path.cwd()}{os.sep}"))

    @property
    def is_stream(self) -> bool:
        return self.size is None

    def open(self, encoding: str) -> io.BufferedReader:
        """Open the decompressed text as UTF-8."""
        stream = open_decompressed(self.path)
        return stream if encoding in UTF8_NAMES else open_chunks(self._transcode(stream, encoding))

    def refresh(self, purpose: str) -> Self:
        """Return the file's present fingerprint, without a checksum. Raises `CorpusError` if it is gone or resized."""
        if self.is_stream:
            raise CorpusError(f"{self} cannot be read again for {purpose}; count a file instead")
        try:
            current = self.from_path(self.path)
        except OSError as error:
            raise CorpusError(f"{self} is needed for {purpose}, but is gone ({error.strerror})") from error
        if current.size != self.size:
            raise self.make_change_error(purpose)
        return current

    def check_same(self, current: "Source", purpose: str) -> None:
        """Raise `CorpusError` if `current` has other content. The time decides only if a checksum is missing."""
        if self.checksum is not None and current.checksum is not None:
            is_same = self.checksum == current.checksum
        else:
            is_same = self.modified_ns in (None, current.modified_ns)
        if not is_same or current.size != self.size:
            raise self.make_change_error(purpose)

    def make_change_error(self, purpose: str) -> CorpusError:
        return CorpusError(
            f"{self} has changed since it was read, so it cannot be used for {purpose}; start again from it"
        )

    def _transcode(self, stream: io.BufferedReader, encoding: str) -> Iterator[bytes]:
        with io.TextIOWrapper(stream, encoding, newline="") as text:
            try:
                while chunk := text.read(BLOCK_SIZE):
                    yield chunk.encode()
            except UnicodeError as error:
                raise CorpusError(f"{self}: not valid {encoding}; check {format_option('encoding')}") from error
