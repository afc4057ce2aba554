"""Find the modern candidates of historical forms, and learn the channel from them by EM."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from collodrift._arrays import Array, FloatArray, Int32Array, IntArray, make_slices
from collodrift._parallel import map_parallel
from collodrift.normalization._edit_search import align_words, search_trie
from collodrift.normalization.alphabet import Alphabet, EncodedWords
from collodrift.normalization.channel import SPLIT_EDIT, Alignments, Channel
from collodrift.normalization.languages import Language
from collodrift.normalization.lexicon import MIN_FUNCTION_WORD_PROBABILITY, Lexicon

BEAM = 4.0  # nats below the best candidate
KEEP_MARGIN = 2.0  # nats below the form itself, which the habits of a text or the context may make up
CANDIDATE_COUNT = 4
MAX_CHANNEL_COST = 15.0
MAX_VISIT_COUNT = 5_000
QUERIES_PER_TASK = 1000
MAX_ITERATION_COUNT = 6
MIN_CHANGE_SHARE = 0.01  # EM stops when an iteration moves less than this share of the posterior mass
TRAINING_WEIGHT = 2.0  # of a training form, relative to a form of the corpus
MIN_LENGTH_RATIO = 0.7  # a shorter training form is an abbreviation, which teaches no edits
# The channel probability is raised to a power, so that only regular edits change a dictionary word or a frequent form.
LISTED_EXPONENT = 2.0
UNLISTED_EXPONENT = 1.1
EXPONENT_PER_LOG_COUNT = 0.05
FUNCTION_PAIR_FACTOR = 20.0  # how much more often two function words are written together than other words
NAME_FACTOR = 30.0  # of the probability that a form is an unknown word, if it is always capitalized


@dataclass(frozen=True)
class Forms:
    """Distinct historical word forms in lower case."""

    strings: pl.Series
    encoded: EncodedWords
    is_name: Array
    channel_exponents: FloatArray
    keep_probabilities: FloatArray  # the prior of each form as a modern word

    @classmethod
    def from_strings(
        cls, strings: pl.Series, counts: IntArray, is_name: Array, lexicon: Lexicon, alphabet: Alphabet
    ) -> Self:
        encoded = alphabet.encode(strings)
        unknown_probabilities = lexicon.compute_unknown_probabilities(encoded) * np.where(is_name, NAME_FACTOR, 1)
        entries = lexicon.look_up(strings)
        exponents = np.where(entries["is_listed"].to_numpy(), LISTED_EXPONENT, UNLISTED_EXPONENT)
        exponents = exponents + EXPONENT_PER_LOG_COUNT * np.log(np.maximum(counts, 1))
        return cls(strings, encoded, is_name, exponents, entries["probability"].to_numpy() + unknown_probabilities)


class Matches(NamedTuple):
    """The output of the trie search, with a row for each candidate."""

    form_indices: IntArray
    words: Int32Array
    second_words: Int32Array  # -1 for a candidate of one word
    priors: FloatArray
    channel_probabilities: FloatArray
    edits: Int32Array
    positions: Int32Array

    def get_strings(self, lexicon: Lexicon, language: Language) -> pl.Series:
        """Return the modern spelling of each candidate."""
        strings = pl.concat([lexicon.entries["word"], lexicon.clitics])
        rows = np.flatnonzero(self.second_words >= 0)
        is_split = (self.edits[rows] == SPLIT_EDIT).any(1)
        parts = zip(strings.gather(self.words[rows]), strings.gather(self.second_words[rows]), is_split, strict=True)
        compounds = [
            f"{first} {second}" if has_space else language.attach_clitic(first, second)
            for first, second, has_space in parts
        ]
        return strings.gather(self.words).scatter(rows, pl.Series(compounds, dtype=pl.String))


def search_candidates(forms: Forms, form_indices: IntArray, lexicon: Lexicon, channel: Channel) -> Matches:
    """Search the lexicon for the given forms. A form's own entry is not among its matches."""
    form_indices = form_indices[forms.encoded.is_searchable()[form_indices]]
    starts = forms.encoded.starts[form_indices]
    max_channel_costs = (MAX_CHANNEL_COST / forms.channel_exponents[form_indices]).astype(np.float32)
    bounds = (KEEP_MARGIN - np.log(forms.keep_probabilities[form_indices])).astype(np.float32)
    costs = channel.costs

    def search_slice(rows: slice) -> tuple[Array, ...]:
        words, *details = search_trie(
            lexicon.trie,
            costs,
            forms.encoded.symbols,
            starts[rows],
            bounds[rows],
            max_channel_costs[rows],
            BEAM,
            CANDIDATE_COUNT,
            MAX_VISIT_COUNT,
        )
        words[:, 0] = form_indices[rows][words[:, 0]]
        return words, *details

    outputs = map_parallel(search_slice, make_slices(len(starts), QUERIES_PER_TASK) or [slice(0)])
    indices, channel_costs, edits, positions = map(np.concatenate, zip(*outputs, strict=True))
    match_forms, words, second_words = indices.T
    second_costs = np.where(second_words >= 0, lexicon.costs[second_words], 0)
    priors = np.exp(-lexicon.costs[words] - second_costs, dtype=float)
    is_function_pair = (edits == SPLIT_EDIT).any(1) & (second_costs < -np.log(MIN_FUNCTION_WORD_PROBABILITY))
    priors[is_function_pair] *= FUNCTION_PAIR_FACTOR
    channel_probabilities = np.exp(-channel_costs * forms.channel_exponents[match_forms])
    columns = (match_forms, words, second_words, priors, channel_probabilities, edits, positions)
    is_own_entry = (edits[:, 0] < 0) & (second_words < 0)
    return Matches._make(column[~is_own_entry] for column in columns)


def learn_channel(
    forms: Forms,
    sample_indices: IntArray,
    pairs: pl.DataFrame,
    lexicon: Lexicon,
    alphabet: Alphabet,
    language: Language,
) -> Channel:
    """Run EM on a sample of the forms, together with the training `pairs` (`historical`, `modern` and `count`)."""
    encoded = alphabet.encode([*pairs["historical"], *pairs["modern"]])
    is_searchable = encoded.is_searchable().reshape(2, -1).all(0)
    historical_lengths, modern_lengths = encoded.lengths.reshape(2, -1)
    is_abbreviation = historical_lengths < MIN_LENGTH_RATIO * (modern_lengths - 1)
    pair_rows = np.flatnonzero(is_searchable & ~is_abbreviation)
    historical = encoded.select(pair_rows)
    modern = encoded.select(len(pairs) + pair_rows)
    totals = pairs.select(pl.col("count").sum().over("historical")).to_series().to_numpy()
    pair_weights = (TRAINING_WEIGHT * pairs["count"].to_numpy() / totals)[pair_rows]

    # A form that the training pairs cover is learnt from them alone.
    is_covered = forms.strings.is_in(pairs["historical"].implode()).to_numpy()
    sample_indices = sample_indices[~is_covered[sample_indices]]
    samples = [(forms.encoded.select(sample_indices), np.ones(len(sample_indices))), (historical, pair_weights)]
    channel = Channel.from_seeds(alphabet, language.edits)
    previous_keep_posteriors = np.ones(len(forms.strings))
    for _ in range(MAX_ITERATION_COUNT):
        matches = search_candidates(forms, sample_indices, lexicon, channel)
        scores = matches.priors * matches.channel_probabilities
        totals = forms.keep_probabilities + np.bincount(matches.form_indices, scores, len(forms.strings))
        weights = scores / totals[matches.form_indices]
        _, pair_edits, pair_positions = align_words(channel.costs, encoded.symbols, historical.starts, modern.starts)
        paths = [
            Alignments(forms.encoded.select(matches.form_indices), matches.edits, matches.positions, weights),
            Alignments(historical, pair_edits, pair_positions, pair_weights),
        ]
        channel = channel.reestimate(samples, paths)
        keep_posteriors = forms.keep_probabilities / totals
        if np.abs(keep_posteriors - previous_keep_posteriors).sum() < MIN_CHANGE_SHARE * len(sample_indices):
            break
        previous_keep_posteriors = keep_posteriors
    return channel
