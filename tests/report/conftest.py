import shutil

import numpy as np
import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift

HOSTILE_WORDS = ["</script><script>alert(1)</script>", "=1+1", '"', "$x^$", "nan", "\x1b[31m", "<!--", "a&b#c"]
FAMILY_BASES = ["miedo", "vergüenza", "sed", "hambre", "envidia", "piedad"]
TEXT_YEARS = [*range(1500, 1600, 7), *range(1650, 1750, 7)]  # no text is from 1600 to 1649


def make_steady_clauses(rng):
    return make_clauses(*(f"v{index % 7} n{index} {rng.poisson(3)}" for index in range(40)))


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """The hostile words, and the result and the directory of a run in which they are the bases of a family."""
    directory = tmp_path_factory.mktemp("hostile")
    rng = np.random.default_rng(0)
    files = {}
    for period, text in np.ndindex(2, 14):
        verb = ("haber", "@tener")[period]
        sentences = [make_sentence(f"{verb} VERB 0 root", f"{word} NOUN 1 obj") for word in HOSTILE_WORDS]
        content = f"# author = <b>{text}\n" + make_steady_clauses(rng)
        content += "".join(sentence * (1 + rng.poisson(2)) for sentence in sentences)
        files[f"corpus/p{period}/{text}.conllu"] = content
    result = collodrift.track(write_files(directory, files) / "corpus")
    result.write(directory / "results")
    return HOSTILE_WORDS, result, directory / "results"


@pytest.fixture(scope="session")
def dated_corpus(tmp_path_factory):
    """A corpus in which haber gives way to tener, and the subject señor goes from decir to hablar."""
    rng = np.random.default_rng(0)
    files = {}
    for index, year in enumerate(TEXT_YEARS):
        is_late = year > 1600
        content = f"# author = author{index}\n" + make_steady_clauses(rng)
        for base in FAMILY_BASES:
            is_switched = is_late or (year > 1570 and rng.random() < 0.3)
            content += make_clauses(f"{'tener' if is_switched else 'haber'} {base} {2 + rng.poisson(2)}")
        content += make_clauses(f"verbo{index} vergüenza", "decir señor", "hacer daño 4", "tener efecto 3")
        for subject in ("señor", "rey", "dama"):
            verb = "hablar" if is_late else "decir"
            content += make_sentence(f"{verb} VERB 0 root", f"{subject} NOUN 1 nsubj") * (2 + rng.poisson(2))
        content += make_sentence("ser VERB 0 root", "cosa NOUN 1 nsubj") * 20
        if index < 2:
            content += make_clauses("cobrar miedo", "dar vergüenza", "pasar año", "tener fe", "segja orð", "temer")
        files[f"{year}_text.conllu"] = content
    return write_files(tmp_path_factory.mktemp("dated"), files)


@pytest.fixture(scope="session")
def dated_result(dated_corpus):
    return collodrift.track(dated_corpus, relations=["verb-object", "subject-verb"], period_width=50)


@pytest.fixture(scope="session")
def write_page(tmp_path_factory):
    """A function that writes the page of a result, and returns its URL."""

    def write_result(result):
        path = tmp_path_factory.mktemp("page") / "report.html"
        path.write_text(result.report(), encoding="utf-8")
        return path.as_uri()

    return write_result


@pytest.fixture(scope="session")
def dated_url(dated_result, write_page):
    return write_page(dated_result)


@pytest.fixture(scope="session")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_api.sync_playwright() as playwright:
        sync_api.expect.set_options(timeout=20_000)
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """A tab that must end the test with no console message, no error, no dialog and no network request."""
    page = browser.new_page()
    problems = []

    def record_request(request):
        if not request.url.startswith(("file:", "blob:")):
            problems.append(request.url)

    page.set_default_timeout(60_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(f"{error.message}\n{error.stack}"))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", record_request)
    yield page
    page.close()
    assert not problems
