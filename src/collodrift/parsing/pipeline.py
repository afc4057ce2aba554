"""The public function `parse`."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import polars as pl

from collodrift._options import document_options
from collodrift._progress import report_progress
from collodrift._typing import PathLike, Strings, TableLike, TableList, WordList
from collodrift._version import __version__
from collodrift.config import TableConfig
from collodrift.normalization.config import NormalizationConfig
from collodrift.normalization.languages import load_language
from collodrift.normalization.normalizer import Normalization
from collodrift.normalization.resources import has_frequencies
from collodrift.normalization.user_tables import UserTables
from collodrift.parsing.annotation import Batch, ParsedSegment, load_annotator, parse_batch
from collodrift.parsing.config import InputConfig, ParsingConfig
from collodrift.parsing.discovery import collect_fields, find_input_files, get_year
from collodrift.parsing.model import describe_model, read_model_language
from collodrift.parsing.outputs import Manifest, plan_output_paths
from collodrift.parsing.readers import iter_segments
from collodrift.parsing.segments import Segment
from collodrift.parsing.spelling import normalize_segments
from collodrift.parsing.workers import Workers, choose_process_count, start_workers
from collodrift.parsing.writer import FileSummary, Job, compute_signature, write_corpus_file

CHARACTERS_PER_BATCH = 60_000
SCHEMA = {
    "file": pl.String,
    "corpus_file": pl.String,
    "year": pl.String,
    "status": pl.String,
    "words": pl.Int64,
    "spelling": pl.String,
    "normalized": pl.Int64,
}


class _Settings(NamedTuple):
    model_name: str
    input_config: InputConfig
    config: ParsingConfig
    tables: UserTables

    def compute_digest(self) -> bytes:
        """Hash everything that affects the output, apart from the input and its fields."""
        options = (
            __version__,
            self.model_name,
            vars(self.input_config),
            self.config.language,
            self.config.keep_spelling,
        )
        return hashlib.sha256(repr(options).encode() + self.tables.serialize()).digest()


class _Outcome(NamedTuple):
    summary: FileSummary
    spelling: str
    change_count: int


class _Task(NamedTuple):
    job_index: int
    batch: Batch


@document_options(InputConfig, ParsingConfig, NormalizationConfig, TableConfig)
def parse(
    texts: PathLike | Sequence[PathLike],
    model: PathLike,
    out: PathLike,
    *,
    encoding: str = "utf-8",
    columns: Strings = (),
    metadata: TableList = (),
    name_pattern: str | None = None,
    keep_spelling: bool = False,
    language: str | None = None,
    processes: int | None = None,
    train: TableLike | None = None,
    word_list: WordList | None = None,
    spelling_table: TableLike | None = None,
    table_encoding: str = "cp1252",
) -> pl.DataFrame:
    """Parse texts with a spaCy model, and write them as a corpus of CoNLL-U files.

    Texts in historical spelling are parsed in modern spelling, and keep the original as the form. A file that was
    parsed before, from the same bytes and with the same options, is not parsed again.

    Parameters
    ----------
    texts
        Files or directories of plain text, vertical text, TEI, or CoNLL-U without heads.
    model
        The name or directory of a spaCy model.
    out
        The output directory. It gets the subdirectories and file names of `texts`.
    {options}

    Returns
    -------
    polars.DataFrame
        A row for each file, with the columns `file`, `corpus_file`, `year`, `status` ("parsed" or "kept"), `words`,
        `spelling` ("modern", "normalized", "given" or "original") and `normalized`, the number of changed words.
    """
    arguments = locals()
    config = ParsingConfig.from_arguments(arguments)
    normalization_config = NormalizationConfig.from_arguments(arguments)
    table_encoding = TableConfig.from_arguments(arguments).table_encoding
    settings = _Settings(
        os.fspath(model),
        InputConfig.from_arguments(arguments),
        config,
        UserTables.from_config(normalization_config, table_encoding),
    )
    input_files = find_input_files(texts, out)
    fields_by_file = collect_fields(
        input_files, name_pattern=config.name_pattern, metadata=config.metadata, table_encoding=table_encoding
    )
    output_paths = plan_output_paths(input_files, [".conllu"] * len(input_files), out)
    digest = settings.compute_digest()
    jobs = [
        Job(input_file, output_path, fields, compute_signature(input_file, fields, digest))
        for input_file, output_path, fields in zip(input_files, output_paths, fields_by_file, strict=True)
    ]
    write_decisions = partial(Manifest(out).write_decisions, spelling_table=normalization_config.spelling_table)
    outcomes = dict(_run_jobs(jobs, settings, write_decisions))
    rows = [_make_row(job, outcomes.get(index)) for index, job in enumerate(jobs)]
    return pl.DataFrame(rows, SCHEMA, orient="row", strict=False)


def _run_jobs(
    jobs: Sequence[Job], settings: _Settings, write_decisions: Callable[[pl.DataFrame], None]
) -> Iterator[tuple[int, _Outcome]]:
    """Parse the files that are not up to date, and yield the index and the outcome of each."""
    pending_indices = [index for index, job in enumerate(jobs) if not job.is_done()]
    if not pending_indices:
        return
    model_name, input_config, config, tables = settings
    pending_size = sum(jobs[index].input_file.size for index in pending_indices)
    with start_workers(config.processes or choose_process_count(pending_size)) as workers:
        # The workers load the model while this process normalizes the spelling.
        language = (
            config.language or read_model_language(model_name) or workers.call(describe_model, model_name).language
        )
        language = load_language(language).code
        workers.warm_up(partial(load_annotator, model_name, language))
        use_model = not config.keep_spelling and (tables.word_list is not None or has_frequencies(language))
        # The files that are up to date are read too, so that a resumed run learns the same spelling model.
        readers = [partial(iter_segments, job.input_file, input_config) for job in jobs]
        normalization, given_indices = normalize_segments(readers, language, tables, use_model=use_model)
        model_info = workers.call(describe_model, model_name)
        write_decisions(normalization.tabulate_decisions())
        change_counts = normalization.count_changes()
        empty_batch = Batch(model_name, language, [], normalization.pattern, [])
        tasks = (
            _Task(index, batch)
            for index in pending_indices
            for batch in _iter_batches(readers[index](), normalization, index, empty_batch)
        )
        for index, segments in _parse_tasks(tasks, workers, sum(map(normalization.count_pieces, pending_indices))):
            spelling = _describe_spelling(index in given_indices, use_model, change_counts[index])
            summary = write_corpus_file(jobs[index], segments, {"parser_model": model_info.name, "spelling": spelling})
            yield index, _Outcome(summary, spelling, change_counts[index])


def _iter_batches(
    segments: Iterator[Segment], normalization: Normalization, text_index: int, empty_batch: Batch
) -> Iterator[Batch]:
    """Yield at least one batch. Batches end with their file, so that no result depends on the number of processes."""
    batch = empty_batch._replace(segments=[], replacements=[])
    character_count = 0
    for segment, replacements in zip(segments, normalization.iter_replacements(text_index), strict=True):
        if character_count >= CHARACTERS_PER_BATCH:
            yield batch
            batch = empty_batch._replace(segments=[], replacements=[])
            character_count = 0
        batch.segments.append(segment)
        batch.replacements.append(replacements)
        character_count += len(segment.get_text())
    yield batch


def _run_task(task: _Task) -> tuple[int, list[ParsedSegment]]:
    return task.job_index, parse_batch(task.batch)


def _parse_tasks(
    tasks: Iterator[_Task], workers: Workers, segment_count: int
) -> Iterator[tuple[int, Iterator[ParsedSegment]]]:
    """Yield the index of each job with its parsed segments, which must be consumed before the next job."""
    with report_progress("parsing", segment_count, " segments") as advance:

        def flatten_results(results: Iterator[tuple[int, list[ParsedSegment]]]) -> Iterator[ParsedSegment]:
            for _, segments in results:
                yield from segments
                advance(len(segments))

        for job_index, results in groupby(workers.map(_run_task, tasks), lambda result: result[0]):
            yield job_index, flatten_results(results)


def _describe_spelling(is_given: bool, use_model: bool, change_count: int) -> str:
    if is_given:
        return "given"
    if not use_model:
        return "original"
    return "normalized" if change_count else "modern"


def _make_row(job: Job, outcome: _Outcome | None) -> tuple[object, ...]:
    year = get_year(job.fields)
    has_own_date = outcome is None or outcome.summary.has_own_date
    names = (str(job.input_file), str(job.output_path), "(its own)" if year is None and has_own_date else year)
    if outcome is None:
        return *names, "kept", None, None, None
    return *names, "parsed", outcome.summary.word_count, outcome.spelling, outcome.change_count
