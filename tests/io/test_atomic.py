from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from corpora import write_files

from collodrift import OutputError
from collodrift.io.atomic import check_writable, write_atomically

OLD_FILES = {"a": "old", "b": "old", "c": "old"}


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def replace_files(directory, content, renames=None):
    with write_atomically(directory / "a", directory / "b", renames=renames) as paths:
        for path in paths:
            path.write_text(content)


def test_a_failed_write_leaves_the_earlier_files_intact(tmp_path):
    write_files(tmp_path, OLD_FILES)
    with pytest.raises(OutputError, match="No space"), write_atomically(tmp_path / "a", tmp_path / "b") as paths:
        paths[0].write_text("new")
        raise OSError(28, "No space left on device")
    assert read_directory(tmp_path) == OLD_FILES


def test_a_locked_file_rolls_back_the_files_already_replaced(tmp_path, monkeypatch):
    write_files(tmp_path, OLD_FILES)
    original_replace = Path.replace

    def replace_unless_locked(source, target):
        if "b" in (source.name, target.name):
            raise PermissionError(13, "The file is open in another process")
        return original_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(OutputError, match="open in another process"):
        replace_files(tmp_path, "new", {tmp_path / "c": None})
    assert read_directory(tmp_path) == OLD_FILES


def test_renames_and_deletions_are_part_of_the_transaction(tmp_path):
    replace_files(write_files(tmp_path, OLD_FILES), "new", {tmp_path / "a": tmp_path / "d", tmp_path / "c": None})
    assert read_directory(tmp_path) == {"a": "new", "b": "new", "d": "old"}


def test_concurrent_writers_never_mix_their_files(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            list(pool.map(lambda content: replace_files(tmp_path, content), "wxyz"))
            assert len(set(read_directory(tmp_path).values())) == 1


def test_a_symbolic_link_loop_is_an_output_error(tmp_path):
    (tmp_path / "a").symlink_to(tmp_path / "b")
    (tmp_path / "b").symlink_to(tmp_path / "a")
    with pytest.raises(OutputError, match="loop of symbolic links"):
        check_writable(tmp_path / "a")
