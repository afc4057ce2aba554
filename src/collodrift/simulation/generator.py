"""Sample texts of unequal size from a synthetic language, with author and topic effects and with parser errors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, FloatArray, IntArray, make_slices
from collodrift.simulation.config import SimulationConfig
from collodrift.simulation.language import FIELD_COUNT, SyntheticLanguage

FILE_HEADER = "# generator = collodrift simulate\n"
FIRST_YEAR = 1400
PERIOD_WIDTH = 100
BATCH_SENTENCE_COUNT = 50_000
SAME_AUTHOR_PROBABILITY = 0.2
AUTHOR_GAMMA_SHAPE = 4
TOPIC_GAMMA_SHAPE = 1.5
SUBJECT_PROBABILITY = 0.5
COMPLEMENT_PROBABILITY = 0.35
ADJECTIVE_PROBABILITY = 0.35
LABEL_ERROR_SHARE = 0.7  # of the parser errors, which swap subject and object; the rest give the verb a wrong lemma

FUNCTION_WORDS = (None, "le", "el", "de", ".")
NO_WORD, DATIVE_WORD, ARTICLE_WORD, PREPOSITION_WORD, PUNCTUATION_WORD = range(len(FUNCTION_WORDS))

# Every sentence fills some of these slots, in this order. The lists below are indexed by slot.
SLOT_COUNT = 9
SUBJECT, DATIVE, VERB, ARTICLE, OBJECT, ADJECTIVE, PREPOSITION, COMPLEMENT, PUNCTUATION = range(SLOT_COUNT)
ROOT = -1
HEAD_SLOTS = (VERB, VERB, ROOT, OBJECT, VERB, OBJECT, COMPLEMENT, OBJECT, VERB)
TAGS = ("NOUN", "PRON", "VERB", "DET", "NOUN", "ADJ", "ADP", "NOUN", "PUNCT")
LABELS = ("nsubj", "iobj", "root", "det", "obj", "amod", "case", "nmod", "punct", "obl")
SINGULAR = "Number=Sing"
FEATURES = (
    SINGULAR,
    "Case=Dat",
    f"{SINGULAR}|Person=3",
    "Definite=Def",
    SINGULAR,
    "_",
    "_",
    SINGULAR,
    "_",
    "Number=Plur",
)
OBLIQUE_LABEL = LABELS.index("obl")
PLURAL_FEATURES = FEATURES.index("Number=Plur")


class _SentenceBatch(NamedTuple):
    """Arrays of shape (sentence_count, SLOT_COUNT)."""

    word_ids: IntArray
    head_slots: IntArray
    label_ids: IntArray
    feature_ids: IntArray


def make_period_names(period_count: int) -> list[str]:
    """Return names such as "1400-1499"."""
    start_years = range(FIRST_YEAR, FIRST_YEAR + PERIOD_WIDTH * period_count, PERIOD_WIDTH)
    return [f"{year}-{year + PERIOD_WIDTH - 1}" for year in start_years]


class CorpusGenerator:
    """Generates CoNLL-U text from a language."""

    def __init__(self, language: SyntheticLanguage, config: SimulationConfig) -> None:
        self._config = config
        self._rng = language.rng
        id_by_word = {word: word_id for word_id, word in enumerate(FUNCTION_WORDS)}

        def intern_words(words: Iterable[str | None]) -> IntArray:
            return np.array([id_by_word.setdefault(word, len(id_by_word)) for word in words])

        pairs = language.pairs
        self._noun_ids = intern_words(pair.noun for pair in pairs)
        self._verb_ids = intern_words(pair.verb for pair in pairs)
        self._context_ids = np.array(list(map(intern_words, language.context_sets)))
        self._adjective_ids = np.array(list(map(intern_words, language.adjectives_by_field)))
        self._vocabulary = pl.Series(list(id_by_word))
        self._weights = np.array([pair.weights for pair in pairs])
        self._topics = np.array([pair.topic for pair in pairs])
        self._context_sets = np.array([pair.context_set for pair in pairs])
        self._feature_probabilities = np.array([pair.feature_probabilities for pair in pairs])

    def iter_chunks(self) -> Iterator[str]:
        """Yield the corpus in consecutive chunks."""
        rng = self._rng
        period_names = make_period_names(self._config.periods)
        periods, sentence_counts = self._sample_text_sizes()
        yield FILE_HEADER
        author_number = 0
        for index, (period, sentence_count) in enumerate(zip(periods, sentence_counts, strict=True)):
            if index == 0 or period != periods[index - 1] or rng.random() > SAME_AUTHOR_PROBABILITY:
                author_number += 1
                author_effects = rng.gamma(AUTHOR_GAMMA_SHAPE, 1 / AUTHOR_GAMMA_SHAPE, len(self._weights))
            weights = self._weights[:, period] * author_effects * self._sample_topic_effects()
            year = FIRST_YEAR + PERIOD_WIDTH * period + rng.integers(PERIOD_WIDTH)
            yield f"# newdoc id = text-{index + 1}\n# period = {period_names[period]}\n"
            yield f"# year = {year}\n# author = Author {author_number}\n"
            for block in make_slices(sentence_count, BATCH_SENTENCE_COUNT):
                pair_indices = rng.choice(len(weights), block.stop - block.start, p=weights / weights.sum())
                batch = self._sample_sentences(pair_indices)
                self._add_parser_errors(batch, pair_indices)
                yield self._format_sentences(batch)

    def _sample_text_sizes(self) -> tuple[IntArray, IntArray]:
        """Return the period and the sentence count of each text. Early periods have fewer and shorter texts."""
        rng = self._rng
        period_count = self._config.periods
        text_count = max(self._config.texts, period_count)
        period_weights = np.linspace(1, 2, period_count) * rng.lognormal(0, 0.2, period_count)
        texts_per_period = 1 + rng.multinomial(text_count - period_count, period_weights / period_weights.sum())
        periods = np.repeat(np.arange(period_count), texts_per_period)
        text_weights = rng.lognormal(0, 0.6, text_count) * period_weights[periods]
        remaining_count = max(self._config.sentences - text_count, 0)
        return periods, 1 + rng.multinomial(remaining_count, text_weights / text_weights.sum())

    def _sample_topic_effects(self) -> FloatArray:
        """Return one text's factor for each pair: the product of a factor for its field and one for its noun."""
        field_effects = self._rng.gamma(TOPIC_GAMMA_SHAPE, 1, FIELD_COUNT)
        noun_effects = self._rng.gamma(TOPIC_GAMMA_SHAPE, 1, self._topics.max() + 1)
        return field_effects[self._topics % FIELD_COUNT] * noun_effects[self._topics]

    def _sample_sentences(self, pair_indices: IntArray) -> _SentenceBatch:
        size = len(pair_indices)
        has_dative, has_article, is_plural = self._rng.random((3, size)) < self._feature_probabilities[pair_indices].T
        has_object = self._noun_ids[pair_indices] != NO_WORD
        context_ids = self._context_ids[self._context_sets[pair_indices]]
        adjective_ids = self._adjective_ids[self._topics[pair_indices] % FIELD_COUNT]

        word_ids = np.full((size, SLOT_COUNT), NO_WORD, np.int64)
        word_ids[:, VERB] = self._verb_ids[pair_indices]
        word_ids[:, OBJECT] = self._noun_ids[pair_indices]
        word_ids[:, SUBJECT] = self._sample_optional_words(context_ids, SUBJECT_PROBABILITY)
        word_ids[:, COMPLEMENT] = self._sample_optional_words(context_ids[:, ::-1], COMPLEMENT_PROBABILITY)
        word_ids[:, ADJECTIVE] = self._sample_optional_words(adjective_ids, ADJECTIVE_PROBABILITY)
        word_ids[~has_object, ADJECTIVE] = NO_WORD
        word_ids[has_dative, DATIVE] = DATIVE_WORD
        word_ids[has_article & has_object, ARTICLE] = ARTICLE_WORD
        word_ids[word_ids[:, COMPLEMENT] != NO_WORD, PREPOSITION] = PREPOSITION_WORD
        word_ids[:, PUNCTUATION] = PUNCTUATION_WORD

        slots = np.tile(np.arange(SLOT_COUNT), (size, 1))
        batch = _SentenceBatch(word_ids, np.tile(HEAD_SLOTS, (size, 1)), slots, slots.copy())
        batch.feature_ids[is_plural, OBJECT] = PLURAL_FEATURES
        batch.head_slots[~has_object, COMPLEMENT] = VERB
        batch.label_ids[~has_object, COMPLEMENT] = OBLIQUE_LABEL
        return batch

    def _sample_optional_words(self, choices: IntArray, probability: float) -> IntArray:
        """With the given probability, draw a word from each row of `choices`. Lower columns are more likely."""
        size, choice_count = choices.shape
        columns = (choice_count * self._rng.random(size) ** 2).astype(int)
        return np.where(self._rng.random(size) < probability, choices[np.arange(size), columns], NO_WORD)

    def _add_parser_errors(self, batch: _SentenceBatch, pair_indices: IntArray) -> None:
        """Modify `batch` in place."""
        draws = self._rng.random(len(pair_indices)) / max(self._config.noise, 1e-12)  # an error is a draw below 1
        has_label_error = draws < LABEL_ERROR_SHARE
        batch.label_ids[has_label_error, SUBJECT] = OBJECT
        batch.label_ids[has_label_error, OBJECT] = SUBJECT
        has_lemma_error: BoolArray = ~has_label_error & (draws < 1)
        wrong_pairs = self._rng.choice(pair_indices, np.count_nonzero(has_lemma_error))
        batch.word_ids[has_lemma_error, VERB] = self._verb_ids[wrong_pairs]

    def _format_sentences(self, batch: _SentenceBatch) -> str:
        is_filled = batch.word_ids != NO_WORD
        word_numbers = np.pad(is_filled.cumsum(axis=1), ((0, 0), (0, 1)))  # the added column is the number of ROOT
        sentences, slots = np.nonzero(is_filled)
        words = self._vocabulary.gather(batch.word_ids[is_filled])
        columns = {
            "id": word_numbers[sentences, slots],
            "form": words,
            "lemma": words,
            "upos": pl.Series(TAGS).gather(slots),
            "xpos": "_",
            "feats": pl.Series(FEATURES).gather(batch.feature_ids[is_filled]),
            "head": word_numbers[sentences, batch.head_slots[is_filled]],
            "deprel": pl.Series(LABELS).gather(batch.label_ids[is_filled]),
            "deps": "_",
            "misc": pl.Series(["_", "_\n"]).gather((slots == PUNCTUATION).astype(np.uint8)),  # adds the blank line
        }
        return pl.DataFrame(columns).write_csv(separator="\t", include_header=False, quote_style="never")
