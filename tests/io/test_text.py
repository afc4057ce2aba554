import unicodedata

import polars as pl
import pytest
from wcwidth import wcswidth

from collodrift.io.terminal import format_rows, measure_width
from collodrift.io.text import DOTTED_I, normalize_words

CHARACTERS = [chr(code) for code in range(0x20, 0x3100) if unicodedata.category(chr(code)) not in ("Cc", "Cn")]


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize("prefix", ["", "a", "α", "и"])
def test_normalization_equals_that_of_python_for_every_character(prefix, keep_case):
    words = [prefix + character for character in CHARACTERS]
    cased_words = words if keep_case else [word.lower().replace(DOTTED_I, "i") for word in words]
    series = pl.Series(words)
    expected = [unicodedata.normalize("NFC", word.strip()) for word in cased_words]
    assert normalize_words(series, keep_case=keep_case).to_list() == expected
    assert series.to_list() == words


def test_widths_equal_those_of_wcwidth():
    assert [measure_width("a" + text) for text in CHARACTERS] == [wcswidth("a" + text) for text in CHARACTERS]


def test_columns_are_aligned_by_display_width():
    assert format_rows([("word", "n"), ("漢字", 1200), ("e\u0301", None)], " ").split("\n") == [
        " word      n",
        " 漢字  1,200",
        " e\u0301",
    ]


@pytest.mark.parametrize("column", ["year", "midpoint", "midpoint_low", "change_year_high"])
def test_years_have_no_thousands_separator_on_a_terminal(column):
    assert format_rows([[column, "frequency"], [1587, 1587]]).split()[2:] == ["1587", "1,587"]
