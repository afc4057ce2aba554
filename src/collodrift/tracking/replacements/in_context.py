"""Rerank proposals by how little they change the old pair's own sentences for a language model."""

import numpy as np
import polars as pl

from collodrift._arrays import (
    FloatArray,
    IntArray,
    argsort_rows,
    expand_ranges,
    join_sorted,
    rank_within_runs,
    safe_divide,
)
from collodrift.concordance.sentences import get_sentences, select_evenly
from collodrift.counting.data import CountData
from collodrift.counting.records import select_records
from collodrift.embeddings.phrases import Phrase
from collodrift.embeddings.search import normalize_rows
from collodrift.tracking.models import convert_to_probability
from collodrift.tracking.usage import PairUsage

SENTENCE_COUNT = 4  # for each old pair
RIVAL_COUNT = 5
CONTEXT_WORD_COUNT = 7  # on each side
FIT_WEIGHT = 0.8  # log odds per standard deviation
NEUTRAL_FIT = 0.5
MAX_FIT = 3


def rerank_in_context(counts: CountData, usage: PairUsage, proposals: pl.DataFrame, model: str) -> pl.DataFrame:
    """Give each proposal of another pair a `fit`, and adjust its score by it."""
    pairs = usage.frequencies.pairs
    frequency = usage.frequencies.frequency
    new = pairs.find_pairs(proposals["new_base"].to_numpy(), proposals["new_collocate"].to_numpy())
    rows = np.flatnonzero((new >= 0) & proposals["note"].ne_missing("spelling").to_numpy())
    if not len(rows):
        return proposals
    old, old_index = np.unique(proposals["pair"].to_numpy()[rows], return_inverse=True)
    # A proposal is compared with the base's other common collocates, which mostly mean something else.
    rival_index, rivals = join_sorted(pairs.base, pairs.base[old])
    order = argsort_rows(rival_index, frequency.max() - frequency[rivals])
    order = order[rivals[order] != old[rival_index[order]]]
    order = order[rank_within_runs(rival_index[order]) < RIVAL_COUNT]
    old_index = np.concatenate([old_index, rival_index[order]])
    similarity = _compare_substitutions(
        counts, usage, old, old_index, np.concatenate([new[rows], rivals[order]]), model
    )
    deviations = similarity - (np.bincount(old_index, similarity) / np.bincount(old_index))[old_index]
    fit = (deviations / max(deviations.std(), 1e-6))[: len(rows)].clip(-MAX_FIT, MAX_FIT)
    scores = proposals["score"].to_numpy()[rows].clip(1e-9, 1 - 1e-9)
    scores = convert_to_probability(np.log(scores / (1 - scores)) + FIT_WEIGHT * (fit - NEUTRAL_FIT))
    return proposals.with_columns(
        proposals["score"].clone().scatter(rows, scores), proposals["fit"].clone().scatter(rows, fit)
    )


def _compare_substitutions(
    counts: CountData, usage: PairUsage, old: IntArray, old_index: IntArray, substitutes: IntArray, model: str
) -> FloatArray:
    """Return the mean cosine between the old pair's lemmas and each substitute's, in the old pair's sentences."""
    from collodrift.embeddings.contextual.encoder import Encoder
    from collodrift.embeddings.contextual.loading import get_layer_count

    pair_index, token_ids = expand_ranges(*usage.get_corpus_ranges(old))
    tokens = select_records(usage.tokens, token_ids)
    keep_mask = select_evenly(pair_index, SENTENCE_COUNT)
    pair_index = pair_index[keep_mask]
    tokens = select_records(tokens, keep_mask)
    sentences = get_sentences(counts, tokens)
    substitute_index, token_index = join_sorted(pair_index, old_index)
    inserted_pairs = np.concatenate([old[pair_index], substitutes[substitute_index]])
    pairs = usage.frequencies.pairs
    get_words = usage.frequencies.words.vocabulary.get_words
    phrases = [
        _insert_words(
            sentences[index].forms,
            int(tokens["base_position"][index]),
            int(tokens["collocate_position"][index]),
            base,
            collocate,
        )
        for index, base, collocate in zip(
            [*range(len(tokens)), *token_index.tolist()],
            get_words(pairs.base[inserted_pairs]),
            get_words(pairs.collocate_word[inserted_pairs]),
            strict=True,
        )
    ]
    vectors = Encoder(model, [max(2 * get_layer_count(model) // 3, 1)]).embed(phrases)[:, :, 0]
    vectors = normalize_rows((vectors - vectors.mean(axis=0)).reshape(len(phrases), -1))
    cosines = np.einsum("ij,ij->i", vectors[len(tokens) :], vectors[token_index])
    return safe_divide(
        np.bincount(substitute_index, cosines, len(substitutes)),
        np.bincount(substitute_index, minlength=len(substitutes)),
    )


def _insert_words(forms: list[str], base_position: int, collocate_position: int, base: str, collocate: str) -> Phrase:
    forms[base_position] = base
    forms[collocate_position] = collocate
    start = max(min(base_position, collocate_position) - CONTEXT_WORD_COUNT, 0)
    words = forms[start : max(base_position, collocate_position) + CONTEXT_WORD_COUNT + 1]
    spans = [slice(position - start, position - start + 1) for position in (collocate_position, base_position)]
    return Phrase.from_words(words, *spans)
