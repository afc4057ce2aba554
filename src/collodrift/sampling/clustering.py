"""Find texts that are not independent from their content: copies, and parts of one work."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import (
    Array,
    BoolArray,
    Float32Array,
    Int32Array,
    IntArray,
    argsort_rows,
    factorize,
    make_index_map,
    make_slices,
)
from collodrift._matrix import SparseCountMatrix
from collodrift._parallel import map_parallel
from collodrift.counting.annotation import TagClass
from collodrift.embeddings._search import sum_weighted_rows

MIN_COPY_TYPES = 50  # shorter texts, such as formulae, can be equal by chance
MIN_CORPUS_TYPES = 500  # a smaller vocabulary says nothing about authorship
# Two texts of a period are linked if their cosine exceeds this multiple of the best that either has in another period.
LINK_FACTOR = 1.25
MAX_ITEM_COUNT = 1500  # more texts than this are first pooled by k-means
MIN_ITEM_WORDS = 3000  # as are texts far shorter than this, whose cosines are noise
MIN_POOLS_PER_PERIOD = 15
KMEANS_ITERATION_COUNT = 4
BLOCK_CELL_COUNT = 1 << 17  # a block of terms × texts stays in the L2 cache
MIN_BLOCK_WIDTH = 1024


class _UnitVectors(NamedTuple):
    """Sparse tf-idf vectors of length 1, without the terms that only one row has."""

    rows: Int32Array
    terms: Int32Array
    weights: Float32Array
    term_count: int


def find_copies(lemmas: SparseCountMatrix) -> IntArray:
    """Return for each document the first document with exactly the same lemma counts, which may be itself."""
    originals = np.arange(lemmas.row_count)
    _, size_class = factorize(lemmas.row_lengths, lemmas.row_sums)
    has_twin = (np.bincount(size_class)[size_class] > 1) & (lemmas.row_lengths >= MIN_COPY_TYPES)
    first_by_content: dict[tuple[int, int], int] = {}
    for row in np.flatnonzero(has_twin).tolist():
        cells = slice(*lemmas.row_starts[row : row + 2])
        originals[row] = first_by_content.setdefault(
            (hash(lemmas.columns[cells].tobytes()), hash(lemmas.counts[cells].tobytes())), row
        )
    return originals


def cluster_groups(
    lemmas: SparseCountMatrix, group_index: IntArray, period: Array, is_anonymous: BoolArray
) -> IntArray:
    """Link anonymous groups of documents to similar groups of their period. Returns a component for each group.

    `group_index` is by document; `period` and `is_anonymous` are by group.
    """
    group_count = len(period)
    if not is_anonymous.any() or period.max() == 0:
        return np.arange(group_count)
    is_term = lemmas.column_sums > 0
    is_term.reshape(-1, len(TagClass))[:, TagClass.NAME + 1 :] = False
    if is_term.sum() < MIN_CORPUS_TYPES:
        return np.arange(group_count)
    counts = lemmas.sum_rows(group_index, group_count, make_index_map(is_term), int(is_term.sum()))
    sizes = np.bincount(group_index, lemmas.row_sums)
    item_index = _pool_small_groups(counts, sizes, period, is_anonymous)
    first_groups, item_index = factorize(item_index)
    item_sizes = np.bincount(item_index, sizes)
    # Named authors only serve as comparisons, so the largest of them suffice.
    is_compared = is_anonymous[first_groups]
    is_compared[np.argsort(np.where(is_compared, 0, -item_sizes), kind="stable")[:MAX_ITEM_COUNT]] = True
    items = np.flatnonzero(is_compared)
    if len(items) < group_count:
        counts = counts.sum_rows(make_index_map(is_compared)[item_index], len(items))
    first, second = _find_links(
        _compute_cosines(counts), period[first_groups[items]], is_anonymous[first_groups[items]]
    )
    return find_components(len(first_groups), items[first], items[second])[item_index]


def find_components(node_count: int, first: Array, second: Array) -> IntArray:
    """Return the smallest node of each node's connected component, given the edges (first, second)."""
    labels = np.arange(node_count)
    while (labels[first] != labels[second]).any():
        np.minimum.at(labels, np.maximum(labels[first], labels[second]), np.minimum(labels[first], labels[second]))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels


def _compute_tf_idf(counts: SparseCountMatrix) -> _UnitVectors:
    row_frequencies = np.bincount(counts.columns, minlength=counts.column_count)
    inverse_frequencies = np.log((counts.row_count + 1) / np.maximum(row_frequencies, 1)).astype(np.float32)
    weights = np.log(counts.counts.astype(np.float32))
    weights += 1
    weights *= inverse_frequencies[counts.columns]
    rows = np.repeat(np.arange(counts.row_count, dtype=np.int32), counts.row_lengths)
    weights /= np.repeat(
        np.sqrt(np.bincount(rows, weights * weights, counts.row_count)).astype(np.float32), counts.row_lengths
    )
    is_shared = row_frequencies > 1
    terms = make_index_map(is_shared)[counts.columns]
    cells = np.flatnonzero(terms >= 0)
    return _UnitVectors(rows[cells], terms[cells], weights[cells], int(is_shared.sum()))


def _compute_cosines(counts: SparseCountMatrix) -> Float32Array:
    vectors = _compute_tf_idf(counts)
    block_width = max(BLOCK_CELL_COUNT // counts.row_count, MIN_BLOCK_WIDTH)
    blocks = make_slices(vectors.term_count, block_width)
    block_index = vectors.terms // block_width
    order = np.argsort(block_index.astype(np.min_scalar_type(len(blocks))), kind="stable")
    block_starts = np.searchsorted(block_index[order], np.arange(len(blocks) + 1))
    cosines = np.zeros((counts.row_count, counts.row_count), np.float32)
    for index, terms in enumerate(blocks):
        cells = order[block_starts[index] : block_starts[index + 1]]
        rows, weights = vectors.rows[cells], vectors.weights[cells]
        block_terms = vectors.terms[cells] - terms.start
        by_term = np.zeros((terms.stop - terms.start, counts.row_count), np.float32)
        by_term[block_terms, rows] = weights
        cosines += sum_weighted_rows(by_term, block_terms, weights, rows, counts.row_count)
    return cosines


def _find_links(cosines: Float32Array, period: Array, is_anonymous: BoolArray) -> tuple[IntArray, ...]:
    is_same_period = period[:, None] == period
    best_in_other_period = np.where(is_same_period, 0, cosines).max(axis=1)
    is_linked = cosines > LINK_FACTOR * np.maximum(best_in_other_period[:, None], best_in_other_period)
    return np.nonzero(is_linked & is_same_period & is_anonymous[:, None])


def _pool_small_groups(counts: SparseCountMatrix, sizes: Array, period: Array, is_anonymous: BoolArray) -> IntArray:
    """Return a label for each group, under which short or numerous anonymous texts of a period are pooled."""
    labels = np.arange(len(period))
    anonymous_sizes = sizes[is_anonymous]
    if len(anonymous_sizes) <= MAX_ITEM_COUNT and 3 * np.median(anonymous_sizes) >= MIN_ITEM_WORDS:
        return labels
    vectors = _compute_tf_idf(counts)
    pool_size = max(MIN_ITEM_WORDS, anonymous_sizes.sum() / MAX_ITEM_COUNT)
    period_indices = np.unique(period[is_anonymous])
    min_pool_count = max(min(MIN_POOLS_PER_PERIOD, MAX_ITEM_COUNT // len(period_indices)), 1)
    cell_periods = np.where(is_anonymous, period, period.max() + 1)[vectors.rows]
    cell_order = argsort_rows(cell_periods)
    cell_starts = np.searchsorted(cell_periods[cell_order], np.arange(period.max() + 2))

    def pool_period(period_index: int) -> None:
        is_member = is_anonymous & (period == period_index)
        members = np.flatnonzero(is_member)
        pool_count = max(int(sizes[members].sum() / pool_size), min_pool_count)
        if pool_count < len(members):
            cells = cell_order[cell_starts[period_index] : cell_starts[period_index + 1]]
            terms, term_index = np.unique(vectors.terms[cells], return_inverse=True)
            rows = make_index_map(is_member)[vectors.rows[cells]]
            period_vectors = _UnitVectors(rows, term_index.astype(np.int32), vectors.weights[cells], len(terms))
            pools = _run_kmeans(period_vectors, len(members), pool_count)
            first_members, pool_index = factorize(pools)
            labels[members] = members[first_members][pool_index]

    map_parallel(pool_period, period_indices.tolist())
    return labels


def _run_kmeans(vectors: _UnitVectors, row_count: int, pool_count: int) -> IntArray:
    """Spherical k-means, started from consecutive runs of rows. A row's centroid excludes the row itself."""
    pools = np.arange(row_count) * pool_count // row_count
    squared_norms = np.bincount(vectors.rows, vectors.weights**2, row_count)
    for _ in range(KMEANS_ITERATION_COUNT):
        sums = np.zeros(vectors.term_count * pool_count, np.float32)
        np.add.at(sums, vectors.terms * np.int64(pool_count) + pools[vectors.rows], vectors.weights)
        centroids = sums.reshape(vectors.term_count, pool_count)
        products = sum_weighted_rows(centroids, vectors.terms, vectors.weights, vectors.rows, row_count)
        centroid_norms = np.einsum("ij,ij->j", centroids, centroids)
        all_rows = np.arange(row_count)
        remaining_products = products[all_rows, pools] - squared_norms
        remaining_norms = centroid_norms[pools] - 2 * remaining_products - squared_norms
        products /= np.sqrt(centroid_norms + 1e-6)
        products[all_rows, pools] = remaining_products / np.sqrt(remaining_norms.clip(1e-3))
        pools = products.argmax(axis=1)
    return pools
