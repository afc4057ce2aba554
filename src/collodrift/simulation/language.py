"""A synthetic language: nouns with Zipfian frequencies in semantic fields, their verbs, and each pair's syntax."""

from dataclasses import dataclass

import numpy as np

from collodrift._arrays import FloatArray

FIELD_COUNT = 30
NOUN_COUNT = 1500
SUPPORT_VERB_COUNT = 6
VERBS_PER_FIELD = 14
CROSS_FIELD_VERBS_PER_NOUN = 3
CONTEXT_SETS_PER_FIELD = 3
WORDS_PER_SET = 12
MIN_VERB_SHARE = 1e-3
SYLLABLES = [onset + vowel for onset in [*"bcdfglmnprstvz", "br", "tr", "ch", "pl"] for vowel in "aeiou"]
SUFFIXES = {"noun": ("o", "a", "e", "ón", "ura"), "verb": ("ar", "er", "ir"), "adjective": ("oso", "ico", "al")}


@dataclass
class Pair:
    """A verb with its object, or an intransitive verb if `noun` is None."""

    noun: str | None
    verb: str
    weights: FloatArray  # the unnormalized probability in each period
    topic: int  # the index of the original noun; it determines the pair's burstiness across texts
    context_set: int  # the index of its subjects and complements in `SyntheticLanguage.context_sets`
    feature_probabilities: FloatArray  # of a dative, an article and a plural


class SyntheticLanguage:
    """A random lexicon and its pairs. Nouns are in descending order of frequency; noun i is in field i % FIELD_COUNT.

    The order of the draws from `rng`, here and in the other modules of this package, defines the corpus of a seed.
    """

    def __init__(self, rng: np.random.Generator, period_count: int) -> None:
        self.rng = rng
        self.period_count = period_count
        self._stems: set[str] = set()
        self.nouns = self._create_words("noun", NOUN_COUNT)
        self.support_verbs = self._create_words("verb", SUPPORT_VERB_COUNT)
        self.verbs_by_field = [self._create_words("verb", VERBS_PER_FIELD) for _ in range(FIELD_COUNT)]
        self.adjectives_by_field = [self._create_words("adjective", WORDS_PER_SET) for _ in range(FIELD_COUNT)]
        self.context_sets = [
            self._create_words("noun", WORDS_PER_SET) for _ in range(CONTEXT_SETS_PER_FIELD * FIELD_COUNT)
        ]
        self._feature_probabilities = {
            verb: rng.beta([0.3, 1.5, 1], [1.2, 1, 2.5])
            for verbs in (self.support_verbs, *self.verbs_by_field)
            for verb in verbs
        }
        self.pairs = [pair for noun_index in range(NOUN_COUNT) for pair in self._create_pairs(noun_index)]

    def create_word(self, part_of_speech: str) -> str:
        """Create a word with a new stem."""
        stem = self._sample_stem()
        while stem in self._stems:
            stem = self._sample_stem()
        self._stems.add(stem)
        suffixes = SUFFIXES[part_of_speech]
        return stem + suffixes[self.rng.integers(len(suffixes))]

    def _create_words(self, part_of_speech: str, count: int) -> list[str]:
        return [self.create_word(part_of_speech) for _ in range(count)]

    def _sample_stem(self) -> str:
        syllable_indices = self.rng.integers(len(SYLLABLES), size=self.rng.integers(3, 5))
        return "".join(SYLLABLES[index] for index in syllable_indices)[:-1]

    def _create_pairs(self, noun_index: int) -> list[Pair]:
        """Combine a noun with the support verbs, the verbs of its field and a few verbs of random fields."""
        rng = self.rng
        field = noun_index % FIELD_COUNT
        cross_field_verbs = [
            self.verbs_by_field[rng.integers(FIELD_COUNT)][rng.integers(VERBS_PER_FIELD)]
            for _ in range(CROSS_FIELD_VERBS_PER_NOUN)
        ]
        verbs = list(dict.fromkeys([*self.support_verbs, *self.verbs_by_field[field], *cross_field_verbs]))
        ranks = np.concatenate([np.arange(SUPPORT_VERB_COUNT), np.arange(len(verbs) - SUPPORT_VERB_COUNT)])
        shares = rng.dirichlet(0.9 / (ranks + 1.5))
        context_sets = CONTEXT_SETS_PER_FIELD * field + rng.integers(CONTEXT_SETS_PER_FIELD, size=len(verbs))
        feature_offsets = rng.normal(0, 0.1, (len(verbs), 3))
        return [
            Pair(
                noun=self.nouns[noun_index],
                verb=verb,
                weights=np.full(self.period_count, share / (noun_index + 8)),
                topic=noun_index,
                context_set=int(context_set),
                feature_probabilities=(self._feature_probabilities[verb] + offsets).clip(0, 1),
            )
            for verb, share, context_set, offsets in zip(verbs, shares, context_sets, feature_offsets, strict=True)
            if share > MIN_VERB_SHARE
        ]
