"""Place periods on an axis of years, so that a gap in a corpus is a gap in the figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from collodrift._arrays import FloatArray, safe_divide
from collodrift._figures import set_period_ticks, set_year_ticks
from collodrift.corpus.dates import parse_date, rank_period_name
from collodrift.counting.data import CountData


@dataclass(frozen=True)
class TimeAxis:
    """The position of each period: its mean year if `is_dated`. Otherwise the ticks are the names of the periods."""

    periods: Sequence[str]
    positions: FloatArray
    is_dated: bool

    @classmethod
    def from_counts(cls, counts: CountData) -> Self:
        """Place a period at the mean year of its dated words or, if one has none, at the date that its name gives."""
        timeline = counts.timeline
        weights = counts.word_counts * np.array([year is not None for year in timeline.years])
        period_weights = np.bincount(timeline.period_index, weights)
        year_sums = np.bincount(timeline.period_index, weights * np.array([year or 0 for year in timeline.years]))
        mean_years = np.where(period_weights > 0, safe_divide(year_sums, period_weights), np.nan)
        if len(mean_years) > 1 and (np.diff(mean_years) > 0).all():
            return cls(counts.periods, mean_years, is_dated=True)
        named_positions = np.array(list(map(_locate_name, counts.periods)))
        if len(named_positions) > 1 and (np.diff(named_positions) > 0).all():
            return cls(counts.periods, named_positions, is_dated=False)
        return cls(counts.periods, np.arange(len(counts.periods), dtype=float), is_dated=False)

    @property
    def label(self) -> str:
        return "year" if self.is_dated else "period"

    @property
    def gaps(self) -> FloatArray:
        """The distance from each period to its nearest neighbour, at most the median of those distances."""
        if len(self.positions) == 1:
            return np.ones(1)
        differences = np.diff(self.positions, prepend=-np.inf, append=np.inf)
        gaps = np.minimum(differences[:-1], differences[1:])
        return gaps.clip(max=np.median(gaps))

    def set_ticks(self, axes: Axes) -> None:
        """Set the limits and the ticks of the x axis."""
        axes.set_xlim(self.positions[0] - self.gaps[0] / 2, self.positions[-1] + self.gaps[-1] / 2)
        if self.is_dated:
            set_year_ticks(axes)
        else:
            set_period_ticks(axes, self.periods, self.positions.tolist())


def _locate_name(name: str) -> float:
    """Return the middle of the span that a name gives, or NaN if it gives none."""
    scale, start = rank_period_name(name) or (None, np.nan)
    date = parse_date(name)
    return float(date.year if scale == "year" and date and date.first == start else start)
