import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift
from collodrift import OptionError

LAYERS = "".join(f"# layer = {layer}\n{make_clauses(f'{layer} miedo')}" for layer in ("early", "late", "late", "early"))


@pytest.fixture
def counts(tmp_path):
    names = ("1500.a.law", "1600.b.Saga", "1700.c.poem")
    write_files(tmp_path, {f"{name}.conllu": make_clauses(f"ver n{name[:4]}") for name in names})
    return collodrift.count(tmp_path, name_pattern="{year}.{title}.{genre}")


@pytest.mark.parametrize(
    ("where", "expected_years"),
    [
        ({"genre": ["law", "saga"]}, [1500, 1600]),
        ("genre!=poem", [1500, 1600]),
        ("year=..1600", [1500, 1600]),
        (["genre!=law", "year=1500..1650"], [1600]),
        ("period=1600-1699", [1600]),
    ],
)
def test_conditions_select_texts(counts, where, expected_years):
    assert sorted(int(base[1:]) for base, _ in get_frequencies(counts.grouped(where=where))) == expected_years


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("genre=sagas", "law; poem; saga"),
        ("kind=law", "no text has the field"),
        ("law", "FIELD=VALUE"),
        (["genre=law", "year=1600"], "no text satisfies all"),
    ],
)
def test_a_condition_that_selects_nothing_is_an_error(counts, where, message):
    with pytest.raises(OptionError, match=message):
        counts.grouped(where=where)


def test_selecting_a_period_does_not_divide_it(counts):
    assert counts.grouped(where="period=1500-1599").periods == ["1500-1599"]


@pytest.mark.parametrize("chunk_size", [16, 1 << 17])
def test_a_field_that_varies_by_sentence_selects_the_sentences(tmp_path, chunk_size):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": LAYERS}), where="layer=early", chunk_size=chunk_size)
    assert get_frequencies(counts) == {("miedo", "early"): 2}
    assert counts.texts()["words"].to_list() == [4]


@pytest.mark.parametrize("chunk_size", [16, 1 << 17])
def test_existing_counts_cannot_be_selected_by_a_field_that_varies_by_sentence(tmp_path, chunk_size):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": LAYERS}), chunk_size=chunk_size)
    with pytest.raises(OptionError, match="changes between the sentences"):
        counts.grouped(where="layer=early")
