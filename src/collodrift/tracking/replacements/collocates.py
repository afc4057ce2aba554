"""Propose other collocates of the same base."""

from functools import partial

import numpy as np
import polars as pl

from collodrift._arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    factorize,
    find_run_starts,
    join_sorted,
    rank_within_runs,
    safe_divide,
)
from collodrift._parallel import map_parallel, run_parallel
from collodrift.tracking.models import Features, compute_log_odds, convert_to_probability
from collodrift.tracking.replacements.proposals import (
    Candidates,
    Declines,
    SearchSpace,
    exclude_contrasts,
    propose_pairs,
    split_by_cost,
)
from collodrift.tracking.replacements.substitution import measure_substitution
from collodrift.tracking.replacements.transfer import (
    MAX_CLARITY,
    MIN_SHARE_TAKEN,
    ShareTransfer,
    get_later_span,
    is_attested,
    measure_growth,
    measure_transfer,
)
from collodrift.tracking.usage import compute_context_cosines, compute_syntax_distances

CERTAIN_LOSS_Z = 4
MIN_LOSS_Z = 2
MIN_NOVELTY = np.log(1.5)
MAX_SPECIFICITY = 5
MAX_RIVAL_COUNT = 20  # the pairs of a base with the largest gains; without a limit, windows have quadratic cost
MAX_EXCLUSIVE_BASES = 3  # a collocate with no more bases has too few contexts to be compared by meaning


def propose_collocates(space: SearchSpace, declines: Declines, min_score: float) -> pl.DataFrame:
    """Score the other collocates of each base that can reach `min_score`."""
    old, new, features = find_collocate_candidates(space, declines, min_score)
    old_words = space.frequencies.pairs.collocate_word[old.pair]
    new_words = space.frequencies.pairs.collocate_word[new]
    cosines = space.collocates.vectors.compute_cosines(old_words, new_words)
    is_support_verb = space.functions.is_support_verb
    return propose_pairs(
        space.frequencies,
        old,
        new,
        score_collocates(space, features),
        is_support=is_support_verb[new_words] & ~is_support_verb[old_words] & (cosines < space.collocates.threshold),
        is_successor=features["has_gained"],
        share_taken=features["share_taken"],
        collocate_similarity=cosines,
        syntax=np.exp(-features["syntax_distance"]),
        context=features["context_cosine"],
        family=features["family"],
    )


def find_collocate_candidates(space: SearchSpace, declines: Declines, min_score: float) -> Candidates:
    """Find the pairs of the same base that gained share, or that have a synonymous collocate and remain in use.

    Costly features are computed only while a candidate can still reach `min_score`.
    """
    pairs = space.frequencies.pairs
    rival_counts = np.bincount(pairs.base)[pairs.base[declines.pair]]
    blocks = split_by_cost(np.arange(len(declines.pair)), np.sqrt(MAX_RIVAL_COUNT * rival_counts).astype(np.int64))
    parts = map_parallel(partial(_find_rivals, space, declines), blocks)
    old, new, _ = Candidates.concatenate([part._replace(features={}) for part in parts])
    (analogy, family_size), scaled_cosine = run_parallel(
        partial(measure_substitution, space.frequencies, old.pair, new, old.change_index),
        partial(space.collocates.compute_scaled_cosines, pairs.collocate_word[old.pair], pairs.collocate_word[new]),
    )
    features = {"analogy": analogy, "family": family_size, "scaled_cosine": scaled_cosine}
    boundaries = np.cumsum([len(part.new) for part in parts])[:-1]
    for name, values in features.items():
        for part, part_values in zip(parts, np.split(values, boundaries), strict=True):
            part.features[name] = part_values
    candidates = Candidates.concatenate(map_parallel(partial(_describe_rivals, space, min_score), parts))
    del parts
    candidates.features["context_cosine"] = compute_context_cosines(
        space.usage, candidates.old.pair, candidates.new, space.context_vectors
    )
    return exclude_contrasts(space.frequencies, candidates)


def score_collocates(space: SearchSpace, features: Features) -> FloatArray:
    """Either the collocates are similar in meaning, or the transfer of share is too clean to be chance."""
    names = get_model_names(has_lexicon=space.functions.known_words.has_lexicon)
    return convert_to_probability(np.maximum(*(compute_log_odds(name, features) for name in names)))


def get_model_names(*, has_lexicon: bool) -> list[str]:
    """A language without a built-in lexicon has models of its own, which rely more on the corpus."""
    suffix = "" if has_lexicon else "_without_lexicon"
    return [f"collocate_by_meaning{suffix}", f"collocate_by_transfer{suffix}"]


def _find_rivals(space: SearchSpace, declines: Declines, rows: IntArray) -> Candidates:
    """Return the candidates of some declines, with the fields of their `ShareTransfer`."""
    frequencies = space.frequencies
    decline_index, new = _find_gaining_pairs(space, declines, rows)
    old = declines.select(decline_index)
    later = get_later_span(frequencies, old, new)
    totals = (frequencies.count_base_tokens(new, *span) for span in (old.earlier, later))
    transfer = measure_transfer(space, old, new, later, *totals)
    rival_gain = _get_max_of_others(old.pair, transfer.gain_z)
    # If the shares hardly moved and the new pair declines too, only the base became rarer.
    is_declining = 2 * frequencies.compute_rates(new, *later) < frequencies.compute_rates(new, *old.earlier)
    is_unmoved = (transfer.loss_z < MIN_LOSS_Z) & (transfer.novelty < MIN_NOVELTY)
    has_gained = transfer.share_taken >= MIN_SHARE_TAKEN
    is_paraphrase = _are_synonyms(space, old.pair, new) & (transfer.later_share >= MIN_SHARE_TAKEN * transfer.loss)
    # Where a base takes on more collocates, a synonym can inherit the old pair's uses without gaining share.
    lost_rate, gained_rate = (
        sign * (frequencies.compute_rates(pairs, *later) - frequencies.compute_rates(pairs, *old.earlier))
        for sign, pairs in ((-1, old.pair), (1, new))
    )
    has_gained |= is_paraphrase & (transfer.loss > 0) & (lost_rate > 0) & (gained_rate >= MIN_SHARE_TAKEN * lost_rate)
    rows = np.flatnonzero((has_gained | (is_paraphrase & (transfer.loss > 0))) & ~(is_declining & is_unmoved))
    return Candidates(old, new, transfer._asdict() | {"has_gained": has_gained, "rival_gain": rival_gain}).select(rows)


def _describe_rivals(space: SearchSpace, min_score: float, rivals: Candidates) -> Candidates:
    """Add all features but the context, and keep the candidates that can reach `min_score`."""
    frequencies = space.frequencies
    pairs = frequencies.pairs
    old, new, known_features = rivals
    transfer = ShareTransfer._make(known_features[name] for name in ShareTransfer._fields)
    later = get_later_span(frequencies, old, new)
    collocate_share = safe_divide(
        frequencies.collocate_by_period.sum_range(pairs.collocate[new], *later), frequencies.count_tokens(*later)
    )
    base_counts = frequencies.base_counts
    gain = np.maximum(transfer.gain, MIN_SHARE_TAKEN * transfer.loss)
    features = {
        **{name: known_features[name] for name in ("has_gained", "rival_gain", "analogy", "family", "scaled_cosine")},
        "log_family": np.log1p(known_features["family"]),
        "share_taken": transfer.share_taken,
        "log_gain": np.log(gain),
        "loss_doubt": (transfer.loss_z - CERTAIN_LOSS_Z).clip(max=0),
        "clarity": transfer.clarity,
        "novelty": transfer.novelty,
        "specificity": np.log(transfer.later_share / collocate_share).clip(0, MAX_SPECIFICITY),
        "collocate_growth": measure_growth(frequencies.words, pairs.collocate_word[new], *old.earlier),
        "old_collocate_growth": measure_growth(frequencies.words, pairs.collocate_word[old.pair], *old.earlier),
        "is_modifier": np.full(len(new), frequencies.relation.is_base_head),
        "has_preposition": np.full(len(new), frequencies.relation.includes_preposition),
        "changes_verb_and_preposition": (pairs.collocate[new] != pairs.collocate_word[new])
        & (pairs.collocate_word[old.pair] != pairs.collocate_word[new]),
        "gain_z": transfer.gain_z.clip(max=MAX_CLARITY),
        "log_imbalance": np.abs(np.log(gain / transfer.loss)).clip(max=3),
        "is_exclusive_collocate": base_counts[pairs.collocate_word[old.pair]] <= MAX_EXCLUSIVE_BASES,
        "log_texts": np.log(space.selection.text_count[new].clip(1, 20)),
        "is_largest_gain": transfer.gain >= _get_max_of_others(old.pair, transfer.gain),
        "old_later_share": safe_divide(frequencies.compute_shares(old.pair, *later), transfer.later_share).clip(max=2),
        "old_base_share": np.log(frequencies.compute_shares(old.pair, *old.earlier).clip(min=0.01)),
        "has_same_word": pairs.collocate_word[old.pair] == pairs.collocate_word[new],
        "old_productivity": np.log(base_counts[pairs.collocate_word[old.pair]] / base_counts.max(initial=1)),
    }
    candidates = Candidates(old, new, features | _compare_functions(space, old, new))
    candidates = candidates.select(
        score_collocates(space, {"syntax_distance": 0, "context_cosine": 1, **candidates.features}) >= min_score
    )
    candidates.features["syntax_distance"] = compute_syntax_distances(space.usage, candidates.old.pair, candidates.new)
    return candidates.select(score_collocates(space, {"context_cosine": 1, **candidates.features}) >= min_score)


def _find_gaining_pairs(space: SearchSpace, declines: Declines, rows: IntArray) -> tuple[IntArray, IntArray]:
    """Return each of `rows` with every other attested pair of its base whose share rose, or that has a synonym."""
    frequencies = space.frequencies
    base = frequencies.pairs.base
    # The pairs of one base that declined at the same time have the same rivals.
    first_rows, group_index = factorize(
        base[declines.pair[rows]], declines.start_index[rows], declines.change_index[rows]
    )
    rival_groups, rivals = join_sorted(base, base[declines.pair[rows[first_rows]]])
    is_repeated = frequencies.pairs.frequency[rivals] > 1
    rival_groups = rival_groups[is_repeated]
    rivals = rivals[is_repeated]
    old = declines.select(rows[first_rows][rival_groups])
    later_shares = frequencies.compute_shares(rivals, *get_later_span(frequencies, old, rivals))
    gains = later_shares - frequencies.compute_shares(rivals, *old.earlier)
    is_eligible = is_attested(space, old, rivals)
    order = np.flatnonzero((gains > 0) & is_eligible)
    order = order[np.lexsort((-gains[order], rival_groups[order]))]
    has_risen = np.zeros(len(rivals), bool)
    has_risen[order] = rank_within_runs(rival_groups[order]) < MAX_RIVAL_COUNT
    has_synonym = np.isin(frequencies.pairs.collocate_word[rivals], space.functions.known_words.synonym_words)
    cells = np.flatnonzero(has_risen | (has_synonym & is_eligible))
    row_index, rival_index = join_sorted(rival_groups[cells], group_index)
    cells = cells[rival_index]
    old_pairs = declines.pair[rows[row_index]]
    standard_pairs = np.where(space.standard_pairs >= 0, space.standard_pairs, np.arange(len(frequencies)))
    is_other_word = standard_pairs[rivals[cells]] != standard_pairs[old_pairs]
    keep_mask = is_other_word & (has_risen[cells] | _are_synonyms(space, old_pairs, rivals[cells]))
    return rows[row_index[keep_mask]], rivals[cells[keep_mask]]


def _are_synonyms(space: SearchSpace, first_pairs: IntArray, second_pairs: IntArray) -> BoolArray:
    words = space.frequencies.pairs.collocate_word
    return space.functions.known_words.are_synonyms(words[first_pairs], words[second_pairs])


def _compare_functions(space: SearchSpace, old: Declines, new: IntArray) -> dict[str, Array]:
    functions = space.functions
    old_masks = functions.masks[old.pair]
    new_masks = functions.masks[new]
    is_same = old_masks & new_masks > 0
    later_frequency = (
        space.frequencies.by_period.sum_range(new, old.change_index, space.frequencies.period_count + 1) * is_same
    )
    known_words = functions.known_words
    old_words = space.frequencies.pairs.collocate_word[old.pair]
    new_words = space.frequencies.pairs.collocate_word[new]
    are_synonyms = _are_synonyms(space, old.pair, new)
    old_entries = known_words.pair_masks[old.pair]
    new_entries = known_words.pair_masks[new]
    are_user_entries = np.isin([old.pair, new], functions.lexicon_pairs["pair"].to_numpy()).all(axis=0)
    entries_share_function = np.where(are_user_entries, is_same, old_entries & new_entries > 0)
    shared_masks = known_words.collocate_masks[old_words] & known_words.collocate_masks[new_words]
    return {
        "are_synonyms": are_synonyms,
        "are_listed_equivalents": are_synonyms | entries_share_function,
        "new_pair_in_lexicon": new_entries > 0,
        "entries_share_function": entries_share_function,
        "entries_differ": (old_entries > 0) & (new_entries > 0) & (old_entries & new_entries == 0),
        "only_old_pair_in_lexicon": (old_entries > 0) & (new_entries == 0),
        "base_takes_function": known_words.base_masks[space.frequencies.pairs.base[new]] & shared_masks > 0,
        "old_collocate_fits_function": new_entries & known_words.collocate_masks[old_words] > 0,
        "collocates_share_function": shared_masks > 0,
        "same_function": is_same,
        "function_share": safe_divide(later_frequency, np.bincount(old.pair, later_frequency)[old.pair]),
        "both_cause_state": is_same & functions.causes_state(old.pair),  # a narrower meaning than doing or having
        "different_function": (old_masks > 0) & (new_masks > 0) & ~is_same,
        "one_function_known": (old_masks > 0) != (new_masks > 0),
        "opposed_function": functions.are_opposed(old.pair, new),
    }


def _get_max_of_others(groups: IntArray, values: FloatArray) -> FloatArray:
    """Return the largest other non-negative value in each element's run of equal groups, or 0."""
    starts = find_run_starts(groups)
    run_index = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(groups)))
    maxima = np.flatnonzero(values == np.maximum.reduceat(values, starts)[run_index])
    first_maxima = maxima[find_run_starts(run_index[maxima])]
    remaining_values = values.copy()
    remaining_values[first_maxima] = 0
    other_maxima = values[first_maxima][run_index]
    other_maxima[first_maxima] = np.maximum.reduceat(remaining_values, starts)
    return other_maxima
