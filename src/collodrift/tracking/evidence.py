"""Combine the permutation tests of one relation into a q-value for each candidate."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from collodrift._arrays import BoolArray, FloatArray, IntArray, find_indices
from collodrift.tracking.candidates import Selection
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.permutation_test import STRONG_Q, WEAK_Q, PermutationTestResult, run_permutation_test
from collodrift.tracking.unit_counts import UnitCounts

MIN_TESTED_FREQUENCY = 3
CAPPED_Q = 2 * STRONG_Q  # the best q-value of a row that may not be strong


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays over the candidates. An untested pair has q-values of 1."""

    q: FloatArray
    q_choice: FloatArray
    score: FloatArray
    rests_on_blocks: BoolArray
    is_explained_by_genre: BoolArray
    tested_count: int
    check_counts: IntArray


def assess_evidence(
    pairs: IntArray,
    selection: Selection,
    by_unit: UnitCounts,
    config: TrackingConfig,
    *,
    by_block: UnitCounts | None = None,
    by_genre: UnitCounts | None = None,
    min_text_count: int = 1,
) -> Evidence:
    """Test by whole units and, where they show nothing, by blocks. A change must also hold within the genres."""
    frequencies = by_unit.frequencies
    is_testable = (
        selection.is_frequent
        & (frequencies.frequency >= MIN_TESTED_FREQUENCY)
        & (selection.text_count >= min_text_count)
    )
    tested_pairs = np.flatnonzero(is_testable & selection.is_requested)
    has_tested_base = np.zeros(len(frequencies.words.vocabulary), bool)
    has_tested_base[frequencies.pairs.base[tested_pairs]] = True
    run_test = partial(
        run_permutation_test,
        pairs=tested_pairs,
        same_base_pairs=np.flatnonzero(is_testable & has_tested_base[frequencies.pairs.base]),
        permutation_count=config.permutations,
        seed=config.seed,
    )
    result = run_test(by_unit)
    q, q_choice, score = _look_up(result, pairs)
    is_explained_by_genre = np.zeros(len(pairs), bool)
    if by_genre:
        genre_q, genre_q_choice, _ = _look_up(run_test(by_genre), pairs)
        is_explained_by_genre = grade_q_values(genre_q) > grade_q_values(q)
        q = np.maximum(q, genre_q)
        q_choice = np.maximum(q_choice, genre_q_choice)
    rests_on_blocks = np.zeros(len(pairs), bool)
    if by_block:
        block_q, block_q_choice, block_score = _look_up(run_test(by_block), pairs)
        block_q = np.maximum(block_q, CAPPED_Q)  # the blocks of one text are not independent
        rests_on_blocks = (q > WEAK_Q) & (block_q <= WEAK_Q) & ~is_explained_by_genre
        q, q_choice, score = np.where(rests_on_blocks, [block_q, block_q_choice, block_score], [q, q_choice, score])
    return Evidence(q, q_choice, score, rests_on_blocks, is_explained_by_genre, len(tested_pairs), result.check_counts)


def grade_q_values(q: FloatArray) -> IntArray:
    """Return the value of `classification.Grade` for each q-value."""
    return (q > STRONG_Q).astype(np.int64) + (q > WEAK_Q)


def _look_up(result: PermutationTestResult, pairs: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    rows = find_indices(result.pairs, pairs)
    return np.append(result.q, 1)[rows], np.append(result.q_choice, 1)[rows], np.append(result.score, 0.0)[rows]
