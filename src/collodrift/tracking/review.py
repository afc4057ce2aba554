"""Draw a sample of the findings for a person to judge."""

import numpy as np
import polars as pl

from collodrift._options import document_options
from collodrift._typing import PathLike
from collodrift.concordance.sentences import build_sentence_frame, find_tokens, get_tokens, spread_over_time
from collodrift.counting.counts import Counts
from collodrift.counting.frames import PAIR_KEYS
from collodrift.exceptions import OptionError
from collodrift.report.directory import read_result_table
from collodrift.tracking.config import ReviewConfig
from collodrift.tracking.replay import load_run_counts
from collodrift.tracking.result import Result

SHEET_COLUMNS = (*PAIR_KEYS, "type", "evidence", "change_period", "replacement", "kind")
CONTEXT_WORD_COUNT = 8  # on each side; historical sentences can be very long


@document_options(ReviewConfig)
def review_sample(
    results: Result | PathLike,
    *,
    size: int = 100,
    sentences: int = 3,
    replaced_only: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """Draw pairs for which a replacement was searched, with their sentences and an empty column `verdict`.

    Parameters
    ----------
    results
        The result of `track`, or the directory that it was written to.
    {options}
    """
    config = ReviewConfig.from_arguments(locals())
    if isinstance(results, Result):
        changes, replacements, counts = results.changes, results.replacements, results.counts
    else:
        changes, replacements = (read_result_table(results, name) for name in ("changes", "replacements"))
        counts = load_run_counts(results)
    searched = changes.drop_nulls("replacement")
    if config.replaced_only:
        searched = searched.filter(pl.col("replacement") != "none")
    if searched.is_empty():
        raise OptionError("these results have no lost or declining pair to review")
    first_replacements = replacements.filter(pl.col("rank").cast(pl.Int64) == 1).select(
        *PAIR_KEYS, "kind", "new_base", "new_collocate"
    )
    sample = searched[np.random.default_rng(config.seed).permutation(len(searched))[: config.size]]
    sample = sample.join(first_replacements, on=PAIR_KEYS, how="left", maintain_order="left")
    sample = sample.with_row_index("row")
    sheet = sample.select("row", *SHEET_COLUMNS, verdict=pl.lit(None, pl.String), comment=pl.lit(None, pl.String))
    old_pairs = sample.select("row", *PAIR_KEYS, start_period=pl.lit(counts.periods[0]))
    new_pairs = sample.filter(pl.col("replacement") != "none").select(
        "row",
        "relation",
        base="new_base",
        collocate="new_collocate",
        start_period=pl.coalesce("fall_period", "change_period"),
    )
    for name, pairs in (("old_sentences", old_pairs), ("new_sentences", new_pairs)):
        frames = [_collect_sentences(counts, rows, config.sentences) for rows in pairs.partition_by("relation")]
        column = pl.concat([pl.DataFrame(schema={"row": pl.UInt32, "sentence": pl.String}), *frames])
        sheet = sheet.join(column.rename({"sentence": name}), on="row", how="left", maintain_order="left")
    return sheet.drop("row")


def _collect_sentences(counts: Counts, rows: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Join each row's sentences from its `start_period` on. A single verb, which has no base, is shown with any."""
    relation = rows["relation"][0]
    pairs = counts.get_pairs(relation)
    assert pairs.tokens is not None
    bases, collocates = (counts.vocabulary.find_ids(rows[name]) for name in ("base", "collocate"))
    pair_ids = pairs.find_pairs(bases, collocates)
    token_lists = []
    for index, (base, start_period) in enumerate(rows.select("base", "start_period").iter_rows()):
        matches = pair_ids[index : index + 1] if base else np.flatnonzero(pairs.collocate_word == collocates[index])
        token_ids = find_tokens(counts, relation, matches[matches >= 0])[1]
        periods = counts.timeline.period_index[pairs.tokens["document"][token_ids]]
        token_lists.append(token_ids[periods >= counts.periods.index(start_period)])
    row_index = np.repeat(np.arange(len(rows)), list(map(len, token_lists)))
    row_index, token_ids = spread_over_time(counts, relation, row_index, np.concatenate(token_lists), limit)
    frame = build_sentence_frame(counts, get_tokens(counts, relation, token_ids), CONTEXT_WORD_COUNT)
    dated_sentences = pl.format("({}) {}", pl.coalesce(pl.col("year").cast(pl.String), "period"), "sentence")
    return (
        frame.with_columns(row=rows["row"].gather(row_index))
        .group_by("row")
        .agg(sentence=dated_sentences.str.join(" | "))
    )
