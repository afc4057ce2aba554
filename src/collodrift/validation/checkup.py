"""`check`: how a corpus is read, what is damaged, and what would weaken a study of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._results import BaseResult
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, GroupingConfig
from collodrift.corpus.damage import Damage
from collodrift.corpus.periods import check_trackable
from collodrift.counting.counts import Counts
from collodrift.counting.forms import ROLES, FormCounts
from collodrift.counting.loader import finish_scan, is_counted, use_all_relations
from collodrift.counting.observations import NamedCounts
from collodrift.counting.request import start_scan
from collodrift.counting.selection import Regrouping, select_relations
from collodrift.counting.summary import describe_omissions, describe_periods, describe_size
from collodrift.exceptions import CorpusError, PeriodError
from collodrift.io.terminal import escape_controls, format_frame, format_list, wrap_line
from collodrift.sampling.authors import identify_authors
from collodrift.sampling.units import assign_sampling_units, stratify_units
from collodrift.validation.annotation_changes import LemmaAssignments, describe_lemmatizer_change
from collodrift.validation.concerns import list_concerns, measure_lemma_coverage
from collodrift.validation.parse_quality import list_spelling_concerns, measure_parse_quality
from collodrift.validation.screening import screen_texts

MAX_DAMAGE_ROWS = 20
MAX_LISTED_NAMES = 60


@dataclass(frozen=True, repr=False)
class Checkup(BaseResult):
    """The result of `check`.

    Attributes
    ----------
    read
        The size of the corpus, and the origin of its periods and witnesses.
    periods, texts, tags, labels, damage
        Tables of each.
    concerns
        What would weaken a study.
    """

    read: str
    periods: pl.DataFrame
    texts: pl.DataFrame
    tags: pl.DataFrame
    labels: pl.DataFrame
    damage: pl.DataFrame
    concerns: list[str]

    def summary(self) -> str:
        """Describe how the corpus is read, what is damaged, and what would weaken a study."""
        return escape_controls("\n\n".join(self._iter_paragraphs()))

    def _iter_paragraphs(self) -> Iterator[str]:
        yield self.read
        if len(self.periods):
            yield format_frame(self.periods)
            for title, table in (("Tags", self.tags), ("Dependency labels", self.labels)):
                totals = (
                    table.group_by(pl.nth(1)).agg(pl.sum("words")).sort("words", pl.nth(0), descending=[True, False])
                )
                entries = [f"{name} {word_count:,}" for name, word_count in totals.rows()]
                yield wrap_line(f"{title}: {format_list(entries, limit=MAX_LISTED_NAMES)}")
        if len(self.damage):
            lines = ["Damage, with its first line in each file", format_frame(self.damage.head(MAX_DAMAGE_ROWS))]
            if len(self.damage) > MAX_DAMAGE_ROWS:
                lines.append(f"… and {len(self.damage) - MAX_DAMAGE_ROWS:,} more rows in the full table")
            yield "\n".join(lines)
        else:
            yield "Nothing is damaged."
        concerns = "\n".join(wrap_line(f"- {concern}") for concern in self.concerns)
        yield f"What would weaken a study\n{concerns}" if concerns else "Nothing was found that would weaken a study."


@document_options(*CORPUS_CONFIGS)
def check(
    corpus: PathLike | Iterable[Any],
    *,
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
) -> Checkup:
    """Report how a corpus is read, what is damaged and where, and what would weaken a study of it.

    Parameters
    ----------
    corpus
        Files or Python objects, as for `count`. They are counted in all named relations by default.
    {options}
    """
    requested_config = CorpusConfig.from_arguments(locals())
    if is_counted(corpus):
        raise CorpusError("check needs the corpus itself, not its counts")
    config = use_all_relations(corpus, requested_config)
    regrouping = Regrouping.from_config(
        config.grouping, keep_case=config.read.keep_case, encoding=config.tables.table_encoding
    )
    with limit_threads(config.execution.threads):
        counts = finish_scan(start_scan(corpus, config, detailed=True), require_pairs=False)
        damage = _build_damage_frame(counts.corpus.damage)
        if not counts.corpus.documents:
            empty = pl.DataFrame()
            return Checkup("0 texts, 0 words", empty, empty, empty, empty, damage, ["The corpus has no words."])
        tracked_relations = requested_config.read.relations or counts.relations[:1]
        return _check_counts(counts.apply_regrouping(regrouping), tracked_relations, damage)


def _check_counts(counts: Counts, tracked_relations: Sequence[str], damage: pl.DataFrame) -> Checkup:
    errors = []
    try:
        period_lines = describe_periods(counts.timeline)
    except PeriodError as error:
        errors.append(str(error))
        period_lines = ["The periods cannot be determined"]
        counts = replace(counts, grouping=GroupingConfig(pool=True, unit=counts.grouping.unit))
    try:
        if not errors:
            check_trackable(counts.corpus, counts.timeline)
    except PeriodError as error:
        errors.append(str(error))
    screening = screen_texts(select_relations(counts, tracked_relations))
    errors += screening.errors
    for relation in tracked_relations:
        for role in ROLES:
            forms = FormCounts.from_tokens(
                counts.get_pairs(relation), role, counts.timeline.period_index, len(counts.periods)
            )
            assignments = LemmaAssignments.from_forms(forms, counts.vocabulary)
            if message := describe_lemmatizer_change(counts, relation, role, assignments):
                errors.append(message)

    units = stratify_units(assign_sampling_units(counts), counts, None)
    has_arcs = np.bincount(units.unit_index, [document.has_arcs for document in counts.corpus.documents]) > 0
    coverage = measure_lemma_coverage(counts)
    quality = measure_parse_quality(counts)
    periods = counts.totals().with_columns(
        pl.Series(name, values.round(1)) for name, values in (coverage | quality).items()
    )
    periods = periods.insert_column(2, pl.Series("witnesses", np.bincount(units.period, has_arcs).astype(np.int64)))
    authors = identify_authors([document.get_field("author") for document in counts.corpus.documents])
    if authors.max() >= 0:
        author_periods = np.unique(np.stack([counts.timeline.period_index, authors])[:, authors >= 0], axis=1)[0]
        periods = periods.insert_column(2, pl.Series("authors", np.bincount(author_periods, minlength=len(periods))))
    concerns = [
        *(f"It cannot be tracked: {error}." for error in errors),
        *(f"{note}, when tracking." for note in screening.notes),
        *list_concerns(counts, units, coverage),
        *list_spelling_concerns(counts, quality),
    ]
    lines = [describe_size(counts), *period_lines, units.formation.describe(), *describe_omissions(counts)]
    tags = _build_name_frame(counts, "tag", counts.details.tags)
    labels = _build_name_frame(counts, "label", counts.details.labels)
    return Checkup("\n".join(lines), periods, counts.texts(), tags, labels, damage, concerns)


def _build_name_frame(counts: Counts, column: str, named_counts: NamedCounts) -> pl.DataFrame:
    by_period = named_counts.by_document.sum_rows(counts.timeline.period_index, len(counts.periods))
    period = by_period.get_cell_rows()
    order = np.lexsort((-by_period.counts, period))
    return pl.DataFrame(
        {
            "period": pl.Series(counts.periods).gather(period[order]),
            column: named_counts.names.gather(by_period.columns[order]),
            "words": by_period.counts[order].astype(np.int64),
        }
    )


def _build_damage_frame(damage: Sequence[Damage]) -> pl.DataFrame:
    rows = [(entry.file, entry.line, entry.kind, entry.occurrence_count, entry.description) for entry in damage]
    schema = {"file": pl.String, "line": pl.Int64, "kind": pl.String, "count": pl.Int64, "meaning": pl.String}
    return pl.DataFrame(rows, schema, orient="row")
