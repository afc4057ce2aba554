"""The record of how counts were made: their inputs with fingerprints, and the operations applied to them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from collodrift._options import Config, ValueType, is_frame
from collodrift.corpus.sources import Source
from collodrift.io.cells import as_polars
from collodrift.io.word_lists import is_word_list_file, split_entries

MAX_JSON_NUMBER = 1e308  # stands for infinity


class Step(NamedTuple):
    """One application of grouping options."""

    options: Mapping[str, Any]  # as JSON values, with `table_encoding`
    files: Sequence[Source]  # the tables that it read


@dataclass(frozen=True)
class Provenance:
    """Counts come from a scan of `inputs`, from a file of `saved_counts`, or from merging `parents`."""

    inputs: Sequence[Source] = ()  # for saved counts, the corpus files that they name
    saved_counts: Source | None = None
    parents: Sequence["Provenance"] = ()
    steps: Sequence[Step] = ()

    def add_step(self, step: Step) -> "Provenance":
        return replace(self, steps=(*self.steps, step))

    def walk(self) -> Iterator["Provenance"]:
        """Yield this record and its ancestors, earliest first."""
        for parent in self.parents:
            yield from parent.walk()
        yield self

    def list_files(self) -> list[Source]:
        """Return every file that the counts depend on."""
        files: list[Source] = []
        for node in self.walk():
            files += [*node.inputs, *filter(None, [node.saved_counts])]
            files += [file for step in node.steps for file in step.files]
        return files

    def update_inputs(self, sources: Sequence[Source]) -> "Provenance":
        """Replace the fingerprints of the inputs with those of `sources`, which may have checksums."""
        by_path = {source.path: source for source in sources}
        inputs = [by_path.get(source.path, source) for source in self.inputs]
        return replace(self, inputs=inputs, parents=[parent.update_inputs(sources) for parent in self.parents])


def serialize_options(config: Config) -> dict[str, Any]:
    """Return all options as JSON values that hold in any working directory. Frames are included whole."""
    return {
        name: [_serialize_value(item, option.value_type) for item in getattr(config, name)]
        if option.is_sequence
        else _serialize_value(getattr(config, name), option.value_type)
        for name, option in config.get_options().items()
    }


def fingerprint_files(config: Config) -> list[Source]:
    """Return the fingerprints of the tables, lists and other single files that the options name."""
    paths = []
    for name, option in config.get_options().items():
        values = getattr(config, name) if option.is_sequence else [getattr(config, name)]
        paths += [value for value in values if _is_path(value, option.value_type) and not os.path.isdir(value)]  # noqa: PTH112
    return list(map(Source.from_side_file, paths))


def _is_path(value: Any, value_type: ValueType) -> bool:
    if value_type is ValueType.WORDS:
        return is_word_list_file(value)
    return value_type in (ValueType.PATH, ValueType.TABLE) and isinstance(value, str)


def _serialize_value(value: Any, value_type: ValueType) -> Any:
    if _is_path(value, value_type):
        return os.path.abspath(value)  # noqa: PTH100
    if is_frame(value):
        columns = as_polars(value).select(pl.exclude(pl.List, pl.Struct).cast(pl.String)).to_dict(as_series=False)
        return next(iter(columns.values())) if value_type is ValueType.WORDS else columns
    if value_type is ValueType.WORDS and value is not None:
        return split_entries(value) if isinstance(value, str) else list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if callable(value):
        return getattr(value, "__name__", "function")
    return max(min(value, MAX_JSON_NUMBER), -MAX_JSON_NUMBER) if isinstance(value, float) else value
