import copy
import string

import numpy as np
import pytest
from tiny_models import BERT_SIZES, import_extra

from collodrift.embeddings.phrases import Phrase

torch = import_extra("torch")
transformers = import_extra("transformers")

from collodrift.embeddings.contextual.deberta import trim_relative_positions  # noqa: E402
from collodrift.embeddings.contextual.encoder import Encoder  # noqa: E402


@pytest.mark.parametrize(("position_buckets", "share_att_key"), [(16, True), (16, False), (-1, True)])
def test_trimming_does_not_change_the_states_at_any_length(position_buckets, share_att_key):
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=50,
        max_position_embeddings=32,
        relative_attention=True,
        position_biased_input=False,
        position_buckets=position_buckets,
        share_att_key=share_att_key,
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.3,
        **BERT_SIZES,
    )
    model = transformers.DebertaV2Model(config).eval()
    trimmed_model = copy.deepcopy(model)
    trim_relative_positions(trimmed_model)
    for token_count in (1, 40, 9, 32, 4):
        token_ids = torch.randint(1, 50, (2, token_count))
        with torch.inference_mode():
            torch.testing.assert_close(trimmed_model(token_ids).last_hidden_state, model(token_ids).last_hidden_state)
    assert trimmed_model.encoder.layer[0].attention.self.pos_ebd_size == 4


@pytest.mark.parametrize("exact", [True, False])
def test_a_float16_checkpoint_gives_the_vectors_of_transformers_in_float32(exact, tmp_path):
    torch.manual_seed(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "▁heavy", "▁rain", "▁", *string.ascii_lowercase]
    tokenizer = transformers.DebertaV2Tokenizer([(token, -1.0) for token in tokens])
    tokenizer.save_pretrained(tmp_path)
    sizes = {**BERT_SIZES, "hidden_size": 256, "intermediate_size": 256, "vocab_size": len(tokens)}
    config = transformers.DebertaV2Config(relative_attention=True, pos_att_type=["p2c", "c2p"], **sizes)
    transformers.DebertaV2Model(config).half().save_pretrained(tmp_path)
    model = transformers.AutoModel.from_pretrained(tmp_path, dtype=torch.float32)
    (states,) = model(**tokenizer("heavy rain", return_tensors="pt")).last_hidden_state.detach().numpy()
    phrase = Phrase.from_words(["heavy", "rain"], slice(0, 1), slice(1, 2))
    vectors = Encoder(str(tmp_path), [3], exact=exact).embed([phrase])
    np.testing.assert_allclose(vectors[0, :2, 0], states[1:3], atol=1e-4 if exact else 0.05)
