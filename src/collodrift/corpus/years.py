"""Determine the year of each document from its fields and its file name."""

from collections.abc import Sequence
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.corpus.dates import Date, find_date_in_name, is_unknown_date, parse_date
from collodrift.corpus.documents import Corpus, Document
from collodrift.corpus.fields import Fields
from collodrift.corpus.name_patterns import read_first_ids, suggest_pattern
from collodrift.exceptions import PeriodError

TABLE_ORIGIN = "the metadata's dates"
COMMENT_ORIGIN = "date comments"
NAME_ORIGIN = "years in file names"
ID_ORIGIN = "years in document or sentence ids"
DATE_EXAMPLES = "1650, 1650-03-02, c. 1650, 1640-1660, 17th c. or 350 BC"
MAX_INSPECTED_TEXTS = 1000
MAX_INSPECTED_FILES = 5
ANCIENT_LIMIT = 1000  # a corpus with a year below this may also have years of one, two or three digits


class Dating(NamedTuple):
    """Each document's year, and where the years came from."""

    years: Sequence[int | None]
    texts: Sequence[str | None]  # the dates as they were written
    origin: str
    has_table_dates: bool  # a metadata table has a column `year` or `date`
    problems: dict[int, str]  # by document index, why a written date gave no year


def get_date_text(fields: Fields) -> str | None:
    return fields.get("year") or fields.get("date")


def assign_years(corpus: Corpus) -> Dating:
    """Prefer `year` and `date` fields. Other date keys precede file names, unless every file name has a year."""
    documents = corpus.documents
    name_dates = list(map(find_date_in_name, corpus.source_stems))
    has_dated_names = all(name_dates[document.source_index] for document in documents)

    def find_date(document: Document) -> tuple[str | None, str]:
        if not (document.table_fields or document.name_fields or document.comment_fields):
            return name_dates[document.source_index], NAME_ORIGIN
        if text := get_date_text(document.table_fields):
            return text, TABLE_ORIGIN
        if text := get_date_text(document.name_fields):
            return text, NAME_ORIGIN if text in corpus.sources[document.source_index].path else ID_ORIGIN
        if text := get_date_text(document.comment_fields):
            return text, COMMENT_ORIGIN
        if text := document.table_fields.get("other_date"):
            return text, TABLE_ORIGIN
        if not has_dated_names and (text := document.get_field("other_date")):
            return text, COMMENT_ORIGIN
        return name_dates[document.source_index], NAME_ORIGIN

    texts, origins = zip(*map(find_date, documents), strict=True) if documents else ((), ())
    year_by_text, problem_by_text = _resolve_dates(set(texts) - {None})
    return Dating(
        [year_by_text.get(text) for text in texts],
        texts,
        next((origin for origin in (TABLE_ORIGIN, COMMENT_ORIGIN, ID_ORIGIN) if origin in origins), NAME_ORIGIN),
        any(get_date_text(document.table_fields) for document in documents if document.table_fields),
        {index: problem_by_text[text] for index, text in enumerate(texts) if text in problem_by_text},
    )


def describe_date_sources(corpus: Corpus) -> str:
    """Explain how to date a corpus, and list the fields whose values look like dates."""
    advice = (
        "give periods as subdirectories, as `# year = 1650` comments, as years that start the file names, "
        f"or with {format_option('metadata')}"
    )
    examples: dict[str, str] = {}
    for document in corpus.documents[:MAX_INSPECTED_TEXTS]:
        for name, value in document.fields.items():
            if name not in ("year", "date", "other_date") and (date := parse_date(value)) and not date.is_abbreviated:
                examples.setdefault(name, value)
    if not examples:
        return _describe_dated_names(corpus) + advice
    listing = ", ".join(f"{name} = {value}" for name, value in examples.items())
    option = format_option("field", f"year={next(iter(examples))}")
    return f"these fields look like dates: {listing}. Choose one, as in {option}, or {advice}"


def _describe_dated_names(corpus: Corpus) -> str:
    """Suggest a name pattern if the document ids, the file names or the sentence ids contain years."""
    documents = corpus.documents[:MAX_INSPECTED_TEXTS]
    undated_stems = [stem for stem in corpus.source_stems[:MAX_INSPECTED_TEXTS] if not find_date_in_name(stem)]
    names_by_kind = {
        "document id": [document.id for document in documents],
        "file name": undated_stems,
        "sentence id": [read_first_ids(source)[1] for source in corpus.sources[:MAX_INSPECTED_FILES]],
    }
    for kind, names in names_by_kind.items():
        if suggestion := suggest_pattern(names):
            option = format_option("name_pattern", suggestion[0])
            return f"the {kind} {suggestion[1]} seems to contain a year. Read it with {option}, or "
    return ""


def require_years(corpus: Corpus, dating: Dating) -> list[int]:
    """Return the years, or raise `PeriodError` for the first document without one."""
    years = [year for year in dating.years if year is not None]
    if len(years) == len(dating.years):
        return years
    index = dating.years.index(None)
    notes = "".join(f"; {note}" for note in corpus.notes)
    raise PeriodError(
        f"{corpus.format_location(corpus.documents[index])}: {dating.problems.get(index, 'no date')}, and "
        f"{len(dating.years) - len(years):,} of {len(dating.years):,} texts have no year; "
        f"{describe_date_sources(corpus)}, or count without periods with {format_option('pool', True)}{notes}"
    )


def _resolve_dates(texts: set[str]) -> tuple[dict[str | None, int], dict[str | None, str]]:
    """Return the year of each date, or its problem. Short forms are interpreted by the other dates of the corpus."""
    dates: dict[str, Date] = {text: date for text in texts if (date := parse_date(text))}
    certain_years = [date.year for date in dates.values() if not date.is_abbreviated and date.ancient_year is None]
    has_ancient_years = any(year < ANCIENT_LIMIT for year in certain_years)
    has_modern_years = any(year >= ANCIENT_LIMIT for year in certain_years)
    years: dict[str | None, int] = {}
    problems: dict[str | None, str] = {}
    for text in texts:
        date = dates.get(text)
        if date is None:
            is_unknown = is_unknown_date(text)
            problems[text] = f"the date {text!r} " + ("means unknown" if is_unknown else f"is not like {DATE_EXAMPLES}")
        elif date.is_abbreviated and not has_ancient_years:
            problems[text] = f"the date {text!r} is ambiguous (write four digits, AD 16 or 16th c.)"
        elif date.ancient_year is None or not has_ancient_years:
            years[text] = date.year
        elif has_modern_years and min(certain_years) < date.ancient_year + 300:
            problems[text] = f"the date {text!r} is ambiguous (write c. {date.ancient_year} or {date.first}s)"
        else:
            years[text] = date.year if has_modern_years else date.ancient_year
    return years, problems
