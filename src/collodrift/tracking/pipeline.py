"""`track` and `replace`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from collodrift._options import document_options
from collodrift._parallel import limit_blas_threads, limit_threads, run_parallel
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableLike, TableList, WordList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig
from collodrift.counting.loader import CorpusLike
from collodrift.counting.lookup import resolve_pair
from collodrift.tracking import tables
from collodrift.tracking.analysis import (
    INTERPRETERS,
    Findings,
    build_search_space,
    measure_relation,
)
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.inputs import TrackingInputs, load_inputs
from collodrift.tracking.record import build_run_record, summarize_relation
from collodrift.tracking.result import Result
from collodrift.tracking.similarity import compute_embeddings


@document_options(TrackingConfig, *CORPUS_CONFIGS)
def track(
    corpus: CorpusLike,
    *,
    preset: str = "evidence",
    measure: str | Callable[..., Any] = "log_likelihood",
    threshold: float | None = None,
    ratio: float = 0.18,
    top: int | None = None,
    min_frequency: int | None = None,
    min_first_frequency: int = 1,
    min_texts: int | None = None,
    bases: WordList | None = None,
    collocates: WordList | None = None,
    stop_words: WordList | None = None,
    exclude: TableLike | None = None,
    dictionary: WordList | None = None,
    known_similarity: float | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    vectors: PathLike | None = None,
    base_similarity: float | None = None,
    collocate_similarity: float | None = None,
    support_verbs: Strings = (),
    min_score: float = 0.75,
    max_replacements: int = 5,
    lexicon: TableList = (),
    no_functions: bool = False,
    model: str | None = None,
    stratify: str | None = None,
    permutations: int = 96,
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
) -> Result:
    """Find the collocations that were born, died or were replaced, and how sure that is.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or its result.
    {options}

    Returns
    -------
    Result
        The tables of changes, replacements and families.

    Raises
    ------
    CorpusError, PeriodError
        If the corpus has no two periods that can be compared.
    """
    arguments = locals()
    return run_tracking(corpus, CorpusConfig.from_arguments(arguments), TrackingConfig.from_arguments(arguments))


@document_options(TrackingConfig, *CORPUS_CONFIGS)
def replace(
    corpus: CorpusLike,
    base: str,
    collocate: str,
    *,
    preset: str = "evidence",
    measure: str | Callable[..., Any] = "log_likelihood",
    threshold: float | None = None,
    ratio: float = 0.18,
    top: int | None = None,
    min_frequency: int | None = None,
    min_first_frequency: int = 1,
    min_texts: int | None = None,
    bases: WordList | None = None,
    collocates: WordList | None = None,
    stop_words: WordList | None = None,
    exclude: TableLike | None = None,
    dictionary: WordList | None = None,
    known_similarity: float | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    vectors: PathLike | None = None,
    base_similarity: float | None = None,
    collocate_similarity: float | None = None,
    support_verbs: Strings = (),
    min_score: float = 0.75,
    max_replacements: int = 5,
    lexicon: TableList = (),
    no_functions: bool = False,
    model: str | None = None,
    stratify: str | None = None,
    permutations: int = 96,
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
) -> pl.DataFrame:
    """Return the rows of `Result.replacements` for one pair, whether or not it is a candidate.

    The table is empty if the pair did not decline, or if nothing fits.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `count` or `track`.
    base, collocate
        The lemmas of the pair.
    {options}
    """
    arguments = locals()
    corpus_config = CorpusConfig.from_arguments(arguments)
    with _limit_all_threads(corpus_config.execution.threads):
        inputs = load_inputs(corpus, corpus_config, TrackingConfig.from_arguments(arguments))
        pair_ids = {}
        for relation, pair_id in resolve_pair(inputs.counts, base, collocate).items():
            corpus_pairs = inputs.counts.get_pairs(relation)
            words = inputs.counts.vocabulary.get_words(
                np.array([corpus_pairs.base[pair_id], corpus_pairs.collocate[pair_id]])
            )
            word_ids = inputs.words.vocabulary.find_ids(words)
            pair_ids[relation] = int(
                inputs.words.observations.relations[relation].find_pairs(word_ids[:1], word_ids[1:])[0]
            )
        return pl.concat(
            tables.build_replacement_table(inputs, findings) for findings in iter_findings(inputs, pair_ids)
        )


def run_tracking(corpus: CorpusLike, corpus_config: CorpusConfig, config: TrackingConfig) -> Result:
    """Run all stages, one relation after another, so that only the tables of the earlier ones are kept."""
    with _limit_all_threads(corpus_config.execution.threads):
        inputs = load_inputs(corpus, corpus_config, config)
        relation_tables = []
        totals = {}
        for findings in iter_findings(inputs):
            change_table, replacements, family_tables = run_parallel(
                partial(tables.build_change_table, inputs, findings),
                partial(tables.build_replacement_table, inputs, findings),
                partial(tables.build_family_tables, inputs, findings),
            )
            relation_tables.append((change_table, replacements, *family_tables))
            totals[findings.space.frequencies.name] = summarize_relation(findings, inputs.candidate_filter.threshold)
            del findings
        changes, replacements, shifts, members = map(pl.concat, zip(*relation_tables, strict=True))
        changes = tables.sort_changes(changes)
        shifts = shifts.sort("with_evidence", "size", descending=True, maintain_order=True)
        return Result(
            changes=changes,
            replacements=tables.sort_like(replacements, changes),
            shifts=shifts,
            family_members=tables.sort_like(members, shifts, tables.FAMILY_KEYS),
            run=build_run_record(inputs, totals),
            counts=inputs.counts,
            units=inputs.units,
        )


def iter_findings(inputs: TrackingInputs, only_pairs: dict[str, int] | None = None) -> Iterator[Findings]:
    """Yield the findings of each relation, or only those of one pair in each of some relations."""
    interpret = INTERPRETERS[inputs.config.preset]
    stored_vectors = None if inputs.config.reference else inputs.counts.context_vectors
    embeddings = None
    for relation in only_pairs or inputs.counts.relations:
        measure = partial(measure_relation, inputs, relation, only_pairs[relation] if only_pairs else None)
        if embeddings is None:
            embeddings, measurements = run_parallel(
                partial(compute_embeddings, inputs.words, inputs.config.vectors, stored_vectors), measure
            )
        else:
            measurements = measure()
        yield interpret(
            inputs, measurements, build_search_space(inputs, measurements, embeddings), search_all=bool(only_pairs)
        )
        del measurements


@contextmanager
def _limit_all_threads(thread_count: int | None) -> Iterator[None]:
    """The matrix products are small and the stages fill the cores, so threads of the BLAS would only spin."""
    with limit_threads(thread_count), limit_blas_threads(1):
        yield
