from types import SimpleNamespace

import pytest
from variation.example_corpus import EMOTIONS, write_example_corpus

import collodrift


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The directory, the tokens and the counts of the example corpus."""
    directory = tmp_path_factory.mktemp("example")
    tokens = write_example_corpus(directory)
    return SimpleNamespace(directory=directory, tokens=tokens, counts=collodrift.count(directory))


@pytest.fixture(scope="session")
def result(example):
    return collodrift.fit_variation(example.directory, bases=EMOTIONS, collocates="haber,tener")
