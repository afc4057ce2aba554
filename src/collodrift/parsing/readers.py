"""Detect the format of an unparsed file, and read it as segments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from collodrift.corpus.vertical import (
    CONLLU_COLUMNS,
    MISSING_VALUES,
    SAMPLE_LINE_COUNT,
    VERTICAL_SUFFIXES,
    convert_vertical,
    is_vertical,
)
from collodrift.exceptions import CorpusError
from collodrift.parsing.config import InputConfig
from collodrift.parsing.discovery import InputFile
from collodrift.parsing.segments import FORM, ID, LEMMA, Row, Segment, split_paragraph

MAX_WRAPPED_LINE_LENGTH = 200
MAX_LONG_LINE_SHARE = 0.05
DECLARATION_PATTERN = re.compile(r"#\s*global\.columns\s*=(.*)")
ID_PATTERN = re.compile(r"\d+(?:[-.]\d+)?")


def detect_format(input_file: InputFile, config: InputConfig) -> str:
    """Return "tei", "vertical", "conllu" or "text"."""
    if input_file.suffix not in VERTICAL_SUFFIXES and input_file.is_tei():
        return "tei"
    sample = list(islice(input_file.iter_lines(config.encoding), SAMPLE_LINE_COUNT))
    rows = [line.split("\t") for line in sample if line.strip() and line[0] != "#"]
    is_numbered = 2 * sum(len(row) > 1 and bool(ID_PATTERN.fullmatch(row[0])) for row in rows) > len(rows)
    is_wide = 2 * sum(len(row) >= 8 for row in rows) > len(rows)
    has_tags = any(line.startswith("<") for line in sample)
    if any(map(DECLARATION_PATTERN.match, sample)):
        return "conllu"
    if is_numbered and not has_tags and not config.columns and (is_wide or input_file.suffix.startswith(".conll")):
        return "conllu"
    if input_file.suffix in VERTICAL_SUFFIXES or is_vertical(sample) or (is_numbered and is_wide):
        return "vertical"
    if input_file.suffix in (".xml", ".tei"):
        raise CorpusError(f"{input_file}:1: expected TEI, or vertical text with a token on each line")
    if input_file.suffix.startswith(".conll") and rows:
        return "conllu"
    return "text"


def iter_segments(input_file: InputFile, config: InputConfig) -> Iterator[Segment]:
    """Read a file of any supported format."""
    lines = input_file.iter_lines(config.encoding)
    match detect_format(input_file, config):
        case "tei":
            from collodrift.parsing.tei import iter_tei_segments

            return iter_tei_segments(input_file)
        case "vertical":
            return _iter_sentences(convert_vertical(lines, input_file, config.columns), input_file)
        case "conllu":
            return _iter_sentences(enumerate(lines, 1), input_file)
        case _:
            return _iter_paragraphs(lines)


def _iter_paragraphs(lines: Iterator[str]) -> Iterator[Segment]:
    """A blank line ends a paragraph. Other line breaks are spaces, unless the lines are too long to be wrapped."""
    sample = list(islice(lines, SAMPLE_LINE_COUNT))
    lengths = [len(line) for line in sample if line.strip()]
    is_wrapped = sum(length > MAX_WRAPPED_LINE_LENGTH for length in lengths) <= MAX_LONG_LINE_SHARE * len(lengths)
    lines = chain(sample, lines)
    groups = (group for _, group in groupby(lines, lambda line: bool(line.strip())))
    for paragraph_lines in groups if is_wrapped else ([line] for line in lines):
        for text in split_paragraph(" ".join(" ".join(paragraph_lines).split())):
            yield Segment("", text)


def _iter_sentences(lines: Iterable[tuple[int, str]], input_file: InputFile) -> Iterator[Segment]:
    """Read CoNLL-U or CoNLL-U Plus. Empty nodes are dropped, and so are columns that CoNLL-U lacks."""
    column_names: Sequence[str] = CONLLU_COLUMNS
    comments = ""
    rows: list[Row] = []
    word_count = 0
    for line_number, line in chain(lines, [(0, "")]):
        row = None
        if declaration := DECLARATION_PATTERN.match(line):
            column_names = declaration[1].upper().split()
            if "FORM" not in column_names:
                raise CorpusError(f"{input_file}:{line_number}: the columns {' '.join(column_names)} lack FORM")
            continue
        if line.strip() and (not line.startswith("#") or (column_names[0] != "ID" and "\t" in line)):
            row = _read_row(line, column_names, word_count + 1, input_file, line_number)
        restarts_numbering = row is not None and row[ID].partition("-")[0] == "1"
        if word_count and (not line.strip() or restarts_numbering or line.startswith("# newdoc")):
            yield Segment(comments, rows)
            comments = ""
            rows = []
            word_count = 0
        if row is None:
            comments += f"{line}\n" if line.strip() else ""
        elif "." not in row[ID]:
            if int(row[ID].partition("-")[0]) != word_count + 1:
                raise CorpusError(f"{input_file}:{line_number}: expected the word ID {word_count + 1}; got {row[ID]}")
            rows.append(row)
            word_count += "-" not in row[ID]


def _read_row(line: str, column_names: Sequence[str], default_id: int, input_file: InputFile, line_number: int) -> Row:
    cells = dict(zip(column_names, line.split("\t"), strict=False))
    if "ID" not in column_names:
        cells["ID"] = str(default_id)
    row = [cells.get(name, "").strip() or "_" for name in CONLLU_COLUMNS]
    if "FORM" not in cells or not ID_PATTERN.fullmatch(row[ID]):
        expected = ", ".join(column_names[:3])
        raise CorpusError(f"{input_file}:{line_number}: expected {expected}, separated by tabs; got {line[:60]!r}")
    if row[LEMMA] in MISSING_VALUES and row[LEMMA] != row[FORM]:
        row[LEMMA] = "_"
    return row
