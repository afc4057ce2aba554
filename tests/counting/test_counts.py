import dataclasses

import numpy as np
import polars as pl
import pytest
from corpora import get_frequencies, make_clauses, make_random_corpus, make_sentence, write_files
from polars.testing import assert_frame_equal

import collodrift
from collodrift.counting.annotation import Syntax
from collodrift.counting.rescan import add_details

RICH_SENTENCE = make_sentence(
    "rey NOUN 3 nsubj",
    "él PRON 3 obj le Case=Dat",
    "poner VERB 0 root puso Number=Sing|Person=3",
    "el DET 8 det los Definite=Def",
    "terriblemente ADV 6 advmod",
    "grande ADJ 8 amod",
    "pronto ADV 3 advmod",
    "miedo NOUN 3 obj Miedos Number=Plur",
    "de ADP 10 case",
    "muerte NOUN 8 nmod",
    "en ADP 12 case",
    "alma NOUN 3 obl",
)
TWO_PERIODS = {
    "16/a.conllu": "# genre = law\n" + make_clauses("dar paso 3", "dar fe", "tener fe 2"),
    "17/b.conllu": make_clauses("tener fe"),
}
ARRAY_NAMES = {"lemmas": ["dar", "paso"], "tags": ["VERB", "NOUN"], "labels": ["root", "obj"]}


@pytest.mark.parametrize(
    ("relation", "pairs"),
    [
        ("verb-object", ["miedo poner"]),
        ("noun-adjective", ["miedo grande"]),
        ("subject-verb", ["rey poner"]),
        ("verb-oblique", ["alma poner en"]),
        ("noun-noun", ["muerte miedo de"]),
        ("verb-adverb", ["poner pronto"]),
        ("adjective-adverb", ["grande terriblemente"]),
        ("NOUN/amod/ADJ", ["grande miedo"]),
        ("NOUN/amod/ADJ/head", ["miedo grande"]),
        ("verb/nsubj|obj/NOUN|PRON", ["miedo poner", "rey poner", "él poner"]),
        ("window:2:VERB/NOUN", ["rey poner"]),
        (
            "window:1",
            [
                "grande terriblemente",
                "grande pronto",
                "miedo pronto",
                "terriblemente grande",
                "pronto grande",
                "pronto miedo",
            ],
        ),
    ],
)
def test_each_relation_has_its_base_and_collocate(tmp_path, relation, pairs):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": RICH_SENTENCE * 2}), relations=relation)
    expected = {tuple(pair.split(" ", 1)): 2 for pair in pairs}
    assert get_frequencies(counts) == get_frequencies(add_details(counts)) == expected


def test_a_token_records_its_syntax_forms_and_neighbors(tmp_path):
    counts = add_details(collodrift.count(write_files(tmp_path, {"a.conllu": RICH_SENTENCE})))
    (token,) = counts.get_pairs("verb-object").tokens
    flag_names = " ".join(flag.name for flag in Syntax(int(token["syntax"])))
    assert flag_names == "DETERMINER DEFINITE PLURAL MODIFIER COMPLEMENT DATIVE OBLIQUE SUBJECT CAPITAL"
    fields = ("collocate_form", "determiner", "base_form", "modifier", "complement", "subject", "oblique")
    words = counts.vocabulary.get_words(np.array([token[name] for name in fields]))
    assert " ".join(words) == "puso los miedos grande muerte rey alma"


def test_marginals_are_those_of_the_period_or_the_text(tmp_path):
    counts = collodrift.count(write_files(tmp_path, TWO_PERIODS))
    assert counts.pairs().drop("relation").rows() == [
        ("16", "paso", "dar", 3, 3, 4, 6),
        ("16", "fe", "tener", 2, 3, 2, 6),
        ("16", "fe", "dar", 1, 3, 4, 6),
        ("17", "fe", "tener", 1, 1, 1, 1),
    ]
    by_text = counts.pairs("text").select("text", "genre", "words", "frequency", "total")
    assert by_text.rows()[2:] == [("a", "law", 12, 1, 6), ("b", None, 2, 1, 1)]


@pytest.mark.parametrize("grouping", ["period", "text"])
def test_marginals_and_row_order_equal_those_computed_by_polars(tmp_path, grouping):
    write_files(tmp_path, {"a.conllu": make_random_corpus(6)})
    table = collodrift.count(tmp_path, relations=["NOUN/*/*", "ADP/none/ADP"]).pairs(grouping)
    frequency = pl.col("frequency").sum()
    expected = table.with_columns(
        base_frequency=frequency.over(grouping, "base"),
        collocate_frequency=frequency.over(grouping, "collocate"),
        total=frequency.over(grouping),
    )
    assert_frame_equal(table, expected.sort(pl.col(grouping).rle_id(), -pl.col("frequency"), "base", "collocate"))


def test_the_matrices_of_periods_are_aligned(tmp_path):
    counts = collodrift.count(write_files(tmp_path, TWO_PERIODS))
    matrix, bases, collocates = counts.matrix("verb-object", "17")
    assert (matrix.toarray().tolist(), bases, collocates) == ([[0, 1], [0, 0]], ["fe", "paso"], ["dar", "tener"])
    assert counts.matrix()[0].toarray().tolist() == [[1, 3], [3, 0]]


def test_counts_are_immutable(tmp_path):
    counts = collodrift.count(write_files(tmp_path, TWO_PERIODS))
    table = counts.pairs()
    counts.grouped(where="genre=law", lemma_map={"dar": "tener"}).save(tmp_path / "a.counts")
    assert_frame_equal(counts.pairs(), table)
    with pytest.raises(dataclasses.FrozenInstanceError):
        counts.corpus = None


def test_pooling_can_be_undone(tmp_path):
    pooled = collodrift.count(write_files(tmp_path, TWO_PERIODS), pool=True)
    assert pooled.periods == pooled.grouped(where="genre=law").periods == ["all"]
    assert pooled.grouped(pool=False).periods == ["16", "17"]


def test_selecting_a_period_keeps_its_width(tmp_path):
    write_files(tmp_path, {f"{year}.conllu": make_clauses("dar paso") for year in (1500, 1540, 1590, 1650, 1790)})
    assert collodrift.count(tmp_path, where="period=1500-1599").periods == ["1500-1599"]


@pytest.mark.parametrize(
    "table",
    [
        "Cousa\tcosa\ncosa\tcoisa\n",
        "from,to\ncousa,cosa\ncosa,coisa\n",
        "sep=;\nSpellings\nTo;From\ncosa;cousa\ncoisa;cosa\n",
        {"cousa": "cosa", "cosa": "coisa"},
        pl.DataFrame({"from": ["cousa", "cosa"], "to": ["coisa", "coisa"]}),
    ],
)
def test_a_lemma_map_is_applied_transitively(tmp_path, table):
    write_files(tmp_path, {"a.conllu": make_clauses("fazer cousa", "fazer cosa", "fazer coisa")})
    lemma_map = write_files(tmp_path, {"map.csv": table}) / "map.csv" if isinstance(table, str) else table
    counts = collodrift.count(tmp_path, lemma_map=lemma_map)
    assert get_frequencies(counts) == get_frequencies(add_details(counts)) == {("coisa", "fazer"): 3}
    assert collodrift.examples(counts, "coisa", "fazer")["sentence"][0] == "[[fazer]] [[cousa]]"


def test_a_lemma_map_applies_to_both_words_of_a_phrase(tmp_path):
    write_files(tmp_path, {"a.conllu": RICH_SENTENCE})
    counts = collodrift.count(tmp_path, relations="verb-oblique", lemma_map={"poner": "meter", "en": "em"})
    assert get_frequencies(counts) == get_frequencies(add_details(counts)) == {("alma", "meter em"): 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [("a,b\nb,a\n", "cycle"), ("a,b\na,c\n", "map.csv:2: 'a' was given another"), ("xyz,b\n", "map.csv.*xyz")],
)
def test_a_contradictory_or_unmatched_lemma_map_is_an_error(tmp_path, table, message):
    write_files(tmp_path, {"a.conllu": make_clauses("a b"), "map.csv": table})
    with pytest.raises(collodrift.TableError, match=message):
        collodrift.count(tmp_path, lemma_map=tmp_path / "map.csv")


def test_integer_arrays_count_like_their_file(tmp_path):
    text = make_random_corpus(4)
    relations = ["verb-object", "verb-oblique", "window:3"]
    rows = [line.split("\t") for line in text.split("\n") if line.split("\t")[0].isdigit()]
    lemmas, lemma_ids = np.unique([row[2] for row in rows], return_inverse=True)
    tags, tag_ids = np.unique([row[3] for row in rows], return_inverse=True)
    labels, label_ids = np.unique([row[7] for row in rows], return_inverse=True)
    sentence_ids = np.cumsum([row[0] == "1" for row in rows]) - 1
    counts = collodrift.count_arrays(
        lemma_ids,
        tag_ids,
        label_ids,
        [int(row[6]) for row in rows],
        sentence_ids,
        lemmas=lemmas,
        tags=tags,
        labels=labels,
        text=sentence_ids // 40,
        texts=pl.DataFrame({"year": range(1500, 1800, 40)}),
        relations=relations,
    )
    expected = collodrift.count(write_files(tmp_path, {"a.conllu": text}), relations=relations)
    assert_frame_equal(counts.pairs(), expected.pairs())
    assert_frame_equal(counts.totals(), expected.totals())


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"tag": [0, 2]}, r"tag must be in \[0, 2\); got tag\[1\]=2"),
        ({"head": [0.0, 1.0]}, "head must be a one-dimensional integer array"),
        ({"text": [1, 0]}, r"text must be non-decreasing; got text\[1\]=0 after text\[0\]=1"),
    ],
)
def test_invalid_arrays_are_an_error_that_names_the_value(arrays, message):
    valid_arrays = {"lemma": [0, 1], "tag": [0, 1], "label": [0, 1], "head": [0, 1], "sentence": [0, 0]}
    with pytest.raises(collodrift.CorpusError, match=message):
        collodrift.count_arrays(**valid_arrays | arrays, **ARRAY_NAMES)
