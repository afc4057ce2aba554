"""The unit of input for the parser: a paragraph of plain text, or a tokenized sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from collodrift.corpus.vertical import add_misc_item

MAX_PARAGRAPH_CHARACTERS = 20_000
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

Row = list[str]  # the ten cells of a line of CoNLL-U


class Segment(NamedTuple):
    """A paragraph or the rows of a sentence, with the comment lines that precede it."""

    comments: str
    content: str | list[Row]

    def get_text(self) -> str:
        """Return the paragraph, or the forms of the words with a line for each."""
        if isinstance(self.content, str):
            return self.content
        return "\n".join(row[FORM] for row in self.get_word_rows())

    def get_word_rows(self) -> list[Row]:
        """Return the rows of a sentence without those of its multiword tokens."""
        return [] if isinstance(self.content, str) else [row for row in self.content if "-" not in row[ID]]


def split_paragraph(text: str) -> Iterator[str]:
    """Split a long paragraph, at the end of a sentence where possible. An empty one yields nothing."""
    start = 0
    while start < len(text):
        stop = start + MAX_PARAGRAPH_CHARACTERS
        if stop < len(text):
            midpoint = start + MAX_PARAGRAPH_CHARACTERS // 2
            offsets = (text.rfind(separator, midpoint, stop) for separator in (". ", "; ", " "))
            stop = next((offset + 1 for offset in offsets if offset > 0), stop)
        yield text[start:stop].strip()
        start = stop


def get_norm(row: Row) -> str | None:
    """Return the modern spelling that the MISC cell of a row gives."""
    items = row[MISC].split("|") if "Norm=" in row[MISC] else ()
    return next((item[5:].replace("\\p", "|").strip() or None for item in items if item.startswith("Norm=")), None)


def set_norm(misc: str, modern: str) -> str:
    """Return a MISC cell with this modern spelling in place of any other."""
    other_items = [item for item in misc.split("|") if not item.startswith("Norm=")]
    return add_misc_item("|".join(other_items) or "_", f"Norm={modern}")


def format_sentence(rows: list[Row]) -> str:
    """Return the lines of a sentence, and the blank line that ends it."""
    return "\n".join(map("\t".join, rows)) + "\n\n"
