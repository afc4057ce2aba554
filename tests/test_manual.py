"""The examples of the manual run, and the manual names what the package has."""

import re
import runpy
import shlex
from pathlib import Path

import polars as pl
import pytest
from corpora import write_files

import collodrift
from collodrift.association.measures import MEASURES
from collodrift.cli.main import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def read_manual():
    return "\n".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "api.md")


def iter_commands():
    for name in cli.list_commands(None):
        command = cli.get_command(None, name)
        for subcommand_name, subcommand in getattr(command, "commands", {"": command}).items():
            yield f"{name} {subcommand_name}".strip(), subcommand


@pytest.mark.parametrize("page", ["docs/python.md", "tests/data/released_examples.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in read_code_blocks(page, "python"):
        exec(block, namespace)
    assert len(namespace["result"].replacements)


def test_the_readmes_examples_run(run_cli, simulated, tracked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    base, collocate = tracked.replacements.select("base", "collocate").row(0)
    text = simulated[0].read_text(encoding="utf-8").replace(f"\t{base}\t{base}\t", "\tmiedo\tmiedo\t")
    text = text.replace(f"\t{collocate}\t{collocate}\t", "\thaber\thaber\t")
    (tmp_path / "corpus/a.conllu").write_text(text, encoding="utf-8")
    lines = [
        line
        for block in read_code_blocks("README.md", "sh")
        for line in block.splitlines()
        if line.startswith("collodrift ")
    ]
    assert len(lines) >= 5
    for line in lines:
        run_cli(*shlex.split(line, comments=True)[1:])
    for block in read_code_blocks("README.md", "python"):
        exec(block, {})


def test_the_manual_has_every_measure_column_and_command(tracked):
    manual = read_manual()
    columns = [*tracked.changes.columns, *tracked.replacements.columns]
    names = [*MEASURES, *(name for name in columns if not re.search(r"\d$|share_effect_", name))]
    assert [name for name in names if f"`{name}`" not in manual] == []
    assert [name for name, _ in iter_commands() if not re.search(rf"(`|collodrift ){name}\b", manual)] == []


def test_the_manual_has_only_real_options():
    flags = {flag for _, command in iter_commands() for option in command.params for flag in option.opts}
    manual = re.sub(r"(?m)^(dask|npx) .*|`(npx|benchmarks/|python benchmarks/|pytest )[^`]*`", "", read_manual())
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", manual)) - flags - {"--help"} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_target(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_api_reference_is_current_and_complete():
    page = runpy.run_path(str(ROOT / "docs/generate_api.py"))["generate_page"]()
    assert page == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run python docs/generate_api.py"
    assert [name for name in collodrift.__all__ if f".{name}\n" not in page] == ["__version__", "lf"]


def test_the_tutorial_goes_from_plain_texts_to_figures(run_cli, tmp_path, monkeypatch):
    pytest.importorskip("es_core_news_md", reason="needs spaCy's Spanish model")
    monkeypatch.chdir(tmp_path)
    background = "Ella escribió una carta. Los hombres compraron pan. El niño perdió la llave. "
    sentences = ["El caballero había miedo de la muerte. ", "El caballero tenía miedo de la muerte. "]
    texts = {
        f"texts/{1400 + 17 * index}_Autor{index}_obra.txt": background * (2 + index % 3)
        + sentences[index >= 12] * (3 + index % 2)
        for index in range(24)
    }
    write_files(tmp_path, texts)
    for line in "".join(read_code_blocks("docs/tutorial.md", "sh")).splitlines():
        run_cli(*shlex.split(line)[1:])
    exec("".join(read_code_blocks("docs/tutorial.md", "python")), {})
    changes = pl.read_csv("results/changes.tsv", separator="\t").filter(collocate="haber")
    assert changes.select("base", "evidence", "replacement").rows() == [("miedo", "strong", "tener miedo")]
    assert all(
        Path(name).stat().st_size for name in ("trend.pdf", "collocates.svg", "figure-1.png", "again/changes.xlsx")
    )
