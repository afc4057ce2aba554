"""Apply token annotations to counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from collodrift._arrays import Array
from collodrift._logging import get_logger
from collodrift._matrix import SparseCountMatrix
from collodrift.config import ExecutionConfig
from collodrift.counting.annotation_tables import NO_ANNOTATIONS, TokenAnnotations
from collodrift.counting.combination import Part, combine_parts
from collodrift.counting.data import freeze_repairs
from collodrift.counting.observations import PairCounts
from collodrift.counting.records import FORM_FIELDS, NEIGHBOR_FIELDS, select_records
from collodrift.counting.rescan import rescan
from collodrift.counting.search import SearchResult, make_key_frame, search_counts, search_word_pairs
from collodrift.counting.selection import Data
from collodrift.counting.token_ids import TOKEN_KEYS, SentenceIndex
from collodrift.counting.vocabulary import Vocabulary
from collodrift.exceptions import CorpusError
from collodrift.io.table_reader import Table
from collodrift.io.terminal import format_count

logger = get_logger(__name__)


def annotate_counts(
    counts: Data, annotations: TokenAnnotations, new_tables: Sequence[Table] = (), unselected: Data | None = None
) -> Data:
    """Return detailed counts with `annotations` in place of their own.

    Every id in `new_tables` must be in the files of `counts`, or of `unselected`, the counts before a selection.
    """
    execution = ExecutionConfig()
    counts = freeze_repairs(counts)
    index = search_counts(counts, execution).sentence_index
    indexes = [index]
    if new_tables and unselected and len(unselected.corpus.sources) > len(counts.corpus.sources):
        indexes.append(search_counts(unselected, execution).sentence_index)
    for table in new_tables:
        _check_ids(table, indexes)
    result = search_word_pairs(counts, execution, locate_edits(annotations, index))
    tokens = result.list_tokens().filter("is_word_pair")
    old_counts = count_tokens(tokens, counts.annotations, index, counts.relations)["count"]
    tokens = count_tokens(tokens, annotations, index, counts.relations)
    if new_tables:
        _report_ineffective_edits(tokens, counts.relations)
    # A selection by label discards all present tokens, and starts from the labelled ones.
    is_rebuilt = bool(annotations.kept_labels)
    changes = tokens.with_columns(change=pl.col("count") - (0 if is_rebuilt else old_counts)).filter(
        pl.col("change") != 0
    )
    words = pl.concat([counts.vocabulary.words, result.mapped_words, result.observations.vocabulary.words])
    relations = {
        name: _edit_pairs(counts, name, result, changes.filter(relation=name), is_rebuilt) for name in counts.relations
    }
    edited = replace(
        counts.observations, vocabulary=Vocabulary(words), relations={**counts.observations.relations, **relations}
    )
    document_count = len(counts.corpus.documents)
    observations = combine_parts([Part.from_observations(edited, np.arange(document_count))], document_count)
    return replace(counts, observations=observations, annotations=annotations, context_vectors=None)


def restore_lemmas(counts: Data) -> Data:
    """Count the files again without the word classes and the lemma map."""
    if counts.lemma_map == {}:
        return counts
    unmapped = replace(counts, lemma_map=counts.lemma_map and {}, annotations=NO_ANNOTATIONS)
    unmapped = rescan(unmapped, ExecutionConfig(), "the members of word classes")
    return annotate_counts(unmapped, counts.annotations) if len(counts.annotations.edits) else unmapped


def locate_edits(annotations: TokenAnnotations, index: SentenceIndex) -> pl.DataFrame:
    """Return the edits of the indexed texts, with the columns `TOKEN_KEYS`."""
    edits = annotations.edits.rename({"relation": "requested_relation"})
    edits = edits.hstack(index.locate_ids(edits["token_id"])).drop("token_id").drop_nulls("address")
    return edits.unique(TOKEN_KEYS, keep="last", maintain_order=True)


def count_tokens(
    tokens: pl.DataFrame, annotations: TokenAnnotations, index: SentenceIndex, relations: Sequence[str]
) -> pl.DataFrame:
    """Add `action`, `label` and `count`, the frequency after the edits, to rows of `SearchResult.list_tokens`."""
    tokens = tokens.join(locate_edits(annotations, index), on=TOKEN_KEYS, how="left", maintain_order="left")
    requested = pl.col("requested_relation")
    is_requested = requested.is_in(list(relations)) | ~requested.str.starts_with("window:")
    target = pl.coalesce(pl.when(is_requested).then(requested), "default_relation", pl.lit(relations[0]))
    is_added = (pl.col("action") == "add") & (pl.col("relation") == target)
    count = pl.when(is_added).then(pl.col("arc_count").clip(1)).otherwise("arc_count")
    is_excluded = pl.col("action").eq_missing("drop")
    if annotations.kept_labels:
        is_excluded |= ~pl.col("label").is_in(annotations.kept_labels).fill_null(False)
    return tokens.with_columns(count=pl.when(is_excluded).then(0).otherwise(count), target_relation=target)


def _check_ids(table: Table, indexes: Sequence[SentenceIndex]) -> None:
    token_ids = table.cells["token_id"]
    locations = [index.locate_ids(token_ids) for index in indexes]
    is_single_word = locations[0]["base_position"] == locations[0]["collocate_position"]
    table.raise_if_any(
        is_single_word & (table.cells["action"].is_not_null() | table.cells["label"].is_not_null()),
        lambda row: f"{token_ids[row]} is a single word, and only pairs are counted; annotate a concordance of pairs",
    )
    is_missing = locations[0]["address"].is_null() & locations[-1]["address"].is_null()
    table.raise_if_any(
        is_missing,
        lambda row: (
            f"the text of the token {token_ids[row]} has changed since the concordance was made, or is not in this "
            f"corpus ({format_count(int(is_missing.sum()), 'such row')}); restore it, or export its tokens again"
        ),
    )


def _report_ineffective_edits(tokens: pl.DataFrame, relations: Sequence[str]) -> None:
    edits = tokens.group_by(TOKEN_KEYS).agg(pl.col("action", "target_relation").first(), pl.col("arc_count").sum())
    if skipped_count := len(edits.filter(~pl.col("target_relation").is_in(list(relations)), action="add")):
        logger.warning("skipped %s whose relation is not counted", format_count(skipped_count, "added token"))
    if unmatched_count := len(edits.filter(action="keep", arc_count=0)):
        logger.warning(
            "the action keep does not count a token that the parser missed (%s); use add",
            format_count(unmatched_count, "row"),
        )


def _edit_pairs(
    counts: Data, relation: str, result: SearchResult, changes: pl.DataFrame, is_rebuilt: bool
) -> PairCounts:
    """Append the pairs of `result`, which may repeat present ones, and apply `changes`.

    Word ids refer to the concatenation of the present vocabulary, the result's mapped words and its unmapped words.
    """
    pairs = counts.get_pairs(relation)
    found_pairs = result.observations.relations[relation]
    assert pairs.tokens is not None
    assert found_pairs.tokens is not None
    lemma_offset = len(counts.vocabulary)
    records = select_records(found_pairs.tokens, changes["token"].to_numpy())
    records["document"] = changes["document"].to_numpy()
    change = changes["change"].to_numpy()
    word_ids = counts.vocabulary.find_ids(result.mapped_words)
    pair_map = pairs.find_pairs(word_ids[found_pairs.base], word_ids[found_pairs.collocate])
    pair_map = np.where(pair_map >= 0, pair_map, len(pairs) + np.arange(len(found_pairs)))
    records["pair"] = pair_map[records["pair"]]
    for names, offset in ((NEIGHBOR_FIELDS, lemma_offset), (FORM_FIELDS, lemma_offset + len(result.mapped_words))):
        for name in names:
            records[name] += np.where(records[name] >= 0, offset, 0).astype(np.int32)

    dropped_keys = changes.filter(pl.col("change") < 0)
    kept_rows = make_key_frame(pairs.tokens).with_row_index().join(dropped_keys, on=TOKEN_KEYS, how="anti")["index"]
    kept_records = pairs.tokens[:0] if is_rebuilt else select_records(pairs.tokens, kept_rows.sort().to_numpy())
    added_records = select_records(records, np.repeat(np.arange(len(records)), change.clip(0)))
    return replace(
        pairs,
        base=np.concatenate([pairs.base, found_pairs.base + lemma_offset]),
        collocate=np.concatenate([pairs.collocate, found_pairs.collocate + lemma_offset]),
        collocate_word=np.concatenate([pairs.collocate_word, found_pairs.collocate_word + lemma_offset]),
        by_document=_add_cells(pairs.by_document, records, change, len(pairs) + len(found_pairs), is_rebuilt),
        tokens=np.concatenate([kept_records, added_records], dtype=records.dtype),
    )


def _add_cells(
    matrix: SparseCountMatrix, records: Array, change: Array, pair_count: int, is_rebuilt: bool
) -> SparseCountMatrix:
    cells = pl.DataFrame({"row": records["document"].copy(), "column": records["pair"].copy(), "count": change})
    if not is_rebuilt:
        present_cells = pl.DataFrame({"row": matrix.get_cell_rows(), "column": matrix.columns, "count": matrix.counts})
        cells = pl.concat([present_cells, cells], how="vertical_relaxed")
    cells = cells.group_by("row", "column").sum().filter(pl.col("count") != 0)
    if (cells["count"] < 0).any():
        raise CorpusError("these counts lack a token that is to be dropped; count the corpus again")
    rows, columns, counts = (column.to_numpy() for column in cells)
    return SparseCountMatrix.from_cells(rows, columns, counts, (matrix.row_count, pair_count))
