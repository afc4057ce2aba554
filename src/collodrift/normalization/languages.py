"""What is known of a language in advance: the seed rules that ship with the package, and how clitics attach."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

from collodrift._options import format_option
from collodrift.exceptions import OptionError

INFINITIVE_PATTERNS = {"es": r"[aeií]r$", "pt": r"[aeioô]r$"}
PLACEHOLDER = "◌"  # carries an isolated accent in the seed files
ACUTE = "\u0301"
SPANISH_NUCLEUS = re.compile(r"[iuü]*[aeoáéó](?:[iu](?![aeoáéó]))?|[iuü]*[íú]|[iuü]+")
PORTUGUESE_HOST_ENDINGS = {"ar": "á", "er": "ê", "ir": "i", "or": "ô", "ôr": "ô", "az": "á", "ez": "ê", "iz": "i"}


class SeedRule(NamedTuple):
    """The prior probability that a modern string was written in a historical way."""

    historical: str
    modern: str
    probability: float


@dataclass(frozen=True)
class Language:
    """A language code with its seed rules, which are empty for most languages."""

    code: str
    edits: tuple[SeedRule, ...] = ()
    words: tuple[SeedRule, ...] = ()
    clitics: tuple[str, ...] = ()  # each sequence that may follow a verb, with its hyphens

    @cached_property
    def has_inner_apostrophes(self) -> bool:
        """Whether an apostrophe between letters belongs to the word, as in "lov'd"."""
        return any("'" in rule.historical for rule in self.edits)

    def attach_clitic(self, verb: str, clitic: str) -> str:
        """Return the modern spelling of a verb that is followed by one of `clitics`."""
        if self.code == "es":
            return _attach_spanish_clitic(verb, clitic)
        if clitic in ("-lo", "-la", "-los", "-las") and verb[-2:] in PORTUGUESE_HOST_ENDINGS:
            return verb[:-2] + PORTUGUESE_HOST_ENDINGS[verb[-2:]] + clitic
        return verb + clitic


@lru_cache
def load_language(name: str) -> Language:
    """Return the language of a code such as "es" or "pt-PT"."""
    match = re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", name.lower())
    if not match:
        raise OptionError(f"{format_option('language')} must be an ISO 639 code such as es, pt or de; got {name!r}")
    code = match[1]
    path = files(__package__) / "seeds" / f"{code}.tsv"
    if not path.is_file():
        return Language(code)
    rows = [line.replace(PLACEHOLDER, "").split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    edits, words = (
        tuple(SeedRule(row[1], row[2], float(row[3])) for row in rows if row[0] == kind) for kind in ("edit", "word")
    )
    clitics = [row[2] for row in rows if row[0] == "clitic"]
    if code == "es":
        clitics += [first + second for first in clitics[:6] for second in clitics if first != second != "se"]
    return Language(code, edits, words, tuple(clitics))


def remove_acute_accents(word: str) -> str:
    """Remove acute accents, and keep other diacritics such as the tilde of "ñ"."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace(ACUTE, ""))


def _attach_spanish_clitic(verb: str, clitic: str) -> str:
    """The verb keeps its stress, which is written if it falls before the penultimate syllable or marks a hiatus."""
    nuclei = list(SPANISH_NUCLEUS.finditer(verb))
    if not nuclei:
        return verb + clitic
    accented_indices = [index for index, nucleus in enumerate(nuclei) if re.search("[áéíóú]", nucleus[0])]
    default_index = max(len(nuclei) - (2 if verb[-1] in "aeiouns" else 1), 0)
    stress_index = accented_indices[0] if accented_indices else default_index
    unstressed_count = len(nuclei) - 1 - stress_index + len(SPANISH_NUCLEUS.findall(clitic))
    if unstressed_count < 2:
        return (verb if re.search("[aeo]h?[íú]", verb) else remove_acute_accents(verb)) + clitic
    if accented_indices:
        return verb + clitic
    nucleus = nuclei[stress_index]
    open_vowel = re.search("[aeo]", nucleus[0])
    offset = nucleus.start() + open_vowel.end() if open_vowel else nucleus.end()
    return unicodedata.normalize("NFC", verb[:offset] + ACUTE + verb[offset:] + clitic)
