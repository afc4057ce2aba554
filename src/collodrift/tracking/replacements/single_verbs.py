"""Propose single verbs that express a support verb and its noun (tomar vingança → vingar)."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from collodrift._arrays import (
    Array,
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    factorize_ids,
    join_sorted,
    safe_divide,
)
from collodrift.counting.annotation import TagClass
from collodrift.io.text import strip_accents
from collodrift.lexicon.priors import ACT, CAUSE, STATE
from collodrift.tracking.frequencies import WordFrequencies
from collodrift.tracking.models import compute_log_odds, convert_to_probability
from collodrift.tracking.parser_errors import compute_tag_shares
from collodrift.tracking.replacements.proposals import Candidates, Declines, SearchSpace, propose_verbs
from collodrift.tracking.usage import embed_bags, embed_pairs

MIN_STEM_LENGTH = 3
MAX_COUNTED_STEM_LENGTH = 10
MAX_SUFFIX_LENGTH = 6
COMMON_SUFFIX_SHARE = 0.004  # of the bases
MAX_ENDING_COUNT = 4
MIN_ENDING_COVERAGE = 0.8
MIN_LATER_FREQUENCY = 3
MIN_GROWTH_RATIO = 1.5  # of a successor's rate
MIN_SHARE_TAKEN = 0.5
MIN_VERBAL_FORM_COUNT = 3
MIN_CLAUSE_SHARE = 0.18  # of the uses of a verb of feeling or thinking


def propose_single_verbs(space: SearchSpace, declines: Declines) -> pl.DataFrame:
    """Score the candidates of `find_verb_candidates`. A verb that did not gain what the pair lost is a paraphrase."""
    old, verbs, features = find_verb_candidates(space, declines)
    return propose_verbs(
        space.frequencies,
        old,
        verbs,
        convert_to_probability(compute_log_odds("verb", features)),
        features["has_gained"],
        share_taken=features["share_taken"],
        base_similarity=features["word_cosine"],
        context=features["context_cosine"],
    )


def find_verb_candidates(space: SearchSpace, declines: Declines) -> Candidates:
    """Find the verbs on the stem of the noun that occur after the change."""
    frequencies = space.frequencies
    pairs = frequencies.pairs
    words = frequencies.words
    end = frequencies.period_count
    old = declines.select(space.functions.is_support_verb[pairs.collocate_word[declines.pair]])
    rows, verbs, overlaps = find_derived_verbs(words, pairs.base[old.pair])
    old = old.select(rows)
    later_frequency = words.by_period.sum_range(verbs, old.change_index, end + 1)
    keep_mask = (later_frequency >= MIN_LATER_FREQUENCY) & (verbs != pairs.collocate_word[old.pair])
    old = old.select(keep_mask)
    verbs = verbs[keep_mask]
    nouns = pairs.base[old.pair]

    noun_vectors, verb_vectors = _embed_words(space, np.concatenate([nouns, verbs])).reshape(
        2, len(verbs), space.context_vectors.matrix.shape[1]
    )
    loss = safe_divide(frequencies.by_period.sum_range(old.pair, *old.earlier), words.count_words(*old.earlier))
    loss -= safe_divide(
        frequencies.by_period.sum_range(old.pair, old.change_index, end), words.count_words(old.change_index, end)
    )
    earlier_rate = words.compute_rates(verbs, *old.earlier)
    later_rate = words.compute_rates(verbs, old.change_index, end)
    rate_ratio = safe_divide(later_rate, earlier_rate + loss.clip(0))
    spellings = words.vocabulary.get_words(nouns)
    stem_lengths = (overlaps[keep_mask] * spellings.str.len_chars().to_numpy()).round().astype(np.int64)
    suffix_shares = _compute_suffix_shares(space, spellings.str.slice(pl.Series(stem_lengths)))
    features = {
        "context_cosine": np.einsum(
            "ij,ij->i", embed_pairs(space.usage, old.pair, space.context_vectors), verb_vectors
        ),
        "word_cosine": np.einsum("ij,ij->i", noun_vectors, verb_vectors),
        # A verb stands for the main support verb of its noun, and not for one of many.
        "log_pair_share": np.log(frequencies.compute_shares(old.pair, *old.earlier).clip(0.01, 0.5)),
        "log_verb_frequency": np.log(words.by_class[verbs, TagClass.VERB]),
        "stem_length": stem_lengths.clip(max=MAX_COUNTED_STEM_LENGTH),
        "noun_share": compute_tag_shares(words, nouns, {TagClass.NOUN}),
        "verb_decline": np.where(later_rate > 0, np.log(rate_ratio.clip(1e-3, 0.5) / 0.5), 0),
        "suffix_rarity": np.log(suffix_shares / COMMON_SUFFIX_SHARE).clip(max=0),
    }
    gain = later_rate - earlier_rate
    features["share_taken"] = safe_divide(gain, loss).clip(0, 1)
    features["has_gained"] = (later_rate >= MIN_GROWTH_RATIO * earlier_rate) & (gain >= MIN_SHARE_TAKEN * loss) | (
        later_rate == 0
    )
    return Candidates(old, verbs, features | _compare_voices(space, old.pair, verbs)).select(
        (loss > 0) & ~_find_non_words(space, verbs)
    )


def _find_non_words(space: SearchSpace, verbs: IntArray) -> BoolArray:
    """Find the lemmas that a lemmatizer invented for the forms of a noun or adjective (vida → vidar)."""
    words = space.frequencies.words
    forms = space.frequencies.forms["collocate"]
    rows = np.flatnonzero(np.isin(forms.lemma, verbs))
    form_verbs = forms.lemma[rows]
    nominal_counts = words.by_class[forms.form[rows]][:, [TagClass.NOUN, TagClass.ADJECTIVE]].sum(axis=1)
    is_nominal = nominal_counts > forms.by_period.row_sums[rows]
    verbal_form_counts = np.bincount(form_verbs, ~is_nominal, len(words.vocabulary))[verbs]
    has_nominal_form = np.bincount(form_verbs, is_nominal, len(words.vocabulary))[verbs] > 0
    return has_nominal_form & (verbal_form_counts < MIN_VERBAL_FORM_COUNT)


def find_verbs(words: WordFrequencies) -> IntArray:
    """Return the words that are mostly tagged as verbs."""
    verbs = np.flatnonzero(words.by_class[:, TagClass.VERB])
    return verbs[compute_tag_shares(words, verbs, {TagClass.VERB}) > 0.5]


def find_derived_verbs(words: WordFrequencies, nouns: Array) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the index into `nouns`, the id and the shared fraction of each verb on the same stem.

    A stem is a verb without its ending, whose length is estimated from the corpus's verbs.
    """
    verbs = find_verbs(words)
    spellings = strip_accents(words.vocabulary.get_words(verbs)).to_list()
    ending_length = _estimate_ending_length(spellings, words.by_class[verbs, TagClass.VERB])
    stems = sorted(
        (verb[: len(verb) - ending_length], index) for index, verb in enumerate(spellings) if " " not in verb
    )
    distinct_nouns, inverse = factorize_ids(nouns)
    matches = []
    for noun_index, noun in enumerate(strip_accents(words.vocabulary.get_words(distinct_nouns))):
        # The noun is the stem plus a suffix, or the stem is nearly the whole noun plus one letter.
        for length in range(max(MIN_STEM_LENGTH, len(noun) - MAX_SUFFIX_LENGTH, len(noun) // 2), len(noun) + 1):
            prefix = noun[:length]
            may_be_longer = length >= max(len(noun) - 1, MIN_STEM_LENGTH + 1)
            for position in range(bisect_left(stems, (prefix, 0)), len(stems)):
                stem, verb_index = stems[position]
                if not stem.startswith(prefix) or (len(stem) > length and not may_be_longer):
                    break
                if len(stem) <= length + 1:
                    matches.append((noun_index, verbs[verb_index], length / max(len(noun), len(stem))))
    noun_indices, derived_verbs, overlaps = np.array(matches).reshape(-1, 3).T
    rows, match_index = join_sorted(noun_indices, inverse)
    return rows, derived_verbs[match_index].astype(np.int64), overlaps[match_index]


def _estimate_ending_length(verbs: Sequence[str], frequency: Array) -> int:
    """Return the greatest length, up to three letters, at which a few endings cover most of the common verbs."""
    common_verbs = [verbs[index] for index in np.argsort(-frequency, kind="stable")[: (len(verbs) + 1) // 2].tolist()]
    for length in (3, 2, 1):
        endings = Counter(verb[-length:] for verb in common_verbs).most_common(
            min(MAX_ENDING_COUNT, 1 + len(common_verbs) // 3)
        )
        if sum(count for _, count in endings) >= MIN_ENDING_COVERAGE * len(common_verbs):
            return length
    return 0


def _embed_words(space: SearchSpace, word_ids: Array) -> Float32Array:
    """Embed each word by its heads and dependents in any slot, so that a noun and a verb can be compared."""
    words = space.frequencies.words
    distinct_words, inverse = factorize_ids(word_ids)
    bags = words.contexts.count_neighbors(distinct_words, len(words.vocabulary))
    return embed_bags(bags.get_cell_rows(), bags.columns, bags.counts, bags.row_count, words, space.context_vectors)[
        inverse
    ]


def _compute_suffix_shares(space: SearchSpace, suffixes: pl.Series) -> FloatArray:
    """Return the share of the bases that end with each suffix. An ending that no other noun has is no suffix."""
    bases = space.frequencies.words.vocabulary.get_words(space.bases.words)
    lengths = {0, *suffixes.str.len_chars()}
    endings = pl.concat(bases.filter(bases.str.len_chars() >= length).str.tail(length) for length in lengths)
    counts = Counter(endings.filter(endings.is_in(suffixes.implode())))
    return np.array([counts[suffix] for suffix in suffixes], float) / max(len(bases), 1)


def _compare_voices(space: SearchSpace, pairs: IntArray, verbs: IntArray) -> dict[str, BoolArray]:
    """Return signs of whether the verb keeps the subject: to give advice is to advise, but to take advice is not.

    The subject of a verb that takes clauses has the state (to fear that) and does not cause it (to frighten).
    """
    functions = space.functions
    words = space.frequencies.words
    assert words.observations.details
    clause_counts = (
        words.contexts.count_dependents(verbs, "ccomp", "xcomp") * 2**words.observations.details.context_level
    )
    takes_clauses = clause_counts >= MIN_CLAUSE_SHARE * words.by_class[verbs, TagClass.VERB]
    causes_felt_state = functions.causes_state(pairs) & takes_clauses
    is_action = functions.has_function(pairs, ACT, CAUSE)
    is_state = functions.has_function(pairs, STATE) & ~is_action
    return {
        "causes_felt_state": causes_felt_state,
        "acts": is_action & ~causes_felt_state,
        "has_felt_state": is_state & takes_clauses,
        "has_caused_state": is_state & ~takes_clauses,
        "other_function": ~is_action & ~is_state & functions.priors.masks.any(),
    }
