import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import make_clauses, make_sentence, write_files
from polars.testing import assert_frame_equal
from tiny_models import MODEL_BUILDERS, NOUNS, import_extra, make_bert, make_rows, write_tsv

import collodrift

transformers = import_extra("transformers")
TEST_ROWS = make_rows(NOUNS[12:16], 1)


def test_classify_keeps_the_order_and_labels_unseen_pairs(run_cli, toy_directory, toy_model, tmp_path):
    run_cli("lf", "classify", toy_model, toy_directory / "test.tsv", "--out", tmp_path / "labels.tsv")
    labels = pl.read_csv(tmp_path / "labels.tsv", separator="\t")
    assert labels.select("sentence", "collocation").rows() == [row[:2] for row in TEST_ROWS]
    assert np.mean(labels["lf"].to_numpy() == [row[2] for row in TEST_ROWS]) >= 0.9
    assert labels["probability"].is_between(0.25, 1).all()


def test_a_prediction_ignores_the_label_and_other_collocations(toy_directory, toy_model, tmp_path):
    expected = collodrift.lf.classify(toy_model, toy_directory / "test.tsv").head(5)
    for rows in ([row[:2] for row in TEST_ROWS[:5]], [(*row[:2], 99) for row in TEST_ROWS[:5]]):
        actual = collodrift.lf.classify(toy_model, write_tsv(tmp_path / "data.tsv", rows))
        assert_frame_equal(actual, expected, abs_tol=2e-3)


@pytest.mark.parametrize("frame_class", [pl.DataFrame, pd.DataFrame])
def test_every_table_may_be_a_data_frame(toy_directory, toy_model, frame_class):
    def read_frame(name, **options):
        return frame_class(pl.read_csv(toy_directory / name, separator="\t", **options).to_dict(as_series=False))

    layout = {"has_header": False, "new_columns": ["sentence", "collocation", "lf"]}
    options = {"lexicon": read_frame("lexicon.tsv"), "encoders": str(toy_directory / "bert")}
    classifier = collodrift.lf.train(read_frame("train.tsv", **layout), **options)
    expected = collodrift.lf.classify(toy_model, toy_directory / "test.tsv")
    assert_frame_equal(collodrift.lf.classify(classifier, read_frame("test.tsv", **layout)), expected)


def test_saving_changes_no_prediction_and_pickles_nothing(toy_directory, tmp_path):
    options = {"lexicon": toy_directory / "lexicon.tsv", "encoders": str(toy_directory / "bert")}
    classifier = collodrift.lf.train(None, tmp_path, **options)
    assert_frame_equal(*(collodrift.lf.classify(model, toy_directory / "test.tsv") for model in (classifier, tmp_path)))
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".arrays"}


def test_the_paper_preset_learns_and_agrees_with_a_transformers_pipeline(run_cli, toy_directory, tmp_path):
    options = "--preset", "paper", "--encoder", toy_directory / "bert", "--learning-rate", 0.002, "--epochs", 8
    run_cli("lf", "train", toy_directory / "train.tsv", *options, "--out", tmp_path)
    actual = collodrift.lf.classify(tmp_path, toy_directory / "test.tsv", exact=True)
    inputs = [{"text": sentence, "text_pair": collocation} for sentence, collocation, _ in TEST_ROWS]
    expected = pl.DataFrame(transformers.pipeline("text-classification", str(tmp_path))(inputs))
    assert actual["lf"].to_list() == expected["label"].to_list()
    np.testing.assert_allclose(actual["probability"], expected["score"], atol=1e-3)
    assert collodrift.lf.evaluate(toy_directory / "test.tsv", tmp_path).figures["f1"][-1] > 80
    with pytest.raises(collodrift.OutputError, match="is also the encoder"):
        collodrift.lf.train(toy_directory / "train.tsv", tmp_path, encoders=str(tmp_path))


@pytest.mark.parametrize("build_model", MODEL_BUILDERS[1:])
def test_other_architectures_are_fine_tuned_and_do_not_depend_on_padding(build_model, tmp_path):
    data = write_tsv(tmp_path / "data.tsv", TEST_ROWS[:8])
    collodrift.lf.train(data, tmp_path / "model", preset="paper", encoders=str(build_model(tmp_path / "encoder")))
    padded = collodrift.lf.classify(tmp_path / "model", write_tsv(data, [TEST_ROWS[0][:2], ("дождь " * 200, "дождь")]))
    unpadded = collodrift.lf.classify(tmp_path / "model", write_tsv(data, TEST_ROWS[:1]))
    assert_frame_equal(padded.head(1), unpadded, abs_tol=2e-4)


def test_a_corpus_gets_only_functions_that_fit_its_relations(toy_model, tmp_path):
    text = make_clauses("lift war 3", "eat bread 2") + make_sentence("war NOUN 0 root", "heavy ADJ 1 amod")
    corpus = write_files(tmp_path, {"a.conllu": text})
    labels = collodrift.lf.classify(toy_model, corpus, relations=["verb-object", "noun-adjective"])
    assert labels.select("collocate", "lf").rows() == [("lift", "LiquFunc0"), ("eat", "none"), ("heavy", "Magn")]


@pytest.mark.parametrize("name", ["collodrift.json", "model.arrays", "gate.arrays"])
@pytest.mark.parametrize("corrupt", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"\xff" * 9])
def test_a_damaged_classifier_is_rejected(toy_model, tmp_path, name, corrupt):
    path = shutil.copytree(toy_model, tmp_path / "copy") / name
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(collodrift.ModelError, match="damaged"):
        collodrift.lf.load(path.parent)


def test_a_changed_encoder_is_detected(toy_directory, tmp_path):
    classifier = collodrift.lf.train(lexicon=toy_directory / "lexicon.tsv", encoders=str(make_bert(tmp_path)))
    transformers.BertForMaskedLM(transformers.AutoConfig.from_pretrained(tmp_path)).save_pretrained(tmp_path)
    with pytest.raises(collodrift.ModelError, match="no longer the model"):
        collodrift.lf.classify(classifier, toy_directory / "test.tsv")


def test_invalid_data_is_rejected_before_a_model_is_loaded(tmp_path):
    data = write_tsv(tmp_path / "data.tsv", [("a b", "a b", 16)])
    with pytest.raises(collodrift.TableError, match="the label 16"):
        collodrift.lf.train(data, tmp_path / "model", encoders=str(tmp_path / "missing"))
    assert not (tmp_path / "model").exists()


def test_no_output_replaces_an_input(run_cli, toy_directory, toy_model):
    data = toy_directory / "train.tsv"
    assert "not part of a classifier" in run_cli("lf", "train", data, "--out", toy_directory, status=1).output
    for path in (data, toy_model / "model.arrays"):
        assert "also an input" in run_cli("lf", "classify", toy_model, data, "--out", path, status=1).output


def test_all_rows_of_a_collocation_get_one_prediction_in_any_order(toy_model):
    forms = ["take the war", "take a war", "take a deep war"]
    rows = [(f"{filler} {form} today", form) for form in forms for filler in ("we", "they", "again")]
    data = pl.DataFrame(rows, ["sentence", "collocation"], orient="row")
    labels = pl.concat(collodrift.lf.classify(toy_model, table) for table in (data, data.reverse()))
    assert labels.select("lf", "probability").n_unique() == 1


def test_training_uses_only_the_given_lexicons_and_prefers_them_to_a_builtin_one(toy_directory):
    builtin_lexicon = collodrift.lf.lexicon("en").filter(base="rain")
    user_lexicon = pl.DataFrame({"lf": ["Oper1"], "base": ["rain"], "collocate": ["heavy"]})
    classifier = collodrift.lf.train(lexicon=[builtin_lexicon, user_lexicon], encoders=str(toy_directory / "bert"))
    assert len(classifier.lexicon) == len(builtin_lexicon) + 1
    (label,) = collodrift.lf.classify(classifier, user_lexicon).select("lf", "probability").rows()
    assert label[0] == "Oper1"
    assert label[1] > 0.7
