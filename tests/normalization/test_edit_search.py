from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collodrift.normalization._edit_search import SYMBOL_COUNT, EditCosts, Trie, align_words, search_trie
from collodrift.normalization.alphabet import Alphabet

ALPHABET = Alphabet("\0abc")
MULTI_CHARACTER_EDITS = [("a", "bc"), ("ab", "c"), ("cab", "ba")]
WORDS = st.text("abc", min_size=1, max_size=4)


@cache
def make_costs(seed):
    """Return random costs for the kernel, and a function that gives the same cost of an edit in its context."""
    keys = [divmod(edit, SYMBOL_COUNT) for edit in range(SYMBOL_COUNT**2)]
    keys += sorted((ALPHABET.pack(old), ALPHABET.pack(new)) for old, new in MULTI_CHARACTER_EDITS)
    edit_by_key = {key: edit for edit, key in enumerate(keys)}
    left_costs, right_costs = np.zeros((2, SYMBOL_COUNT, len(keys)), np.float32)
    left_costs[:4], right_costs[:4] = np.random.default_rng(seed).uniform(0.5, 3, (2, 4, len(keys)))

    def get_cost(old, new, before, after):
        edit = edit_by_key[ALPHABET.pack(old), ALPHABET.pack(new)]
        return float(left_costs[ALPHABET.pack(before), edit] + right_costs[ALPHABET.pack(after), edit])

    return EditCosts(left_costs, right_costs, *np.array(keys, np.uint32).T.copy()), get_cost


def compute_distance(historical, modern, get_cost, allow_deletion_runs):
    """The oracle: a plain recursion over the suffixes of both words."""

    @cache
    def recurse(position, offset, follows_deletion):
        costs = [0.0 if (position, offset) == (len(historical), len(modern)) else np.inf]
        old_letter = historical[position : position + 1]
        new_letter = modern[offset : offset + 1]
        if old_letter and old_letter == new_letter:
            costs.append(recurse(position + 1, offset + 1, False))
        for old, new in [(old_letter, new_letter), (old_letter, ""), ("", new_letter), *MULTI_CHARACTER_EDITS]:
            is_allowed = old != new and (old or allow_deletion_runs or not follows_deletion)
            if is_allowed and historical.startswith(old, position) and modern.startswith(new, offset):
                stop = position + len(old)
                cost = get_cost(old, new, historical[:position][-1:], historical[stop : stop + 1])
                costs.append(cost + recurse(stop, offset + len(new), not old))
        return min(costs)

    return recurse(0, 0, False)


@given(WORDS, WORDS, st.integers(0, 2))
def test_an_alignment_has_the_least_cost(historical, modern, seed):
    costs, get_cost = make_costs(seed)
    encoded = ALPHABET.encode([historical, modern])
    (cost,), edits, positions = align_words(costs, encoded.symbols, encoded.starts[:1], encoded.starts[1:])
    assert cost == pytest.approx(compute_distance(historical, modern, get_cost, True), abs=1e-4)
    assert (edits[0, 0] < 0) == (historical == modern)
    assert (np.diff(positions[edits >= 0]) >= 0).all()


@given(WORDS, st.dictionaries(WORDS, st.floats(0, 8), min_size=1, max_size=12), st.integers(0, 2))
def test_the_search_finds_the_cheapest_words_of_an_exhaustive_comparison(query, cost_by_word, seed):
    costs, get_cost = make_costs(seed)
    words = sorted(cost_by_word)
    word_costs = np.array([cost_by_word[word] for word in words], np.float32)
    lexicon = ALPHABET.encode(words)
    trie = Trie(lexicon.symbols, lexicon.starts, word_costs, np.zeros(len(words), np.uint8), 0)
    encoded = ALPHABET.encode([query])
    bounds = np.array([1000], np.float32)
    indices, channel_costs, *_ = search_trie(
        trie, costs, encoded.symbols, encoded.starts, bounds, bounds, 1000, 3, 10**6
    )
    totals = word_costs + np.array([compute_distance(query, word, get_cost, False) for word in words])
    assert channel_costs + word_costs[indices[:, 1]] == pytest.approx(np.sort(totals[totals < np.inf])[:3], abs=1e-4)
    assert channel_costs + word_costs[indices[:, 1]] == pytest.approx(totals[indices[:, 1]], abs=1e-4)
