"""Select documents by conditions such as `genre=letter` and `year=1500..1699`."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np

from collodrift._arrays import BoolArray
from collodrift._options import format_option
from collodrift.corpus.documents import Corpus
from collodrift.corpus.fields import parse_condition
from collodrift.corpus.metadata import normalize_value
from collodrift.corpus.periods import Periods
from collodrift.corpus.years import assign_years
from collodrift.exceptions import OptionError
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_name

RANGE_PATTERN = re.compile(r"(-?\d+)?\s*\.\.\s*(-?\d+)?")


def get_field_values(corpus: Corpus, name: str, get_periods: Callable[[], Periods]) -> list[str | None]:
    """Return each document's case-folded value of a field. `year` and `period` are the assigned ones."""
    name = normalize_name(name)
    if name == "period":
        periods = get_periods()
        return [periods.names[index].casefold() for index in periods.period_index.tolist()]
    if name in corpus.varying_fields:
        raise OptionError(
            f"the field {name!r} changes between the sentences of a text, and these counts were not divided by it; "
            f"give the corpus itself with {format_option('where')}, {format_option('unit')} or "
            f"{format_option('stratify')}"
        )
    if name == "year":
        values = [None if year is None else str(year) for year in assign_years(corpus).years]
    else:
        values = [document.get_field(name) for document in corpus.documents]
    if not any(values):
        known_names = format_list(sorted({"period", *corpus.list_field_names()}), limit=30)
        raise OptionError(
            f"no text has the field {name!r}; there are {known_names}, and {format_option('metadata')} adds others"
        )
    return [value and value.casefold() for value in values]


def match_conditions(corpus: Corpus, conditions: Sequence[str], get_periods: Callable[[], Periods]) -> BoolArray:
    """Return which documents satisfy the conditions. Values of one field are alternatives; all fields must match."""
    choices_by_field: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for condition in map(parse_condition, conditions):
        choices_by_field[condition.name, condition.is_negated].append(normalize_value(condition.value).casefold())
    keep_mask = np.ones(len(corpus.documents), bool)
    for (name, is_negated), choices in choices_by_field.items():
        values = get_field_values(corpus, name, get_periods)
        distinct_values = {value for value in values if value}
        for choice in choices:
            if not any(_matches_any(value, [choice]) for value in distinct_values):
                examples = format_list(sorted(distinct_values), "; ", limit=15)
                raise OptionError(f"no text has {name}={choice}; the values are: {examples}")
        matching_values = {value for value in distinct_values if _matches_any(value, choices)}
        keep_mask &= np.array([value in matching_values for value in values]) != is_negated
    if not keep_mask.any():
        raise OptionError(f"no text satisfies all of {', '.join(conditions)}")
    return keep_mask


def _matches_any(value: str, choices: Collection[str]) -> bool:
    if value in choices:
        return True
    ranges = filter(None, map(RANGE_PATTERN.fullmatch, choices)) if re.fullmatch(r"-?\d+", value) else ()
    return any(int(bounds[1] or value) <= int(value) <= int(bounds[2] or value) for bounds in ranges)
