import json
import math

import openpyxl
import polars as pl
import pytest

from collodrift import OutputError, write_table
from collodrift.io.table_reader import read_table

FORMULAS = ["=SUM(A1)", "+x", "-x", "@x", "'=x"]
OTHER_WORDS = ["'tis", '"', 'a"b', "a,b", "nan", "<script>&amp;", "#", "# x", "007", "_x0041_", "a\x1bb"]


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".parquet", ".jsonl"])
def test_any_written_word_is_inert_and_reads_back(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    write_table(pl.DataFrame({"word": FORMULAS + OTHER_WORDS, "score": -1.5}), path)
    cells = read_table(path, ["word"], encoding="cp1252").cells
    assert cells.rows() == [(word, "-1.5") for word in FORMULAS + OTHER_WORDS]
    if suffix in (".tsv", ".csv"):
        written_words = pl.read_csv(path, separator="\t" if suffix == ".tsv" else ",")["word"].to_list()
        assert written_words == ["'" + word for word in FORMULAS] + OTHER_WORDS


def test_a_sheet_keeps_types_nulls_and_text(tmp_path):
    columns = {"=word": ["=SUM(A1)", None, " <a>&"], "count": [1, 2, None], "score": [-1.5, math.inf, 1e-20]}
    write_table(pl.DataFrame(columns | {"gold": [True, False, None]}), tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values) == [
        ("=word", "count", "score", "gold"),
        ("=SUM(A1)", 1, -1.5, True),
        (None, 2, "inf", False),
        (" <a>&", None, 1e-20, None),
    ]
    assert sheet["A2"].data_type == "s"


def test_a_wide_sheet_with_escaped_characters_reads_back(tmp_path):
    frame = pl.DataFrame({f"column_{index}": OTHER_WORDS for index in range(60)})
    write_table(frame, tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", ["column_0"], encoding="cp1252").cells.equals(frame)


def test_a_table_too_large_for_a_sheet_is_rejected(tmp_path):
    with pytest.raises(OutputError, match="32,767 characters"):
        write_table(pl.DataFrame({"word": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_json_lines_distinguish_infinite_from_missing_values(tmp_path):
    write_table(pl.DataFrame({"word": list("abcd"), "score": [math.inf, -math.inf, None, 0.5]}), tmp_path / "t.jsonl")
    rows = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    assert [row["score"] for row in rows] == ["inf", "-inf", None, 0.5]
