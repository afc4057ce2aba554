"""The style that all figures share, and their output files.

Figures are created without pyplot, so they need no display and change no global state.
"""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from collodrift._fonts import add_fallback_fonts
from collodrift._typing import PathLike
from collodrift.io.atomic import check_figure_path, write_atomically
from collodrift.io.terminal import escape_controls, format_year

# Okabe and Ito's colour-blind-safe palette, extended to ten. Markers and line styles separate series in greyscale.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31", "#6A3D9A", "#7F7F7F")
MARKERS = "os^DvPX*<>"
LINE_STYLES = ("-", "--", ":", "-.")
DARK_GRAY = "#555555"
LIGHT_GRAY = "#DDDDDD"


class NotebookFigure(Figure):
    """A figure that a notebook displays even if pyplot was never imported, and that finds fonts for any script."""

    def draw(self, renderer: RendererBase) -> None:
        add_fallback_fonts(self)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=120)
        return image.getvalue()


def create_subplots(
    row_count: int, column_count: int, size: tuple[float, float], *, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """Create a figure of `size` inches with a grid of styled axes."""
    figure = NotebookFigure(size, layout="constrained")
    axes_list = list(figure.subplots(row_count, column_count, squeeze=False, sharey=sharey).flat)
    for axes in axes_list:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8.5, color=DARK_GRAY)
        axes.set_axisbelow(True)
    return figure, axes_list


def get_axes(ax: Axes | None, size: tuple[float, float]) -> tuple[Figure, Axes]:
    """Return the caller's axes with their figure, or a new figure of `size` inches if `ax` is None."""
    if ax is not None:
        return cast(Figure, ax.get_figure(root=True)), ax
    figure, (axes,) = create_subplots(1, 1, size)
    return figure, axes


def escape_label(text: object) -> str:
    """Escape text so that matplotlib does not parse it as mathematics."""
    return escape_controls(str(text)).replace("$", r"\$")


def set_labels(axes: Axes, title: str, x_label: str = "", y_label: str = "") -> None:
    """Set the title and the axis labels."""
    axes.set_title(escape_label(title), loc="left", fontsize=10.5)
    axes.set_xlabel(escape_label(x_label), fontsize=9)
    axes.set_ylabel(escape_label(y_label), fontsize=9)


def add_legend(
    parent: Axes | Figure, handles: Sequence[Any], labels: Sequence[object], *, italic: bool = False, **layout: Any
) -> None:
    """Add a frameless legend. `layout` is passed to matplotlib."""
    # matplotlib omits labels that start with an underscore, hence the leading space.
    escaped_labels = [" " + escape_label(label) for label in labels]
    font = {"size": 9, "style": "italic" if italic else "normal"}
    parent.legend(handles, escaped_labels, frameon=False, prop=font, **layout)


def set_period_ticks(axes: Axes, periods: Sequence[str], positions: Sequence[float] | None = None) -> None:
    """Label the x axis with at most twelve periods, at `positions` or at their indices."""
    indices = range(0, len(periods), -(-len(periods) // 12))
    is_crowded = sum(len(periods[index]) + 2 for index in indices) > 60
    rotation: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
    ticks = [positions[index] for index in indices] if positions else indices
    axes.set_xticks(ticks, [escape_label(periods[index]) for index in indices], rotation_mode="anchor", **rotation)


def set_year_ticks(axes: Axes) -> None:
    """Label the x axis with round years."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(lambda year, _position: format_year(year))


def render_figure(figure: Figure, figure_format: str) -> bytes:
    """Return the content of a PNG, SVG or PDF file. Text stays editable in SVG and PDF."""
    image = io.BytesIO()  # matplotlib's backends do not all raise OSError on a full disk
    with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.simplefilter("once")  # a missing glyph warns at every draw
        figure.savefig(image, format=figure_format, dpi=300)
    return image.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write PNG, SVG or PDF according to the suffix of `path`."""
    check_figure_path(path)
    content = render_figure(figure, Path(path).suffix[1:].lower())
    with write_atomically(path) as (temporary_path,):
        temporary_path.write_bytes(content)
