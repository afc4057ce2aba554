"""Rebuild the counts of a recorded run, and verify that its inputs are unchanged."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

import polars as pl

from collodrift._logging import notes_logger
from collodrift._typing import PathLike
from collodrift.config import PERIOD_OPTIONS, CorpusConfig, ExecutionConfig, GroupingConfig, ReadConfig
from collodrift.corpus.sources import Source
from collodrift.counting.counts import Counts
from collodrift.counting.loader import load_counts
from collodrift.counting.provenance import Provenance, Step
from collodrift.exceptions import CorpusError, TableError
from collodrift.report.directory import read_result_table
from collodrift.report.run_file import RUN_FILE_NAME, decode_provenance, read_run_record
from collodrift.tracking.inputs import screen_counts

PURPOSE = "the recorded run"


def is_run(source: object) -> TypeGuard[PathLike]:
    """Return whether `source` is a directory of results."""
    if not isinstance(source, str | os.PathLike) or not Path(source, RUN_FILE_NAME).is_file():
        return False
    try:
        return bool(read_run_record(source))
    except TableError:
        return False


def load_run_counts(directory: PathLike) -> Counts:
    """Return the detailed counts that a run tracked. Raises `CorpusError` if one of its inputs has changed."""
    return screen_counts(replay_counts(read_run_record(directory), {}))[0]


def read_family_members(directory: PathLike) -> pl.DataFrame:
    """Return the bases of a run's families. Format 1 lists them only in the cells of its shifts table."""
    if read_run_record(directory)["format"] > 1:
        return read_result_table(directory, "family_members")
    lists = {"base": pl.col("bases").str.split(", "), "switch_period": pl.col("periods").str.split(", ")}
    return (
        read_result_table(directory, "shifts").select("relation", "collocate", "new_collocate", **lists).explode(*lists)
    )


def replay_counts(record: Mapping[str, Any], overrides: Mapping[str, Any]) -> Counts:
    """Repeat the scans, merges and regroupings of a record. `overrides` replace its options."""
    settings = ReadConfig.select_arguments({**record["settings"], **overrides}) | ExecutionConfig.select_arguments(
        overrides
    )
    grouping_overrides = GroupingConfig.select_arguments(overrides)
    provenance = decode_provenance(record)
    recorded_names = {name for node in provenance.walk() for step in node.steps for name in step.options}
    if added_options := {name: value for name, value in grouping_overrides.items() if name not in recorded_names}:
        last_step = provenance.steps[-1] if provenance.steps else Step({}, [])
        provenance = replace(
            provenance,
            steps=[*provenance.steps[:-1], last_step._replace(options={**last_step.options, **added_options})],
        )
    split_fields = [*record["split_fields"], overrides.get("stratify")]

    def replay_node(node: Provenance) -> Counts:
        steps = _override_steps(node.steps, overrides) or [Step({}, [])]
        check_side_files([file for step in steps for file in step.files], [step.options for step in steps])
        corpus: Any = list(map(replay_node, node.parents)) or _list_input_paths(node)
        # The last step that sets the periods decides them, so that an earlier one need not be able to.
        period_options = next((options for step in reversed(steps) if (options := _get_period_options(step))), {})
        for index, step in enumerate(steps):
            options = dict(step.options) if _get_period_options(step) or index else {**period_options, **step.options}
            corpus = load_counts(
                corpus, CorpusConfig.from_arguments(settings | options), detailed=True, split_fields=split_fields
            )
        if not (node.parents or node.saved_counts):
            scanned_sources = {source.path: source for source in corpus.provenance.inputs}
            for source in node.inputs:
                source.check_same(scanned_sources.get(source.path, Source(source.path)), PURPOSE)
        return corpus

    counts = replay_node(provenance)
    if record["format"] == 1 and not grouping_overrides:
        _check_period_sizes(record, counts)
    return counts


def check_side_files(files: Sequence[Source], options: Sequence[Mapping[str, Any]]) -> None:
    """Raise `CorpusError` if one of `files` has changed and `options` still name it or its directory."""
    values = [value for step_options in options for value in step_options.values()]
    paths = [
        path
        for value in values
        for path in (value if isinstance(value, list | tuple) else [value])
        if isinstance(path, str)
    ]
    for file in files:
        if not file.is_stream and any(
            Path(file.path).is_relative_to(path) for path in paths if Path(path).is_absolute()
        ):
            file.refresh(PURPOSE)
            file.check_same(Source.from_side_file(file.path), PURPOSE)


def _get_period_options(step: Step) -> dict[str, Any]:
    return {name: step.options[name] for name in PERIOD_OPTIONS if step.options.get(name)}


def _override_steps(steps: Sequence[Step], overrides: Mapping[str, Any]) -> list[Step]:
    """Replace each overridden option at its first use, and drop its later uses. A period option replaces all others."""
    pending = GroupingConfig.select_arguments(overrides)
    dropped_names = set(pending)
    if any(pending.get(name) for name in PERIOD_OPTIONS):
        dropped_names.update(PERIOD_OPTIONS)
    new_steps = []
    for step in steps:
        options = {name: value for name, value in step.options.items() if name not in dropped_names}
        files = [
            file
            for file in step.files
            if any(file.path in (value if isinstance(value, list) else [value]) for value in options.values())
        ]
        options |= {name: pending.pop(name) for name in step.options if name in pending}
        if "table_encoding" in overrides:
            options["table_encoding"] = overrides["table_encoding"]
        new_steps.append(Step(options, files))
    return new_steps


def _list_input_paths(node: Provenance) -> list[str]:
    if node.saved_counts:
        check_side_files([node.saved_counts], [{"path": node.saved_counts.path}])
        return [node.saved_counts.path]
    return [source.refresh(PURPOSE).path for source in node.inputs]


def _check_period_sizes(record: Mapping[str, Any], counts: Counts) -> None:
    """Format 1 has no checksums, so a changed input shows only in period sizes and modification times."""
    if counts.totals().select("period", "words").rows() != [
        (period["period"], period["words"]) for period in record["periods"]
    ]:
        raise CorpusError(
            "the periods differ from the recorded ones, so the metadata or the texts changed; track the corpus again"
        )
    recorded_times = {file["path"]: file["modified_ns"] for file in record["inputs"]}
    modified_sources = [
        source for source in counts.corpus.sources if recorded_times.get(source.path) != source.modified_ns
    ]
    if modified_sources:
        notes_logger.warning("%s was modified or copied after the run, which recorded no checksum", modified_sources[0])
