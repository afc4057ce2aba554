"""Name pairs by their lemmas in the corpus's usual word order, and by their most frequent wording."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, BoolArray, factorize
from collodrift.concordance.sentences import find_tokens, get_tokens
from collodrift.counting.data import CountData
from collodrift.counting.relations import parse_relation

# A pair's word order is smoothed with this many tokens of its relation's order, so a few inversions do not decide it.
PRIOR_TOKEN_COUNT = 3


class PairName(NamedTuple):
    """A pair as a reader would write it."""

    lemmas: str
    wording: str

    def __str__(self) -> str:
        return self.lemmas if self.wording == self.lemmas else f"{self.lemmas} ({self.wording})"


def name_pairs(counts: CountData, relation: str, pair_ids: Array) -> list[PairName]:
    """Name a few pairs. Without recorded tokens, the head comes first and the wording is that of the lemmas."""
    pairs = counts.get_pairs(relation)
    definition = parse_relation(relation)
    base_first_mask = find_base_first_pairs(counts, relation)
    names = []
    for pair_id in pair_ids.tolist():
        word_ids = np.array([pairs.base[pair_id], pairs.collocate[pair_id], pairs.collocate_word[pair_id]])
        base, collocate, collocate_word = counts.vocabulary.get_words(word_ids)
        suffix = collocate.removeprefix(collocate_word).strip()
        is_base_first = base_first_mask[pair_id]
        forms = (base, collocate_word)
        if pairs.tokens is not None:
            tokens = get_tokens(counts, relation, find_tokens(counts, relation, np.array([pair_id]))[1])
            forms = _find_modal_forms(counts, tokens) or forms
        # A preposition precedes the base, and a particle follows its verb.
        preposition, particle = (suffix, "") if definition.includes_preposition else ("", suffix)
        phrases = []
        for base_text, collocate_text in ((base, collocate_word), forms):
            parts = [f"{preposition} {base_text}".strip(), f"{collocate_text} {particle}".strip()]
            phrases.append(" ".join(parts if is_base_first else parts[::-1]))
        names.append(PairName(*phrases))
    return names


def find_base_first_pairs(counts: CountData, relation: str) -> BoolArray:
    """Return whether the base of each pair usually precedes its collocate."""
    pairs = counts.get_pairs(relation)
    if pairs.tokens is None or not len(pairs.tokens):
        return np.full(len(pairs), parse_relation(relation).is_base_head)
    is_base_first = pairs.tokens["base_position"] < pairs.tokens["collocate_position"]
    base_first_counts = np.bincount(pairs.tokens["pair"][is_base_first], minlength=len(pairs))
    prior_count = PRIOR_TOKEN_COUNT * is_base_first.mean()
    return 2 * (base_first_counts + prior_count) > np.diff(pairs.token_starts) + PRIOR_TOKEN_COUNT


def _find_modal_forms(counts: CountData, tokens: Array) -> tuple[str, str] | None:
    has_forms = (tokens["base_form"] >= 0) & (tokens["collocate_form"] >= 0)
    if not has_forms.any():
        return None
    form_ids = np.stack([tokens["base_form"][has_forms], tokens["collocate_form"][has_forms]])
    first_indices, codes = factorize(*form_ids)
    base_form, collocate_form = counts.vocabulary.get_words(
        form_ids[:, first_indices[np.bincount(codes).argmax()]].copy()
    )
    return base_form, collocate_form
