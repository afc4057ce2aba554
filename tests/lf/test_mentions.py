import pandas as pd
import pytest
from tiny_models import write_tsv

import collodrift
from collodrift.lf.mentions import Mention, read_mentions


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a b", "a b", 3), ("c d", "c d", 16)], r"data.tsv:2: the label 16 .* labelmap"),
        ([("a b", "a b", 3), ("c d", "", 3)], r"data.tsv:2: the column collocation is empty"),
        ([("a b", "a b", 3), ("a b", "a b", 3), ("c d", "c d", "NaN")], r"data.tsv:3: the label NaN"),
        ([("a b", "a b")], "no labels"),
    ],
)
def test_an_invalid_row_is_reported_with_its_line(tmp_path, rows, message):
    with pytest.raises(collodrift.TableError, match=message):
        read_mentions(write_tsv(tmp_path / "data.tsv", rows), is_labeled=True, encoding="cp1252")


@pytest.mark.parametrize("labelmap", [{7: "magn"}, pd.DataFrame({"lf": ["Magn"], "label": [7]})])
def test_a_labelmap_names_the_label_numbers(labelmap):
    data = pd.DataFrame({"collocation": ["heavy rain"], "label": [7.0]})
    mentions = read_mentions(data, is_labeled=True, labelmap=labelmap, encoding="cp1252")
    assert mentions == [Mention("heavy rain", "heavy rain", "Magn")]


@pytest.mark.parametrize("number", ["7.0", "7,0", "7E+00", "07"])
def test_label_numbers_may_have_a_spreadsheet_format(tmp_path, number):
    data = write_tsv(tmp_path / "data.tsv", [("a b", "a b", number)])
    labelmap = write_tsv(tmp_path / "labelmap.tsv", [("Magn", number), ("Bon", 8)])
    assert read_mentions(data, is_labeled=True, labelmap=labelmap, encoding="cp1252")[0].lf == "Magn"


def test_an_invalid_number_in_a_labelmap_is_reported_with_its_line(tmp_path):
    data = write_tsv(tmp_path / "data.tsv", [("a b", "a b", 7)])
    labelmap = write_tsv(tmp_path / "labelmap.tsv", [("Magn", 7), ("Bon", "n/a")])
    with pytest.raises(collodrift.TableError, match=r"labelmap.tsv:2: .* must be an integer; got n/a"):
        read_mentions(data, is_labeled=True, labelmap=labelmap, encoding="cp1252")
