import copy

import numpy as np
import pytest
from tiny_models import BERT_SIZES, MODEL_BUILDERS, import_extra, make_bert, make_byt5

import collodrift
from collodrift.embeddings.phrases import Phrase

torch = import_extra("torch")
transformers = import_extra("transformers")

from collodrift.embeddings.contextual import quantization  # noqa: E402
from collodrift.embeddings.contextual.encoder import Encoder  # noqa: E402


def make_phrase(text, collocate_index, base_index):
    ranges = slice(collocate_index, collocate_index + 1), slice(base_index, base_index + 1)
    return Phrase.from_words(text.split(), *ranges)


@pytest.mark.parametrize(
    ("build_model", "token_ranges"), [(make_bert, [(2, 3), (4, 5), (2, 5)]), (make_byt5, [(2, 7), (11, 16), (2, 16)])]
)
def test_a_span_vector_is_the_mean_of_its_token_states(build_model, token_ranges, tmp_path):
    name = str(build_model(tmp_path))
    model = transformers.AutoModel.from_pretrained(name)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    inputs = transformers.AutoTokenizer.from_pretrained(name)("we take the walk again", return_tensors="pt")
    (states,) = model(**inputs, output_hidden_states=True).hidden_states[3].detach().numpy()
    actual = Encoder(name, [3]).embed([make_phrase("we take the walk again", 1, 3)])[0, :, 0]
    np.testing.assert_allclose(actual, [states[start:stop].mean(axis=0) for start, stop in token_ranges], atol=1e-4)


@pytest.mark.parametrize("build_model", MODEL_BUILDERS)
def test_every_architecture_embeds_words_past_its_length_limit(build_model, tmp_path):
    encoder = Encoder(str(build_model(tmp_path)), [1, 2])
    short_phrase = make_phrase("heavy rain", 0, 1)
    long_phrases = [
        make_phrase("雨雨 " * 600 + f"{word} {'again ' * 600} rain", 600, 1201) for word in ("deep", "weak")
    ]
    vectors = encoder.embed([short_phrase, *long_phrases, make_phrase("\u200b " + "x" * 5000, 0, 1)])
    assert np.linalg.norm(vectors, axis=-1).min() > 0
    assert not np.allclose(vectors[1, 0], vectors[2, 0], atol=1e-4)
    np.testing.assert_allclose(vectors[0], encoder.embed([short_phrase])[0], atol=1e-4)


def test_cropping_keeps_the_text_of_the_spans():
    phrase = make_phrase("a b c heavy d e f g h i rain j k l", 3, 10).crop(3)
    assert [phrase.text[start:stop] for start, stop in phrase.spans] == ["heavy", "rain", "heavy d  i rain"]


def test_an_unsuitable_model_or_layer_is_rejected_with_the_cause(tmp_path):
    name = str(make_bert(tmp_path))
    with pytest.raises(collodrift.OptionError, match=r"are in \[0, 3\]; got 4"):
        Encoder(name, [4])
    transformers.ViTModel(transformers.ViTConfig(**BERT_SIZES)).save_pretrained(tmp_path)
    with pytest.raises(collodrift.ModelError, match="not a text model: its input is pixel_values"):
        Encoder(name, [1])


def test_quantized_states_are_accurate_and_independent_of_the_batch():
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=100, hidden_size=256, num_hidden_layers=2, num_attention_heads=4, intermediate_size=512
    )
    model = transformers.BertModel(config).eval()
    quantized_model = quantization.quantize_model(copy.deepcopy(model))
    token_ids = torch.randint(100, (4, 9))
    with torch.inference_mode():
        states = quantized_model(token_ids).last_hidden_state
        assert torch.cosine_similarity(states, model(token_ids).last_hidden_state, dim=-1).min() > 0.999
        torch.testing.assert_close(states[:1], quantized_model(token_ids[:1]).last_hidden_state, atol=5e-3, rtol=0)


def test_quantization_is_disabled_if_the_private_operators_change(monkeypatch):
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", lambda inputs: inputs, raising=False)
    assert not quantization.is_quantization_supported.__wrapped__()
