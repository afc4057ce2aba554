import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collodrift import _matrix
from collodrift._arrays import argsort_rows, factorize
from collodrift._matrix import SparseCountMatrix
from collodrift.counting.vocabulary import unify_strings


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2**62) | st.integers(0, 3))))
def test_rows_are_sorted_and_factorized_as_in_python(rows):
    columns = np.array(rows, np.int64).reshape(-1, 2).T
    assert argsort_rows(*columns).tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    first_indices, codes = factorize(*columns)
    distinct_rows = sorted(set(rows))
    assert first_indices.tolist() == [rows.index(row) for row in distinct_rows]
    assert codes.tolist() == [distinct_rows.index(row) for row in rows]


@pytest.mark.parametrize(("shape", "cell_count"), [((1, 1), 0), ((7, 5), 20), ((30, 9000), 12_000)])
def test_matrix_operations_equal_dense_ones(monkeypatch, shape, cell_count):
    monkeypatch.setattr(_matrix, "CELLS_PER_TASK", 4)
    monkeypatch.setattr(_matrix, "TASKS_PER_ROUND", 2)
    rng = np.random.default_rng(0)
    rows, columns, counts = (
        rng.integers(low, high, cell_count) for low, high in ((0, shape[0]), (0, shape[1]), (1, 9))
    )
    dense = np.zeros(shape)
    np.add.at(dense, (rows, columns), counts)
    matrix = SparseCountMatrix.from_cells(rows, columns, counts, shape)
    all_rows = np.arange(shape[0])
    np.testing.assert_array_equal(matrix.to_dense(all_rows), dense)
    np.testing.assert_array_equal(matrix.columns, dense.nonzero()[1])
    np.testing.assert_array_equal(matrix.row_sums, dense.sum(axis=1))
    np.testing.assert_array_equal(matrix.column_sums, dense.sum(axis=0))
    np.testing.assert_array_equal(matrix.sum_range(all_rows, 1, 4), dense[:, 1:4].sum(axis=1))
    np.testing.assert_array_equal(matrix.transpose().to_dense(np.arange(shape[1])), dense.T)
    row_map, column_map = (rng.integers(-1, 4, length) for length in shape)
    expected = (row_map == np.arange(4)[:, None]) @ dense @ (column_map[:, None] == np.arange(4))
    np.testing.assert_array_equal(matrix.sum_rows(row_map, 4, column_map, 4).to_dense(np.arange(4)), expected)


@given(st.lists(st.lists(st.text("ab\0\né", max_size=12) | st.text()), min_size=1, max_size=3))
def test_strings_are_unified_in_sorted_order(string_lists):
    words, id_maps = unify_strings([pl.Series(strings, dtype=pl.String) for strings in string_lists])
    assert words.to_list() == sorted(set().union(*string_lists))
    assert [words[ids].to_list() for ids in id_maps] == string_lists
