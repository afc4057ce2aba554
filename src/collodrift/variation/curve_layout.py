"""The content of the curve figure, in data coordinates. figures.py and svg.py only draw it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import FloatArray, IntArray, factorize_ids
from collodrift.io.terminal import format_count
from collodrift.variation.formatting import format_date, format_estimate, format_level, has_midpoint
from collodrift.variation.logistic import compute_curve_band
from collodrift.variation.models import Contrast
from collodrift.variation.variants import VariantCounts

# Lengths are in points.
FIGURE_WIDTH = 432
PANEL_HEIGHT = 274
MAX_MARKER_AREA = 220
MAX_TOKEN_AREA = 9
BAND_POINT_COUNT = 81
SHARE_LIMITS = (-5, 105)
SHARE_TICKS = (0, 25, 50, 75, 100)
X_LABEL = "Year"
Y_LABEL = "Share (%)"
LEGEND_WIDTH_SHARE = 0.42
Panel = tuple[Contrast, pl.DataFrame]  # with its rows of the fits


class TextPoints(NamedTuple):
    """A circle for each text, whose area is proportional to its tokens."""

    years: FloatArray
    shares: FloatArray
    diameters: FloatArray
    legend: Mapping[str, float]  # the diameter for each label


class Band(NamedTuple):
    """The curve and its confidence limits, in percent."""

    years: FloatArray
    shares: FloatArray
    low: FloatArray
    high: FloatArray
    label: str


class Midpoint(NamedTuple):
    year: float
    low: float
    high: float
    label: str


class CurveLayout(NamedTuple):
    """One panel."""

    title: str
    ratio: str  # the share as a formula of the collocates
    year_limits: tuple[float, float]
    texts: TextPoints
    band: Band | None
    midpoint: Midpoint | None
    legend_corner: str


def build_curve_layouts(panels: Sequence[Panel], base_index: int | None, level: float) -> list[CurveLayout]:
    """Lay out the curve of one base, or of all if `base_index` is None."""
    year_limits = get_year_limits(panels)
    layouts = []
    for contrast, fits in panels:
        rows = np.arange(len(contrast.counts)) if base_index is None else np.flatnonzero(contrast.bases == base_index)
        counts = contrast.counts.select_rows(rows)
        fit = fits.row(0 if base_index is None else base_index + 1, named=True)
        notes = [] if base_index is None else [fit["base"]]
        references = dict(contrast.levels.select("predictor", "reference").iter_rows())
        if references:
            notes.append("Curve for " + ", ".join(f"{name} = {value}" for name, value in references.items()))
        band = None if fit["slope"] is None else _compute_band(counts, level)
        layout = CurveLayout(
            title=". ".join(notes),
            ratio=f"{contrast.new} / ({' + '.join(contrast.collocates)})",
            year_limits=year_limits,
            texts=_locate_texts(counts, factorize_ids(contrast.documents[rows])[1]),
            band=band,
            midpoint=band and _locate_midpoint(fit, band.years[0], band.years[-1]),
            legend_corner=_find_free_corner(counts, year_limits),
        )
        layouts.append(layout)
    return layouts


def get_year_limits(panels: Sequence[Panel]) -> tuple[float, float]:
    """Return the limits of a time axis that all panels share."""
    years = np.concatenate([contrast.counts.years for contrast, _ in panels])
    return add_margins(years) if len(years) else (0, 1)


def add_margins(years: FloatArray) -> tuple[float, float]:
    """Return the limits of an axis for these years."""
    margin = 0.03 * np.ptp(years) or 1
    return years.min() - margin, years.max() + margin


def _locate_texts(counts: VariantCounts, text_indices: IntArray) -> TextPoints:
    totals = np.bincount(text_indices, counts.totals)
    max_total = int(totals.max(initial=1))
    token_area = min(MAX_MARKER_AREA / max_total, MAX_TOKEN_AREA)
    magnitude = 10 ** (len(str(max_total)) - 1)
    round_size = max(size for size in (magnitude, 2 * magnitude, 5 * magnitude) if size <= max_total)
    return TextPoints(
        years=np.bincount(text_indices, counts.years) / np.bincount(text_indices),
        shares=100 * np.bincount(text_indices, counts.new_counts) / totals,
        diameters=np.sqrt(token_area * totals).clip(1),
        legend={
            f"Text with {format_count(size, 'token')}": (token_area * size) ** 0.5
            for size in (max(round_size // 10, 1), round_size)
        },
    )


def _compute_band(counts: VariantCounts, level: float) -> Band:
    years = np.linspace(counts.years.min(), counts.years.max(), BAND_POINT_COUNT)
    shares, low, high = 100 * np.array(compute_curve_band(counts, years, level=level))
    label = f"Fit with {format_level(level)} band"
    return Band(years, shares, np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=100), label)


def _locate_midpoint(fit: Mapping[str, Any], first_year: float, last_year: float) -> Midpoint | None:
    if not has_midpoint(fit) or not first_year <= fit["midpoint"] <= last_year:
        return None
    label = f"Midpoint {format_estimate(fit, 'midpoint', format_date)}"
    return Midpoint(fit["midpoint"], max(fit["midpoint_low"], first_year), min(fit["midpoint_high"], last_year), label)


def _find_free_corner(counts: VariantCounts, year_limits: tuple[float, float]) -> str:
    """Return the corner from which the mean share on its side is farthest."""
    positions = (counts.years - year_limits[0]) / (year_limits[1] - year_limits[0])
    shares = {}
    for side, rows in (("left", positions < LEGEND_WIDTH_SHARE), ("right", positions > 1 - LEGEND_WIDTH_SHARE)):
        total = max(counts.totals[rows].sum(), 1)
        shares[f"upper {side}"] = counts.new_counts[rows].sum() / total
        shares[f"lower {side}"] = counts.old_counts[rows].sum() / total
    return min(shares, key=shares.__getitem__)
