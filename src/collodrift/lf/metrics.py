"""The metrics of the 2021 paper: precision, recall and F1 over several runs, and MRR and MAP of rankings."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_fscore_support

from collodrift._arrays import FloatArray, safe_divide

AVERAGE_LABEL = "average"


def score_predictions(labels: Sequence[str], runs: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Return the percentages of each function in `labels`, averaged over `runs`, and a row of their macro-average."""
    functions, row_counts = np.unique(labels, return_counts=True)
    scores = np.array([precision_recall_fscore_support(labels, run, labels=functions, zero_division=0) for run in runs])
    columns = {"lf": [*functions.tolist(), AVERAGE_LABEL], "rows": [*row_counts.tolist(), len(labels)]}
    for index, metric in enumerate(("precision", "recall", "f1")):
        percentages = 100 * np.column_stack([scores[:, index], scores[:, index].mean(axis=1)])
        columns[metric] = percentages.mean(axis=0).round(2).tolist()
        if len(runs) > 1:
            columns[f"{metric}_sd"] = percentages.std(axis=0, ddof=1).round(2).tolist()
    return pl.DataFrame(columns)


def count_confusions(labels: Sequence[str], runs: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Return the non-zero cells of each run's confusion matrix."""
    predictions = pl.concat(
        pl.DataFrame({"run": np.full(len(run), number), "lf": labels, "predicted": run})
        for number, run in enumerate(runs, 1)
    )
    return predictions.group_by(pl.all()).agg(rows=pl.len().cast(pl.Int64)).sort(predictions.columns)


def score_rankings(
    rankings: Sequence[Sequence[str]], relevant_words: Sequence[Collection[str]]
) -> tuple[FloatArray, FloatArray]:
    """Return each ranking's reciprocal rank, and its mean precision at its relevant words. Both are 0 without any."""
    is_relevant = np.zeros((len(rankings), max(map(len, rankings))), bool)
    for row, (ranking, words) in enumerate(zip(rankings, relevant_words, strict=True)):
        is_relevant[row, : len(ranking)] = [word in words for word in ranking]
    ranks = np.arange(1, is_relevant.shape[1] + 1)
    precision_sums = (is_relevant * is_relevant.cumsum(axis=1) / ranks).sum(axis=1)
    return (is_relevant / ranks).max(axis=1), safe_divide(precision_sums, is_relevant.sum(axis=1))
