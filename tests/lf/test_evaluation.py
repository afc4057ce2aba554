import polars as pl
import pytest
from matplotlib.figure import Figure

import collodrift


def test_cross_validation_reports_deviations_and_confusions(run_cli, toy_directory, tmp_path):
    options = "--lexicon", toy_directory / "lexicon.tsv", "--encoder", toy_directory / "bert", "--folds", 2, "--runs", 2
    outputs = "--out", tmp_path / "f1.csv", "--confusions", tmp_path / "matrix.csv", "--plot", tmp_path / "matrix.svg"
    run_cli("lf", "evaluate", toy_directory / "train.tsv", *options, *outputs)
    scores = pl.read_csv(tmp_path / "f1.csv")
    assert scores["lf"].to_list() == ["AntiMagn", "LiquFunc0", "Magn", "Oper1", "average"]
    assert scores["f1"][-1] > 90
    assert scores["f1_sd"].is_not_null().all()
    assert pl.read_csv(tmp_path / "matrix.csv")["rows"].sum() == 2 * scores["rows"][-1]
    assert "LiquFunc0" in (tmp_path / "matrix.svg").read_text(encoding="utf-8")


def test_a_test_frame_is_scored_and_drawn_on_the_given_axes(toy_directory):
    test = pl.DataFrame({"collocation": ["heavy war", "take the war"], "lf": ["Magn", "Oper1"]})
    scores = collodrift.lf.evaluate(toy_directory / "train.tsv", test=test, encoders=str(toy_directory / "bert"))
    assert scores.figures["f1"].to_list() == [100, 100, 100]
    axes = Figure().subplots()
    assert scores.plot(ax=axes) is axes.figure
    assert axes.images[0].get_array().tolist() == [[100, 0], [0, 100]]


def test_scoring_training_pairs_is_reported(toy_directory, toy_model):
    assert "288 rows are training pairs" in collodrift.lf.evaluate(toy_directory / "train.tsv", toy_model).method


def test_training_options_are_rejected_with_a_saved_classifier(toy_directory, toy_model):
    with pytest.raises(collodrift.OptionError, match="folds applies only to training"):
        collodrift.lf.evaluate(toy_directory / "test.tsv", toy_model, folds=3)
