import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift
from collodrift import CorpusError

TEXT = make_clauses("dar paso")
SHORT_LINE = TEXT.replace("paso\tNOUN", "paso NOUN")
BROKEN_TOKEN = TEXT.replace("\n\n", "\n3\t\n\t\n\tSPACE\t_SP\t_\t2\tdep\t_\t_\n\n")


def list_damage(counts):
    return [(entry.kind, entry.occurrence_count, entry.line) for entry in counts.corpus.damage]


@pytest.mark.parametrize("content", [SHORT_LINE + TEXT * 2, SHORT_LINE])
def test_one_bad_sentence_in_a_short_file_does_not_stop_the_corpus(tmp_path, content):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": TEXT * 5, "b.conllu": content}))
    assert get_frequencies(counts) == {("paso", "dar"): 5 + content.count(TEXT)}
    assert list_damage(counts) == [("short_line", 1, 2)]


def test_a_long_damaged_first_sentence_is_not_taken_for_another_format(tmp_path):
    sentence = "".join(f"{number} a a X _ _ 0 root _ _\n" for number in range(1, 30))
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": f"{sentence}\n{TEXT}"}))
    assert list_damage(counts) == [("short_line", 1, 1)]


def test_a_file_that_is_mostly_damaged_stops_the_corpus(tmp_path):
    with pytest.raises(CorpusError, match=r"b\.conllu:2: .*20 of the file's 20 sentences"):
        collodrift.count(write_files(tmp_path, {"a.conllu": TEXT * 500, "b.conllu": SHORT_LINE * 20}))


def test_a_rare_line_break_inside_a_token_is_reported_as_such(tmp_path):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": TEXT * 60 + BROKEN_TOKEN}))
    assert [(entry.kind, entry.line) for entry in counts.corpus.damage] == [("line_break", 183)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("\t_\t_\t0", "\t_\t0").replace("\t_\t_\t1", "\t_\t1"), ":1: 9 columns.*'root'.*columns"),
        ("1\tdio\tdar\tVERB\t0\troot\t_\t_\n", ":1: 8 columns.*columns"),
        (TEXT.replace("\t0\t", "\t0.0\t").replace("\t1\t", "\t1.0\t"), ":1: the head is written 0.0"),
        (BROKEN_TOKEN + TEXT, ":3: a line break inside a token"),
        ("( (IP-MAT (NP-SBJ (PRO he))\n  (VBD came)))\n", ":1: constituency trees"),
        ("<TEI><text><p>Tuvo mucho miedo.</p></text></TEI>\n", ":1: XML"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, message):
    with pytest.raises(CorpusError, match=f"a.conllu{message}"):
        collodrift.count(write_files(tmp_path, {"a.conllu": content}))


def test_the_error_for_unknown_labels_lists_the_most_frequent_first(tmp_path):
    rare_labels = "".join(TEXT.replace("obj", f"a{index}") for index in range(60))
    with pytest.raises(CorpusError, match="labels root zz a0 "):
        collodrift.count(write_files(tmp_path, {"a.conllu": rare_labels + TEXT.replace("obj", "zz") * 5}))
