"""Make lemmas countable: split clitics from verbs, and repair lemmas from a dictionary."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from collodrift.normalization.languages import ACUTE, INFINITIVE_PATTERNS, Language, remove_acute_accents

VERB_TAGS = ("VERB", "AUX")
REPAIRED_TAGS = (*VERB_TAGS, "NOUN", "ADJ")
SPANISH_PRONOUN = re.compile(r"[mts]e|[nv]?os|l[eoa]s?")
PORTUGUESE_MESOCLISIS = re.compile(r"(.+)-(ei|ás|á|emos|eis|ão|ias?|íamos|íeis|iam)")
NON_FINITE_ENDING = re.compile(r"(r|ndo)$")
# The endings of verb forms that share their stem with a form that the dictionary lists only as a noun.
SIBLING_ENDINGS = ("ar", "an", "am", "en", "em", "er", "ir", "as", "es", "ieron")
MAX_FORM_TO_LEMMA_RATIO = 300  # of the frequencies; a much rarer verb only shares the form by chance


class CliticVerb(NamedTuple):
    """A verb and the pronouns that are written as one word with it."""

    verb: str
    clitics: list[str]

    @property
    def is_finite(self) -> bool:
        return not NON_FINITE_ENDING.search(self.verb)


class Morphology:
    """Word analysis with a dictionary from forms to lemmas, and the frequencies of forms in lower case."""

    def __init__(self, language: Language, lemma_by_form: Mapping[str, str], frequencies: Mapping[str, float]) -> None:
        self._language = language
        self._lemma_by_form = lemma_by_form
        self._frequencies = frequencies
        self._infinitive_pattern = INFINITIVE_PATTERNS.get(language.code)
        self._clitics = tuple(sorted(language.clitics, key=len))

    def is_known(self, word: str) -> bool:
        """Return whether the dictionary has a word in any case."""
        return self._look_up(word) is not None

    def split_clitics(self, word: str) -> CliticVerb | None:
        """Analyze a Spanish or Portuguese verb with clitics, such as "díjole" or "dá-lo-ei"."""
        word = word.lower()
        if self._language.code == "pt" and "-" in word:
            return self._split_portuguese(word)
        if self._language.code == "es" and word.endswith(self._clitics):
            return self._split_spanish(word)
        return None

    def look_up_verb(self, word: str) -> str | None:
        """Return the lemma of a Spanish or Portuguese verb form, unless the dictionary leaves it in doubt."""
        form = word.lower()
        lemma = self._get_verb_lemma(form)
        is_plausible = lemma and MAX_FORM_TO_LEMMA_RATIO * self._get_frequency(lemma) >= self._get_frequency(form)
        return lemma if lemma and is_plausible and self._is_conjugated(lemma) else None

    def repair_lemma(self, word: str, tag: str, lemma: str, features: str) -> str:
        """Replace a model's lemma if it is not a word, is an inflected form, or includes a clitic."""
        if tag not in REPAIRED_TAGS:
            return lemma or word
        if " " in lemma and " " not in word:
            lemma = lemma.split()[0]
        lemma = lemma or word
        if tag in VERB_TAGS and self._infinitive_pattern:
            return self._repair_verb_lemma(word.lower(), lemma.lower())
        listed_lemma = self._look_up(word)
        if listed_lemma is None or (self._is_infinitive(listed_lemma) and not word.lower().startswith(listed_lemma)):
            return lemma
        is_inflected = (
            tag != "NOUN" or "Number=Plur" in features or word.lower() in (f"{listed_lemma}s", f"{listed_lemma}es")
        )
        is_unchanged = lemma.lower() == word.lower()
        return listed_lemma if not self.is_known(lemma) or (is_inflected and is_unchanged) else lemma

    def _look_up(self, word: str) -> str | None:
        get_lemma = self._lemma_by_form.get
        return get_lemma(word.lower()) or get_lemma(word) or get_lemma(word.capitalize())

    def _is_infinitive(self, word: str) -> bool:
        return self._infinitive_pattern is not None and re.search(self._infinitive_pattern, word) is not None

    def _get_frequency(self, word: str) -> float:
        return self._frequencies.get(word, 0.0)

    def _get_verb_lemma(self, form: str) -> str | None:
        lemma = self._lemma_by_form.get(form)
        return lemma if lemma and self._is_infinitive(lemma) else None

    def _is_conjugated(self, lemma: str) -> bool:
        """Tell a verb from a noun such as "mujer" by its first person plural."""
        return any(
            self._lemma_by_form.get(form) == lemma for form in (lemma[:-1] + "mos", lemma + "emos", lemma + "mos")
        )

    def _rank_verb(self, lemma: str) -> tuple[bool, float]:
        return self._is_conjugated(lemma), self._get_frequency(lemma)

    def _find_verb_lemma(self, form: str) -> str | None:
        """The dictionary has one lemma for a form, so that of a homograph comes from other forms of its stem."""
        if lemma := self.look_up_verb(form):
            return lemma
        if self._is_infinitive(form) and form in self._lemma_by_form and not self._get_verb_lemma(form):
            return form
        if participle := re.fullmatch(r"(.+(?:[aií]d|[tshc]))[oa]s?", form):
            stems = [participle[1], re.sub(r"[aií]d$", "", participle[1])]
        else:
            stems = [re.sub(r"[aeo]s?$", "", form)]
        siblings = [form, *(stem + ending for stem in stems if len(stem) > 1 for ending in SIBLING_ENDINGS)]
        return max(filter(None, map(self._get_verb_lemma, siblings)), key=self._rank_verb, default=None)

    def _repair_verb_lemma(self, form: str, lemma: str) -> str:
        is_valid = self._is_infinitive(lemma) and lemma in self._lemma_by_form
        if not is_valid or self._get_verb_lemma(lemma) not in (None, lemma):
            return self._find_verb_lemma(form) or self._lemma_by_form.get(form) or lemma
        # A form may belong to two verbs, and a lemmatizer's rule may produce another verb by chance.
        return max(lemma, self._get_verb_lemma(form) or lemma, key=self._rank_verb)

    def _split_spanish(self, word: str) -> CliticVerb | None:
        listed_lemma = self._lemma_by_form.get(word)
        is_accented = word != remove_acute_accents(word)
        analyses = []
        for clitic in filter(word.endswith, self._clitics):
            for verb in self._iter_spanish_hosts(word.removesuffix(clitic), clitic):
                lemma = self._find_verb_lemma(verb) if is_accented else self._get_verb_lemma(verb)
                if not lemma or not self._is_conjugated(lemma):
                    continue
                # The dictionary has some verbs with clitics, and many other words that end like one.
                is_same_verb = listed_lemma in (lemma, lemma + "se") and (is_accented or NON_FINITE_ENDING.search(verb))
                is_frequent_host = 2 * self._get_frequency(verb) >= self._get_frequency(word)
                if is_same_verb or (listed_lemma is None and is_frequent_host):
                    analyses.append((self._get_frequency(verb), CliticVerb(verb, SPANISH_PRONOUN.findall(clitic))))
        return max(analyses)[1] if analyses else None

    def _iter_spanish_hosts(self, stem: str, clitic: str) -> Iterator[str]:
        """Yield the verb forms that are spelled as `stem` before `clitic`. Until 1999 a verb kept its own accent."""
        stressed_stem = unicodedata.normalize("NFC", stem + ACUTE)
        for verb in dict.fromkeys((stem, remove_acute_accents(stem), stressed_stem)):
            keeps_accent = verb == stem != remove_acute_accents(stem)
            if len(verb) > 1 and (keeps_accent or self._language.attach_clitic(verb, clitic) == stem + clitic):
                yield verb
        if stem.endswith("mo") and clitic.startswith(("nos", "se")):  # as in "vámonos"
            yield remove_acute_accents(stem) + "s"

    def _split_portuguese(self, word: str) -> CliticVerb | None:
        mesoclisis = PORTUGUESE_MESOCLISIS.fullmatch(word)
        stem, *clitics = (mesoclisis[1] if mesoclisis else word).split("-")
        if not clitics or not all(f"-{clitic}" in self._clitics for clitic in clitics):
            return None
        verbs = [stem]
        if clitics[0] in ("lo", "la", "los", "las"):  # these replace a final r, s or z
            plain_stem = stem[:-1] + unicodedata.normalize("NFD", stem[-1:])[:1]
            verbs = [plain_stem + "r", stem + "r", plain_stem + "z", plain_stem + "s", stem + "s"]
        elif stem.endswith("mo"):
            verbs = [stem + "s", stem]
        if mesoclisis:
            verbs = [verb + mesoclisis[2] for verb in verbs]
        listed_verbs = [verb for verb in verbs if self._get_verb_lemma(verb)]
        if listed_verbs:
            return CliticVerb(max(listed_verbs, key=self._get_frequency), clitics)
        return CliticVerb(verbs[0], clitics) if len(stem) > 3 else None
