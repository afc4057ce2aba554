import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift
from collodrift import TableError

TEXT = make_clauses("dar paso")


def count_with_table(directory, names, table, **options):
    write_files(directory, {f"corpus/{name}.conllu": TEXT for name in names} | {"m.csv": table})
    return collodrift.count(directory / "corpus", metadata=directory / "m.csv", **options)


def test_metadata_reaches_documents_and_files_and_reports_what_does_not_match(tmp_path):
    files = {"x/a.conllu": f"# newdoc id = d1\n{TEXT}# newdoc id = d2\n{TEXT}", "x/b.conllu": TEXT, "y/b.conllu": TEXT}
    write_files(tmp_path, files | {"m.tsv": "ID\tGenre\nd1\tlaw\nx/b\tsaga\nlost\tlaw\ny\\b.conllu\tpoem\n"})
    counts = collodrift.count(tmp_path, metadata=tmp_path / "m.tsv")
    expected_rows = [("d1", "law"), ("d2", None), ("x/b", "saga"), ("y/b", "poem")]
    assert counts.texts().select("text", "genre").rows() == expected_rows
    assert "m.tsv:4 (lost)" in str(counts.corpus.notes[0])
    assert "first d2" in str(counts.corpus.notes[1])


@pytest.mark.parametrize(
    ("names", "table"),
    [
        (["007", "012"], "id,year\n7,1500\n12,1700\n"),
        (["7", "8"], "id,year\n007,1500\n8.0,1700\n"),
        (["a", "b"], "TLG,year\na,1500\nb,1700\n"),
        (["a", "b"], "source,year\nA.xml,1500\nC:\\texts\\b.txt,1700\n"),
        (["1", "x"], "id,signature,year\n1,x,1700\n2,1,1500\n"),
        (["a", "b"], "id,STARTDATE,ENDDATE\na,1490,1510\nb,1700,1700\n"),
        (["a", "b"], "id,Date of composition\na,c. 1500\nb,1700\n"),
        (["a", "b"], '"file","year"\n"1","a",1500\n"2","b",1700\n'),
    ],
)
def test_the_key_is_the_column_whose_values_name_the_texts(tmp_path, names, table):
    assert count_with_table(tmp_path, names, table).texts()["year"].to_list() == [1500, 1700]


def test_start_and_end_columns_may_be_before_or_around_the_year_0(tmp_path):
    table = "id,STARTDATE,ENDDATE\na,-800,-701\nb,-50,50\nc,0,100\nd,1,50\n"
    assert count_with_table(tmp_path, "abcd", table).texts()["year"].to_list() == [-751, 0, 50, 25]


def test_a_key_column_of_authors_is_also_their_field(tmp_path):
    counts = count_with_table(tmp_path, ["lope", "teresa"], "author,year\nLope,1600\nTeresa,1570\n")
    assert counts.texts()["author"].to_list() == ["Lope", "Teresa"]


def test_document_ids_are_preferred_to_a_column_that_names_their_file(tmp_path):
    table = "Text_ID\tID\tDate\tSpeaker_name\na\tu1\t1995-01-02\tRuiz, Ana\na\tu2\t2020-01-02\tGil, Eva\n"
    write_files(tmp_path, {"a.conllu": f"# newdoc id = u1\n{TEXT}# newdoc id = u2\n{TEXT}", "m.tsv": table})
    texts = collodrift.count(tmp_path, metadata=tmp_path / "m.tsv").texts()
    assert texts.select("year", "author").rows() == [(1995, "Ruiz, Ana"), (2020, "Gil, Eva")]


def test_all_metadata_tables_are_used(tmp_path):
    write_files(tmp_path, {"a.conllu": TEXT, "1.csv": "file,author\na,Ana\n", "2.csv": "file,genre\na,law\n"})
    texts = collodrift.count(tmp_path, metadata=[tmp_path / "1.csv", tmp_path / "2.csv"]).texts()
    assert texts.select("author", "genre").rows() == [("Ana", "law")]


def test_a_wildcard_names_one_table_for_each_file(tmp_path):
    for year in (1995, 2020):
        table = f"ID\tDate\nu{year}\t{year}-01-02\n"
        write_files(tmp_path, {f"{year}/a.conllu": f"# newdoc id = u{year}\n{TEXT}", f"{year}/a-meta.tsv": table})
    counts = collodrift.count(tmp_path, metadata=tmp_path / "*/*-meta.tsv")
    assert (counts.texts()["year"].to_list(), counts.corpus.notes) == ([1995, 2020], [])
    write_files(tmp_path, {"2020/b-meta.tsv": "ID\tDate\nu1995\t1996\n"})
    with pytest.raises(TableError, match=r"b-meta\.tsv:2: .*a-meta\.tsv:2"):
        collodrift.count(tmp_path, metadata=tmp_path / "*/*-meta.tsv")


def test_the_field_option_chooses_among_columns(tmp_path):
    table = "file,year,copied,author,scribe\na,1200,1500,Ana,Eva\n"
    texts = count_with_table(tmp_path, ["a"], table, field=["year=copied", "author=Scribe"]).texts()
    assert texts.select("year", "author").rows() == [(1500, "Eva")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,year\na,1500\na,1600\n", "m.csv:3: .*m.csv:2"),
        ("file,year\na,15x0\n", "m.csv:2: the date"),
        ("file,year\nz,1500\n", "no value"),
    ],
)
def test_a_metadata_table_that_contradicts_itself_or_the_corpus_is_rejected(tmp_path, table, message):
    with pytest.raises(TableError, match=message):
        count_with_table(tmp_path, ["a"], table)


def test_a_lemma_map_in_another_code_page_needs_the_table_encoding(tmp_path):
    write_files(tmp_path, {"a.conllu": make_clauses("wziąść ślub"), "map.csv": "wziąść;wziąć\n".encode("cp1250")})
    with pytest.raises(TableError, match=r"no entry occurs.*wzi¹œæ.*table_encoding"):
        collodrift.count(tmp_path, lemma_map=tmp_path / "map.csv")
    counts = collodrift.count(tmp_path, lemma_map=tmp_path / "map.csv", table_encoding="cp1250")
    assert get_frequencies(counts) == {("ślub", "wziąć"): 1}
