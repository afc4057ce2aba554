"""Read the tables in which a user keeps, drops, adds and labels tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from collodrift._options import format_option
from collodrift._typing import TableLike
from collodrift.counting.token_ids import validate_ids
from collodrift.exceptions import OptionError
from collodrift.io.table_reader import Table, read_table
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_words

ACTIONS = ("keep", "drop", "add")
VALUE_COLUMNS = ("action", "label", "relation")
EDIT_SCHEMA = dict.fromkeys(("token_id", *VALUE_COLUMNS), pl.String)


@dataclass(frozen=True, eq=False)
class TokenAnnotations:
    """All annotations that have been applied to some counts."""

    edits: pl.DataFrame  # of EDIT_SCHEMA, with a row for each token that has an action or a label
    kept_labels: tuple[str, ...] = ()  # if there are any, no other token is counted

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(pl.DataFrame(record["edits"], EDIT_SCHEMA), tuple(record["kept_labels"]))

    def to_record(self) -> dict[str, Any]:
        """Return the annotations as JSON values."""
        return {"edits": self.edits.to_dict(as_series=False), "kept_labels": list(self.kept_labels)}

    def extend(self, tables: Sequence[Table], kept_labels: Sequence[str], dropped_labels: Sequence[str]) -> Self:
        """Add tables, of which a later one overrides an earlier one, and then select by label."""
        edits = _combine_edits([self.edits, *(table.cells for table in tables)])
        kept_labels = _resolve_labels(edits, "keep_label", kept_labels)
        is_dropped = pl.col("label").is_in(_resolve_labels(edits, "drop_label", dropped_labels))
        edits = edits.with_columns(action=pl.when(is_dropped).then(pl.lit("drop")).otherwise("action"))
        return type(self)(edits, tuple(kept_labels) or self.kept_labels)


NO_ANNOTATIONS = TokenAnnotations(pl.DataFrame(schema=EDIT_SCHEMA))


def read_annotation_table(source: TableLike, *, encoding: str) -> Table:
    """Read and validate a table. The result has the columns of `EDIT_SCHEMA`."""
    table = read_table(source, ("token_id", "action"), encoding=encoding)
    missing_column = pl.Series([None] * len(table.cells), dtype=pl.String)
    columns = {name: table.get_column(name) if table.find_column(name) else missing_column for name in EDIT_SCHEMA}
    cells = pl.DataFrame(columns).with_columns(pl.col("token_id", "action").str.to_lowercase())
    cells = cells.with_columns(label=_normalize_labels(cells["label"]))
    is_used = cells.select(pl.any_horizontal(pl.col("token_id", "action", "label").is_not_null())).to_series()
    cells = cells.filter(is_used)
    table = Table(table.name, cells, table.line_numbers.filter(is_used))
    token_ids = table.get_strings("token_id")
    table.raise_if_any(
        ~validate_ids(token_ids), lambda row: f"{token_ids[row]!r} is not a token_id of a concordance; was it edited?"
    )
    actions = cells["action"]
    table.raise_if_any(
        ~actions.is_in(ACTIONS), lambda row: f"action must be {', '.join(ACTIONS)} or empty; got {actions[row]!r}"
    )
    for name in ("action", "label"):
        is_conflict = cells.select(pl.col(name) != pl.col(name).drop_nulls().first().over("token_id")).to_series()
        table.raise_if_any(is_conflict, lambda row, name=name: f"{token_ids[row]} was given another {name} above")  # type: ignore[misc]
    return table


def merge_annotations(parts: Sequence[TokenAnnotations]) -> TokenAnnotations:
    """Return the annotations of merged counts."""
    if len({frozenset(part.kept_labels) for part in parts}) > 1:
        raise OptionError(f"counts that differ in {format_option('keep_label')} cannot be merged")
    return TokenAnnotations(_combine_edits([part.edits for part in parts]), parts[0].kept_labels)


def _combine_edits(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Keep the last value of each column for each token. An added token stays added if it is later kept."""
    edits = pl.concat(frames).filter(pl.any_horizontal(pl.col("action", "label").is_not_null()))
    edits = edits.group_by("token_id", maintain_order=True).agg(
        pl.col(VALUE_COLUMNS).drop_nulls().last(), was_added=(pl.col("action") == "add").any()
    )
    is_still_added = pl.col("was_added") & (pl.col("action") == "keep")
    return edits.with_columns(action=pl.when(is_still_added).then(pl.lit("add")).otherwise("action")).drop("was_added")


def _normalize_labels(labels: pl.Series) -> pl.Series:
    """Labels ignore case, because a spreadsheet capitalizes some cells."""
    return normalize_words(labels) if labels.count() else labels


def _resolve_labels(edits: pl.DataFrame, option_name: str, labels: Sequence[str]) -> list[str]:
    known_labels = edits["label"].drop_nulls().unique().sort().to_list()
    normalized_labels = _normalize_labels(pl.Series(labels, dtype=pl.String)).to_list()
    for label in normalized_labels:
        if label not in known_labels:
            advice = f"the labels are {format_list(known_labels)}"
            if not known_labels:
                advice = f"give {format_option('annotations')} with the column label filled in"
            raise OptionError(f"no token has the label of {format_option(option_name, label)}; {advice}")
    return normalized_labels
