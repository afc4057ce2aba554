"""Parse dates and period names as catalogues write them."""

import re
from functools import lru_cache
from typing import NamedTuple

MAX_YEAR = 2100
ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi".split()  # noqa: SIM905

_QUALIFIER = r"(?:circa|ca?\.?|approx\.?|about|around|um|vers|h\.|fl\.|[~≈<>])?\s*"
_BEFORE_ERA = r"b\.?c\.?(?:e\.?)?|a\.\s?c\.?|v\.\s?chr\.?|av\.\s?j\.?-?c\.?"
_COMMON_ERA = r"a\.?d\.?|c\.?e\.?|d\.\s?c\.?|n\.\s?chr\.?"
_ERA = re.compile(
    rf"(?:({_BEFORE_ERA})|({_COMMON_ERA}))\s*(\d.*)|(.*?)(?:(?<=\d)|[\s_])\s*(?:({_BEFORE_ERA})|({_COMMON_ERA}))"
)
_YEAR = re.compile(rf"{_QUALIFIER}(-?\d{{1,4}})(?:[.,]0+)?\s*(\?|ca\.?|c\.?)?")
_GROUPED_YEAR = re.compile(r"([12])[,. '\xa0\u202f](\d{3})(?:[.,]0+)?")
_UNKNOWN_DIGITS = re.compile(r"(\d{3})[?xu_*-]\??|(\d\d)[?xu_*-]{2}\??|(\d)(?:xx|uu|\?\?)")
_DECADE = re.compile(r"(\d{2,3}0)'?s")
_YEAR_FIRST = re.compile(r"(-?\d{3,4})[-/.](?:0?\d|1[0-2]|\?\?|xx)(?:[-/.](?:[0-3]?\d|\?\?|xx)(?:[t ].*)?)?")
_COMPACT = re.compile(r"(1\d{3}|20\d\d)(?:0\d|1[0-2])[0-3]\d")
_DAY_AND_MONTH = r"\d\d?[-/.] ?\d\d?[-/.] ?|(?:\d\d?\w{0,2}[ .-]+)?[^\W\d]{3,}[ .-]+(?:\d\d?\w{0,2},? )?"
_YEAR_LAST = re.compile(rf"(?:{_DAY_AND_MONTH})(\d{{4}})(?: [\d:]+(?: [ap]m)?)?")
_SPAN_SEPARATOR = re.compile(r"(?<=[\w?.])(?:\s*(?:\.\.|[/_])\s*|\s+(?:to|a|-)\s+|\s*-\s*)(?=[-\w~])")
_CENTURY = re.compile(
    r"((?:s|c|sec|séc|siglo|século|seculo|secolo|century|saec)[\s._-]*)?(\d\d?|[xvi]+)(st|nd|rd|th|e|º|\.)?"
    r"([\s._-]*(?:c\.?|cent\.?|century|jh\.?|siècle|secolo))?"
)
_CENTURY_PART = re.compile(r"(early|mid|late)[\s._-]*(.+)")
_PART_OFFSETS = {"early": (0, 33), "mid": (34, 66), "late": (67, 99)}
_ORDINAL = re.compile(r"(?:p|t|period|periodo|período|stage|phase|epoch)[\s._-]*(\d+)")
_NAME_PREFIX = re.compile(
    r"(?i)(?:\d{1,4}(?:-\d{1,4})?[ _]?(?:bce?|ad|ce)|\d{3}[xu]|\d\d(?:xx|uu)|\d{3}0s)(?![^\W_])|[12]\d{7}(?!\d)"
    r"|(-?[1-9]\d{2,3})(?:-\d{4})?(?!\d)"
)


class Date(NamedTuple):
    """A span of years. A negative year is before the common era."""

    first: int
    last: int
    # The year under another reading, which applies in a corpus of ancient texts: "150?" is otherwise the 1500s.
    ancient_year: int | None = None
    is_abbreviated: bool = False  # one or two bare digits, which may be a century or the end of a year

    @property
    def year(self) -> int:
        return (self.first + self.last) // 2


@lru_cache(8192)
def parse_date(text: str) -> Date | None:
    """Parse a date such as 1650, 1650-03-02, c. 1650, 165?, 1640-1660, 17th c. or 350 BC. Returns None otherwise."""
    text = _simplify(text)
    date = _parse_single_date(text) or _parse_span(text)
    is_placeholder = date is not None and (date.first == date.last == 0 or max(-date.first // 2, date.last) > MAX_YEAR)
    return None if is_placeholder else date


def is_unknown_date(text: str) -> bool:
    """Return whether a date field explicitly says that the date is unknown, as "n.d.", "0000" and "9999" do."""
    return not re.search(r"[1-8]", text) and parse_date(text) is None


def find_date_in_name(name: str) -> str | None:
    """Return the date that starts a file name, if any."""
    match = _NAME_PREFIX.match(name)
    if match and parse_date(match[0]):
        return match[0]
    return match[1] if match and match[1] and parse_date(match[1]) else None


def rank_period_name(name: str) -> tuple[str, int] | None:
    """Return the scale of a period's name and its position on it, or None if the name does not denote a period."""
    name = _simplify(name).removesuffix(".0").removesuffix("?")
    if match := _ORDINAL.fullmatch(name):
        return "ordinal", int(match[1])
    if re.fullmatch(r"-?\d+", name) and not 0 < int(name) <= len(ROMAN_NUMERALS):
        return ("year", int(name)) if abs(int(name)) < 10_000 else None
    date = _parse_century(name, is_marked=True) or parse_date(name)
    return ("year", date.first) if date else None


def _simplify(text: str) -> str:
    return re.sub(r"[\[\]()]", "", re.sub(r"[–—−‐]", "-", text.lower())).strip().lstrip("*? ").rstrip()


def _parse_single_date(text: str) -> Date | None:
    if match := _ERA.fullmatch(text):
        return _parse_with_era(match[3] or match[4], is_before_era=bool(match[1] or match[5]))
    if match := _GROUPED_YEAR.fullmatch(text):
        text = match[1] + match[2]
    unknown_digits = _UNKNOWN_DIGITS.fullmatch(text)
    if unknown_digits and (unknown_digits[3] or 10 <= int(text[:2]) <= 20):
        unit = 10 if unknown_digits[1] else 100
        first = unit * int(unknown_digits[1] or unknown_digits[2] or unknown_digits[3])
        return Date(first, first + unit - 1, ancient_year=int(text[:3]) if text[3:] == "?" and unit == 10 else None)
    if (match := _CENTURY_PART.fullmatch(text)) and (century := _parse_century(match[2], is_marked=True)):
        first_offset, last_offset = _PART_OFFSETS[match[1]]
        return Date(century.first + first_offset, century.first + last_offset)
    if date := _parse_century(text, is_marked=False):
        return date
    if (
        match := _YEAR.fullmatch(text)
        or _YEAR_FIRST.fullmatch(text)
        or _COMPACT.fullmatch(text)
        or _YEAR_LAST.fullmatch(text)
    ):
        return Date(int(match[1]), int(match[1]), is_abbreviated=match[1].isdigit() and len(match[1]) <= 2)
    if match := _DECADE.fullmatch(text):
        first = int(match[1])
        return Date(first, first + (9 if first % 100 else 99))
    return None


def _parse_with_era(text: str, *, is_before_era: bool) -> Date | None:
    """The era may follow a whole span, as in "430-420 BC"."""
    numbers = re.fullmatch(rf"{_QUALIFIER}(\d{{1,4}})\??(?:\s*[-/]\s*(\d{{1,4}})\??)?", text)
    if numbers:
        first, last = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
    elif century := _parse_century(text, is_marked=True):
        first, last = century.first + is_before_era, century.last + is_before_era
    else:
        return None
    return Date(-last, -first) if is_before_era else Date(first, last)


def _parse_century(text: str, *, is_marked: bool) -> Date | None:
    """Parse "16th c." or "s. XVI". A bare number or ordinal is accepted only if the context `is_marked` as a period."""
    match = _CENTURY.fullmatch(text.removesuffix("?"))
    if not match:
        return None
    prefix, numeral, _, suffix = match.groups()
    if not numeral.isdigit():
        century = ROMAN_NUMERALS.index(numeral) + 1 if numeral in ROMAN_NUMERALS else 0
    else:
        has_century_word = suffix or (prefix and prefix.strip(" ._-") != "c")  # "c. 16" may be circa
        century = int(numeral) if is_marked or has_century_word else 0
    return Date(100 * century - 100, 100 * century - 1) if 1 <= century <= len(ROMAN_NUMERALS) else None


def _parse_span(text: str) -> Date | None:
    for separator in _SPAN_SEPARATOR.finditer(text):
        start = _parse_single_date(text[: separator.start()])
        end = _parse_single_date(text[separator.end() :])
        if not start or not end:
            continue
        last = end.last
        if end.is_abbreviated and start.first >= 100:  # 1640-60
            last += start.first - start.first % 100
        if start.first <= last:
            return Date(start.first, last, is_abbreviated=start.is_abbreviated and end.is_abbreviated)
    return None
