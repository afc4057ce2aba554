"""Convert vertical files, as CWB, Sketch Engine and Korp define them, to CoNLL-U.

A vertical file has a token on each line, with its positional attributes in tab-separated columns. XML-like tags on
lines of their own mark structures, which need not nest.
"""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.exceptions import CorpusError

VERTICAL_SUFFIXES = (".vrt", ".vert")
SAMPLE_LINE_COUNT = 500
MAX_UNMARKED_SENTENCE_WORDS = 400
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
COLUMN_NAMES = {
    "ID": ("id", "ref", "n"),
    "FORM": ("form", "word", "token"),
    "LEMMA": ("lemma", "baseform", "hw"),
    "LEMPOS": ("lempos",),
    "UPOS": ("upos", "upostag", "cpostag"),
    "XPOS": ("xpos", "xpostag", "pos", "tag", "postag"),
    "FEATS": ("feats", "feat", "ufeats", "msd", "morph"),
    "HEAD": ("head", "dephead"),
    "DEPREL": ("deprel", "label", "rel", "dep"),
    "MISC": ("misc", "spaces"),
    "NORM": ("norm", "nform", "reg"),
}
UNIVERSAL_TAGS = frozenset(
    ("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ")
) | {"SYM", "VERB", "X"}
MISSING_VALUES = frozenset({"", "|", "__UNDEF__", "===NONE===", "<unknown>", "@card@", "@ord@"})
SENTENCE_TAGS = frozenset({"s", "sentence", "sent"})
PARAGRAPH_TAGS = frozenset({"p", "paragraph", "head", "div", "chapter"})
DOCUMENT_TAGS = frozenset({"corpus", "doc", "document", "text"})
DOCUMENT_ATTRIBUTES = frozenset({"year", "date", "datefrom", "period", "author"})  # these make any structure a text
TERMINATORS = frozenset({".", "!", "?", "…", "..."})
CLOSING_MARKS = frozenset({"»", "”", "’", ")", "]"})

TAG_PATTERN = re.compile(r"<(/?)([^\W\d][\w:.-]*)((?: [^\t]*?)?)(/?)>")
ATTRIBUTE_PATTERN = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
DECLARATION_PATTERN = re.compile(r"<!--\s*(?:#vrt\s+)?positional[- ]attributes:(.*)-->", re.IGNORECASE)
ENTITY_PATTERN = re.compile(r"&(?:[a-zA-Z]\w{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
LEMPOS_PATTERN = re.compile(r"(?<=.)-[a-z]$")
FEATURES_PATTERN = re.compile(r"[^=|\s]+=[^=|\s]+(?:\|[^=|\s]+=[^=|\s]+)*")


class NumberedLine(NamedTuple):
    """A line of CoNLL-U without its terminator, and the number of the source line that it comes from."""

    line_number: int
    text: str


class _Layout(NamedTuple):
    indices: dict[str, int]  # by the keys of COLUMN_NAMES
    is_numbered: bool  # whether token lines start with a number, so that a line that starts with # is a comment


class _Word(NamedTuple):
    line_number: int
    cells: dict[str, str]  # by the keys of COLUMN_NAMES, without the missing values


def is_vertical(lines: Sequence[str]) -> bool:
    """Return whether the first lines of a file are vertical text. CoNLL-U is not, unless it has structure tags."""
    rows = _get_sample_rows(lines)
    token_row_count = sum(all(cell.count(" ") < 3 for cell in row[:3]) for row in rows)
    if any(DECLARATION_PATTERN.match(line) for line in lines):
        return True
    if any(TAG_PATTERN.fullmatch(line.strip()) for line in lines):
        return 2 * sum(len(row) > 1 or not re.search(r"\s|<\w", row[0].strip()) for row in rows) > len(rows)
    is_conllu = 2 * sum(len(row) >= 8 and row[0][:1].isdigit() for row in rows) > len(rows)
    has_columns = 2 * sum(len(row) > 1 and bool(row[0].strip()) for row in rows) > len(rows)
    is_declared = any(line.startswith("#") and "global.columns" in line for line in lines)
    return has_columns and 2 * token_row_count > len(rows) and not is_conllu and not is_declared


def convert_vertical(lines: Iterable[str], file_name: object, columns: Sequence[str] = ()) -> Iterator[NumberedLine]:
    """Convert the lines of a vertical file to those of CoNLL-U.

    Parameters
    ----------
    lines
        The lines of the file, with or without their terminators.
    file_name
        The name of the file in error messages.
    columns
        The names of the columns, such as ID, FORM, LEMMA, UPOS, HEAD and DEPREL, or word, tag and lempos. Columns with
        other names are ignored. By default they are those of the file's `positional-attributes` comment, or else the
        word, tag and lemma columns are recognized by their values.
    """
    lines = (line.rstrip("\r\n").removeprefix("\ufeff") for line in lines)
    sample = list(islice(lines, SAMPLE_LINE_COUNT))
    declared_names = next((match[1].split() for match in map(DECLARATION_PATTERN.match, sample) if match), [])
    layout = _make_layout(columns or declared_names, _get_sample_rows(sample), file_name)
    converter = _Converter(layout, file_name)
    is_in_comment = False
    line_number = 0
    for line_number, line in enumerate(chain(sample, lines), 1):
        markup = line.strip()
        if is_in_comment or (markup.startswith(("<!", "<?")) and "\t" not in markup):
            is_in_comment = (is_in_comment or markup.startswith("<!--")) and "-->" not in markup
            declaration = DECLARATION_PATTERN.match(markup)
            if declaration and not columns and declaration[1].split() != declared_names:  # concatenated files
                yield from converter.end_sentence()
                declared_names = declaration[1].split()
                converter.layout = _make_layout(declared_names, [], f"{file_name}:{line_number}")
        elif tag := TAG_PATTERN.fullmatch(markup):
            yield from converter.read_tag(tag, line_number)
        elif not markup:
            yield from () if converter.is_in_sentence else converter.end_sentence()
        elif not (converter.layout.is_numbered and line.startswith("#")):
            yield from converter.read_token(line, line_number)
    if is_in_comment:
        raise CorpusError(f"{file_name}:{line_number}: the file ends inside a comment; expected -->")
    yield from converter.end_sentence()


def format_document_header(document_id: str | None, fields: Mapping[str, str]) -> list[str]:
    """Return the comment lines that start a text."""
    values = {"newdoc id": document_id or "", **fields}
    lines = [f"# {name} = {' '.join(value.split())}" for name, value in values.items() if value.strip()]
    return lines if values["newdoc id"].strip() else ["# newdoc", *lines]


def is_sentence_break(previous_form: str, next_form: str) -> bool:
    """Return whether a sentence ends between two tokens, in a text that does not mark its sentences."""
    return previous_form in TERMINATORS and next_form not in TERMINATORS and next_form not in CLOSING_MARKS


def add_misc_item(misc: str, item: str) -> str:
    """Append an item such as `SpaceAfter=No` to a MISC cell."""
    item = item.replace("|", "\\p")
    if misc == "_":
        return item
    return misc if item in misc.split("|") else f"{misc}|{item}"


class _Converter:
    """The open structures, and the words of the current sentence."""

    def __init__(self, layout: _Layout, file_name: object) -> None:
        self.layout = layout
        self.is_in_sentence = False
        self._file_name = file_name
        self._documents: dict[str, dict[str, str]] = {}  # the attributes of the open structures, outermost first
        self._header_line_number = 0  # of the last change to `_documents` that is not written yet
        self._comments: list[NumberedLine] = []
        self._words: list[_Word] = []
        self._is_terminated = False

    def read_tag(self, tag: re.Match[str], line_number: int) -> Iterator[NumberedLine]:
        name = tag[2].lower()
        is_start = not tag[1]
        attributes = {key.lower(): _decode("".join(values)) for key, *values in ATTRIBUTE_PATTERN.findall(tag[3])}
        has_fields = not self.is_in_sentence and not tag[4] and not DOCUMENT_ATTRIBUTES.isdisjoint(attributes)
        if name == "g" and self._words:
            cells = self._words[-1].cells
            cells["MISC"] = add_misc_item(cells.get("MISC", "_"), "SpaceAfter=No")
        elif name in SENTENCE_TAGS:
            yield from self.end_sentence()
            self.is_in_sentence = is_start and not tag[4]
            fields = {"sent_id": attributes.get("id", ""), **_select_date_fields(attributes)}
            self._comments = [NumberedLine(line_number, line) for line in format_document_header(None, fields)[1:]]
        elif name in DOCUMENT_TAGS or name in self._documents or has_fields:
            yield from self.end_sentence()
            self.is_in_sentence = False
            self._documents.pop(name, None)
            if is_start:
                self._documents[name] = attributes
            self._header_line_number = line_number
        elif name in PARAGRAPH_TAGS and not self.is_in_sentence:
            yield from self.end_sentence()

    def read_token(self, line: str, line_number: int) -> Iterator[NumberedLine]:
        values = line.split("\t")
        indices = self.layout.indices
        if len(values) <= indices["FORM"] or (len(values) == 1 < len(indices) and " " in line.strip()):
            raise CorpusError(
                f"{self._file_name}:{line_number}: expected a structure tag, or a token with a tab before each "
                f"attribute; got {line[:60]!r}"
            )
        cells = {name: _decode(values[index]) for name, index in indices.items() if index < len(values)}
        cells = {name: value for name, value in cells.items() if value not in MISSING_VALUES or name == "FORM"}
        if self._words and not self.is_in_sentence and self._starts_sentence(cells):
            yield from self.end_sentence()
        self._words.append(_Word(line_number, cells))
        self._is_terminated = cells["FORM"] in TERMINATORS or (self._is_terminated and cells["FORM"] in CLOSING_MARKS)

    def end_sentence(self) -> Iterator[NumberedLine]:
        if not self._words:
            return
        if self._header_line_number:
            yield from (NumberedLine(self._header_line_number, line) for line in self._format_header())
        yield from self._comments
        yield from _format_words(self._words)
        yield NumberedLine(self._words[-1].line_number, "")
        self._header_line_number = 0
        self._comments = []
        self._words = []

    def _starts_sentence(self, cells: dict[str, str]) -> bool:
        if "ID" in cells and re.match(r"0*1(-|$)", cells["ID"]):
            return not self._words[-1].cells.get("ID", "").startswith("1-")
        if "HEAD" in self.layout.indices:
            return False
        is_too_long = len(self._words) >= MAX_UNMARKED_SENTENCE_WORDS
        return is_too_long or (self._is_terminated and is_sentence_break(".", cells["FORM"]))

    def _format_header(self) -> list[str]:
        """An inner structure inherits the attributes of the outer ones, but its date replaces theirs."""
        fields: dict[str, str] = {}
        for attributes in self._documents.values():
            dates = _select_date_fields(attributes)
            if dates:
                fields = {name: value for name, value in fields.items() if name not in ("year", "date")}
            fields |= {name.removeprefix("xml:"): value for name, value in attributes.items() if value} | dates
        return format_document_header(fields.pop("id", None), fields)


def _select_date_fields(attributes: Mapping[str, str]) -> dict[str, str]:
    """Korp gives the limits of a date as `datefrom` and `dateto`, in the form yyyymmdd."""
    fields = {name: attributes[name] for name in ("year", "date") if attributes.get(name, "_") not in ("", "_")}
    limits = [attributes.get(name, "") for name in ("datefrom", "dateto")]
    years = dict.fromkeys(limit[:-4] for limit in limits if re.fullmatch(r"\d{7,8}", limit))
    return fields or ({"date": "-".join(years)} if years else {})


def _decode(value: str) -> str:
    if "&" in value:
        return " ".join(ENTITY_PATTERN.sub(lambda entity: html.unescape(entity[0]), value).split())
    return value.strip()


def _format_words(words: Sequence[_Word]) -> Iterator[NumberedLine]:
    """Number the words from 1, and translate their heads."""
    source_ids = [word.cells.get("ID", str(number)).lstrip("0") for number, word in enumerate(words, 1)]
    has_ranges = any(re.fullmatch(r"\d+[-.]\d+", source_id) for source_id in source_ids)
    ids = source_ids if has_ranges else [str(number) for number in range(1, len(words) + 1)]
    id_by_source_id = {"": "0"} | dict(zip(source_ids, ids, strict=True))
    for word_id, (line_number, cells) in zip(ids, words, strict=True):
        cells["ID"] = word_id
        if "LEMPOS" in cells:
            cells.setdefault("LEMMA", LEMPOS_PATTERN.sub("", cells["LEMPOS"]))
        if re.fullmatch(r"\|.+\|", cells.get("LEMMA", "")):  # a feature set of CWB
            cells["LEMMA"] = cells["LEMMA"].split("|")[1]
        if not FEATURES_PATTERN.fullmatch(cells.get("FEATS", "")):
            cells.pop("FEATS", None)
        if cells.get("HEAD", "_") != "_":
            cells["HEAD"] = id_by_source_id.get(cells["HEAD"].lstrip("0"), "_")
        elif cells.get("DEPREL", "").lower() == "root":
            cells["HEAD"] = "0"
        if cells.get("NORM", "_") not in ("_", cells["FORM"]):
            cells["MISC"] = add_misc_item(cells.get("MISC", "_"), f"Norm={cells['NORM']}")
        yield NumberedLine(line_number, "\t".join(cells.get(name) or "_" for name in CONLLU_COLUMNS))


def _get_sample_rows(lines: Sequence[str]) -> list[list[str]]:
    text = re.sub(r"(?ms)^\s*<!--.*?(?:-->|\Z)", "", "\n".join(lines))
    token_lines = (line for line in text.split("\n") if line.strip() and not TAG_PATTERN.fullmatch(line.strip()))
    return [line.rstrip().split("\t") for line in token_lines if not line.startswith(("<!", "<?", "#"))]


def _make_layout(names: Sequence[str], rows: list[list[str]], file_name: object) -> _Layout:
    indices = _find_named_columns(names, file_name) if names else _infer_columns(rows, file_name)
    width = max(map(len, rows), default=len(names))
    if max(indices.get(name, 0) for name in ("FORM", "LEMMA", "HEAD")) >= max(width, 1):
        raise CorpusError(f"{file_name}: expected the {len(names)} columns {' '.join(names)}; got {width}")

    def get_values(name: str) -> list[str]:
        values = [row[indices[name]].strip() for row in rows if indices.get(name, len(row)) < len(row)]
        return [value for value in values if value not in MISSING_VALUES and value != "_"]

    lemmas = get_values("LEMMA")
    if 2 * sum(bool(LEMPOS_PATTERN.search(lemma)) for lemma in lemmas) > len(lemmas):
        indices["LEMPOS"] = indices.pop("LEMMA")
    tags = get_values("XPOS")
    # Arcs are counted by the tags that they came with, whatever their tag set.
    if tags and "UPOS" not in indices and ("HEAD" in indices or UNIVERSAL_TAGS.issuperset(tags)):
        indices["UPOS"] = indices["XPOS"]
    return _Layout(indices, indices.get("ID") == 0)


def _find_named_columns(names: Sequence[str], file_name: object) -> dict[str, int]:
    keys = [name.lower().rstrip("/") for name in names]
    indices = {
        column: keys.index(synonym)
        for column, synonyms in COLUMN_NAMES.items()
        for synonym in reversed(synonyms)
        if synonym in keys
    }
    if "FORM" not in indices:
        raise CorpusError(f"{file_name}: the columns {' '.join(names)} must include FORM or word")
    return indices


def _infer_columns(rows: list[list[str]], file_name: object) -> dict[str, int]:
    """Recognize token numbers by their sequence, and lemmas by their resemblance to the words."""
    width = max(map(len, rows), default=1)
    columns = [[row[index].strip() if index < len(row) else "" for row in rows] for index in range(width)]
    if width == 1 and 2 * sum(" " in form for form in columns[0]) > len(rows):
        raise CorpusError(f"{file_name}: expected a token on each line, with a tab before each attribute; got spaces")
    counter_indices = [index for index, values in enumerate(columns[:2]) if width > 1 and _is_counter(values)][:1]
    if (
        counter_indices == [0]
        and width >= len(CONLLU_COLUMNS)
        and all(re.fullmatch(r"\d+|_", cell) for cell in columns[6])
    ):
        return _find_named_columns(CONLLU_COLUMNS, file_name)
    form_index, *other_indices = (index for index in range(width) if index not in counter_indices)
    lemma_indices = [index for index in other_indices if _resembles_forms(columns[index], columns[form_index])]
    tag_indices = [index for index in other_indices if index not in lemma_indices]
    if lemma_indices[:2] == other_indices[:2] and len(lemma_indices) > 1:
        raise CorpusError(
            f"{file_name}: both column {lemma_indices[0] + 1} and column {lemma_indices[1] + 1} may hold the lemma; "
            f"name the columns, as in {format_option('columns', 'word,norm,lemma,tag')}"
        )
    candidates = {"ID": counter_indices, "FORM": [form_index], "LEMMA": lemma_indices, "XPOS": tag_indices}
    if head_indices := [index for index in tag_indices[1:-1] if _are_arcs(columns[index], columns[index + 1])]:
        candidates |= {"HEAD": head_indices, "DEPREL": [head_indices[0] + 1]}
    return {name: indices[0] for name, indices in candidates.items() if indices}


def _are_arcs(heads: list[str], labels: list[str]) -> bool:
    """Heads are numbers, and the label of some head 0 is `root`."""
    is_numeric = all(re.fullmatch(r"\d+|_", head) for head in heads)
    return is_numeric and ("0", "root") in zip(heads, map(str.lower, labels), strict=True)


def _is_counter(values: list[str]) -> bool:
    numbers = [int(value) for value in values if re.fullmatch(r"\d{1,9}", value)]
    is_numeric = all(re.fullmatch(r"\d+([-.]\d+)?", value) for value in values)
    return is_numeric and all(number in (0, 1, previous + 1) for previous, number in pairwise(numbers))


def _resembles_forms(values: list[str], forms: list[str]) -> bool:
    pairs = [(value.lstrip("|"), form) for value, form in zip(values, forms, strict=True) if form[:1].isalpha()]
    pairs = [(value, form) for value, form in pairs if value not in MISSING_VALUES]
    # A tag in capitals may start with the same letter as its word by chance.
    match_count = sum(
        value[:1].casefold() == form[:1].casefold() and (form.isupper() or not value[:2].isupper())
        for value, form in pairs
    )
    return 3 * match_count > len(pairs)
