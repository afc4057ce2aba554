import threading
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import make_clauses, write_files
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_info

import collodrift
from collodrift.association.combination import compute_count_features
from collodrift.association.rankings import Ranking, bootstrap_average_precision

SCORED_CANDIDATES = st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6)
GOLD_PAIRS = {"Collocate": ["dar", "dar", "tener"], "Base": ["Paso", "fe", "miedo"]}


@pytest.fixture(scope="module")
def table():
    """Candidates among which those with a frequent collocate tend to be gold."""
    rng = np.random.default_rng(0)
    f2 = rng.integers(50, 5000, 600)
    columns = {"f": rng.integers(1, 40, 600), "f1": rng.integers(50, 500, 600), "f2": f2, "N": 10**6}
    return pl.DataFrame(columns | {"is_gold": rng.random(600) < np.where(f2 > 4000, 0.8, 0.05)})


@pytest.fixture
def study_directory(tmp_path):
    files = {
        "corpus/16/a.conllu": make_clauses("dar paso 5", "ver casa 3", "dar fe"),
        "corpus/17/a.conllu": make_clauses("ver casa 4", "dar paso 2"),
        "gold.csv": pl.DataFrame(GOLD_PAIRS).write_csv(),
        "map.csv": "uer,ver\ncasa,casa\n",
    }
    return write_files(tmp_path, files)


def get_average_precisions(evaluation):
    return dict(evaluation.measures.select("measure", "average_precision").rows())


@given(SCORED_CANDIDATES.filter(lambda rows: any(is_gold for _, is_gold in rows)))
def test_metrics_are_the_mean_over_all_orders_of_ties(rows):
    orders = np.array([[gold for _, gold in sorted(order, key=lambda row: -row[0])] for order in permutations(rows)])
    precisions = orders.cumsum(axis=1) / np.arange(1, len(rows) + 1)
    scores, is_gold = zip(*rows, strict=True)
    ranking = Ranking(np.array(scores, float), np.array(is_gold))
    assert ranking.compute_average_precision() == pytest.approx((precisions * orders).sum(axis=1).mean() / sum(is_gold))
    assert [ranking.compute_precision(n + 1) for n in range(len(rows))] == pytest.approx(precisions.mean(axis=0))


def test_the_bootstrap_agrees_with_resampling_through_scikit_learn():
    rng = np.random.default_rng(1)
    scores = rng.random(400)
    is_gold = rng.random(400) < scores**2
    expected = [average_precision_score(is_gold[rows], scores[rows]) for rows in rng.integers(400, size=(400, 400))]
    actual = bootstrap_average_precision([Ranking(scores, is_gold)], 2000, seed=0)[0]
    assert (actual.mean(), actual.std()) == pytest.approx((np.mean(expected), np.std(expected)), abs=0.006)


def test_measures_are_compared_with_each_other_and_with_their_combination(table):
    evaluation = collodrift.evaluate(table, ["mi", "t", "log_dice", "dice"], gold_column="is_gold", resamples=200)
    scores = collodrift.score_table(table, ["mi", "t"])
    precisions = get_average_precisions(evaluation)
    assert precisions["mi"] == pytest.approx(100 * average_precision_score(table["is_gold"], scores["mi"]), abs=0.01)
    assert precisions["combined"] > 2 * precisions["t"]
    rows = {frozenset((row["measure"], row["other"])): row for row in evaluation.comparisons.iter_rows(named=True)}
    assert rows[frozenset({"dice", "log_dice"})]["p"] == rows[frozenset({"dice", "log_dice"})]["spearman"] == 1
    assert rows[frozenset({"combined", "t"})]["p"] < 0.02
    expected_correlation = stats.spearmanr(scores["mi"], scores["t"]).statistic
    assert rows[frozenset({"mi", "t"})]["spearman"] == pytest.approx(expected_correlation, abs=1e-4)
    assert evaluation.curves.filter(measure="mi")["recall"][-1] == 100


def test_the_combination_is_at_chance_for_random_labels(table):
    shuffled_table = table.with_columns(pl.col("is_gold").shuffle(3))
    evaluation = collodrift.evaluate(shuffled_table, "t", gold_column="is_gold", resamples=20)
    assert get_average_precisions(evaluation)["combined"] < 130 * table["is_gold"].mean()


def test_a_saved_combination_predicts_as_scikit_learn_does(table, tmp_path, monkeypatch):
    models = []
    fit = ExtraTreesRegressor.fit
    monkeypatch.setattr(ExtraTreesRegressor, "fit", lambda model, *data: models.append(model) or fit(model, *data))
    path = tmp_path / "combination.json"
    evaluation = collodrift.evaluate(table, "t", gold_column="is_gold", no_combination=True, resamples=20)
    evaluation.save_combination(path)
    counts = table.drop("is_gold").to_numpy().T
    expected = models[0].predict(compute_count_features(counts))
    np.testing.assert_allclose(collodrift.score_table(table, combination=path)["combined"], expected)
    np.testing.assert_allclose(collodrift.score(*counts, combination=path)["combined"], expected)
    np.testing.assert_allclose(collodrift.score(*counts, measures=evaluation.combined)["combined"], expected)
    path.write_text(path.read_text().replace('"left":[1,', '"left":[-1,'))
    with pytest.raises(collodrift.TableError, match="damaged"):
        collodrift.score_table(table, combination=path)


@pytest.mark.parametrize("name", ["gold.csv", "map.csv", "corpus/17/a.conllu"])
def test_saving_a_combination_never_overwrites_an_input(run_cli, study_directory, monkeypatch, name):
    monkeypatch.chdir(study_directory)
    content = (study_directory / name).read_bytes()
    arguments = ["corpus", "--gold", "gold.csv", "--lemma-map", "map.csv", "--save-combination", name]
    assert "is also an input" in run_cli("evaluate", *arguments, status=1).output
    evaluation = collodrift.evaluate("corpus", "frequency", gold="gold.csv", lemma_map="map.csv")
    monkeypatch.chdir("corpus")
    with pytest.raises(collodrift.OutputError, match="is also an input"):
        evaluation.save_combination(study_directory / name)
    assert (study_directory / name).read_bytes() == content


@pytest.mark.parametrize("frame_type", [None, pl.DataFrame, pd.DataFrame])
def test_each_period_is_evaluated_against_a_gold_list(study_directory, frame_type):
    gold = frame_type(GOLD_PAIRS) if frame_type else study_directory / "gold.csv"
    evaluation = collodrift.evaluate(study_directory / "corpus", "frequency", gold=gold, min_frequency=2)
    columns = "period", "average_precision", "candidates", "gold", "gold_never_candidates"
    assert evaluation.measures.select(columns).rows() == [("16", 100, 2, 1, 2), ("17", 50, 2, 1, 2)]
    assert "16, 2 candidates with a frequency of at least 2: 1 gold" in evaluation.summary()


def test_a_pandas_frame_is_evaluated_like_a_polars_frame(table):
    options = {"gold_column": "is_gold", "no_combination": True, "resamples": 20}
    expected = collodrift.evaluate(table, "t", **options).curves
    assert collodrift.evaluate(pd.DataFrame(table.to_dict(as_series=False)), "t", **options).curves.equals(expected)


def test_option_errors_name_the_keywords(table):
    with pytest.raises(collodrift.OptionError, match="gold and gold_column are mutually exclusive"):
        collodrift.evaluate(table, gold=table, gold_column="is_gold")
    with pytest.raises(collodrift.OptionError, match="min_frequency=99 is not too high"):
        collodrift.evaluate(table, gold_column="is_gold", min_frequency=99)


def test_curves_are_drawn_on_the_given_axes(study_directory):
    evaluation = collodrift.evaluate(study_directory / "corpus", ["frequency", "dice"], gold=pl.DataFrame(GOLD_PAIRS))
    assert len(evaluation.plot().axes) == 2
    figure = Figure()
    axes = figure.subplots(1, 3)
    assert evaluation.plot(ax=axes[:2]) is evaluation.plot(period="17", ax=axes[2]) is figure
    assert [panel.get_title(loc="left")[-2:] for panel in axes] == ["16", "17", "17"]
    assert len(axes[2].lines) == 3
    with pytest.raises(collodrift.OptionError, match="each of the 2 candidate lists; got 1"):
        evaluation.plot(ax=axes[0])


def test_one_thread_starts_no_worker_and_limits_the_blas(table, monkeypatch):
    blas_thread_counts = set()

    def record_threads(tables):
        blas_thread_counts.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return tables.O11

    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    collodrift.evaluate(table, record_threads, gold_column="is_gold", resamples=300, threads=1)
    collodrift.score(np.ones(100_000), 2, 2, 9, measures="lrc_normal", threads=1)
    assert blas_thread_counts == {1}


def test_krenns_candidates_give_the_known_average_precisions(shared):
    expected = {"log_likelihood": 28.9, "t_score": 28.6, "chi_squared": 23.3, "mutual_information": 21.0, "dice": 13.4}
    path = shared / "gold/rankings/krenn_pp_verb.ds"
    precisions = get_average_precisions(collodrift.evaluate(path, list(expected), gold_column="b.TP", resamples=20))
    assert precisions.pop("combined") >= 52
    assert precisions.pop("combined_grouped") > expected["log_likelihood"]
    assert precisions == pytest.approx(expected, abs=0.06)
