"""The page as a reader uses it, in Chromium."""

import re
from dataclasses import replace
from urllib.parse import urlencode

import polars as pl
import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift
from collodrift.report.page import content, details, pair_index

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

FAMILY_VIEW = {"view": "family", "relation": "verb-object", "collocate": "haber", "new_collocate": "tener"}
NARROW_VIEWPORT = {"width": 390, "height": 700}


def make_pair_view(base, collocate):
    return {"view": "pair", "relation": "verb-object", "base": base, "collocate": collocate}


def open_view(tab, url, **fields):
    tab.goto("about:blank")
    tab.goto(f"{url}#{urlencode(fields)}")


def follow_link(tab, name, heading=None):
    tab.get_by_role("link", name=name, exact=True).first.click()
    expect(tab.locator("h1")).to_have_text(heading or name)


def search_pairs(tab, query):
    tab.get_by_role("searchbox").fill(query)
    return list_pair_names(tab)


def list_pair_names(tab):
    return tab.locator("#pairs td:first-child a").all_text_contents()


def download_table(tab):
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    return pl.read_csv(download.value.path(), infer_schema=False)


def edit_rows(table, base, collocate, **values):
    is_row = (pl.col("base") == base) & (pl.col("collocate") == collocate)
    return table.with_columns(
        pl.when(is_row).then(pl.lit(value)).otherwise(table.get_column(name, default=None)).alias(name)
        for name, value in values.items()
    )


def test_a_word_has_all_its_partners_and_each_opens(tab, dated_url, dated_result):
    tab.goto(dated_url)
    search_pairs(tab, "vergüenza")
    follow_link(tab, "vergüenza")
    tab.get_by_role("button", name="Show more").click()
    collocates = dated_result.counts.pairs().filter(base="vergüenza")["collocate"].unique()
    assert sorted(tab.locator(".partners tbody a").all_text_contents()) == sorted(collocates)
    tab.locator(".partners").get_by_role("link", name="dar", exact=True).click()
    expect(tab.locator("h1")).to_have_text("dar vergüenza")
    tab.go_back()
    expect(tab.locator(".partners tbody a")).to_have_count(len(collocates))


def test_a_word_has_a_section_for_each_relation(tab, dated_url):
    open_view(tab, dated_url, view="word", word="señor")
    expect(tab.locator("h2")).to_have_text(["subject-verb, as the base", "verb-object, as the base"])


def test_a_rare_pair_has_its_counts_and_nonsense_has_none(tab, dated_url):
    tab.goto(dated_url)
    assert search_pairs(tab, "cobrar miedo") == ["cobrar miedo"]
    follow_link(tab, "cobrar miedo")
    expect(tab.locator("main")).to_contain_text("2 occurrences")
    expect(tab.locator(".course")).to_have_text("It is attested only in 1500–1549.")
    assert search_pairs(tab, "xyzzy") == []
    expect(tab.locator("main")).to_contain_text("pair in this report has these words")


def test_each_base_of_a_family_is_dated_and_opens_on_the_same_family(tab, dated_url, dated_result):
    bases = dated_result.family_members.filter(collocate="haber", new_collocate="tener")["base"]
    tab.goto(dated_url)
    follow_link(tab, "haber → tener")
    assert sorted(tab.locator(".timeline tbody a").all_text_contents()) == sorted(bases)
    expect(tab.locator(".timeline td.date")).to_contain_text([re.compile(r"1[56]\d\d")] * len(bases))
    for base in bases:
        follow_link(tab, base, f"haber {base}")
        expect(tab.locator(".membership")).to_contain_text(f"one of the {len(bases)} bases")
        follow_link(tab, "haber → tener")


def test_rows_name_their_relation_and_the_relations_take_turns(tab, dated_url):
    open_view(tab, dated_url, view="search")
    assert set(tab.locator("#pairs .relation").all_text_contents()[:2]) == {"verb-object", "subject-verb"}
    assert search_pairs(tab, "decir señor") == ["decir señor"] * 2
    assert set(tab.locator("#pairs .relation").all_text_contents()) == {"verb-object", "subject-verb"}


def test_a_pair_is_named_in_the_usual_order_of_its_words(tab, tmp_path, write_page):
    text = (
        make_sentence("gran ADJ 2 amod", "daño NOUN 0 root") * 9
        + make_sentence("daño NOUN 0 root", "grave ADJ 1 amod") * 12
    )
    corpus = write_files(tmp_path, {"p1/a.conllu": text, "p2/a.conllu": text})
    tab.goto(write_page(collodrift.track(corpus, relations="noun-adjective")))
    assert search_pairs(tab, "daño") == ["daño grave", "gran daño"]


@pytest.mark.parametrize("sort", ["most frequent", "least frequent", "A to Z", "Z to A"])
def test_a_narrow_screen_can_sort(tab, dated_url, sort):
    tab.set_viewport_size(NARROW_VIEWPORT)
    open_view(tab, dated_url, view="search")
    tab.get_by_label("Sort by").select_option(label=sort)
    table = download_table(tab)
    values = table["frequency"].cast(int) if "frequent" in sort else table["collocate"]
    assert values.is_sorted(descending=sort in ("most frequent", "Z to A"))
    assert list_pair_names(tab) == (table["collocate"] + " " + table["base"]).head(25).to_list()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"view": "search"},
        {"view": "corpus"},
        {"view": "terms"},
        {"view": "word", "word": "señor"},
        FAMILY_VIEW,
        make_pair_view("miedo", "haber"),
    ],
)
def test_every_kind_of_view_fits_a_narrow_screen(tab, dated_url, fields):
    tab.set_viewport_size(NARROW_VIEWPORT)
    open_view(tab, dated_url, **fields)
    assert "no such" not in tab.locator("h1").text_content()
    assert tab.evaluate("document.documentElement.scrollWidth") <= NARROW_VIEWPORT["width"]


@pytest.mark.parametrize(
    ("query", "exact_name", "partial_name"), [("año", "pasar año", "hacer daño"), ("FE", "tener fe", "tener efecto")]
)
def test_whole_words_come_before_partial_matches_also_in_the_download(tab, dated_url, query, exact_name, partial_name):
    tab.goto(dated_url)
    assert search_pairs(tab, query) == [exact_name]
    assert download_table(tab)["base"].to_list() == [exact_name.split()[1]]
    tab.get_by_role("button", name="partial match").click()
    assert list_pair_names(tab) == [exact_name, partial_name]
    assert download_table(tab)["base"].to_list() == [exact_name.split()[1], partial_name.split()[1]]


@pytest.mark.parametrize(
    ("query", "name"), [("ord", "segja orð"), ("dar verguenza", "dar vergüenza"), ("cobr", "cobrar miedo")]
)
def test_plain_letters_and_prefixes_match(tab, dated_url, query, name):
    tab.goto(dated_url)
    assert search_pairs(tab, query) == [name]


def test_filters_survive_other_views_the_back_button_and_a_reload(tab, dated_url):
    open_view(tab, dated_url, view="search")
    tab.get_by_label("Evidence", exact=True).select_option("strong")
    names = search_pairs(tab, "haber")
    follow_link(tab, "The corpus")
    follow_link(tab, "All pairs")
    assert list_pair_names(tab) == names
    tab.go_back()
    expect(tab.locator("h1")).to_have_text("The corpus")
    follow_link(tab, "All pairs")
    follow_link(tab, names[0])
    tab.reload()
    follow_link(tab, "All pairs")
    assert list_pair_names(tab) == names
    expect(tab.get_by_label("Evidence", exact=True)).to_have_value("strong")
    expect(tab.get_by_role("searchbox")).to_have_value("haber")


def test_the_back_button_restores_the_scroll_position_and_the_focus(tab, dated_url):
    open_view(tab, dated_url, view="search")
    link = tab.locator("#pairs td:first-child a").last
    link.focus()
    scroll_position = tab.evaluate("scrollY")
    link.press("Enter")
    expect(tab.locator("h1")).to_be_focused()
    assert tab.evaluate("scrollY") == 0
    tab.go_back()
    expect(link).to_be_focused()
    assert tab.evaluate("scrollY") == scroll_position > 0


@pytest.mark.parametrize("evidence", ["strong", "weak"])
def test_the_totals_at_the_top_are_those_of_the_table(tab, tracked, write_page, evidence):
    row_count = len(tracked.changes.filter(evidence=evidence))
    open_view(tab, write_page(tracked), q="an earlier query")
    link = tab.locator(f'.lead a[href*="evidence={evidence}"]').first
    expect(link).to_have_text(re.compile(rf"{row_count}\b"))
    link.click()
    expect(tab.get_by_role("status")).to_contain_text(re.compile(f"^{row_count} of"))


def test_the_time_axis_keeps_empty_periods_and_marks_the_change(tab, dated_url):
    open_view(tab, dated_url, **make_pair_view("miedo", "haber"))

    def read_attributes(selector, name):
        return [float(element.get_attribute(name).rstrip("%")) for element in tab.locator(selector).all()]

    expect(tab.locator(".rates .time-axis text")).to_have_text(["1500", "1550", "1600", "1650", "1700", "1750"])
    assert read_attributes(".rates .tick", "x1") == [0, 20, 40, 60, 80, 100]
    assert read_attributes(".rates .series >> nth=0 >> circle", "cx") == pytest.approx([10, 30, 70, 90], abs=2)
    assert read_attributes(".rates .change", "x1") == [60]


def test_a_pair_has_the_same_color_in_every_view(tab, dated_url):
    colors = []
    for fields in (make_pair_view("miedo", "haber"), make_pair_view("miedo", "tener"), FAMILY_VIEW):
        open_view(tab, dated_url, **fields)
        for legend in tab.locator(".legend").all():
            shapes = [legend.locator("li", has_text=verb).locator("circle, rect") for verb in ("haber", "tener")]
            colors.append(tuple(shape.get_attribute("stroke") or shape.get_attribute("fill") for shape in shapes))
    assert len(colors) == 5
    assert len(set(colors)) == 1
    assert colors[0][0] != colors[0][1]


@pytest.mark.parametrize(("verb", "example_count"), [("temer", 0), ("cobrar", 2)])
def test_a_single_verb_has_sentences_or_the_true_reason_why_not(tab, dated_result, write_page, verb, example_count):
    values = {"kind": "verb", "new_base": None, "new_collocate": verb, "role": "paraphrase"}
    replacements = edit_rows(dated_result.replacements.filter(rank=1), "miedo", "haber", **values)
    open_view(tab, write_page(replace(dated_result, replacements=replacements)), **make_pair_view("miedo", "haber"))
    section = tab.locator(".columns > div", has=tab.get_by_role("heading", name=verb, exact=True))
    expect(section).to_contain_text(f"collodrift concordance CORPUS --collocate {verb} --window 0")
    expect(section.locator("blockquote")).to_have_count(example_count)
    expect(tab.locator("main")).not_to_contain_text("corpus files")
    expect(tab.locator(".lead")).not_to_contain_text("replacement")
    expect(tab.get_by_role("heading", name="Other ways to say it")).to_be_visible()


def test_missing_sentences_are_explained(tab, dated_result, write_page, monkeypatch):
    monkeypatch.setattr(details, "render_examples", lambda counts, tokens: None)
    tab.goto(write_page(dated_result))
    expect(tab.locator(".warning", has_text="no example sentences")).to_be_visible()
    follow_link(tab, "miedo", "haber miedo")
    expect(tab.locator("main")).to_contain_text("the corpus files were missing or had changed")


def test_terms_are_explained_where_they_appear(tab, dated_result, write_page):
    changes = edit_rows(dated_result.changes, "miedo", "haber", function="Oper1")
    replacements = edit_rows(dated_result.replacements, "miedo", "haber", collocate_similarity=0.5)
    result = replace(dated_result, changes=changes, replacements=replacements)
    open_view(tab, write_page(result), **make_pair_view("miedo", "haber"))
    definitions = {
        "Oper1": "take a walk",
        "base": "meaning",
        "witnesses": "author",
        "cosine": "similar",
        "Cause": "Topic",
    }
    for term, definition in definitions.items():
        tab.get_by_role("button", name=term, exact=True).first.click()
        expect(tab.get_by_role("note")).to_contain_text(definition)
        tab.keyboard.press("Escape")
        expect(tab.get_by_role("note")).to_be_hidden()


def test_a_century_is_called_a_century(tab, tmp_path, write_page):
    files = {"16/1550_a.conllu": make_clauses("haber fe"), "17/1650_b.conllu": make_clauses("tener fe")}
    open_view(tab, write_page(collodrift.track(write_files(tmp_path, files))), **make_pair_view("fe", "tener"))
    expect(tab.locator(".course")).to_have_text("It is attested only in the 17th century.")


def test_opposite_directions_of_rate_and_share_are_both_stated(tab, dated_result, write_page):
    changes = edit_rows(dated_result.changes, "miedo", "haber", share_effect=1.0)
    open_view(tab, write_page(replace(dated_result, changes=changes)), **make_pair_view("miedo", "haber"))
    expect(tab.locator(".lead")).to_contain_text(re.compile("died out .* while its share of its base rose"))
    expect(tab.locator(".course")).to_contain_text(re.compile("pooled share of miedo fell .* but the share rose"))


def test_a_corpus_that_is_too_large_says_what_is_left_out(tab, dated_result, write_page, monkeypatch):
    monkeypatch.setattr(pair_index, "MAX_INDEX_BYTES", 1500)
    monkeypatch.setattr(content, "FREQUENT_PAIR_COUNT", 5)
    monkeypatch.setattr(content, "MAX_ROW_COUNT", 20)
    url = write_page(dated_result)
    open_view(tab, url, view="search", q="cobrar miedo")
    expect(tab.locator("main")).to_contain_text(re.compile(r"\d+ pairs with fewer than \d+ occurrences are left out"))
    expect(tab.locator("main")).to_contain_text(
        "collodrift count CORPUS --relation verb-object --relation subject-verb"
    )
    expect(tab.locator("main")).to_contain_text("the verdicts of the 20 best-supported")
    open_view(tab, url, view="word", word="vergüenza")
    pairs = dated_result.counts.pairs().filter(base="vergüenza")
    totals = pairs.group_by("period").agg(pl.sum("frequency")).sort("period")["frequency"]
    expect(tab.locator(".totals .number")).to_have_text([str(total) for total in (totals.sum(), *totals)])
    expect(tab.locator(".partners")).not_to_contain_text("verbo")


def test_hostile_words_stay_text_in_every_view_and_in_the_download(tab, hostile):
    words, _, directory = hostile
    open_view(tab, (directory / "report.html").as_uri(), view="search", q="haber")
    assert sorted(download_table(tab)["base"]) == sorted(word.replace("=", "'=") for word in words)
    for word in words:
        tab.locator("#pairs td:first-child a", has_text=f"haber {word}").click()
        expect(tab.locator("h1")).to_have_text(f"haber {word}")
        assert word in tab.locator("mark").all_text_contents()
        assert (tab.locator("script").count(), tab.locator("b").count()) == (2, 0)
        tab.get_by_role("link", name="All partners of").click()
        expect(tab.locator("h1")).to_have_text(word)
        follow_link(tab, "All pairs")


@pytest.mark.parametrize(
    "fields",
    [{"view": "pair"}, {"view": "word", "word": "constructor"}, {"view": "family", "relation": "__proto__"}],
)
def test_an_unknown_address_says_so(tab, dated_url, fields):
    open_view(tab, dated_url, **fields)
    expect(tab.locator("h1")).to_have_text(f"This report has no such {fields['view']}")


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"relations": ["verb-object", "noun-adjective"]}])
def test_a_tiny_run_has_a_page(tab, tmp_path, write_page, options):
    files = {"p1/a.conllu": make_clauses("haber fe"), "p2/a.conllu": make_clauses("tener fe")}
    url = write_page(collodrift.track(write_files(tmp_path, files), **options))
    tab.goto(url)
    expect(tab.locator(".warning").first).to_contain_text("too small")
    for fields in (
        {},
        {"view": "search"},
        {"view": "corpus"},
        {"view": "word", "word": "fe"},
        make_pair_view("fe", "haber"),
    ):
        open_view(tab, url, **fields)
        assert not re.search("undefined|NaN|null|no such", tab.locator("main").inner_html())
