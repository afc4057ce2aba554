"""The lexical functions that common support verbs and intensifiers usually express.

collocate_functions.tsv is model-labelled, for Spanish, Portuguese and English. It lists words, never pairs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from collodrift._arrays import IntArray
from collodrift.counting.vocabulary import Vocabulary
from collodrift.lexicon.entries import Entry

STATE = "Oper1 (state)"
ACT = "Oper1 (act)"
CAUSE = "CausFunc0"
MIN_COVERAGE = 0.15  # the share of a sample's tokens that the words of a language must cover to identify it
MIN_LEXICON_SHARE = 0.2  # of a collocate's entries in a user's lexicon
MAX_FUNCTION_COUNT = 62


@dataclass(frozen=True, eq=False)
class FunctionPriors:
    """For each word, a bit mask over `names`. It is 0 in an unknown language, unless a lexicon has the word."""

    language: str | None
    names: list[str]
    masks: IntArray

    @classmethod
    def from_vocabulary(cls, vocabulary: Vocabulary, samples: Sequence[IntArray], lexicon: Sequence[Entry]) -> Self:
        """Use the language whose listed words cover the largest share of one of `samples`, which count words."""
        rows = _read_table()
        lexicon_names = (
            alias for name, _ in Counter(entry.lf for entry in lexicon).most_common() for alias in _get_aliases(name)
        )
        names = list(dict.fromkeys([*(row["function"] for row in rows), *lexicon_names]))[:MAX_FUNCTION_COUNT]
        priors = cls(None, names, np.zeros(len(vocabulary), np.int64))
        entries_by_language: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for row in rows:
            entries_by_language[row["language"]] += [(word, row["function"]) for word in row["words"].split()]
        totals = [max(sample.sum(), 1) for sample in samples]
        best_coverage = MIN_COVERAGE
        for language, entries in entries_by_language.items():
            word_ids, masks = priors._encode_entries(vocabulary, entries)
            shares = [sample[word_ids].sum() / total for sample, total in zip(samples, totals, strict=True)]
            if (coverage := max(shares, default=0)) > best_coverage:
                best_coverage = coverage
                priors = cls(language, names, np.zeros(len(vocabulary), np.int64))
                priors.masks[word_ids] = masks
        word_counts = Counter(entry.collocate for entry in lexicon)
        entry_counts = Counter((entry.collocate, entry.lf) for entry in lexicon)
        usual_entries = [
            entry for entry, count in entry_counts.items() if count >= MIN_LEXICON_SHARE * word_counts[entry[0]]
        ]
        word_ids, masks = priors._encode_entries(vocabulary, usual_entries)
        priors.masks[word_ids] = np.where(priors.masks[word_ids] == 0, masks, priors.masks[word_ids])
        return priors

    def get_mask(self, *functions: str) -> int:
        """Return the bits of some functions, under any name that a lexicon may give them."""
        return sum(
            {1 << self.names.index(alias) for name in functions for alias in _get_aliases(name) if alias in self.names}
        )

    def _encode_entries(self, vocabulary: Vocabulary, entries: Iterable[tuple[str, str]]) -> tuple[IntArray, IntArray]:
        """Return the id and the mask of each listed word that the vocabulary has."""
        functions_by_word = defaultdict(list)
        for word, function in entries:
            functions_by_word[word].append(function)
        word_ids = vocabulary.find_ids(list(functions_by_word))
        function_lists = [
            functions for functions, word_id in zip(functions_by_word.values(), word_ids, strict=True) if word_id >= 0
        ]
        return word_ids[word_ids >= 0], np.array([self.get_mask(*functions) for functions in function_lists], np.int64)


def _read_table() -> list[dict[str, str]]:
    header, *lines = Path(__file__).with_name("collocate_functions.tsv").read_text(encoding="utf-8").splitlines()
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]


def _get_aliases(name: str) -> tuple[str, ...]:
    """The table does not distinguish the ways of causing a thing, or of ending it, but divides Oper1."""
    if name == "Oper1":
        return STATE, ACT
    match = re.fullmatch(r"(Caus|Liqu)\d?(Func|Oper)\d?", name)
    return (f"{match[1]}Func0" if match else name,)
