"""Open files of any compression, and convert read failures to errors that name the file."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from collodrift._typing import PathLike
from collodrift.exceptions import CollodriftError, TableError

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
BLOCK_SIZE = 1 << 20
DECOMPRESSED_BLOCK_SIZE = 1 << 17  # a block is copied several times, so it should stay in the L2 cache
# Each decompressor and archive reader has its own exception class, and is imported only when it is needed.
DECOMPRESSION_ERROR_NAMES = ("error", "IsalError", "LZMAError", "ZstdError", "BadZipFile", "ReadError", "StreamError")


def open_binary(path: PathLike) -> io.BufferedReader:
    """Open a file, a member of an archive, or standard input for "-"."""
    from collodrift.io.archives import load_containing_archive

    if path == "-":
        stream = cast(io.BufferedReader, sys.stdin.buffer)
        return stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    archive = load_containing_archive(os.fspath(path))
    return archive.open(os.fspath(path)) if archive else Path(path).open("rb")


def open_decompressed(path: PathLike) -> io.BufferedReader:
    """Open a file as `open_binary` does, and decompress it according to its magic number."""
    file = open_binary(path)
    magic = file.peek(6)
    if magic.startswith(b"\xfd7zXZ\0"):
        from lzma import LZMADecompressor

        return open_chunks(_decompress_streams(file, LZMADecompressor))
    if magic.startswith(b"BZh"):
        from bz2 import BZ2Decompressor

        return open_chunks(_decompress_streams(file, BZ2Decompressor))
    if magic.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")) or magic[1:4] == b"\x2a\x4d\x18":
        return open_chunks(_decompress_with_xopen(file))
    return file


def open_chunks(chunks: Iterator[bytes]) -> io.BufferedReader:
    """Present an iterator of byte strings as a binary file."""
    return io.BufferedReader(_ChunkStream(chunks))


@contextmanager
def convert_read_errors(name: object, error_type: type[CollodriftError]) -> Iterator[None]:
    """Convert operating-system and decompression errors in the block to an `error_type` that names the file."""
    try:
        yield
    except EOFError as error:
        raise error_type(f"{name}: the compressed file is truncated; copy or download it again") from error
    except Exception as error:
        if not isinstance(error, OSError) and type(error).__name__ not in DECOMPRESSION_ERROR_NAMES:
            raise
        cause = getattr(error, "strerror", None) or f"the file is damaged ({error})"
        raise error_type(f"{name}: {cause}") from error


def check_exists(path: PathLike) -> None:
    """Raise `TableError` if an input file does not exist."""
    with convert_read_errors(path, TableError):
        Path(path).stat()


def _decompress_with_xopen(file: io.BufferedReader) -> Iterator[bytes]:
    from xopen import xopen

    with file, xopen(file, "rb", threads=0) as stream:
        while chunk := stream.read(DECOMPRESSED_BLOCK_SIZE):
            yield chunk


def _decompress_streams(file: io.BufferedReader, make_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress concatenated streams. `lzma.open` and `bz2.open` stop silently at padding or a damaged stream."""
    with file:
        data = b""
        while data or (data := file.read(BLOCK_SIZE)):
            data = data.lstrip(b"\0")
            if not data:
                continue
            decompressor = make_decompressor()
            while not decompressor.eof:
                if decompressor.needs_input and not (data := data or file.read(BLOCK_SIZE)):
                    raise EOFError
                yield decompressor.decompress(data, BLOCK_SIZE)
                data = b""
            data = decompressor.unused_data


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._remainder = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._remainder:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._remainder = memoryview(chunk)
        size = min(len(buffer), len(self._remainder))
        buffer[:size] = self._remainder[:size]
        self._remainder = self._remainder[size:]
        return size

    def close(self) -> None:
        self._chunks = iter(())  # finalizes the generator, which closes its file
        super().close()
