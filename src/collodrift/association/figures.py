"""Plot the precision–recall curves of an evaluation."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collodrift._figures import COLORS, DARK_GRAY, LIGHT_GRAY, add_legend, create_subplots, get_axes, set_labels
from collodrift.association.gold import get_group_names, partition_by_list
from collodrift.exceptions import OptionError

MAX_CURVES = 6
MAX_PANELS = 12
PANEL_WIDTH = 6.8
PANEL_HEIGHT = 3.4
LINE_STYLES = ("-", "--", "-.", ":")


def plot_precision_recall(curves: pl.DataFrame, measures: pl.DataFrame, ax: Axes | Sequence[Axes] | None) -> Figure:
    """Draw a panel for each candidate list in `measures`. A new figure has at most `MAX_PANELS`."""
    lists = partition_by_list(measures)
    if ax is None:
        lists = lists[:MAX_PANELS]
        figure, axes_list = create_subplots(len(lists), 1, (PANEL_WIDTH, PANEL_HEIGHT * len(lists)))
    else:
        axes_list = list(np.ravel(np.array(ax, dtype=object)))
        if len(axes_list) != len(lists):
            raise OptionError(
                f"ax must have one Axes for each of the {len(lists)} candidate lists; got {len(axes_list)}. "
                "Select lists with relation and period"
            )
        figure, _ = get_axes(axes_list[0], (PANEL_WIDTH, PANEL_HEIGHT))
    for axes, rows in zip(axes_list, lists, strict=True):
        _draw_panel(axes, curves, rows.head(MAX_CURVES))
    return figure


def _draw_panel(axes: Axes, curves: pl.DataFrame, measures: pl.DataFrame) -> None:
    group_names = get_group_names(measures)
    curves = curves.join(measures, on=[*group_names, "measure"], how="semi", nulls_equal=True, maintain_order="left")
    handles = []
    labels = []
    for index, (name, average_precision) in enumerate(measures.select("measure", "average_precision").rows()):
        points = curves.filter(measure=name)
        line_style = LINE_STYLES[index % len(LINE_STYLES)]
        handles += axes.plot(points["recall"], points["precision"], color=COLORS[index], ls=line_style, lw=1.4)
        labels.append(f"{name} ({average_precision:.1f})")
    baseline_precision = 100 * measures["gold"][0] / measures["candidates"][0]
    handles.append(axes.axhline(baseline_precision, color=DARK_GRAY, lw=0.8))
    labels.append(f"random order ({baseline_precision:.1f})")

    axes.set(xlim=(0, 100), ylim=(0, 101))
    axes.grid(color=LIGHT_GRAY, lw=0.5)
    set_labels(axes, ", ".join(measures[name][0] or "" for name in group_names), "recall (%)", "precision (%)")
    add_legend(
        axes, handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), title="average precision", title_fontsize=8.5
    )
