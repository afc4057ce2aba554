"""The figures of `fit_variation`. They have no colour and no title, as journals ask."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from collodrift._figures import (
    DARK_GRAY,
    LIGHT_GRAY,
    add_legend,
    create_subplots,
    escape_label,
    get_axes,
    set_labels,
    set_year_ticks,
)
from collodrift.io.terminal import format_year
from collodrift.variation.curve_layout import (
    FIGURE_WIDTH,
    PANEL_HEIGHT,
    SHARE_LIMITS,
    SHARE_TICKS,
    X_LABEL,
    Y_LABEL,
    CurveLayout,
    Panel,
    add_margins,
    get_year_limits,
)
from collodrift.variation.formatting import format_level, has_midpoint
from collodrift.variation.periodization import MergeTree

POINTS_PER_INCH = 72
MAX_BASE_COUNT = 40
MAX_VECTOR_POINTS = 5000
TEXT_FILL = DARK_GRAY + "33"


def draw_curves(layouts: Sequence[CurveLayout], ax: Axes | None) -> Figure:
    """Draw the panels one below the other."""
    figure, axes_list = _get_panel_axes(ax, len(layouts), PANEL_HEIGHT)
    for axes, layout in zip(axes_list, layouts, strict=True):
        frame_style: dict[str, Any] = {
            "facecolor": "none",
            "edgecolor": DARK_GRAY,
            "fancybox": False,
            "framealpha": None,
        }
        legend = _draw_fit(axes, layout) | _draw_texts(axes, layout)
        add_legend(axes, list(legend.values()), list(legend), loc=layout.legend_corner, labelspacing=0.7, **frame_style)
        if legend_box := axes.get_legend():  # without a frame, its circles would pass for texts
            legend_box.set_frame_on(True)
            legend_box.get_frame().set(linewidth=0.5)
        set_labels(axes, layout.title, X_LABEL, layout.ratio)
        axes.yaxis.label.set_fontstyle("italic")
        label_style: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center", "fontsize": 9}
        axes.annotate(Y_LABEL, (0, 0.5), (-3, 0), axes.yaxis.label, "offset points", **label_style)
        axes.set(xlim=layout.year_limits, ylim=SHARE_LIMITS, yticks=SHARE_TICKS)
        axes.spines["left"].set_bounds(0, 100)
        set_year_ticks(axes)
    return figure


def _get_panel_axes(ax: Axes | None, panel_count: int, height: float) -> tuple[Figure, list[Axes]]:
    """`height` is that of one panel, in points."""
    size = (FIGURE_WIDTH / POINTS_PER_INCH, panel_count * height / POINTS_PER_INCH)
    return create_subplots(panel_count, 1, size) if ax is None else (get_axes(ax, size)[0], [ax])


def _draw_texts(axes: Axes, layout: CurveLayout) -> dict[str, Any]:
    """Returns the entries of the legend."""
    years, shares, diameters, legend = layout.texts
    is_dense = len(years) > MAX_VECTOR_POINTS
    axes.scatter(
        years, shares, diameters**2, TEXT_FILL, edgecolors=DARK_GRAY, linewidths=0.5, zorder=2, rasterized=is_dense
    )
    style: dict[str, Any] = {"markerfacecolor": TEXT_FILL, "markeredgecolor": DARK_GRAY, "markeredgewidth": 0.5}
    return {label: Line2D([], [], linestyle="", marker="o", markersize=size, **style) for label, size in legend.items()}


def _draw_fit(axes: Axes, layout: CurveLayout) -> dict[str, Any]:
    """Returns the entries of the legend."""
    legend: dict[str, Any] = {}
    if band := layout.band:
        area = axes.fill_between(band.years, band.low, band.high, color=LIGHT_GRAY, linewidth=0, zorder=1)
        legend[band.label] = (area, *axes.plot(band.years, band.shares, color="black", linewidth=1.4, zorder=3))
    if midpoint := layout.midpoint:
        axes.plot([midpoint.low, midpoint.high], [50, 50], color="black", linewidth=0.8, zorder=4)
        (marker,) = axes.plot(midpoint.year, 50, "D", color="black", markerfacecolor="white", markersize=5, zorder=5)
        legend[midpoint.label] = marker
    return legend


def draw_midpoints(panels: Sequence[Panel], level: float, ax: Axes | None) -> Figure:
    """Draw a row for each base that has a midpoint, over the interval of the pooled midpoint."""
    rows_by_panel = [
        sorted([fit for fit in fits[1:].iter_rows(named=True) if has_midpoint(fit)][:MAX_BASE_COUNT], key=_get_midpoint)
        for _, fits in panels
    ]
    figure, axes_list = _get_panel_axes(ax, len(panels), 86 + 14 * max(*map(len, rows_by_panel), 3))
    year_limits = get_year_limits(panels)
    for axes, (contrast, fits), rows in zip(axes_list, panels, rows_by_panel, strict=True):
        pooled_fit = fits.row(0, named=True)
        # A midpoint may lie far outside the years of the data, which then bound the axis.
        span = year_limits[1] - year_limits[0]
        midpoints = np.clip(list(map(_get_midpoint, rows)), year_limits[0] - span / 2, year_limits[1] + span / 2)
        limits = add_margins(np.append(midpoints, year_limits))
        if has_midpoint(pooled_fit):
            band_limits = np.clip([pooled_fit["midpoint_low"], pooled_fit["midpoint_high"]], *limits)
            band = axes.axvspan(*band_limits, color=LIGHT_GRAY, linewidth=0, zorder=0)
            line = axes.axvline(pooled_fit["midpoint"], color=DARK_GRAY, linewidth=0.8, linestyle="--", zorder=1)
            add_legend(axes, [(band, line)], ["All bases"], loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
        positions = np.arange(len(rows))
        lows, highs = (np.clip([fit[name] for fit in rows], *limits) for name in ("midpoint_low", "midpoint_high"))
        axes.hlines(positions, lows, highs, color="black", linewidth=0.9)
        for ends, limit, arrow in ((lows, limits[0], "<"), (highs, limits[1], ">")):
            is_cut = ends == limit
            axes.plot(
                ends[is_cut], positions[is_cut], arrow, color="black", markersize=3.5, clip_on=False, in_layout=False
            )
        axes.plot(list(map(_get_midpoint, rows)), positions, "o", color="black", markersize=4)
        labels = [escape_label(f"{fit['base']} ({fit['old_tokens'] + fit['new_tokens']:,})") for fit in rows]
        axes.set_yticks(positions, labels, style="italic")
        axes.tick_params(axis="y", length=0, pad=6)
        axes.spines["left"].set_visible(False)
        axes.set(xlim=limits, ylim=(max(len(rows), 1) - 0.4, -0.6))
        x_label = f"Midpoint with {format_level(level)} interval (year)"
        set_labels(axes, f"{contrast.old} → {contrast.new}", x_label, "Base (tokens)")
        axes.set_title(axes.get_title("left"), loc="left", fontsize=9, style="italic")
        set_year_ticks(axes)
    return figure


def _get_midpoint(fit: Mapping[str, Any]) -> float:
    return float(fit["midpoint"])


def draw_dendrogram(tree: MergeTree, breaks: Sequence[int], distance: str, ax: Axes | None) -> Figure:
    """Draw each leaf at its year, and each merge at the sum of the distances up to it."""
    figure, (axes,) = _get_panel_axes(ax, 1, PANEL_HEIGHT)
    nodes = [(float(year), 0.0) for year in tree.years]
    brackets = []
    for earlier_node, later_node, height, _ in tree.linkage.tolist():
        earlier = nodes[int(earlier_node)]
        later = nodes[int(later_node)]
        brackets.append([earlier, (earlier[0], height), (later[0], height), later])
        nodes.append(((earlier[0] + later[0]) / 2, height))
    axes.add_collection(LineCollection(brackets, colors="black", linewidths=0.7))
    top = 1.12 * nodes[-1][1] or 1
    for year in breaks:
        position = (year + tree.years[np.searchsorted(tree.years, year) - 1]) / 2  # between the leaves
        axes.axvline(position, color=DARK_GRAY, linewidth=0.7, linestyle="--")
        label_style: dict[str, Any] = {"fontsize": 8.5, "ha": "center", "rotation": 90 if len(breaks) > 3 else 0}
        axes.annotate(format_year(year), (position, top), (0, 3), textcoords="offset points", **label_style)
    axes.set(xlim=add_margins(tree.years.astype(float)), ylim=(0, top))
    set_labels(axes, "", "Year", f"Cumulative distance ({'Ward' if distance == 'ward' else distance.upper()})")
    set_year_ticks(axes)
    return figure
