"""Match lexicon entries in parsed text, by the three stages of Espinosa-Anke et al. (2021, section 3.1)."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, IntArray, join_sorted, pack_keys
from collodrift.lexicon.catalog import get_slot, is_verbal
from collodrift.lexicon.entries import Entry, normalize_text

STAGES = ("dependency", "adjacent", "window")
FILTER_SIZE = 262_139  # a prime
WINDOW_SIZE = 5
CONTENT_LABELS = frozenset({"obj", "iobj", "nsubj", "obl", "nmod", "amod", "advmod", "compound", "cop", "xcomp", "acl"})
CONTENT_TAGS = ("NOUN", "VERB", "AUX", "ADJ", "ADV")
FUNCTION_TAGS = ("ADP", "CCONJ", "DET", "INTJ", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "X")
TAGS = (*CONTENT_TAGS, *FUNCTION_TAGS)
UNKNOWN_TAG_ID = len(TAGS)  # a tag of another scheme, which is allowed in any position


class Tokens(NamedTuple):
    """Complete sentences, as arrays with an element for each token. `EntryMatcher` defines the ids."""

    lemma_id: IntArray
    form_id: IntArray
    tag_id: Array
    has_content_label: Array
    head: Array  # a token index, or -1
    sentence: Array  # changes where a sentence starts


class Matches(NamedTuple):
    """Occurrences of entries: indices into the lexicon, into the tokens and into `STAGES`."""

    entry_index: IntArray
    base_index: IntArray
    collocate_index: IntArray
    stage_index: IntArray


class EntryMatcher:
    """Finds the key word of an entry's base together with the key word of its collocate."""

    def __init__(self, lexicon: Sequence[Entry]) -> None:
        key_words = list(map(get_key_words, lexicon))
        vocabulary = sorted({word for words in key_words for word in words})
        self._word_ids = {word: word_id for word_id, word in enumerate(vocabulary)}
        keys = pack_keys(*np.array([[self._word_ids[word] for word in words] for words in key_words]).T)
        self._entry_order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[self._entry_order]
        self._key_filter = np.zeros(FILTER_SIZE, bool)  # spares nearly all pairs of words the binary search
        self._key_filter[keys % FILTER_SIZE] = True
        self._is_verbal = np.array([bool(is_verbal(entry.lf)) for entry in lexicon])
        self._takes_object = np.array([get_slot(entry.lf) == "object" for entry in lexicon])

    def encode_word(self, word: str) -> int:
        """Return the id of a lemma or form, or -1 if it is no key word."""
        return self._word_ids.get(normalize_text(word), -1)

    @staticmethod
    def encode_tag(tag: str) -> int:
        """Return the id of a UD part-of-speech tag."""
        return TAGS.index(tag) if tag in TAGS else UNKNOWN_TAG_ID

    @staticmethod
    def is_content_label(label: str) -> bool:
        """Return whether a UD dependency label can link a base and a collocate."""
        return label.partition(":")[0] in CONTENT_LABELS

    def match(self, tokens: Tokens) -> Matches:
        """Return every occurrence at every stage that finds it."""
        base_index, collocate_index, stage_index = _find_token_pairs(tokens)
        parts = []
        # Lexicons list some words inflected, as in "allay fears", so forms are matched as well as lemmas.
        for base_ids, collocate_ids in product((tokens.lemma_id, tokens.form_id), repeat=2):
            keys = pack_keys(base_ids[base_index], collocate_ids[collocate_index])  # negative if either id is -1
            rows = np.flatnonzero(self._key_filter[keys % FILTER_SIZE])
            row_indices, key_indices = join_sorted(self._sorted_keys, keys[rows])
            rows = rows[row_indices]
            parts.append([self._entry_order[key_indices], base_index[rows], collocate_index[rows], stage_index[rows]])
        candidates = Matches(*np.hstack(parts))
        keep_mask = self._is_plausible(candidates, tokens)
        return Matches(*(column[keep_mask] for column in candidates))

    def _is_plausible(self, matches: Matches, tokens: Tokens) -> Array:
        base_tags = tokens.tag_id[matches.base_index]
        collocate_tags = tokens.tag_id[matches.collocate_index]
        has_verbal_tags = _has_tag(base_tags, ("NOUN", "ADJ")) & _has_tag(collocate_tags, ("VERB", "AUX"))
        has_content_tags = _has_tag(base_tags, CONTENT_TAGS) & _has_tag(collocate_tags, CONTENT_TAGS)
        has_valid_tags = np.where(self._is_verbal[matches.entry_index], has_verbal_tags, has_content_tags)
        follows_object = self._takes_object[matches.entry_index] & (matches.collocate_index > matches.base_index)
        needs_arc = (collocate_tags == TAGS.index("AUX")) | follows_object
        return has_valid_tags & ((matches.stage_index == STAGES.index("dependency")) | ~needs_arc)


def get_key_words(entry: Entry) -> tuple[str, str]:
    """Return the word to search for in the base and in the collocate: a verb's first word, otherwise the longest."""
    collocate_words = entry.collocate.split()
    collocate_word = collocate_words[0] if is_verbal(entry.lf) else max(collocate_words, key=len)
    return max(entry.base.split(), key=len), collocate_word


def find_word_range(
    entry: Entry, key_indices: tuple[int, int], forms: Sequence[str], lemmas: Sequence[str]
) -> slice | None:
    """Return the range of a sentence that covers all words of `entry`, or None if one is not near its key word."""
    covered_indices = list(key_indices)
    for text, key_word, key_index in zip(entry.pair, get_key_words(entry), key_indices, strict=True):
        window = range(max(key_index - WINDOW_SIZE, 0), min(key_index + WINDOW_SIZE + 1, len(forms)))
        for word in set(text.split()) - {key_word}:
            indices = [index for index in window if word in map(normalize_text, (forms[index], lemmas[index]))]
            if not indices:
                return None
            covered_indices.append(min(indices, key=lambda index: abs(index - key_index)))
    return slice(min(covered_indices), max(covered_indices) + 1)


def _has_tag(tag_ids: Array, tags: Sequence[str]) -> Array:
    return np.isin(tag_ids, [*map(TAGS.index, tags), UNKNOWN_TAG_ID])


def _find_token_pairs(tokens: Tokens) -> tuple[IntArray, IntArray, IntArray]:
    """Return both orders of each pair of key words that share an arc or a window, with the stage index."""
    is_key_word = np.maximum(tokens.lemma_id, tokens.form_id) >= 0
    indices = np.flatnonzero(is_key_word)
    heads = tokens.head[indices]
    dependents = indices[tokens.has_content_label[indices] & (heads >= 0) & is_key_word[heads]]
    parts = [(dependents, tokens.head[dependents], np.zeros_like(dependents))]
    for distance in range(1, WINDOW_SIZE + 1):
        left = indices[indices + distance < len(is_key_word)]
        left = left[is_key_word[left + distance] & (tokens.sentence[left] == tokens.sentence[left + distance])]
        stage = "adjacent" if distance == 1 else "window"
        parts.append((left, left + distance, np.full_like(left, STAGES.index(stage))))
    first, second, stage_index = np.hstack(parts)
    return np.append(first, second), np.append(second, first), np.tile(stage_index, 2)
