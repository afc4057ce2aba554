import re

import pyconll
import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift import OptionError, PeriodError
from collodrift.corpus.name_patterns import NamePattern

TEXT = make_clauses("dar paso")


def make_sentences(template, years=(1150, 1150, 1150, 1400, 1400)):
    return "".join(f"# sent_id = {template.format(year, index)}\n{TEXT}" for index, year in enumerate(years, 1))


def get_rows(corpus, pattern, *columns):
    return collodrift.count(corpus, name_pattern=pattern).texts().select(columns).rows()


@pytest.mark.parametrize(
    ("pattern", "name", "expected_values"),
    [
        ("{year}.{title}.{genre}", "1150.grammar.sci-lin", ["1150", "grammar", "sci-lin"]),
        ("{title}_{year}_{form}", "Aucassin_early13_verse_prose", ["Aucassin", "early13", "verse_prose"]),
        ("{title}_{year}_{form}", "Vie_de_saint_12_1050_verse", ["Vie_de_saint_12", "1050", "verse"]),
        ("{title}{year}.conllu", "carta1650", ["carta", "1650"]),
    ],
)
def test_a_pattern_finds_its_fields(pattern, name, expected_values):
    assert list(NamePattern(pattern).match(name).values()) == expected_values


def test_a_pattern_may_include_directories(tmp_path):
    write_files(tmp_path, {"lope/1600_a.conllu": TEXT, "teresa/1570_b.conllu": TEXT})
    assert get_rows(tmp_path, "{author}/{year}_{title}", "author", "year") == [("lope", 1600), ("teresa", 1570)]


def test_document_ids_are_used_where_the_file_name_fits_without_a_year(tmp_path):
    content = f"# newdoc id = Cantar_1100_verse\n{TEXT}# newdoc id = Cronica_1400_prose\n{TEXT}"
    write_files(tmp_path, {"old_es_train.conllu": content})
    assert get_rows(tmp_path, "{title}_{year}_{form}", "year", "form") == [(1100, "verse"), (1400, "prose")]
    assert "ids" in collodrift.count(tmp_path, name_pattern="{title}_{year}_{form}").timeline.origin


@pytest.mark.parametrize(
    ("template", "pattern"),
    [
        ("{}.SAGA.NAR-SAG,{}.7", "{year}.{title}.{genre}"),
        ("{}.SAGA.NAR-SAG,{}.7", "{year}.{title}.{genre},{number}"),
        ("SAGA_{}-s{}", "{title}_{year}"),
        ("SAGA_{}_{}", "{title}_{year}_{number}"),
        ("{1}:SAGA:{0}", "{number}:{title}:{year}"),
    ],
)
def test_sentence_ids_give_one_text_for_each_work_across_files(tmp_path, template, pattern):
    write_files(tmp_path, {f"xx-ud-{split}.conllu": make_sentences(template) for split in ("train", "test")})
    assert get_rows(tmp_path, pattern, "year", "title", "sentences") == [(1150, "SAGA", 6), (1400, "SAGA", 4)]


def test_sentence_ids_of_python_objects_are_read(tmp_path):
    sentences = pyconll.iter_from_string(make_sentences("{}.saga,{}"))
    assert get_rows(sentences, "{year}.{title}", "text", "sentences") == [("1150_saga", 3), ("1400_saga", 2)]


def test_texts_from_sentence_ids_survive_a_second_scan_and_saving(tmp_path):
    write_files(tmp_path, {"a.conllu": make_sentences("{}.saga,{}")})
    counts = collodrift.count(tmp_path, name_pattern="{year}.{title}")
    counts.save(tmp_path / "a.counts")
    assert collodrift.count(tmp_path / "a.counts").texts().equals(counts.texts())
    assert collodrift.examples(counts, "paso", "dar")["sentence_id"][-1] == "1400.saga,5"


@pytest.mark.parametrize(
    "files",
    [
        {"a.conllu": f"# newdoc id = El_Cantar_1150_verse\n{TEXT}# newdoc id = Cronica_1400_prose\n{TEXT}"},
        {"a.conllu": make_sentences("{}.SAGA.NAR-SAG,{}.7")},
        {"a.conllu": make_sentences("Akty_75_{}-{}")},
        {"carta-1150.conllu": TEXT, "fuero-real-1400.conllu": TEXT},
    ],
)
def test_the_error_for_an_undated_corpus_suggests_a_pattern_that_works(tmp_path, files):
    with pytest.raises(PeriodError, match="seems to contain a year") as error:
        collodrift.track(write_files(tmp_path, files))
    pattern = re.search(r"name_pattern='(.+?)'", str(error.value))[1]
    assert get_rows(tmp_path, pattern, "year") == [(1150,), (1400,)]


def test_two_digit_years_are_rejected(tmp_path):
    write_files(tmp_path, {"LAB 92.conllu": TEXT, "LAB 05.conllu": TEXT})
    with pytest.raises(PeriodError, match="'05' is ambiguous"):
        collodrift.count(tmp_path, name_pattern="{party} {year}")


@pytest.mark.parametrize(
    ("pattern", "message"), [("{year}_{title}", "b.conllu: the pattern"), ("year", "must contain")]
)
def test_a_pattern_that_does_not_fit_is_an_error(tmp_path, pattern, message):
    with pytest.raises(OptionError, match=message):
        collodrift.count(write_files(tmp_path, {"1500_a.conllu": TEXT, "b.conllu": TEXT}), name_pattern=pattern)
