"""Resolve the words and pairs that a user types."""

import numpy as np
import polars as pl

from collodrift._options import format_option
from collodrift.counting.data import CountData
from collodrift.counting.relations import parse_relation
from collodrift.exceptions import OptionError
from collodrift.io.text import normalize_words


def resolve_word(counts: CountData, word: str) -> int:
    """Return the id of a base or collocate, or raise `OptionError` with similar spellings."""
    normalized_word = normalize_words(pl.Series([word]), keep_case=counts.read_config.keep_case)[0]
    word_id = int(counts.vocabulary.find_ids([normalized_word])[0])
    relations = counts.repaired_observations.relations.values()
    used_ids = np.concatenate(
        [ids for pairs in relations for ids in (pairs.base, pairs.collocate, pairs.collocate_word)]
    )
    if word_id in used_ids:
        return word_id
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    pair_counts = np.bincount(used_ids)
    choices = counts.vocabulary.get_words(np.argsort(-pair_counts, kind="stable")[: np.count_nonzero(pair_counts)])
    matches = process.extract(
        normalized_word, choices.to_list(), scorer=OSA.distance, limit=5, score_cutoff=1 + len(word) // 4
    )
    if matches:
        advice = f"similar spellings: {', '.join(match[0] for match in matches)}"
    else:
        advice = f"give a lemma, and its {format_option('relations', flag='relation')}"
    raise OptionError(f"{word!r} is in no {' or '.join(counts.relations)} pair of this corpus; {advice}")


def resolve_pair(counts: CountData, base: str, collocate: str) -> dict[str, int]:
    """Return the id of a pair in each relation that has it, or raise `OptionError`."""
    word_ids = np.array([resolve_word(counts, base), resolve_word(counts, collocate)])

    def find_in_relations(ids: np.ndarray) -> dict[str, int]:
        pair_ids = {name: int(counts.get_pairs(name).find_pairs(ids[:1], ids[1:])[0]) for name in counts.relations}
        return {name: pair_id for name, pair_id in pair_ids.items() if pair_id >= 0}

    if pair_ids := find_in_relations(word_ids):
        return pair_ids
    base, collocate = counts.vocabulary.get_words(word_ids)
    advice = f"; the base comes first, as in: {collocate} {base}" if find_in_relations(word_ids[::-1]) else ""
    raise OptionError(
        f"no {' or '.join(counts.relations)} pair has the base {base!r} and the collocate {collocate!r}{advice}"
    )


def format_pair(relation: str, base: pl.Expr, collocate: pl.Expr) -> pl.Expr:
    """Write a pair with its syntactic head first. A null word is omitted."""
    words = [base, collocate] if parse_relation(relation).is_base_head else [collocate, base]
    return pl.concat_str(words, separator=" ", ignore_nulls=True)
