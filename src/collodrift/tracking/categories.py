"""Tell the changes of collocations from those of free combinations, of topics and of the annotation."""

import enum
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, FloatArray, IntArray, find_indices, safe_divide
from collodrift.counting.annotation import Syntax, get_tag_class
from collodrift.counting.relations import Relation
from collodrift.tracking.change_points import ChangePoints
from collodrift.tracking.evidence import Evidence
from collodrift.tracking.models import compute_log_odds, convert_to_probability
from collodrift.tracking.parser_errors import compute_tag_shares
from collodrift.tracking.replacements.proposals import SearchSpace
from collodrift.tracking.replacements.transfer import measure_growth

MIN_COLLOCATION_PROBABILITY = 0.65
MIN_TOPIC_SHARE = 0.5  # of a pair's effect that the frequency of its base accounts for
MAX_ADJACENT_DISTANCE = 2
SYNTAX_FEATURES = (
    *(Syntax.DETERMINER, Syntax.DEFINITE, Syntax.PLURAL, Syntax.PREPOSITION, Syntax.MODIFIER, Syntax.COMPLEMENT),
    *(Syntax.CLAUSE, Syntax.DATIVE, Syntax.SUBJECT, Syntax.AFTER_BASE, Syntax.AGREES, Syntax.CAPITAL, Syntax.CONJUNCT),
)


class Category(enum.IntEnum):
    COLLOCATION, FREE_COMBINATION, TOPIC, ARTIFACT = range(4)


class Categories(NamedTuple):
    category: IntArray
    probability: FloatArray  # of a collocation


def assign_categories(
    relation: Relation,
    features: dict[str, Array],
    change_points: ChangePoints,
    is_changed: BoolArray,
    is_artifact: BoolArray,
) -> Categories:
    """A changed pair that is no collocation is topical if the frequency of its base explains most of its change."""
    probability = convert_to_probability(compute_log_odds(f"collocation_{get_relation_class(relation)}", features))
    with np.errstate(divide="ignore", invalid="ignore"):
        is_explained_by_base = ~(change_points.share.size / change_points.rate.size > 1 - MIN_TOPIC_SHARE)
    is_collocation = probability >= MIN_COLLOCATION_PROBABILITY
    is_artifact = is_artifact | (~is_collocation & (compute_log_odds("artifact", features) > 0))
    category = np.select(
        [is_artifact, is_collocation, is_changed & is_explained_by_base],
        [Category.ARTIFACT, Category.COLLOCATION, Category.TOPIC],
        Category.FREE_COMBINATION,
    )
    return Categories(category, probability)


def get_relation_class(relation: Relation) -> str:
    """Return the suffix of the model that applies to a relation."""
    if relation.is_verb_with_complement:
        return "oblique" if relation.includes_preposition else "object"
    return "modifier" if relation.is_base_head else "other"


def compute_category_features(
    space: SearchSpace, pairs: IntArray, change_points: ChangePoints, evidence: Evidence, successors: pl.DataFrame
) -> dict[str, Array]:
    """Describe each pair and its change. `successors` are the proposals of that role."""
    return (
        _describe_association(space, pairs, change_points)
        | _describe_words(space, pairs)
        | _describe_syntax(space, pairs)
        | _describe_change(space, pairs, change_points, evidence, successors)
        | _look_up_in_lexicon(space, pairs)
    )


def _describe_association(space: SearchSpace, pairs: IntArray, change_points: ChangePoints) -> dict[str, Array]:
    """Measure the association in the periods in which the pair is more frequent."""
    frequencies = space.frequencies
    is_rising = change_points.is_peak | change_points.is_rate_rising
    span = (
        np.where(is_rising, change_points.change_index, 0),
        np.where(is_rising, change_points.fall_index, change_points.change_index),
    )
    frequency = frequencies.by_period.sum_range(pairs, *span) + 0.5
    base_frequency = frequencies.count_base_tokens(pairs, *span) + 1
    collocate_frequency = frequencies.collocate_by_period.sum_range(frequencies.pairs.collocate[pairs], *span) + 1
    return {
        "log_base_share": np.log(frequency / base_frequency),
        "pmi": np.log(frequency * (frequencies.count_tokens(*span) + 1) / (base_frequency * collocate_frequency)).clip(
            -2, 6
        ),
        "log_frequency": np.log(frequencies.frequency[pairs].clip(1, 200)),
        "log_tokens_per_text": np.log(
            safe_divide(frequencies.frequency[pairs], frequencies.text_count[pairs]).clip(1, 10)
        ),
    }


def _describe_words(space: SearchSpace, pairs: IntArray) -> dict[str, Array]:
    frequencies = space.frequencies
    all_pairs = frequencies.pairs
    base = all_pairs.base[pairs]
    collocate = all_pairs.collocate_word[pairs]
    base_totals = space.bases.frequency[base]
    base_counts = frequencies.base_counts
    is_light = space.functions.is_support_verb[all_pairs.collocate_word]

    def average_over_base(counts: Array) -> FloatArray:
        return np.bincount(all_pairs.base, counts)[base] / base_totals

    def average_over_collocate(counts: Array) -> FloatArray:
        return np.bincount(all_pairs.collocate_word, counts)[collocate] / space.collocates.frequency[collocate]

    token_scale = 2**all_pairs.token_level
    return {
        "collocate_productivity": np.log(base_counts[collocate] / base_counts.max(initial=1)).clip(min=-6),
        "is_support_verb": is_light[pairs],
        "base_support_share": average_over_base(all_pairs.frequency * is_light),
        "base_concentration": np.sqrt(average_over_base(all_pairs.frequency.astype(np.float64) ** 2) / base_totals),
        "base_relation_share": np.log(
            (base_totals / frequencies.words.by_class[base].sum(axis=1).clip(min=1)).clip(0.01, 1)
        ),
        "base_determiner_share": average_over_base(space.usage.get_counts(Syntax.DETERMINER)) * token_scale,
        "collocate_determiner_share": average_over_collocate(space.usage.get_counts(Syntax.DETERMINER)) * token_scale,
        "collocate_agreement_share": average_over_collocate(space.usage.get_counts(Syntax.AGREES)) * token_scale,
        "base_tag_share": compute_tag_shares(
            frequencies.words, base, set(map(get_tag_class, frequencies.relation.base_tags))
        ),
        "collocate_tag_share": compute_tag_shares(
            frequencies.words, collocate, set(map(get_tag_class, frequencies.relation.collocate_tags))
        ),
    }


def _describe_syntax(space: SearchSpace, pairs: IntArray) -> dict[str, Array]:
    frequencies = space.frequencies
    usage = space.usage
    is_adjacent = np.abs(usage.tokens["base_position"] - usage.tokens["collocate_position"]) <= MAX_ADJACENT_DISTANCE
    adjacent_counts = np.bincount(usage.tokens["pair"], is_adjacent, len(frequencies))[pairs]
    mean_adjacent_share = safe_divide(is_adjacent.sum(), len(is_adjacent))
    base = frequencies.pairs.base[pairs]
    collocate = frequencies.pairs.collocate_word[pairs]
    subject_counts = frequencies.words.contexts.count_arcs(collocate, base, "nsubj")
    return {
        # Each share is centered on the relation's, so that a feature that a language lacks is neutral.
        **{
            f"{feature.name}_share".lower(): usage.get_shares(pairs, feature) - usage.get_overall_share(feature)
            for feature in SYNTAX_FEATURES
        },
        "adjacent_share": safe_divide(adjacent_counts, usage.token_counts[pairs]) - mean_adjacent_share,
        "subject_arc_share": subject_counts / (subject_counts + frequencies.frequency[pairs] + 1),
    }


def _describe_change(
    space: SearchSpace, pairs: IntArray, change_points: ChangePoints, evidence: Evidence, successors: pl.DataFrame
) -> dict[str, Array]:
    frequencies = space.frequencies
    direction = np.where(change_points.is_rate_rising, 1, -1)
    span = np.zeros_like(change_points.change_index), change_points.change_index
    old = successors["pair"].to_numpy()
    new = frequencies.pairs.find_pairs(successors["new_base"].to_numpy(), successors["new_collocate"].to_numpy())
    scores = np.zeros(len(pairs) + 1)  # the last entry absorbs the pairs that are not listed
    np.maximum.at(scores, find_indices(pairs, np.concatenate([old, new])), np.tile(successors["score"].to_numpy(), 2))
    return {
        "choice_evidence": -np.log10(evidence.q_choice.clip(1e-3, 1)),
        "share_change": np.nan_to_num(direction * change_points.share.size).clip(-1, 4),
        "base_change": direction * measure_growth(frequencies.words, frequencies.pairs.base[pairs], *span),
        "collocate_change": direction
        * measure_growth(frequencies.words, frequencies.pairs.collocate_word[pairs], *span),
        "is_peak": change_points.is_peak,
        "is_rising": change_points.is_rate_rising,
        "succession_score": scores[:-1],
    }


def _look_up_in_lexicon(space: SearchSpace, pairs: IntArray) -> dict[str, Array]:
    """All of these features are 0 in a language without a built-in lexicon, unless the user's lexicon has the pair."""
    functions = space.functions
    all_pairs = space.frequencies.pairs
    known_words = functions.known_words
    base_masks = known_words.base_masks[all_pairs.base[pairs]]
    collocate_masks = known_words.collocate_masks[all_pairs.collocate[pairs]]
    return {
        "has_lexicon": np.full(len(pairs), known_words.has_lexicon),
        "pair_in_lexicon": (known_words.pair_masks[pairs] > 0)
        | np.isin(pairs, functions.lexicon_pairs["pair"].to_numpy()),
        "base_in_lexicon": base_masks > 0,
        "collocate_in_lexicon": collocate_masks > 0,
        "base_takes_function": base_masks & collocate_masks > 0,
        "base_function_count": np.bitwise_count(base_masks) / 4,
        "has_function": functions.masks[pairs] > 0,
    }
