import pytest
from corpora import make_clauses, write_files
from scipy.stats import chi2_contingency

import collodrift
from collodrift.association.sketches import format_comparison, format_profile


@pytest.fixture
def corpus(tmp_path):
    phrases = ("tener miedo 30", "dar miedo 5", "sacudir miedo", "dar temor 4", "sentir temor 12", "dar pan 200")
    return write_files(tmp_path, {"a.conllu": make_clauses(*phrases)})


def test_a_profile_ranks_hapaxes_last_and_its_sketch_omits_them(corpus):
    table = collodrift.profile(corpus, "miedo", "mi")
    assert table["collocate"].to_list() == ["tener", "dar", "sacudir"]
    assert table["mi"][2] > table["mi"][1]
    assert format_profile(table, "miedo").split("\n")[1:] == [
        "verb-object: the collocates of miedo",
        "  all  tener 30, dar 5",
    ]


def test_two_words_are_compared_by_the_shares_of_their_partners(corpus):
    table = collodrift.compare_words(corpus, "miedo", "temor")
    assert table["partner"].to_list() == ["tener", "sacudir", "dar", "sentir"]
    expected = chi2_contingency([[5, 31], [4, 12]], correction=False, lambda_="log-likelihood").statistic
    assert table["log_likelihood"][2] == pytest.approx(-expected)
    lines = format_comparison(table, "miedo", "temor").split("\n")
    assert lines[2:] == ["  miedo  tener 30:0", "  both   dar 5:4", "  temor  sentir 0:12"]


def test_the_command_compares_two_collocates(run_cli, corpus):
    assert "collocate\tpan\t200\t0" in run_cli("profile", corpus, "dar", "--compare", "tener").stdout


@pytest.mark.parametrize(("other", "message"), [("Miedo", "two different words"), ("dar", "never have the same role")])
def test_incomparable_words_are_an_error(corpus, other, message):
    with pytest.raises(collodrift.OptionError, match=message):
        collodrift.compare_words(corpus, "miedo", other)
