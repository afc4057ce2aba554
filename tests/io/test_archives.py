import io
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift
from collodrift import CorpusError
from collodrift.io import archives

FILES = {
    "c/XVI/a.conllu": make_clauses("haber miedo 300"),
    "c/XIX/ñ.conllu": make_clauses("tener miedo 200"),
    "c/authors.csv": "file,author\na,Ana\nñ,Eva\n",
    "c/not-to-release/a.conllu": make_clauses("haber miedo"),
    "__MACOSX/c/a.conllu": b"\0\5",
    "c/._a.conllu": b"\0\5",
}
EXPECTED_FREQUENCIES = {("miedo", "haber"): 300, ("miedo", "tener"): 200}


def make_archive(directory, archive_format, files=FILES):
    source_directory = write_files(directory / "source", files)
    return directory / shutil.make_archive(directory / "download/corpus", archive_format, source_directory)


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_read_like_its_directory(tmp_path, archive_format):
    path = make_archive(tmp_path, archive_format)
    expected_pairs = collodrift.count(tmp_path / "source").pairs()
    assert expected_pairs["period"].to_list() == ["XVI", "XIX"]
    for argument in (path, path / "c", path.parent):
        assert collodrift.count(argument).pairs().equals(expected_pairs)


def test_members_serve_as_metadata_examples_and_jobs(tmp_path):
    path = make_archive(tmp_path, "gztar")
    with ThreadPoolExecutor(2) as executor:
        counts = collodrift.count(path, metadata=path / "c/authors.csv", executor=executor)
    assert counts.texts()["author"].sort().to_list() == ["Ana", "Eva"]
    assert len(collodrift.examples(counts, "miedo", "tener")) == 200
    assert get_frequencies(collodrift.count(path / "c/XVI/a.conllu")) == {("miedo", "haber"): 300}
    with pytest.raises(CorpusError, match="the archive has no such file"):
        collodrift.count(path / "c/b.conllu")


def test_the_names_of_archives_may_be_periods(tmp_path):
    for name in ("XVI", "XIX"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("a.conllu", make_clauses("dar paso"))
    assert collodrift.count(tmp_path).periods == ["XVI", "XIX"]


def test_a_changed_archive_is_unpacked_again(tmp_path):
    assert get_frequencies(collodrift.count(make_archive(tmp_path, "zip"))) == EXPECTED_FREQUENCIES
    path = make_archive(tmp_path, "zip", {"c/XVI/a.conllu": make_clauses("haber miedo")})
    assert get_frequencies(collodrift.count(path))["miedo", "haber"] == 1


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("kept_share", [0, 0.05, 0.5, 0.7])
def test_a_truncated_archive_is_an_error(tmp_path, archive_format, kept_share):
    path = make_archive(tmp_path, archive_format)
    path.write_bytes(path.read_bytes()[: int(kept_share * path.stat().st_size)])
    with pytest.raises(CorpusError, match=r"corpus\..*(damaged|truncated)"):
        collodrift.count(path)


def test_a_damaged_tar_header_does_not_end_the_archive_silently(tmp_path):
    path = make_archive(tmp_path, "tar")
    with tarfile.open(path) as archive:
        offset = archive.getmembers()[-1].offset
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)
    with pytest.raises(CorpusError, match="damaged"):
        collodrift.count(path)


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
@pytest.mark.parametrize("limit_name", ["MAX_UNPACKED_SIZE", "MAX_MEMBER_COUNT"])
def test_an_archive_over_a_limit_is_rejected(tmp_path, monkeypatch, archive_format, limit_name):
    monkeypatch.setattr(archives, limit_name, 4)
    with pytest.raises(CorpusError, match="exceeds the limit"):
        collodrift.count(make_archive(tmp_path, archive_format))


def test_links_are_not_followed_and_member_names_never_reach_the_file_system(tmp_path):
    write_files(tmp_path, {"outside.conllu": make_clauses("ver luz")})
    content = make_clauses("dar paso").encode()
    file_entry = tarfile.TarInfo("../escaped.conllu")
    file_entry.size = len(content)
    link_entry = tarfile.TarInfo("link.conllu")
    link_entry.type = tarfile.SYMTYPE
    link_entry.linkname = str(tmp_path / "outside.conllu")
    (tmp_path / "download").mkdir()
    with tarfile.open(tmp_path / "download/a.tar", "w") as archive:
        archive.addfile(file_entry, io.BytesIO(content))
        archive.addfile(link_entry)
    assert get_frequencies(collodrift.count(tmp_path / "download/a.tar")) == {("paso", "dar"): 1}
    assert not list(tmp_path.rglob("escaped*"))
