import gzip
import re
from collections import Counter

import polars as pl
import pyconll
import pytest
from corpora import get_frequencies, make_clauses, make_random_corpus, make_sentence, write_files
from wcwidth import wcswidth

import collodrift
from collodrift import build_concordance
from collodrift.concordance.lines import format_lines

FEAR = make_sentence(
    "él PRON 3 nsubj Ella",
    "le PRON 3 iobj le Case=Dat",
    "tener VERB 0 root tuvo",
    "el DET 6 det los",
    "grande ADJ 6 amod grandes",
    "miedo NOUN 3 obj miedos Number=Plur",
    "ayer ADV 3 advmod",
)
MISSED = make_sentence("haber VERB 0 root ouo", "miedo NOUN 1 nsubj myedo", "prestamente ADV 1 advmod")


@pytest.fixture
def corpus(tmp_path):
    early = "# author = Ana\n# genre = law\n" + make_clauses("haber temor", "comer pan") + MISSED
    late = "# sent_id = s1\n" + FEAR + make_clauses("tener temor", "perder miedo")
    return write_files(tmp_path / "corpus", {"b/1300_early.conllu": early, "a/1800_late.conllu": late})


def test_a_row_has_the_context_the_fields_and_the_syntax(corpus):
    (row,) = build_concordance(corpus, base="miedo", collocate="tener").to_dicts()
    expected = {
        "left": "Ella le",
        "match": "tuvo los grandes miedos",
        "right": "ayer",
        "year": 1800,
        "author": None,
        "sentence_id": "s1",
        "determiner": "los",
        "number": "plural",
        "modifier": "grande",
        "preposition": None,
        "dative": True,
        "reflexive": False,
    }
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"base": "Temor"}, ["haber temor", "tener temor"]),
        ({"base": ["temor", "pan"], "collocate": "haber,comer"}, ["haber temor", "comer pan"]),
        ({"collocate": "*e?"}, ["haber temor", "comer pan", "tuvo los grandes miedos", "tener temor", "perder miedo"]),
        ({"collocate": r"re:[cp]\w{1,3}er"}, ["comer pan", "perder miedo"]),
        ({"collocate": "tuvo", "match_forms": True}, ["tuvo los grandes miedos"]),
        ({"base": "myedo", "match_forms": True, "window": 1}, ["ouo myedo"]),
        ({"collocate": "*mente", "relations": "verb-adverb"}, ["ouo myedo prestamente"]),
        ({"base": "*mente,ayer", "window": 0}, ["prestamente", "ayer"]),
        ({"base": "temor", "where": "genre=law"}, ["haber temor"]),
        ({"base": "miedo", "lemma_map": {"temor": "miedo"}, "where": "year=1300"}, ["haber temor"]),
        ({"base": "zzz"}, []),
    ],
)
def test_a_query_lists_its_tokens_in_order_of_date(corpus, query, expected):
    assert build_concordance(corpus, **query)["match"].to_list() == expected


def test_a_collocate_matches_with_or_without_its_preposition(tmp_path):
    text = "".join(make_sentence("poner VERB 0 root", f"{word} ADP 3 case", "duda NOUN 1 obl") for word in ("en", "a"))
    write_files(tmp_path, {"a.conllu": text})
    assert len(build_concordance(tmp_path, collocate="poner", relations="verb-oblique")) == 2
    assert build_concordance(tmp_path, collocate="poner en", relations="verb-oblique")["preposition"].to_list() == [
        "en"
    ]


def test_the_rows_are_the_counted_tokens_for_any_chunk_size(tmp_path):
    write_files(tmp_path, {"a.conllu": make_random_corpus(1)})
    table = build_concordance(tmp_path, base="*")
    assert Counter(table.select("base", "collocate").rows()) == get_frequencies(collodrift.count(tmp_path))
    assert table["token_id"].is_unique().all()
    assert build_concordance(collodrift.count(tmp_path), base="*", chunk_size=300, threads=3).equals(table)


def test_a_window_finds_the_pairs_that_a_word_by_word_search_finds(tmp_path):
    text = make_random_corpus(2)
    write_files(tmp_path, {"a.conllu": text})
    expected = set()
    for sentence in pyconll.load_from_string(text):
        lemmas = [word.lemma.lower() for word in sentence if word.id.isdigit()]
        expected |= {
            (sentence.id, base + 1, collocate + 1)
            for base in range(len(lemmas))
            for collocate in range(len(lemmas))
            if lemmas[base] == "miedo" and lemmas[collocate].startswith("x") and abs(base - collocate) <= 3
        }
    query = {"base": "miedo", "collocate": "x*"}
    table = build_concordance(tmp_path, **query, window=3)
    counted_ids = set(build_concordance(tmp_path, **query)["token_id"])
    assert set(table.filter("is_counted")["token_id"]) == counted_ids
    rows = table.select("sentence_id", "token_id", "is_counted").rows()
    found = [(sentence, *map(int, token_id.split("-")[2:4]), is_counted) for sentence, token_id, is_counted in rows]
    assert {row[:3] for row in found if not row[3] or abs(row[1] - row[2]) <= 3} == expected
    assert len(expected) > 20


def test_the_context_is_cut_by_words_and_extended_by_sentences_within_a_text(corpus):
    def get_context(**options):
        return build_concordance(corpus, **options).select("left", "right").row(0)

    assert get_context(collocate="tener", context=1) == ("le", "ayer")
    assert get_context(base="temor", context_sentences=1) == ("", "comer pan")
    assert get_context(collocate="perder", context_sentences=5, context=3) == ("ayer tener temor", "")


def test_a_multiword_token_is_shown_as_written(tmp_path):
    rows = make_sentence("a ADP 3 mark", "él PRON 3 iobj", "dar VERB 0 root", "miedo NOUN 3 obj", ". PUNCT 3 punct")
    lines = rows.splitlines()
    lines.insert(1, "2-3\tl'a\t_\t_\t_\t_\t_\t_\t_\t_")
    lines[4] = lines[4][:-1] + "SpaceAfter=No"
    write_files(tmp_path, {"a.conllu": "\n".join(lines) + "\n"})
    assert build_concordance(tmp_path, base="miedo").select("left", "match", "right").rows() == [
        ("a", "l'a miedo", ".")
    ]


def test_the_left_context_sorts_from_its_last_word(tmp_path):
    text = "".join(
        make_sentence(f"{first} X 3 dep", f"{second} X 3 dep", "dar VERB 0 root", "miedo NOUN 3 obj")
        for first, second in ("aZ", "cb", "bb")
    )
    write_files(tmp_path, {"a.conllu": text})
    assert build_concordance(tmp_path, base="miedo", sort="left")["left"].to_list() == ["b b", "c b", "a Z"]


def test_a_sample_depends_only_on_its_seed(tmp_path):
    write_files(tmp_path, {"a.conllu": make_clauses("dar miedo 200")})
    first, again, other = (build_concordance(tmp_path, base="miedo", sample=9, seed=seed) for seed in (1, 1, 2))
    assert first["token_id"].n_unique() == 9
    assert first.equals(again)
    assert not first.equals(other)


def test_an_id_survives_everything_but_a_change_of_its_own_text(corpus, tmp_path):
    original_ids = build_concordance(corpus, base="temor")["token_id"].to_list()
    early = (corpus / "b/1300_early.conllu").read_text().replace("Ana", "Eva").replace("\n", "\r\n")
    files = {
        "1300_early.conllu.gz": gzip.compress(early.replace("nsubj", "obj").encode()),
        "1200_other.conllu": make_clauses("comer pan"),
        "1800_late.conllu": (corpus / "a/1800_late.conllu").read_text().replace("perder", "sentir"),
    }
    new_ids = build_concordance(write_files(tmp_path / "moved", files), base="temor")["token_id"].to_list()
    assert new_ids[0] == original_ids[0]
    assert new_ids[1] != original_ids[1]


def test_the_format_of_ids_is_stable_between_versions(corpus):
    assert build_concordance(corpus, collocate="comer")["token_id"].to_list() == ["t9bb8296e5331-2-2-1-658"]


def test_identical_texts_get_different_ids(tmp_path):
    write_files(tmp_path, dict.fromkeys(("16/a.conllu", "17/a.conllu", "17/b.conllu"), make_clauses("dar miedo")))
    assert build_concordance(tmp_path, base="miedo")["token_id"].n_unique() == 3


def test_the_terminal_lines_align_wide_characters_and_escape_controls():
    columns = {"year": [1300, None], "period": "14", "text": ["甲乙", "b"], "right": ["\x1b[2J", "y" * 300]}
    table = pl.DataFrame(columns | {"left": ["恐惧" * 40, "x"], "match": "dar miedo", "is_counted": [True, False]})
    lines = format_lines(table, 100).split("\n")
    assert len({wcswidth(line.partition("[dar")[0]) for line in lines}) == 1
    assert max(map(wcswidth, lines)) <= 100
    assert "\x1b" not in lines[0]
    assert "*" in lines[1]


def test_the_command_reads_standard_input(run_cli):
    assert "\ttuvo los grandes miedos\t" in run_cli("concordance", "-", "--base", "miedo", stdin=FEAR).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give base or collocate"),
        ({"base": "re:("}, "is not a regular expression"),
        ({"base": "a", "collocate": "b", "window": 0}, "give only one"),
        ({"base": "miedo", "sort": "size"}, "sort must name columns"),
    ],
)
def test_an_invalid_query_is_an_error(corpus, options, message):
    with pytest.raises(collodrift.OptionError, match=re.escape(message)):
        build_concordance(corpus, **options)
