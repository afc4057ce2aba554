"""Draw the trends of pairs, the collocates of a base, the spread of a family, and two parts of a corpus."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from collodrift._arrays import FloatArray, IntArray, safe_divide
from collodrift._figures import (
    COLORS,
    DARK_GRAY,
    LIGHT_GRAY,
    LINE_STYLES,
    MARKERS,
    add_legend,
    create_subplots,
    escape_label,
    get_axes,
    set_labels,
)
from collodrift._fonts import add_fallback_fonts
from collodrift.plotting.time_axis import TimeAxis
from collodrift.sampling.rates import Rates

HATCHES = ("", "//", "", "..", "", "\\\\", "", "xx", "", "--")
RATE_LABEL = "per million words, with 90% interval"
MAX_SERIES_PER_PANEL = 5
PANEL_COLUMN_COUNT = 2
MAX_MARKED_PERIODS = 40
MAX_LABELED_PERIODS = 16
SWITCH_COLORS = LinearSegmentedColormap.from_list("switch", ["#F5C06A", "#8FA9A8", "#00456E"])  # light to dark


def draw_trend(labels: Sequence[str], time_axis: TimeAxis, rates: Rates, ax: Axes | None) -> Figure:
    """Draw a line with intervals for each row of `rates`. In a new figure, many series get a panel each."""
    if ax is None and len(labels) > MAX_SERIES_PER_PANEL:
        return _draw_trend_panels(labels, time_axis, rates)
    figure, axes = get_axes(ax, (6, 3.6))
    shift = min(0.08, 0.4 / len(labels)) * time_axis.gaps  # keeps the intervals from covering each other
    handles = [
        _draw_series(axes, time_axis.positions + shift * (index - (len(labels) - 1) / 2), rates, index)
        for index in range(len(labels))
    ]
    _format_rate_axes(axes, time_axis, rates.rate, rates.high)
    set_labels(axes, "", time_axis.label, RATE_LABEL)
    _add_series_legend(figure, ax, handles, labels, italic=True)
    add_fallback_fonts(axes)
    return figure


def _draw_trend_panels(labels: Sequence[str], time_axis: TimeAxis, rates: Rates) -> Figure:
    row_count = -(-len(labels) // PANEL_COLUMN_COUNT)
    figure, panels = create_subplots(row_count, PANEL_COLUMN_COUNT, (6.6, 0.5 + 1.35 * row_count))
    for index, (axes, label) in enumerate(zip(panels, labels, strict=False)):
        _draw_series(axes, time_axis.positions, rates, index)
        _format_rate_axes(axes, time_axis, rates.rate[index], rates.high[index])
        if time_axis.is_dated:
            axes.locator_params("x", nbins=5)
        axes.set_title(escape_label(label), loc="left", fontsize=9, style="italic")
    for axes in panels[len(labels) :]:
        axes.remove()
    figure.supxlabel(time_axis.label, fontsize=9)
    figure.supylabel(f"{RATE_LABEL} (the scales differ)", fontsize=9)
    return figure


def _draw_series(axes: Axes, x: FloatArray, rates: Rates, index: int) -> Line2D:
    color = COLORS[index % len(COLORS)]
    marker = MARKERS[index % len(MARKERS)] if len(x) <= MAX_MARKED_PERIODS else ""
    line_style = LINE_STYLES[index % len(LINE_STYLES)]
    axes.vlines(x, rates.low[index], rates.high[index], color, alpha=0.45, lw=1.5)
    return axes.plot(x, rates.rate[index], color=color, marker=marker, ms=4.5, ls=line_style, clip_on=False)[0]


def _add_series_legend(
    figure: Figure, ax: Axes | None, handles: Sequence[Artist], labels: Sequence[str], *, italic: bool
) -> None:
    """Put the legend above a new figure, and inside the caller's axes."""
    if ax is None:
        add_legend(figure, handles, labels, loc="outside upper center", ncols=2, italic=italic)
    else:
        add_legend(ax, handles, labels, loc="best", italic=italic)


def _format_rate_axes(axes: Axes, time_axis: TimeAxis, rate: FloatArray, high: FloatArray) -> None:
    axes.set_ylim(0, min(1.03 * high.max(), 2 * rate.max()))  # a small period has a very wide interval
    axes.grid(axis="y", color=LIGHT_GRAY, lw=0.6)
    time_axis.set_ticks(axes)


def draw_shares(
    base: str, labels: Sequence[str], time_axis: TimeAxis, frequencies: IntArray, totals: IntArray, ax: Axes | None
) -> Figure:
    """Draw a stacked bar for each period, from collocates × periods `frequencies` and the base's `totals`."""
    figure, axes = get_axes(ax, (6.4, 3.6))
    shares = 100 * safe_divide(np.vstack([frequencies, totals - frequencies.sum(axis=0)]), totals)
    styles = [(COLORS[index % len(COLORS)], HATCHES[index % len(HATCHES)]) for index in range(len(labels))]
    styles.append((LIGHT_GRAY, ""))
    x = time_axis.positions
    line_width = 0.5 if len(x) <= MAX_MARKED_PERIODS else 0
    handles = [
        axes.bar(
            x, share, 0.86 * time_axis.gaps, bottom=bottom, color=color, hatch=hatch, edgecolor="white", lw=line_width
        )
        for share, bottom, (color, hatch) in zip(shares, shares.cumsum(axis=0) - shares, styles, strict=True)
    ]
    x_label = time_axis.label
    if len(x) <= MAX_LABELED_PERIODS:
        x_label += "; the number of tokens is above each bar"
        for position, total in zip(x, totals, strict=True):
            axes.text(position, 101, f"{total:,}", ha="center", va="bottom", size=7.5, color=DARK_GRAY)
    axes.set_ylim(0, 108)
    axes.spines["left"].set_bounds(0, 100)
    axes.yaxis.set_major_formatter(PercentFormatter())
    time_axis.set_ticks(axes)
    set_labels(axes, f"The collocates of “{base}”", x_label, "share of the base")
    add_legend(
        axes, handles[::-1], [*labels, "(others)"][::-1], loc="center left", bbox_to_anchor=(1, 0.5), italic=True
    )
    add_fallback_fonts(axes)
    return figure


def draw_family(
    collocates: Sequence[str],
    bases: Sequence[str],
    time_axis: TimeAxis,
    old: IntArray,
    new: IntArray,
    ax: Axes | None,
) -> Figure:
    """Draw a dot for each base and period, from the bases × periods frequencies of the `old` and `new` collocate."""
    figure, axes = get_axes(ax, (6, 1.5 + 0.19 * max(len(bases), 6)))
    totals = old + new
    rows, columns = np.nonzero(totals)
    areas = 10 + 110 * np.sqrt(totals[rows, columns] / totals.max())
    shares = 100 * new[rows, columns] / totals[rows, columns]
    dots = axes.scatter(
        time_axis.positions[columns], rows, areas, shares, cmap=SWITCH_COLORS, vmin=0, vmax=100, lw=0, clip_on=False
    )
    axes.set_yticks(range(len(bases)), map(escape_label, bases), style="italic")
    axes.set_ylim(len(bases) - 0.4, -0.6)
    axes.grid(axis="y", color=LIGHT_GRAY, lw=0.5)
    time_axis.set_ticks(axes)
    title = f"“{collocates[0]}” → “{collocates[1]}”, in the order of switching"
    set_labels(axes, title, f"{time_axis.label}; a larger dot is more tokens")
    colorbar = figure.colorbar(dots, ax=axes, shrink=min(1, 14 / len(bases)), aspect=18, format=PercentFormatter())
    colorbar.set_label(escape_label(f"share of “{collocates[1]}”"), size=9)
    colorbar.ax.tick_params(labelsize=8)
    add_fallback_fonts(axes)
    return figure


def draw_diff(rows: pl.DataFrame, first: str, second: str, ax: Axes | None) -> Figure:
    """Draw both rates for each row of `diff`, named by its column `label`."""
    figure, axes = get_axes(ax, (6, 1.3 + 0.2 * len(rows)))
    y = np.arange(len(rows))
    rates = rows.select("per_million_first", "per_million_second").to_numpy().T
    axes.hlines(y, rates.min(axis=0), rates.max(axis=0), LIGHT_GRAY, lw=2)
    handles = [
        axes.scatter(rate, y, 24, COLORS[index], marker=MARKERS[index], zorder=3, clip_on=False)
        for index, rate in enumerate(rates)
    ]
    axes.axhline(len(rows.filter(pl.col("log_likelihood") > 0)) - 0.5, color=DARK_GRAY, lw=0.5)
    axes.set_yticks(y, map(escape_label, rows["label"]), style="italic")
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(-0.015 * rates.max(), None))
    set_labels(axes, "", "per million words")
    _add_series_legend(figure, ax, handles, (first, second), italic=False)
    add_fallback_fonts(axes)
    return figure
