import numpy as np
import pytest
from corpora import make_clauses, write_files
from periodic_corpora import count_strong_rows, get_rows, write_corpus
from scipy import stats

import collodrift
from collodrift.counting.rescan import add_details
from collodrift.sampling.rates import compute_rates
from collodrift.sampling.units import assign_sampling_units, stratify_units


def assign_units(corpus, stratum_field=None, **options):
    counts = add_details(collodrift.count(corpus, **options))
    return counts, stratify_units(assign_sampling_units(counts), counts, stratum_field)


def write_chapters(directory, chapter_count, chapter_size, work_count=24, period_count=3):
    """Write anonymous chapters of works that have their own word frequencies. Nothing depends on the period."""
    rng = np.random.default_rng(0)
    files = {}
    for work in range(work_count):
        probabilities = rng.dirichlet(300 / np.arange(1, 3001) ** 0.8 / 10)
        for chapter in range(chapter_count):
            nouns = rng.choice(3000, chapter_size, p=probabilities)
            name = f"p{work % period_count}/{rng.integers(1 << 40):x}x.conllu"
            files[name] = f"# work = w{work}\n# part = {chapter}\n" + make_clauses(
                *(f"v{noun % 9} n{noun}" for noun in nouns)
            )
    return write_files(directory, files)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Herculano, Alexandre", "Alexandre Herculano", "ALEXANDRE HERCULANO (1810-1877)"], (1, "insufficient")),
        (["anonymous", "NA", "Desconocido"], (10, "strong")),
    ],
)
def test_the_texts_of_one_author_are_one_witness(tmp_path, names, expected):
    def get_means(period, text):
        return {"usar manía": 6, "author": names[text % 3]} if period == 0 and text < 10 else {}

    result = collodrift.track(write_corpus(tmp_path, get_means))
    assert get_rows(result, "witnesses", "evidence")["usar manía"] == expected


@pytest.mark.parametrize(("chapter_count", "chapter_size"), [(6, 1000), (40, 150)])
def test_anonymous_chapters_of_one_work_are_one_unit(tmp_path, chapter_count, chapter_size):
    counts, units = assign_units(write_chapters(tmp_path, chapter_count, chapter_size))
    assert len(units) <= 30
    assert len(set(zip(units.unit_index, counts.texts()["work"], strict=True))) <= 40
    assert "grouped by content" in units.formation.describe()
    assert count_strong_rows(counts) <= 3


def test_the_unit_option_overrides_the_clustering(tmp_path):
    corpus = write_chapters(tmp_path, 4, 1000)
    assert len(assign_units(corpus, unit="work")[1]) == 24
    assert len(assign_units(corpus, unit="part")[1]) == 12


def test_copies_are_one_unit_whatever_their_authors(tmp_path):
    corpus = write_corpus(tmp_path, lambda period, text: {"author": f"Name{period}x{text}"}, text_count=4)
    content = (corpus / "p1/0.conllu").read_text()
    write_files(corpus, {f"p1/copy{index}.conllu": content.replace("Name0x0", f"Other{index}") for index in range(5)})
    _, units = assign_units(corpus)
    assert units.count_by_period.tolist() == [4, 4, 4, 4]
    assert "5 copies" in units.formation.describe()


def test_more_than_a_thousand_units_are_pooled_within_period_and_stratum(tmp_path):
    text = "".join(
        f"# newdoc\n# period = p{index % 3}\n# genre = g{index % 2}\n{make_clauses('dar fe')}" for index in range(2500)
    )
    _, units = assign_units(write_files(tmp_path, {"a.conllu": text}), "genre")
    assert 500 < len(units) <= 1000
    np.testing.assert_array_equal(units.period[units.unit_index], np.arange(2500) % 3)
    np.testing.assert_array_equal(units.stratum[units.unit_index], np.arange(2500) % 2)


def test_intervals_are_poisson_intervals_until_the_units_disagree(tmp_path):
    frequencies = {"p1": [5, 5, 5, 5], "p2": [20, 0, 0, 0]}
    files = {
        f"{period}/{index}.conllu": make_clauses(f"dar fe {frequency}", f"ver mar {500 - frequency}")
        for period in frequencies
        for index, frequency in enumerate(frequencies[period])
    }
    rates = compute_rates(*assign_units(write_files(tmp_path, files)), "verb-object", np.array([0]))
    low, high = stats.gamma.ppf([0.05, 0.95], [20, 21]) * 1e6 / 4000
    np.testing.assert_allclose([rates.low[0, 0], rates.high[0, 0]], [low, high], rtol=2e-3)
    assert rates.low[0, 1] < low / 5 and rates.high[0, 1] > 2 * high
