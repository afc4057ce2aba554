"""The likely lexical function of each pair: from a lexicon, else from its two words, else from its syntax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, IntArray, safe_divide
from collodrift.counting.annotation import Syntax, TagClass
from collodrift.io.text import normalize_words
from collodrift.lexicon.catalog import get_slot
from collodrift.lexicon.entries import Entry
from collodrift.lexicon.priors import ACT, CAUSE, STATE, FunctionPriors
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.tracking.known_words import KnownWords, match_known_words
from collodrift.tracking.usage import PairUsage

STATE_LIFT = 1.4  # a base denotes a state if it takes verbs of having this much more often than the average base
MIN_DATIVE_SHARE = 0.3
DATIVE_LIFT = 2.5
MAX_SUPPORT_VERB_COUNT = 10
MIN_SUPPORT_VERB_BASES = 3
MIN_SUPPORT_VERB_RATIO = 0.25  # of its number of bases to that of the most productive verb


@dataclass(frozen=True, eq=False)
class PairFunctions:
    """The functions that each pair may express, as masks over `priors.names`."""

    priors: FunctionPriors
    masks: IntArray
    has_state_base: BoolArray
    is_support_verb: BoolArray  # by word
    known_words: KnownWords
    lexicon_pairs: pl.DataFrame  # `pair`, and the list `lf` that the user's lexicon gives it

    def has_function(self, pairs: Array, *functions: str) -> BoolArray:
        return self.masks[pairs] & self.priors.get_mask(*functions) > 0

    def causes_state(self, pairs: Array) -> BoolArray:
        return self.has_function(pairs, CAUSE) & self.has_state_base[pairs]

    def are_opposed(self, first: Array, second: Array) -> BoolArray:
        """Return whether one pair causes the state that the other has."""
        first_causes = self.has_function(first, CAUSE) & self.has_function(second, STATE)
        second_causes = self.has_function(second, CAUSE) & self.has_function(first, STATE)
        return (first_causes | second_causes) & (self.masks[first] & self.masks[second] == 0)


def assign_functions(
    frequencies: PairFrequencies,
    lexicon: Sequence[Entry] = (),
    support_verbs: Sequence[str] = (),
    *,
    use_table: bool = True,
) -> PairFunctions:
    """Look up each pair's functions. Without `use_table`, only `lexicon` is used."""
    pairs = frequencies.pairs
    vocabulary = frequencies.words.vocabulary
    # The listed verbs identify a language, even in a relation of which the listed words cover little.
    samples = (
        np.bincount(pairs.collocate_word, frequencies.frequency, len(vocabulary)),
        frequencies.words.by_class[:, TagClass.VERB],
    )
    priors = FunctionPriors.from_vocabulary(vocabulary, samples if use_table else (), lexicon)
    role = frequencies.relation.base_role
    masks = priors.masks[pairs.collocate_word] & priors.get_mask(
        *(name for name in priors.names if get_slot(name) in (None, role))
    )
    # With a noun of state, a verb of doing or giving causes the state: dar miedo.
    state_counts = np.bincount(pairs.base, frequencies.frequency * (masks & priors.get_mask(STATE) > 0))
    state_shares = safe_divide(state_counts, np.bincount(pairs.base, frequencies.frequency))
    has_state_base = (state_shares > STATE_LIFT * state_counts.sum() / max(frequencies.frequency.sum(), 1))[pairs.base]
    masks[has_state_base & (masks & priors.get_mask(CAUSE) > 0)] = priors.get_mask(CAUSE)
    lexicon_pairs = _match_lexicon(frequencies, lexicon)
    masks[lexicon_pairs["pair"].to_numpy()] = [priors.get_mask(*names) for names in lexicon_pairs["lf"].to_list()]
    return PairFunctions(
        priors,
        masks,
        has_state_base,
        _find_support_verbs(frequencies, support_verbs),
        match_known_words(frequencies, priors.language),
        lexicon_pairs,
    )


def get_function_names(functions: PairFunctions, usage: PairUsage, pairs: Array) -> pl.Series:
    """Return the name of each pair's likeliest function, or null."""
    masks = functions.masks[pairs]
    lowest_bits = np.where(masks > 0, np.log2((masks & -masks).clip(1)), -1).astype(np.int64)
    names = pl.Series([None, *("Oper1" if name in (STATE, ACT) else name for name in functions.priors.names)])
    frame = pl.DataFrame({"pair": pairs.astype(np.int64), "prior": names.gather(lowest_bits + 1)})
    if len(functions.lexicon_pairs):
        frame = frame.join(functions.lexicon_pairs, on="pair", how="left", maintain_order="left")
        frame = frame.with_columns(prior=pl.coalesce(pl.col("lf").list.join("/"), "prior"))
    if functions.priors.language:
        return frame["prior"]
    # A support verb mostly expresses Oper1. With a dative, it causes the noun in someone.
    min_dative_share = max(MIN_DATIVE_SHARE, DATIVE_LIFT * usage.get_overall_share(Syntax.DATIVE))
    is_support = functions.is_support_verb[usage.frequencies.pairs.collocate_word[pairs]]
    codes = is_support * (1 + (usage.get_shares(pairs, Syntax.DATIVE) >= min_dative_share))
    return frame["prior"].fill_null(pl.Series([None, "Oper1", "CausFunc1"]).gather(codes))


def _find_support_verbs(frequencies: PairFrequencies, named_verbs: Sequence[str]) -> BoolArray:
    """Mark the verbs that the user named or, by default, those with the most distinct bases."""
    vocabulary = frequencies.words.vocabulary
    is_support_verb = np.zeros(len(vocabulary), bool)
    if not frequencies.relation.is_verb_with_complement:
        return is_support_verb
    if named_verbs:
        typed_verbs = pl.Series(named_verbs)
        verbs = vocabulary.find_ids(
            pl.concat([normalize_words(typed_verbs), normalize_words(typed_verbs, keep_case=True)])
        )
        is_support_verb[verbs[verbs >= 0]] = True
    else:
        base_counts = frequencies.base_counts
        verbs = np.flatnonzero(base_counts >= max(MIN_SUPPORT_VERB_RATIO * base_counts.max(), MIN_SUPPORT_VERB_BASES))
        is_support_verb[verbs[np.argsort(-base_counts[verbs], kind="stable")[:MAX_SUPPORT_VERB_COUNT]]] = True
    return is_support_verb


def _match_lexicon(frequencies: PairFrequencies, lexicon: Sequence[Entry]) -> pl.DataFrame:
    """An entry without a preposition matches the pair with any."""
    if not lexicon:
        return pl.DataFrame(schema={"pair": pl.Int64, "lf": pl.List(pl.String)})
    role = frequencies.relation.base_role
    applicable_entries = [entry for entry in lexicon if role is None or get_slot(entry.lf) in (None, role)]
    entries = pl.DataFrame(applicable_entries, dict.fromkeys(Entry._fields, pl.String), orient="row")
    pairs = frequencies.pairs
    words = normalize_words(frequencies.words.vocabulary.words)
    matches = [
        pl.DataFrame({"base": words.gather(pairs.base), "collocate": words.gather(collocates)})
        .with_columns(pair=pl.int_range(pl.len()))
        .join(entries, on=["base", "collocate"])
        for collocates in (pairs.collocate, pairs.collocate_word)
    ]
    return pl.concat(matches).group_by("pair").agg(pl.col("lf").unique().sort())
