"""What the page holds only for some pairs: the intervals of their rates, their main texts and example sentences."""

import numpy as np
import polars as pl

from collodrift._arrays import Array, IntArray, argsort_rows, factorize_ids, rank_within_runs
from collodrift._logging import notes_logger
from collodrift.concordance.sentences import find_tokens, get_sentences, get_tokens, mark_sentences, spread_over_time
from collodrift.counting.data import CountData
from collodrift.counting.frames import make_text_names
from collodrift.exceptions import CorpusError
from collodrift.report.page.pair_index import PairNumbering
from collodrift.sampling.rates import compute_rates, select_pairs
from collodrift.sampling.units import SamplingUnits

MAX_TEXT_COUNT = 8  # for each pair
VERB_EXAMPLE_COUNT = 3
CONTEXT_WORD_COUNT = 8
MAX_SENTENCE_LENGTH = 400
MARKS = ("\t", "\t")  # no word of a sentence contains a tab


def compute_intervals(numbering: PairNumbering, units: SamplingUnits, global_ids: IntArray) -> pl.DataFrame:
    """Return the bounds of the rate of each of the sorted pairs in each period."""
    counts = numbering.counts
    selections = zip(counts.relations, numbering.split_ids(global_ids), strict=True)
    rates = [compute_rates(counts, units, relation, pair_ids) for relation, pair_ids in selections]
    return pl.DataFrame(
        {"low": np.concatenate([part.low for part in rates]), "high": np.concatenate([part.high for part in rates])}
    ).select(pl.all().arr.eval(pl.element().round_sig_figs(3)))


def find_main_texts(numbering: PairNumbering, global_ids: IntArray) -> pl.DataFrame:
    """Return the documents in which each of the sorted pairs is most frequent."""
    document_count = len(numbering.counts.corpus.documents)
    frames = []
    for pairs, pair_ids, offset in zip(
        numbering.relations, numbering.split_ids(global_ids), numbering.offsets, strict=False
    ):
        matrix = select_pairs(pairs, pair_ids, np.arange(document_count), document_count)
        rows = matrix.get_cell_rows()
        order = argsort_rows(rows, matrix.counts.max(initial=0) - matrix.counts)
        order = order[rank_within_runs(rows) < MAX_TEXT_COUNT]
        columns = {"pair": pair_ids[rows[order]] + offset, "text": matrix.columns[order], "count": matrix.counts[order]}
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames)


def sample_pair_tokens(numbering: PairNumbering, global_ids: IntArray, limits: IntArray) -> tuple[IntArray, Array]:
    """Return the global pair id and the record of at most `limits` tokens of each of the sorted pairs."""
    counts = numbering.counts
    owner_ids = []
    tokens = []
    for relation, pair_ids, offset in zip(
        counts.relations, numbering.split_ids(global_ids), numbering.offsets, strict=False
    ):
        pair_limits = limits[np.searchsorted(global_ids, pair_ids + offset)]
        group_index, token_ids = spread_over_time(
            counts, relation, *_find_quotable_tokens(counts, relation, pair_ids), pair_limits
        )
        owner_ids.append(pair_ids[group_index] + offset)
        tokens.append(get_tokens(counts, relation, token_ids))
    return np.concatenate(owner_ids), np.concatenate(tokens)


def sample_verb_tokens(counts: CountData, verbs: pl.DataFrame) -> tuple[IntArray, Array]:
    """Return the row of `verbs` and the record of some tokens in which each verb is the collocate of any base."""
    word_ids = counts.vocabulary.find_ids(verbs["new_collocate"])
    verb_rows = []
    tokens = []
    for relation in counts.relations:
        rows = np.flatnonzero((verbs["relation"] == relation).to_numpy() & (word_ids >= 0))
        row_by_word = np.full(len(counts.vocabulary), -1, np.int32)
        row_by_word[word_ids[rows]] = rows
        row_by_pair = row_by_word[counts.get_pairs(relation).collocate_word]
        pair_ids = np.flatnonzero(row_by_pair >= 0)
        pair_index, token_ids = _find_quotable_tokens(counts, relation, pair_ids)
        group_index, token_ids = spread_over_time(
            counts, relation, row_by_pair[pair_ids[pair_index]], token_ids, VERB_EXAMPLE_COUNT
        )
        verb_rows.append(group_index)
        tokens.append(get_tokens(counts, relation, token_ids))
    return np.concatenate(verb_rows), np.concatenate(tokens)


def _find_quotable_tokens(counts: CountData, relation: str, pair_ids: IntArray) -> tuple[IntArray, IntArray]:
    """Where the scan kept a sample of the sentences, find only their tokens, so that no file is read again."""
    pair_index, token_ids = find_tokens(counts, relation, pair_ids)
    details = counts.details
    if not details.sentence_level or not len(details.sentences.addresses):
        return pair_index, token_ids
    is_stored = get_tokens(counts, relation, token_ids)["level"] >= details.sentence_level
    return pair_index[is_stored], token_ids[is_stored]


def render_examples(counts: CountData, tokens: Array) -> pl.DataFrame | None:
    """Return the document and the marked sentence of each token, or None if the sentences are unavailable."""
    try:
        sentences = get_sentences(counts, tokens)
    except CorpusError as error:
        notes_logger.warning("the report has no example sentences: %s", error)
        return None
    marked_sentences = mark_sentences(sentences, tokens, CONTEXT_WORD_COUNT, MARKS)
    documents = np.ascontiguousarray(tokens["document"])
    return pl.DataFrame({"text": documents, "sentence": marked_sentences.str.head(MAX_SENTENCE_LENGTH)})


def describe_texts(counts: CountData, documents: IntArray) -> pl.DataFrame:
    """Return a row for each distinct document, without any path."""
    documents = factorize_ids(documents)[0]
    authors = [counts.corpus.documents[index].get_field("author") for index in documents.tolist()]
    return pl.DataFrame(
        {
            "text": documents,
            "name": make_text_names(counts.corpus, use_paths=False).gather(documents),
            "period": counts.timeline.period_index[documents],
            "year": pl.Series(counts.timeline.years, dtype=pl.Int64).gather(documents),
            "author": pl.Series(authors, dtype=pl.String),
        }
    )
