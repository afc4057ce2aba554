import numpy as np
import polars as pl
import pytest
from corpora import make_clauses, write_files
from periodic_corpora import PAIR_KEYS, count_strong_rows, get_replacement_means, get_rows, write_corpus
from polars.testing import assert_frame_equal

import collodrift
from collodrift.counting.relations import NAMED_RELATIONS


def test_each_verdict_has_its_period_and_cause(tmp_path):
    def get_means(period, text):
        topical_means = dict.fromkeys(["cercar villa", "ganar villa"], 2 if period >= 2 else 12)
        other_means = {"echar suerte": [0.2, 5, 5, 0.2][period], "probar suerte": 5, "ver rara": 0.1}
        return get_replacement_means(period, text) | topical_means | other_means

    result = collodrift.track(write_corpus(tmp_path, get_means))
    rows = get_rows(result, "type", "evidence", "cause", "change_period", "fall_period")
    assert rows["haber miedo"] == ("collocate_lost", "strong", "choice", "p3", None)
    assert rows["tener miedo"] == ("emerged", "strong", "choice", "p3", None)
    assert rows["cercar villa"] == ("decrease", "strong", "topic", "p3", None)
    assert rows["echar suerte"] == ("rise_fall", "strong", "choice", "p2", "p4")
    assert rows["v1 n1"][:2] == ("stable", "insufficient")
    assert rows["ver rara"][:2] == ("undetermined", "insufficient")
    low, high = get_rows(result, "effect_low", "effect_high")["cercar villa"]
    assert low - 0.2 < np.log2(2 / 12) < high + 0.2 < low + 1.2
    assert result.changes["cause"][0] == "choice"


def test_the_type_follows_the_rate_and_a_flag_gives_the_opposite_share(tmp_path):
    def get_means(period, _text):
        return {"tener dios": 6, "amar dios": 60} if period < 2 else {"tener dios": 2, "amar dios": 0.3}

    rows = get_rows(collodrift.track(write_corpus(tmp_path, get_means)), "type", "flags", "effect", "share_effect")
    assert rows["tener dios"][:2] == ("decrease", "share_rises")
    assert rows["tener dios"][2] < 0 < rows["tener dios"][3]


def test_every_direction_agrees_with_its_effect(tracked):
    changes = tracked.changes
    assert changes.filter(pl.col("type").is_in(["increase", "emerged"]))["effect"].min() > 0
    assert changes.filter(pl.col("type").str.contains("decrease|lost"))["effect"].max() < 0


def test_a_change_that_genre_explains_is_not_strong(tmp_path):
    def get_means(period, text):
        is_law = text < (17 if period == 0 else 3)
        means = {"dictar pena": 5 * is_law, "tener pena": 3, "haber fe": 4 * (period == 0), "dar fe": 3}
        return means | {"genre": "law" if is_law else "novel"}

    counts = collodrift.count(write_corpus(tmp_path, get_means, text_count=20, period_count=2))
    default, stratified, unstratified = (
        get_rows(collodrift.track(counts, stratify=field), "evidence", "flags") for field in (None, "genre", "none")
    )
    assert default["dictar pena"] == ("insufficient", "genre")
    assert stratified["dictar pena"] == ("insufficient", None)
    assert unstratified["dictar pena"] == default["haber fe"] == stratified["haber fe"] == ("strong", None)


def test_a_verdict_that_rests_on_blocks_is_never_strong(tmp_path):
    rng = np.random.default_rng(0)
    for period, verb in enumerate(["haber", "haber", "tener"]):
        phrases = [f"{verb} miedo", "dar miedo", *(f"v{index % 7} n{index}" for index in range(20))] * 40
        write_files(tmp_path, {f"p{period}.conllu": make_clauses(*rng.permutation(phrases))})
    result = collodrift.track(tmp_path)
    assert get_rows(result, "evidence", "flags")["haber miedo"] == ("weak", "single_witness")
    assert "strong" not in result.changes["evidence"]
    assert "too small to tell" in result.summary()


def test_many_periods_are_tested_in_stages_and_dated_exactly(tmp_path):
    corpus = write_corpus(tmp_path, lambda period, _: {"haber miedo" if period < 17 else "tener miedo": 6}, 2, 30)
    rows = get_rows(collodrift.track(corpus), "evidence", "change_period", "replacement")
    assert rows["haber miedo"] == ("strong", "p18", "tener miedo")


def test_few_strong_rows_of_a_simulation_are_false_and_most_frequent_changes_are_found(simulated, tracked):
    truth = simulated[1]
    strong_changes = tracked.changes.filter(evidence="strong")
    assert len(strong_changes.join(truth, on=PAIR_KEYS, how="anti")) <= 0.05 * len(strong_changes)
    planted = truth.drop_nulls("kind").filter(pl.col("change_period").is_between(pl.lit("1600"), pl.lit("1899")))
    frequent = planted.join(tracked.changes.filter(pl.col("frequency") >= 25, pl.col("witnesses") >= 10), on=PAIR_KEYS)
    assert len(frequent) > 20
    assert (frequent["evidence"] == "strong").mean() >= 0.85
    assert np.mean(tracked.run["relations"]["verb-object"]["strong_with_shuffled_dates"]) <= 1


def test_a_simulation_without_changes_has_hardly_a_strong_row(tmp_path):
    row_counts = []
    for seed in range(5):
        collodrift.simulate(tmp_path, changes=0, sentences=40_000, seed=seed)
        row_counts.append(count_strong_rows(tmp_path))
    assert np.mean(row_counts) <= 1


def test_word_lists_keep_the_marginals_and_limit_the_tests(simulated, tracked, tmp_path):
    requested = tracked.changes.filter(evidence="weak").head(3)
    write_files(tmp_path, {"bases.txt": "\n".join([*requested["base"], "nonesuch"])})
    result = collodrift.track(simulated[2], bases=tmp_path / "bases.txt", collocates=requested["collocate"])
    joined = result.changes.join(tracked.changes, on=PAIR_KEYS)
    assert result.run["relations"]["verb-object"]["tested"] <= 9
    assert joined["score"].equals(joined["score_right"])
    assert requested.join(result.changes, on=PAIR_KEYS).select(pl.col("q_right") < pl.col("q")).to_series().all()
    assert "nonesuch" in result.summary()


@pytest.mark.parametrize("option", ["bases", "collocates", "dictionary", "exclude"])
def test_a_list_without_any_match_is_an_error_that_shows_its_entries(simulated, option):
    entries = pl.DataFrame({"base": ["żal"], "collocate": ["mieć"]})
    with pytest.raises(collodrift.TableError, match=r"no entry occurs.*żal"):
        collodrift.track(simulated[2], **{option: entries if option == "exclude" else ["żal"]})


def test_families_contain_only_the_requested_bases(simulated, tracked):
    family = tracked.shifts.row(0, named=True)
    members = tracked.family_members.filter(collocate=family["collocate"], new_collocate=family["new_collocate"])
    bases = members["base"].head(4).to_list()
    assert len(members) > len(bases)
    assert set(collodrift.track(simulated[2], bases=bases).family_members["base"]) == set(bases)


def test_the_tables_do_not_depend_on_threads_chunks_saving_or_merging(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", get_replacement_means, text_count=6)
    for period_directory in corpus.iterdir():
        collodrift.count(period_directory).save(tmp_path / f"{period_directory.name}.counts")
    expected = collodrift.track(corpus, threads=1)
    assert len(expected.replacements)
    for source in (collodrift.count(corpus, chunk_size=999), sorted(tmp_path.glob("*.counts"), reverse=True)):
        actual = collodrift.track(source, threads=3)
        assert_frame_equal(actual.changes, expected.changes, check_exact=True)
        assert_frame_equal(actual.replacements, expected.replacements, check_exact=True)


@pytest.mark.parametrize(
    ("name", "min_choice_count", "old", "new"),
    [("es", 400, "haber miedo", "tener miedo"), ("pt", 220, "haver medo", "ter medo")],
)
def test_real_corpora_show_their_best_known_change_and_shuffled_dates_show_none(
    shared, name, min_choice_count, old, new
):
    result = collodrift.track(shared / "corpora" / name)
    assert len(result.changes.filter(evidence="strong", cause="choice")) >= min_choice_count
    assert np.mean(result.run["relations"]["verb-object"]["strong_with_shuffled_dates"]) <= 3
    assert get_rows(result, "evidence", "replacement")[old] == ("strong", new)
    assert result.shifts.select("collocate", "new_collocate").row(0) == (old.split()[0], new.split()[0])


def test_icepahc_is_tracked_by_genre_in_every_relation(shared):
    pattern = "{year}.{title}.{genre}-{kind}"
    result = collodrift.track(
        shared / "corpora/icepahc", name_pattern=pattern, stratify="genre", relations=list(NAMED_RELATIONS)
    )
    assert set(result.changes["relation"]) == set(NAMED_RELATIONS)
    assert max(np.mean(totals["strong_with_shuffled_dates"]) for totals in result.run["relations"].values()) <= 3
