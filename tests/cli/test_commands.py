import gzip
import io
import json
import os
import subprocess
import sys

import polars as pl
import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift.cli.main import cli


@pytest.fixture
def corpus(tmp_path):
    early, late = (
        make_clauses("haber miedo 3", "dar paso 3", "ver \x1b[2J=x 3"),
        make_clauses("tener miedo 3", "dar paso 3"),
    )
    return write_files(
        tmp_path / "corpus",
        {f"{period}/{name}.conllu": text for period, text in ((16, early), (17, late)) for name in "ab"},
    )


def parse_tsv(text):
    return pl.read_csv(io.StringIO(text), separator="\t", infer_schema=False)


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)


def test_the_demo_says_that_it_is_synthetic_and_can_run_again(run_cli, tmp_path):
    for _ in range(2):
        assert "synthetic" in run_cli("demo", "--out", tmp_path).stdout
    assert "strong" in parse_tsv((tmp_path / "changes.tsv").read_text())["evidence"]


def test_tables_go_to_standard_output_and_messages_do_not(run_cli, corpus):
    result = run_cli("rank", corpus, "--measure", "dice,t_score", "--measure", "MI")
    assert parse_tsv(result.stdout).columns[-4:] == ["total", "dice", "t_score", "MI"]
    assert "2 periods, 16 to 17, from subfolders" in result.stderr


def test_every_command_takes_saved_counts(run_cli, corpus, tmp_path):
    saved = tmp_path / "c.counts"
    run_cli("count", corpus, "--out", saved)
    words = ["miedo", "haber"]
    for name, *arguments in (
        ["count", "--by", "text"],
        ["rank"],
        ["profile", "miedo"],
        ["diff", 16, 17],
        ["examples", *words],
        ["replace", *words],
        ["track"],
    ):
        assert run_cli(name, saved, *arguments).stdout == run_cli(name, corpus, *arguments).stdout != ""


def test_score_and_evaluate_take_what_count_wrote(run_cli, corpus, tmp_path):
    run_cli("count", corpus, "--out", tmp_path / "p.csv")
    scored = parse_tsv(run_cli("score", tmp_path / "p.csv", "--measure", "dice").stdout)
    assert sorted(scored.rows()) == sorted(parse_tsv(run_cli("rank", corpus, "--measure", "dice").stdout).rows())
    write_files(tmp_path, {"gold.csv": "base,collocate\npaso,dar\n"})
    extras = [
        "--curves",
        tmp_path / "c.tsv",
        "--comparisons",
        tmp_path / "t.jsonl",
        "--save-combination",
        tmp_path / "m.json",
    ]
    figures = parse_tsv(run_cli("evaluate", tmp_path / "p.csv", "--gold", tmp_path / "gold.csv", *extras).stdout)
    assert set(figures["period"]) == {"16", "17"}
    assert "combined" in parse_tsv(run_cli("rank", corpus, "--combination", tmp_path / "m.json").stdout).columns


def test_a_run_can_be_repeated_from_its_record(run_cli, corpus, tmp_path):
    output = run_cli("track", corpus, "--out", tmp_path / "a", "--preset", "paper", "--min-texts", 2).stdout
    assert "\x1b" not in output and "\\x1b[2j" in output
    record = json.loads((tmp_path / "a/run.json").read_text())
    assert (record["settings"]["min_frequency"], record["settings"]["min_texts"]) == (1, 2)
    collodrift.track([file["path"] for file in record["inputs"]], **record["settings"]).write(tmp_path / "b")
    for name in ("changes.tsv", "replacements.tsv", "shifts.tsv"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_run_without_candidates_still_writes_its_tables(run_cli, corpus, tmp_path):
    for preset in ("evidence", "paper"):
        run_cli(
            "track",
            corpus,
            "--out",
            tmp_path / "out",
            "--min-frequency",
            1000,
            "--preset",
            preset,
            "--relation",
            "verb-object",
            "--relation",
            "noun-noun",
        )
        assert parse_tsv((tmp_path / "out/changes.tsv").read_text()).is_empty()


def test_no_file_that_is_not_from_collodrift_is_overwritten(run_cli, corpus, tmp_path):
    write_files(tmp_path, {"out/changes.tsv": "mine", "out/corpus.conllu": "mine", "m.csv": "file,genre\na,law\n"})
    for arguments in (["track", corpus], ["simulate"], ["demo"]):
        assert "not from collodrift" in run_cli(*arguments, "--out", tmp_path / "out", status=1).output
    assert (
        "also an input"
        in run_cli("count", corpus, "--metadata", tmp_path / "m.csv", "--out", tmp_path / "m.csv", status=1).output
    )
    run_cli("count", corpus, "--out", corpus / "16/a.conllu", status=1)
    assert {path.read_text() for path in (tmp_path / "out").iterdir()} == {"mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--relation", "verb-objet"], "a relation must be one of"),
        (["--threads", 0], "threads must be in"),
        (["--period-breaks", "1500,x"], "comma-separated integers"),
        (["--encoding", "klingon"], "must be an encoding"),
        (["--vectors", "missing.vec"], "missing.vec: No such file"),
        (["missing.conllu"], "missing.conllu: No such file"),
        (["--stratify", "genre"], "no text has the field"),
    ],
)
def test_a_mistake_gives_a_message_and_no_output(run_cli, corpus, tmp_path, arguments, message):
    assert message in run_cli("track", corpus, "--out", tmp_path / "out", *arguments, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_standard_input_is_a_corpus():
    result = run_python(
        "-m", "collodrift", "count", "-", input=gzip.compress(make_clauses("dar paso 2").encode()), check=True
    )
    assert parse_tsv(result.stdout.decode()).row(0) == ("verb-object", "all", "paso", "dar", "2", "2", "2", "2")


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_every_command_has_help(run_cli, name):
    assert f"collodrift {name}" in run_cli(name, "--help").stdout


def test_importing_and_help_load_nothing_heavy_and_tracking_loads_no_compiler(corpus):
    script = "import sys, collodrift, collodrift.cli; {}; print(*{{'numpy', 'polars', 'numba'}} & sys.modules.keys())"
    assert run_python("-c", script.format("pass"), check=True).stdout.split() == []
    assert b"numba" not in run_python("-c", script.format(f"collodrift.track({str(corpus)!r})"), check=True).stdout


def test_a_shell_can_complete_commands_and_options(run_cli):
    assert "_COLLODRIFT_COMPLETE" in run_cli("completion", "bash").output
    variables = {"_COLLODRIFT_COMPLETE": "bash_complete", "COMP_WORDS": "collodrift track --strat", "COMP_CWORD": "2"}
    process = subprocess.run(
        [sys.executable, "-m", "collodrift"], env=os.environ | variables, capture_output=True, text=True
    )
    assert process.stdout.split() == ["plain,--stratify"]


def test_saved_counts_may_have_an_unused_lemma_map_and_merge_with_those_that_use_it(run_cli, tmp_path):
    files = {"1500.conllu": make_clauses("aver miedo"), "1800.conllu": make_clauses("tener miedo")}
    write_files(tmp_path, files | {"map.tsv": "aver\thaber\n"})
    for year in (1500, 1800):
        arguments = [tmp_path / f"{year}.conllu", "--lemma-map", tmp_path / "map.tsv"]
        run_cli("count", *arguments, "--out", tmp_path / f"{year}.counts")
    merged = collodrift.count([tmp_path / "1500.counts", tmp_path / "1800.counts"])
    assert merged.pairs()["collocate"].to_list() == ["haber", "tener"]
