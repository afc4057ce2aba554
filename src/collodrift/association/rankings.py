"""Ranking metrics. Each is the expectation over all orders of tied candidates.

scikit-learn's `average_precision_score` instead gives every gold candidate the precision at the end of its tie.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray, make_slices, safe_divide
from collodrift._parallel import map_parallel

SIGNIFICANT_DIGITS = 12  # scores that agree to this precision differ only by rounding, and are tied
MAX_BLOCK_CELLS = 1 << 21  # candidates × bootstrap samples in one block
MAX_BLOCK_SAMPLES = 100


class Ranking:
    """Candidates grouped into ties, in descending order of score."""

    def __init__(self, scores: FloatArray, is_gold: BoolArray) -> None:
        rounded_scores = pl.Series(scores).round_sig_figs(SIGNIFICANT_DIGITS).to_numpy()
        negated_scores, self.tie_index = np.unique(-rounded_scores, return_inverse=True)
        self.tie_scores = -negated_scores
        self.tie_sizes = np.bincount(self.tie_index)
        self.tie_gold_counts = np.bincount(self.tie_index, is_gold).astype(np.int64)
        self.is_gold = is_gold

    def compute_average_precision(self) -> float:
        """Compute the expected average precision."""
        return float(_compute_average_precisions(self.tie_sizes[:, None], self.tie_gold_counts[:, None])[0])

    def compute_precision(self, cutoff: int) -> float | None:
        """Compute the expected precision of the first `cutoff` candidates. Returns None if there are fewer."""
        if cutoff > len(self.is_gold):
            return None
        return float(np.interp(cutoff, np.cumsum([0, *self.tie_sizes]), np.cumsum([0, *self.tie_gold_counts])) / cutoff)

    def compute_curve(self) -> pl.DataFrame:
        """Compute precision and recall in percent, at each score threshold where the recall increases."""
        candidate_counts = np.cumsum(self.tie_sizes)
        gold_counts = np.cumsum(self.tie_gold_counts)
        columns = {
            "n": candidate_counts,
            "score": self.tie_scores,
            "precision": 100 * gold_counts / candidate_counts,
            "recall": 100 * gold_counts / gold_counts[-1],
        }
        return pl.DataFrame(columns).filter(pl.Series(self.tie_gold_counts > 0))

    def build_tie_matrices(self) -> tuple[csr_array, csr_array]:
        """Build the matrices that sum the weights of all candidates, and of the gold ones, by tie.

        Consecutive ties without a gold candidate are merged, which does not change the average precision.
        """
        has_gold = self.tie_gold_counts > 0
        rows = np.cumsum(has_gold | np.roll(has_gold, 1))[self.tie_index]
        columns = np.arange(len(rows))
        ones = np.ones(len(rows), np.int32)
        shape = (rows.max() + 1, len(rows))
        gold_matrix = csr_array((ones[self.is_gold], (rows[self.is_gold], columns[self.is_gold])), shape)
        return csr_array((ones, (rows, columns)), shape), gold_matrix


def bootstrap_average_precision(rankings: Sequence[Ranking], sample_count: int, seed: int) -> FloatArray:
    """Return average precisions of shape (len(rankings), sample_count). All rankings share the bootstrap samples."""
    candidate_count = len(rankings[0].is_gold)
    matrices = [ranking.build_tie_matrices() for ranking in rankings]

    def bootstrap_block(block: slice) -> FloatArray:
        shape = (candidate_count, block.stop - block.start)
        draws = np.random.default_rng([seed, block.start]).integers(candidate_count, size=shape)
        cell_indices = (draws * shape[1] + np.arange(shape[1])).ravel()
        weights = np.bincount(cell_indices, minlength=draws.size).astype(np.int32).reshape(shape)
        return np.array(
            [_compute_average_precisions(matrix @ weights, gold_matrix @ weights) for matrix, gold_matrix in matrices]
        )

    block_size = min(max(MAX_BLOCK_CELLS // candidate_count, 1), MAX_BLOCK_SAMPLES)
    return np.hstack(map_parallel(bootstrap_block, make_slices(sample_count, block_size)))


def compute_paired_p_values(differences: FloatArray) -> FloatArray:
    """Compute two-sided p-values from bootstrapped differences along the last axis."""
    tail_counts = np.minimum((differences <= 1e-12).sum(axis=-1), (differences >= -1e-12).sum(axis=-1))
    return np.minimum(2 * (tail_counts + 1) / (differences.shape[-1] + 1), 1)


def compute_rank_correlations(rankings: Sequence[Ranking]) -> FloatArray:
    """Compute the matrix of Spearman's ρ. It is NaN for a ranking that consists of one tie."""
    from scipy.stats import rankdata

    if len(rankings[0].is_gold) < 2:
        return np.full((len(rankings), len(rankings)), np.nan)
    # scipy.stats.spearmanr returns NaN for the whole matrix if one of the first two rankings is constant.
    with np.errstate(all="ignore"):
        return np.atleast_2d(np.corrcoef([rankdata(ranking.tie_index) for ranking in rankings]))


def _compute_average_precisions(tie_sizes: IntArray, gold_counts: Array) -> FloatArray:
    """Compute the expected average precision (McSherry and Najork 2008) of each column. The rows are ties."""
    end_ranks = np.cumsum(tie_sizes, axis=0)
    cumulative_gold = np.cumsum(gold_counts, axis=0)
    harmonic_numbers = np.concatenate([[0], np.cumsum(1 / np.arange(1, end_ranks[-1].max() + 1))])

    has_gold = gold_counts.any(axis=1)
    tie_sizes = tie_sizes[has_gold]
    gold_counts = gold_counts[has_gold]
    start_ranks = end_ranks[has_gold] - tie_sizes  # zero-based
    preceding_gold = cumulative_gold[has_gold] - gold_counts
    reciprocal_rank_sums = harmonic_numbers[start_ranks + tie_sizes] - harmonic_numbers[start_ranks]
    other_gold_share = (gold_counts - 1) / np.maximum(tie_sizes - 1, 1)
    within_tie = other_gold_share * (tie_sizes - (start_ranks + 1) * reciprocal_rank_sums)
    precision_sums = gold_counts / np.maximum(tie_sizes, 1) * ((preceding_gold + 1) * reciprocal_rank_sums + within_tie)
    return safe_divide(precision_sums.sum(axis=0), cumulative_gold[-1])
