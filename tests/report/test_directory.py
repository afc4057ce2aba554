import io
import subprocess
import sys

import openpyxl
import pandas as pd
import polars as pl
import pytest
from corpora import write_files
from periodic_corpora import write_corpus
from polars.testing import assert_frame_equal

import collodrift

HOSTILE_WORDS = ["=1+1", "<script>alert(1)</script>", "\x1b[2j", "nan", '"a"']


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    def get_means(period, _text):
        return {f"{'haber' if period < 2 else 'tener'} {word}": 4 for word in HOSTILE_WORDS}

    return write_corpus(tmp_path_factory.mktemp("corpus"), get_means, text_count=6)


@pytest.fixture(scope="module")
def result(corpus):
    return collodrift.track(corpus)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_hostile_words_stay_text_in_a_sheet_and_on_the_terminal(result, tmp_path):
    result.write(tmp_path, "xlsx")
    cells = [row[1] for row in openpyxl.load_workbook(tmp_path / "changes.xlsx").active.iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert set(HOSTILE_WORDS) <= {openpyxl.utils.escape.unescape(cell.value) for cell in cells}
    assert "\\x1b" in result.summary() and "\x1b" not in result.summary()
    assert "<script>" not in result._repr_html_()


def test_text_tables_read_back_in_pandas(result, tmp_path):
    result.write(tmp_path)
    bases = pd.read_csv(tmp_path / "changes.tsv", sep="\t", keep_default_na=False)["base"]
    assert [base.removeprefix("'") for base in bases] == result.changes["base"].to_list()


@pytest.mark.parametrize(("table_format", "read"), [("parquet", pl.read_parquet), ("jsonl", pl.read_ndjson)])
def test_exact_formats_go_to_a_file_or_to_standard_output(run_cli, corpus, result, tmp_path, table_format, read):
    run_cli("count", corpus, "--out", tmp_path / f"a.{table_format}")
    assert_frame_equal(read(tmp_path / f"a.{table_format}"), result.counts.pairs())
    assert_frame_equal(
        read(io.BytesIO(run_cli("count", corpus, "--format", table_format).stdout_bytes)), result.counts.pairs()
    )


@pytest.mark.parametrize("table_format", ["csv", "parquet", "jsonl", "xlsx"])
def test_a_run_in_another_format_replaces_the_earlier_one_and_can_be_reviewed(result, tmp_path, table_format):
    result.write(tmp_path)
    result.write(tmp_path, table_format)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".html", f".{table_format}"}
    assert len(collodrift.review_sample(tmp_path, size=3)) == 3


def test_repeat_keeps_the_format_and_an_edited_table(run_cli, result, tmp_path):
    result.write(tmp_path, "xlsx")
    (tmp_path / "changes.xlsx").write_bytes(b"edited")
    assert "kept as changes.edited.xlsx" in run_cli("repeat", tmp_path, "--out", tmp_path).stderr
    assert (tmp_path / "changes.edited.xlsx").read_bytes() == b"edited"
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".html", ".xlsx"}
    assert len(collodrift.review_sample(tmp_path, size=3)) == 3


def test_a_run_never_overwrites_its_own_exclusion_table(run_cli, corpus, result, tmp_path):
    result.write(tmp_path)
    path = write_files(tmp_path, {"changes.tsv": "base\tcollocate\nn1\tv1\n"}) / "changes.tsv"
    files = read_files(tmp_path)
    assert "also an input" in run_cli("track", corpus, "--exclude", path, "--out", tmp_path, status=1).output
    with pytest.raises(collodrift.OutputError, match="also an input"):
        collodrift.track(corpus, exclude=path).write(tmp_path, "csv")
    assert read_files(tmp_path) == files


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files with ulimit")
def test_a_full_disk_leaves_the_earlier_run_whole(corpus, result, tmp_path):
    result.write(tmp_path)
    files = read_files(tmp_path)
    command = f"ulimit -f 30; exec {sys.executable} -m collodrift track {corpus} --seed 5 --out {tmp_path}"
    process = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert process.returncode == 1
    assert "cannot write" in process.stderr and "Traceback" not in process.stderr
    assert read_files(tmp_path) == files


def test_a_closed_pipe_is_quiet(simulated):
    command = [sys.executable, "-m", "collodrift", "count", simulated[0], "--by", "text"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"relation")
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
