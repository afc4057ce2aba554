import subprocess
import sys

import numpy as np
import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift.embeddings import fasttext_bin
from collodrift.embeddings.search import normalize_rows

fasttext = pytest.importorskip("fasttext", reason="needs the extra [fasttext]")

WORDS = ["Vergüenza", "berguensa", "miedo", "ação", "名詞", "a", "é", "dar él", "😀x", "</s>", "", "miedo"]
TRAINING_OPTIONS = {"dimensions": 8, "buckets": 5000, "epochs": 1, "threads": 1}


@pytest.fixture(scope="module")
def text_path(tmp_path_factory):
    text = "El Rey ovo miedo, y Vergüenza de la ação a 名詞. El rey ovo Miedo miedo\n" * 400
    return write_files(tmp_path_factory.mktemp("text"), {"a.txt": text}) / "a.txt"


def train_reference_model(text_path, model_path, **options):
    model = fasttext.train_unsupervised(str(text_path), dim=8, epoch=1, bucket=997, thread=1, verbose=0, **options)
    model.save_model(str(model_path))
    return model


@pytest.mark.parametrize(("minn", "maxn"), [(3, 6), (1, 2), (0, 0)])
def test_subword_vectors_equal_those_of_fasttext(text_path, tmp_path, monkeypatch, minn, maxn):
    model = train_reference_model(text_path, tmp_path / "m.bin", minn=minn, maxn=maxn)
    monkeypatch.setattr(fasttext_bin, "WINDOW_SIZE", 3000)
    vectors = collodrift.word_vectors(tmp_path / "m.bin", WORDS)
    # Some builds of fastText normalize the mean.
    expected = normalize_rows(np.array([model.get_word_vector(word) for word in WORDS]))
    np.testing.assert_allclose(normalize_rows(vectors), expected, atol=1e-5)
    subword_rows = model.get_input_matrix()[model.get_subwords(WORDS[3])[1]]
    np.testing.assert_allclose(vectors[3], subword_rows.mean(axis=0), atol=1e-6)


def test_a_cased_model_matches_lower_case_words_as_its_vec_file_does(text_path, tmp_path):
    model = train_reference_model(text_path, tmp_path / "m.bin")
    lines = [" ".join([word, *map(str, model.get_word_vector(word))]) for word in model.words]
    write_files(tmp_path, {"m.vec": "\n".join(lines)})
    words = ["vergüenza", "el", "rey", "Rey", "miedo"]
    expected = np.array([model.get_word_vector(word) for word in ("Vergüenza", "El", "rey", "Rey", "miedo")])
    for name in ("m.bin", "m.vec"):
        vectors = collodrift.word_vectors(tmp_path / name, words)
        np.testing.assert_allclose(normalize_rows(vectors), normalize_rows(expected), atol=1e-5)


def test_a_model_is_trained_on_lemmas_and_plain_text(run_cli, text_path, tmp_path):
    corpus = write_files(tmp_path / "corpus", {"a.conllu": make_clauses("Tener razón 400")})
    options = [f"--{name}={value}" for name, value in TRAINING_OPTIONS.items()]
    run_cli("vectors", "train", corpus, text_path.parent, "--out", tmp_path / "m.bin", *options)
    assert {"tener", "razón", "vergüenza", "miedo"} <= set(fasttext.load_model(str(tmp_path / "m.bin")).words)


def test_a_truncated_model_is_detected(text_path, tmp_path):
    path = tmp_path / "m.bin"
    train_reference_model(text_path, path)
    assert fasttext_bin.is_complete(path)
    content = path.read_bytes()
    for size in (0, 20, 120, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:size])
        assert not fasttext_bin.is_complete(path)
        if 0 < size <= len(content) // 2:
            with pytest.raises(collodrift.TableError, match=r"m\.bin: .*truncated"):
                collodrift.word_vectors(path, ["miedo"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the file size")
@pytest.mark.parametrize(("size_limit", "cause"), [(100_000, "incomplete model"), (1000, "File too large")])
def test_a_failed_write_is_an_error_and_keeps_the_earlier_model(text_path, tmp_path, size_limit, cause):
    path = write_files(tmp_path, {"m.bin": "earlier model"}) / "m.bin"
    code = (
        f"import resource, collodrift; resource.setrlimit(resource.RLIMIT_FSIZE, ({size_limit}, {size_limit}));"
        f"collodrift.train_vectors({str(text_path)!r}, {str(path)!r}, **{TRAINING_OPTIONS})"
    )
    process = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert "OutputError: cannot write" in process.stderr
    assert cause in process.stderr.splitlines()[-1]
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier model"]


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_training_never_overwrites_a_file_in_an_input_directory(tmp_path, name):
    content = make_clauses("tener razón 50") if name.endswith(".conllu") else "tener razón\n" * 50
    directory = write_files(tmp_path / "inputs", {name: content})
    (tmp_path / "m.bin").symlink_to(directory / name)
    with pytest.raises(collodrift.OutputError, match="is also an input"):
        collodrift.train_vectors(directory, tmp_path / "m.bin", **TRAINING_OPTIONS)
    assert (directory / name).read_text(encoding="utf-8") == content
