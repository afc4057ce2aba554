"""The similarity of words, by the user's vectors or the corpus's own, and the thresholds that apply to it."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, Float32Array, IntArray, factorize_ids, make_slices, safe_divide
from collodrift._typing import PathLike
from collodrift.counting.annotation import TagClass
from collodrift.embeddings.search import nearest, normalize_rows
from collodrift.embeddings.vectors import BLOCK_SIZE, WordVectors, word_vectors
from collodrift.sampling.units import assign_stages
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.frequencies import PairFrequencies, WordFrequencies

PAPER_BASE_THRESHOLD = 0.9  # for fastText vectors
PAPER_COLLOCATE_THRESHOLD = 0.7
# With the corpus's own vectors, a threshold is this quantile of the cosines between common words.
BASE_QUANTILE = 0.998
COLLOCATE_QUANTILE = 0.97
MIN_THRESHOLD = 0.3
COMMON_WORD_COUNT = 600
HUBNESS_NEIGHBOR_COUNT = 10
MIN_COSINE_DEVIATION = 0.05
MIN_DETRENDED_WORDS = 1000
RIDGE_PENALTY = 100  # keeps a few short-lived words from defining their period
MAX_DENSE_CELLS_PER_QUERY = 30


class Embeddings(NamedTuple):
    words: WordVectors  # the user's, or else the corpus's own
    contexts: WordVectors  # always the corpus's own: sums of other vectors are all similar


@dataclass(frozen=True, eq=False)
class WordSpace:
    """The bases or the collocates of a relation. Two words are similar if their cosine reaches `threshold`."""

    vectors: WordVectors
    frequency: IntArray  # by word id
    threshold: float

    @cached_property
    def words(self) -> IntArray:
        return np.flatnonzero(self.frequency)

    def find_neighbors(
        self, words: Array, limit: int, is_allowed: BoolArray | bool = True
    ) -> tuple[IntArray, IntArray, Float32Array]:
        """Return the index into `words`, the id and the cosine of the most similar other words."""
        queries, inverse = factorize_ids(words)
        choices = np.flatnonzero((self.frequency > 0) & (self.vectors.row_index >= 0) & is_allowed)
        rows, cosines = nearest(
            self.vectors.get_vectors(queries), self.vectors.get_vectors(choices), limit + 1, self.threshold
        )
        neighbors = np.append(choices, -1)[rows][inverse]
        word_index, rank = np.nonzero((neighbors >= 0) & (neighbors != words[:, None]))
        return word_index, neighbors[word_index, rank], cosines[inverse[word_index], rank]

    def compute_cosines(self, first: Array, second: Array) -> Float32Array:
        """Return the elementwise cosines, through one matrix product if the words repeat."""
        first_words, rows = factorize_ids(first)
        second_words, columns = factorize_ids(second)
        if len(first_words) * len(second_words) > MAX_DENSE_CELLS_PER_QUERY * len(first):
            return self.vectors.compute_cosines(first, second)
        return (self.vectors.get_vectors(first_words) @ self.vectors.get_vectors(second_words).T)[rows, columns]

    def compute_scaled_cosines(self, first: Array, second: Array) -> Float32Array:
        """Return how many standard deviations each cosine lies above those of the two words' nearest neighbors.

        This discounts frequent, general words, which are near every word (Conneau et al. 2018).
        """
        common_vectors = _get_common_vectors(self.frequency, self.vectors)
        words, inverse = factorize_ids(np.concatenate([first, second]))
        rows, cosines = nearest(self.vectors.get_vectors(words), common_vectors, HUBNESS_NEIGHBOR_COUNT + 1)
        is_found = rows[:, 1:] >= 0
        hubness = safe_divide((cosines[:, 1:] * is_found).sum(axis=1), is_found.sum(axis=1))[inverse].reshape(2, -1)
        deviation = max(float(_compute_pairwise_cosines(common_vectors).std()), MIN_COSINE_DEVIATION)
        return ((self.compute_cosines(first, second) - hubness.mean(axis=0)) / deviation).astype(np.float32)


def compute_embeddings(
    words: WordFrequencies, path: PathLike | None, stored_vectors: WordVectors | None = None
) -> Embeddings:
    """Embed the vocabulary. `stored_vectors` are the context vectors of saved counts."""
    context_vectors = _remove_time_component(
        deepcopy(stored_vectors) or words.contexts.compute_vectors(len(words.vocabulary)), words
    )
    if path is None:
        return Embeddings(context_vectors, context_vectors)
    is_needed = words.by_class[:, TagClass.NOUN : TagClass.NAME].sum(axis=1) > 0
    for pairs in words.observations.relations.values():
        is_needed[pairs.base] = True
        is_needed[pairs.collocate_word] = True
    word_ids = np.flatnonzero(is_needed)
    matrix = word_vectors(path, words.vocabulary.get_words(word_ids).to_list())
    return Embeddings(WordVectors.from_rows(matrix, word_ids, len(words.vocabulary)), context_vectors)


def build_word_spaces(
    frequencies: PairFrequencies, vectors: WordVectors, config: TrackingConfig
) -> tuple[WordSpace, WordSpace]:
    """Return the bases and the collocates, with the given thresholds or with those that suit the vectors."""

    def build_space(word_ids: Array, threshold: float | None, paper_threshold: float, quantile: float) -> WordSpace:
        frequency = np.bincount(word_ids, frequencies.pairs.frequency, len(vectors.row_index)).astype(np.int64)
        if threshold is None and config.vectors is None:
            cosines = _compute_pairwise_cosines(_get_common_vectors(frequency, vectors))
            threshold = round(min(max(float(np.quantile(cosines, quantile)), MIN_THRESHOLD), paper_threshold), 2)
        return WordSpace(vectors, frequency, paper_threshold if threshold is None else threshold)

    pairs = frequencies.pairs
    return (
        build_space(pairs.base, config.base_similarity, PAPER_BASE_THRESHOLD, BASE_QUANTILE),
        build_space(pairs.collocate_word, config.collocate_similarity, PAPER_COLLOCATE_THRESHOLD, COLLOCATE_QUANTILE),
    )


def flag_unknown_words(
    frequencies: PairFrequencies,
    pairs: IntArray,
    dictionary: pl.Series | None,
    bases: WordSpace,
    config: TrackingConfig,
) -> BoolArray:
    """Find the pairs with a word that is neither in the dictionary nor very similar to a word that is."""
    if dictionary is None:
        return np.zeros(len(pairs), bool)
    words = np.stack([frequencies.pairs.base[pairs], frequencies.pairs.collocate_word[pairs]])
    dictionary_ids = frequencies.words.vocabulary.find_ids(dictionary)
    is_known = np.zeros(len(frequencies.words.vocabulary), bool)
    is_known[dictionary_ids[dictionary_ids >= 0]] = True
    unlisted_words = np.unique(words[~is_known[words]])
    if len(unlisted_words):
        if config.vectors:
            entries = word_vectors(config.vectors, dictionary.to_list())
            threshold = PAPER_BASE_THRESHOLD
        else:
            entries = bases.vectors.get_vectors(np.flatnonzero(is_known & (bases.vectors.row_index >= 0)))
            threshold = bases.threshold
        threshold = threshold if config.known_similarity is None else config.known_similarity
        is_known[unlisted_words] = (
            nearest(bases.vectors.get_vectors(unlisted_words), entries, 1, threshold)[0][:, 0] >= 0
        )
    return ~is_known[words].all(axis=0)


def _remove_time_component(vectors: WordVectors, words: WordFrequencies) -> WordVectors:
    """Subtract what a word's periods predict of its vector: words of one age share contexts whatever they mean.

    Modifies `vectors` in place.
    """
    word_ids = np.flatnonzero(vectors.row_index >= 0)
    if len(word_ids) < MIN_DETRENDED_WORDS:
        return vectors
    stage = assign_stages(words.period_sizes)
    stage_sizes = np.bincount(stage, words.period_sizes)
    by_stage = words.by_period.sum_rows(vectors.row_index, len(word_ids), np.append(stage, -1), len(stage_sizes))
    counts = by_stage.to_dense(np.arange(len(word_ids))).astype(np.float32)
    profiles = counts / stage_sizes.astype(np.float32)
    profiles /= profiles.sum(axis=1, keepdims=True).clip(min=1e-30)
    weights = np.log1p(counts.sum(axis=1)) ** 2
    predictors = np.hstack([profiles, np.sqrt(profiles)])
    predictors = np.hstack([predictors - np.average(predictors, 0, weights), np.ones_like(counts[:, :1])])
    weighted_predictors = predictors.T * (weights / weights.mean())
    coefficients = np.linalg.solve(
        weighted_predictors @ predictors + RIDGE_PENALTY * np.eye(predictors.shape[1]),
        weighted_predictors @ vectors.matrix[:-1],
    )
    for rows in make_slices(len(word_ids), BLOCK_SIZE):
        vectors.matrix[rows] = normalize_rows(vectors.matrix[rows] - predictors[rows] @ coefficients.astype(np.float32))
    return vectors


def _get_common_vectors(frequency: IntArray, vectors: WordVectors) -> Float32Array:
    words = np.flatnonzero((frequency > 0) & (vectors.row_index >= 0))
    return vectors.get_vectors(words[np.argsort(-frequency[words], kind="stable")[:COMMON_WORD_COUNT]])


def _compute_pairwise_cosines(vectors: Float32Array) -> Float32Array:
    if len(vectors) < 2:
        return np.ones(1, np.float32)
    return (vectors @ vectors.T)[np.tri(len(vectors), k=-1, dtype=bool)]
