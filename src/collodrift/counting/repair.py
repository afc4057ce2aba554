"""Recover the verb-object pairs whose verb the parser made a copula or auxiliary, or whose noun a compound.

The scan counts these arcs as the relation `REPAIR_CANDIDATES`, which is filtered, merged and saved like any other. The
decision is a function of the present totals, so it depends neither on the scan nor on the order of these operations.
Before single tokens are edited, the decision is frozen, and `APPLIED_REPAIRS` records it instead.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, IntArray, make_index_map, pack_keys
from collodrift._matrix import RowBlock, SparseCountMatrix
from collodrift.counting.observations import Observations, PairCounts
from collodrift.counting.records import concatenate_records, select_records
from collodrift.counting.relations import APPLIED_REPAIRS, REPAIR_CANDIDATES, REPAIRED_RELATION
from collodrift.counting.token_ids import TOKEN_KEYS

# A true copula has fewer objects than candidates, all of them parser errors.
MIN_OBJECTS_PER_CANDIDATE = 2.5


def find_repairs(relations: Mapping[str, PairCounts]) -> BoolArray:
    """Return which candidate pairs are accepted: those that also occur as an object arc, with a transitive verb."""
    pairs = relations[REPAIRED_RELATION]
    candidates = relations[REPAIR_CANDIDATES]
    verbs = candidates.collocate_word
    object_counts = np.bincount(pairs.collocate_word, pairs.frequency, verbs.max(initial=0) + 1)[verbs]
    candidate_counts = np.bincount(verbs, candidates.frequency)[verbs]
    is_accepted = object_counts >= MIN_OBJECTS_PER_CANDIDATE * candidate_counts
    is_accepted[is_accepted] = pairs.find_pairs(candidates.base[is_accepted], candidates.collocate[is_accepted]) >= 0
    return is_accepted


def _list_repairs(observations: Observations) -> tuple[PairCounts, BoolArray] | None:
    """Return the candidates or the frozen repairs, and which of them are accepted."""
    relations = observations.relations
    if REPAIR_CANDIDATES in relations:
        return relations[REPAIR_CANDIDATES], find_repairs(relations)
    if APPLIED_REPAIRS in relations:
        return relations[APPLIED_REPAIRS], np.ones(len(relations[APPLIED_REPAIRS]), bool)
    return None


def count_repairs(observations: Observations) -> int:
    """Return the number of repaired pair tokens."""
    repairs = _list_repairs(observations)
    return int(repairs[0].frequency[repairs[1]].sum()) if repairs else 0


def apply_repairs(observations: Observations) -> Observations:
    """Add the accepted candidates to their pairs. The result has only the requested relations."""
    relations = dict(observations.relations)
    relations.pop(APPLIED_REPAIRS, None)
    candidates = relations.pop(REPAIR_CANDIDATES, None)
    if candidates is not None and (is_accepted := find_repairs(observations.relations)).any():
        pairs = relations[REPAIRED_RELATION]
        pair_map = np.full(len(candidates), -1)
        pair_map[is_accepted] = pairs.find_pairs(candidates.base[is_accepted], candidates.collocate[is_accepted])
        relations[REPAIRED_RELATION] = _add_candidates(pairs, candidates, pair_map)
    return replace(observations, relations=relations)


def record_repairs(observations: Observations, repaired: Observations) -> Observations:
    """Return `repaired`, the result of `apply_repairs`, with the accepted candidates as `APPLIED_REPAIRS`."""
    if REPAIR_CANDIDATES not in observations.relations:
        return observations
    accepted = _select_pairs(observations.relations[REPAIR_CANDIDATES], find_repairs(observations.relations))
    return replace(observations, relations={**repaired.relations, APPLIED_REPAIRS: accepted})


def adopt_repairs(found: Observations, found_words: pl.Series, reference: Observations) -> Observations:
    """Repair the tokens of a search as in the complete `reference`, where their words are `found_words`.

    The repaired pairs and their tokens are appended, so the pairs of the result are unsorted and may repeat.
    """
    relations = dict(found.relations)
    candidates = relations.pop(REPAIR_CANDIDATES, None)
    repairs = _list_repairs(reference)
    if candidates is None or repairs is None:
        return replace(found, relations=relations)
    bases, collocates = (
        reference.vocabulary.find_ids(found_words.gather(ids)) for ids in (candidates.base, candidates.collocate)
    )
    accepted = _select_pairs(candidates, np.append(repairs[1], False)[repairs[0].find_pairs(bases, collocates)])
    pairs = relations[REPAIRED_RELATION]
    assert pairs.tokens is not None
    assert accepted.tokens is not None
    new_tokens = accepted.tokens
    if APPLIED_REPAIRS in reference.relations and repairs[0].tokens is not None and not repairs[0].token_level:
        # Words that were pooled after the decision was frozen may have both accepted and rejected candidates.
        frozen_keys = set(repairs[0].tokens[list(TOKEN_KEYS)].tolist())
        is_frozen = [key in frozen_keys for key in new_tokens[list(TOKEN_KEYS)].tolist()]
        new_tokens = select_records(new_tokens, np.array(is_frozen, bool))
    new_tokens["pair"] += len(pairs)
    pair_count = len(pairs) + len(accepted)
    relations[REPAIRED_RELATION] = PairCounts(
        np.concatenate([pairs.base, accepted.base]),
        np.concatenate([pairs.collocate, accepted.collocate]),
        np.concatenate([pairs.collocate_word, accepted.collocate_word]),
        _add_matrices(pairs.by_document, accepted.by_document, np.arange(len(pairs), pair_count), pair_count),
        concatenate_records([pairs.tokens, new_tokens], pairs.tokens.dtype),
    )
    return replace(found, relations=relations)


def _select_pairs(pairs: PairCounts, keep_mask: BoolArray) -> PairCounts:
    pair_map = make_index_map(keep_mask)
    tokens = None
    if pairs.tokens is not None:
        tokens = select_records(pairs.tokens, keep_mask[pairs.tokens["pair"]])
        tokens["pair"] = pair_map[tokens["pair"]]
    return replace(
        pairs,
        base=pairs.base[keep_mask],
        collocate=pairs.collocate[keep_mask],
        collocate_word=pairs.collocate_word[keep_mask],
        by_document=pairs.by_document.map_columns(pair_map, int(keep_mask.sum())),
        tokens=tokens,
    )


def _add_matrices(
    first: SparseCountMatrix, second: SparseCountMatrix, column_map: IntArray, column_count: int
) -> SparseCountMatrix:
    """Add each column of `second` to the column of `first` that `column_map` gives it. -1 drops it."""
    return SparseCountMatrix.from_blocks(
        [RowBlock.from_matrix(first), RowBlock.from_matrix(second)],
        [None, column_map.astype(np.int32)],
        np.tile(np.arange(first.row_count), 2),
        (first.row_count, column_count),
    )


def _add_candidates(pairs: PairCounts, candidates: PairCounts, pair_map: IntArray) -> PairCounts:
    """Add each candidate pair to the pair that `pair_map` gives it. -1 drops it."""
    by_document = _add_matrices(pairs.by_document, candidates.by_document, pair_map, len(pairs))
    if pairs.tokens is None or candidates.tokens is None:
        return replace(pairs, by_document=by_document)
    level = max(pairs.token_level, candidates.token_level)
    tokens = (
        pairs.tokens if level == pairs.token_level else select_records(pairs.tokens, pairs.tokens["level"] >= level)
    )
    is_added = (pair_map[candidates.tokens["pair"]] >= 0) & (candidates.tokens["level"] >= level)
    new_tokens = select_records(candidates.tokens, is_added)
    new_tokens["pair"] = pair_map[new_tokens["pair"]]
    return replace(pairs, by_document=by_document, tokens=_insert_tokens(tokens, new_tokens), token_level=level)


def _insert_tokens(tokens: Array, new_tokens: Array) -> Array:
    """Merge two token arrays that are both sorted by pair, document and address."""
    if not len(tokens):
        return new_tokens
    starts = np.zeros(len(new_tokens), np.int64)
    stops = np.full(len(new_tokens), len(tokens))
    new_keys = pack_keys(new_tokens["pair"], new_tokens["document"])
    # A binary search for all new tokens at once.
    while len(active := np.flatnonzero(starts < stops)):
        middles = (starts[active] + stops[active]) // 2
        probes = select_records(tokens, middles)
        keys = pack_keys(probes["pair"], probes["document"])
        is_later_in_document = (keys == new_keys[active]) & (probes["address"] <= new_tokens["address"][active])
        is_after = (keys < new_keys[active]) | is_later_in_document
        starts[active[is_after]] = middles[is_after] + 1
        stops[active[~is_after]] = middles[~is_after]
    merged = select_records(tokens, np.insert(np.arange(len(tokens)), starts, 0))
    merged[starts + np.arange(len(starts))] = new_tokens
    return merged
