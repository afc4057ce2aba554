from collections import Counter

import polars as pl
import pyconll
import pytest
from corpora import make_clauses, make_sentence, write_files
from variation.example_corpus import EMOTIONS, MIDPOINTS

import collodrift
from collodrift.variation.logistic import fit_logistic_curve
from collodrift.variation.variants import VariantCounts

PAIR = {"bases": EMOTIONS, "collocates": "haber,tener"}


def get_tokens(result):
    rows = result.variants.filter(pl.col("base") != "(all)").group_by("base", "collocate").agg(pl.col("tokens").sum())
    return {(base, collocate): count for base, collocate, count in rows.iter_rows() if count}


def test_the_table_has_the_tokens_that_were_written(example, result):
    tokens = example.tokens.filter(pl.col("base").is_in(EMOTIONS), pl.col("collocate") != "sentir")
    assert len(result.variants) == (len(EMOTIONS) + 1) * 2 * 7
    for row in result.variants.iter_rows(named=True):
        first_year = int(row["period"][:4])
        period_tokens = example.tokens.filter(pl.col("year").is_between(first_year, first_year + 99))
        rivals = tokens.join(period_tokens, on="year", how="semi")
        rivals = rivals if row["base"] == "(all)" else rivals.filter(base=row["base"])
        cell = rivals.filter(collocate=row["collocate"])
        word_count = 2 * len(period_tokens) + period_tokens["has_determiner"].sum()
        assert (row["tokens"], row["words"]) == (len(cell), word_count)
        assert [row[name] for name in ("texts", "authors", "types")] == [
            cell[name].n_unique() for name in ("year", "author", "base")
        ]
        assert row["share"] == pytest.approx(len(cell) / len(rivals))
        assert row["per_million"] == pytest.approx(1e6 * len(cell) / word_count)


def test_types_are_compared_at_one_sample_size(tmp_path):
    texts = {
        "1400.conllu": make_clauses("haber miedo 2", "haber pena", "haber ira", "tener miedo"),
        "1800.conllu": make_clauses("tener miedo 7", "tener pena"),
    }
    result = collodrift.fit_variation(write_files(tmp_path, texts), collocates="haber,tener", sample_size=4)
    pooled = result.variants.filter(base="(all)")
    assert pooled["expected_types"].round(6).to_list() == [3, None, None, 1.5]
    assert pooled["productivity"].round(6).to_list() == [0.5, None, None, 0.125]
    assert result.variants.filter(base="ira")["share"].to_list() == [1, None, 0, None]


def test_the_fits_recover_the_midpoints_and_the_leading_base(result):
    for base, midpoint in MIDPOINTS.items():
        fit = result.fits.filter(base=base).row(0, named=True)
        assert fit["midpoint"] == pytest.approx(midpoint, abs=45)
        assert fit["slope"] == pytest.approx(1.5, abs=0.5)
    leader = result.fits.sort("lead", nulls_last=True, descending=True).row(0, named=True)
    assert leader["base"] == "gana"
    assert leader["lead_years"] == pytest.approx(200, abs=50)
    assert leader["lead_p_adjusted"] < 0.001
    assert result.tests["test"].to_list() == ["lack_of_fit", "equal_slopes"]
    assert result.tests["p"].min() > 0.01
    assert "More tener than the other bases: gana" in result.summary()


def test_the_table_of_texts_reproduces_the_pooled_fit(result):
    texts = result.texts
    new_counts = texts["tokens"] * (texts["collocate"] == "tener")
    fit = fit_logistic_curve(
        VariantCounts.from_arrays(new_counts, texts["tokens"] - new_counts, texts["year"], texts["unit"])
    )
    assert result.fits.select("base", "midpoint_low", "slope").row(0) == (
        "(all)",
        pytest.approx(fit.midpoint_low, abs=0.01),
        pytest.approx(fit.slope, abs=1e-4),
    )


def test_reversing_the_collocates_reverses_the_slope(example, result):
    fit = collodrift.fit_variation(example.counts, bases=EMOTIONS, collocates="Tener,HABER").fits.row(0, named=True)
    assert fit["midpoint"] == pytest.approx(result.fits["midpoint"][0], abs=0.1)
    assert fit["slope"] == pytest.approx(-result.fits["slope"][0], abs=1e-3)


def test_each_further_collocate_is_fitted_against_those_before_it(example, result):
    three = collodrift.fit_variation(example.counts, bases=EMOTIONS, collocates="haber,tener,sentir")
    pooled = three.fits.filter(base="(all)")
    assert pooled.select("old", "new").rows() == [("haber", "tener"), ("haber+tener", "sentir")]
    assert pooled["midpoint"][0] == pytest.approx(result.fits["midpoint"][0])
    assert pooled["old_tokens"][1] == pooled["old_tokens"][0] + pooled["new_tokens"][0]
    assert three.summary().count("outside the years") == 1
    assert len(three.plot_curve().axes) == len(three.plot_bases().axes) == 2


def test_a_field_and_the_determiner_are_predictors(example, result):
    adjusted = collodrift.fit_variation(example.directory, **PAIR, predictors=["Genre", "determiner"])
    genre, determiner = adjusted.predictors.iter_rows(named=True)
    assert (determiner["predictor"], determiner["level"], determiner["reference"]) == ("determiner", "yes", "no")
    assert determiner["effect_low"] < 1 < determiner["effect_high"]
    assert determiner["p"] < 0.001
    assert genre["effect_low"] < 0 < genre["effect_high"]
    assert adjusted.variants.equals(result.variants)
    assert (adjusted.fits["status"] == "fitted").all()
    assert "determiner = no" in adjusted.plot_curve().axes[0].get_title("left")


def test_a_constant_predictor_is_reported(example):
    result = collodrift.fit_variation(example.counts, **PAIR, predictors="dative")
    assert result.predictors.is_empty()
    assert "dative has only one level" in result.summary()


def test_one_class_shows_its_members_and_several_classes_are_compared(example, result):
    options = {"collocates": "haber,tener", "word_class": {"fear": ["miedo", "temor"], "other": ["pena", "gana"]}}
    tokens = get_tokens(result)
    members = get_tokens(collodrift.fit_variation(example.counts, bases="fear", **options))
    assert members == {pair: count for pair, count in tokens.items() if pair[0] in ("miedo", "temor")}
    classes = collodrift.fit_variation(example.counts, bases="fear,other", **options)
    assert get_tokens(classes)["fear", "tener"] == tokens["miedo", "tener"] + tokens["temor", "tener"]
    assert classes.variants.filter(base="(all)").equals(result.variants.filter(base="(all)"))


def test_a_class_or_a_pattern_is_one_collocate(example):
    expected = Counter(example.tokens.filter(base="miedo")["collocate"])
    for name, options in (("modern", {"word_class": "modern=tener,sentir"}), ("*en*", {})):
        result = collodrift.fit_variation(example.counts, bases="mied?", collocates=["haber", name], **options)
        assert get_tokens(result)["miedo", name] == expected["tener"] + expected["sentir"]


def test_annotations_change_the_table_by_the_edited_tokens(example, result):
    tokens = collodrift.build_concordance(example.directory, base="pena", collocate="haber").head(5)
    edits = tokens.with_columns(action=pl.Series(["drop"] * 3 + [None] * 2), label=pl.lit("punish"))
    expected = get_tokens(result)
    expected["pena", "haber"] -= 3
    assert get_tokens(collodrift.fit_variation(example.directory, **PAIR, annotations=edits)) == expected
    labelled = collodrift.fit_variation(example.directory, **PAIR, annotations=edits, predictors="label")
    assert get_tokens(labelled) == expected
    assert labelled.predictors["level"].to_list() == ["punish"]


def test_the_proposed_breaks_divide_the_corpus(tmp_path):
    texts = {
        f"{year}.conllu": make_clauses(*(("haber miedo 9", "tener miedo") if year < 1550 else ("tener miedo 9",)))
        for year in range(1300, 1900, 50)
    }
    options = {"corpus": write_files(tmp_path, texts), "collocates": "haber,tener"}
    assert collodrift.fit_variation(**options).period_breaks == [1550]
    assert len(collodrift.fit_variation(**options, period_count=4, period_distance="sd").period_breaks) == 3
    periods = collodrift.fit_variation(**options, period_breaks=[1550]).variants["period"]
    assert periods.unique(maintain_order=True).to_list() == ["1300-1549", "1550-1850"]


def test_a_corpus_without_years_has_a_table_and_no_fit(tmp_path):
    texts = {"early/a.conllu": make_clauses("haber miedo 3"), "late/b.conllu": make_clauses("tener miedo 2")}
    corpus = write_files(tmp_path / "corpus", texts)
    result = collodrift.fit_variation(corpus, collocates="haber,tener", period_order="early,late")
    assert result.variants.filter(base="miedo")["tokens"].to_list() == [3, 0, 0, 2]
    assert set(result.fits["status"]) == {"undetermined"}
    assert "omit 5 tokens" in result.summary()
    assert not [path for path in result.write(tmp_path / "out") if path.stem == "curve"]
    with pytest.raises(collodrift.PeriodError, match="two different years"):
        result.plot_curve()


def test_sentences_in_memory_and_saved_counts_give_the_same_fits(example, result, tmp_path):
    sentences = (
        (pyconll.load_from_file(str(path)), {"year": int(path.stem), "author": f"Author {int(path.stem) // 20}"})
        for path in sorted(example.directory.iterdir())
    )
    assert get_tokens(collodrift.fit_variation(sentences, **PAIR)) == get_tokens(result)
    example.counts.save(tmp_path / "a.counts")
    assert collodrift.fit_variation(tmp_path / "a.counts", **PAIR, threads=1).fits.equals(result.fits)


def test_overlapping_relations_of_existing_counts_are_not_added(example, result):
    counts = collodrift.count(example.directory, relations=["verb-object", "VERB/obj/NOUN"])
    assert collodrift.fit_variation(counts, **PAIR).variants.equals(result.variants)


def test_a_collocate_may_include_its_preposition(tmp_path):
    texts = {
        f"{year}.conllu": make_sentence("caer VERB 0 root", f"{preposition} ADP 3 case", "pena NOUN 1 obl")
        for year, preposition in ((1400, "a"), (1800, "en"))
    }
    options = {"collocates": "caer a,caer en", "relations": "verb-oblique", "predictors": "number"}
    result = collodrift.fit_variation(write_files(tmp_path, texts), **options)
    assert get_tokens(result) == {("pena", "caer a"): 1, ("pena", "caer en"): 1}


def test_bases_without_tokens_are_reported(example):
    result = collodrift.fit_variation(example.counts, bases="miedo,rabia", collocates="haber,tener")
    assert result.fits["base"].to_list() == ["(all)", "miedo"]
    assert "collocates: rabia" in result.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"collocates": None}, "give the competing collocates"),
        ({"collocates": "haber,Haber"}, "2 to 12 different collocates"),
        ({"collocates": "haber,tenre"}, "similar spellings: tener"),
        ({"collocates": "haber,miedo"}, "matches no collocate"),
        ({"collocates": "haber,*er"}, "matches both"),
        ({"bases": "xyz"}, "no entry occurs"),
        ({"bases": "tener"}, "matches a base"),
        ({"predictors": "colour"}, "no text has the field"),
        ({"predictors": "year"}, "at most 30"),
        ({"period_count": 1000}, "period_count must be at most 70"),
        ({"level": 95}, "level must be in"),
    ],
)
def test_invalid_options_are_explained(example, options, message):
    with pytest.raises(collodrift.CollodriftError, match=message):
        collodrift.fit_variation(example.counts, **PAIR | options)
