import gzip

import pytest
from corpora import write_files

from collodrift import CorpusError
from collodrift.parsing.config import InputConfig
from collodrift.parsing.discovery import find_input_files
from collodrift.parsing.readers import iter_segments
from collodrift.parsing.segments import MAX_PARAGRAPH_CHARACTERS

HEADER = """<teiHeader><fileDesc><titleStmt><title>La  obra</title><author>Vega, Lope (1562-1635)</author></titleStmt>
<publicationStmt><date when="2020-03-28"/></publicationStmt><sourceDesc>{}</sourceDesc></fileDesc>{}</teiHeader>"""


@pytest.fixture
def read_segments(tmp_path):
    def read(name, content, **options):
        (input_file,) = find_input_files(write_files(tmp_path, {name: content}) / name, tmp_path / "out")
        return list(iter_segments(input_file, InputConfig(**options)))

    return read


def make_tei(body, header=""):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="T1">{header}<text><body>{body}</body></text></TEI>'


def join_cells(segments):
    """Return each sentence as its rows without their empty cells."""
    return [[" ".join(cell for cell in row if cell != "_") for row in segment.content] for segment in segments]


def test_wrapped_lines_are_joined_and_long_lines_are_paragraphs(read_segments):
    wrapped = read_segments("a.txt.gz", gzip.compress(b"one\r\n two\r\n \r\n\r\n# three"))
    assert [segment.content for segment in wrapped] == ["one two", "# three"]
    long_line = " ".join(["word"] * 50)
    assert [segment.content for segment in read_segments("b.txt", f"Title\n{long_line}\n")] == ["Title", long_line]


def test_a_long_paragraph_is_split_between_sentences_without_loss(read_segments):
    text = " ".join(["A short sentence."] * 3000)
    paragraphs = [segment.content for segment in read_segments("a.txt", text)]
    assert " ".join(paragraphs) == text
    assert all(len(paragraph) <= MAX_PARAGRAPH_CHARACTERS and paragraph.endswith(".") for paragraph in paragraphs)


@pytest.mark.parametrize(
    "text", ["1\tIn the beginning was the word.\n2\tAnd the word was there.\n", "<p>\nA line of running text.\n</p>\n"]
)
def test_prose_with_tabs_or_tags_is_plain_text(read_segments, text):
    assert isinstance(read_segments("a.txt", text)[0].content, str)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conllup", "# global.columns = ID FORM UPOS LEMMA PARSEME:MWE\n1\tTuvo\tVERB\ttener\t1:LVC.full\n"),
        ("a.conllup", "# global.columns = ID FORM LEMMA UPOS\n1\tTuvo\ttener\tVERB\n"),
        ("a.txt", "# global.columns = FORM UPOS LEMMA\nTuvo\tVERB\ttener\n"),
        ("a.conllu", "1\tTuvo\ttener\tVERB\n1.1\tx\t_\t_\n"),
        ("a.txt", "1\tTuvo\ttener\tVERB" + "\t_" * 6),
    ],
)
def test_conllu_is_read_by_its_declared_columns(read_segments, name, content):
    assert [segment.content for segment in read_segments(name, content)] == [[["1", "Tuvo", "tener", "VERB", *"_" * 6]]]


def test_vertical_text_is_recognized_under_any_suffix(read_segments):
    (segment,) = read_segments("a.txt", '<text year="1650">\nTuvo\nmiedo\n</text>\n')
    assert (segment.comments, segment.get_text()) == ("# newdoc\n# year = 1650\n", "Tuvo\nmiedo")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", "1\ta\ta\n3\tb\tb\n", r"a\.conllu:2: expected the word ID 2; got 3"),
        ("a.conllu", "1\ta\ta\n2 b b\n", r"a\.conllu:2: expected ID, FORM, LEMMA"),
        ("a.conllup", "# global.columns = ID LEMMA\n", r"a\.conllup:1: .* lack FORM"),
        ("a.xml", "<TEI>\n<text><w>a</text></TEI>", r"a\.xml:2: not well-formed"),
        ("a.xml", "<html><p>Some running text.</p></html>", "expected TEI"),
        ("a.txt", "a\n".encode("utf-16-le"), r"a\.txt:1: .*encoding='utf-16'"),
    ],
)
def test_an_invalid_file_is_refused_with_its_line(read_segments, name, content, message):
    with pytest.raises(CorpusError, match=message):
        read_segments(name, content)


def test_eltec_words_keep_their_lemmas_and_tags(read_segments):
    body = """<p><s><w pos="VERB+PRON" lemma="dar+ele" msd="PS 3S">Deu-lhe</w>
    <rs><w pos="NOUN" lemma="mão" msd="Number=Plur" join="right">mãos</w></rs> <pc pos="pu">.</pc>
    <note><w>nota</w></note></s><s><w>Fim</w></s></p>"""
    assert join_cells(read_segments("a.xml", make_tei(body))) == [
        ["1 Deu-lhe dar VERB VERB+PRON", "2 mãos mão NOUN NOUN Number=Plur SpaceAfter=No", "3 . PUNCT pu"],
        ["1 Fim"],
    ]


def test_teitok_tokens_keep_their_modern_forms_and_contractions(read_segments):
    body = """<p><tok nform="Hubo" lemma="haber">O<del>n</del>u<lb/>o</tok> <tok form="--"><del>un</del></tok>
    <tok fform="miedo">m<hi>o</hi></tok> <tok>del<dtok form="de" lemma="de"/><dtok form="el" pos="DA"/></tok>
    <tok><choice><orig>rrey</orig><reg>rey</reg></choice></tok><tok nform="."><ee/></tok> <tok>Fin</tok>!</p>"""
    assert join_cells(read_segments("a.xml", make_tei(body))) == [
        ["1 Ouo haber Norm=Hubo", "2 miedo", "3-4 del", "3 de de", "4 el DA", "5 rrey Norm=rey|SpaceAfter=No", "6 ."],
        ["1 Fin SpaceAfter=No", "2 !"],
    ]


def test_tei_without_tokens_is_read_as_paragraphs(read_segments):
    body = """<head>Uno</head>
    <p>Tuvo <hi>mie</hi>-
    <lb break="no"/>do <choice><abbr>q</abbr><expan>que</expan></choice><note>nota</note></p>
    <lg><l>a</l><l>b</l></lg>"""
    assert [segment.content for segment in read_segments("a.xml", make_tei(body))] == ["Uno", "Tuvo miedo que", "a b"]


@pytest.mark.parametrize(
    ("source", "profile", "date"),
    [
        (
            '<bibl type="printSource"><date>1900</date></bibl><bibl type="firstEdition"><date>1868</date></bibl>',
            "",
            "1868",
        ),
        ('<bibl type="digitalSource"><date>2005</date></bibl><bibl><date>Madrid, 1605</date></bibl>', "", "1605"),
        ('<bibl type="firstEdition"><date/></bibl><origDate notBefore="0950" notAfter="1010-05"/>', "", "950-1010"),
        (
            "<bibl><date>1900</date></bibl>",
            '<correspAction type="sent"><date when="1584-06-09"/></correspAction>',
            "1584",
        ),
        ('<bibl type="digitalSource"><date>2005</date></bibl>', "", None),
    ],
)
def test_the_tei_header_gives_the_date_of_the_text_and_never_of_the_edition(read_segments, source, profile, date):
    header = HEADER.format(source, f"<profileDesc>{profile}</profileDesc>")
    (segment,) = read_segments("a.xml", make_tei("<w>a</w>", header))
    date_line = f"# date = {date}\n" if date else ""
    assert segment.comments == f"# newdoc id = T1\n{date_line}# author = Vega, Lope (1562-1635)\n# title = La obra\n"


def test_a_tei_corpus_has_a_text_for_each_document_in_its_declared_encoding(read_segments):
    content = f'<?xml version="1.0" encoding="ISO-8859-1"?><teiCorpus>{make_tei("<w>año</w>") * 2}</teiCorpus>'
    segments = read_segments("a.xml", content.encode("latin-1"))
    assert [(segment.comments, segment.get_text()) for segment in segments] == [("# newdoc id = T1\n", "año")] * 2


def test_internal_entities_are_expanded_and_external_ones_are_refused(read_segments, tmp_path):
    internal = '<!DOCTYPE TEI [<!ENTITY word "que">]>' + make_tei("<w>&word;</w>")
    assert read_segments("a.xml", internal)[0].get_text() == "que"
    (tmp_path / "other.txt").write_text("included")
    external = internal.replace('"que"', f'SYSTEM "{(tmp_path / "other.txt").as_uri()}"')
    with pytest.raises(CorpusError, match="Entity 'word' not defined"):
        read_segments("b.xml", external)
