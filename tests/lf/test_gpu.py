"""Compare the results on a GPU with those on the CPU. These tests need neither Polars nor the compiled extensions."""

import numpy as np
import pytest
from tiny_models import COLLOCATES, MODEL_BUILDERS, NOUNS, import_extra, make_bert

torch = import_extra("torch")
import_extra("transformers")

from collodrift.embeddings.contextual import devices, loading  # noqa: E402
from collodrift.embeddings.contextual.encoder import Encoder  # noqa: E402
from collodrift.lexicon.entries import Pair  # noqa: E402
from collodrift.lf.config import TrainingConfig  # noqa: E402
from collodrift.lf.instances import Instance, Template  # noqa: E402
from collodrift.lf.lm.classifier import Classifier  # noqa: E402
from collodrift.lf.lm.features import EncoderCache  # noqa: E402
from collodrift.lf.lm.masked import MaskedModel  # noqa: E402

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
LABELS = {Pair(noun, word): name for name, words in COLLOCATES.items() for word in words for noun in NOUNS}
PHRASES = [Template("again " * index).fill(pair) for index, pair in enumerate(LABELS)]


@pytest.fixture
def compare_devices(monkeypatch):
    """A function that asserts that a computation uses the GPU, and gives the same result on the CPU."""

    def compare(compute):
        allocation_count = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        actual = compute()
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > allocation_count
        monkeypatch.setattr(loading, "get_device", lambda: torch.device("cpu"))
        np.testing.assert_allclose(actual, compute(), atol=5e-3)
        return actual

    return compare


@pytest.mark.parametrize("build_model", MODEL_BUILDERS)
def test_embeddings_equal_those_of_the_cpu(build_model, compare_devices, tmp_path):
    name = str(build_model(tmp_path))
    compare_devices(lambda: Encoder(name, [1, 3]).embed(PHRASES))


def test_masked_predictions_equal_those_of_the_cpu(compare_devices, tmp_path):
    name = str(make_bert(tmp_path))

    def predict():
        model = MaskedModel(name, exact=False)
        return np.append(model.predict(PHRASES, 5, is_conditioned=True)[1], model.embed_words(NOUNS))

    compare_devices(predict)


@pytest.mark.parametrize(("preset", "has_bfloat16"), [("default", True), ("paper", True), ("paper", False)])
def test_a_classifier_learns_on_the_gpu_and_loads_on_the_cpu(
    preset, has_bfloat16, compare_devices, tmp_path, monkeypatch
):
    if not has_bfloat16:
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
        assert not devices.has_native_bfloat16(devices.get_device())
    config = TrainingConfig(preset=preset, encoders=str(make_bert(tmp_path / "bert")), learning_rate=0.002, epochs=8)
    instances = list(map(Instance, LABELS))
    classifier = Classifier.fit(instances, list(LABELS.values()), ["en"], config, EncoderCache(exact=False))
    classifier.save(tmp_path / "model")
    probabilities = compare_devices(
        lambda: Classifier.load(tmp_path / "model").predict_probabilities(instances, EncoderCache(exact=False))
    )
    predictions = np.array(classifier.functions)[probabilities.argmax(axis=1)]
    assert np.mean(predictions == list(LABELS.values())) > 0.9
