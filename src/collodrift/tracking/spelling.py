"""Find the words that only changed their spelling or their lemma, and the changes that this explains."""

import numpy as np
import polars as pl

from collodrift._arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    argsort_rows,
    factorize,
    find_indices,
    find_run_starts,
    join_sorted,
    make_slices,
    pack_keys,
    safe_divide,
)
from collodrift._matrix import compute_starts
from collodrift._parallel import run_parallel
from collodrift.counting.forms import FormCounts
from collodrift.counting.vocabulary import Vocabulary
from collodrift.io.text import strip_accents
from collodrift.lexicon.thesaurus import are_antonyms
from collodrift.tracking._spelling import MAX_EDIT_COUNT, find_similar_words
from collodrift.tracking.change_points import ChangePoints, find_rate_changes
from collodrift.tracking.frequencies import PairFrequencies, WordFrequencies
from collodrift.tracking.models import compute_log_odds
from collodrift.tracking.similarity import WordSpace

MIN_FREQUENCY = 3
MAX_REMAINING_RATE = 0.2  # of an old spelling's earlier rate
MIN_EXPLAINED_SHARE = 0.5  # of a change, that the other spellings must make up for
MIN_STEM_LENGTH = 3
MAX_RELATIVE_DISTANCE = 0.4
BLOCK_SIZE = 512


def find_standard_pairs(
    frequencies: PairFrequencies, bases: WordSpace, collocates: WordSpace, function_masks: IntArray
) -> IntArray:
    """Return the id of each pair under the standard lemmas of its words, or -1 if that pair does not occur.

    Collocates with disjoint `function_masks` are different words however similar they look, as poner and tener are.
    """
    pairs = frequencies.pairs
    standard_base, standard_word = run_parallel(
        lambda: _find_standard_lemmas(frequencies, bases, pairs.base, pairs.collocate_word, "base"),
        lambda: _find_standard_lemmas(frequencies, collocates, pairs.collocate_word, pairs.base, "collocate"),
    )
    standard_masks = function_masks[standard_word]
    is_other_word = (function_masks > 0) & (standard_masks > 0) & (function_masks & standard_masks == 0)
    standard_word[is_other_word] = np.flatnonzero(is_other_word)
    has_preposition = pairs.collocate != pairs.collocate_word
    base = standard_base[pairs.base]
    collocate = np.where(has_preposition, pairs.collocate, standard_word[pairs.collocate_word])
    standard_pairs = np.arange(len(pairs))
    variants = np.flatnonzero((base != pairs.base) | (collocate != pairs.collocate))
    standard_pairs[variants] = pairs.find_pairs(base[variants], collocate[variants])
    return standard_pairs


def flag_respellings(
    frequencies: PairFrequencies, standard_pairs: IntArray, pairs: IntArray, change_points: ChangePoints
) -> BoolArray:
    """Find the pairs whose change their other spellings make up for."""
    variants = np.flatnonzero((standard_pairs >= 0) & (standard_pairs != np.arange(len(standard_pairs))))
    rows = np.flatnonzero(np.isin(standard_pairs[pairs], standard_pairs[variants]))
    standards, group_index = np.unique(standard_pairs[pairs[rows]], return_inverse=True)
    variants = variants[np.isin(standard_pairs[variants], standards)]
    members = np.concatenate([standards, variants])
    member_groups = np.concatenate([np.arange(len(standards)), np.searchsorted(standards, standard_pairs[variants])])
    order = argsort_rows(member_groups)
    row_index, member_index = join_sorted(member_groups[order], group_index)

    def compute_group_rates(start: IntArray, stop: IntArray) -> FloatArray:
        rates = frequencies.compute_rates(members[order][member_index], start[row_index], stop[row_index])
        return np.bincount(row_index, rates, len(rows))

    is_respelled = np.zeros(len(pairs), bool)
    end = np.full(len(pairs), frequencies.period_count)
    for step in (
        (np.zeros_like(end), change_points.change_index, change_points.fall_index),
        (*change_points.last_step, end),
    ):
        start, cut, stop = (bounds[rows] for bounds in step)
        earlier = frequencies.compute_rates(pairs[rows], start, cut)
        later = frequencies.compute_rates(pairs[rows], cut, stop)
        group_rate = np.where(later < earlier, compute_group_rates(cut, stop), compute_group_rates(start, cut))
        compensation = group_rate - np.minimum(earlier, later)  # on the side where the pair is rarer
        # An old spelling is no lost collocation while the pair continues at all.
        continues = (standard_pairs[pairs[rows]] != pairs[rows]) & (compensation > 0)
        is_compensated = (compensation >= MIN_EXPLAINED_SHARE * np.abs(later - earlier)) & (later != earlier)
        is_respelled[rows] |= continues | is_compensated
    return is_respelled


def _find_standard_lemmas(
    frequencies: PairFrequencies, space: WordSpace, lemmas: Array, partners: Array, role: str
) -> IntArray:
    """Map every word to the lemma that it stands for, which is usually itself. `lemmas` and `partners` are by pair."""
    vocabulary = frequencies.words.vocabulary
    standard = np.arange(len(vocabulary))
    old, new = _find_respelled_words(frequencies, space, lemmas, partners)
    standard[old] = new
    old, new = _find_mislemmatized_words(frequencies.forms[role])
    is_vanishing = _find_vanishing_words(frequencies.words, old)[0]
    standard[old[is_vanishing]] = new[is_vanishing]
    if role == "collocate" and frequencies.relation.is_verb_with_complement:
        # Some lemmatizers keep a clitic in the lemma of the verb: "dar él".
        phrases = space.words[vocabulary.get_words(space.words).str.contains(" ", literal=True).to_numpy()]
        verbs = vocabulary.find_ids(vocabulary.get_words(phrases).str.extract(r"^(\S+)"))
        standard[phrases] = np.where((verbs >= 0) & (space.frequency[verbs] > space.frequency[phrases]), verbs, phrases)
    elif role == "collocate" and frequencies.relation.is_base_head:
        old, new = _find_shortened_modifiers(space, vocabulary)
        standard[old] = new
    return standard[standard]


def _find_shortened_modifiers(space: WordSpace, vocabulary: Vocabulary) -> tuple[IntArray, IntArray]:
    """Find the modifiers that have two lemmas, one of them shortened (gran, grande). Returns the rarer one first."""
    word_ids = np.flatnonzero(space.frequency >= MIN_FREQUENCY)
    spellings = vocabulary.get_words(word_ids)
    stems = pl.concat(spellings.str.head(-length) for length in range(1, MAX_EDIT_COUNT + 1))
    long_words = np.tile(word_ids, MAX_EDIT_COUNT)
    short_words = vocabulary.find_ids(stems)
    is_candidate = np.isin(short_words, word_ids) & (stems.str.len_chars() >= MIN_STEM_LENGTH).to_numpy()
    variants = np.stack([long_words, short_words])[:, is_candidate]
    variants = variants[:, space.vectors.compute_cosines(*variants) >= space.threshold]
    rarer, commoner = np.take_along_axis(variants, np.argsort(space.frequency[variants], axis=0, kind="stable"), axis=0)
    return rarer, commoner


def _find_vanishing_words(words: WordFrequencies, word_ids: Array) -> tuple[BoolArray, IntArray]:
    """Return whether each word nearly vanishes, and the period in which it does."""
    cut = find_rate_changes(words.by_period.to_dense(word_ids)[:, :-1], words.period_sizes)[0]
    return words.compute_rates(word_ids, cut, words.period_count) < MAX_REMAINING_RATE * words.compute_rates(
        word_ids, 0, cut
    ), cut


def _find_mislemmatized_words(forms: FormCounts) -> tuple[Array, Array]:
    """Return the lemmas most of whose tokens have forms that usually get one more frequent lemma, and that lemma."""
    frequency = np.bincount(forms.lemma, forms.by_period.row_sums)
    order = argsort_rows(forms.form + 1, forms.by_period.row_sums.max(initial=0) - forms.by_period.row_sums)
    lemma = forms.lemma[order]
    counts = forms.by_period.row_sums[order]
    starts = find_run_starts(forms.form[order])
    usual_lemma = np.repeat(lemma[starts], np.diff(starts, append=len(lemma)))
    lemma, usual_lemma, counts = (values[lemma != usual_lemma] for values in (lemma, usual_lemma, counts))
    first_rows, group_index = factorize(lemma, usual_lemma)
    old = lemma[first_rows]
    new = usual_lemma[first_rows]
    keep_mask = (2 * np.bincount(group_index, counts) > frequency[old]) & (frequency[new] > 2 * frequency[old])
    return old[keep_mask], new[keep_mask]


def _find_respelled_words(
    frequencies: PairFrequencies, space: WordSpace, lemmas: Array, partners: Array
) -> tuple[IntArray, IntArray]:
    """Return the words that vanish while a similarly spelled word with similar partners continues, and that word."""
    words = frequencies.words
    word_ids = np.flatnonzero(space.frequency >= MIN_FREQUENCY)
    is_vanishing, cuts = _find_vanishing_words(words, word_ids)
    spellings = strip_accents(words.vocabulary.get_words(word_ids))
    old_index, new_index, edit_counts = _find_similar_spellings(spellings, np.flatnonzero(is_vanishing))
    lengths = spellings.str.len_chars().to_numpy()
    distances = edit_counts / np.maximum(lengths[old_index], lengths[new_index])
    old = word_ids[old_index]
    new = word_ids[new_index]
    cut = cuts[old_index]
    end = words.period_count
    # If the old word had merely gone out of use, the similar word would not have taken over its frequency.
    old_rate = words.compute_rates(old, 0, cut)
    takes_over = words.compute_rates(new, cut, end) > MAX_REMAINING_RATE * (old_rate + words.compute_rates(new, 0, cut))
    rows = np.flatnonzero(takes_over)
    old, new, cut, distances, old_rate = (values[rows] for values in (old, new, cut, distances, old_rate))
    remaining_share = (words.by_period.sum_range(old, cut, end) + 1) / (old_rate * words.count_words(cut, end) + 1)
    endings = spellings.str.tail(1)
    features = {
        "relative_cosine": space.vectors.compute_cosines(old, new) / space.threshold,
        "partner_cosine": _compute_partner_cosines(old, new, lemmas, partners, frequencies.pairs.frequency),
        "extinction": np.log10(MAX_REMAINING_RATE / remaining_share).clip(0, 1.5),  # a replaced word lingers
        "differs_in_accents": distances == 0,
        "relative_distance": distances,
        "has_new_ending": (endings.gather(old_index[rows]) != endings.gather(new_index[rows])).to_numpy(),
    }
    log_odds = compute_log_odds("spelling", features)
    rows = np.flatnonzero(log_odds >= 0)
    old_words, new_words = (words.vocabulary.get_words(ids[rows]).to_list() for ids in (old, new))
    rows = rows[~np.array(are_antonyms(old_words, new_words), bool)]
    order = rows[np.lexsort((-log_odds[rows], old[rows]))]
    best = order[find_run_starts(old[order])]
    return old[best], new[best]


def _find_similar_spellings(spellings: pl.Series, queries: IntArray) -> IntArray:
    """Return the query, the match and the edit count of each combination of different words that are close enough."""
    letters = np.frombuffer(spellings.str.join("").item().encode("utf-32-le"), "<u4")
    starts = compute_starts(spellings.str.len_chars().to_numpy())
    return find_similar_words(letters, starts, queries, MAX_RELATIVE_DISTANCE).T


def _compute_partner_cosines(
    old: IntArray, new: IntArray, lemmas: Array, partners: Array, frequency: IntArray
) -> FloatArray:
    """Return the cosine between the partners of two words in the relation, weighted by their rarity."""
    first_pairs, cell_index = factorize(lemmas, partners)
    word = lemmas[first_pairs]
    partner = partners[first_pairs]
    rarity = np.log(len(np.union1d(old, new)) + 1 + len(word) / np.bincount(partner)[partner])
    weights = np.sqrt(np.bincount(cell_index, frequency)) * rarity
    norms = np.sqrt(np.bincount(word, weights**2))
    keys = pack_keys(word, partner)
    products = np.empty(len(old))
    for rows in make_slices(len(old), BLOCK_SIZE):
        row_index, old_cells = join_sorted(word, old[rows].astype(word.dtype))
        new_cells = find_indices(keys, pack_keys(new[rows][row_index], partner[old_cells]))
        cell_products = weights[old_cells] * weights[new_cells] * (new_cells >= 0)
        products[rows] = np.bincount(row_index, cell_products, rows.stop - rows.start)
    return safe_divide(products, norms[old] * norms[new])
