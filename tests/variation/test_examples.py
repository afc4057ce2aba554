import doctest

import pytest

from collodrift.variation import logistic, periodization, productivity


@pytest.mark.parametrize("module", [logistic, periodization, productivity])
def test_the_examples_in_the_docstrings_are_correct(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed
