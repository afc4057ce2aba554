"""Patterns such as `{year}.{title}`, which read fields from file names, document ids or sentence ids."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

from collodrift._options import format_option
from collodrift.corpus.dates import parse_date
from collodrift.corpus.fields import Fields, get_canonical_field
from collodrift.corpus.sources import Source, format_path, strip_suffixes
from collodrift.exceptions import CorpusError, OptionError
from collodrift.io.streams import convert_read_errors
from collodrift.io.text import normalize_name

SENTENCE_ID_FIELD = "sent_id"
SENTENCE_COUNTER = r"(?:[\W_]+[a-zA-Z]?\d[\d\W_]*[a-z]?)?"  # may follow the pattern in a sentence id
FOUR_DIGIT_YEAR = r"(?<!\d)(1\d{3}|20[0-2]\d)(?!\d)"
MAX_SPAN_YEARS = 300  # a wider span, as in letter_75_1650, starts with another number
SAMPLE_SIZE = 1 << 14
MAX_NAME_LENGTH = 300  # bounds the backtracking


class NamePattern:
    """A compiled pattern. Each field takes as few characters as it can, and a year takes four digits if it must."""

    def __init__(self, pattern: str, *, is_sentence_id: bool = False) -> None:
        parts = re.split(r"\{([^{}]+)\}", pattern)
        self.names = list(map(normalize_name, parts[1::2]))
        if not self.names:
            raise OptionError(f"{format_option('name_pattern')} must contain a field such as {{year}}; got {pattern!r}")
        self._depth = pattern.count("/") + 1
        self._literals = [*parts[:-1:2], strip_suffixes(parts[-1])]
        self._regexes = [
            self._compile(year_regex, SENTENCE_COUNTER if is_sentence_id else "")
            for year_regex in ("(.+?)", FOUR_DIGIT_YEAR)
        ]

    def match(self, name: str) -> Fields | None:
        """Return the fields of a name, or None if it does not fit."""
        best_fields = None
        for regex in self._regexes if len(name) <= MAX_NAME_LENGTH else ():
            if match := regex.fullmatch(name):
                fields = dict(zip(self.names, match.groups(), strict=True))
                if has_usable_date(fields):
                    return fields
                best_fields = best_fields or fields
        return best_fields

    def fits(self, name: str) -> bool:
        """Return whether a name matches, with a date where the pattern has one."""
        fields = self.match(name)
        return fields is not None and has_usable_date(fields)

    def get_file_name(self, source: Source) -> str:
        """Return a file's name without suffixes, after as many directories as the pattern has."""
        return "/".join(re.split(r"[/\\]", strip_suffixes(format_path(source.path)))[-self._depth :])

    def _compile(self, year_regex: str, suffix: str) -> re.Pattern[str]:
        groups = [year_regex if name in ("year", "date") else "(.+?)" for name in self.names]
        pieces = zip(map(re.escape, self._literals), [*groups, suffix], strict=True)
        return re.compile("".join(literal + group for literal, group in pieces))


def has_usable_date(fields: Fields) -> bool:
    """Return False if there is a date field that is unreadable or ambiguous."""
    text = fields.get("year") or fields.get("date")
    if text is None:
        return True
    date = parse_date(text)
    return date is not None and not date.is_abbreviated and date.last - date.first <= MAX_SPAN_YEARS


def find_sentence_id_fields(sources: Sequence[Source], pattern: str | None) -> set[str]:
    """Return the split fields that make a scan apply `pattern` to sentence ids: the key and the pattern itself.

    Such a scan is slower, so the result is empty if the file names or the first document id fit.
    """
    if not pattern:
        return set()
    name_pattern = NamePattern(pattern)
    if all(name_pattern.fits(name_pattern.get_file_name(source)) for source in sources):
        return set()
    document_id, sentence_id = read_first_ids(sources[0])
    fits_sentence_id = NamePattern(pattern, is_sentence_id=True).fits(sentence_id)
    is_needed = sources[0].is_stream or (fits_sentence_id and not name_pattern.fits(document_id))
    return {SENTENCE_ID_FIELD, pattern} if is_needed else set()


def get_sentence_id_pattern(split_fields: Iterable[str]) -> str | None:
    """Return the pattern that `find_sentence_id_fields` added to `split_fields`, if any."""
    return next((name for name in split_fields if "{" in name), None)


def read_first_ids(source: Source) -> tuple[str, str]:
    """Return the first document id and the first sentence id of a file; "" where there is none."""
    prefix = ""
    if not source.is_stream:
        with suppress(CorpusError), convert_read_errors(source, CorpusError), source.open("utf-8") as stream:
            prefix = stream.read(SAMPLE_SIZE).decode("utf-8-sig", "replace")
    document = re.search(r"(?m)^#\s*(?:newdoc[ _]|doc_)id\s*=(.*)", prefix)
    sentence = re.search(r"(?m)^#\s*sent_id\s*=(.*)", prefix)
    return document[1].strip() if document else "", sentence[1].strip() if sentence else ""


def name_sentence_groups(sentence_ids: Sequence[str], pattern: str) -> list[str]:
    """Return the name of each sentence's text: the values of its fields without counters; "" if the id does not fit."""
    name_pattern = NamePattern(pattern, is_sentence_id=True)
    matches = list(map(name_pattern.match, sentence_ids))
    known_names = list(filter(get_canonical_field, name_pattern.names))
    # A counter changes between most neighbors that agree in their year, author and genre.
    change_counts: Counter[str] = Counter()
    neighbor_count = 0
    for previous, current in pairwise(filter(None, matches)):
        if all(previous[name] == current[name] for name in known_names):
            neighbor_count += 1
            change_counts.update(name for name in current if previous[name] != current[name])
    names = [name for name in name_pattern.names if 2 * change_counts[name] <= neighbor_count]
    return ["_".join(fields[name] for name in names) if fields else "" for fields in matches]


def suggest_pattern(names: Sequence[str]) -> tuple[str, str] | None:
    """Return a pattern that finds a year in most of `names`, and a name that it fits."""
    match = next(filter(None, (re.search(rf"([\W_]?){FOUR_DIGIT_YEAR}([\W_]?)", name) for name in names)), None)
    if match is None:
        return None
    prefix = "{title}" + match[1] if match.start() else match[1]
    suffix = match[3]
    if match.end() < len(match.string):
        suffix += "{rest}" if match.start() else "{title}"
    pattern = f"{prefix}{{year}}{suffix}"
    return (pattern, match.string) if 2 * sum(map(NamePattern(pattern).fits, names)) > len(names) else None
