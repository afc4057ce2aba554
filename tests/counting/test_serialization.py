import io
import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
from corpora import get_frequencies, make_clauses, make_random_corpus, write_files
from count_oracle import assert_same_observations
from polars.testing import assert_frame_equal

import collodrift

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "data/format1"
TWO_PERIODS = {
    "16/a.conllu": "# genre = law\n" + make_clauses("dar paso 3", "dar fe", "tener fe 2"),
    "17/b.conllu": make_clauses("tener fe"),
}


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.fixture
def saved_path(tmp_path):
    collodrift.count(write_files(tmp_path / "corpus", TWO_PERIODS)).save(tmp_path / "a.counts")
    return tmp_path / "a.counts"


def test_saved_counts_replace_a_corpus_that_is_gone(tmp_path):
    path = tmp_path / "a.counts"
    counts = collodrift.count(write_files(tmp_path / "corpus", TWO_PERIODS), relations=["verb-object", "noun-noun"])
    counts.save(path)
    (tmp_path / "corpus").rename(tmp_path / "moved")
    assert_frame_equal(collodrift.count(path).pairs("text"), counts.pairs("text"))
    assert collodrift.count(path, pool=True, relations="verb-object").totals().rows() == [("all", 2, 7, 14, 7)]
    assert get_frequencies(collodrift.count(path, where="genre=law")).total() == 6
    with pytest.raises(collodrift.OptionError, match="was not counted"):
        collodrift.count(path, relations="subject-verb")


def test_saving_preserves_every_observation_and_is_deterministic(tmp_path):
    corpus = write_files(tmp_path / "corpus", {f"{seed}.conllu": make_random_corpus(seed) for seed in range(2)})
    relations = ["verb-object", "verb-oblique"]
    counts = collodrift.count(corpus, relations=relations, threads=1)
    counts.save(tmp_path / "a.counts")
    assert_same_observations(collodrift.count(tmp_path / "a.counts"), counts, with_sentences=False)
    collodrift.count(corpus, relations=relations, threads=3, chunk_size=900).save(tmp_path / "b.counts")
    assert (tmp_path / "a.counts").read_bytes() == (tmp_path / "b.counts").read_bytes()


@pytest.mark.parametrize("is_one_file", [False, True])
def test_saved_counts_hold_nothing_of_excluded_texts(tmp_path, is_one_file):
    open_text = "# newdoc id = a\n# licence = open\n" + make_clauses("dar paso")
    closed_text = "# newdoc id = secret-id\n# licence = secret-licence\n" + make_clauses("secretverb secretnoun")
    closed_text += "1\tsecretform\tpaso\tSECRETTAG\t_\t_\t7\tsecretlabel\t_\t_\n\n"
    files = {"a.conllu": open_text, "secret.conllu": closed_text, "secret-notes.pdf": ""}
    write_files(tmp_path / "corpus", {"a.conllu": open_text + closed_text} if is_one_file else files)
    collodrift.count(tmp_path / "corpus", where="licence=open").save(tmp_path / "a.counts")
    members = read_members(tmp_path / "a.counts")
    assert "secret" not in members["counts.json"].decode().lower()
    assert not pl.read_parquet(members["words.parquet"])["word"].str.contains("secret").any()
    assert len(pl.read_parquet(members["contexts.parquet"])) == 1


def test_saved_counts_do_not_need_their_tables_or_working_directory(tmp_path, monkeypatch):
    tables = {"map.tsv": "tener\thaber\n", "texts.csv": "file,year\na,1510\nb,1790\n"}
    monkeypatch.chdir(write_files(tmp_path / "study", TWO_PERIODS | tables))
    counts = collodrift.count(["16", "17"], lemma_map="map.tsv", metadata="texts.csv")
    counts.save("a.counts")
    for name in tables:
        Path(name).unlink()
    monkeypatch.chdir(tmp_path)
    assert_frame_equal(collodrift.count("study/a.counts").pairs("text"), counts.pairs("text"))
    assert collodrift.examples("study/a.counts", "fe", "haber")["year"].to_list() == [1510, 1510, 1790]


def test_a_damaged_archive_is_an_error_that_names_it(saved_path):
    content = saved_path.read_bytes()
    for damaged_content in (b"", content[: len(content) // 2], content[:2000] + bytes(40) + content[2040:]):
        saved_path.write_bytes(damaged_content)
        with pytest.raises(collodrift.TableError, match=r"a\.counts: not saved counts, or damaged"):
            collodrift.count(saved_path)


@pytest.mark.parametrize("value", [-2, 1000])
@pytest.mark.parametrize(
    ("table", "column"), [("pairs-0", "base"), ("counts-0", "key"), ("lemmas", "document"), ("tokens-0", "pair")]
)
def test_an_index_out_of_range_is_an_error(saved_path, table, column, value):
    members = read_members(saved_path)
    buffer = io.BytesIO()
    pl.read_parquet(members[f"{table}.parquet"]).with_columns(pl.lit(value).alias(column)).write_parquet(buffer)
    write_members(saved_path, members | {f"{table}.parquet": buffer.getvalue()})
    with pytest.raises(collodrift.TableError, match="damaged"):
        collodrift.count(saved_path)


def test_a_later_format_is_an_error_that_says_to_upgrade(saved_path):
    write_members(saved_path, {"counts.json": '{"format": 99}'})
    with pytest.raises(collodrift.TableError, match=r"later collodrift .*upgrade"):
        collodrift.count(saved_path)


def test_format_1_is_saved_again_as_format_2(tmp_path):
    counts = collodrift.count(FORMAT_1_DIRECTORY / "corpus.counts")
    assert_frame_equal(counts.pairs(), pl.read_csv(FORMAT_1_DIRECTORY / "pairs.tsv", separator="\t"))
    counts.save(tmp_path / "a.counts")
    assert json.loads(read_members(tmp_path / "a.counts")["counts.json"])["format"] == 2
    assert_same_observations(collodrift.count(tmp_path / "a.counts"), counts, with_sentences=False)


def test_a_selection_from_format_1_cannot_be_saved(tmp_path):
    counts = collodrift.count(FORMAT_1_DIRECTORY / "corpus.counts", where="year=1500..1599")
    assert counts.texts()["year"].max() < 1600
    with pytest.raises(collodrift.OutputError, match="word pairs of the excluded texts"):
        counts.save(tmp_path / "a.counts")
