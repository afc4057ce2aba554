"""The input and the output of every search: declining pairs, and a frame of proposals for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray
from collodrift.embeddings.vectors import WordVectors
from collodrift.lexicon.thesaurus import COMPARATIVES, are_antonyms
from collodrift.tracking.candidates import Selection
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.tracking.functions import PairFunctions
from collodrift.tracking.similarity import WordSpace
from collodrift.tracking.usage import PairUsage

# `pair` is the old pair, and the new words are ids. `after` counts the replacement in the periods after the change.
KEY_COLUMNS = {
    "pair": pl.Int64,
    "kind": pl.String,
    "role": pl.String,
    "new_base": pl.Int64,
    "new_collocate": pl.Int64,
    "score": pl.Float64,
}
FEATURE_COLUMNS = dict.fromkeys(
    ("share_taken", "base_similarity", "collocate_similarity", "syntax", "context", "fit"), pl.Float64
)
DETAIL_COLUMNS = {"family": pl.Int64, "before": pl.Int64, "after": pl.Int64, "note": pl.String}
SCHEMA = KEY_COLUMNS | FEATURE_COLUMNS | DETAIL_COLUMNS
SUCCESSOR = "successor"
PARAPHRASE = "paraphrase"
MIN_RANKING_SHARE = 0.1
SHARE_EXPONENT = 0.25
COMBINATIONS_PER_BLOCK = 1 << 16  # of old and new pairs


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """All that the searches know about the pairs of one relation."""

    frequencies: PairFrequencies
    selection: Selection
    usage: PairUsage
    functions: PairFunctions
    bases: WordSpace
    collocates: WordSpace
    context_vectors: WordVectors
    standard_pairs: IntArray


class Declines(NamedTuple):
    """Declining pairs. The periods `[start_index, change_index)` are the baseline."""

    pair: IntArray
    start_index: IntArray
    change_index: IntArray

    def select(self, rows: Array) -> "Declines":
        return Declines(self.pair[rows], self.start_index[rows], self.change_index[rows])

    @property
    def earlier(self) -> tuple[IntArray, IntArray]:
        return self.start_index, self.change_index


class Candidates(NamedTuple):
    """Combinations of a declining pair and a new pair or verb, with the features of their model."""

    old: Declines
    new: IntArray
    features: dict[str, Array]

    def select(self, rows: Array) -> "Candidates":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # a mask would be scanned for each feature
        return Candidates(
            self.old.select(rows), self.new[rows], {name: values[rows] for name, values in self.features.items()}
        )

    @classmethod
    def concatenate(cls, blocks: Sequence["Candidates"]) -> "Candidates":
        return cls(
            Declines._make(map(np.concatenate, zip(*(block.old for block in blocks), strict=True))),
            np.concatenate([block.new for block in blocks]),
            {name: np.concatenate([block.features[name] for block in blocks]) for name in blocks[0].features},
        )


def exclude_contrasts(frequencies: PairFrequencies, candidates: Candidates) -> Candidates:
    """Drop the new pairs that have an antonym of the old base or collocate, or a collocate of another degree."""
    vocabulary = frequencies.words.vocabulary
    pairs = frequencies.pairs
    is_comparative = np.isin(pairs.collocate_word, vocabulary.find_ids(COMPARATIVES))
    is_contrast = is_comparative[candidates.old.pair] != is_comparative[candidates.new]
    for words in (pairs.base, pairs.collocate_word):
        old_words, new_words = (
            vocabulary.get_words(words[ids]).to_list() for ids in (candidates.old.pair, candidates.new)
        )
        is_contrast |= np.array(are_antonyms(old_words, new_words), bool)
    return candidates.select(~is_contrast)


def propose_pairs(
    frequencies: PairFrequencies,
    old: Declines,
    new: IntArray,
    score: Array,
    *,
    is_support: BoolArray | bool = False,
    is_successor: BoolArray | bool = True,
    **columns: Any,
) -> pl.DataFrame:
    """Build proposals of other pairs. Their kind follows from the words that differ."""
    pairs = frequencies.pairs
    has_same_base = pairs.base[new] == pairs.base[old.pair]
    has_same_collocate = pairs.collocate[new] == pairs.collocate[old.pair]
    kinds = pl.Series(["support_verb", "collocate", "base", "both"])
    after = frequencies.by_period.sum_range(new, old.change_index, frequencies.period_count)
    return _build_frame(
        pair=old.pair,
        kind=kinds.gather(np.select([has_same_base & is_support, has_same_base, has_same_collocate], [0, 1, 2], 3)),
        role=_get_roles(np.broadcast_to(is_successor, len(new))),
        new_base=pairs.base[new],
        new_collocate=pairs.collocate[new],
        score=score,
        before=frequencies.by_period.sum_range(new, *old.earlier),
        after=after,
        **{"note": _make_reference_notes(after)} | columns,
    )


def propose_verbs(
    frequencies: PairFrequencies, old: Declines, verbs: IntArray, score: Array, is_successor: BoolArray, **columns: Any
) -> pl.DataFrame:
    """Build proposals of single verbs, which are counted in all their uses."""
    by_period = frequencies.words.by_period
    after = by_period.sum_range(verbs, old.change_index, frequencies.period_count)
    return _build_frame(
        pair=old.pair,
        kind=pl.repeat("verb", len(verbs), eager=True),
        role=_get_roles(is_successor),
        new_base=np.full(len(verbs), -1),
        new_collocate=verbs,
        score=score,
        before=by_period.sum_range(verbs, *old.earlier),
        after=after,
        note=_make_reference_notes(after),
        **columns,
    )


def compute_priority(score: pl.Expr, share_taken: pl.Expr) -> pl.Expr:
    """Of several proposals that probably keep the meaning, prefer the one that took more of the lost share."""
    return score * share_taken.fill_null(1).clip(MIN_RANKING_SHARE) ** SHARE_EXPONENT


def rank_proposals(frames: Sequence[pl.DataFrame], limit: int) -> pl.DataFrame:
    """Number each pair's proposals, successors first and then by priority, and keep at most `limit` of each kind."""
    frame = (
        pl.concat([pl.DataFrame(schema=SCHEMA), *frames])
        .lazy()
        .with_columns(pl.col("score", *FEATURE_COLUMNS).round(3))
    )
    sort_keys: list[str | pl.Expr] = [
        "pair",
        "role",
        compute_priority(pl.col("score"), pl.col("share_taken")),
        "after",
        "new_base",
        "new_collocate",
    ]
    return (
        frame.sort(sort_keys, descending=[False, True, True, True, False, False], maintain_order=True)
        .unique(["pair", "new_base", "new_collocate"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("pair", "kind") < limit)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("pair"))
        .collect()
    )


def split_by_cost(rows: IntArray, combination_counts: IntArray) -> list[IntArray]:
    """Split `rows` into consecutive blocks of about COMBINATIONS_PER_BLOCK combinations."""
    block_index = np.cumsum(combination_counts) // COMBINATIONS_PER_BLOCK
    return np.split(rows, np.flatnonzero(np.diff(block_index)) + 1)


def _build_frame(**columns: Any) -> pl.DataFrame:
    """The columns that are not given are null."""
    return pl.DataFrame(columns).select(
        (pl.col(name) if name in columns else pl.lit(None)).cast(dtype).alias(name) for name, dtype in SCHEMA.items()
    )


def _get_roles(is_successor: BoolArray) -> pl.Series:
    return pl.Series([PARAPHRASE, SUCCESSOR]).gather(is_successor.astype(np.uint8))


def _make_reference_notes(after: FloatArray) -> pl.Series:
    return pl.Series([None, "reference_only"]).gather((after == 0).astype(np.uint8))
