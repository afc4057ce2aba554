"""Date the changes in years: their intervals, and the midpoints of the logistic curves of replacements."""

import numpy as np

from collodrift._arrays import FloatArray, IntArray, factorize
from collodrift.counting.data import CountData
from collodrift.sampling.rates import select_pairs
from collodrift.sampling.units import SamplingUnits
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.variation.logistic import fit_logistic_curves
from collodrift.variation.variants import VariantCounts

CURVE_COLUMNS = ("midpoint", "midpoint_low", "midpoint_high", "slope")
MAX_INTERVAL_SPANS = 3  # a wider interval, in spans of the corpus, does not date a change


def get_years(counts: CountData) -> FloatArray:
    """Return the year of each document, or NaN."""
    return np.array([np.nan if year is None else year for year in counts.timeline.years])


def compute_period_years(counts: CountData) -> FloatArray:
    """Return the mean year of each period's texts, or NaN if it has no dated text."""
    years = get_years(counts)
    is_dated = ~np.isnan(years)
    period = counts.timeline.period_index[is_dated]
    with np.errstate(invalid="ignore"):
        return np.bincount(period, years[is_dated], len(counts.periods)) / np.bincount(
            period, minlength=len(counts.periods)
        )


def fit_replacement_curves(
    counts: CountData,
    units: SamplingUnits,
    frequencies: PairFrequencies,
    old: IntArray,
    new: IntArray,
    curve_index: IntArray,
) -> dict[str, FloatArray]:
    """Fit a curve to the share of the `new` pairs against the `old` ones, pooling those with the same `curve_index`.

    Returns CURVE_COLUMNS by curve. They are NaN where the data do not bound the midpoint.
    """
    curve_count = int(curve_index.max(initial=-1)) + 1
    years = get_years(counts)
    if not curve_count or np.isnan(years).all():
        return {name: np.full(curve_count, np.nan) for name in CURVE_COLUMNS}
    pairs, pair_index = np.unique(np.concatenate([old, new]), return_inverse=True)
    document_index = np.arange(frequencies.pairs.by_document.row_count)
    document_index[len(years) :] = -1  # the reference corpus
    by_document = select_pairs(frequencies.pairs, pairs, document_index, len(years))
    variant_index, cells = by_document.find_cells(pair_index)
    cell_curves = np.tile(curve_index, 2)[variant_index]
    first_cells, row_index = factorize(cell_curves, by_document.columns[cells])
    documents = by_document.columns[cells][first_cells]
    is_new = variant_index >= len(old)
    new_counts, old_counts = (np.bincount(row_index, by_document.counts[cells] * mask) for mask in (is_new, ~is_new))
    variant_counts = VariantCounts.from_arrays(new_counts, old_counts, years[documents], units.unit_index[documents])
    fit = fit_logistic_curves(variant_counts, cell_curves[first_cells], curve_count, slope_limits=False)
    with np.errstate(invalid="ignore"):
        is_bounded = fit.midpoint_high - fit.midpoint_low <= MAX_INTERVAL_SPANS * (np.nanmax(years) - np.nanmin(years))
    columns = {
        name: np.where(is_bounded & np.isfinite(getattr(fit, name)), getattr(fit, name), np.nan)
        for name in CURVE_COLUMNS
    }
    return {name: values.round(2 if name == "slope" else 0) for name, values in columns.items()}
