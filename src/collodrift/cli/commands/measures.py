"""The commands `score` and `evaluate`."""

from typing import Any

import click

import collodrift
from collodrift.association.config import EvaluationConfig, ScoringConfig
from collodrift.cli.options import PATH, add_table_options, make_command, measure_option
from collodrift.cli.output import check_outputs, emit_summary_and_table, emit_table
from collodrift.config import CORPUS_CONFIGS, TableConfig, ThreadConfig


@make_command(ScoringConfig, TableConfig, ThreadConfig, example="score frequencies.csv --measure all --out scores.tsv")
@click.argument("table", type=PATH)
@measure_option
@add_table_options
def score(table: str, measures: list[str], out: str | None, **options: Any) -> None:
    """Add association scores to a frequency table.

    TABLE (TSV, CSV, xlsx, Parquet or UCS .ds) has the columns f, f1, f2 and N, or O11 to O22, or those of `count`.
    """
    check_outputs(out)
    emit_table(collodrift.score_table(table, measures, **options), out)


@make_command(EvaluationConfig, *CORPUS_CONFIGS, example="evaluate candidates.ds --gold-column b.TP --out measures.tsv")
@click.argument("source", nargs=-1, required=True, type=PATH)
@measure_option
@add_table_options
@click.option("--comparisons", type=PATH, help="Also write the paired tests and rank correlations of all measures.")
@click.option("--curves", type=PATH, help="Also write the precision–recall curves.")
@click.option("--save-combination", type=PATH, help="Also write the learned combination, for `rank --combination`.")
def evaluate(
    source: tuple[str, ...],
    measures: list[str],
    out: str | None,
    comparisons: str | None,
    curves: str | None,
    save_combination: str | None,
    **options: Any,
) -> None:
    """Compare association measures against a gold standard.

    SOURCE is a frequency table or a corpus. Without --gold or --gold-column, it is a corpus with annotated
    expressions, such as a PARSEME .cupt file. All measures are compared, unless --measure selects some.
    """
    check_outputs(out, tables=[comparisons, curves], files=[save_combination])
    evaluation = collodrift.evaluate(source, measures or "all", **options)
    emit_summary_and_table(evaluation.summary(), evaluation.measures, out)
    if comparisons:
        collodrift.write_table(evaluation.comparisons, comparisons)
    if curves:
        collodrift.write_table(evaluation.curves, curves)
    if save_combination:
        evaluation.save_combination(save_combination)


COMMANDS = (score, evaluate)
