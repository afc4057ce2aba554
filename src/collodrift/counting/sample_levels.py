"""Bound the memory of token details, contexts and sentences by sampling whole sentences. Counts are never sampled.

A sentence's level is the number of trailing zero bits of its hash, so a share of 2^-k has a level of at least k. The
minimum level that is kept depends only on the total size, which makes the sample independent of threads and chunks.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

MAX_TOKEN_COUNT = 1 << 22  # for each relation
MAX_CONTEXT_WORD_COUNT = 1 << 24
MAX_SENTENCE_WORD_COUNT = 1 << 24
UNREACHABLE_LEVEL = 31  # exceeds MAX_LEVEL of ext/scan/matcher.pxi


class SampleLevels(NamedTuple):
    """The minimum level of each kind of record."""

    tokens: tuple[int, ...]  # by relation
    contexts: int
    sentences: int

    @classmethod
    def from_totals(cls, word_count: int, token_counts: Sequence[int]) -> Self:
        return cls(
            tuple(_compute_level(token_count, MAX_TOKEN_COUNT) for token_count in token_counts),
            _compute_level(word_count, MAX_CONTEXT_WORD_COUNT),
            _compute_level(word_count, MAX_SENTENCE_WORD_COUNT),
        )

    @classmethod
    def without_records(cls, relation_count: int) -> Self:
        return cls((UNREACHABLE_LEVEL,) * relation_count, UNREACHABLE_LEVEL, UNREACHABLE_LEVEL)

    def combine(self, *others: "SampleLevels") -> "SampleLevels":
        """Return the highest level of each kind."""
        tokens, contexts, sentences = zip(self, *others, strict=True)
        return SampleLevels(tuple(map(max, zip(*tokens, strict=True))), max(contexts), max(sentences))


def _compute_level(total: int, limit: int) -> int:
    return (max(total - 1, 0) // limit).bit_length()
