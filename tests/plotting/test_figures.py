import io
import warnings

import numpy as np
import pyconll
import pytest
from corpora import make_clauses, make_sentence, write_files
from matplotlib.figure import Figure

import collodrift
from collodrift import _fonts

VERBS = [f"verb{letter}" for letter in "abcdefghij"]


def get_legend_labels(parent):
    legend = parent.legends[0] if isinstance(parent, Figure) else parent.get_legend()
    return [text.get_text().strip() for text in legend.get_texts()]


@pytest.fixture
def corpus(tmp_path):
    text = make_clauses(*(f"{verb} miedo {11 - index}" for index, verb in enumerate(VERBS)))
    return write_files(
        tmp_path, {f"{year}.conllu": text + make_clauses("dar pan") for year in (1310, 1330, 1450, 1900)}
    )


def test_periods_stand_at_their_mean_years(corpus):
    (line,) = collodrift.plot_trend(corpus, "miedo", "verba").axes[0].lines
    assert line.get_xdata().tolist() == [1320, 1450, 1900]
    bars = collodrift.plot_collocates(corpus, "miedo").axes[0].containers[0]
    assert [bar.get_center()[0] for bar in bars] == pytest.approx([1320, 1450, 1900])


@pytest.mark.parametrize(("names", "expected_ratio"), [(["13", "14", "18"], 4), (["old", "middle", "new"], 1)])
def test_undated_periods_are_spaced_by_their_names_or_evenly(tmp_path, names, expected_ratio):
    write_files(tmp_path, {f"{name}/a.conllu": make_clauses("dar miedo") for name in names})
    (axes,) = collodrift.plot_trend(tmp_path, "miedo", "dar", period_order=names).axes
    first_gap, second_gap = np.diff(axes.lines[0].get_xdata())
    assert second_gap / first_gap == expected_ratio
    assert [label.get_text() for label in axes.get_xticklabels()] == names


def test_the_users_collocates_replace_the_most_frequent_ones(corpus):
    (axes,) = collodrift.plot_collocates(corpus, "miedo", collocates="verbj,*i").axes
    assert get_legend_labels(axes) == ["(others)", "verbj", "verbi"]
    assert axes.containers[0][0].get_height() == pytest.approx(100 * 3 / 65)
    with pytest.raises(collodrift.OptionError, match="has none of the words"):
        collodrift.plot_collocates(corpus, "miedo", collocates="dar")


def test_ten_series_get_a_panel_each_or_distinct_styles_on_given_axes(corpus):
    panels = collodrift.plot_trend(corpus, "miedo", *VERBS).axes
    assert [axes.get_title("left") for axes in panels] == [f"{verb} miedo" for verb in VERBS]
    axes = Figure().subplots()
    assert collodrift.plot_trend(corpus, "miedo", *VERBS, ax=axes) is axes.figure
    assert len({line.get_color() for line in axes.lines}) == len({line.get_marker() for line in axes.lines}) == 10


def test_a_pair_is_named_in_its_usual_order_with_its_commonest_wording(tmp_path):
    before = make_sentence("último ADJ 2 amod última", "palavra NOUN 0 root")
    after = make_sentence("palavra NOUN 0 root", "{} ADJ 1 amod")
    write_files(tmp_path, {"a.conllu": 9 * before + after.replace("{}", "último") + 20 * after.replace("{}", "doce")})
    figure = collodrift.plot_trend(tmp_path, "palavra", "último", "doce", relations="noun-adjective")
    assert get_legend_labels(figure) == ["último palavra (última palavra)", "palavra doce"]


@pytest.mark.parametrize("word", ["φόβος", "страх", "प्रेम", "恐惧"])
def test_other_scripts_are_drawn_where_a_font_is_installed(tmp_path, word):
    if word[0] > "\u0900" and not _fonts._find_family(word[0]):
        pytest.skip(f"needs a font for {word}")
    write_files(
        tmp_path, {f"{year}.conllu": make_clauses(f"dar {word} {year // 100}", "dar pan") for year in (100, 900)}
    )
    figures = [
        collodrift.plot_trend(tmp_path, word, "dar"),
        collodrift.plot_collocates(tmp_path, word, ax=Figure().subplots()),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for figure in figures:
            figure.savefig(io.BytesIO(), format="pdf")


def test_a_stream_that_was_counted_without_details_can_be_drawn():
    sentences = [
        (pyconll.load_from_string(make_clauses(f"dar {noun} 9", "dar pan")), {"year": year})
        for noun, year in (("miedo", 1300), ("asco", 1800))
    ]
    counts = collodrift.count(sentences, pairs_only=True)
    assert get_legend_labels(collodrift.plot_trend(counts, "miedo", "dar")) == ["dar miedo"]
    labels = collodrift.plot_diff(counts, *counts.periods).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["dar miedo", "dar asco"]


def test_the_family_and_the_difference_draw_on_given_axes(tracked):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    periods = tracked.counts.periods
    assert collodrift.plot_family(tracked, top=3, ax=left) is figure
    assert collodrift.plot_diff(tracked, periods[0], periods[-1], top=2, ax=right) is figure
    assert (len(left.get_yticks()), len(right.get_yticks())) == (3, 4)
