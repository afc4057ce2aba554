import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from tiny_models import import_extra

import collodrift
from collodrift.lexicon.builtin import load_builtin_lexicon

import_extra("transformers")

from collodrift.lf.lm import default, features  # noqa: E402

PAIRS = pl.DataFrame({"base": ["rain", "walk"], "collocate": ["heavy", "take"]})


@pytest.fixture(autouse=True)
def cache_directory(toy_directory, tmp_path, monkeypatch):
    """Replace the default encoders, lexicons and cache with small ones."""
    for name in ("ENGLISH_ENCODERS", "MULTILINGUAL_ENCODERS"):
        monkeypatch.setattr(features, name, [str(toy_directory / "bert")])
    monkeypatch.setattr(default, "load_builtin_lexicon", lambda language: load_builtin_lexicon(language)[::20])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache/collodrift"


def test_the_default_classifier_equals_one_trained_on_the_builtin_lexicon(toy_directory):
    classifier = collodrift.lf.train(lexicon=collodrift.lf.lexicon("en")[::20], language="en")
    data = toy_directory / "test.tsv"
    assert_frame_equal(collodrift.lf.classify("default", data), collodrift.lf.classify(classifier, data), abs_tol=1e-3)


def test_it_is_fitted_once_and_again_if_the_cache_is_damaged(run_cli, cache_directory):
    PAIRS.write_csv("pairs.csv")
    first, second = (run_cli("lf", "classify", "default", "pairs.csv") for _ in range(2))
    (directory,) = cache_directory.iterdir()
    (directory / "collodrift.json").write_text("{")
    third, fourth = (run_cli("lf", "classify", "default", "pairs.csv") for _ in range(2))
    results = first, second, third, fourth
    assert ["preparing" in result.stderr for result in results] == [True, False, True, False]
    assert len({result.stdout for result in results}) == 1


def test_the_language_of_the_data_selects_the_lexicons(cache_directory):
    data = pl.DataFrame({"sentence": ["Ayer cayeron lluvias fuertes"], "collocation": ["lluvias fuertes"]})
    collodrift.lf.classify("default", data)
    (directory,) = cache_directory.iterdir()
    assert collodrift.lf.load(directory).languages == ["es", "pt"]


def test_an_unwritable_cache_is_not_an_error(cache_directory, caplog):
    cache_directory.parent.write_text("not a directory")
    assert len(collodrift.lf.classify("default", PAIRS)) == 2
    assert "is not cached" in caplog.text


def test_a_saved_classifier_named_default_takes_precedence(toy_model, cache_directory):
    shutil.copytree(toy_model, "default")
    assert collodrift.lf.classify("default", PAIRS)["lf"].to_list() == ["Magn", "Oper1"]
    assert not cache_directory.exists()
