import pytest
from hypothesis import given
from hypothesis import strategies as st

from collodrift.corpus.dates import find_date_in_name, is_unknown_date, parse_date

SPELLINGS_OF_1650 = [
    *("1650", "1650.0", "1,650", "[1650]", "c. 1650", "ca.1650", "1650?", "AD 1650"),
    *("1650-03", "1650-03-02", "1650.03.02", "1650-00-00", "16500302", "1650-03-02T10:00"),
    *("2/3/1650", "2 March 1650", "March 2, 1650"),
    *("1640-1660", "1640–60", "1640/1660", "1640 to 1660", "1640-01-01/1660-12-31"),
]


@pytest.mark.parametrize("text", SPELLINGS_OF_1650)
def test_a_year_is_read_as_people_write_it(text):
    assert parse_date(text).year == 1650


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("850", (850, 850)),
        ("-50", (-50, -50)),
        ("50 BC", (-50, -50)),
        ("350BC", (-350, -350)),
        ("350 a.C.", (-350, -350)),
        ("430-420 BC", (-430, -420)),
        ("50 BC - AD 20", (-50, 20)),
        ("-800 to -701", (-800, -701)),
        ("5th c. BC", (-500, -401)),
        ("1-100", (1, 100)),
        ("165?", (1650, 1659)),
        ("165x", (1650, 1659)),
        ("1650s", (1650, 1659)),
        ("17??", (1700, 1799)),
        ("16c", (1500, 1599)),
        ("16th century", (1500, 1599)),
        ("s. XVI", (1500, 1599)),
        ("early13", (1200, 1233)),
        ("mid-12th century", (1134, 1166)),
        ("late 12th c.", (1167, 1199)),
    ],
)
def test_eras_spans_and_unknown_digits_give_their_span(text, span):
    assert parse_date(text)[:2] == span


@pytest.mark.parametrize("text", ["unknown", "2/3/50", "16500", "1660-1640", "15x0", "0", "0000", "9999", ""])
def test_an_ambiguous_text_or_a_placeholder_is_no_date(text):
    assert parse_date(text) is None


def test_a_placeholder_is_distinguished_from_a_mistake():
    assert all(map(is_unknown_date, ["n.d.", "0000", "9999", "?"]))
    assert not any(map(is_unknown_date, ["15x0", "1650"]))


@pytest.mark.parametrize(
    ("name", "year"),
    [
        ("1650_carta", 1650),
        ("350BC_speech", -350),
        ("165x-a", 1654),
        ("18500302_a", 1850),
        ("007", None),
        ("a1650", None),
    ],
)
def test_only_a_date_that_starts_a_file_name_is_found(name, year):
    text = find_date_in_name(name)
    assert (text and parse_date(text).year) == year


@given(st.text("0123456789 -./?xcbads[]thXVI٣²", max_size=14))
def test_any_text_gives_an_ordered_span_or_none(text):
    date = parse_date(text)
    assert date is None or date.first <= date.year <= date.last
