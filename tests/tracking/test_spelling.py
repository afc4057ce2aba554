from itertools import product

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from collodrift.tracking._spelling import find_similar_words


@pytest.mark.parametrize("seed", range(4))
def test_similar_words_are_those_of_an_exhaustive_search(seed):
    generator = np.random.default_rng(seed)
    words = []
    for length in generator.integers(0, 15, 40):
        stem = list(generator.choice(list("abcά"), length))
        for _ in range(6):
            words.append("".join(stem))
            position = generator.integers(len(stem) + 1)
            stem[position : position + generator.integers(2)] = generator.choice(list("abd"), generator.integers(2))
    queries = np.flatnonzero(generator.random(len(words)) < 0.5)
    expected = [
        [query, index, distance]
        for query, index in product(queries.tolist(), range(len(words)))
        if query != index
        and (distance := Levenshtein.distance(words[query], words[index])) <= 2
        and 5 * distance <= 2 * max(len(words[query]), len(words[index]))
    ]
    letters = np.frombuffer("".join(words).encode("utf-32-le"), "<u4")
    matches = find_similar_words(letters, np.cumsum([0, *map(len, words)]), queries, 0.4)
    assert len(expected) > 200
    assert sorted(matches.tolist()) == expected
