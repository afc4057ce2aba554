"""The prior of the noisy channel: the probability of each modern word, and of a word that no list has."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from collodrift._arrays import Float32Array, FloatArray
from collodrift._options import format_option
from collodrift.exceptions import OptionError
from collodrift.normalization._edit_search import MAY_PRECEDE_CLITIC, MAY_PRECEDE_WORD, SYMBOL_COUNT, Trie
from collodrift.normalization.alphabet import Alphabet, EncodedWords
from collodrift.normalization.languages import INFINITIVE_PATTERNS, Language
from collodrift.normalization.resources import load_frequencies, load_lemma_dictionary

WORD_PATTERN = r"^[\p{L}\p{M}]+(?:[-' ][\p{L}\p{M}]+)*$"
LEXICON_SYMBOL_COUNT = 72  # the other symbols are left for the characters of the historical texts
UNLISTED_WEIGHT = 0.2  # of the frequency of a word that the dictionary lacks, which may be a misspelling or foreign
LISTED_PROBABILITY = 3e-8  # added for each dictionary word
PARADIGM_WEIGHT = 1e-3  # of a lemma's frequency, added for each of its forms
MAX_PARADIGM_PROBABILITY = 1e-6
UNKNOWN_WORD_PROBABILITY = 0.02
TRAINING_PSEUDO_COUNT = 20_000  # the number of training tokens that weigh as much as the built-in frequencies
MIN_FUNCTION_WORD_PROBABILITY = 1e-3
CLITIC_PROBABILITY = 0.01
MIN_SEED_WORD_PROBABILITY = 1e-4
PHRASE_FACTOR = 10.0  # how much more often the words of a seed phrase are adjacent than by chance
CHARACTER_SAMPLE_SIZE = 100_000


@dataclass(frozen=True)
class Lexicon:
    """Modern words in lower case, indexed by a trie."""

    entries: pl.DataFrame  # `word`, `probability` and `is_listed`, in the order of the trie
    clitics: pl.Series  # their indices in the trie follow those of the entries
    costs: Float32Array  # of the entries and the clitics
    alphabet: Alphabet
    trie: Trie
    trigram_costs: Float32Array

    def look_up(self, words: pl.Series) -> pl.DataFrame:
        """Return the `probability` and `is_listed` of each word, which are 0 and False if it has no entry."""
        matches = words.to_frame("word").join(self.entries, "word", "left", maintain_order="left")
        return matches.with_columns(pl.col("probability").fill_null(0.0), pl.col("is_listed").fill_null(False))

    def estimate_phrases(self, phrases: pl.Series) -> pl.Series:
        """Return the probability of each word or sequence of words that is known to be modern."""
        words = phrases.str.split(" ").to_frame("word").with_row_index().explode("word")
        probabilities = self.look_up(words["word"])["probability"].clip(MIN_SEED_WORD_PROBABILITY)
        return (
            words.with_columns(probabilities)
            .group_by("index")
            .agg(pl.col("probability").product() * PHRASE_FACTOR ** (pl.len() - 1))
            .sort("index")["probability"]
        )

    def compute_unknown_probabilities(self, words: EncodedWords) -> FloatArray:
        """Return the probability of each word under a character trigram model of the words that have no entry."""
        cumulative_costs = np.cumsum(self.trigram_costs[_get_trigram_keys(words)], dtype=np.float64)
        costs = cumulative_costs[words.starts + words.lengths] - cumulative_costs[words.starts - 1]
        return UNKNOWN_WORD_PROBABILITY * np.exp(-np.minimum(costs, 600))


def build_lexicon(language: Language, word_list: pl.Series | None, training_words: pl.Series | None) -> Lexicon:
    """Combine a dictionary, the built-in frequencies and the modern side of the training pairs.

    `word_list` replaces the built-in dictionary.
    """
    if word_list is None and training_words is None:
        return _build_default_lexicon(language)
    entries = _make_entries(language, word_list)
    if training_words is not None:
        entries = _add_training_words(entries, training_words)
    return _index_entries(entries, language)


@lru_cache(1)
def _build_default_lexicon(language: Language) -> Lexicon:
    return _index_entries(_make_entries(language, None), language)


@lru_cache(1)
def _load_dictionary_frame(code: str) -> pl.DataFrame:
    lemma_by_form = load_lemma_dictionary(code)
    forms = list(lemma_by_form)
    columns = {"word": forms, "lemma": list(map(lemma_by_form.get, forms))}
    frame = pl.DataFrame(columns, {"word": pl.String, "lemma": pl.String})
    return frame.select(pl.all().str.to_lowercase()).unique("word", keep="last", maintain_order=True)


def _make_entries(language: Language, word_list: pl.Series | None) -> pl.DataFrame:
    dictionary = _load_dictionary_frame(language.code)
    frequencies = load_frequencies(language.code)
    if word_list is not None:
        dictionary = word_list.unique(maintain_order=True).to_frame("word").join(dictionary, "word", "left")
    if dictionary.is_empty() and frequencies.is_empty():
        raise OptionError(
            f"there is no built-in word list for the language {language.code!r}; "
            f"give a list of modern word forms with {format_option('word_list')}"
        )
    listed_probability = LISTED_PROBABILITY if len(frequencies) else 1 / len(dictionary)
    dictionary = dictionary.with_columns(
        key=_fold_case(pl.col("word")), lemma_key=_fold_case(pl.col("lemma")), is_listed=True
    )
    frequencies = frequencies.rename({"word": "key"})
    entries = dictionary.join(frequencies, "key", "full", coalesce=True).join(
        frequencies.rename({"key": "lemma_key", "frequency": "lemma_frequency"}), "lemma_key", "left"
    )
    frequency = pl.col("frequency").fill_null(0.0)
    paradigm_probability = (PARADIGM_WEIGHT * pl.col("lemma_frequency").fill_null(0.0)).clip(
        0, MAX_PARADIGM_PROBABILITY
    )
    infinitive_pattern = INFINITIVE_PATTERNS.get(language.code)
    return entries.select(
        word=pl.coalesce("word", "key"),
        probability=pl.when("is_listed")
        .then(frequency + paradigm_probability + listed_probability)
        .otherwise(UNLISTED_WEIGHT * frequency),
        is_listed=pl.col("is_listed").fill_null(False),
        is_verb=pl.col("lemma").str.contains(infinitive_pattern).fill_null(False) if infinitive_pattern else False,
    )


def _fold_case(words: pl.Expr) -> pl.Expr:
    """Apply the differences between lower case and the case folding of wordfreq."""
    return words.str.replace_many({"ß": "ss", "ς": "σ"})


def _add_training_words(entries: pl.DataFrame, training_words: pl.Series) -> pl.DataFrame:
    counts = training_words.alias("word").value_counts()
    pseudo_count = pl.col("count").fill_null(0) + TRAINING_PSEUDO_COUNT * pl.col("probability").fill_null(0.0)
    return entries.join(counts, "word", "full", coalesce=True).select(
        "word",
        probability=pseudo_count / (len(training_words) + TRAINING_PSEUDO_COUNT),
        is_listed=pl.col("is_listed").fill_null(False) | pl.col("count").is_not_null(),
        is_verb=pl.col("is_verb").fill_null(False),
    )


def _index_entries(entries: pl.DataFrame, language: Language) -> Lexicon:
    entries = entries.filter(pl.col("word").str.contains(WORD_PATTERN))
    entries = entries.with_columns(key=pl.col("word").str.normalize("NFD")).sort("key", "word")
    entries = entries.filter(pl.col("key").ne_missing(pl.col("key").shift()))
    frequent_words = entries.top_k(CHARACTER_SAMPLE_SIZE, by=["probability", "key"])["key"].to_list()
    seed_sides = [side for rule in language.edits for side in (rule.historical, rule.modern)]
    alphabet = Alphabet().extend(seed_sides).extend(frequent_words, LEXICON_SYMBOL_COUNT)
    clitic_keys = {clitic.replace("-", ""): clitic for clitic in reversed(language.clitics)}
    encoded = alphabet.encode([*entries["key"].to_list(), *sorted(clitic_keys)])
    is_searchable = encoded.is_searchable()
    entries = entries.filter(is_searchable[: len(entries)])
    clitics = pl.Series([clitic_keys[key] for key in sorted(clitic_keys)], dtype=pl.String)
    clitics = clitics.filter(is_searchable[len(is_searchable) - len(clitics) :])
    encoded = encoded.select(is_searchable)

    probabilities = entries["probability"].to_numpy()
    clitic_probabilities = CLITIC_PROBABILITY * np.where(
        clitics.str.contains("^-?(me|te|se|nos|vos|os|lh?es?|l[oa]s?)$") & (clitics != "-os"), 1, 0.05
    )
    costs = -np.log(np.concatenate([probabilities, clitic_probabilities])).astype(np.float32)
    flags = np.zeros(len(costs), np.uint8)
    flags[: len(entries)] = MAY_PRECEDE_CLITIC * entries["is_verb"].to_numpy()
    flags[np.flatnonzero(probabilities >= MIN_FUNCTION_WORD_PROBABILITY)] |= MAY_PRECEDE_WORD
    trie = Trie(encoded.symbols, encoded.starts, costs, flags, len(clitics))
    trigram_costs = _estimate_trigram_costs(alphabet.encode(frequent_words))
    return Lexicon(entries.select("word", "probability", "is_listed"), clitics, costs, alphabet, trie, trigram_costs)


def _get_trigram_keys(words: EncodedWords) -> FloatArray:
    """Return the key of the trigram that ends at each offset. A trigram does not reach into the preceding word."""
    symbols = words.symbols.astype(np.int32)
    previous = np.roll(symbols, 1)
    return (np.where(previous, np.roll(symbols, 2), 0) * SYMBOL_COUNT + previous) * SYMBOL_COUNT + symbols


def _estimate_trigram_costs(words: EncodedWords) -> Float32Array:
    """Interpolate trigrams, bigrams and unigrams by Witten-Bell smoothing."""
    trigram_counts = np.bincount(_get_trigram_keys(words), minlength=SYMBOL_COUNT**3).reshape((SYMBOL_COUNT,) * 3)
    probabilities = np.full(SYMBOL_COUNT, 1 / SYMBOL_COUNT)
    for counts in (trigram_counts.sum((0, 1)), trigram_counts.sum(0), trigram_counts):
        weights = np.maximum(np.count_nonzero(counts, -1, keepdims=True), 1)
        probabilities = (counts + weights * probabilities) / (counts.sum(-1, keepdims=True) + weights)
    return -np.log(probabilities).astype(np.float32).ravel()
