"""Interpret the comments that precede a sentence."""

import enum
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from collodrift.corpus.dates import parse_date
from collodrift.corpus.fields import Fields, get_canonical_field
from collodrift.io.text import normalize_name

DOCUMENT_ID_KEYS = ("newdoc_id", "doc_id", "docid", "document_id")
SENTENCE_ID_KEYS = ("sent_id", "source_sent_id")
COLUMNS_KEY = "global.columns"
ITEM_KEY = "global.item"  # written by `format_header`: the fields of earlier items end here
SENTENCE_KEY_PATTERN = re.compile(r"text(_[a-z]{2,3})?|newpar(_.*)?|translit|global\..*")
COMMENT_PATTERN = re.compile(r"[\ufeff\s]*#[#\s]*(?:meta::)?(?:([^=]+)=|([^:]+):|(\S+))(.*)", re.DOTALL)
ID_FIELDS = ("newdoc_id", "doc_id", "document", "doc", "text_id", "text", "id")  # name an item of the caller's
WHITESPACE_TO_SPACE = str.maketrans("\t\n\r", "   ")
LINE_SEPARATOR = "\x1e"
SECTION_SEPARATOR = "\x1d"


class KeyKind(enum.IntEnum):
    """What a comment's key means to the scanner."""

    SENTENCE = 0  # ignored
    SENTENCE_ID = 1
    FIELD = 2
    DIVIDING = 3  # a change of its value may start a document
    NEWDOC = 4  # always starts a document


class Header(NamedTuple):
    """The comments of a segment."""

    document_id: str | None  # "" for a new document without an id, and None if no document is declared
    fields: Fields  # of its first sentence
    preamble: Fields  # those of them that precede the declaration of a document
    later_fields: Fields  # first given by a later sentence
    declared_columns: list[str]
    starts_item: bool


def is_dividing(name: str, split_fields: Collection[str]) -> bool:
    """Return whether a change of this field divides a file into texts."""
    return name in split_fields or get_canonical_field(name) is not None


def classify_key(key: str, split_fields: Collection[str] = ()) -> KeyKind:
    """Classify the start of a comment, up to and including its "=" or ":"."""
    name, _, has_equals_sign = _split_comment(f"#{key}")
    if name == "newdoc" and not has_equals_sign:
        return KeyKind.NEWDOC
    if name in (*DOCUMENT_ID_KEYS, "newdoc", COLUMNS_KEY, ITEM_KEY) or is_dividing(name, split_fields):
        return KeyKind.DIVIDING
    if name in SENTENCE_ID_KEYS:
        return KeyKind.SENTENCE_ID
    return KeyKind.FIELD if has_equals_sign and not SENTENCE_KEY_PATTERN.fullmatch(name) else KeyKind.SENTENCE


def get_key_name(key: str) -> str:
    """Return the field name of a key as the scanner reports it."""
    return _split_comment(f"#{key}")[0]


def parse_header(text: str) -> Header:
    """Parse the comment lines that the scanner collected for a segment."""
    first_section, _, later_section = unicodedata.normalize("NFC", text).partition(SECTION_SEPARATOR)
    document_id = None
    fields: Fields = {}
    preamble: Fields = {}
    for name, value in _iter_comments(first_section):
        if name == "newdoc" or name in DOCUMENT_ID_KEYS:
            if document_id is None:
                preamble = dict(fields)
            elif document_id and value and name.startswith("newdoc"):  # the previous document has no words
                fields = dict(preamble)
            document_id = value or document_id or ""
        elif value and value != "_":
            fields[name] = value
    declared_columns = fields.pop(COLUMNS_KEY, "").split()
    starts_item = fields.pop(ITEM_KEY, None) is not None
    if document_id is None:
        preamble = fields
    preamble = {name: value for name, value in preamble.items() if name in fields}
    later_fields = {name: value for name, value in _iter_comments(later_section) if value and value != "_"}
    return Header(document_id, fields, preamble, later_fields, declared_columns, starts_item)


def format_header(fields: Mapping[str, Any]) -> str:
    """Return the comments that start an item. Its fields precede `# newdoc`, so they hold for all its documents."""
    values = {
        normalize_name(str(name)): format_cell(value)
        for name, value in fields.items()
        if value is not None and value == value  # NaN differs from itself
    }
    document_id = next((values.pop(name) for name in ID_FIELDS if name in values), None)
    lines = [f"{ITEM_KEY} = start", *(f"{name} = {value}" for name, value in values.items())]
    lines.append(f"newdoc id = {document_id}" if document_id else "newdoc")
    return "".join(f"# {line}\n" for line in lines)


def format_cell(value: Any) -> str:
    """Return a value as text that fits a CoNLL-U cell or comment."""
    return "_" if value is None or value == "" else str(value).translate(WHITESPACE_TO_SPACE)


def _iter_comments(section: str) -> Iterator[tuple[str, str]]:
    for line in filter(None, section.split(LINE_SEPARATOR)):
        name, value, has_equals_sign = _split_comment(line)
        if name == "newdoc" and not has_equals_sign:
            yield name, value.removeprefix("id").strip(" :")
        # Without "=" or ":", a comment is usually prose, unless it reads "# year 1650".
        elif has_equals_sign or ":" in line or (name in ("year", "date") and parse_date(value)):
            yield name, value


def _split_comment(line: str) -> tuple[str, str, bool]:
    """Return the normalized key, the value, and whether they are separated by "="."""
    match = COMMENT_PATTERN.match(line)
    if not match:
        return "", "", False
    return normalize_name(match[1] or match[2] or match[3]), match[4].strip(), bool(match[1])
