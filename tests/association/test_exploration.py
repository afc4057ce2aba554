import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift

CONTRACTED = "# sent_id = s7\n1-2\tDále\t_\t_\t_\t_\t_\t_\t_\t_\n" + make_sentence(
    "dar VERB 0 root da", "él PRON 1 iobj le", "miedo NOUN 1 obj", "! PUNCT 1 punct"
).replace("\tobj\t_\t_", "\tobj\t_\tSpaceAfter=No")


@pytest.fixture
def counts(tmp_path):
    early = "# year = 1550\n" + make_clauses("haber miedo 30", "dar paso 20", "ver casa 20", "miedo casa") + CONTRACTED
    late = "# year = 1850\n" + make_clauses("dar miedo", "tener miedo 30", "dar paso 20", "ver casa 21")
    return collodrift.count(write_files(tmp_path, {"b.conllu": early, "a.conllu": late}))


def test_rank_orders_each_period_and_its_limits_leave_the_marginals_alone(counts):
    ranked = collodrift.rank(counts, ["t_score", "dice"], top=2, min_frequency=2)
    assert ranked.select("period", "collocate", "total").rows() == [
        ("1500-1599", "ver", 72),
        ("1500-1599", "dar", 72),
        ("1800-1899", "ver", 72),
        ("1800-1899", "dar", 72),
    ]
    assert ranked["dice"][1] == pytest.approx(2 * 20 / (20 + 21))


def test_a_profile_shows_a_word_as_base_and_as_collocate(counts):
    profile = collodrift.profile(counts, "Miedo").select("role", "base", "collocate")
    assert profile["collocate"].to_list() == ["haber", "dar", "tener", "dar", "miedo"]
    assert profile.row(-1) == ("collocate", "casa", "miedo")


def test_a_diff_runs_from_the_first_part_to_the_second(counts):
    found = collodrift.diff(counts, "1500-1599", "year=1800..", top=1)
    assert found.select("collocate", "frequency_first", "frequency_second").rows() == [
        ("haber", 30, 0),
        ("tener", 0, 30),
    ]
    assert found["log_ratio"].round(3).to_list() == [5.907, -5.907]
    with pytest.raises(collodrift.OptionError, match="in common"):
        collodrift.diff(counts, "year=1500..", "year=1800..")


def test_examples_are_dated_marked_and_written_as_in_the_text(counts):
    assert collodrift.examples(counts, "miedo", "dar").drop("relation", "period").rows() == [
        ("b", 1550, "s7", "[[Dále]] [[miedo]]!"),
        ("a", 1850, None, "[[dar]] [[miedo]]"),
    ]
    assert collodrift.examples(counts, "paso", "dar", limit=2)["year"].to_list() == [1550, 1850]


def test_an_unknown_word_gets_near_spellings_and_a_swapped_pair_a_hint(counts):
    with pytest.raises(collodrift.OptionError, match="similar spellings: miedo"):
        collodrift.profile(counts, "meido")
    with pytest.raises(collodrift.OptionError, match="the base comes first, as in: paso dar"):
        collodrift.examples(counts, "dar", "paso")


def test_a_profile_of_files_covers_every_named_relation(tmp_path):
    write_files(tmp_path, {"a.conllu": make_sentence("dar VERB 0 root", "miedo NOUN 1 obj", "cerval ADJ 2 amod")})
    assert collodrift.profile(tmp_path, "miedo")["relation"].to_list() == ["verb-object", "noun-adjective"]
