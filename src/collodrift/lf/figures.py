"""The three figures of Espinosa-Anke et al. (2021)."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collodrift._arrays import safe_divide
from collodrift._figures import COLORS, MARKERS, add_legend, create_subplots, escape_label, get_axes, set_labels
from collodrift.exceptions import OptionError

AxesLike = Axes | Sequence[Axes]
HISTOGRAM_EDGES = np.linspace(-0.2, 1.0001, 25)
HISTOGRAM_STYLES = {
    "masked": {"fill": True, "color": COLORS[0], "alpha": 0.45, "linewidth": 0},
    "conditioned": {"fill": False, "color": COLORS[1], "linewidth": 1.5},
}


def plot_similarities(rows: pl.DataFrame, functions: Sequence[str], ax: AxesLike | None) -> Figure:
    """Draw a panel for each function, with histograms of the cosine between collocate and first prediction."""
    if ax is None:
        figure, panels = create_subplots(1, len(functions), (max(2.5 * len(functions), 4), 2.8), sharey=True)
    else:
        figure, panels = _get_panels(ax, len(functions), "function")
    for axes, name in zip(panels, functions, strict=True):
        function_rows = rows.filter(lf=name)
        handles = []
        for setting, style in HISTOGRAM_STYLES.items():
            cosines = function_rows[f"{setting}_similarity"].to_numpy().clip(HISTOGRAM_EDGES[0], 1)
            counts, _ = np.histogram(cosines, HISTOGRAM_EDGES)
            handles.append(axes.stairs(100 * counts / len(function_rows), HISTOGRAM_EDGES, **style))  # type: ignore[arg-type]
        y_label = "% of first predictions" if axes is panels[0] else ""
        set_labels(axes, f"{name} ({len(function_rows):,} rows)", "cosine with the collocate", y_label)
    add_legend(panels[0], handles, list(HISTOGRAM_STYLES), loc="upper left")
    return figure


def plot_confusion_matrix(confusions: pl.DataFrame, ax: Axes | None) -> Figure:
    """Draw the confusion matrix of all runs, normalized by row."""
    names, codes = np.unique([confusions["lf"], confusions["predicted"]], return_inverse=True)
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, tuple(codes.reshape(2, -1)), confusions["rows"].to_numpy())
    percentages = 100 * safe_divide(counts, counts.sum(axis=1, keepdims=True))
    size = max(0.33 * len(names) + 1.6, 4)
    figure, axes = get_axes(ax, (size, size))
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100)
    for row, column in zip(*np.nonzero(percentages >= 0.5), strict=True):
        value = percentages[row, column]
        color = "white" if value > 55 else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=7.5, color=color)
    tick_labels = list(map(escape_label, names))
    axes.set_xticks(range(len(names)), tick_labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), tick_labels)
    axes.spines[:].set_visible(False)
    set_labels(axes, "Per cent of each function's rows", "predicted", "true")
    return figure


def plot_projections(points: pl.DataFrame, ax: AxesLike | None) -> Figure:
    """Draw a scatter plot for each layer."""
    layers = points.partition_by("layer")
    if ax is None:
        column_count = min(len(layers), 2)
        row_count = math.ceil(len(layers) / column_count)
        figure, panels = create_subplots(row_count, column_count, (3.3 * column_count, 2.9 * row_count + 0.3))
        for unused_axes in panels[len(layers) :]:
            unused_axes.remove()
    else:
        figure, panels = _get_panels(ax, len(layers), "layer")
    names = points["lf"].value_counts().sort("count", "lf", descending=[True, False])["lf"].to_list()
    for axes, layer_points in zip(panels, layers, strict=False):
        handles = []
        for index, name in enumerate(names):
            x, y = layer_points.filter(lf=name).select("x", "y")
            color = COLORS[index % len(COLORS)]
            handles.append(axes.scatter(x, y, 9, color, marker=MARKERS[index % len(MARKERS)], alpha=0.5, linewidth=0))
        layer = layer_points["layer"][0]
        set_labels(axes, f"layer {layer}" if layer else "embeddings", "first component", "second component")
        axes.set(xticks=[], yticks=[])
    if ax is None:
        add_legend(figure, handles, names, loc="outside upper center", ncols=4, markerscale=2)
    else:
        add_legend(panels[0], handles, names, markerscale=2)
    return figure


def _get_panels(ax: AxesLike, panel_count: int, panel_name: str) -> tuple[Figure, list[Axes]]:
    panels = list(np.asarray(ax, object).flat)
    if len(panels) != panel_count:
        raise OptionError(f"ax must contain {panel_count} axes, one for each {panel_name}; got {len(panels)}")
    return cast(Figure, panels[0].get_figure(root=True)), panels
