"""Determine which column holds what, from the options or from the start of a file."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.config import ReadConfig
from collodrift.exceptions import CorpusError
from collodrift.io.terminal import format_count
from collodrift.io.text import normalize_name

CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
COLUMN_SYNONYMS = {
    "WORD": "FORM",
    "UPOSTAG": "UPOS",
    "CPOSTAG": "UPOS",
    "LABEL": "DEPREL",
    "REL": "DEPREL",
    "FEAT": "FEATS",
}
TAG_COLUMNS = ("UPOS", "POS", "TAG", "POSTAG", "XPOS")  # in order of preference
# What lemmatizers write for an unknown word.
PLACEHOLDER_LEMMAS = ("_", "", "<unknown>", "<UNKNOWN>", "<Unknown>", "<unk>", "<UNK>", "[UNK]", "[unk]", "<none>")
# The names in the header of a table of words, in order of preference.
WORD_COLUMNS = {
    "ID": ("token_id", "word_id", "id"),
    "FORM": ("form", "word", "token"),
    "LEMMA": ("lemma",),
    "UPOS": ("upos", "upostag", "pos", "tag", "xpos"),
    "FEATS": ("feats", "morph"),
    "HEAD": ("head_token_id", "head_id", "head"),
    "DEPREL": ("deprel", "dep", "dep_rel", "label"),
    "MISC": ("misc",),
}
CONLL_2009_PAIRS = ("LEMMA", "POS", "FEATS", "HEAD", "DEPREL")  # after ID and FORM, each as gold and as predicted
CONVERSION_MARK = "# global.converted\n"  # starts the output of formats.py, which has the standard columns
PREFIX_SIZE = 1 << 14
SAMPLE_LINE_COUNT = 8
MAX_SAMPLE_LINE_COUNT = 100
MIN_HEADER_NAMES = 3
MAX_TITLE_LINES = 10
DECLARATION_PATTERN = re.compile(rb"(?m)^\W*#\s*global\.columns\s*=(.*)$")
CONTENT_LINE_PATTERN = re.compile(rb"(?m)^(?:\xef\xbb\xbf)*+[ \t\r]*+[^#\n].*")
EXPECTED_FORMAT = "expected CoNLL-U, with a word on each line in tab-separated columns"


class Layout(NamedTuple):
    """Column indices. A line with fewer than `width` columns is damaged."""

    id: int
    form: int
    lemma: int
    tag: int
    features: int
    head: int
    label: int
    width: int
    names: tuple[str, ...]


def find_declared_columns(prefix: bytes) -> list[str]:
    """Return the names in the `# global.columns` comment that precedes the first word of a file, if any."""
    first_word = CONTENT_LINE_PATTERN.search(prefix)
    declaration = DECLARATION_PATTERN.search(prefix, 0, first_word.start() if first_word else len(prefix))
    return declaration[1].decode(errors="replace").split() if declaration else []


def is_header_row(names: Collection[str], min_count: int = MIN_HEADER_NAMES) -> bool:
    """Return whether normalized cells name at least `min_count` of the columns of a table of words."""
    return sum(any(name in names for name in synonyms) for synonyms in WORD_COLUMNS.values()) >= min_count


def find_header_row(prefix: bytes, columns: Sequence[str], min_count: int = MIN_HEADER_NAMES) -> int | None:
    """Return the index of the line that names the columns of a table of words, if the file has one."""
    for index, line in enumerate(prefix[:PREFIX_SIZE].split(b"\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]):
        if line.startswith(b"#"):
            continue
        text = line.decode("utf-8-sig", "replace")
        if re.match(r"\s*(<|\d+\t)", text):
            break
        names = [normalize_name(cell.strip(' "\r')) for cell in re.split(r"[\t,;|]", text)]
        has_only_names = len(names) == len(columns) and all(name[:1].isalpha() for name in names)
        if is_header_row(names, min_count) or (has_only_names and "HEAD" in map(str.upper, columns)):
            return index
    return None


def make_layout(names: Sequence[str], config: ReadConfig, source: object) -> Layout:
    """Return the layout of these column names, with the smallest width that includes the columns in use."""
    indices = {COLUMN_SYNONYMS.get(name.upper(), name.upper()): index for index, name in enumerate(names)}
    try:
        tag = indices[next((name for name in TAG_COLUMNS if name in indices), "UPOS")]
        lemma = indices["FORM" if config.use_forms else "LEMMA"]
        form = indices.get("FORM", lemma)
        columns = (indices["ID"], form, lemma, tag, indices.get("FEATS", tag), indices["HEAD"], indices["DEPREL"])
    except KeyError as error:
        advice = f"; {format_option('use_forms', True)} counts forms instead" if error.args == ("LEMMA",) else ""
        raise CorpusError(f"{source}: the columns {' '.join(names)} lack {error.args[0]}{advice}") from None
    return Layout(*columns, max(columns) + 1, tuple(names))


@lru_cache(8)
def get_standard_layout(config: ReadConfig) -> Layout | None:
    """Return the layout of a standard CoNLL-U file, or None if the options name other columns."""
    return None if config.columns else make_layout(CONLLU_COLUMNS, config, "")._replace(width=len(CONLLU_COLUMNS))


def detect_layout(prefix: bytes, config: ReadConfig, source: object) -> Layout:
    """Return the layout of a file that starts with `prefix`, or raise an error that says what the file is instead."""
    if prefix.startswith(CONVERSION_MARK.encode()):
        return make_layout(CONLLU_COLUMNS, config, source)._replace(width=len(CONLLU_COLUMNS))
    if prefix[:2] in (b"\xff\xfe", b"\xfe\xff") or re.match(rb"\0?([\t-~]\0){4}", prefix):
        raise CorpusError(f"{source}:1: UTF-16 text; give {format_option('encoding', 'utf-16')}")
    if b"\r" in prefix and b"\n" not in prefix and b"\0" not in prefix:
        raise CorpusError(f"{source}:1: lines end with a carriage return alone; save the file with LF or CRLF")
    all_lines = CONTENT_LINE_PATTERN.finditer(prefix)
    lines = list(islice(all_lines, SAMPLE_LINE_COUNT))
    if any(_count_columns(line[0]) != len(CONLLU_COLUMNS) for line in lines):  # the first sentence may be damaged
        lines += islice(all_lines, MAX_SAMPLE_LINE_COUNT - SAMPLE_LINE_COUNT)
    rows = {line.start(): [cell.strip() for cell in line[0].split(b"\t")] for line in lines if line.end() < PREFIX_SIZE}
    names = config.columns or find_declared_columns(prefix) or _find_conll_2009_columns(rows.values()) or CONLLU_COLUMNS
    layout = make_layout(names, config, source)
    max_width = max((_count_columns(line[0]) for line in lines), default=len(names))
    is_line_truncated = bool(lines) and lines[0].end() == PREFIX_SIZE and lines[0][0][:1].isdigit()
    if max_width < layout.width and not is_line_truncated:
        line_number = prefix.count(b"\n", 0, lines[0].start()) + 1
        raise CorpusError(f"{source}:{line_number}: {_describe_other_format(lines[0][0], prefix, len(names))}")
    _check_heads(rows, layout, prefix, source)
    # A header may declare columns that no row has, whereas a row narrower than the others has lost a tab.
    return layout._replace(width=max(layout.width, min(max_width, len(names), len(CONLLU_COLUMNS))))


def _find_conll_2009_columns(rows: Collection[Sequence[bytes]]) -> list[str]:
    """Return the columns of CoNLL-2009, if the rows have them. A predicted column replaces a gold one that is blank."""
    wide_rows = [row for row in rows if len(row) >= 2 + 2 * len(CONLL_2009_PAIRS)]
    has_conllu_heads = any(row[CONLLU_COLUMNS.index("HEAD")].isdigit() for row in wide_rows)
    if has_conllu_heads or not any(row[8].isdigit() or row[9].isdigit() for row in wide_rows):
        return []
    names = ["ID", "FORM"]
    for name in CONLL_2009_PAIRS:
        has_gold_values = any(row[len(names)] not in (b"_", b"-", b"-1", b"") for row in wide_rows)
        names += [name, f"P{name}"] if has_gold_values else ["_", name]
    return names


def _check_heads(rows: Mapping[int, Sequence[bytes]], layout: Layout, prefix: bytes, source: object) -> None:
    """Raise an error if no sampled word has a number, or a blank, in the HEAD column. `rows` is by byte offset."""
    words = {
        offset: row
        for offset, row in rows.items()
        if len(row) >= layout.width and not re.fullmatch(rb"\d+(-\d+|\.[1-9]\d*)", row[layout.id])
    }
    heads = [row[layout.head] for row in words.values()]
    if not heads or any(head.isdigit() for head in heads):
        return
    offset, row = next(iter(words.items()))
    location = "{}:{}".format(source, prefix.count(b"\n", 0, offset) + 1)
    value = heads[0].decode(errors="replace")
    if re.fullmatch(r"\d+[.,]\d+", value):
        raise CorpusError(f"{location}: the head is written {value}; expected an integer, so save it without decimals")
    has_all_columns = len(row) >= min(len(layout.names), len(CONLLU_COLUMNS))
    if not has_all_columns or not set(heads) <= {b"_", b"-", b"-1", b""}:
        raise CorpusError(
            f"{location}: {len(row)} columns, of which column {layout.head + 1} has {value!r} and not a head; expected "
            f"the {len(layout.names)} columns {' '.join(layout.names)}, so name others with {format_option('columns')}"
        )


def _count_columns(line: bytes) -> int:
    return line.rstrip().count(b"\t") + 1


def _describe_other_format(line: bytes, prefix: bytes, expected_count: int) -> str:
    columns = format_count(_count_columns(line), "column")
    content = line.lstrip(b"\xef\xbb\xbf \t")
    if b"\0" in prefix:
        return f"a binary file; {EXPECTED_FORMAT}"
    if content.startswith(b"<"):
        return f"XML or HTML; {EXPECTED_FORMAT}"
    if re.match(rb"\(\s*(\(|[A-Z][\w-]*\s+\()", content):
        return f"constituency trees; {EXPECTED_FORMAT}, so convert them to dependencies first"
    if re.match(rb"\W*\d", line) and len(line.split()) >= expected_count:
        return f"{columns}, expected {expected_count}; are some tabs spaces?"
    if b"\t" in line.rstrip():
        return (
            f"{columns}, expected {expected_count}; name the columns of another format with {format_option('columns')}"
        )
    return f"plain text; {EXPECTED_FORMAT}, so parse it first"
