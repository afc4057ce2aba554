from xml.sax.saxutils import escape, quoteattr

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collodrift import CorpusError
from collodrift.corpus.vertical import convert_vertical

ARC_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "HEAD", "DEPREL")


def convert_text(text, columns=()):
    """Return the lines of the CoNLL-U without their empty cells."""
    lines = convert_vertical(text.splitlines(keepends=True), "a.vrt", columns)
    return [" ".join(cell for cell in line.text.split("\t") if cell != "_") for line in lines]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Dio\tV\tdar\nvoces\tN\tvoz\n", ()),
        ("Dio\tdar\tV\nvoces\tvoz\tN\n", ()),
        ("\ufeffDio \tV\tdar-v\r\nvoces\tN\tvoz-n\r\n", ()),
        ("# a comment\n1\tDio\tV\tdar\n2\tvoces\tN\tvoz\n", ()),
        ("Dio\t1\tdar\tV\t0\nvoces\t2\tvoz\tN\t1\n", ()),
        ("<!-- #vrt positional-attributes: word lex/ pos lemma/ -->\nDio\t|x|\tV\t|dar|\nvoces\t|\tN\t|voz|vez|\n", ()),
        ("<!-- two\nlines -->\nV\tDio\tdio\tdar-v\nN\tvoces\tvoces\tvoz-n\n", ("tag", "word", "lc", "lempos")),
    ],
)
def test_columns_are_declared_named_or_recognized(text, columns):
    assert convert_text(text, columns) == ["1 Dio dar V", "2 voces voz N", ""]


def test_one_or_two_columns_are_enough():
    assert convert_text("Dio\nNueva York\n#\n") == ["1 Dio", "2 Nueva York", "3 #", ""]
    assert convert_text("Dio\tVERB\nvoces\tNOUN\n") == ["1 Dio VERB VERB", "2 voces NOUN NOUN", ""]
    assert convert_text("Dio\tdar\nvoces\t<unknown>\n") == ["1 Dio dar", "2 voces", ""]


def test_entities_are_decoded_and_glue_removes_a_space():
    text = '<text author="O&apos;Neill &amp; hijo" n=3>\n&lt;\n<g/>\n&amp;c.\n&para\n&#241;\n<\n</text>\n'
    assert convert_text(text) == [
        *("# newdoc", "# author = O'Neill & hijo", "# n = 3"),
        *("1 < SpaceAfter=No", "2 &c.", "3 &para", "4 ñ", "5 <", ""),
    ]


def test_inner_structures_inherit_fields_which_end_with_their_structure():
    text = """<doc id="a" year="1650" author="Lope">\n<text>\none\n</text>
    <story id="b" datefrom="16400101" dateto="16601231">\ntwo\n</story>\nthree\n</doc>\n<doc>\nfour\n</doc>"""
    outer_header = ["# newdoc id = a", "# year = 1650", "# author = Lope"]
    assert [line for line in convert_text(text) if not line.startswith(("# datefrom", "# dateto"))] == [
        *(*outer_header, "1 one", ""),
        *("# newdoc id = b", "# author = Lope", "# date = 1640-1660", "1 two", ""),
        *(*outer_header, "1 three", ""),
        *("# newdoc", "1 four", ""),
    ]


def test_marked_sentences_are_kept_whole_and_others_end_at_a_terminator():
    text = '<sentence id="s1">\nSr\n.\n\n<ne date="1">\nX\n</ne>\n</sentence>\na\n.\n»\nb\n<p>\nc\n\nd\n'
    assert convert_text(text) == [
        *("# sent_id = s1", "1 Sr", "2 .", "3 X", ""),
        *("1 a", "2 .", "3 »", "", "1 b", "", "1 c", "", "1 d", ""),
    ]


def test_arcs_are_kept_and_lines_point_to_their_source():
    text = "<s>\n07\tDio\tdar\tVERB\t\tROOT\n<x/>\n08\tvoces\tvoz\tNOUN\t07\tobj\n09\t.\t.\tPUNCT\t99\tpunct\n</s>"
    assert convert_text(text, ARC_COLUMNS) == [
        "1 Dio dar VERB 0 ROOT",
        "2 voces voz NOUN 1 obj",
        "3 . . PUNCT punct",
        "",
    ]
    assert [line.line_number for line in convert_vertical(text.split("\n"), "a.vrt", ARC_COLUMNS)] == [2, 4, 5, 5]


def test_korp_attributes_become_the_columns_of_conllu():
    text = "<!-- #vrt positional-attributes: word ref lemma pos msd dephead deprel spaces norm -->\n"
    text += "Ouo\t1\thaber\tV\tMood=Ind\t0\troot\tSpaceAfter=No\tHubo\n"
    assert convert_text(text) == ["1 Ouo haber V V Mood=Ind 0 root SpaceAfter=No|Norm=Hubo", ""]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("Dio\tV\tdar\nvoces N voz\n", (), r"a\.vrt:2: expected a structure tag, or a token"),
        ("Dio V dar\nvoces N voz\n", (), "got spaces"),
        ("ouo\tovo\toír\nvozes\tvoces\tvoz\n", (), "both column 2 and column 3 may hold the lemma"),
        ("Dio\tV\n", ARC_COLUMNS, "expected the 6 columns"),
        ("Dio\tV\n", ("lemma", "tag"), "must include FORM"),
        ("Dio\n<!-- open\nvoces\n", (), r"a\.vrt:3: the file ends inside a comment"),
    ],
)
def test_an_invalid_or_ambiguous_file_is_refused(text, columns, message):
    with pytest.raises(CorpusError, match=message):
        convert_text(text, columns)


WORDS = st.text("añ<>&\"'#=/.1", min_size=1, max_size=5)


@given(
    author=WORDS, sentences=st.lists(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), min_size=1, max_size=3)
)
def test_an_independent_reader_gets_back_what_was_written(author, sentences):
    lines = [f"<doc author={quoteattr(author)}>"]
    for sentence in sentences:
        lines += ["<s>", *(f"{escape(form)}\t{escape(lemma)}" for form, lemma in sentence), "</s>"]
    parsed = conllu.parse("\n".join(line.text for line in convert_vertical(lines, "a.vrt", ("word", "lemma"))))
    assert [[(token["form"], token["lemma"]) for token in sentence] for sentence in parsed] == sentences
    assert parsed[0].metadata["author"] == author


@given(st.lists(st.text('<>/s!-\t 1&#;a="g', max_size=12), max_size=8))
def test_any_lines_give_ten_columns_or_an_error(lines):
    try:
        output = [line.text for line in convert_vertical(lines, "a.vrt")]
    except CorpusError as error:
        assert str(error).startswith("a.vrt")
    else:
        assert all(line.count("\t") == 9 for line in output if line and not line.startswith("# "))
