import gzip
import os

import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift import CorpusError
from collodrift.corpus.discovery import discover_inputs, is_corpus_path

TEXT = make_clauses("dar paso")
UNPARSED_TEXT = TEXT.replace("0\troot", "_\t_").replace("1\tobj", "_\t_")
NUMBERED_METADATA = "n\tfile\tyear\tauthor\ttitle\tgenre\n1\ta\t1500\tAna\tCarta\tletter\n"


def list_names(*paths):
    return [os.path.basename(source.path) for source in discover_inputs(paths).sources]  # noqa: PTH119


def test_the_unreleased_copies_of_a_ud_clone_and_hidden_files_are_not_read(tmp_path):
    names = ["xx-ud-train.conllu", "not-to-release/a.conllu", ".ipynb_checkpoints/b.conllu", "._c.conllu", "README.md"]
    assert list_names(write_files(tmp_path, dict.fromkeys(names, TEXT))) == ["xx-ud-train.conllu"]
    assert list_names(tmp_path / "not-to-release") == ["a.conllu"]


def test_a_file_is_read_once_however_it_is_reached(tmp_path):
    write_files(tmp_path, {"b.conllu": TEXT, "b.conllu.gz": gzip.compress(TEXT.encode())})
    (tmp_path / "a.conllu").symlink_to(tmp_path / "b.conllu")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list_names(tmp_path, tmp_path / "b.conllu") == ["b.conllu"]
    (tmp_path / "c.conllu").hardlink_to(tmp_path / "b.conllu")
    assert len(list_names(tmp_path)) == 1


@pytest.mark.parametrize("inode", [0, 7])
def test_distinct_files_with_one_inode_number_are_all_read(tmp_path, monkeypatch, inode):
    write_files(tmp_path, {"a.conllu": TEXT, "b.conllu": TEXT})
    original_stat = os.stat

    def stat_on_network_drive(path, **options):
        status = original_stat(path, **options)
        return os.stat_result((status.st_mode, inode, *status[2:]), {"st_mtime_ns": 0})

    monkeypatch.setattr(os, "stat", stat_on_network_drive)
    assert list_names(tmp_path) == ["a.conllu", "b.conllu"]


def test_without_known_suffixes_files_are_selected_by_their_content(tmp_path):
    files = {"a.txt": TEXT, "b.out": f"# text = dar paso\n{TEXT}", "notes.txt": "To do\n", "m.tsv": NUMBERED_METADATA}
    assert list_names(write_files(tmp_path, files)) == ["a.txt", "b.out"]
    assert is_corpus_path(tmp_path / "a.txt")
    write_files(tmp_path, {"pairs.csv": "id,head,dep,f,f1,f2,N\n1,dar,paso,1,2,3,9\n"})
    assert not any(is_corpus_path(tmp_path / name) for name in ("m.tsv", "pairs.csv"))


def test_the_error_for_an_unparsed_corpus_names_a_skipped_file_that_has_heads(tmp_path):
    write_files(tmp_path, {"a.conllu": UNPARSED_TEXT, "a.conllu_parsed": TEXT, "a.bak": UNPARSED_TEXT})
    with pytest.raises(CorpusError, match=r"no heads.*a\.conllu_parsed"):
        collodrift.count(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.psd", "( (IP-MAT (NP-SBJ (PRO he))))\n", "constituency trees"), ("a.txt", "Tuvo miedo.\n", "parse it first")],
)
def test_a_directory_without_a_corpus_is_described(tmp_path, name, content, message):
    with pytest.raises(CorpusError, match=f"found no CoNLL-U files.*{name}:1: .*{message}"):
        collodrift.count(write_files(tmp_path, {name: content}))


@pytest.mark.parametrize("name", ["a.conll", "a.tsv"])
def test_an_output_never_replaces_a_corpus_file_inside_a_directory(run_cli, tmp_path, name):
    write_files(tmp_path, {name: TEXT})
    assert "is also an input" in run_cli("count", tmp_path, "--out", tmp_path / name, status=1).output
    assert (tmp_path / name).read_text() == TEXT


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_is_a_one_line_error(run_cli, tmp_path):
    output = run_cli("count", write_files(tmp_path, {"a.conllu": TEXT}), "--out", "/dev/full", status=1).output
    assert "cannot write /dev/full: No space left" in output
