"""Single functions beside other libraries, in a warm process. The assertions check that the results agree."""

from collections import Counter

import numpy as np
import pandas as pd
import pyconll
import pytest
from association_measures import frequencies, measures
from scipy.special import xlogy

import collodrift

TABLE_COUNT = 1_760_000


@pytest.fixture(scope="module")
def tables(corpus):
    """The four counts of the corpus's contingency tables, repeated."""
    return [np.resize(column.to_numpy(), TABLE_COUNT) for column in collodrift.count(corpus).pairs()[:, -4:]]


@pytest.fixture(scope="module")
def pandas_frame(tables):
    return pd.DataFrame(dict(zip(["f", "f1", "f2", "N"], tables, strict=True)))


def test_counting(compare_timings, corpus):
    def count_with_pyconll():
        pair_counts = Counter()
        for path in corpus.glob("*/*"):
            for sentence in pyconll.iter_from_file(path):
                for word in sentence:
                    if word.deprel == "obj" and word.upos == "NOUN" and sentence[word.head].upos == "VERB":
                        pair_counts[path.parent, word.lemma, sentence[word.head].lemma] += 1
        return pair_counts.total()

    def count_with_collodrift():
        return collodrift.count(corpus, relations="VERB/obj/NOUN").pairs()["frequency"].sum()

    totals = compare_timings("count(...).pairs()", count_with_collodrift, {"pyconll": count_with_pyconll})
    assert totals["collodrift"] == totals["pyconll"]


def test_log_likelihood(compare_timings, tables, pandas_frame):
    def score_with_scipy():
        o11, r1, c1, n = (counts.astype(float) for counts in tables)
        cells = (o11, r1, c1), (r1 - o11, r1, n - c1), (c1 - o11, n - r1, c1), (n - r1 - c1 + o11, n - r1, n - c1)
        deviance = 2 * sum(xlogy(observed, observed * n / (row * column)) for observed, row, column in cells)
        return deviance * np.sign(o11 * n - r1 * c1)

    peers = {
        "association-measures": lambda: measures.score(pandas_frame, ["log_likelihood"])["log_likelihood"],
        "SciPy": score_with_scipy,
    }
    results = compare_timings("G², 1.76M tables", lambda: collodrift.score(*tables)["log_likelihood"], peers)
    for scores in results.values():
        np.testing.assert_allclose(scores, results["SciPy"], atol=1e-5)


@pytest.mark.parametrize("name", [*measures.list_measures(), "all"])
def test_shared_measures(compare_timings, tables, pandas_frame, name):
    names = list(measures.list_measures()) if name == "all" else [name]
    options = {"alpha": 0.001, "discounting": "Hardie2014", "disc": 0.5}
    results = compare_timings(
        f"{name}, 1.76M tables",
        lambda: collodrift.score(*tables, measures=names, alpha=options["alpha"]),
        {"association-measures": lambda: measures.score(pandas_frame, names, freq=False, **options)},
        rounds=3,
    )
    for measure in names:
        np.testing.assert_allclose(results["collodrift"][measure], results["association-measures"][measure], atol=1e-5)


def test_dice_without_the_peers_wrapper(compare_timings, tables, pandas_frame):
    results = compare_timings(
        "dice, without its score()",
        lambda: collodrift.score(*tables, measures="dice")["dice"],
        {"association-measures": lambda: measures.dice(frequencies.expected_frequencies(pandas_frame, observed=True))},
    )
    np.testing.assert_allclose(*results.values())


def test_cosine_search(compare_timings):
    faiss = pytest.importorskip("faiss")
    gensim = pytest.importorskip("gensim")
    rng = np.random.default_rng(0)
    queries, vectors = (rng.standard_normal((row_count, 300), np.float32) for row_count in (3000, 50_000))

    def search_with_gensim():
        keyed_vectors = gensim.models.KeyedVectors(300)
        keyed_vectors.add_vectors(list(range(len(vectors))), vectors)
        return np.array([[row for row, _ in keyed_vectors.similar_by_vector(query, 10)] for query in queries])

    def search_with_faiss():
        unit_vectors = vectors.copy()
        faiss.normalize_L2(unit_vectors)
        index = faiss.IndexFlatIP(300)
        index.add(unit_vectors)
        return index.search(queries, 10)[1]

    peers = {"gensim": search_with_gensim, "faiss, flat": search_with_faiss}
    job = "ten best cosines, 3,000 × 50,000 × 300"
    results = compare_timings(job, lambda: collodrift.nearest(queries, vectors)[0], peers)
    assert all((rows == results["collodrift"]).mean() > 0.999 for rows in results.values())
