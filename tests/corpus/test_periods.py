import os
import sys

import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift import PeriodError
from collodrift.corpus.periods import check_trackable

TEXT = make_clauses("dar paso")


def get_periods(directory, files, **options):
    counts = collodrift.count(write_files(directory / "corpus", files), **options)
    return list(counts.periods), counts.timeline.origin


def get_years(directory, *comments, **options):
    files = {f"text{index}.conllu": f"{comment}\n{TEXT}" for index, comment in enumerate(comments)}
    return collodrift.count(write_files(directory, files), **options).texts()["year"].to_list()


def check_tracking(directory, **options):
    counts = collodrift.count(directory, **options)
    check_trackable(counts.corpus, counts.timeline)
    return counts


@pytest.mark.parametrize(
    "names",
    [
        ["9", "10", "16"],
        ["9th", "16th", "21st"],
        ["IX", "XVI", "XIX", "XX"],
        ["s.IX", "s.XVI", "s.XIX"],
        ["900-999", "1500-1549", "1550-1599"],
        ["900s", "1500s"],
        ["p1", "p2", "p10"],
    ],
)
def test_directories_and_files_sort_by_time(tmp_path, names):
    assert get_periods(tmp_path / "1", {f"{name}/a.conllu": TEXT for name in names}) == (names, "subfolders")
    assert get_periods(tmp_path / "2", {f"{name}.conllu": TEXT for name in names}) == (names, "file names")


def test_directories_of_early_years_sort_by_number(tmp_path):
    assert get_periods(tmp_path, {f"{name}/a.conllu": TEXT for name in (50, 100, 150)})[0] == ["50", "100", "150"]


def test_the_sources_of_periods_have_a_fixed_precedence(tmp_path):
    dated = {"1510_a.conllu": "# year = 1610\n" + TEXT, "1720_b.conllu": "# date = 1820-01-01\n" + TEXT}
    undated = dict.fromkeys(dated, TEXT)
    nested = {f"p{index}/{name}": text for index, (name, text) in enumerate(dated.items())}
    table = write_files(tmp_path, {"m.csv": "File;Year\n1510_a;1901\n1720_b.conllu;1925\n"}) / "m.csv"
    assert get_periods(tmp_path / "1", undated) == (["1500-1599", "1700-1799"], "years in file names")
    assert get_periods(tmp_path / "2", dated) == (["1600-1699", "1800-1899"], "date comments")
    assert get_periods(tmp_path / "3", nested) == (["p0", "p1"], "subfolders")
    assert get_periods(tmp_path / "3", nested, metadata=table) == (["1900-1909", "1920-1929"], "the metadata's dates")
    assert get_periods(tmp_path / "3", nested, pool=True) == (["all"], "pooled")
    assert get_periods(tmp_path / "3", nested, period_width=25)[0] == ["1600-1624", "1800-1824"]
    assert get_periods(tmp_path / "3", nested, period_breaks=[1700])[0] == ["1610-1699", "1700-1820"]


def test_directories_of_genres_are_not_periods_when_the_texts_have_dates(tmp_path):
    files = dict.fromkeys(["law/1510.conllu", "law/1790.conllu", "saga/1620.conllu"], TEXT)
    assert get_periods(tmp_path, files) == (["1500-1599", "1600-1699", "1700-1799"], "years in file names")


def test_train_dev_and_test_directories_are_not_periods(tmp_path):
    assert get_periods(tmp_path, {f"{name}/a.conllu": TEXT for name in ("train", "dev", "test")})[0] == ["all"]


def test_bc_dates_reverse_the_order_of_century_directories(tmp_path):
    files = {"V/a.conllu": f"# year = -450\n{TEXT}", "IV/b.conllu": f"# year = 350 BC\n{TEXT}"}
    assert get_periods(tmp_path, files)[0] == ["V", "IV"]


def test_numbered_volumes_with_overlapping_dates_are_not_periods(tmp_path):
    years = {"1/a": 1510, "1/b": 1810, "2/c": 1520, "2/d": 1800}
    files = {f"{name}.conllu": f"# year = {year}\n{TEXT}" for name, year in years.items()}
    assert get_periods(tmp_path, files) == (["1500-1599", "1800-1899"], "date comments")


def test_period_directories_that_are_unrelated_to_the_dates_win_and_are_flagged(tmp_path):
    years = {"XVI/a": 1810, "XVI/b": 1510, "XIX/c": 1520, "XIX/d": 1800}
    files = {f"{name}.conllu": f"# year = {year}\n{TEXT}" for name, year in years.items()}
    assert get_periods(tmp_path, files) == (["XVI", "XIX"], "subfolders, which contradict date comments")


@pytest.mark.parametrize(
    "template",
    [
        "# year: {}",
        "# year {}",
        "#Date={}-03-02",
        "# date_created = {}",
        "# created = {}.05.02",
        "# meta::dateCollected = 2018-09-11\n# meta::dateCreated = {}-01-01",
        "# not_before = {0}\n# not_after = {0}",
        "# created = 2020\n# year = {}",
    ],
)
def test_the_usual_date_keys_are_read(tmp_path, template):
    assert get_years(tmp_path, template.format(1500), template.format(1700)) == [1500, 1700]


def test_an_unusual_date_key_is_listed_in_the_error_and_read_by_the_field_option(tmp_path):
    assert get_years(tmp_path, "# witnessed = 1500", "# witnessed = 1700", field="year=witnessed") == [1500, 1700]
    with pytest.raises(PeriodError, match=r"witnessed = 1500.*field='year=witnessed'"):
        check_tracking(tmp_path)
    with pytest.raises(collodrift.OptionError, match="no text has the field 'seen'; there are witnessed"):
        collodrift.count(tmp_path, field="year=seen")


def test_short_dates_are_interpreted_by_the_other_dates_of_the_corpus(tmp_path):
    assert get_years(tmp_path, "# year = 165?", "# year = 1800") == [1654, 1800]
    assert get_years(tmp_path, "# year = 165?", "# year = -350") == [165, -350]
    assert get_years(tmp_path, "# year = 16", "# year = -350") == [16, -350]


@pytest.mark.parametrize(
    ("date", "message"), [("92", "ambiguous"), ("9999", "unknown"), ("0", "unknown"), ("15x0", "not")]
)
def test_a_date_that_gives_no_certain_year_is_an_error(tmp_path, date, message):
    with pytest.raises(PeriodError, match=f"text0.conllu: the date '{date}' .*{message}"):
        get_years(tmp_path, f"# year = {date}", "# year = 1800")


def test_an_undated_text_among_dated_ones_is_an_error_unless_it_is_excluded(tmp_path):
    files = {"a.conllu": "# year = 1510\n# genre = law\n" + TEXT, "b.conllu": TEXT}
    with pytest.raises(PeriodError, match=r"b\.conllu: no date.*metadata"):
        get_periods(tmp_path, files)
    assert get_periods(tmp_path, files, where="genre=law")[0] == ["1510"]


def test_the_summary_says_that_short_numbers_in_file_names_may_not_be_years(run_cli, tmp_path):
    write_files(tmp_path, {f"{number}_carta.conllu": TEXT for number in (101, 205, 1432)})
    assert "101, 205, which may be serial numbers" in run_cli("count", tmp_path).output


def test_tracking_needs_two_periods_in_a_known_order(tmp_path):
    write_files(tmp_path, {"old/a.conllu": TEXT, "modern/a.conllu": TEXT})
    with pytest.raises(PeriodError, match="two periods"):
        collodrift.track(tmp_path / "old")
    with pytest.raises(PeriodError, match="period_order='modern,old'"):
        collodrift.track(tmp_path)
    assert collodrift.track(tmp_path, period_order="old,modern").counts.periods == ["old", "modern"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf8_still_gives_its_year(tmp_path):
    write_files(tmp_path, {os.fsdecode(b"1650_ca\xf1a.conllu"): TEXT})
    assert collodrift.count(tmp_path).texts().select("text", "year").rows() == [("1650_ca\ufffda", 1650)]
