"""The input of the classifiers, and its conversion to phrases for an encoder."""

import re
import unicodedata
from typing import NamedTuple

from collodrift.embeddings.phrases import Phrase
from collodrift.lexicon.entries import Pair

LEFT_CONTEXT_WORDS = 5  # longer than the right context, in order to include the subject
RIGHT_CONTEXT_WORDS = 2


class Template(NamedTuple):
    """A pattern that turns two lemmas into a phrase: `prefix`, the collocate, `infix` and the base."""

    prefix: str = ""
    infix: str = ""
    is_base_first: bool = False

    def fill(self, pair: Pair) -> Phrase:
        """Return the phrase of `pair`."""
        words = [pair.collocate, *self.infix.split(), pair.base]
        first = slice(0, 1)
        last = slice(len(words) - 1, len(words))
        if self.is_base_first:
            return Phrase.from_words(words[::-1], last, first).add_context(self.prefix)
        return Phrase.from_words(words, first, last).add_context(self.prefix)


class Instance(NamedTuple):
    """The lemmas of a collocation and, if it comes from a text, its surface form and its sentence.

    `is_model_labeled` marks a training example whose only source is a built-in lexicon.
    """

    pair: Pair
    surface: Phrase | None = None
    sentence: str | None = None
    is_model_labeled: bool = False

    def make_surface_phrase(self, template: Template) -> Phrase:
        """Return the surface form after the template's prefix, or the filled template if there is none."""
        return self.surface.add_context(template.prefix) if self.surface else template.fill(self.pair)

    def locate_in_sentence(self) -> Phrase | None:
        """Return the sentence with the spans of the collocation, or None if it does not contain the surface form."""
        if not (self.surface and self.sentence):
            return None
        sentence = " ".join(unicodedata.normalize("NFC", self.sentence).split())
        pattern = re.escape(self.surface.text)
        match = re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE)
        match = match or re.search(pattern, sentence, re.IGNORECASE)
        return match and Phrase(sentence, self.surface.add_context(sentence[: match.start()]).spans)

    def extract_window(self) -> Phrase | None:
        """Return the surface form with a few words of context, or None if there is no context."""
        sentence = self.locate_in_sentence()
        if not (self.surface and sentence):
            return None
        start, stop = sentence.spans[-1]
        left_words = sentence.text[:start].lower().split()[-LEFT_CONTEXT_WORDS:]
        right_words = sentence.text[stop:].lower().split()[:RIGHT_CONTEXT_WORDS]
        if not (left_words or right_words):
            return None
        return self.surface.add_context(" ".join([*left_words, ""]), " ".join(["", *right_words]))
