import numpy as np
import polars as pl
import pytest
from tiny_models import NOUNS, import_extra, make_gpt2, make_roberta, make_rows, write_tsv

import collodrift

transformers = import_extra("transformers")


def test_predictions_equal_those_of_the_fill_mask_pipeline(toy_directory):
    pipeline = transformers.pipeline("fill-mask", str(toy_directory / "bert"), top_k=4, device="cpu")
    table = collodrift.lf.suggest("they saw [[heavy]] rain .", model=toy_directory / "bert", top=4)
    masked, conditioned = table.partition_by("setting")
    expected = pl.DataFrame(pipeline("they saw [MASK] rain ."))
    assert masked["word"].to_list() == expected["token_str"].to_list()
    np.testing.assert_allclose(masked["probability"], expected["score"], atol=1e-4)

    inputs = pipeline.tokenizer("they saw heavy rain .", "they saw [MASK] rain .", return_tensors="pt")
    (logits,) = pipeline.model(**inputs).logits[inputs["input_ids"] == pipeline.tokenizer.mask_token_id]
    np.testing.assert_allclose(conditioned["probability"], logits.softmax(0).topk(4).values.detach(), atol=1e-4)


def test_retrieve_scores_each_function_and_omits_unmatched_rows(run_cli, toy_directory, tmp_path):
    long_row = "again " * 300 + "heavy rain" + " there" * 300, "heavy rain", "Magn"
    data = write_tsv(tmp_path / "data.tsv", [*make_rows(NOUNS[:3], 1), long_row, ("no", "deep fear", "Magn")])
    outputs = "--out", tmp_path / "mrr.csv", "--plot", tmp_path / "cosines.png"
    result = run_cli("lf", "retrieve", data, "--model", toy_directory / "bert", "--top", 200, *outputs)
    scores = pl.read_csv(tmp_path / "mrr.csv")
    assert scores["rows"].to_list() == [6, 6, 7, 6, 25]
    assert scores["conditioned_mrr"].min() > 0  # the entire vocabulary is ranked
    assert "Omitted 1 row " in result.output
    assert (tmp_path / "cosines.png").stat().st_size


def test_a_long_sentence_with_several_tokens_for_each_character_is_cropped(tmp_path):
    sentence = "雨" * 500 + " [[сильный]] дождь " + "雨" * 500
    table = collodrift.lf.suggest(sentence, model=make_roberta(tmp_path), top=3, language="en")
    assert table["setting"].to_list() == ["masked"] * 3 + ["conditioned"] * 3


def test_a_sentence_argument_needs_exactly_one_marker(run_cli, toy_directory):
    options = "--model", toy_directory / "bert", "--top", 3
    for sentence, line_count in (("they saw [[heavy]] rain", 7), ("they saw [MASK] rain", 4)):
        assert len(run_cli("lf", "retrieve", sentence, *options).stdout.splitlines()) == line_count
    assert "mark one collocate" in run_cli("lf", "retrieve", "they saw rain", status=1).output


def test_an_unsuitable_model_is_rejected_with_the_cause(toy_directory, tmp_path):
    with pytest.raises(collodrift.ModelError, match="not a model"):
        collodrift.lf.retrieve(toy_directory / "test.tsv", model=tmp_path)
    with pytest.raises(collodrift.ModelError, match=r"AutoModelForMaskedLM.*GPT2Config"):
        collodrift.lf.retrieve(toy_directory / "test.tsv", model=make_gpt2(tmp_path))


def test_conditioning_improves_a_pretrained_model(shared):
    gold = shared / "gold/lexical-functions"
    options = {"model": "distilbert/distilbert-base-uncased", "sample": 8, "lexicon": gold / "lexicon-en.tsv"}
    average = collodrift.lf.retrieve(gold / "validation_data.tsv", **options).figures.row(-1, named=True)
    assert 20 < average["masked_mrr"] < average["conditioned_mrr"] - 10
