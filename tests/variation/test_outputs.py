import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import polars as pl
import pytest
from corpora import make_clauses, write_files
from matplotlib.figure import Figure

import collodrift

SPECIAL_WORDS = ["a&b_c%#", r"\input{x}", "[1]", "=1+1", "$x^2$~", '<b>"|']
ARGUMENTS = ("--bases", "miedo,temor,pena,gana", "--collocates", "haber,tener")


@pytest.fixture(scope="module")
def special_result(tmp_path_factory):
    """A result before the common era, whose words are special in LaTeX, XML, spreadsheets or matplotlib."""
    texts = {
        f"text{index}.conllu": f"# year = {100 * index - 700}\n"
        + make_clauses(*(f"{verb} {word} {count}" for word in SPECIAL_WORDS for verb, count in counts.items()))
        for index, counts in enumerate({"<a&$": 7 - index, "b_$": 1 + index} for index in range(6))
    }
    return collodrift.fit_variation(write_files(tmp_path_factory.mktemp("special"), texts), collocates="<a&$,b_$")


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_one_command_writes_the_table_the_fits_and_the_figure(run_cli, example, result, tmp_path):
    output = run_cli("variation", example.directory, *ARGUMENTS, "--out", tmp_path).output
    assert f"Midpoint: {result.fits['midpoint'][0]:.0f}" in output
    assert f"--period-breaks {','.join(map(str, result.period_breaks))}" in output
    assert list_names(tmp_path) == [
        *("curve.svg", "fits.tex", "fits.tsv", "tests.tsv", "texts.tsv", "totals.tex"),
        *("variants.tex", "variants.tsv", "variants.xlsx", "variation.json"),
    ]
    fits = pl.read_csv(tmp_path / "fits.tsv", separator="\t")
    for name in ("midpoint", "midpoint_low", "midpoint_high", "slope"):
        assert fits[name].to_list() == pytest.approx(result.fits[name].to_list(), rel=1e-4)
    header, *rows = openpyxl.load_workbook(tmp_path / "variants.xlsx").active.values
    assert list(header) == result.variants.columns
    assert [row[:4] for row in rows] == result.variants[:, :4].rows()


def test_the_default_run_does_not_import_matplotlib(example, tmp_path):
    arguments = ["variation", example.directory, *ARGUMENTS, "--out", tmp_path]
    process = subprocess.run([sys.executable, "-X", "importtime", "-m", "collodrift", *arguments], capture_output=True)
    assert process.returncode == 0
    assert b"matplotlib" not in process.stderr


def test_the_record_has_the_checksum_of_the_list(run_cli, example, tmp_path):
    write_files(tmp_path, {"nouns.txt": "miedo\npena\n"})
    options = ("--bases", tmp_path / "nouns.txt", "--collocates", "haber,tener", "--out", tmp_path)
    run_cli("variation", example.directory, *options)
    record = json.loads((tmp_path / "variation.json").read_text(encoding="utf-8"))
    assert record["settings"]["collocates"] == ["haber", "tener"]
    assert record["inputs"][-1]["path"] == str(tmp_path / "nouns.txt")
    assert record["inputs"][-1]["checksum"]


def test_a_second_run_replaces_its_own_files_and_keeps_edited_ones(result, tmp_path):
    result.write(tmp_path)
    write_files(tmp_path, {"variants.tex": "edited", "notes.txt": "notes"})
    paths = result.write(tmp_path, format="csv", figures="none")
    assert list_names(tmp_path) == sorted([*(path.name for path in paths), "notes.txt", "variants.edited.tex"])
    assert (tmp_path / "variants.edited.tex").read_text(encoding="utf-8") == "edited"


@pytest.mark.parametrize("name", ["fits.tsv", "curve.svg", "variation.json"])
def test_a_file_of_another_program_is_not_replaced(run_cli, example, tmp_path, name):
    write_files(tmp_path, {name: "[]"})
    output = run_cli("variation", example.directory, *ARGUMENTS, "--out", tmp_path, status=1).output
    assert "is not from collodrift" in output
    assert list_names(tmp_path) == [name]


def test_an_input_is_not_replaced(example, result, tmp_path):
    result.write(tmp_path)
    write_files(tmp_path, {"fits.tsv": "base\nmiedo\n"})
    with pytest.raises(collodrift.OutputError, match="also an input"):
        collodrift.fit_variation(example.counts, bases=tmp_path / "fits.tsv", collocates="haber,tener").write(tmp_path)


def test_the_latex_table_has_the_tokens_of_each_period(result):
    line = next(line for line in result.to_latex().splitlines() if line.startswith(r"\textit{miedo}"))
    old_counts, new_counts = result.variants.filter(base="miedo")["tokens"].to_numpy().reshape(2, -1)
    expected = [f"{old}/{new}" for old, new in zip(old_counts, new_counts, strict=True)]
    assert line.removesuffix(r" \\").split(" & ")[1:] == [*expected, f"{old_counts.sum()}/{new_counts.sum()}"]


def test_words_stay_text_in_every_output(special_result, tmp_path):
    special_result.write(tmp_path, figures="curve,bases,periods")
    latex = special_result.to_latex()
    assert r"\textit{a\&b\_c\%\#}" in latex
    assert r"\textit{\textbackslash{}input\{x\}}" in latex
    assert "\n=1+1" not in (tmp_path / "fits.tsv").read_text(encoding="utf-8")
    labels = list(ElementTree.parse(tmp_path / "curve.svg").getroot().itertext())
    assert {"b_$ / (<a&$ + b_$)", "400 BC"} <= set(labels)
    assert "$x^2$~ (48)" in ElementTree.parse(tmp_path / "bases.svg").getroot().itertext()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_tables_compile(result, special_result, tmp_path):
    tables = [source.to_latex(name) for source in (result, special_result) for name in ("variants", "totals", "fits")]
    body = "\n".join(tables)
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    write_files(tmp_path, {"article.tex": source})
    subprocess.run(["pdflatex", "-halt-on-error", "article"], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)


def test_the_figure_has_each_text_at_its_year_and_the_curve_through_the_midpoint(result):
    figure = Figure()
    axes = figure.subplots()
    assert result.plot_curve(base="gana", ax=axes) is figure
    is_new = pl.col("collocate") == "tener"
    share = 100 * pl.col("tokens").filter(is_new).sum() / pl.col("tokens").sum()
    expected = result.texts.filter(base="gana").group_by("year").agg(share).sort("year")
    np.testing.assert_allclose(axes.collections[-1].get_offsets(), expected.to_numpy())
    years, shares = axes.lines[0].get_data()
    assert np.interp(50, shares, years) == pytest.approx(result.fits.filter(base="gana")["midpoint"][0], abs=0.5)


def test_the_svg_has_the_same_points_and_curve_as_the_matplotlib_figure(result, tmp_path):
    result.write(tmp_path)
    root = ElementTree.parse(tmp_path / "curve.svg").getroot()
    circles = [(float(circle.get("cx")), float(circle.get("cy"))) for circle in root.find(".//*[@class='texts']")]
    curve = [point.split(",") for point in root.find(".//*[@class='curve']").get("points").split()]
    positions = np.array([*circles, *curve], float)
    axes = result.plot_curve().axes[0]
    values = np.vstack([axes.collections[-1].get_offsets(), axes.lines[0].get_xydata()])
    for position, value in zip(positions.T, values.T, strict=True):
        np.testing.assert_allclose(np.polyval(np.polyfit(value, position, 1), value), position, atol=0.01)
    tick = next(element for element in root.iter() if element.text == "1500")
    assert np.interp(1500, values[: len(circles), 0], positions[: len(circles), 0]) == pytest.approx(
        float(tick.get("x")), abs=0.02
    )


def test_the_bases_are_ordered_by_midpoint_and_the_dendrogram_names_the_breaks(result):
    assert result.plot_bases().axes[0].get_yticklabels()[0].get_text().startswith("gana")
    axes = Figure().subplots()
    result.plot_periods(ax=axes)
    assert [int(label.get_text()) for label in axes.texts] == result.period_breaks
    assert len(axes.collections[0].get_segments()) == 69


@pytest.mark.filterwarnings("error")
def test_figures_are_drawn_without_a_curve(tmp_path):
    texts = {"1400.conllu": make_clauses("haber miedo"), "1401.conllu": make_clauses("tener pena", "sentir ira")}
    result = collodrift.fit_variation(write_files(tmp_path / "corpus", texts), collocates="haber,tener,sentir")
    assert len(result.write(tmp_path / "out", figures="curve,bases,periods")) == 12
    assert len(result.plot_curve(base="ira").axes) == 2


def test_the_manual_runs_and_describes_every_column(run_cli, example, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/variation.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(example.directory, "corpus")
    write_files(tmp_path, {"emotions.txt": "miedo\ntemor\npena\ngana\n"})
    for line in re.findall(r"(?m)^collodrift (.*)", page):
        run_cli(*shlex.split(line))
    variables = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), variables)
    for table in ("variants", "fits", "tests", "predictors", "texts"):
        assert not [name for name in getattr(variables["result"], table).columns if f"`{name}`" not in page]
