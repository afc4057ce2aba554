import threading

import numpy as np
import pytest
from scipy.sparse import coo_array
from threadpoolctl import threadpool_info

import collodrift
from collodrift.embeddings import search
from collodrift.embeddings._search import sum_weighted_rows, update_top_k


@pytest.mark.parametrize(
    ("query_count", "vector_count", "k", "threshold"),
    [(1100, 2100, 10, None), (131, 17_001, 3, None), (65, 5000, 9, 0.8), (7, 300, 50, 0.3), (3, 2, 5, None)],
)
def test_the_search_agrees_with_sorting_all_cosines(query_count, vector_count, k, threshold):
    rng = np.random.default_rng(k)
    queries = rng.normal(size=(query_count, 13))
    vectors = rng.normal(size=(vector_count, 13)) * rng.random((vector_count, 1))
    all_cosines = queries @ vectors.T / np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(vectors, axis=1))
    expected = np.pad(-np.sort(-all_cosines), ((0, 0), (0, k)), constant_values=-1)[:, :k]
    expected[expected < (threshold or -1)] = -1
    rows, cosines = collodrift.nearest(queries, vectors, k, threshold)
    np.testing.assert_allclose(cosines, expected, atol=1e-5)
    np.testing.assert_allclose(np.where(rows < 0, -1, np.take_along_axis(all_cosines, rows, 1)), expected, atol=1e-5)


@pytest.mark.parametrize(("repeat_count", "zero_count"), [(1, 0), (50, 3000)])
def test_a_zero_vector_matches_nothing_and_ties_are_in_row_order(repeat_count, zero_count):
    vectors = [[0, 0], [2, 0], [-1, 0], [3, 0]] + [[0, 0]] * zero_count
    rows, cosines = collodrift.nearest([[0, 0], [1, 0]] * repeat_count, vectors, k=4)
    assert rows.tolist() == [[-1] * 4, [1, 3, 2, -1]] * repeat_count
    assert cosines.tolist() == [[-1] * 4, [1, 1, -1, -1]] * repeat_count


@pytest.mark.parametrize("query_count", [5, 500])
def test_one_thread_starts_no_worker_and_limits_the_blas(monkeypatch, query_count):
    blas_thread_counts = set()

    def record_threads(*arguments):
        blas_thread_counts.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        update_top_k(*arguments)

    monkeypatch.setattr(search, "update_top_k", record_threads)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    vectors = np.random.default_rng(0).random((5000, 4))
    collodrift.nearest(vectors[:query_count], vectors, threads=1)
    assert blas_thread_counts == {1}


def test_weighted_row_sums_equal_the_sparse_product():
    rng = np.random.default_rng(0)
    matrix = rng.random((30, 21), np.float32)
    source_rows, target_rows = rng.integers(30, size=(2, 200))
    weights = rng.normal(size=200)
    expected = coo_array((weights, (target_rows, source_rows)), (32, 30)) @ matrix
    np.testing.assert_allclose(sum_weighted_rows(matrix, source_rows, weights, target_rows, 32), expected, atol=1e-5)
    with pytest.raises(IndexError, match=r"target_rows must be in \[0, 5\)"):
        sum_weighted_rows(matrix, source_rows, weights, target_rows, 5)
