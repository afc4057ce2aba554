"""Time retrieval and classification beside the pipelines of transformers, with the same model."""

import numpy as np
import polars as pl
import pytest
import transformers
from sklearn.metrics import f1_score

import collodrift
from collodrift.lf.config import LabelingConfig
from collodrift.lf.inputs import make_instances, read_labeled_data
from collodrift.lf.lemmas import lemmatize
from collodrift.lf.lm.features import EncoderCache
from collodrift.lf.lm.masked import MaskedModel
from collodrift.lf.mentions import sample_mentions
from collodrift.lf.metrics import score_rankings

BERT = "google-bert/bert-base-uncased"
DISTILBERT = "distilbert/distilbert-base-uncased"


@pytest.fixture(scope="module")
def data(shared):
    gold = shared / "gold/lexical-functions"
    config = LabelingConfig(lexicon=gold / "lexicon-en.tsv")
    return read_labeled_data(gold / "validation_data.tsv", config, encoding="utf-8")


def test_retrieval_matches_the_pipeline(compare_timings, record_ratio, data):
    mentions = data.locate_collocates(sample_mentions(data.mentions, 40, 0))
    sentences = [mention.sentence for mention in mentions]
    masked_texts = [text[:start] + "[MASK]" + text[stop:] for text, ((start, stop),) in sentences]
    model = MaskedModel(BERT, exact=False)
    pipeline = transformers.pipeline("fill-mask", BERT, top_k=10)

    def run_pipeline(**options):
        return [[prediction["token_str"] for prediction in row] for row in pipeline(masked_texts, **options)]

    def compute_mrr(predictions):
        rankings = [[lemmatize(word, "en") for word in words] for words in predictions]
        return 100 * score_rankings(rankings, [{lemmatize(mention.collocate, "en")} for mention in mentions])[0].mean()

    peers = {"pipeline": run_pipeline, "pipeline, in batches": lambda: run_pipeline(batch_size=16)}
    results = compare_timings(
        "retrieval", lambda: model.predict(sentences, 10, is_conditioned=False)[0], peers, rounds=1
    )
    mrr = {name: compute_mrr(predictions) for name, predictions in results.items()}
    record_ratio("retrieval, MRR", "pipeline", mrr["pipeline"], mrr["collodrift"], "%")
    assert abs(mrr["collodrift"] - mrr["pipeline"]) < 1


def test_classification_matches_the_pipeline(compare_timings, record_ratio, data, tmp_path):
    training_data = pl.DataFrame(sample_mentions(data.mentions, 120, 1), orient="row")
    classifier = collodrift.lf.train(training_data, tmp_path, preset="paper", encoders=DISTILBERT, learning_rate=1e-4)
    mentions = sample_mentions(data.mentions, 70, 2)
    instances = make_instances(mentions, data.lexicon, "en")
    pipeline = transformers.pipeline("text-classification", str(tmp_path))

    def run_pipeline(**options):
        inputs = [{"text": mention.sentence, "text_pair": mention.collocation} for mention in mentions]
        return [prediction["label"] for prediction in pipeline(inputs, truncation=True, max_length=128, **options)]

    def run_classifier():
        probabilities = classifier.predict_probabilities(instances, EncoderCache(exact=False))
        return np.array(classifier.functions)[probabilities.argmax(axis=1)]

    peers = {"pipeline": run_pipeline, "pipeline, in batches": lambda: run_pipeline(batch_size=16)}
    results = compare_timings("classification", run_classifier, peers, rounds=1)
    labels = [mention.lf for mention in mentions]
    f1 = {name: 100 * f1_score(labels, predictions, average="macro") for name, predictions in results.items()}
    record_ratio("classification, macro-F1", "pipeline", f1["pipeline"], f1["collodrift"], "%")
    assert abs(f1["collodrift"] - f1["pipeline"]) < 1
