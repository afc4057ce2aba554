import polars as pl
import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift
from collodrift.counting.word_patterns import WordPattern


@pytest.fixture
def corpus(tmp_path):
    return write_files(tmp_path / "corpus", {"a.conllu": make_clauses("haber miedo 3", "haber temor 2", "comer pan")})


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("*MENTE", ["mente", "fácilmente"]),
        ("a.?", ["a.b"]),
        (r"re:A\Wb", ["a.b"]),
        ("re:ment", []),
        ("fa\u0301cil*", ["fácilmente"]),
    ],
)
def test_a_pattern_matches_whole_normalized_words(entry, expected):
    words = pl.Series(["mente", "fácilmente", "mentes", "a.b", "axb"])
    assert (
        words.filter(WordPattern.from_entries([entry], "list", keep_case=False).match_words(words)).to_list()
        == expected
    )


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("word_class", "Fear=miedo,temor,pavor"),
        ("word_class", {"fear": ["mie*", "re:te.{1,3}"]}),
        ("classes", "fear.txt"),
        ("classes", "table.csv"),
        ("classes", pl.DataFrame({"word": ["miedo", "tem*"], "class": "fear"})),
    ],
)
def test_a_class_is_counted_as_one_word(corpus, tmp_path, monkeypatch, option, value):
    monkeypatch.chdir(
        write_files(tmp_path, {"fear.txt": "miedo\ntemor\n", "table.csv": "class;word\nfear;miedo\nfear;temor\n"})
    )
    assert get_frequencies(collodrift.count(corpus, **{option: value})) == {("fear", "haber"): 5, ("pan", "comer"): 1}


def test_the_members_stay_visible_even_in_saved_counts(corpus, tmp_path):
    collodrift.count(corpus, word_class="fear=miedo,temor").save(tmp_path / "a.counts")
    counts = collodrift.count(tmp_path / "a.counts")
    members = counts.pairs("member").select("base_class", "base", "frequency")
    assert members.rows() == [("fear", "miedo", 3), ("fear", "temor", 2), (None, "pan", 1)]
    assert collodrift.build_concordance(counts, base="fear")["base_lemma"].to_list() == 3 * ["miedo"] + 2 * ["temor"]
    assert collodrift.build_concordance(counts, base="temor")["base"].to_list() == 2 * ["fear"]


@pytest.mark.parametrize(
    ("word_class", "message"),
    [
        (["a=miedo", "b=m*"], "'miedo' is in the classes 'a' and 'b'"),
        ("pan=miedo", "named like a base or collocate"),
        ("a=zzz", "no entry occurs in the corpus"),
        ("miedo,temor", "must be a name with words"),
    ],
)
def test_an_invalid_class_is_an_error(corpus, word_class, message):
    with pytest.raises(collodrift.CollodriftError, match=message):
        collodrift.count(corpus, word_class=word_class)


def test_track_tests_a_class_as_one_base(simulated, tracked):
    collocate = tracked.changes["collocate"].mode().sort()[0]
    members = tracked.changes.filter(collocate=collocate).sort("frequency").tail(2)
    changes = collodrift.track(simulated[0], word_class={"pooled": members["base"].to_list()}).changes
    assert changes.filter(base="pooled", collocate=collocate)["frequency"].item() == members["frequency"].sum()


def test_track_takes_patterns_and_stop_words(simulated, tracked):
    initial = tracked.changes["base"][0][0]
    collocate = tracked.changes["collocate"][0]
    changes = collodrift.track(simulated[2], bases=f"{initial}*", stop_words=f"re:{collocate}").changes
    assert len(changes)
    assert changes["base"].str.starts_with(initial).all()
    assert collocate not in changes["collocate"]
