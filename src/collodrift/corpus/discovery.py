"""Find the files of a corpus."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, NamedTuple, cast

from collodrift._typing import PathLike
from collodrift.config import ReadConfig
from collodrift.corpus.columns import CONTENT_LINE_PATTERN, PREFIX_SIZE, detect_layout, find_header_row
from collodrift.corpus.formats import HEAD_PATTERN, VERTICAL_SUFFIXES, is_vertical_prefix
from collodrift.corpus.sources import CONLL_SUFFIXES, Source, format_path, get_format_suffix
from collodrift.exceptions import CorpusError
from collodrift.io.archives import find_archive_path, load_archive
from collodrift.io.streams import COMPRESSION_SUFFIXES, convert_read_errors, open_decompressed

OBJECT_SOURCE_NAME = "sentences"
# A clone of a UD treebank keeps the sources of its released files in not-to-release/.
SKIPPED_DIRECTORIES = ("__MACOSX", "not-to-release")
FIRST_WORD_PATTERN = re.compile(rb"(?m)^\W{0,3}1(\t[^\t\n]*){5}")
SAMPLE_SIZE = 1 << 16
MIN_DISCOVERED_HEADER_NAMES = 5  # a frequency table or metadata may have a few, such as id, head and label
MAX_INSPECTED_FILES = 1000
# An object with one of these attributes is one frame, document or sentence, and not a collection of them.
SINGLE_OBJECT_ATTRIBUTES = ("columns", "sents", "sentences", "dependencies", "meta_value", "to_tree")


class Inputs(NamedTuple):
    """What a scan reads."""

    sources: Sequence[Source]
    skipped_files: Sequence[str] = ()  # other files in the given directories
    chunks: Iterator[bytes] | None = None  # the CoNLL-U of the only source, if that is made of Python objects


def discover_inputs(corpus: PathLike | Iterable[Any]) -> Inputs:
    """Resolve paths to their files, each once and in order of path, or wrap Python objects as one stream."""
    is_object = any(hasattr(type(corpus), name) for name in SINGLE_OBJECT_ATTRIBUTES)
    is_single = isinstance(corpus, str | os.PathLike) or (is_object and not isinstance(corpus, Iterator))
    items: Iterator[Any] = iter([corpus] if is_single else cast(Iterable[Any], corpus))
    first_item = next(items, None)
    if first_item is None:
        raise CorpusError("no corpus was given")
    if not isinstance(first_item, str | os.PathLike):
        from collodrift.corpus.adapters import convert_to_conllu

        return Inputs([Source(OBJECT_SOURCE_NAME)], chunks=convert_to_conllu(chain([first_item], items)))

    paths: set[str] = set()
    other_files: set[str] = set()
    for item in chain([first_item], items):
        argument = os.fspath(item)
        path = argument if argument == "-" else os.path.abspath(argument)  # noqa: PTH100 (links keep their names)
        if argument != "-" and _is_directory(path):
            corpus_files, skipped_files = _select_corpus_files(path)
            paths.update(corpus_files)
            other_files.update(skipped_files)
        else:
            paths.add(path)
    return Inputs(_deduplicate_files(sorted(paths)), sorted(map(format_path, other_files - paths)))


def list_input_files(directory: str) -> list[str]:
    """Return the corpus files that a scan of `directory` would read, if any."""
    try:
        return _select_corpus_files(os.path.abspath(directory))[0]  # noqa: PTH100
    except CorpusError:
        return []


def iter_visible_files(directory: str, excluded_directories: Iterable[PathLike] = ()) -> Iterator[str]:
    """Yield the files below a directory, except hidden ones. Links are followed, but no directory is visited twice."""
    visited = set(map(os.path.realpath, excluded_directories))

    def walk(path: str) -> Iterator[str]:
        visited.add(os.path.realpath(path))
        with convert_read_errors(path, CorpusError):
            entries = sorted(os.scandir(path), key=lambda entry: (entry.is_symlink(), entry.name))
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                yield entry.path
            elif entry.name not in SKIPPED_DIRECTORIES and os.path.realpath(entry.path) not in visited:
                yield from walk(entry.path)

    return walk(directory)


def is_readme(path: str) -> bool:
    return Path(path).name.lower().startswith("readme")


def has_conll_suffix(path: str) -> bool:
    return get_format_suffix(path) in CONLL_SUFFIXES


def contains_word_lines(path: str) -> bool:
    """Return whether a file looks like CoNLL, a vertical file or a table of words, whatever its name."""
    prefix = _read_prefix(path)
    if find_header_row(prefix, (), MIN_DISCOVERED_HEADER_NAMES) is not None or is_vertical_prefix(prefix):
        return True
    # A table with other contents, such as metadata with numbered rows, starts with its header.
    first_line = CONTENT_LINE_PATTERN.search(prefix)
    return bool(first_line and re.match(rb"\W{0,3}\d", first_line[0]) and FIRST_WORD_PATTERN.search(prefix))


def is_corpus_path(path: PathLike) -> bool:
    """Return whether a path is a parsed corpus rather than a table."""
    name = os.fspath(path)
    if name == "-" or get_format_suffix(name) in (*CONLL_SUFFIXES, *VERTICAL_SUFFIXES) or _is_directory(name):
        return True
    return contains_word_lines(name)


def find_parsed_file(paths: Sequence[str]) -> str | None:
    """Return the first of some skipped files that has dependency heads in CoNLL columns, if any."""
    for path in paths[:MAX_INSPECTED_FILES]:
        with suppress(CorpusError):
            if HEAD_PATTERN.search(_read_prefix(path).decode("utf-8-sig", "replace")):
                return path
    return None


def find_common_directory(paths: Iterable[str]) -> str:
    """Return the deepest directory that contains all `paths`, with a trailing separator; "" if there is none."""
    prefix = os.path.commonprefix([path for path in paths if os.sep in path])  # noqa: RUF071 (cut at a separator below)
    return prefix[: prefix.rfind(os.sep) + 1]


def _read_prefix(path: str) -> bytes:
    """Return the start of a regular file, or nothing for a README, an archive or a pipe."""
    archive_path = find_archive_path(path)
    if is_readme(path) or archive_path == path or not (archive_path or Path(path).is_file()):
        return b""
    with convert_read_errors(path, CorpusError), open_decompressed(path) as stream:
        return stream.read(SAMPLE_SIZE)


def _is_directory(path: str) -> bool:
    """An archive counts as a directory, and so does a directory inside it."""
    if archive_path := find_archive_path(path):
        return path == archive_path or any(
            name.startswith(path + os.sep) for name in load_archive(archive_path).byte_ranges
        )
    return os.path.isdir(path)  # noqa: PTH112


def _list_visible_members(archive_path: str, directory: str) -> list[str]:
    prefix = directory + os.sep
    paths = [path for path in load_archive(archive_path).byte_ranges if path.startswith(prefix)]
    return [
        path
        for path in sorted(paths)
        if not any(part.startswith(".") or part in SKIPPED_DIRECTORIES for part in PurePath(path[len(prefix) :]).parts)
    ]


def _select_by_format(paths: Sequence[str]) -> set[str]:
    """Return the files with a CoNLL suffix, or else the vertical files, or else those with word lines."""
    return (
        set(filter(has_conll_suffix, paths))
        or {path for path in paths if get_format_suffix(path) in VERTICAL_SUFFIXES}
        or set(filter(contains_word_lines, paths))
    )


def _select_corpus_files(directory: str) -> tuple[list[str], list[str]]:
    """Split the files of a directory or archive into its corpus and the rest. Archives in it are a last resort."""
    archive_path = find_archive_path(directory)
    paths = _list_visible_members(archive_path, directory) if archive_path else list(iter_visible_files(directory))
    selected = _select_by_format(paths)
    if not selected and (archive_paths := [path for path in paths if find_archive_path(path) == path]):
        paths = [path for path in paths if path not in archive_paths]
        paths += [member for path in archive_paths for member in _list_visible_members(path, path)]
        selected = _select_by_format(paths)
    if not selected:
        raise _make_no_corpus_error(directory, paths)
    # A file that was decompressed in place is present twice.
    selected -= {
        path for path in selected if path.endswith(COMPRESSION_SUFFIXES) and path.rpartition(".")[0] in selected
    }
    return sorted(selected), [path for path in paths if path not in selected]


def _make_no_corpus_error(directory: str, paths: Sequence[str]) -> CorpusError:
    """Say what the first file of the most frequent suffix is instead."""
    message = f"{Source(directory)}: found no CoNLL-U files; they end with .conllu, and may be compressed"
    paths = [path for path in paths if not is_readme(path)]
    for suffix, _ in Counter(Path(path).suffix for path in paths).most_common(1):
        example = next(path for path in paths if Path(path).suffix == suffix)
        try:
            detect_layout(_read_prefix(example)[:PREFIX_SIZE], ReadConfig(), Source(example))
        except CorpusError as error:
            message += f". {error}"
    return CorpusError(message)


def _deduplicate_files(paths: Sequence[str]) -> list[Source]:
    """Keep one name of each file, preferably not a symbolic link."""
    sources_by_inode: dict[object, list[Source]] = {}
    hard_linked_inodes = set()
    for path in paths:
        if path == "-":
            sources_by_inode[path] = [Source(path)]
            continue
        try:
            if find_archive_path(path):
                sources_by_inode[path] = [Source.from_path(path)]
                continue
            status = os.stat(path)  # noqa: PTH116
        except OSError as error:
            raise CorpusError(f"{Source(path)}: {error.strerror}") from error
        inode = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
        sources_by_inode.setdefault(inode, []).append(Source.from_status(path, status))
        if status.st_nlink > 1 and status.st_ino:
            hard_linked_inodes.add(inode)
    unique_sources = []
    for inode_key, sources in sources_by_inode.items():
        if len(sources) > 1:
            # Network drives give distinct files the same inode number, so it is confirmed by the resolved path.
            sources.sort(key=lambda source: os.path.islink(source.path), reverse=True)  # noqa: PTH114
            is_one_file = inode_key in hard_linked_inodes
            sources = list({is_one_file or os.path.realpath(source.path): source for source in sources}.values())
        unique_sources += sources
    return sorted(unique_sources, key=lambda source: source.path)
