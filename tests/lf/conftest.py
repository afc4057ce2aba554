import pytest
from tiny_models import COLLOCATES, NOUNS, make_bert, make_rows, write_tsv

import collodrift


@pytest.fixture(scope="session")
def toy_directory(tmp_path_factory):
    """A directory with a tiny encoder, training data, test data and a lexicon, each with its own nouns."""
    directory = tmp_path_factory.mktemp("lf")
    make_bert(directory / "bert")
    write_tsv(directory / "train.tsv", make_rows(NOUNS[:12]))
    write_tsv(directory / "test.tsv", make_rows(NOUNS[12:16], 1))
    entries = [(name, noun, word) for name, words in COLLOCATES.items() for word in words for noun in NOUNS[16:]]
    write_tsv(directory / "lexicon.tsv", [("lf", "base", "collocate"), *entries])
    return directory


@pytest.fixture(scope="session")
def toy_model(toy_directory):
    """The directory of a classifier that was trained on the toy data."""
    options = {"lexicon": toy_directory / "lexicon.tsv", "encoders": str(toy_directory / "bert")}
    collodrift.lf.train(toy_directory / "train.tsv", toy_directory / "model", **options)
    return toy_directory / "model"
