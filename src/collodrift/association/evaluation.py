"""Evaluate association measures against a gold standard."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from collodrift._options import document_options, format_option
from collodrift._parallel import limit_blas_threads, limit_threads
from collodrift._results import BaseResult
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableLike, TableList
from collodrift.association.candidates import iter_candidate_lists, load_candidates
from collodrift.association.combination import Forest, compute_count_features, fit_forest, save_combination
from collodrift.association.comparison import compare_measures
from collodrift.association.config import EvaluationConfig
from collodrift.association.frequency_tables import COUNT_COLUMNS
from collodrift.association.measures import Measures, resolve_measures
from collodrift.association.summary import format_evaluation
from collodrift.config import CORPUS_CONFIGS, CorpusConfig
from collodrift.counting.loader import CorpusLike
from collodrift.exceptions import OptionError
from collodrift.io.atomic import check_writable
from collodrift.io.terminal import format_list

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Evaluation(BaseResult):
    """The result of `evaluate`. docs/measures.md describes the columns. Precision and recall are in percent.

    Attributes
    ----------
    measures
        A row for each measure in each candidate list, in descending order of average precision.
    comparisons
        A row for each pair of measures, with a paired bootstrap test and their rank correlation.
    curves
        The points of the precision–recall curves.
    candidates
        The evaluated candidates, with their counts and the Boolean column `gold`.
    config
        The evaluation options.
    input_paths
        The files that were read, which `save_combination` does not overwrite.
    """

    measures: pl.DataFrame
    comparisons: pl.DataFrame
    curves: pl.DataFrame
    candidates: pl.DataFrame
    config: EvaluationConfig
    input_paths: tuple[Path, ...]

    def summary(self) -> str:
        """Format the ranking of the measures in each candidate list."""
        return format_evaluation(self.measures, self.config)

    def plot(
        self, *, relation: str | None = None, period: str | None = None, ax: "Axes | Sequence[Axes] | None" = None
    ) -> "Figure":
        """Plot the precision–recall curves of the six best measures, with a panel for each candidate list.

        Parameters
        ----------
        relation, period
            Plot only the lists of this relation and this period.
        ax
            The axes to draw on, one for each list. By default, a new figure shows the first twelve lists.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from collodrift.association.figures import plot_precision_recall

        measures = self.measures
        for name, value in {"relation": relation, "period": period}.items():
            if value is not None:
                choices = measures[name].unique(maintain_order=True).to_list() if name in measures.columns else []
                if str(value) not in choices:
                    raise OptionError(f"{name} must be one of [{format_list(choices)}]; got {value!r}")
                measures = measures.filter(pl.col(name) == str(value))
        return plot_precision_recall(self.curves, measures, ax)

    @cached_property
    def combined(self) -> Forest:
        """The combination fitted to all candidates, which `rank` and `score` accept as a measure."""
        features = compute_count_features([self.candidates[name].to_numpy() for name in COUNT_COLUMNS])
        return fit_forest(features, self.candidates["gold"].to_numpy(), self.config.seed)

    def save_combination(self, path: PathLike) -> None:
        """Write `combined` as JSON, for the option `combination` of `rank` and `score`.

        Parameters
        ----------
        path
            The output file. It must not be an input of the evaluation.
        """
        check_writable(path, self.input_paths)
        save_combination(self.combined, path)


@document_options(EvaluationConfig, *CORPUS_CONFIGS)
def evaluate(
    source: CorpusLike | TableLike,
    measures: Measures = "all",
    *,
    gold: TableLike | None = None,
    gold_column: str | None = None,
    min_frequency: int = 1,
    precision_at: Integers = (100, 500),
    resamples: int = 1000,
    no_combination: bool = False,
    seed: int = 0,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> Evaluation:
    """Compare association measures by how well they rank gold-standard pairs, in each relation and period.

    The gold standard is the column `gold_column` of a frequency table, or the table `gold`. With neither, `source` is
    a corpus whose expressions are annotated in the column PARSEME:MWE, or in its last column.

    Parameters
    ----------
    source
        A frequency table as for `score_table`, or a corpus as for `count`.
    measures
        As for `score`.
    {options}

    Returns
    -------
    Evaluation
    """
    arguments = locals()
    config = EvaluationConfig.from_arguments(arguments)
    corpus_config = CorpusConfig.from_arguments(arguments)
    selected_measures = resolve_measures(measures)
    if not selected_measures:
        raise OptionError("measures must name at least one measure; got none")
    with limit_threads(corpus_config.execution.threads), limit_blas_threads(1):
        candidates = load_candidates(source, config, corpus_config)
        candidate_lists = list(iter_candidate_lists(candidates, config.min_frequency))
        tables = [compare_measures(candidate_list, selected_measures, config) for candidate_list in candidate_lists]
    if not tables:
        raise OptionError(
            "no candidate is a gold pair; check that base and collocate are not swapped, "
            f"and that {format_option('min_frequency', config.min_frequency)} is not too high"
        )
    inputs = [
        *(source if isinstance(source, list | tuple) else [source]),
        *candidates.corpus_paths,
        *corpus_config.grouping.metadata,
        corpus_config.grouping.lemma_map,
        config.gold,
    ]
    return Evaluation(
        measures=pl.concat(table.measures for table in tables),
        comparisons=pl.concat(table.comparisons for table in tables),
        curves=pl.concat(table.curves for table in tables),
        candidates=pl.concat(candidate_list.rows for candidate_list in candidate_lists),
        config=config,
        input_paths=tuple(Path(item).absolute() for item in inputs if isinstance(item, str | os.PathLike)),
    )
