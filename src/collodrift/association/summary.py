"""The plain-text summary of an evaluation."""

import polars as pl

from collodrift.association.combination import MIN_CLASS_SIZE
from collodrift.association.config import EvaluationConfig
from collodrift.association.gold import get_group_names, partition_by_list
from collodrift.io.terminal import escape_controls, format_count, format_frame, wrap_line

SIZE_COLUMNS = ("candidates", "gold", "gold_never_candidates")


def format_evaluation(measures: pl.DataFrame, config: EvaluationConfig) -> str:
    """Format the measures of each candidate list, followed by a description of the method."""
    sections = [_format_list(rows, config.min_frequency) for rows in partition_by_list(measures)]
    method = (
        "Precision is in percent, and counts only the gold pairs that are candidates. Ties are averaged over all "
        f"their orders. The 95% intervals and the paired tests use {config.resamples:,} bootstrap samples."
    )
    if not config.no_combination:
        method += (
            " `combined` is scored by stratified cross-validation, and `combined_grouped` with each collocate in one "
            f"fold. Both require {MIN_CLASS_SIZE} gold pairs."
        )
    return escape_controls("\n\n".join([*sections, wrap_line(method, hanging_indent="")]))


def _format_list(rows: pl.DataFrame, min_frequency: int) -> str:
    group_names = get_group_names(rows)
    candidate_count, gold_count, missed_gold_count = rows.select(SIZE_COLUMNS).row(0)
    labels = "".join(f"{rows[name][0]}, " for name in group_names)
    return (
        f"{labels}{format_count(candidate_count, 'candidate')} with a frequency of at least {min_frequency}: "
        f"{gold_count:,} gold. Gold pairs that are not candidates: {missed_gold_count:,}.\n"
        + format_frame(rows.drop(*group_names, *SIZE_COLUMNS))
    )
