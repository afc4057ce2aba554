"""Choose tokens of pairs, and retrieve their sentences."""

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, IntArray, argsort_rows, expand_ranges, rank_within_runs
from collodrift.corpus.reader import RenderedSentence, read_sentences
from collodrift.counting.data import CountData
from collodrift.counting.frames import make_text_names
from collodrift.counting.records import select_records


def find_tokens(counts: CountData, relation: str, pair_ids: Array) -> tuple[IntArray, IntArray]:
    """Return the index into `pair_ids` and the index of every recorded token of these pairs."""
    starts = counts.get_pairs(relation).token_starts
    return expand_ranges(starts[pair_ids], starts[pair_ids + 1])


def get_tokens(counts: CountData, relation: str, token_ids: Array) -> Array:
    tokens = counts.get_pairs(relation).tokens
    assert tokens is not None
    return select_records(tokens, token_ids)


def spread_over_time(
    counts: CountData, relation: str, group_index: IntArray, token_ids: IntArray, limit: int | IntArray | None
) -> tuple[IntArray, IntArray]:
    """Sort tokens by group and by date, and keep at most `limit` evenly spaced ones of each group."""
    tokens = counts.get_pairs(relation).tokens
    assert tokens is not None
    years = np.array([year or 0 for year in counts.timeline.years])
    document_ranks = np.argsort(np.lexsort((years, counts.timeline.period_index)))
    order = argsort_rows(group_index, document_ranks[tokens["document"][token_ids]])
    if limit is not None:
        order = order[select_evenly(group_index[order], limit if isinstance(limit, int) else limit[group_index[order]])]
    return group_index[order], token_ids[order]


def select_evenly(group_index: IntArray, limit: int | IntArray) -> BoolArray:
    """Select at most `limit` evenly spaced elements of each run of equal groups."""
    size = np.bincount(group_index)[group_index]
    rank = rank_within_runs(group_index)
    step_before, step_after = ((2 * limit * position + size - 1) // (2 * size) for position in (rank, rank + 1))
    return (size <= limit) | (step_after > step_before)


def get_sentences(counts: CountData, tokens: Array) -> list[RenderedSentence]:
    """Return each token's sentence from those kept by the scan, or else from the unchanged files."""
    stored_sentences = counts.details.sentences.get_sentences(tokens["address"])
    if stored_sentences is not None:
        return stored_sentences
    is_from_this_process = not any(node.saved_counts for node in counts.provenance.walk())
    sentences = read_sentences(
        counts.corpus.sources, tokens["address"], counts.read_config, trust_times=is_from_this_process, keep_lines=False
    )
    return [sentence.rendered for sentence in sentences]


def mark_sentences(
    sentences: list[RenderedSentence], tokens: Array, reach: int | None = None, marks: tuple[str, str] = ("[[", "]]")
) -> pl.Series:
    """Write out each sentence with the two words of its token enclosed in `marks`."""
    positions = zip(sentences, tokens["base_position"].tolist(), tokens["collocate_position"].tolist(), strict=True)
    return pl.Series(
        "sentence", [sentence.mark(base, collocate, reach, marks) for sentence, base, collocate in positions], pl.String
    )


def build_sentence_frame(counts: CountData, tokens: Array, reach: int | None = None) -> pl.DataFrame:
    """Return the text, period, year, sentence id and marked sentence of each token."""
    sentences = get_sentences(counts, tokens)
    documents = np.ascontiguousarray(tokens["document"])
    return pl.DataFrame(
        {
            "text": make_text_names(counts.corpus, use_paths=True).gather(documents),
            "period": pl.Series(counts.periods).gather(counts.timeline.period_index[documents]),
            "year": pl.Series(counts.timeline.years, dtype=pl.Int64).gather(documents),
            "sentence_id": pl.Series([sentence.id for sentence in sentences], dtype=pl.String),
            "sentence": mark_sentences(sentences, tokens, reach),
        }
    )
