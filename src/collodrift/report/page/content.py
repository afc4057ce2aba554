"""The data of the page: which rows, proposals, families and details fit in it, as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from collodrift._arrays import IntArray, argsort_rows
from collodrift._parallel import run_parallel
from collodrift.corpus.damage import sum_by_kind
from collodrift.counting.data import CountData
from collodrift.lexicon.catalog import FUNCTIONS
from collodrift.report.page import details
from collodrift.report.page.encoding import encode_frame, encode_value, join_object
from collodrift.report.page.pair_index import PairIndex, PairNumbering, build_pair_index, encode_pair_index
from collodrift.report.page.time_axis import build_time_axis
from collodrift.sampling.units import SamplingUnits

# With MAX_INDEX_BYTES, these limits keep the page under 20 MB.
MAX_ROW_COUNT = 35_000
MAX_ROW_BYTES = 3_000_000  # of the counts by period of those rows
MAX_MEMBER_COUNT = 15_000
MAX_DETAILED_ROW_COUNT = 3000
MIN_DETAILED_ROW_COUNT = 300  # filled up with rows without evidence
FREQUENT_PAIR_COUNT = 1000  # so many of the most frequent pairs have details, whatever their evidence
MAX_INTERVAL_COUNT = 60_000  # pairs × periods
MAX_PROPOSAL_RANK = 3
WEAK_EXAMPLE_COUNT = 1  # reading the sentences is the slowest part of building the page
EXAMPLE_COUNT = 2
REPLACEMENT_EXAMPLE_COUNT = 3  # for either side of a replacement

EVIDENCE_GRADES = ("strong", "weak", "insufficient")
FAMILY_KEYS = ("relation", "collocate", "new_collocate")
CATEGORICAL_COLUMNS = (
    *("type", "evidence", "category", "cause", "flags", "function", "new_function", "kind", "role", "note"),
    *("change_period", "change_earliest", "change_latest", "fall_period", "switch_period"),
)
CURVE_COLUMNS = ("midpoint", "midpoint_low", "midpoint_high", "slope")
CHANGE_COLUMNS = (
    *("replacement", "wording", "texts", "witnesses", "q", "effect", "effect_low", "effect_high", "share_effect"),
    *("change_year_low", "change_year_high", "absence_bound"),
)
PROPOSAL_COLUMNS = (
    *("new_base", "new_collocate", "score", "share_taken", "base_similarity", "collocate_similarity"),
    *("syntax", "context", "fit", "before", "after", *CURVE_COLUMNS),
)
FAMILY_COLUMNS = (*FAMILY_KEYS, "size", "with_evidence", "first_period", "last_period", *CURVE_COLUMNS)


def build_content(
    counts: CountData, units: SamplingUnits, run: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]
) -> str:
    """Return the JSON that data.js reads. It contains no path."""
    numbering = PairNumbering(counts)
    changes = _select_changes(numbering, tables["changes"])
    supported_count = len(changes.filter(pl.col("evidence") != "insufficient"))
    detailed_rows = changes.head(min(max(supported_count, MIN_DETAILED_ROW_COUNT), MAX_DETAILED_ROW_COUNT))
    proposals = _select_proposals(numbering, tables["replacements"], changes, detailed_rows)
    families, members = _select_families(numbering, tables["shifts"], tables["family_members"])
    detailed_proposals = proposals.join(detailed_rows, on="pair", how="semi", maintain_order="left")
    detailed_ids = _list_detailed_pairs(numbering, detailed_rows, detailed_proposals, members)
    references = [changes["pair"], proposals["new_pair"], members["pair"], members["new_pair"]]
    index = build_pair_index(numbering, np.concatenate([detailed_ids, *references]))
    about = _describe_run(counts, run, tables, index) | {"is_table_complete": len(changes) == len(tables["changes"])}

    def encode_tables() -> dict[str, str]:
        return {
            "index": encode_pair_index(index),
            "changes": _encode_table(index, changes, CHANGE_COLUMNS),
            "proposals": _encode_table(index, proposals, PROPOSAL_COLUMNS),
            "families": _encode_table(index, families, FAMILY_COLUMNS),
            "members": _encode_table(index, members, ("family", *CURVE_COLUMNS)),
        }

    parts = run_parallel(
        lambda: _encode_details(index, units, detailed_ids, changes, detailed_proposals), encode_tables
    )
    return join_object({"about": encode_value(about), **parts[0], **parts[1]})


def _select_changes(numbering: PairNumbering, changes: pl.DataFrame) -> pl.DataFrame:
    """Order the rows by evidence, with the relations taking turns, and keep as many as fit."""
    grade = pl.col("evidence").cast(pl.Enum(EVIDENCE_GRADES))
    position = pl.int_range(pl.len()).over("relation", "evidence")
    changes = changes.select("relation", "base", "collocate", _select_columns(CHANGE_COLUMNS))
    changes = changes.sort(grade, position, maintain_order=True).head(MAX_ROW_COUNT)
    global_ids = numbering.find_pairs(changes)
    row_count = np.searchsorted(np.cumsum(numbering.estimate_bytes(global_ids)), MAX_ROW_BYTES)
    return changes.with_columns(pair=global_ids).head(int(row_count))


def _select_proposals(
    numbering: PairNumbering, replacements: pl.DataFrame, changes: pl.DataFrame, detailed_rows: pl.DataFrame
) -> pl.DataFrame:
    """Keep the best proposals of the detailed rows, and the first of the other rows."""
    proposals = replacements.filter(pl.col("rank") <= MAX_PROPOSAL_RANK)
    proposals = proposals.with_columns(
        pair=numbering.find_pairs(proposals), new_pair=numbering.find_pairs(proposals, "new_base", "new_collocate")
    )
    is_detailed = pl.col("pair").is_in(detailed_rows["pair"].implode())
    return proposals.filter(pl.col("pair").is_in(changes["pair"].implode()), is_detailed | (pl.col("rank") == 1))


def _select_families(
    numbering: PairNumbering, shifts: pl.DataFrame, members: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Keep as many whole families as fit."""
    families = shifts.filter(pl.col("size").cum_sum() <= MAX_MEMBER_COUNT)
    members = members.join(families.select(FAMILY_KEYS).with_row_index("family"), on=FAMILY_KEYS, maintain_order="left")
    return families, members.with_columns(
        pair=numbering.find_pairs(members), new_pair=numbering.find_pairs(members, "base", "new_collocate")
    )


def _list_detailed_pairs(
    numbering: PairNumbering, rows: pl.DataFrame, proposals: pl.DataFrame, members: pl.DataFrame
) -> IntArray:
    """Return the distinct pairs that get details, most important first."""
    members = members.head(MAX_DETAILED_ROW_COUNT // 2)
    references = [
        proposals.select("pair", "new_pair").to_numpy().ravel(),
        rows["pair"].to_numpy(),
        members.select("pair", "new_pair").to_numpy().ravel(),
        argsort_rows(numbering.frequency)[::-1][:FREQUENT_PAIR_COUNT],
    ]
    global_ids = pl.Series(np.concatenate(references))
    return global_ids.filter(global_ids >= 0).unique(maintain_order=True).to_numpy()


def _encode_details(
    index: PairIndex, units: SamplingUnits, detailed_ids: IntArray, changes: pl.DataFrame, proposals: pl.DataFrame
) -> dict[str, str]:
    numbering = index.numbering
    counts = numbering.counts
    interval_ids = np.sort(detailed_ids[: MAX_INTERVAL_COUNT // len(counts.periods)])
    intervals = details.compute_intervals(numbering, units, interval_ids).with_columns(pair=interval_ids)
    detailed_ids = np.sort(detailed_ids)
    sources = details.find_main_texts(numbering, detailed_ids)

    is_replaced = np.isin(detailed_ids, proposals.select("pair", "new_pair").to_numpy())
    is_weak = np.isin(detailed_ids, changes.filter(evidence="weak")["pair"].to_numpy())
    limits = np.select([is_replaced, is_weak], [REPLACEMENT_EXAMPLE_COUNT, WEAK_EXAMPLE_COUNT], EXAMPLE_COUNT)
    owner_ids, pair_tokens = details.sample_pair_tokens(numbering, detailed_ids, limits)
    verbs = proposals.filter(kind="verb").select("relation", "new_collocate").unique(maintain_order=True)
    verb_rows, verb_tokens = details.sample_verb_tokens(counts, verbs)
    examples = details.render_examples(counts, np.concatenate([pair_tokens, verb_tokens]))
    encoded = {"intervals": _encode_table(index, intervals), "sources": _encode_table(index, sources)}
    documents = sources["text"]
    if examples is not None:
        encoded["examples"] = _encode_table(index, examples.head(len(owner_ids)).with_columns(pair=owner_ids))
        if len(verb_rows):
            verb_examples = examples.slice(len(owner_ids)).hstack(verbs[verb_rows])
            encoded["verb_examples"] = encode_frame(verb_examples, ["relation"])
        documents = pl.concat([documents, examples["text"]])
    return encoded | {"texts": encode_frame(details.describe_texts(counts, documents.to_numpy()))}


def _select_columns(names: tuple[str, ...]) -> cs.Selector:
    return cs.by_name("pair", "new_pair", *CATEGORICAL_COLUMNS, *names, require_all=False)


def _encode_table(index: PairIndex, table: pl.DataFrame, names: tuple[str, ...] | None = None) -> str:
    """Encode the named and the categorical columns, or else all, with the page's indices in place of global ids."""
    table = table if names is None else table.select(_select_columns(names))
    references = {name: index.locate_pairs(table[name].to_numpy()) for name in ("pair", "new_pair") if name in table}
    return encode_frame(table.with_columns(**references), CATEGORICAL_COLUMNS)


def _describe_run(
    counts: CountData, run: Mapping[str, Any], tables: Mapping[str, pl.DataFrame], index: PairIndex
) -> dict[str, Any]:
    corpus = counts.corpus
    return {
        **{key: run[key] for key in ("version", "table_format", "periods", "periods_from", "witnesses", "warnings")},
        "preset": run["settings"]["preset"],
        "axis": build_time_axis(counts)._asdict(),
        "relations": [run["relations"][name] | {"name": name} for name in counts.relations],
        "functions": {function.name: function._asdict() for function in FUNCTIONS},
        "damage": [damage.describe() for damage in sum_by_kind(corpus.damage)],
        "notes": [note.message for note in corpus.notes],
        "skipped_file_count": len(corpus.skipped_files),
        "pair_count": len(index.numbering.frequency),
        "min_frequency": index.min_frequency,
        "row_count": len(tables["changes"]),
        "family_count": len(tables["shifts"]),
    }
