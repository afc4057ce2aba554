"""Find the unparsed texts and their fields. Only this module uses the file discovery and metadata of `corpus`."""

import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from collodrift._options import format_option
from collodrift._typing import PathLike, TableLike
from collodrift.corpus.dates import find_date_in_name, parse_date
from collodrift.corpus.discovery import find_common_directory, iter_visible_files
from collodrift.corpus.documents import Corpus, Document
from collodrift.corpus.metadata import add_name_fields, add_table_fields, read_metadata
from collodrift.corpus.sources import CONLL_SUFFIXES, Source
from collodrift.corpus.years import get_date_text
from collodrift.exceptions import CorpusError
from collodrift.io.streams import COMPRESSION_SUFFIXES, convert_read_errors, open_decompressed

TEXT_SUFFIXES = (".txt", ".text", ".vrt", ".vert", ".xml", ".tei")
TEI_PATTERN = re.compile(rb"<(?:\w+:)?(?:TEI|teiCorpus)[\s>.]")
VERTICAL_XML_PATTERN = re.compile(rb"(?m)^[^<\s][^<\t\n]*\t\S")
PREFIX_SIZE = 1 << 14
INPUT_SUFFIXES = (*TEXT_SUFFIXES, *CONLL_SUFFIXES)


class InputFile(NamedTuple):
    """A file to parse."""

    source: Source
    stem: str  # the path from the input directory, without the suffixes of the format and the compression
    suffix: str  # of the format, in lower case

    def __str__(self) -> str:
        return str(self.source)

    @property
    def path(self) -> Path:
        return Path(self.source.path)

    @property
    def size(self) -> int:
        return self.source.size or 0

    def is_tei(self) -> bool:
        """Return whether the file starts as TEI does."""
        prefix = _read_prefix(self.path)
        has_markup_first = prefix.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<")
        return has_markup_first and TEI_PATTERN.search(prefix) is not None

    def iter_lines(self, encoding: str) -> Iterator[str]:
        """Yield the decompressed lines in NFC, without line terminators."""
        with convert_read_errors(self, CorpusError), io.TextIOWrapper(self.source.open(encoding), "utf-8") as stream:
            try:
                for line_number, line in enumerate(stream, 1):
                    if "\0" in line:
                        raise CorpusError(
                            f"{self}:{line_number}: a binary file, or UTF-16; "
                            f"for UTF-16, give {format_option('encoding', 'utf-16')}"
                        )
                    yield unicodedata.normalize("NFC", line.replace("\ufeff", "").replace("\x1a", "").rstrip("\n"))
            except UnicodeError:
                raise CorpusError(
                    f"{self}: not UTF-8; give the file's encoding, as in {format_option('encoding', 'latin-1')}"
                ) from None


def find_input_files(texts: PathLike | Sequence[PathLike], output_directory: PathLike) -> list[InputFile]:
    """Return the given files and the texts in the given directories, each once and none from `output_directory`."""
    roots = [Path(path).absolute() for path in ([texts] if isinstance(texts, str | os.PathLike) else texts)]
    input_files: dict[str, InputFile] = {}
    for root in roots:
        with convert_read_errors(root, CorpusError):
            paths = _list_texts(root, output_directory) if root.is_dir() else [root]
            base_directory = root if root.is_dir() and len(roots) == 1 else root.parent
            for path in paths:
                stem, suffix = _split_suffix(path.relative_to(base_directory))
                input_files.setdefault(
                    os.path.realpath(path), InputFile(Source.from_status(str(path), path.stat()), stem, suffix)
                )
    return list(input_files.values())


def collect_fields(
    input_files: Sequence[InputFile], *, name_pattern: str | None, metadata: Sequence[TableLike], table_encoding: str
) -> list[dict[str, str]]:
    """Return each file's fields, from its name and from the metadata tables."""
    sources = [input_file.source for input_file in input_files]
    root = find_common_directory(source.path for source in sources)
    corpus = Corpus(sources, root, [Document(source_index, 0) for source_index in range(len(sources))])
    if name_pattern:
        corpus = add_name_fields(corpus, name_pattern)
    for table in metadata:
        corpus = add_table_fields(corpus, read_metadata(table, encoding=table_encoding))
    fields_by_file = [dict(document.fields) for document in corpus.documents]
    for input_file, fields in zip(input_files, fields_by_file, strict=True):
        date = find_date_in_name(Path(input_file.stem).name)
        if date and not get_date_text(fields):
            fields["year"] = date
    return fields_by_file


def get_year(fields: Mapping[str, str]) -> int | None:
    """Return the year that the fields of a text give."""
    date = parse_date(get_date_text(dict(fields)) or "")
    return date.year if date else None


def _list_texts(directory: Path, output_directory: PathLike) -> list[Path]:
    paths = [Path(path) for path in iter_visible_files(str(directory), [output_directory])]
    paths = [path for path in paths if _split_suffix(path)[1] and not path.name.lower().startswith("readme")]
    paths = [path for path in paths if _split_suffix(path)[1] != ".xml" or _is_text_xml(path)]
    if not paths:
        raise CorpusError(f"{directory}: found no file that ends with {', '.join(TEXT_SUFFIXES)} or .conllu")
    return paths


def _is_text_xml(path: Path) -> bool:
    """Tell TEI and vertical text from other XML, such as schemas and settings."""
    prefix = _read_prefix(path)
    return bool(TEI_PATTERN.search(prefix) or VERTICAL_XML_PATTERN.search(prefix))


def _read_prefix(path: Path) -> bytes:
    """Return the start of a file without null bytes, which leaves the markup of UTF-16 in ASCII."""
    with convert_read_errors(path, CorpusError), open_decompressed(path) as stream:
        return stream.read(PREFIX_SIZE).replace(b"\0", b"")


def _split_suffix(path: Path) -> tuple[str, str]:
    """Split off the suffix of a known format, which may precede that of a compression."""
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        path = path.with_suffix("")
    if path.suffix.lower() in INPUT_SUFFIXES:
        return path.with_suffix("").as_posix(), path.suffix.lower()
    return path.as_posix(), ""
