"""Write the curve figure as SVG. Importing and running matplotlib would take longer than the rest of the command."""

import math
import re
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import FloatArray
from collodrift.io.terminal import escape_controls, format_year
from collodrift.variation.curve_layout import (
    FIGURE_WIDTH,
    PANEL_HEIGHT,
    SHARE_LIMITS,
    SHARE_TICKS,
    X_LABEL,
    Y_LABEL,
    CurveLayout,
)

# Lengths are in points.
LEFT = 56
RIGHT = FIGURE_WIDTH - 12
TOP = 4
BOTTOM = PANEL_HEIGHT - 34
TITLE_HEIGHT = 14
FONT_SIZE = 9
CHARACTER_WIDTH = 0.52 * FONT_SIZE
TICK_LENGTH = 3.5
LEGEND_ROW_HEIGHT = 14
LEGEND_SYMBOL_WIDTH = 16
LEGEND_PADDING = 4
MAX_TICK_COUNT = 9
BAND_STYLE = 'fill="#DDDDDD"'
CURVE_STYLE = 'fill="none" stroke="black" stroke-width="1.4"'
LINE_STYLE = 'fill="none" stroke="black" stroke-width="0.8"'
FRAME_STYLE = 'fill="none" stroke="#555555" stroke-width="0.5"'
TEXT_STYLE = 'fill="#555555" fill-opacity="0.2" stroke="#555555" stroke-width="0.5"'
NON_XML_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


def render_curves(layouts: Sequence[CurveLayout]) -> str:
    """Return a document with the panels one below the other."""
    height = PANEL_HEIGHT * len(layouts)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{FIGURE_WIDTH}pt" height="{height}pt" '
        f'viewBox="0 0 {FIGURE_WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}">',
        f'<rect width="{FIGURE_WIDTH}" height="{height}" fill="white"/>',
    ]
    for index, layout in enumerate(layouts):
        lines += [f'<g transform="translate(0 {index * PANEL_HEIGHT})">', *_Panel(layout).iter_elements(), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


class _Panel:
    def __init__(self, layout: CurveLayout) -> None:
        self._layout = layout
        self._top = TOP + (TITLE_HEIGHT if layout.title else 0)

    def iter_elements(self) -> Iterator[str]:
        yield from self._iter_axes()
        yield from self._iter_data()
        yield from self._iter_legend()

    def _to_x(self, years: ArrayLike) -> FloatArray:
        return np.interp(np.atleast_1d(years), self._layout.year_limits, (LEFT, RIGHT))

    def _to_y(self, shares: ArrayLike) -> FloatArray:
        return np.interp(np.atleast_1d(shares), SHARE_LIMITS, (BOTTOM, self._top))

    def _iter_axes(self) -> Iterator[str]:
        years = _choose_ticks(*self._layout.year_limits)
        yield _make_path([LEFT, RIGHT], [BOTTOM, BOTTOM], LINE_STYLE)
        for year, x in zip(years, self._to_x(years), strict=True):
            yield _make_path([x, x], [BOTTOM, BOTTOM + TICK_LENGTH], LINE_STYLE)
            yield _make_text(x, BOTTOM + 14, format_year(year), "middle")
        yield _make_text((LEFT + RIGHT) / 2, BOTTOM + 28, X_LABEL, "middle")
        tick_positions = self._to_y(SHARE_TICKS)
        yield _make_path([LEFT, LEFT], tick_positions[[0, -1]], LINE_STYLE)
        for share, y in zip(SHARE_TICKS, tick_positions, strict=True):
            yield _make_path([LEFT - TICK_LENGTH, LEFT], [y, y], LINE_STYLE)
            yield _make_text(LEFT - 6, y + FONT_SIZE / 3, str(share), "end")
        center = (self._top + BOTTOM) / 2
        font_size = FONT_SIZE * min((BOTTOM - self._top) / (CHARACTER_WIDTH * len(self._layout.ratio)), 1)
        rotation = 'transform="rotate(-90)"'
        yield _make_text(-center, 13, Y_LABEL, "middle", rotation)
        ratio_style = f'{rotation} font-style="italic" font-size="{font_size:.1f}"'
        yield _make_text(-center, 26, self._layout.ratio, "middle", ratio_style)
        if self._layout.title:
            yield _make_text(LEFT, TOP + FONT_SIZE, self._layout.title, "start")

    def _iter_data(self) -> Iterator[str]:
        band = self._layout.band
        if band:
            outline = self._to_y(np.append(band.low, band.high[::-1]))
            yield _make_path(self._to_x(np.append(band.years, band.years[::-1])), outline, BAND_STYLE)
        texts = self._layout.texts
        yield '<g class="texts">'
        yield from map(_make_circle, self._to_x(texts.years), self._to_y(texts.shares), texts.diameters)
        yield "</g>"
        if band and np.isfinite(band.shares).all():
            yield _make_path(self._to_x(band.years), self._to_y(band.shares), f'class="curve" {CURVE_STYLE}')
        if midpoint := self._layout.midpoint:
            yield _make_path(self._to_x([midpoint.low, midpoint.high]), self._to_y([50, 50]), LINE_STYLE)
            yield _make_diamond(self._to_x(midpoint.year)[0], self._to_y(50)[0])

    def _iter_legend(self) -> Iterator[str]:
        layout = self._layout
        half_width = LEGEND_SYMBOL_WIDTH / 2
        symbols = {}  # by label, centered on the origin
        if layout.band:
            rectangle = f'<rect x="{-half_width}" y="-4" width="{LEGEND_SYMBOL_WIDTH}" height="8" {BAND_STYLE}/>'
            symbols[layout.band.label] = rectangle + _make_path([-half_width, half_width], [0, 0], CURVE_STYLE)
        if layout.midpoint:
            symbols[layout.midpoint.label] = _make_diamond(0, 0)
        symbols |= {label: _make_circle(0, 0, diameter) for label, diameter in layout.texts.legend.items()}
        vertical_side, horizontal_side = layout.legend_corner.split()
        label_width = CHARACTER_WIDTH * max(map(len, symbols))
        width = LEGEND_SYMBOL_WIDTH + label_width + 3 * LEGEND_PADDING
        height = LEGEND_ROW_HEIGHT * len(symbols) + 2 * LEGEND_PADDING
        x = LEFT + 2 * LEGEND_PADDING if horizontal_side == "left" else RIGHT - width
        y = self._top + LEGEND_PADDING if vertical_side == "upper" else BOTTOM - LEGEND_PADDING - height
        yield f'<rect x="{x:.2f}" y="{y}" width="{width:.2f}" height="{height}" {FRAME_STYLE}/>'
        x += LEGEND_PADDING + half_width
        y += LEGEND_PADDING + LEGEND_ROW_HEIGHT // 2
        for index, (label, symbol) in enumerate(symbols.items()):
            text = _make_text(half_width + LEGEND_PADDING, FONT_SIZE / 3, label, "start")
            yield f'<g transform="translate({x:.2f} {y + index * LEGEND_ROW_HEIGHT})">{symbol}{text}</g>'


def _choose_ticks(first_year: float, last_year: float) -> list[int]:
    steps = (factor * 10**exponent for exponent in range(20) for factor in (1, 2, 5))
    step = next(step for step in steps if (last_year - first_year) / step < MAX_TICK_COUNT)
    return list(range(math.ceil(first_year / step) * step, math.floor(last_year) + 1, step))


def _make_path(xs: ArrayLike, ys: ArrayLike, style: str) -> str:
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in np.column_stack([xs, ys]).tolist())
    return f'<polyline points="{points}" {style}/>'


def _make_circle(x: float, y: float, diameter: float) -> str:
    return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{diameter / 2:.2f}" {TEXT_STYLE}/>'


def _make_diamond(x: float, y: float) -> str:
    return f'<path d="M{x - 3.5:.2f},{y:.2f} l3.5,-3.5 3.5,3.5 -3.5,3.5z" fill="white" stroke="black"/>'


def _make_text(x: float, y: float, text: str, anchor: str, style: str = "") -> str:
    content = escape(NON_XML_CHARACTERS.sub("\ufffd", escape_controls(text)), quote=False)
    return f'<text x="{x:.2f}" y="{y:.2f}" text-anchor="{anchor}" {style}>{content}</text>'
