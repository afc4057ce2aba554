import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import make_clauses, make_sentence, write_files
from tiny_models import write_tsv

import collodrift
from collodrift.lf.mentions import read_mentions

HEADER = ("lf", "base", "collocate")


def test_each_occurrence_is_found_once_by_its_first_stage(tmp_path):
    fillers = ["x X 0 root"] * 5
    sentences = [
        make_sentence("take VERB 0 root Took", *fillers, "walk NOUN 1 obj"),
        make_sentence("take VERB 0 root", "walk NOUN 1 obj walks"),
        make_sentence("heavy ADJ 0 root", "rain NOUN 0 root"),
        make_sentence("take VERB 0 root", *fillers[:4], "walk NOUN 0 root"),
        make_sentence("take VERB 0 root", *fillers, "walk NOUN 0 root"),  # outside the window
        make_sentence("take NOUN 0 root", "walk NOUN 1 obj"),  # not a verb
        make_sentence("heavy ADJ 0 root") + make_sentence("rain NOUN 0 root"),
        make_sentence("carry VERB 0 root", "attack NOUN 1 obj", "out ADP 1 compound"),
        make_sentence("carry VERB 0 root", "attack NOUN 1 obj"),
        make_sentence("allay VERB 0 root", "fear NOUN 1 obj fears"),
    ]
    entries = [
        ("Oper1", "walk", "take"),
        ("Magn", "rain", "heavy"),
        ("Oper1", "attack", "carry out"),
        ("Custom", "fears", "allay"),
    ]
    corpus = write_files(tmp_path, {"a.conllu": "".join(sentences)})
    result = collodrift.lf.dataset(corpus, lexicon=pd.DataFrame(entries, columns=HEADER))
    assert result.rows.select("collocation", "stage").rows() == [
        ("Took x x x x x walk", "dependency"),
        ("take walks", "dependency"),
        ("heavy rain", "adjacent"),
        ("take x x x x walk", "window"),
        ("carry attack out", "dependency"),
        ("allay fears", "dependency"),
    ]


def test_the_splits_share_no_collocation_and_are_valid_training_data(run_cli, tmp_path):
    entries = [(f"F{number % 2}", f"n{number}", f"v{number % 7}") for number in range(80)]
    text = make_clauses(*(f"{verb} {noun} {1 + index % 9}" for index, (_, noun, verb) in enumerate(entries)))
    corpus = write_files(tmp_path / "corpus", {"a.conllu": text})
    lexicon = write_tsv(tmp_path / "lexicon.tsv", [HEADER, *entries])
    arguments = "lf", "dataset", corpus, "--lexicon", lexicon, "--most", 8, "--out", tmp_path / "data"
    assert "dependency: 388 sentences" in run_cli(*arguments).output
    paths = [tmp_path / f"data/{name}.tsv" for name in ("train", "dev", "test")]
    splits = [read_mentions(path, is_labeled=True, encoding="utf-8") for path in paths]
    assert sum(len({mention.base for mention in mentions}) for mentions in splits) == 80
    for name in ("F0", "F1"):
        sizes = np.array([sum(mention.lf == name for mention in mentions) for mentions in splits])
        np.testing.assert_allclose(sizes / sizes.sum(), [0.7, 0.15, 0.15], atol=0.03)
    assert "train.tsv exists" in run_cli(*arguments, status=1).output


@pytest.mark.parametrize(("corpus_name", "lexicon_name"), [("dev.tsv", "lexicon.tsv"), ("a.conllu", "test.tsv")])
def test_no_split_replaces_an_input(run_cli, tmp_path, corpus_name, lexicon_name):
    files = {corpus_name: make_clauses("take walk"), lexicon_name: "lf\tbase\tcollocate\nOper1\twalk\ttake\n"}
    write_files(tmp_path, files)
    arguments = "lf", "dataset", tmp_path / corpus_name, "--lexicon", tmp_path / lexicon_name, "--out", tmp_path
    assert "is also an input" in run_cli(*arguments, status=1).output
    with pytest.raises(collodrift.OutputError, match="exists"):
        collodrift.lf.dataset(tmp_path / corpus_name, lexicon=tmp_path / lexicon_name).write(tmp_path)
    assert {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()} == files


def test_a_corpus_without_any_entry_is_an_error(tmp_path):
    corpus = write_files(tmp_path, {"a.conllu": make_clauses("eat bread")})
    with pytest.raises(collodrift.CorpusError, match="no entry of the lexicon"):
        collodrift.lf.dataset(corpus, lexicon=pl.DataFrame([("Oper1", "walk", "take")], HEADER, orient="row"))
