"""Position the periods on the time axis of the page's charts."""

from bisect import bisect_right
from typing import Literal, NamedTuple

from collodrift.corpus.dates import ROMAN_NUMERALS
from collodrift.counting.data import CountData

MIN_CENTURY_AGREEMENT = 0.75  # the share of the dated texts that lie in the century that their period is named after


class TimeAxis(NamedTuple):
    """The range `[start, stop)` of each period: in years, or in indices if `kind` is "names"."""

    kind: Literal["years", "centuries", "names"]
    starts: list[int]
    stops: list[int]


def build_time_axis(counts: CountData) -> TimeAxis:
    """Use years where the periods are spans of years or centuries, so that a span without texts keeps its width."""
    timeline = counts.timeline
    dated_texts = [
        (period, year)
        for period, year in zip(timeline.period_index.tolist(), timeline.years, strict=True)
        if year is not None
    ]
    year_by_period = [year for _, year in sorted(dict(dated_texts).items())]
    if timeline.width:
        starts = [year - year % timeline.width for year in year_by_period]
        return TimeAxis("years", starts, [start + timeline.width for start in starts])
    if counts.grouping.period_breaks:
        years = [year for _, year in dated_texts]
        breaks = sorted({year for year in counts.grouping.period_breaks if min(years) < year <= max(years)})
        edges = [min(years), *breaks, max(years) + 1]
        positions = [bisect_right(edges, year) for year in year_by_period]
        return TimeAxis("years", [edges[index - 1] for index in positions], [edges[index] for index in positions])
    starts = [100 * _parse_century(name) - 100 for name in timeline.names]
    agreeing_count = sum(0 <= year - starts[period] <= 100 for period, year in dated_texts)
    is_increasing = starts == sorted(set(starts)) and starts[0] >= 0
    if is_increasing and agreeing_count > MIN_CENTURY_AGREEMENT * len(dated_texts):
        return TimeAxis("centuries", starts, [start + 100 for start in starts])
    return TimeAxis("names", list(range(len(timeline))), list(range(1, len(timeline) + 1)))


def _parse_century(name: str) -> int:
    """Return the number that an Arabic or Roman numeral denotes, or 0."""
    if name.lower() in ROMAN_NUMERALS:
        return ROMAN_NUMERALS.index(name.lower()) + 1
    return int(name) if name.isdecimal() else 0
