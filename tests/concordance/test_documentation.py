import random
import re
import shlex
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from corpora import make_clauses, make_sentence, write_files

DOCS = Path(__file__).parents[2] / "docs"
MIDPOINT = 1550


def run_page(name, run_cli, after_command=lambda arguments: None):
    page = (DOCS / name).read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            Path("emotion.txt").write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, {})
        else:
            for _, *arguments in map(shlex.split, block.splitlines()):
                run_cli(*arguments)
                after_command(arguments)


@pytest.fixture
def token_count(tmp_path, monkeypatch):
    """Write a corpus with a logistic change, in which half of the tokens of haber are misparsed."""
    rng = random.Random(0)
    files = {}
    nouns = 3 * ["miedo", "temor", "pena", "vergüenza"]
    years = range(1200, 1900, 14)
    for year in years:
        text = f"# author = Author {year}\n" + make_clauses("comer pan 5", "perder miedo")
        text += make_sentence("haber VERB 0 root aya", "pena NOUN 1 obj")
        text += make_sentence("andar VERB 0 root", "lentamente ADV 1 advmod")
        for noun in nouns:
            verb = "tener" if rng.random() < 1 / (1 + 2.0 ** ((MIDPOINT - year) / 40)) else "haber"
            label = rng.choice(["obj", "dep"]) if verb == "haber" else "obj"
            text += make_sentence(f"{verb} VERB 0 root", f"{noun} NOUN 1 {label}")
        files[f"corpus/{year}.conllu"] = text
    monkeypatch.chdir(write_files(tmp_path, files))
    return len(nouns) * len(years)


def test_the_examples_of_the_reference_page_run(run_cli, token_count):
    run_page("concordance.md", run_cli)
    assert Path("shares.svg").stat().st_size


def test_the_second_tutorial_recovers_a_planted_midpoint(run_cli, token_count):
    def add_missed_tokens(arguments):
        if arguments[-1] == "tokens.xlsx":
            workbook = openpyxl.load_workbook("tokens.xlsx")
            header, *rows = workbook.active.rows
            names = [cell.value for cell in header]
            for row in rows:
                row[names.index("action")].value = None if row[names.index("is_counted")].value else "add"
            workbook.save("tokens.xlsx")

    run_page("tutorial-variation.md", run_cli, add_missed_tokens)
    assert openpyxl.load_workbook("appendix.xlsx").active.max_row == 1 + token_count
    fit = pl.read_csv("study/fits.tsv", separator="\t").filter(base="(all)").row(0, named=True)
    assert MIDPOINT - 50 < fit["midpoint_low"] < MIDPOINT < fit["midpoint_high"] < MIDPOINT + 50
