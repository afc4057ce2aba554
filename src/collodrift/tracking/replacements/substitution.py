"""How far one collocate stands in for another across all their bases, before and after a change."""

from collections.abc import Iterator

import numpy as np

from collodrift._arrays import (
    Array,
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    factorize_ids,
    make_slices,
    safe_divide,
)
from collodrift._parallel import limit_threads, map_parallel
from collodrift.embeddings._search import sum_weighted_rows
from collodrift.embeddings.weighting import compute_positive_pmi
from collodrift.sampling.units import assign_stages
from collodrift.tracking.frequencies import PairFrequencies

MIN_BASE_FREQUENCY = 3  # on each side of the change
COMMON_COLLOCATE_COUNT = 400
BLOCK_SIZE = 128  # collocates
MIN_SHARE_SHIFT = 0.7  # of the root of a share, in units of about two standard errors
MAX_TRUSTED_FREQUENCY = 4
COSINE_SMOOTHING = 0.02
MAX_CONCURRENT_PAIR_COUNT = 1 << 21  # each cut holds a dozen arrays over all pairs


def measure_substitution(
    frequencies: PairFrequencies, old: IntArray, new: IntArray, change_index: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return the analogy and the family size of old and new pairs that share their base.

    The analogy is the cosine between the earlier bases of the old collocate and the later bases of the new one, divided
    by the best such cosine of any common collocate. The family is the other bases that made the same switch.
    """
    analogy = np.zeros(len(old))
    family_size = np.zeros(len(old))
    stage = assign_stages(frequencies.totals[:-1] + 1)
    cuts = np.flatnonzero(np.diff(stage)) + 1 if stage[-1] else np.ones(1, np.int64)
    nearest_cut = cuts[np.abs(np.arange(frequencies.period_count + 1)[:, None] - cuts).argmin(axis=1)][change_index]
    base_counts = np.bincount(frequencies.pairs.collocate)
    collocates = np.flatnonzero(base_counts)
    common_collocates = collocates[np.argsort(-base_counts[collocates], kind="stable")[:COMMON_COLLOCATE_COUNT]]

    def measure_cut(cut: int) -> None:
        rows = np.flatnonzero(nearest_cut == cut)
        analogy[rows], family_size[rows] = _measure_at_cut(frequencies, old[rows], new[rows], cut, common_collocates)

    with limit_threads(1 if len(frequencies) > MAX_CONCURRENT_PAIR_COUNT else None):
        map_parallel(measure_cut, factorize_ids(nearest_cut)[0].tolist())
    return analogy, family_size


def _measure_at_cut(
    frequencies: PairFrequencies, old: IntArray, new: IntArray, cut: int, common_collocates: IntArray
) -> tuple[FloatArray, FloatArray]:
    all_pairs = frequencies.pairs
    before = frequencies.by_period.sum_range(np.arange(len(all_pairs)), 0, cut)
    after = all_pairs.frequency - before
    base_before = np.bincount(all_pairs.base, before)
    base_after = np.bincount(all_pairs.base, after)
    pairs = np.flatnonzero((np.minimum(base_before, base_after) >= MIN_BASE_FREQUENCY)[all_pairs.base])
    before = before[pairs]
    after = after[pairs]
    base = all_pairs.base[pairs].astype(np.int64)
    base_before = base_before[base]
    base_after = base_after[base]
    collocate = all_pairs.collocate[pairs].astype(np.int64)
    bases, base_index = factorize_ids(base)

    old_collocates, old_index = factorize_ids(all_pairs.collocate[old])
    new_collocates = factorize_ids(np.concatenate([all_pairs.collocate[new], old_collocates, common_collocates]))[0]
    old_columns, new_rows = np.full((2, len(frequencies.words.vocabulary)), -1, np.int32)
    old_columns[old_collocates] = np.arange(len(old_collocates))
    new_rows[new_collocates] = np.arange(len(new_collocates))
    is_old = old_columns[collocate] >= 0
    is_new = new_rows[collocate] >= 0

    def iter_products(old_weights: Array, new_weights: Array) -> Iterator[tuple[IntArray, IntArray, Float32Array]]:
        """Yield blocks of the queries, their columns, and the matrix of new × old collocates, summed over bases."""
        old_cells = np.flatnonzero((old_weights != 0) & is_old)
        new_cells = np.flatnonzero((new_weights != 0) & is_new)
        columns = old_columns[collocate[old_cells]]
        for block in make_slices(len(old_collocates), BLOCK_SIZE):
            is_in_block = (columns >= block.start) & (columns < block.stop)
            by_base = np.zeros((len(bases), block.stop - block.start), np.float32)
            by_base[base_index[old_cells[is_in_block]], columns[is_in_block] - block.start] = old_weights[
                old_cells[is_in_block]
            ]
            products = sum_weighted_rows(
                by_base,
                base_index[new_cells],
                new_weights[new_cells],
                new_rows[collocate[new_cells]],
                len(new_collocates),
            )
            queries = np.flatnonzero((old_index >= block.start) & (old_index < block.stop))
            yield queries, old_index[queries] - block.start, products

    query_rows = new_rows[all_pairs.collocate[new]]
    analogy = np.empty(len(old))
    attractions = (
        _compute_attraction(before, base_before, collocate, is_old),
        _compute_attraction(after, base_after, collocate, is_new),
    )
    for queries, columns, cosines in iter_products(*attractions):
        query_cosines = cosines[query_rows[queries], columns]
        old_cosines = cosines[new_rows[all_pairs.collocate[old[queries]]], columns]
        best_cosines = np.maximum.reduce(
            [cosines[new_rows[common_collocates]].max(axis=0)[columns], old_cosines, query_cosines]
        )
        analogy[queries] = query_cosines / (best_cosines + COSINE_SMOOTHING)

    shift = np.zeros(len(all_pairs))
    shift[pairs] = np.sqrt(after / base_after) - np.sqrt(before / base_before)
    shift[pairs] *= np.sqrt(base_before * base_after / (base_before + base_after))
    has_lost = shift < -MIN_SHARE_SHIFT
    has_gained = shift > MIN_SHARE_SHIFT
    family_size = np.empty(len(old))
    for queries, columns, base_counts in iter_products(has_lost[pairs], has_gained[pairs]):
        family_size[queries] = base_counts[query_rows[queries], columns]
    return analogy, family_size - (has_lost[old] & has_gained[new])


def _compute_attraction(counts: FloatArray, base_totals: FloatArray, collocate: Array, mask: BoolArray) -> FloatArray:
    """Return positive PMI weighted by recurrence, normalized for each collocate. It is 0 outside `mask`."""
    attraction = np.zeros(len(counts))
    total = counts.sum()
    cells = np.flatnonzero(mask & (counts > 0))
    counts, collocate = counts[cells], collocate[cells]
    pmi = compute_positive_pmi(counts * total, base_totals[cells] * np.bincount(collocate, counts)[collocate])
    weights = pmi * np.sqrt(np.minimum(counts, MAX_TRUSTED_FREQUENCY))
    attraction[cells] = safe_divide(weights, np.sqrt(np.bincount(collocate, weights**2))[collocate])
    return attraction
