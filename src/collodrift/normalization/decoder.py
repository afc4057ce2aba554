"""Choose the modern spelling of every token of a corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, FloatArray, Int32Array, IntArray, expand_ranges, find_run_starts
from collodrift._parallel import map_parallel
from collodrift.normalization.candidates import Forms, learn_channel, search_candidates
from collodrift.normalization.context import ContextModel
from collodrift.normalization.languages import Language
from collodrift.normalization.lattice import Lattice
from collodrift.normalization.lexicon import Lexicon
from collodrift.normalization.tokens import TokenizedTexts, get_forms

WORD_PATTERN = r"^[\p{L}\p{M}][\p{L}\p{M}']*$"
SAMPLE_FORM_COUNT = 8_000
MIN_CONFIDENCE = 0.5  # of a change
CERTAIN_CONFIDENCE = 0.9
MIN_ALTERNATIVE_PROBABILITY = 0.01
MAX_MODERN_ERROR_RATE = 0.01  # the share of a modern text's words that may look old, because they are misspelled
MAX_EXTRA_ERRORS = 2  # which a short modern text may have by chance


class Decoding(NamedTuple):
    """The decision for each token."""

    words: pl.Series  # the modern word of each row of the lattice, in lower case
    is_listed: BoolArray  # whether the dictionary has that word
    rows: Int32Array  # -1 for a token outside the blocks in old spelling
    confidences: Array  # float16


class _Block(NamedTuple):
    """A run of tokens, with a row in `groups`, `rows` and `probabilities` for each candidate of its distinct forms."""

    tokens: slice
    token_groups: Int32Array  # each token's index among the distinct forms
    groups: IntArray
    rows: IntArray  # of the lattice
    probabilities: FloatArray
    is_modern: bool


def decode_tokens(
    texts: TokenizedTexts, slices: Sequence[slice], training_pairs: pl.DataFrame, lexicon: Lexicon, language: Language
) -> Decoding:
    """Learn the channel from the tokens in `slices` and from the training pairs, and choose a word for each token."""
    type_forms = pl.select(get_forms(pl.lit(texts.types))).to_series()
    form_strings, form_by_type = _factorize_strings(type_forms)
    token_forms = form_by_type[texts.type_indices]
    is_word = form_strings.str.contains(WORD_PATTERN).to_numpy()
    is_name = texts.find_names(form_by_type, len(form_strings))
    lattice = _build_lattice(
        form_strings, is_word, is_name, [token_forms[tokens] for tokens in slices], training_pairs, lexicon, language
    )

    blocks = map_parallel(lambda tokens: _adapt_block(tokens, token_forms[tokens], lattice, is_word), slices)
    rows = lattice.form_starts[:-1].astype(np.int32)[token_forms]
    confidences = np.zeros(len(rows), np.float16)
    for block in blocks:
        best = _find_group_maxima(block.probabilities, block.groups)
        rows[block.tokens] = block.rows[best][block.token_groups]
        confidences[block.tokens] = block.probabilities[best][block.token_groups]

    # The modern side of the training pairs is counted as one more text.
    words, word_by_row = _factorize_strings(pl.concat([lattice.words, training_pairs["modern"]]))
    token_words = np.concatenate([word_by_row[rows], word_by_row[len(lattice.words) :]])
    is_certain = np.concatenate([confidences > CERTAIN_CONFIDENCE, np.ones(len(training_pairs), bool)])
    context_model = ContextModel.from_tokens(words, token_words, is_certain)
    decoding = Decoding(lattice.words, lattice.is_listed, np.full(len(rows), -1, np.int32), confidences)
    for block in blocks:
        if not block.is_modern:
            offsets, context_rows, probabilities = _apply_context(block, context_model, word_by_row, token_words)
            rows[offsets] = context_rows
            confidences[offsets] = probabilities
            is_sure = confidences[block.tokens] >= MIN_CONFIDENCE
            own_rows = lattice.form_starts[token_forms[block.tokens]]
            decoding.rows[block.tokens] = np.where(is_sure, rows[block.tokens], own_rows)
    return decoding


def _build_lattice(
    form_strings: pl.Series,
    is_word: BoolArray,
    is_name: BoolArray,
    block_forms: Sequence[Int32Array],
    training_pairs: pl.DataFrame,
    lexicon: Lexicon,
    language: Language,
) -> Lattice:
    """EM learns from the forms that are most frequent in some block, so that few old texts among many are enough."""
    max_counts = np.zeros(len(form_strings), np.int64)
    for token_forms in block_forms:
        form_indices, counts = np.unique(token_forms, return_counts=True)
        max_counts[form_indices] = np.maximum(max_counts[form_indices], counts)
    word_indices = np.flatnonzero(is_word & (max_counts > 0))
    sample_indices = word_indices[np.argsort(-max_counts[word_indices], kind="stable")[:SAMPLE_FORM_COUNT]]
    pairs = training_pairs.group_by("historical", "modern", maintain_order=True).len("count")
    word_pairs = pairs.filter(pl.all_horizontal(pl.col(pl.String).str.contains(WORD_PATTERN)))
    alphabet = lexicon.alphabet.extend([*form_strings.gather(word_indices), *word_pairs["historical"]])
    forms = Forms.from_strings(form_strings, max_counts, is_name, lexicon, alphabet)
    channel = learn_channel(forms, sample_indices, word_pairs, lexicon, alphabet, language)
    matches = search_candidates(forms, word_indices, lexicon, channel)
    return Lattice.from_matches(forms, matches, pairs, lexicon, language, channel)


def _adapt_block(tokens: slice, token_forms: Int32Array, lattice: Lattice, is_word: BoolArray) -> _Block:
    form_indices, token_groups, counts = np.unique(token_forms, return_inverse=True, return_counts=True)
    groups, rows, probabilities = lattice.compute_posteriors(form_indices)
    is_old = lattice.is_evidence[rows] & ((probabilities > CERTAIN_CONFIDENCE) | (lattice.training_counts[rows] > 0))
    old_count = counts[groups[is_old]] @ probabilities[is_old]
    expected_error_count = MAX_MODERN_ERROR_RATE * counts[is_word[form_indices]].sum()
    is_modern = old_count <= expected_error_count + min(expected_error_count, MAX_EXTRA_ERRORS)
    is_plausible = probabilities >= MIN_ALTERNATIVE_PROBABILITY
    is_plausible[_find_group_maxima(probabilities, groups)] = True
    candidates = (groups[is_plausible], rows[is_plausible], probabilities[is_plausible])
    return _Block(tokens, token_groups.astype(np.int32), *candidates, is_modern)


def _apply_context(
    block: _Block, model: ContextModel, word_by_row: Int32Array, token_words: Int32Array
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the offset, the best row of the lattice and its probability for each ambiguous token."""
    group_starts = np.searchsorted(block.groups, np.arange(block.groups[-1] + 2))
    ambiguous_tokens = np.flatnonzero(np.diff(group_starts)[block.token_groups] > 1)
    ambiguous_groups = block.token_groups[ambiguous_tokens]
    tokens, candidates = expand_ranges(group_starts[ambiguous_groups], group_starts[ambiguous_groups + 1])
    offsets = block.tokens.start + ambiguous_tokens[tokens]
    neighbors = (token_words.take(offsets + step, mode="clip") for step in (-1, 1))
    scores = block.probabilities[candidates] * model.compute_factors(word_by_row[block.rows[candidates]], *neighbors)
    scores /= np.bincount(tokens, scores)[tokens]
    best = _find_group_maxima(scores, tokens)
    return offsets[best], block.rows[candidates[best]], scores[best]


def _factorize_strings(strings: pl.Series) -> tuple[pl.Series, Int32Array]:
    """Return the distinct strings in order of appearance, and the index of each string among them."""
    distinct = strings.alias("string").unique(maintain_order=True)
    matches = strings.to_frame("string").join(distinct.to_frame().with_row_index(), "string", maintain_order="left")
    return distinct, matches["index"].to_numpy().astype(np.int32)


def _find_group_maxima(values: FloatArray, groups: IntArray) -> IntArray:
    """Return the index of the first maximum of each run of equal `groups`, which are numbered from 0."""
    if not len(values):
        return np.empty(0, np.int64)
    indices = np.flatnonzero(values == np.maximum.reduceat(values, find_run_starts(groups))[groups])
    return indices[find_run_starts(groups[indices])]
