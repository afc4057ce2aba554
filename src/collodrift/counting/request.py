"""Start the scan that a corpus argument requires. Like `scan`, this module imports no third-party library."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from collodrift.config import DEFAULT_RELATION, CorpusConfig, GroupingConfig, ReadConfig
from collodrift.corpus.discovery import discover_inputs
from collodrift.corpus.fields import get_canonical_field, parse_condition, parse_field_aliases
from collodrift.corpus.name_patterns import find_sentence_id_fields
from collodrift.counting._gc import pause_garbage_collection
from collodrift.counting.scan import Scan, ScanSpec
from collodrift.io.text import normalize_name

COUNTS_SUFFIX = ".counts"


def is_saved_counts(path: object) -> bool:
    """Return whether `path` names a file of saved counts."""
    return isinstance(path, str | os.PathLike) and Path(path).suffix == COUNTS_SUFFIX and not Path(path).is_dir()


def find_split_fields(grouping: GroupingConfig, other_fields: Iterable[str | None] = ()) -> frozenset[str]:
    """Return the fields by which the options divide texts, other than those that always do."""
    names = {parse_condition(condition).name for condition in grouping.where}
    names.update(parse_field_aliases(grouping.field).values())
    names.update(normalize_name(name) for name in (grouping.unit, *other_fields) if name)
    return frozenset(name for name in names if not get_canonical_field(name))


def apply_default_relation(config: ReadConfig) -> ReadConfig:
    return config if config.relations else replace(config, relations=[DEFAULT_RELATION])


@pause_garbage_collection()
def start_scan(
    corpus: Any,
    config: CorpusConfig,
    *,
    detailed: bool,
    keeps_streams: bool = True,
    split_fields: Iterable[str | None] = (),
    has_records: bool = True,
) -> Scan:
    """Start scanning paths or Python objects. With `keeps_streams`, a stream is scanned in detail regardless."""
    inputs = discover_inputs(corpus)
    is_detailed = detailed or (keeps_streams and any(source.is_stream for source in inputs.sources))
    id_fields = find_sentence_id_fields(inputs.sources, config.grouping.name_pattern)
    all_split_fields = find_split_fields(config.grouping, split_fields) | id_fields
    spec = ScanSpec(apply_default_relation(config.read), all_split_fields, is_detailed, has_records=has_records)
    return Scan(inputs, spec, config.execution)
