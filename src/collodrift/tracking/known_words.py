"""Match the built-in lexicon and thesaurus of the corpus's language against one relation."""

from dataclasses import dataclass

import numpy as np

from collodrift._arrays import Array, BoolArray, IntArray, find_indices, pack_keys, unpack_keys
from collodrift.lexicon.builtin import BUILTIN_LANGUAGES, list_builtin_rows
from collodrift.lexicon.thesaurus import list_synonyms
from collodrift.tracking.frequencies import PairFrequencies


@dataclass(frozen=True, eq=False)
class KnownWords:
    """Masks over the functions of the built-in lexicon. All are 0 in a language without one."""

    has_lexicon: bool
    pair_masks: IntArray
    collocate_masks: IntArray  # by word
    base_masks: IntArray  # by word
    synonym_keys: IntArray  # sorted

    @property
    def synonym_words(self) -> IntArray:
        return unpack_keys(self.synonym_keys)[0]

    def are_synonyms(self, first_words: Array, second_words: Array) -> BoolArray:
        return find_indices(self.synonym_keys, pack_keys(first_words, second_words)) >= 0


def match_known_words(frequencies: PairFrequencies, language: str | None) -> KnownWords:
    vocabulary = frequencies.words.vocabulary
    rows = list_builtin_rows(language) if language in BUILTIN_LANGUAGES else []
    bits = {name: 1 << index for index, name in enumerate({row.lf: None for row in rows})}
    row_lengths = [len(row.bases) for row in rows]
    masks = np.array([bits[row.lf] for row in rows], np.int64).repeat(row_lengths)
    bases = vocabulary.find_ids([base for row in rows for base in row.bases])
    collocates = vocabulary.find_ids([row.collocate for row in rows]).repeat(row_lengths)

    def combine_masks(ids: Array, size: int) -> IntArray:
        combined_masks = np.zeros(size + 1, np.int64)  # the last entry absorbs the id -1
        np.bitwise_or.at(combined_masks, ids, masks)
        return combined_masks[:-1]

    first_words, second_words = (
        vocabulary.find_ids([word for pair in list_synonyms(language) for word in pair]).reshape(-1, 2).T
    )
    return KnownWords(
        bool(rows),
        combine_masks(frequencies.pairs.find_pairs(bases, collocates), len(frequencies)),
        combine_masks(collocates, len(vocabulary)),
        combine_masks(bases, len(vocabulary)),
        np.sort(pack_keys(first_words, second_words)),
    )
