"""What a row claims: absence, the time of change, the category and the role of a replacement."""

import polars as pl
import pytest
from corpora import make_clauses, make_sentence
from periodic_corpora import get_replacement_means, get_rows, write_corpus, write_two_periods

import collodrift

# These make ter a support verb, and -ar the usual ending of a verb.
SUPPORT_CLAUSES = make_clauses(
    *(f"ter n{index}" for index in range(12)), *(f"{letter}otar 50" for letter in "bcdfglmnprst")
)


def test_a_pair_is_lost_only_if_its_later_rate_is_bounded(tmp_path):
    def get_means(period, text):
        frequent_means = {"haber miedo": 4, "tañer laúd": 0.9} if period < 3 else {}
        return frequent_means | {"dar miedo": 2, "tocar laúd": 2}

    rows = get_rows(
        collodrift.track(write_corpus(tmp_path, get_means, text_count=20)), "type", "absence_bound", "last_period"
    )
    assert rows["haber miedo"][0] == "collocate_lost"
    assert rows["tañer laúd"][::2] == ("decrease", "p3")
    assert rows["haber miedo"][1] < 0.1 < rows["tañer laúd"][1]


def test_a_pair_that_continues_under_another_tag_is_an_artifact_and_has_no_replacement(tmp_path):
    early = [make_clauses("hacer mal 2", "dar paso")]
    late = [make_sentence("hacer VERB 0 root", "mal ADV 1 advmod") * 2, make_clauses("dar mal 2", "dar paso")]
    rows = get_rows(
        collodrift.track(write_two_periods(tmp_path, early, late)), "type", "category", "flags", "replacement"
    )
    assert rows["hacer mal"] == ("decrease", "artifact", "other_parse", None)


def test_a_steady_rate_of_other_parses_does_not_explain_a_change(tmp_path):
    misparsed = make_sentence("tener VERB 0 root", "miedo ADV 1 advmod")
    early = [make_clauses("haber miedo 2"), misparsed * 2]
    late = [make_clauses("tener miedo 2"), misparsed * 2]
    rows = get_rows(collodrift.track(write_two_periods(tmp_path, early, late)), "type", "flags")
    assert rows["tener miedo"] == ("increase", None)


def test_a_change_has_an_interval_and_its_successor_a_midpoint(tmp_path):
    def get_means(period, text):
        year = 1400 + 100 * period + 8 * text
        new_share = 1 / (1 + 2.718 ** (-(year - 1590) / 25))
        return {"year": year, "haber miedo": 8 * (1 - new_share), "tener miedo": 8 * new_share, "dar miedo": 2}

    result = collodrift.track(write_corpus(tmp_path, get_means))
    columns = ("change_earliest", "change_latest", "change_year_low", "change_year_high")
    assert get_rows(result, *columns)["haber miedo"] == ("p3", "p3", 1544, 1644)
    (successor,) = result.replacements.rows(named=True)
    assert successor["midpoint_low"] < 1590 < successor["midpoint_high"] < successor["midpoint_low"] + 30
    assert successor["slope"] == pytest.approx(4, rel=0.3)


def test_texts_without_years_give_no_years(tmp_path):
    result = collodrift.track(write_corpus(tmp_path, get_replacement_means))
    assert get_rows(result, "change_earliest", "change_year_low")["haber miedo"] == ("p3", None)
    assert result.replacements["midpoint"].to_list() == [None]


def test_the_intervals_of_a_simulation_contain_most_planted_changes(simulated, tracked):
    planted = simulated[1].drop_nulls("kind").select("base", "collocate", planted_period="change_period")
    rows = tracked.changes.filter(pl.col("fall_period").is_null(), evidence="strong").join(
        planted, on=["base", "collocate"]
    )
    assert len(rows) > 30
    assert (
        rows.select(pl.col("planted_period").is_between("change_earliest", "change_latest")).to_series().mean() >= 0.85
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("grande", "maior", "none"),
        ("alto", "bajo", "none"),
        ("feliz", "infeliz", "none"),
        ("alto", "elevado", "voz elevado"),
    ],
)
def test_an_antonym_or_a_comparative_is_never_proposed(tmp_path, old, new, expected):
    early, late = (
        [
            make_sentence("voz NOUN 0 root", f"{word} ADJ 1 amod"),
            make_sentence("luz NOUN 0 root", "clara ADJ 1 amod") * 9,
        ]
        for word in (old, new)
    )
    result = collodrift.track(write_two_periods(tmp_path, early, late), relations="noun-adjective", min_score=0.1)
    assert result.changes.filter(collocate=old)["replacement"].to_list() == [expected]


@pytest.mark.parametrize(
    ("early_count", "role", "replacement"), [(0, "successor", "cuidar"), (6, "paraphrase", "none")]
)
def test_a_verb_is_a_replacement_only_if_it_gained(tmp_path, early_count, role, replacement):
    early = [SUPPORT_CLAUSES, make_clauses("ter cuidado 3", f"cuidar {early_count}")]
    result = collodrift.track(
        write_two_periods(tmp_path, early, [SUPPORT_CLAUSES, make_clauses("cuidar 6")]), min_score=0.01
    )
    assert result.replacements.filter(base="cuidado").select("new_collocate", "role").rows() == [("cuidar", role)]
    assert get_rows(result, "replacement")["ter cuidado"] == (replacement,)


def test_a_verb_that_a_lemmatizer_made_of_a_noun_is_not_proposed(tmp_path):
    late = [
        SUPPORT_CLAUSES,
        make_sentence("vidar VERB 0 root vida", "n1 NOUN 1 obj"),
        make_sentence("vida NOUN 0 root") * 3,
    ]
    result = collodrift.track(
        write_two_periods(tmp_path, [SUPPORT_CLAUSES, make_clauses("ter vida 3")], late), min_score=0.01
    )
    assert get_rows(result, "replacement")["ter vida"] == ("none",)
    assert result.replacements.filter(base="vida").is_empty()


def test_a_reflexive_shows_in_the_wording(tmp_path):
    sentence = make_sentence("él PRON 2 iobj se Reflex=Yes", "dar VERB 0 root dio", "cuenta NOUN 2 obj")
    assert get_rows(collodrift.track(write_two_periods(tmp_path, [], [sentence])), "wording")["dar cuenta"] == (
        "dio cuenta (reflexive)",
    )


def test_the_rows_of_a_grade_lead_with_collocations(tracked):
    categories = tracked.changes.filter(evidence="strong")["category"].unique(maintain_order=True).to_list()
    assert categories == ["collocation", "free_combination", "topic", "artifact"]
