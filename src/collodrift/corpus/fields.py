"""The usual names of the fields that collodrift interprets, and the options that name fields."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.corpus.dates import parse_date
from collodrift.exceptions import OptionError
from collodrift.io.text import normalize_name

Fields = dict[str, str]

_PREFIX = r"(?:(?:dc|dcterms|text|doc|meta)[:._]*)?"
_SUFFIX = r"(?:_?(?:name|full_?name|id|key|standard))?"
# For each canonical field, patterns of normalized names in order of preference.
FIELD_PATTERNS = {
    "author": (
        rf"{_PREFIX}(?:authors?|autor(?:es|a|e|i|in)?|auteure?s?|verfasser|forfatter|höfundur|автор){_SUFFIX}",
        rf"{_PREFIX}(?:writer|creator|sender|speaker|informant|hablante|locuteur|sprecher){_SUFFIX}",
    ),
    "genre": (rf"{_PREFIX}(?:genres?|g[eéê]nero|genere|gattung|text_?type|textsorte){_SUFFIX}",),
    # Such a key may also date the file or the edition, so it ranks below `year` and `date`; see periods.py.
    "other_date": (
        rf"{_PREFIX}(?:year|date|a[ñn]n?o|année|annee|jahr|fecha|datum)",
        rf"{_PREFIX}(?:(?:date|year)_?(?:of_)?(?:created|creation|composed|composition|written)|created|orig_?date)",
        r"(?:creation|composition)_?(?:date|year)",
        rf"{_PREFIX}(?:(?:publication|pub)_?(?:date|year)|(?:date|year)_?(?:of_)?(?:published|publication)|published)",
    ),
    "start_date": (r"(?:start|from|begin)_?(?:date|year)?|(?:date|year)_?(?:start|from|begin|min)|not_?before",),
    "end_date": (r"(?:end|to)_?(?:date|year)?|(?:date|year)_?(?:end|to|max)|not_?after",),
}
PRIMARY_FIELDS = ("year", "date", "period", "author", "genre")
DERIVED_FIELDS = ("other_date",)  # not shown in tables


@lru_cache(4096)
def get_canonical_field(name: str) -> tuple[str, int] | None:
    """Return the canonical field of a normalized name, and the rank of that name among its synonyms."""
    if name in PRIMARY_FIELDS:
        return name, 0
    for canonical_name, patterns in FIELD_PATTERNS.items():
        for rank, pattern in enumerate(patterns, 1):
            if re.fullmatch(pattern, name):
                return canonical_name, rank
    return None


def add_canonical_fields(fields: Fields) -> Fields:
    """Return `fields` with `author`, `genre` and `other_date` filled in from their synonyms."""
    synonyms = sorted((match, name) for name in fields if (match := get_canonical_field(name)) and match[1])
    if not synonyms:
        return fields
    values: Fields = {}
    for (canonical_name, _), name in synonyms:
        if canonical_name != "other_date" or parse_date(fields[name]):
            values.setdefault(canonical_name, fields[name])
    start = values.pop("start_date", None)
    end = values.pop("end_date", None)
    if start and end and parse_date(f"{start} to {end}"):
        values.setdefault("other_date", f"{start} to {end}")
    return values | fields


class Condition(NamedTuple):
    name: str
    is_negated: bool
    value: str


def parse_condition(text: str) -> Condition:
    """Parse FIELD=VALUE or FIELD!=VALUE."""
    match = re.fullmatch(r"([^=!]+)(!?)=(.*)", text)
    if not match:
        raise OptionError(f"a condition must be FIELD=VALUE, as in genre=letter; got {text!r}")
    return Condition(normalize_name(match[1]), bool(match[2]), match[3].strip())


def parse_field_aliases(aliases: Sequence[str]) -> dict[str, str]:
    """Parse options such as "year=date_created" to a mapping from each field to the key that supplies it."""
    if invalid_aliases := [alias for alias in aliases if not re.fullmatch(r"[^=]+=[^=]+", alias)]:
        raise OptionError(
            f"{format_option('field')} must be FIELD=KEY, as in year=date_created; got {invalid_aliases[0]!r}"
        )
    pairs = (map(normalize_name, alias.split("=")) for alias in aliases)
    return {"year" if name == "date" else name: key.removeprefix("meta::") for name, key in pairs}
