import pickle
import random
from collections import Counter

import pytest
from corpora import get_frequencies, make_clauses, make_random_corpus, write_files
from count_oracle import assert_same_observations, count_arcs, parse_sentences
from polars.testing import assert_frame_equal

import collodrift

GENRES = ("law", "novel", "letter")


@pytest.fixture
def halves(tmp_path):
    """Two directories with the same sentences, each with two texts of different genres."""
    for directory, first_year in (("early", 1500), ("late", 1700)):
        for year, genre in ((first_year, "law"), (first_year + 60, "novel")):
            text = f"# genre = {genre}\n" + make_clauses("haber miedo 3", "dar paso")
            write_files(tmp_path, {f"{directory}/{year}.conllu": text})
    return tmp_path / "early", tmp_path / "late"


def test_merging_in_any_order_equals_one_scan(tmp_path):
    write_files(tmp_path, {f"{seed}.conllu": make_random_corpus(seed, 80) for seed in range(3)})
    first, second, third = (collodrift.count(tmp_path / f"{seed}.conllu") for seed in range(3))
    expected = collodrift.count(tmp_path)
    unpickled = pickle.loads(pickle.dumps(sum([third, second, first])))
    for merged in (sum([first, second, third]), third + (first + second), unpickled):
        assert merged.corpus == expected.corpus
        assert_same_observations(merged, expected)


def test_merging_a_file_twice_is_an_error(halves):
    with pytest.raises(collodrift.CorpusError, match=r"1500\.conllu .*counted twice"):
        collodrift.count(halves) + collodrift.count(halves[0])


@pytest.mark.parametrize(
    ("name", "value"),
    [("lemma_map", {"haber": "tener"}), ("keep_case", True), ("use_forms", True), ("relations", "VERB/obj/NOUN")],
)
def test_merging_counts_with_different_options_is_an_error(halves, tmp_path, name, value):
    early = collodrift.count(halves[0], **{name: value})
    late = collodrift.count(halves[1])
    with pytest.raises(collodrift.OptionError, match=f"{name}.* cannot be merged"):
        early + late
    early.save(tmp_path / "early.counts")
    late.save(tmp_path / "late.counts")
    with pytest.raises(collodrift.OptionError, match=f"{name}.* cannot be merged"):
        collodrift.count([tmp_path / "early.counts", tmp_path / "late.counts"])


def test_a_lemma_map_given_with_the_merge_makes_the_parts_agree(halves):
    lemma_map = {"haber": "tener"}
    counts = collodrift.count([collodrift.count(halves[0], lemma_map=lemma_map), halves[1]], lemma_map=lemma_map)
    assert get_frequencies(counts) == {("miedo", "tener"): 12, ("paso", "dar"): 4}


def test_merging_keeps_the_period_width_and_the_selection(halves):
    early = collodrift.count(halves[0], period_width=50, where="genre=novel")
    counts = early + collodrift.count(halves[1], period_width=50)
    assert counts.periods == ["1550-1599", "1700-1749", "1750-1799"]


def test_different_period_widths_need_an_explicit_one(halves):
    parts = [collodrift.count(halves[0], period_width=50), collodrift.count(halves[1], period_width=20)]
    with pytest.raises(collodrift.OptionError, match="period_width=20 and period_width=50"):
        sum(parts)
    assert collodrift.count(parts, period_width=100).periods == ["1500-1599", "1700-1799"]


def test_one_file_can_be_merged_from_disjoint_selections(tmp_path):
    text = "".join(f"# newdoc id = {genre}\n# genre = {genre}\n" + make_clauses(f"dar {genre}") for genre in GENRES)
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": text}))
    merged = counts.grouped(where="genre=novel") + counts.grouped(where="genre=law")
    assert_same_observations(merged, counts.grouped(where="genre!=letter"))
    with pytest.raises(collodrift.CorpusError, match="counted twice"):
        merged + counts.grouped(where="genre!=law")


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_filtering_saving_and_merging_equals_a_scan_of_the_selected_files(tmp_path, seed):
    rng = random.Random(seed)
    options = {"relations": ["VERB/obj/NOUN", "verb-oblique"], "period_width": 50}
    options["lemma_map"] = rng.choice([None, {"miedo": "a", "de": "vergüenza"}])
    genre_by_path = {tmp_path / f"corpus/{1500 + 30 * index}.conllu": GENRES[index % 3] for index in range(9)}
    for index, (path, genre) in enumerate(genre_by_path.items()):
        sentences = make_random_corpus(9 * seed + index, 25).split("\n", 2)[2]
        write_files(path.parent, {path.name: f"# genre = {genre}\n{sentences}"})
    shuffled_paths = rng.sample(list(genre_by_path), 9)
    parts = [(collodrift.count(shuffled_paths[start::3], **options), shuffled_paths[start::3]) for start in range(3)]
    for step, operation in enumerate([*rng.sample(["filter", "save", "merge"] * 2, 6), "save"]):
        counts, paths = parts.pop(rng.randrange(len(parts)))
        genres = sorted({genre_by_path[path] for path in paths})
        if operation == "filter" and len(genres) > 1:
            excluded_genre = rng.choice(genres)
            counts = counts.grouped(where=f"genre!={excluded_genre}")
            paths = [path for path in paths if genre_by_path[path] != excluded_genre]
        elif operation == "save":
            counts.save(tmp_path / f"{step}.counts")
            counts = collodrift.count(tmp_path / f"{step}.counts")
        elif operation == "merge":
            other_counts, other_paths = parts.pop()
            counts += other_counts
            paths = paths + other_paths
        parts.append((counts, paths))
    ((counts, paths),) = parts
    expected = collodrift.count(paths, **options)
    assert_frame_equal(counts.pairs("text"), expected.pairs("text"))
    assert_same_observations(counts, expected, with_sentences=False)
    lemma_map = options["lemma_map"] or {}
    oracle_frequencies = Counter()
    for path in paths:
        for pair in count_arcs(parse_sentences(path.read_text("utf-8"))[0], "VERB", "obj", "NOUN").elements():
            oracle_frequencies[tuple(lemma_map.get(lemma, lemma) for lemma in pair)] += 1
    assert get_frequencies(collodrift.count(counts, relations="VERB/obj/NOUN")) == oracle_frequencies
