"""How often each lemma has each word form, in one role of a relation."""

from typing import NamedTuple, Self

import numpy as np

from collodrift._arrays import Array, IntArray, count_rows
from collodrift._matrix import SparseCountMatrix
from collodrift.counting.observations import PairCounts

ROLES = ("base", "collocate")


class FormCounts(NamedTuple):
    """A row for each combination of a lemma and a form in the recorded tokens, sorted by both."""

    lemma: IntArray
    form: IntArray
    by_period: SparseCountMatrix

    @classmethod
    def from_tokens(cls, pairs: PairCounts, role: str, period_index: Array, period_count: int) -> Self:
        """Count the forms of the base or the collocate. `period_index` is by document."""
        assert pairs.tokens is not None
        lemmas = (pairs.base if role == "base" else pairs.collocate_word).repeat(np.diff(pairs.token_starts))
        periods = period_index.take(pairs.tokens["document"])
        (lemma, form, period), counts = count_rows(lemmas, pairs.tokens[f"{role}_form"] + 1, periods)
        row_starts = np.flatnonzero(np.diff(lemma, prepend=-1) | np.diff(form, prepend=-1) != 0)
        by_period = SparseCountMatrix(np.append(row_starts, len(lemma)), period.astype(np.int32), counts, period_count)
        return cls(lemma[row_starts], form[row_starts] - 1, by_period)
