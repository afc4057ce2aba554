"""Build the content of run.json: the settings, the inputs, the totals and the warnings of a run."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from collodrift._options import format_option
from collodrift._version import __version__
from collodrift.config import PERIOD_OPTIONS
from collodrift.corpus.damage import sum_by_kind
from collodrift.counting.provenance import serialize_options
from collodrift.counting.summary import summarize_counts
from collodrift.io.terminal import format_count, format_list
from collodrift.report.run_file import FORMAT_VERSION, encode_provenance
from collodrift.sampling.units import RECOMMENDED_UNIT_COUNT
from collodrift.tracking.analysis import Findings
from collodrift.tracking.classification import Grade
from collodrift.tracking.evidence import grade_q_values
from collodrift.tracking.inputs import TrackingInputs
from collodrift.validation.concerns import list_annotation_concerns


def build_run_record(inputs: TrackingInputs, relation_totals: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Return JSON values. Only `settings`, `inputs`, `left_out`, `corpus` and the fingerprints contain paths."""
    counts = inputs.counts
    nodes = list(counts.provenance.walk())
    grouping = serialize_options(counts.grouping)
    for step in (step for node in nodes for step in node.steps):
        for name, value in step.options.items():
            if name in grouping and name not in PERIOD_OPTIONS:
                grouping[name] = grouping[name] + value if isinstance(grouping[name], list) else value
    settings = serialize_options(counts.read_config) | grouping | serialize_options(inputs.config)
    return {
        "program": "collodrift",
        "version": __version__,
        "format": FORMAT_VERSION,
        "settings": settings | {"table_encoding": inputs.table_encoding},
        "has_custom_measure": callable(inputs.config.measure),
        "inputs": [source._asdict() for source in counts.corpus.sources],
        "saved_counts": [node.saved_counts.path for node in nodes if node.saved_counts],
        "provenance": encode_provenance(counts.provenance, counts.corpus.sources),
        "split_fields": sorted(counts.split_fields),
        "side_files": [file._asdict() for file in inputs.side_files],
        "table_format": "tsv",
        "periods_from": counts.timeline.origin,
        "periods": counts.totals().insert_column(2, pl.Series("witnesses", inputs.units.count_by_period)).to_dicts(),
        "witnesses": inputs.units.formation.describe(),
        "relations": dict(relation_totals),
        "left_out": {
            "damage": [
                {"kind": entry.kind, "count": entry.occurrence_count, "file": entry.file, "line": entry.line}
                for entry in sum_by_kind(counts.corpus.damage)
            ],
            "files": list(counts.corpus.skipped_files),
        },
        "corpus": summarize_counts(counts),
        "warnings": list(_iter_warnings(inputs, any(totals["strong"] for totals in relation_totals.values()))),
    }


def summarize_relation(findings: Findings, threshold: float) -> dict[str, Any]:
    """Return the totals of one relation, and the settings that were derived from its data."""
    space = findings.space
    evidence = findings.measurements.evidence
    grade_counts = np.bincount(grade_q_values(evidence.q[findings.is_listed]), minlength=len(Grade))
    return {
        "pairs": int(np.count_nonzero(space.frequencies.frequency)),
        "tested": evidence.tested_count,
        "candidates": int(grade_counts.sum()),
        **{grade.name.lower(): int(grade_counts[grade]) for grade in Grade},
        "strong_with_shuffled_dates": evidence.check_counts.tolist(),
        "threshold": threshold if math.isfinite(threshold) else None,
        "base_similarity": space.bases.threshold,
        "collocate_similarity": space.collocates.threshold,
        "functions_from": space.functions.priors.language,
        "support_verbs": space.frequencies.words.vocabulary.get_words(
            np.flatnonzero(space.functions.is_support_verb)
        ).to_list(),
    }


def _iter_warnings(inputs: TrackingInputs, has_strong_rows: bool) -> Iterator[str]:
    yield from (f"{note}." for note in inputs.notes)
    yield from list_annotation_concerns(inputs.counts)
    units = inputs.units
    advice = f"and so would a narrower question ({format_option('bases')})."
    if units.balanced_count < RECOMMENDED_UNIT_COUNT:
        yield (
            "This corpus is too small to tell much: no cut has more than "
            f"{format_count(units.balanced_count, 'witness', 'witnesses')} on its smaller side, and about "
            f"{RECOMMENDED_UNIT_COUNT} are needed. Rows without evidence are ordered by effect. "
            f"More authors would help more than longer texts, {advice} "
            "If a file holds several texts, mark each with `# newdoc`."
        )
    elif not has_strong_rows:
        yield f"No change has strong evidence. More text would help, {advice}"
    if lone_periods := [inputs.counts.periods[period] for period in units.period[units.is_alone].tolist()]:
        yield (
            f"Only one witness in {format_list(lone_periods, limit=8)}: it was also tested in blocks, "
            "and a verdict that rests on blocks is at most weak."
        )
    field = inputs.config.stratum_field or "genre"
    if inputs.genre_units is not None:
        units = inputs.genre_units
        yield f"Each change was also tested within the genres; {format_option('stratify', 'none')} omits that test."
    period_counts = np.bincount(np.unique(np.stack([units.stratum, units.period]), axis=1)[0])
    if idle_count := int(np.count_nonzero(period_counts[units.stratum] == 1)):
        yield f"Witnesses whose {field} occurs in only one period, and that therefore show no change: {idle_count}"
    for name in ("bases", "collocates"):
        words = inputs.candidate_filter.word_lists.get(name)
        if words is not None and len(absent_words := words.filter(inputs.words.vocabulary.find_ids(words) < 0)):
            examples = format_list(absent_words.to_list(), limit=10)
            yield f"Not in the corpus, of the {name} asked for ({len(absent_words)}): {examples}"
