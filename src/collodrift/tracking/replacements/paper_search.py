"""The search of section 4.4 of Garcia and García-Salido (2019): later collocations of similar words."""

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, IntArray, argsort_rows, factorize_ids, join_sorted, rank_within_runs
from collodrift._parallel import map_parallel
from collodrift.embeddings.search import nearest
from collodrift.tracking.classification import ChangeType, assign_paper_types
from collodrift.tracking.replacements.proposals import (
    Declines,
    SearchSpace,
    propose_pairs,
    propose_verbs,
    split_by_cost,
)
from collodrift.tracking.replacements.single_verbs import find_derived_verbs, find_verbs

NEIGHBOR_COUNT = 20


def propose_similar_pairs(space: SearchSpace, old: Declines, limit: int) -> list[pl.DataFrame]:
    """Propose later collocations whose words pass the two thresholds, and support verbs with the same base."""
    frequencies = space.frequencies
    pairs = frequencies.pairs
    is_in_reference = frequencies.reference_frequency > 0
    choices = np.flatnonzero((space.selection.is_associated | is_in_reference) & ~space.selection.is_excluded)
    choice_bases = pairs.base[choices]
    last_period = np.where(is_in_reference, frequencies.period_count, frequencies.last_period)
    # Only a pair that has lost one of its words is searched beyond its own base.
    wider_rows = np.flatnonzero(assign_paper_types(frequencies, old.pair) < ChangeType.COMBINATION_LOST)
    neighbor_index, similar_bases, neighbor_cosines = space.bases.find_neighbors(
        pairs.base[old.pair[wider_rows]], NEIGHBOR_COUNT
    )
    query_rows = np.concatenate([np.arange(len(old.pair)), wider_rows[neighbor_index]])
    query_bases = np.concatenate([pairs.base[old.pair], similar_bases])
    base_cosines = np.concatenate([np.ones(len(old.pair)), neighbor_cosines])
    query_words = pairs.collocate_word[old.pair[query_rows]]

    def search_block(block: IntArray) -> pl.DataFrame:
        block_index, choice_index = join_sorted(choice_bases, query_bases[block])
        queries = block[block_index]
        new = choices[choice_index]
        is_later = (last_period[new] >= old.change_index[query_rows[queries]]) & (new != old.pair[query_rows[queries]])
        queries = queries[is_later]
        new = new[is_later]
        new_words = pairs.collocate_word[new]
        cosines = np.where(
            query_words[queries] == new_words, 1, space.collocates.compute_cosines(query_words[queries], new_words)
        )
        is_similar = cosines >= space.collocates.threshold - 1e-6
        rows = np.flatnonzero(is_similar | (space.functions.is_support_verb[new_words] & (queries < len(old.pair))))
        rows = rows[_select_best(2 * queries[rows] + is_similar[rows], cosines[rows], limit)]
        queries = queries[rows]
        return propose_pairs(
            frequencies,
            old.select(query_rows[queries]),
            new[rows],
            base_cosines[queries] * cosines[rows],
            is_support=~is_similar[rows],
            base_similarity=base_cosines[queries],
            collocate_similarity=cosines[rows],
        )

    order = argsort_rows(query_words)
    choice_counts = np.bincount(choice_bases, minlength=len(frequencies.words.vocabulary))
    return map_parallel(search_block, split_by_cost(order, choice_counts[query_bases[order]]))


def propose_similar_verbs(space: SearchSpace, old: Declines, *, use_vectors: bool) -> pl.DataFrame:
    """Propose later verbs that are similar to the base. The corpus's own vectors cannot compare them, so stems do."""
    frequencies = space.frequencies
    bases = frequencies.pairs.base[old.pair]
    if use_vectors:
        choices = find_verbs(frequencies.words)
        distinct_bases, inverse = factorize_ids(bases)
        get_vectors = space.collocates.vectors.get_vectors
        neighbors, cosines = nearest(
            get_vectors(distinct_bases), get_vectors(choices), NEIGHBOR_COUNT, space.collocates.threshold
        )
        rows, rank = np.nonzero(neighbors[inverse] >= 0)
        verbs = choices[neighbors[inverse[rows], rank]]
        similarity = cosines[inverse[rows], rank].astype(np.float64)
    else:
        rows, verbs, similarity = find_derived_verbs(frequencies.words, bases)
    old = old.select(rows)
    is_later = frequencies.words.by_period.sum_range(verbs, old.change_index, frequencies.period_count + 1) > 0
    keep_mask = is_later & (verbs != frequencies.pairs.collocate_word[old.pair])
    old = old._replace(start_index=np.zeros_like(old.start_index)).select(keep_mask)
    return propose_verbs(
        frequencies,
        old,
        verbs[keep_mask],
        similarity[keep_mask],
        np.ones(len(old.pair), bool),
        base_similarity=similarity[keep_mask],
    )


def _select_best(groups: IntArray, scores: Array, limit: int) -> BoolArray:
    order = argsort_rows(groups, ((1 - scores) * 1e4).clip(0).astype(np.int64))
    is_selected = np.zeros(len(order), bool)
    is_selected[order[rank_within_runs(groups[order]) < limit]] = True
    return is_selected
