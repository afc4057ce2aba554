"""Compare the partners of two words, and lay out profiles and comparisons as word sketches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from collodrift._arrays import Array, safe_divide
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, Strings, TableList
from collodrift.association.measures import resolve_measures
from collodrift.association.scoring import compute_scores
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ListingConfig
from collodrift.counting.counts import Counts
from collodrift.counting.loader import CorpusLike, load_counts, use_all_relations
from collodrift.counting.lookup import resolve_word
from collodrift.exceptions import OptionError
from collodrift.io.terminal import wrap_line

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
SKETCH_LENGTH = 8  # partners on a line
SIGNIFICANT_LOG_LIKELIHOOD = 3.84  # p = 0.05 with one degree of freedom


@document_options(ListingConfig, *CORPUS_CONFIGS)
def compare_words(
    corpus: CorpusLike,
    first: str,
    second: str,
    *,
    min_frequency: int = 1,
    top: int | None = None,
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
    """Find the partners that are typical of one word against another, in all periods together.

    Parameters
    ----------
    corpus
        As for `profile`.
    first, second
        Two lemmas, or the names of word classes.
    {options}

    Returns
    -------
    polars.DataFrame
        For each relation and role, the partners from those most typical of the first word, with a positive
        `log_likelihood`, to those of the second.
    """
    arguments = locals()
    listing = ListingConfig.from_arguments(arguments)
    config = use_all_relations(corpus, CorpusConfig.from_arguments(arguments))
    counts = load_counts(corpus, config, detailed=False)
    word_ids = np.array([resolve_word(counts, first), resolve_word(counts, second)])
    if word_ids[0] == word_ids[1]:
        raise OptionError(f"give two different words to compare; got {first!r} and {second!r}")
    with limit_threads(config.execution.threads):
        frames = [
            frame
            for relation in counts.relations
            for role in ("base", "collocate")
            if (frame := _compare_partners(counts, relation, role, word_ids, listing)) is not None
        ]
    if not frames:
        raise OptionError(f"{first!r} and {second!r} never have the same role in the same relation")
    return pl.concat(frames)


def keep_extremes(frame: pl.DataFrame, limit: int | None) -> pl.DataFrame:
    """Sort by `log_likelihood`, and keep at most `limit` rows with a positive and with a negative score."""
    frame = frame.sort("log_likelihood", descending=True, maintain_order=True)
    if not limit:
        return frame
    score = pl.col("log_likelihood")
    return pl.concat([frame.filter(score > 0).head(limit), frame.filter(score < 0).tail(limit)])


def format_profile(table: pl.DataFrame, word: str) -> str:
    """Lay out the table of `profile` with a block for each relation and role, and a line for each period."""
    lines = []
    for (relation, role), block in table.group_by("relation", "role", maintain_order=True):
        partner_column = "collocate" if role == "base" else "base"
        repeated_pairs = block.filter(pl.col("frequency") > 1)
        if repeated_pairs.is_empty():
            continue
        lines += ["", f"{relation}: the {partner_column}s of {word}"]
        name_width = max(map(len, repeated_pairs["period"]))
        for (period,), rows in repeated_pairs.group_by("period", maintain_order=True):
            partners = [
                f"{partner} {count:,}" for partner, count in rows.select(partner_column, "frequency").iter_rows()
            ]
            lines.append(_format_line(str(period), name_width, partners))
    return "\n".join(lines) or f"No pair of {word} occurs twice in one period."


def format_comparison(table: pl.DataFrame, first: str, second: str) -> str:
    """Lay out the table of `compare_words` with the partners of each word, and those that they share."""
    lines = []
    name_width = max(map(len, (first, second, "both")))
    for (relation, role), block in table.group_by("relation", "role", maintain_order=True):
        block_lines = [
            _format_line(name, name_width, partners)
            for name, partners in _group_partners(block, first, second)
            if partners
        ]
        if block_lines:
            partner_role = "collocate" if role == "base" else "base"
            lines += ["", f"{relation}: the {partner_role}s, with their tokens for {first}:{second}", *block_lines]
    return "\n".join(lines) or f"No partner is shared by {first} and {second}, or typical of either."


def _compare_partners(
    counts: Counts, relation: str, role: str, word_ids: Array, listing: ListingConfig
) -> pl.DataFrame | None:
    """Return None unless both words have this role."""
    pairs = counts.get_pairs(relation)
    if role == "base":
        masks = [pairs.base == word_id for word_id in word_ids]
    else:
        masks = [(pairs.collocate == word_id) | (pairs.collocate_word == word_id) for word_id in word_ids]
    if not all(mask.any() for mask in masks):
        return None
    partners = pairs.collocate if role == "base" else pairs.base
    word_count = len(counts.vocabulary)
    frequencies = np.array([np.bincount(partners[mask], pairs.frequency[mask], word_count) for mask in masks], np.int64)
    totals = frequencies.sum(axis=1)
    partner_ids = np.flatnonzero(frequencies.sum(axis=0) >= listing.min_frequency)
    frequencies = frequencies[:, partner_ids]
    shares = safe_divide(100 * frequencies, totals[:, None]).round(2)
    tables = np.broadcast_arrays(frequencies[0], totals[0], frequencies.sum(axis=0), totals.sum())
    frame = pl.DataFrame(
        {
            "partner": counts.vocabulary.get_words(partner_ids),
            "frequency_first": frequencies[0],
            "frequency_second": frequencies[1],
            "percent_first": shares[0],
            "percent_second": shares[1],
            **compute_scores(tables, resolve_measures(("log_likelihood", "log_ratio"))),
        }
    )
    return keep_extremes(frame, listing.top).select(
        pl.lit(relation).alias("relation"), pl.lit(role).alias("role"), pl.all()
    )


def _group_partners(block: pl.DataFrame, first: str, second: str) -> Iterator[tuple[str, list[str]]]:
    score = pl.col("log_likelihood")
    frequencies = ("frequency_first", "frequency_second")
    block = block.filter(pl.sum_horizontal(frequencies) > 1)
    shared_count = pl.min_horizontal(frequencies)
    shared = block.filter(score.abs() < SIGNIFICANT_LOG_LIKELIHOOD, shared_count > 0)
    for name, rows in (
        (first, block.filter(score >= SIGNIFICANT_LOG_LIKELIHOOD)),
        ("both", shared.sort(shared_count, descending=True, maintain_order=True)),
        (second, block.filter(score <= -SIGNIFICANT_LOG_LIKELIHOOD).reverse()),
    ):
        yield (
            name,
            [
                f"{partner} {left:,}:{right:,}"
                for partner, left, right in rows.select("partner", *frequencies).iter_rows()
            ],
        )


def _format_line(name: str, name_width: int, partners: list[str]) -> str:
    items = ", ".join(partner.replace(" ", NO_BREAK_SPACE) for partner in partners[:SKETCH_LENGTH])
    return wrap_line(f"  {name:<{name_width}}  {items}", " " * (name_width + 4)).replace(NO_BREAK_SPACE, " ")
