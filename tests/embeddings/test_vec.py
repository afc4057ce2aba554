import gzip

import pytest
from corpora import write_files

import collodrift

VEC_TEXT = "Miedo 9 9\nmiedo 1 2\ndar él 3 4\nmiedo 8 8\nRazón 5e-1 -6\n"


@pytest.mark.parametrize(
    "content",
    [
        VEC_TEXT,
        "5 2\n" + VEC_TEXT,
        "\ufeff5 2\n" + VEC_TEXT.replace("\n", " \r\n"),
        VEC_TEXT.replace("\n", "\r"),
        gzip.compress(VEC_TEXT.encode(), mtime=0),
        VEC_TEXT.replace(" 1 ", "\t1\t"),
        VEC_TEXT.replace("ó", "o\u0301"),
    ],
)
def test_a_vec_file_is_read_with_or_without_its_header(tmp_path, content):
    path = write_files(tmp_path, {"v.vec": content}) / "v.vec"
    vectors = collodrift.word_vectors(path, ["miedo", "dar él", "razón", "x", "Miedo"])
    assert vectors.tolist() == [[1, 2], [3, 4], [0.5, -6], [0, 0], [9, 9]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("9 2\n" + VEC_TEXT, "declares 9 vectors; got 5"),
        (VEC_TEXT + "fe 1", "v.vec:6: .*truncated"),
        (VEC_TEXT.replace("1 2", "1 nan"), "v.vec:2: expected 2 finite"),
        (VEC_TEXT.replace("1 2", "1 1e99"), "v.vec:2: expected 2 finite"),
        (VEC_TEXT.encode("latin-1"), "v.vec:3: not UTF-8"),
        ("just words\n", "expected word vectors"),
        ("", "expected word vectors"),
    ],
)
def test_an_invalid_vec_file_raises_an_error(tmp_path, content, message):
    with pytest.raises(collodrift.TableError, match=message):
        collodrift.word_vectors(write_files(tmp_path, {"v.vec": content}) / "v.vec", ["miedo"])
