import polars as pl

import collodrift
from collodrift.lexicon.builtin import load_builtin_lexicon
from collodrift.lexicon.entries import read_lexicon


def test_the_functions_have_the_label_numbers_of_the_paper(shared):
    labelmap = pl.read_csv(shared / "gold/lexical-functions/labelmap.tsv", separator="\t", has_header=False)
    assert collodrift.lf.functions().select("lf", "label").rows() == labelmap.rows()


def test_the_lexicon_command_writes_a_valid_lexicon(run_cli, tmp_path):
    run_cli("lf", "lexicon", "--language", "pt", "--out", tmp_path / "lexicon.csv")
    assert read_lexicon([tmp_path / "lexicon.csv"], encoding="utf-8") == list(load_builtin_lexicon("pt"))
    assert "--language must be one of en, es, pt" in run_cli("lf", "lexicon", "--language", "de", status=1).output
