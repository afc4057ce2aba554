"""The input of contextual encoders: a text with character spans."""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import NamedTuple

Span = tuple[int, int]  # start and stop, in characters


class Phrase(NamedTuple):
    """A text, and the spans whose vectors are requested."""

    text: str
    spans: tuple[Span, ...]

    @classmethod
    def from_words(cls, words: Sequence[str], collocate: slice, base: slice) -> "Phrase":
        """Join `words` with spaces. The spans are the collocate, the base, and the range that covers both."""
        collocation = slice(min(collocate.start, base.start), max(collocate.stop, base.stop))
        spans = (
            (len(" ".join([*words[: word_range.start], ""])), len(" ".join(words[: word_range.stop])))
            for word_range in (collocate, base, collocation)
        )
        return cls(" ".join(words), tuple(spans))

    def add_context(self, prefix: str, suffix: str = "") -> "Phrase":
        """Return the phrase between `prefix` and `suffix`, with its spans shifted accordingly."""
        spans = tuple((start + len(prefix), stop + len(prefix)) for start, stop in self.spans)
        return Phrase(prefix + self.text + suffix, spans)

    def crop(self, radius: int) -> "Phrase":
        """Keep the characters within `radius` of a span boundary. With `radius >= 1`, no span becomes empty."""
        keep_mask = bytearray(len(self.text))
        for boundary in (boundary for span in self.spans for boundary in span):
            start = max(boundary - radius, 0)
            stop = min(boundary + radius, len(self.text))
            keep_mask[start:stop] = b"\1" * (stop - start)
        new_offsets = [0, *accumulate(keep_mask)]
        spans = tuple((new_offsets[start], new_offsets[stop]) for start, stop in self.spans)
        return Phrase("".join(compress(self.text, keep_mask)), spans)
