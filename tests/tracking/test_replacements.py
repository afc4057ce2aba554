import polars as pl
import pytest
from corpora import make_clauses, make_sentence
from periodic_corpora import PAIR_KEYS, write_two_periods
from polars.testing import assert_frame_equal
from tiny_models import make_bert

import collodrift


def test_planted_replacements_of_every_kind_come_first(simulated, tracked):
    strong_changes = tracked.changes.filter(pl.col("frequency") >= 25, evidence="strong").select(PAIR_KEYS)
    planted = (
        simulated[1]
        .drop_nulls("kind")
        .join(strong_changes, on=PAIR_KEYS)
        .join(tracked.replacements.filter(rank=1), on=PAIR_KEYS, how="left")
    )
    correct = planted.filter(
        pl.col("new_base").eq_missing(pl.col("new_base_right")),
        pl.col("new_collocate") == pl.col("new_collocate_right"),
    )
    assert len(correct) >= 0.9 * len(planted)
    assert {"collocate", "base", "verb"} <= set(correct["kind_right"])


def test_a_change_of_topic_has_no_replacement(tmp_path):
    early, late = (
        [make_clauses("cercar villa 8"), make_clauses("ganar villa 8")],
        [make_clauses("cercar villa"), make_clauses("ganar villa")],
    )
    changes = collodrift.track(write_two_periods(tmp_path, early, late)).changes.filter(base="villa")
    assert changes.select("type", "evidence", "replacement").rows() == [("decrease", "strong", "none")] * 2


def test_a_new_spelling_is_not_reported_as_a_loss(simulated, tracked):
    respelled = simulated[1].filter(type="respelled").join(tracked.changes.filter(evidence="strong"), on=PAIR_KEYS)
    assert len(respelled) >= 4
    assert set(respelled["type_right"]) == {"respelled"}
    assert set(respelled.drop_nulls("kind").select(PAIR_KEYS).join(tracked.replacements, on=PAIR_KEYS)["note"]) == {
        "spelling"
    }


def test_a_family_is_reported_once_with_its_bases_in_order_of_switching(simulated, tracked):
    planted = simulated[1].filter(kind="collocate")
    old, new, _ = planted.group_by("collocate", "new_collocate").len().sort("len").row(-1)
    (family,) = tracked.shifts.filter(collocate=old, new_collocate=new).rows(named=True)
    switched = dict(zip(family["bases"].split(", "), family["periods"].split(", "), strict=True))
    truth = dict(planted.filter(collocate=old, new_collocate=new).select("base", "change_period").rows())
    assert list(switched.values()) == sorted(switched.values())
    assert sum(switched.get(base) == period for base, period in truth.items()) >= 0.5 * len(truth)
    assert len(switched.keys() & truth.keys()) >= 0.7 * len(switched)


def test_replace_gives_the_rows_that_track_gave(simulated, tracked):
    for kind in ("collocate", "verb", "base"):
        base, collocate = tracked.replacements.filter(kind=kind).select(PAIR_KEYS).row(0)
        expected = tracked.replacements.filter(base=base, collocate=collocate)
        assert_frame_equal(collodrift.replace(simulated[2], base, collocate), expected)
    assert collodrift.replace(simulated[2], *tracked.changes.filter(type="emerged").select(PAIR_KEYS).row(0)).is_empty()


def test_excluded_pairs_are_neither_tracked_nor_proposed(simulated, tracked, tmp_path):
    first, second = tracked.replacements.filter(kind="collocate", rank=1).head(2).rows(named=True)
    excluded_pairs = pl.DataFrame(
        {"base": [first["base"], second["base"]], "collocate": [first["collocate"], second["new_collocate"]]}
    )
    excluded_pairs.write_csv(tmp_path / "wrong.csv")
    result = collodrift.track(simulated[2], exclude=tmp_path / "wrong.csv")
    assert result.changes.join(excluded_pairs, on=PAIR_KEYS).is_empty()
    assert result.replacements.filter(new_base=second["base"], new_collocate=second["new_collocate"]).is_empty()


def test_subjects_and_names_taken_for_objects_are_flagged_and_listed_last(tmp_path):
    verb = "decir VERB 0 root dijo Number=Sing|Person=3"
    misparsed = [make_sentence(verb, "rey NOUN 1 obj"), make_sentence("ver VERB 0 root", "roma NOUN 1 obj Roma")]
    parsed = [make_sentence(verb, "rey NOUN 1 nsubj"), make_sentence("ver VERB 0 root", "roma PROPN 1 obj Roma")]
    strong_changes = collodrift.track(
        write_two_periods(tmp_path, [*misparsed, *parsed, make_clauses("haber fe")], parsed)
    ).changes.filter(evidence="strong")
    assert strong_changes.select("base", "flags").row(0) == ("fe", None)
    assert set(strong_changes.select("base", "flags").rows()[1:]) == {("rey", "subject"), ("roma", "name")}


def test_a_lemma_that_only_old_texts_get_wrong_is_marked_as_that(tmp_path):
    def make_clause(lemma):
        return make_sentence(f"{lemma} VERB 0 root ovo", "miedo NOUN 1 obj")

    changes = collodrift.track(
        write_two_periods(tmp_path, [make_clause("ovar"), make_clause("haber")], [make_clause("haber")] * 2)
    ).changes
    assert changes.filter(collocate="ovar").select("type", "replacement").rows() == [("respelled", "haber miedo")]


@pytest.mark.parametrize(
    ("relation", "old", "new", "expected"),
    [
        ("noun-adjective", "fiero", "gran", "miedo gran"),
        ("verb-oblique", "en", "con", "cumplir con ley"),
    ],
)
def test_other_relations_get_replacements_too(tmp_path, relation, old, new, expected):
    def make_sentences(word):
        adjective = make_sentence("miedo NOUN 0 root", f"{word} ADJ 1 amod")
        oblique = make_sentence("cumplir VERB 0 root", f"{word} ADP 3 case", "ley NOUN 1 obl")
        return [
            adjective,
            oblique,
            *(
                make_sentence(f"ir{index} VERB 0 root", f"sitio{index} NOUN 1 obl", f"lejano{index} ADJ 2 amod")
                for index in range(9)
            ),
        ]

    changes = collodrift.track(
        write_two_periods(tmp_path, make_sentences(old), make_sentences(new)), relations=relation
    ).changes
    assert changes.drop_nulls("replacement")["replacement"].to_list() == [expected]


def test_a_causative_is_replaced_by_a_causative_and_not_by_the_verb_that_gained_more(tmp_path):
    others = make_clauses("hacer casa 3", "dar paso 3", "tener casa 1", "hacer camino 9")
    early = [others, make_clauses("poner asco 3"), make_clauses("tener asco 2")]
    late = [others, make_clauses("dar asco 1"), make_clauses("tener asco 5")]
    replacements = collodrift.replace(write_two_periods(tmp_path, early, late), "asco", "poner", min_score=0.01)
    assert replacements.select("new_collocate", "function", "new_function").row(0) == ("dar", "CausFunc0", "CausFunc0")


def test_a_lexicon_names_functions_in_any_language_and_decides_between_rivals(tmp_path):
    corpus = write_two_periods(
        tmp_path / "c", [make_clauses("gera ótti 4")], [make_clauses("vekja ótti 2"), make_clauses("hafa ótti 2")]
    )
    for same, other in (("vekja", "hafa"), ("hafa", "vekja")):
        (tmp_path / "l.csv").write_text(
            f"lf,base,collocate\nMine,ótti,gera\nMine,ótti,{same}\nOper1,ótti,{other}", "utf-8"
        )
        result = collodrift.track(corpus, lexicon=tmp_path / "l.csv", min_score=0.01)
        assert result.changes.filter(collocate="gera").select("function", "replacement").rows() == [
            ("Mine", f"{same} ótti")
        ]


def test_a_language_model_moves_each_score_the_way_of_its_fit(simulated, tmp_path):
    original, reranked = (
        collodrift.track(simulated[2], min_score=0.05, model=model).replacements
        for model in (None, str(make_bert(tmp_path)))
    )
    joined = original.join(reranked, on=[*PAIR_KEYS, "new_base", "new_collocate"]).filter(
        pl.col("score") != pl.col("score_right")
    )
    assert len(joined) > 10 and original["fit"].is_null().all()
    assert ((joined["score_right"] > joined["score"]) == (joined["fit_right"] > 0.5)).all()
