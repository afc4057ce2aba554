"""Run the searches that suit the preset and the relation, and rank their proposals."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, IntArray
from collodrift._parallel import run_parallel
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.replacements.bases import propose_bases
from collodrift.tracking.replacements.collocates import propose_collocates
from collodrift.tracking.replacements.paper_search import propose_similar_pairs, propose_similar_verbs
from collodrift.tracking.replacements.proposals import Declines, SearchSpace, propose_pairs, rank_proposals
from collodrift.tracking.replacements.single_verbs import propose_single_verbs

Reranker = Callable[[pl.DataFrame], pl.DataFrame]
RERANKING_MARGIN = 5  # a reranker may raise a score by about this factor
WEAK_DECLINE_ODDS = 2  # the odds of a proposal must be this much higher where the decline itself is uncertain


def find_replacements(
    space: SearchSpace,
    declines: Declines,
    is_respelled: BoolArray,
    config: TrackingConfig,
    rerank: Reranker | None = None,
) -> pl.DataFrame:
    """Return the ranked proposals that reach `config.min_score`. A respelled pair gets only its new spelling."""
    if not len(declines.pair):
        return rank_proposals([], config.max_replacements)
    standard_pairs = space.standard_pairs[declines.pair]
    is_respelled = is_respelled & (standard_pairs >= 0) & (standard_pairs != declines.pair)
    respelled_count = int(is_respelled.sum())
    spellings = propose_pairs(
        space.frequencies,
        declines.select(is_respelled),
        standard_pairs[is_respelled],
        np.ones(respelled_count),
        note=pl.repeat("spelling", respelled_count, eager=True),
    )
    old = declines.select(~is_respelled)
    min_score = config.min_score / RERANKING_MARGIN if rerank else config.min_score
    searches = [partial(propose_collocates, space, old, min_score), partial(propose_bases, space, old)]
    if space.frequencies.relation.is_verb_with_complement:
        searches.append(partial(propose_single_verbs, space, old))
    proposals = pl.concat(run_parallel(*searches)).filter(pl.col("score") >= min_score)
    if rerank:
        proposals = rerank(proposals).filter(pl.col("score") >= config.min_score)
    return rank_proposals([spellings, proposals], config.max_replacements)


def find_replacements_by_cosine(
    space: SearchSpace, declines: Declines, config: TrackingConfig, rerank: Reranker | None = None
) -> pl.DataFrame:
    """Return the ranked proposals of the 2019 paper's search."""
    if not len(declines.pair):
        return rank_proposals([], config.max_replacements)
    frames = propose_similar_pairs(space, declines, config.max_replacements)
    if space.frequencies.relation.is_verb_with_complement:
        frames.append(propose_similar_verbs(space, declines, use_vectors=config.vectors is not None))
    proposals = rank_proposals(frames, config.max_replacements)
    return rank_proposals([rerank(proposals.drop("rank"))], config.max_replacements) if rerank else proposals


def filter_weak_declines(proposals: pl.DataFrame, weak_pairs: IntArray, min_score: float) -> pl.DataFrame:
    """Drop the proposals for `weak_pairs` whose odds are not WEAK_DECLINE_ODDS times those of `min_score`."""
    min_weak_score = WEAK_DECLINE_ODDS * min_score / (WEAK_DECLINE_ODDS * min_score + 1 - min_score)
    return proposals.filter(
        (proposals["score"].to_numpy() >= min_weak_score) | ~np.isin(proposals["pair"].to_numpy(), weak_pairs)
    )
