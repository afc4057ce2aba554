"""Flag the pairs that are probably errors of the tagger, the parser or the lemmatizer."""

from collections.abc import Collection, Sequence

import numpy as np

from collodrift._arrays import BoolArray, FloatArray, IntArray, safe_divide
from collodrift.counting.annotation import Syntax, TagClass, get_tag_class
from collodrift.tracking.change_points import ChangePoints
from collodrift.tracking.frequencies import PairFrequencies, WordFrequencies
from collodrift.tracking.usage import PairUsage
from collodrift.validation.annotation_changes import LemmaAssignments

MIN_TAG_SHARE = 0.05
MAX_OVERALL_CAPITAL_SHARE = 0.3  # where most nouns are capitalized, as in German, a capital is no evidence
NAME_CAPITAL_SHARE = 0.8
MIN_OVERALL_DETERMINER_SHARE = 0.3
MAX_PRONOUN_MARKED_SHARE = 0.15
MIN_PRONOUN_COLLOCATES = 20
MAX_PRONOUN_TOKENS_PER_COLLOCATE = 8
MIN_SUBJECT_RATIO = 0.75  # of a pair's nsubj arcs to its obj arcs
MIN_AGREEMENT_SHARE = 0.6
MAX_OVERT_SUBJECT_SHARE = 1 / 3


def flag_parser_errors(usage: PairUsage, pairs: IntArray) -> dict[str, BoolArray]:
    """Return the masks `name`, `wrong_tag` and `subject`."""
    frequencies = usage.frequencies
    relation = frequencies.relation
    words = frequencies.words
    base = frequencies.pairs.base[pairs]
    collocate = frequencies.pairs.collocate_word[pairs]
    base_classes = set(map(get_tag_class, relation.base_tags))
    collocate_classes = set(map(get_tag_class, relation.collocate_tags))
    flags = {name: np.zeros(len(pairs), bool) for name in ("name", "wrong_tag", "subject")}
    if TagClass.OTHER not in base_classes | collocate_classes:
        base_share = compute_tag_shares(words, base, base_classes | {TagClass.NAME})
        flags["wrong_tag"] = (
            np.minimum(base_share, compute_tag_shares(words, collocate, collocate_classes)) < MIN_TAG_SHARE
        )
    if base_classes == {TagClass.NOUN}:
        if usage.get_overall_share(Syntax.CAPITAL) < MAX_OVERALL_CAPITAL_SHARE:
            is_mostly_name = (usage.get_shares(pairs, Syntax.CAPITAL) >= 0.5) & (
                compute_tag_shares(words, base, {TagClass.NAME}) > 0.5
            )
            flags["name"] = (usage.get_shares(pairs, Syntax.CAPITAL) >= NAME_CAPITAL_SHARE) | is_mostly_name
        if usage.get_overall_share(Syntax.DETERMINER) > MIN_OVERALL_DETERMINER_SHARE:
            flags["wrong_tag"] |= _find_pronoun_like_bases(usage)[base] & ~flags["name"]
    if relation.is_verb_with_complement and relation.has_label("obj"):
        subject_count = words.contexts.count_arcs(collocate, base, "nsubj")
        object_count = words.contexts.count_arcs(collocate, base, "obj")
        agrees = (usage.get_shares(pairs, Syntax.AGREES) >= MIN_AGREEMENT_SHARE) | (
            usage.get_overall_share(Syntax.AGREES) == 0
        )
        is_often_subject = subject_count >= np.maximum(MIN_SUBJECT_RATIO * object_count, 2)
        flags["subject"] = (
            is_often_subject & agrees & (usage.get_shares(pairs, Syntax.SUBJECT) <= MAX_OVERT_SUBJECT_SHARE)
        )
    return flags


def flag_lemmatization_changes(
    frequencies: PairFrequencies, pairs: IntArray, change_points: ChangePoints, assignments: Sequence[LemmaAssignments]
) -> BoolArray:
    """Find the pairs with a word whose forms get other lemmas on one side of a step. `assignments` is by role."""
    end = np.full(len(pairs), frequencies.period_count)
    steps = [
        (np.arange(len(pairs)), (np.zeros_like(end), change_points.change_index, change_points.fall_index)),
        (np.flatnonzero(change_points.is_peak), (*change_points.last_step, end)),
    ]
    is_inconsistent = np.zeros(len(pairs), bool)
    for words, role_assignments in zip(
        (frequencies.pairs.base, frequencies.pairs.collocate_word), assignments, strict=True
    ):
        for rows, step in steps:
            is_inconsistent[rows] |= role_assignments.is_inconsistent(
                words[pairs[rows]], *(bounds[rows] for bounds in step)
            )
    return is_inconsistent


def compute_tag_shares(words: WordFrequencies, word_ids: IntArray, tag_classes: Collection[TagClass]) -> FloatArray:
    """Return the share of each word's occurrences that have one of `tag_classes`."""
    counts = words.by_class[word_ids]
    return safe_divide(counts[:, sorted(tag_classes)].sum(axis=1), counts.sum(axis=1))


def _find_pronoun_like_bases(usage: PairUsage) -> BoolArray:
    """Find the bases that combine with any collocate, but rarely with a determiner or an adjective."""
    base = usage.frequencies.pairs.base
    word_count = len(usage.frequencies.words.vocabulary)
    token_counts = np.bincount(base, usage.token_counts, word_count)
    collocate_counts = np.bincount(base[usage.token_counts > 0], minlength=word_count)
    is_marked = usage.tokens["syntax"] & (Syntax.DETERMINER | Syntax.MODIFIER) > 0
    marked_counts = np.bincount(base.repeat(usage.token_counts), is_marked, word_count)
    is_promiscuous = collocate_counts >= np.maximum(
        MIN_PRONOUN_COLLOCATES, token_counts / MAX_PRONOUN_TOKENS_PER_COLLOCATE
    )
    return is_promiscuous & (marked_counts < MAX_PRONOUN_MARKED_SHARE * token_counts)
