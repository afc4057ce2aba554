from collections import Counter

import numpy as np
import pytest

from collodrift._arrays import count_rows


@pytest.mark.parametrize("scale", [1, 1 << 28])
@pytest.mark.parametrize("row_count", [0, 500])
def test_rows_are_counted_whether_or_not_they_fit_one_integer(scale, row_count):
    columns = np.random.default_rng(0).integers(5, size=(3, row_count)) * scale
    distinct_columns, counts = count_rows(*columns)
    expected = sorted(Counter(zip(*columns, strict=True)).items())
    assert list(zip(zip(*distinct_columns, strict=True), counts, strict=True)) == expected
