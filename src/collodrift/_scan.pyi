from collections.abc import Callable, Iterable, Sequence
from typing import Any

MAX_LINE_BYTES: int
MAX_WORDS_PER_SENTENCE: int
MAX_SENTENCE_BYTES: int
ADDRESS_OFFSET_BITS: int

_Layout = tuple[Any, ...]
_CounterRows = tuple[bytearray, bytearray]  # the int32 length of each row, and the int32 (key, count) cells

def find_split_offset(data: bytes, is_id_first: bool) -> int:
    """Return the last offset in a piece of a file at which a sentence has ended, or -1."""

def mark_words(
    rendered: bytes, first_word: int, second_word: int, reach: int | None, opening: bytes, closing: bytes
) -> str:
    """Write out a rendered sentence with two words enclosed. With `reach`, keep only so many words around them."""

def count_word_pairs(blocks: Sequence[Any], keys: Any, period_index: Any, totals: Any) -> None:
    """Add each context record of `blocks`, given as a row of int32, to `totals[key index, period]`.

    `keys` is sorted, and has the larger word id of a pair in its high 32 bits. The documents are not checked.
    """

class ChunkQueue:
    """Hands out byte ranges to several scanners, in chunks that end at sentence boundaries.

    A range is a `corpus.chunking.ByteRange`. Without a path, and whenever stdio fails, it is read through
    `opener.read_into(range_index, position, buffer)`. Without a layout, a file that starts as standard CoNLL-U gets
    `default_layout`, and any other `opener.detect_layout(source_index, prefix)`. Both return None after a failure.
    """

    def __init__(
        self,
        ranges: Sequence[tuple[int, bytes | None, int, int | None, _Layout | None, bytes]],
        opener: Any,
        chunk_size: int,
        default_layout: _Layout | None,
    ) -> None: ...
    def cancel(self) -> None:
        """Hand out no further chunk."""

class SentenceHandler: ...

class SentenceCollector(SentenceHandler):
    """Collects all sentences, or those at the sorted int64 `addresses`."""

    def __init__(self, addresses: bytes | None = None, *, keep_lines: bool = False) -> None: ...
    def drain(self) -> list[tuple[int, bytes, bytes]]:
        """Return and forget the address, the rendered text and the word lines of each sentence."""

class WordCollector(SentenceHandler):
    """Collects every word as integers."""

    def drain(self) -> tuple[bytearray, bytearray, list[str], bytes]:
        """Return and forget the words, the sentences and the new strings; also return all newline-terminated tags.

        A word is its int32 lemma, form, tag, label and head. A sentence is its int64 address and word count.
        """

class Matcher(SentenceHandler):
    """Matches the relations of a `counting.annotation.Annotation`, and aggregates by segment.

    `classify_word` restricts the pairs: it returns whether a lemma is accepted as a base and as a collocate.
    `strings` and `tags` seed the string tables, for `Scanner.scan_arrays`.
    """

    def __init__(
        self,
        annotation: Any,
        *,
        detailed: bool,
        classify_word: Callable[[str], tuple[bool, bool]] | None = None,
        strings: Iterable[bytes] = (),
        tags: Iterable[bytes] = (),
    ) -> None: ...
    @property
    def token_counts(self) -> list[int]: ...
    def set_min_levels(self, token_levels: Sequence[int], context_level: int, sentence_level: int) -> None: ...
    def drain(
        self,
    ) -> tuple[
        list[_CounterRows], _CounterRows, _CounterRows, _CounterRows, list[bytearray], bytearray, bytearray, bytearray
    ]:
        """Return and forget the new pair, lemma, tag and label rows, tokens, contexts, sentence records and text."""

    def finish(self) -> tuple[bytes, bytes, list[bytearray]]:
        """Return the newline-terminated strings and tags, and each relation's pairs as three int32 each."""

class TokenSearch(SentenceHandler):
    """Passes to `matcher` only the sentences that a query or a list of word pairs selects.

    `classify_word` returns the flags of a lemma, or of a form if `uses_forms`: 1 for a base and 2 for a collocate.
    Every word has `free_flags`. The pairs within `window`, unless it is -1, become tokens whatever their arcs are.
    Without `classify_word`, so do `pairs`, which are records of `counting.search.WORD_PAIR_DTYPE` sorted by address.
    """

    def __init__(
        self,
        matcher: Matcher,
        *,
        classify_word: Callable[[str], int] | None = None,
        uses_forms: bool = False,
        free_flags: int = 0,
        window: int = -1,
        pairs: bytes = b"",
    ) -> None: ...
    def drain(self) -> tuple[bytearray, bytearray, list[tuple[int, bytes, bytes]]]:
        """Return and forget the hashes of all sentences, the word pairs that became tokens, and their sentences."""

class Scanner:
    """Validates CoNLL-U, and passes each sentence to `handler`. One scanner serves one thread."""

    word_count: int
    def __init__(
        self,
        handler: SentenceHandler,
        classify_key: Callable[[str], int],
        *,
        labels: Iterable[bytes] = (),
        checksums: bool = False,
        portable: bool = False,
    ) -> None: ...
    def scan(self, queue: ChunkQueue, max_size: int, *, strict: bool = False) -> int:
        """Scan chunks until `max_size` bytes are exceeded. Returns the number of bytes, which is 0 at the end."""

    def scan_arrays(
        self,
        matcher: Matcher,
        lemmas: Any,
        tags: Any,
        labels: Any,
        heads: Any,
        sentence_starts: Any,
        starts_segment: Any,
    ) -> None:
        """Scan words given as int32 ids into the seeded tables. The ids and the sentence lengths are not checked."""

    def export_labels(self) -> bytes:
        """Return the newline-terminated labels."""

    def finish(self) -> tuple[bytearray, bytearray, bytes, list[str], bytes]:
        """Return the read reports, the segments, their distinct headers, the varying comment keys and the labels."""
