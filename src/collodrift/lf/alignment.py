"""Locate the base and the collocate in the surface form of a collocation, without using its label."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from collodrift.lexicon.catalog import is_verbal
from collodrift.lexicon.entries import Entry, Pair, normalize_text
from collodrift.lf.lemmas import lemmatize

MAX_LEMMA_WORDS = 4
MAX_SUFFIX_LENGTH = 4
MIN_PARTICLE_COUNT = 3  # the number of entries that establishes a word as a particle, like "off" in "kick off"
SIMILE_MARKERS = frozenset({"as", "like", "como", "comme"})  # these start a collocate, as in "blind as a bat"
DETERMINERS = {
    "en": "a an the this that these those another any some no every each my your his her its our their",
    "es": "el la los las un una unos unas este esta estos estas ese esa su sus",
    "pt": "o a os as um uma uns umas este esta estes estas esse essa seu sua seus suas",
    "fr": "le la les un une des ce cet cette ces son sa ses leur leurs",
}

# English forms that simplemma does not map to their verb, mostly because they are lemmas too.
AMBIGUOUS_VERB_FORMS = {
    "'s": "be", "bit": "bite", "bore": "bear", "bound": "bind", "broke": "break", "drunk": "drink", "felt": "feel",
    "gone": "go", "ground": "grind", "left": "leave", "rose": "rise", "rung": "ring", "shot": "shoot",
    "thought": "think", "won": "win", "wound": "wind",
}  # fmt: skip
# Endings of British lemmas and their American counterparts.
SPELLING_ENDINGS = {"our": "or", "ise": "ize", "yse": "yze", "ence": "ense", "tre": "ter", "mme": "m", "ll": "l"}
SPELLING_PATTERN = re.compile(rf"(?<=\w\w\w)({'|'.join(SPELLING_ENDINGS)})$")

# Log odds. Intervening words are usually determiners or prepositions, which follow a verb.
COLLOCATE_FIRST_LOG_ODDS = 1.5
DISTANT_COLLOCATE_FIRST_LOG_ODDS = 3.5
DETERMINER_LOG_ODDS = 7.0
SIMILE_LOG_ODDS = 10.0
KNOWN_PAIR_LOG_ODDS = 6.0
EXTRA_WORD_LOG_ODDS = 2.0
MAX_ROLE_LOG_ODDS = 2.5

ScoredLemma = tuple[float, str]


class Alignment(NamedTuple):
    """The lemmas of a collocation, and their word ranges in its surface form."""

    pair: Pair
    base: slice
    collocate: slice


class _RoleCounts:
    """The frequencies of a lexicon's bases, or of its collocates."""

    def __init__(self, lemmas: Sequence[str]) -> None:
        self.counts = Counter(lemmas)
        self._suffix_counts = Counter(lemma[-2:] for lemma in self.counts)
        self._suffix_total = self._suffix_counts.total() + 100

    def get_smoothed_count(self, lemma: str) -> float:
        """Return the count of `lemma`, plus a pseudocount of at most 1 that depends on its last two letters."""
        return self.counts[lemma] + min(1.0, 20 * (self._suffix_counts[lemma[-2:]] + 2) / self._suffix_total)


class Aligner:
    """Assign the two ends of a surface form to the base and the collocate, by the statistics of a lexicon."""

    def __init__(self, lexicon: Sequence[Entry], language: str) -> None:
        self._language = language
        self._pairs = {entry.pair for entry in lexicon}
        self._bases = _RoleCounts([entry.base for entry in lexicon])
        self._collocates = _RoleCounts([entry.collocate for entry in lexicon])
        self._determiners = set(DETERMINERS.get(language, "").split())
        self._simile_markers = SIMILE_MARKERS - self._determiners
        verb_phrases = [entry.collocate.split() for entry in lexicon if is_verbal(entry.lf)]
        particle_counts = Counter(words[1] for words in verb_phrases if len(words) == 2)
        self._particles = {word for word, count in particle_counts.items() if count >= MIN_PARTICLE_COUNT}
        verbs = {entry.collocate for entry in lexicon if is_verbal(entry.lf) is not False}
        self._modifiers = self._collocates.counts.keys() - verbs

    def align(self, collocation: str) -> Alignment:
        """Return the most probable alignment. A single word is both the base and the collocate."""
        words = normalize_text(collocation).split()
        if len(words) < 2:
            lemma = lemmatize("".join(words), self._language)
            return Alignment(Pair(lemma, lemma), slice(0, 1), slice(0, 1))
        _, alignment = max(self._iter_candidates(words), key=lambda candidate: candidate[0])
        return alignment

    def _iter_candidates(self, words: Sequence[str]) -> Iterator[tuple[float, Alignment]]:
        is_distant = len(words) > 2
        if is_distant and words[1] in self._determiners:
            prior = DETERMINER_LOG_ODDS
        elif is_distant and words[0] not in self._modifiers:
            prior = DISTANT_COLLOCATE_FIRST_LOG_ODDS
        else:
            prior = COLLOCATE_FIRST_LOG_ODDS
        for left_length, right_length in product(range(1, MAX_LEMMA_WORDS + 1), range(1, len(words))):
            if left_length + right_length > len(words):
                continue
            left = slice(0, left_length)
            right = slice(len(words) - right_length, len(words))
            for base_range, collocate_range, order_score in ((right, left, prior), (left, right, 0)):
                bases = self._score_lemmas(words[base_range], self._bases, self._collocates)
                follows_base = collocate_range.start == base_range.stop
                collocates = self._score_collocates(words[collocate_range], is_distant, follows_base=follows_base)
                for (base_score, base), (collocate_score, collocate) in product(bases, collocates):
                    pair = Pair(base, collocate)
                    pair_score = KNOWN_PAIR_LOG_ODDS if pair in self._pairs else 0
                    score = order_score + base_score + collocate_score + pair_score
                    yield score, Alignment(pair, base_range, collocate_range)

    def _score_collocates(self, words: Sequence[str], is_inflected: bool, *, follows_base: bool) -> list[ScoredLemma]:
        if len(words) == 2 and words[1] in self._particles:
            verbs = self._score_collocates(words[:1], True, follows_base=False)
            return [(score + EXTRA_WORD_LOG_ODDS, f"{verb} {words[1]}") for score, verb in verbs]
        if len(words) > 1 and follows_base and words[0] in self._simile_markers:
            return [(SIMILE_LOG_ODDS, " ".join(words))]
        return self._score_lemmas(words, self._collocates, self._bases, is_inflected=is_inflected)

    def _score_lemmas(
        self, words: Sequence[str], role: _RoleCounts, other_role: _RoleCounts, *, is_inflected: bool = False
    ) -> list[ScoredLemma]:
        """Return the possible lemmas of `words`, each with the log odds of `role` against `other_role`.

        An unknown word keeps its form unless `is_inflected`: next to a noun, "mistaken" is not a form of "mistake".
        """
        if len(words) > MAX_LEMMA_WORDS:
            return []
        word_variants = (dict.fromkeys((word, lemmatize(word, self._language))) for word in words)
        variants = list(map(" ".join, product(*word_variants)))
        lemmas = [variant for variant in variants if variant in role.counts]
        if not lemmas and len(words) == 1:
            known_stems = (stem for stem in _iter_stems(words[0]) if stem in role.counts)
            lemmas = [next(known_stems, variants[-1]) if is_inflected else variants[0]]
        other_count = max(map(other_role.get_smoothed_count, variants))
        scored_lemmas = []
        for lemma in lemmas:
            log_odds = max(math.log(role.get_smoothed_count(lemma) / other_count), -MAX_ROLE_LOG_ODDS)
            log_odds = min(log_odds, MAX_ROLE_LOG_ODDS + role.counts[lemma] / 1000)  # the count breaks ties
            scored_lemmas.append((log_odds + EXTRA_WORD_LOG_ODDS * (len(words) - 1), lemma))
        return scored_lemmas


def find_possible_entries(collocations: Sequence[str], lexicon: Sequence[Entry], language: str) -> list[set[Entry]]:
    """Return, for each surface form, the entries that contain its first and its last word in any inflection.

    The match favors recall, so that removing these entries from a lexicon prevents leakage into an evaluation.
    """

    def get_variants(words: Sequence[str]) -> set[str]:
        variants = {*words, *(lemmatize(word, language) for word in words)}
        if language != "en":
            return variants
        variants |= {AMBIGUOUS_VERB_FORMS.get(word, word) for word in words}
        variants |= {stem for word in words for stem in _list_participle_stems(word)}
        return set(map(_normalize_spelling, variants))

    entries_by_words = defaultdict(set)
    for entry in lexicon:
        for base, collocate in product(get_variants(entry.base.split()), get_variants(entry.collocate.split())):
            entries_by_words[frozenset((base, collocate))].add(entry)
    matches = []
    for collocation in collocations:
        words = normalize_text(collocation).split()
        keys = map(frozenset, product(get_variants(words[:1]), get_variants(words[-1:])))
        matches.append({entry for key in keys for entry in entries_by_words.get(key, ())})
    return matches


def _list_participle_stems(word: str) -> list[str]:
    """Return the possible stems of an English word in -ed or -ing, such as "cut" for "cutting"."""
    match = re.fullmatch(r"(\w{3,})(?:ed|ing)", word)
    return [match[1], f"{match[1]}e", re.sub(r"(\w)\1$", r"\1", match[1])] if match else []


def _normalize_spelling(word: str) -> str:
    return SPELLING_PATTERN.sub(lambda match: SPELLING_ENDINGS[match[0]], word)


def _iter_stems(word: str) -> Iterator[str]:
    for suffix_length in range(1, min(MAX_SUFFIX_LENGTH + 1, len(word) - 2)):
        yield word[:-suffix_length]
        yield word[:-suffix_length] + "e"
