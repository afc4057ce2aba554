import openpyxl
import pandas as pd
import polars as pl
import pytest
from corpora import write_files

from collodrift import TableError
from collodrift.io.table_reader import read_table
from collodrift.io.word_lists import read_words

CLEAN_CSV = 'file,author,year\na,"Pérez, Ana",1650\nb,Núñez,1700\n'
EXPECTED_ROWS = [("a", "Pérez, Ana", 1650), ("b", "Núñez", 1700)]


def read_rows(source):
    table = read_table(source, ["file", "year"], encoding="cp1252")
    return list(zip(table.get_strings("file"), table.get_strings("author"), table.parse_counts("year"), strict=True))


def read_word_file(directory, content):
    return read_words(write_files(directory, {"w.txt": content}) / "w.txt", "bases", encoding="cp1252")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN_CSV,
        CLEAN_CSV.encode("utf-8-sig"),
        CLEAN_CSV.encode("cp1252"),
        CLEAN_CSV.replace("\n", "\r\n").encode("utf-16"),
        CLEAN_CSV.replace("\n", "\r"),
        "sep=;\nFile;AUTHOR;Year\na;Pérez, Ana;1650,0\nb;Núñez;1700,0",
        "My texts, by date\n\n file \tauthor\tyear\t\n a\tPérez, Ana \t1650.0\t\n\t\t\t\nb\tNúñez\t1 700\t\n",
        '# made by "a tool"\nfile|author|year\na|Pérez, Ana|1650\nb|Núñez|1700\n',
        'file\tauthor\tyear\n"1"\ta\tPérez, Ana\t1650\n"2"\tb\tNúñez\t1700\n',
        ',file,author,year\n0,a,"Pérez, Ana",1650\n1,b,Núñez,1.7e3\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read_rows(write_files(tmp_path, {"t.csv": content}) / "t.csv") == EXPECTED_ROWS


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pd.DataFrame])
def test_a_frame_reads_like_a_file(frame_type):
    columns = {"File": ["a", "b"], "author": ["Pérez, Ana", "Núñez"], "year": [1650.0, 1700.0], "note": [None, "x"]}
    assert read_rows(frame_type(columns)) == EXPECTED_ROWS
    with pytest.raises(TableError, match="row 1 of the data frame: the column year is empty"):
        read_rows(frame_type(columns | {"year": [1650.0, None]}))


def test_the_first_visible_sheet_is_read(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["file", "author", "year"])
    workbook.active.append(["hidden", "hidden", 1])
    workbook.active.sheet_state = "hidden"
    workbook.active = workbook.create_sheet()
    for row in [["Texts"], [], ["File", "Author", "Year"], *EXPECTED_ROWS]:
        workbook.active.append([None, *row])
    workbook.save(tmp_path / "t.xlsx")
    assert read_rows(tmp_path / "t.xlsx") == EXPECTED_ROWS


@pytest.mark.parametrize("file_encoding", ["cp1250", "utf-8", "utf-16"])
def test_the_given_code_page_applies_only_to_files_that_are_not_unicode(tmp_path, file_encoding):
    write_files(tmp_path, {"t.csv": "old,new\nwziąść,wziąć\n".encode(file_encoding)})
    assert read_table(tmp_path / "t.csv", ["old"], encoding="cp1250").cells.rows() == [("wziąść", "wziąć")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN_CSV.replace('"', ""), "t.csv:2: more cells"),
        (CLEAN_CSV.replace("1700", "1.700"), "t.csv:3: .*thousands"),
        (CLEAN_CSV.replace("1700", "17.5"), "t.csv:3: year must be an integer; got '17.5'"),
        (CLEAN_CSV.replace("\nb,Núñez,1700", "\n\nb,Núñez,"), "t.csv:4: the column year is empty"),
        (CLEAN_CSV.replace('Ana"', "Ana"), "quotation mark"),
        (CLEAN_CSV.replace("\n", ",note\n") + "Total,2,3350,\n", "t.csv:4: a row of totals"),
        ("a,b\n1,2\n", "no header row with the columns file, year"),
        ("", "no header row"),
        (bytes(range(256)), "not a text table"),
    ],
)
def test_an_ambiguous_table_is_rejected_with_its_line(tmp_path, content, message):
    with pytest.raises(TableError, match=message):
        read_rows(write_files(tmp_path, {"t.csv": content}) / "t.csv")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_cell_may_end_with_a_line_break(tmp_path, delimiter):
    (tmp_path / "a.csv").write_text('a|b\nx|"one\n"\n"y|z"|two\n'.replace("|", delimiter))
    cells = read_table(tmp_path / "a.csv", ["a"], encoding="cp1252").cells
    assert cells.rows() == [("x", "one"), (f"y{delimiter}z", "two")]


@pytest.mark.parametrize("cells", [['"Rain," she said', 'a 5" nail'], ['"Rain, she said', 'and left"'], ['"', '"']])
def test_quotation_marks_of_sentences_between_tabs_stay_text(tmp_path, cells):
    (tmp_path / "a.tsv").write_text("a\tb\n" + "".join(f"{cell}\t1\n" for cell in cells))
    assert read_table(tmp_path / "a.tsv", ["a"], encoding="cp1252").cells["a"].to_list() == cells


@pytest.mark.parametrize(
    "content",
    [
        "miedo\nword\nrazón",
        "Lemma\r\nmiedo \r\n\r\nword\r\nrazón\r\n",
        "My list\nlemma;n\nmiedo;1\nword;2\nrazón;3\n",
        "miedo, word, razón\n",
    ],
)
def test_a_word_list_may_have_a_header_more_columns_or_a_single_line(tmp_path, content):
    assert read_word_file(tmp_path, content).entries.to_list() == ["miedo", "word", "razón"]


@pytest.mark.parametrize("source", ["miedo, ira", ["miedo", "ira"], pd.DataFrame({"noun": ["miedo", "ira"]})])
def test_a_word_list_may_be_given_inline(source):
    assert read_words(source, "bases", encoding="cp1252").entries.to_list() == ["miedo", "ira"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("łza\n".encode("cp1250"), "no entry occurs.*'³za'"), ("miedo,ira\npaso,pena\n", r"further columns.*ira, pena")],
)
def test_a_word_list_that_does_not_fit_the_corpus_is_rejected(tmp_path, content, message):
    with pytest.raises(TableError, match=message):
        words = read_word_file(tmp_path, content)
        words.match_corpus(lambda entries: entries.is_in(["łza", "miedo", "ira", "paso", "pena"]), keep_case=False)


def test_valid_utf8_is_read_as_utf8_however_unusual_its_characters(tmp_path):
    sentence = "撑堆惧箔" * 7 + "撑"
    rows = [("sentence", "collocation", "lf"), (sentence, "took a long walk", "Oper1")]
    rows += [("Prices soared in May.", "Prices soared", "IncepPredPlus")]
    rows += [('"The café had a ""faint"" smell."', "faint smell", "AntiMagn")]
    rows += [("Heavy rain fell on 3 May.", "Heavy rain", "Magn")]
    path = write_files(tmp_path, {"t.tsv": "".join("\t".join(row) + "\n" for row in rows)}) / "t.tsv"
    assert read_table(path, ["sentence"], encoding="cp1252").get_strings("sentence")[0] == sentence
