"""Compare association measures on one candidate list."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import FloatArray
from collodrift.association.candidates import CandidateList
from collodrift.association.combination import compute_count_features, predict_out_of_fold
from collodrift.association.config import EvaluationConfig
from collodrift.association.frequency_tables import COUNT_COLUMNS
from collodrift.association.gold import get_group_names
from collodrift.association.measures import Measure
from collodrift.association.rankings import (
    Ranking,
    bootstrap_average_precision,
    compute_paired_p_values,
    compute_rank_correlations,
)
from collodrift.association.scoring import compute_scores

INTERVAL_PERCENTILES = (2.5, 97.5)


class ComparisonTables(NamedTuple):
    """The rows that one list contributes to the tables of an `Evaluation`."""

    measures: pl.DataFrame
    comparisons: pl.DataFrame
    curves: pl.DataFrame


class _MeasureResult(NamedTuple):
    name: str
    ranking: Ranking
    average_precision: float  # in percent
    seconds: float


def compare_measures(
    candidate_list: CandidateList, measures: Sequence[Measure], config: EvaluationConfig
) -> ComparisonTables:
    """Rank the candidates by each measure and by their combination, and compare the rankings."""
    rows = candidate_list.rows
    results = _rank_candidates(rows, measures, config)
    results.sort(key=lambda result: -round(result.average_precision, 9))
    samples = 100 * bootstrap_average_precision([result.ranking for result in results], config.resamples, config.seed)
    measure_table = _build_measure_table(results, samples, config.precision_at).with_columns(
        candidates=pl.lit(len(rows), pl.Int64),
        gold=pl.lit(rows["gold"].sum(), pl.Int64),
        gold_never_candidates=pl.lit(candidate_list.missed_gold_count, pl.Int64),
    )
    curves = pl.concat(
        result.ranking.compute_curve().select(pl.lit(result.name).alias("measure"), pl.all()) for result in results
    )
    labels = [pl.lit(rows[name][0], pl.String).alias(name) for name in get_group_names(rows)]
    tables = (measure_table, _build_pairwise_table(results, samples), curves)
    return ComparisonTables._make(
        table.with_columns(labels).select(*get_group_names(rows), *table.columns) for table in tables
    )


def _rank_candidates(rows: pl.DataFrame, measures: Sequence[Measure], config: EvaluationConfig) -> list[_MeasureResult]:
    counts = [rows[name].to_numpy() for name in COUNT_COLUMNS]
    is_gold = rows["gold"].to_numpy()
    results = {}

    def add_result(name: str, scores: FloatArray, start_time: float) -> None:
        seconds = time.perf_counter() - start_time
        ranking = Ranking(scores, is_gold)
        results[name] = _MeasureResult(name, ranking, 100 * ranking.compute_average_precision(), seconds)

    for measure in measures:
        compute_scores([count[:2] for count in counts], [measure])  # keeps imports and compilation out of the timing
        start_time = time.perf_counter()
        add_result(measure.name, compute_scores(counts, [measure])[measure.name], start_time)
    if config.no_combination:
        return list(results.values())

    groups_by_name: dict[str, FloatArray | None] = {"combined": None}
    if "collocate" in rows.columns:
        groups_by_name["combined_grouped"] = rows["collocate"].rank("dense").fill_null(0).to_numpy()
    for name, groups in groups_by_name.items():
        start_time = time.perf_counter()
        scores = predict_out_of_fold(compute_count_features(counts), is_gold, groups, config.seed)
        if scores is not None:
            add_result(name, scores, start_time)
    return list(results.values())


def _build_measure_table(
    results: Sequence[_MeasureResult], samples: FloatArray, cutoffs: Sequence[int]
) -> pl.DataFrame:
    low, high = np.percentile(samples, INTERVAL_PERCENTILES, axis=1)
    columns = {
        "average_precision": pl.Series([result.average_precision for result in results]),
        "low": low,
        "high": high,
    }
    for cutoff in cutoffs:
        precisions = [result.ranking.compute_precision(cutoff) for result in results]
        columns[f"precision_at_{cutoff}"] = pl.Series(precisions, dtype=pl.Float64) * 100
    return pl.DataFrame(columns).select(
        pl.Series("measure", [result.name for result in results]),
        pl.all().round(2),
        p_against_best=compute_paired_p_values(samples - samples[0]).round(4),
        seconds=pl.Series([result.seconds for result in results]).round_sig_figs(2),
    )


def _build_pairwise_table(results: Sequence[_MeasureResult], samples: FloatArray) -> pl.DataFrame:
    names = pl.Series([result.name for result in results])
    average_precisions = np.array([result.average_precision for result in results])
    first, second = np.triu_indices(len(results), 1)
    differences = samples[first] - samples[second]
    low, high = np.percentile(differences, INTERVAL_PERCENTILES, axis=1) if len(first) else np.empty((2, 0))
    columns = {
        "measure": names.gather(first),
        "other": names.gather(second),
        "difference": (average_precisions[first] - average_precisions[second]).round(2),
        "low": low.round(2),
        "high": high.round(2),
        "p": compute_paired_p_values(differences).round(4),
        "spearman": compute_rank_correlations([result.ranking for result in results])[first, second].round(4),
    }
    return pl.DataFrame(columns, nan_to_null=True)
