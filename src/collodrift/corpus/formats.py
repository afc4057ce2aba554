"""Present a corpus file of any format to the scanner. Vertical files and tables are converted to CoNLL-U on the fly."""

import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.config import ReadConfig
from collodrift.corpus.columns import CONVERSION_MARK, PREFIX_SIZE, find_header_row
from collodrift.corpus.sources import Source, get_format_suffix
from collodrift.exceptions import CorpusError
from collodrift.io.streams import open_chunks

VERTICAL_SUFFIXES = (".vrt", ".vert")
TYPED_TABLE_SUFFIXES = (".parquet", ".xlsx", ".ods", ".jsonl", ".ndjson")
BATCH_LINE_COUNT = 10_000
MARKUP_START_PATTERN = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
HEAD_PATTERN = re.compile(r"(?m)^\d+(?:\t[^\t\n]*){5}\t\d")


class ConvertedText(NamedTuple):
    """Lines of CoNLL-U, with the number of the source line that each comes from."""

    text: str
    line_numbers: Sequence[int]


Converter = Callable[[io.BufferedReader, Source, ReadConfig], Iterator[ConvertedText]]


def open_conllu(source: Source, config: ReadConfig) -> io.BufferedReader:
    """Open a source as UTF-8 text in CoNLL columns. All byte offsets refer to this stream."""
    stream = source.open(config.encoding)
    converter = _choose_converter(stream, source, config)
    if converter is None:
        return stream
    return open_chunks(batch.text.encode() for batch in _run_converter(converter, stream, source, config))


def find_source_lines(source: Source, config: ReadConfig, line_numbers: Collection[int]) -> dict[int, int]:
    """Map line numbers of `open_conllu` to those of the file. The result is empty if the file is not converted."""
    source_lines: dict[int, int] = {}
    if source.is_stream or not line_numbers:
        return source_lines
    with source.open(config.encoding) as stream:
        converter = _choose_converter(stream, source, config)
        first_number = 1
        for batch in _run_converter(converter, stream, source, config) if converter else ():
            numbers = range(first_number, first_number + len(batch.line_numbers))
            for number in filter(numbers.__contains__, line_numbers):
                source_lines[number] = batch.line_numbers[number - first_number]
            first_number = numbers.stop
            if first_number > max(line_numbers):
                break
    return source_lines


def is_vertical_prefix(prefix: bytes) -> bool:
    """Return whether a file starts with markup, and has a token on each of its other lines."""
    if not MARKUP_START_PATTERN.match(prefix):
        return False
    from collodrift.corpus.vertical import is_vertical

    return is_vertical(prefix.decode("utf-8-sig", "replace").splitlines())


def _choose_converter(stream: io.BufferedReader, source: Source, config: ReadConfig) -> Converter | None:
    prefix = stream.peek(PREFIX_SIZE)
    if source.path.lower().endswith(TYPED_TABLE_SUFFIXES) or find_header_row(prefix, config.columns) is not None:
        return _convert_table
    is_vertical = get_format_suffix(source.path) in VERTICAL_SUFFIXES or is_vertical_prefix(prefix)
    is_readable = b"\0" not in prefix and (b"\n" in prefix or b"\r" not in prefix)  # else `detect_layout` says why
    return _convert_vertical if is_vertical and is_readable else None


def _run_converter(
    converter: Converter, stream: io.BufferedReader, source: Source, config: ReadConfig
) -> Iterator[ConvertedText]:
    with stream:
        try:
            yield from chain([ConvertedText(CONVERSION_MARK, [1])], converter(stream, source, config))
        except UnicodeDecodeError as error:
            option = format_option("encoding", "latin-1")
            raise CorpusError(f"{source}: not UTF-8; give the file's encoding, as in {option}") from error


def _convert_vertical(stream: io.BufferedReader, source: Source, config: ReadConfig) -> Iterator[ConvertedText]:
    from collodrift.corpus.vertical import convert_vertical

    lines = convert_vertical(_iter_lines(stream, source), source, config.columns)
    needs_heads = not any(relation.startswith("window") for relation in config.relations)
    while batch := list(islice(lines, BATCH_LINE_COUNT)):
        line_numbers, texts = zip(*batch, strict=True)
        text = "\n".join(texts) + "\n"
        if needs_heads and not HEAD_PATTERN.search(text):
            raise CorpusError(
                f"{source}: a vertical (VRT) file without heads; parse it first or, if it has them, name its "
                f"columns, as in {format_option('columns', 'ID,FORM,LEMMA,UPOS,HEAD,DEPREL')}"
            )
        needs_heads = False
        yield ConvertedText(text, line_numbers)


def _iter_lines(stream: io.BufferedReader, source: Source) -> Iterator[str]:
    from collodrift._scan import MAX_LINE_BYTES

    for line_number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 2), b""), 1):
        if len(line) > MAX_LINE_BYTES + 1:
            raise CorpusError(f"{source}:{line_number}: a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        yield line.decode()


def _convert_table(stream: io.BufferedReader, source: Source, config: ReadConfig) -> Iterator[ConvertedText]:
    from collodrift.corpus.word_tables import convert_table, read_word_table

    is_typed = source.path.lower().endswith(TYPED_TABLE_SUFFIXES)
    table = read_word_table(source, None if is_typed else stream.read(), config.columns)
    return map(ConvertedText._make, convert_table(table))
