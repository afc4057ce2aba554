"""Choose among the candidates of an ambiguous token by its two neighbors, with naive Bayes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import FloatArray, Int32Array, IntArray

FREQUENT_WORD_COUNT = 700
SUFFIX_COUNT = 300
WORD_PSEUDO_COUNT = 100.0
SUFFIX_PSEUDO_COUNT = 1000.0
CONTEXT_WEIGHT = 0.8
MAX_LOG_FACTOR = 3.0
SUFFIX_PATTERN = r"([^\x00-\x7f].?|..?)$"


@dataclass(frozen=True)
class ContextModel:
    """Bigram statistics of word classes. Each frequent word is a class, and other words are classed by suffix."""

    classes: Int32Array  # of each word
    left_log_ratios: FloatArray  # log P(left neighbor | class) - log P(left neighbor), by (class, neighbor)
    right_log_ratios: FloatArray

    @classmethod
    def from_tokens(cls, words: pl.Series, tokens: Int32Array, is_certain: np.ndarray) -> Self:
        """Count the neighbors of the certain tokens. `tokens` are indices into `words`."""
        word_counts = np.bincount(tokens, minlength=len(words))
        suffixes = words.str.extract(SUFFIX_PATTERN).fill_null("").rank("dense").to_numpy()
        suffix_classes = _rank_by_count(np.bincount(suffixes, word_counts > 0), SUFFIX_COUNT - 1)[suffixes]
        word_ranks = _rank_by_count(word_counts, FREQUENT_WORD_COUNT)
        is_frequent = word_ranks < FREQUENT_WORD_COUNT
        classes = np.where(is_frequent, SUFFIX_COUNT + word_ranks, suffix_classes).astype(np.int32)
        class_count = SUFFIX_COUNT + FREQUENT_WORD_COUNT
        parent_classes = np.arange(class_count) % SUFFIX_COUNT
        parent_classes[classes] = suffix_classes

        token_classes = classes[tokens]
        unigram_counts = np.bincount(token_classes, minlength=class_count) + 1
        unigram_probabilities = unigram_counts / unigram_counts.sum()
        log_ratios = []
        for center, neighbor in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
            keys = (token_classes[center] * class_count + token_classes[neighbor])[is_certain[center]]
            counts = np.bincount(keys, minlength=class_count**2).reshape(class_count, class_count).astype(float)
            probabilities = _smooth(counts[:SUFFIX_COUNT], unigram_probabilities, SUFFIX_PSEUDO_COUNT)
            word_probabilities = _smooth(
                counts[SUFFIX_COUNT:], probabilities[parent_classes[SUFFIX_COUNT:]], WORD_PSEUDO_COUNT
            )
            log_ratios.append(np.log(np.vstack([probabilities, word_probabilities]) / unigram_probabilities))
        return cls(classes, *log_ratios)

    def compute_factors(self, candidates: IntArray, left_words: IntArray, right_words: IntArray) -> FloatArray:
        """Return the factor by which the neighbors change the probability of each candidate word."""
        classes = self.classes[candidates]
        log_ratios = self.left_log_ratios[classes, self.classes[left_words]]
        return np.exp(
            np.clip(
                CONTEXT_WEIGHT * (log_ratios + self.right_log_ratios[classes, self.classes[right_words]]),
                -MAX_LOG_FACTOR,
                MAX_LOG_FACTOR,
            )
        )


def _rank_by_count(counts: np.ndarray, max_rank: int) -> IntArray:
    ranks = np.empty(len(counts), np.int64)
    ranks[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
    return np.minimum(ranks, max_rank)


def _smooth(counts: FloatArray, prior_probabilities: FloatArray, pseudo_count: float) -> FloatArray:
    return (counts + pseudo_count * prior_probabilities) / (counts.sum(1, keepdims=True) + pseudo_count)
