"""Match requested words with the vocabulary of a vector file."""

from collections.abc import Sequence
from unicodedata import normalize

from collodrift.io.text import convert_to_lower_case


class WordMatcher:
    """Chooses an entry for each word while a vocabulary is read in order.

    The first entry that equals a word in NFC is chosen, or else the first that equals it in lower case.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.keys = [normalize("NFC", word) for word in words]
        self._without_exact_match = set(self.keys)
        self._without_any_match = set(self.keys)

    def match_entry(self, entry: str) -> list[str]:
        """Return the `keys` for which `entry` supersedes all earlier entries."""
        entry = normalize("NFC", entry)
        matched_keys = []
        if entry in self._without_exact_match:
            self._without_exact_match.remove(entry)
            self._without_any_match.discard(entry)
            matched_keys.append(entry)
        lower_entry = convert_to_lower_case(entry)
        if lower_entry in self._without_any_match:
            self._without_any_match.remove(lower_entry)
            matched_keys.append(lower_entry)
        return matched_keys
