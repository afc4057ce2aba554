"""Predict a masked collocate with a masked language model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from collodrift._arrays import Float32Array
from collodrift.embeddings.contextual.batching import Batch, Encoding, iter_batches, tokenize_within_limit
from collodrift.embeddings.contextual.devices import apply_thread_budget
from collodrift.embeddings.contextual.loading import convert_model_errors, load_model
from collodrift.embeddings.contextual.quantization import quantize_model
from collodrift.embeddings.phrases import Phrase
from collodrift.exceptions import ModelError
from collodrift.lf.config import DEFAULT_MASKED_MODEL


class MaskedModel:
    """A masked language model, which is quantized unless `exact`."""

    def __init__(self, name: str, *, exact: bool) -> None:
        self._name = name
        self._tokenizer, model = load_model(name, "AutoModelForMaskedLM")
        if self._tokenizer.mask_token is None or model.config.is_encoder_decoder:
            raise ModelError(f"{name} is not a masked language model; try {DEFAULT_MASKED_MODEL}")
        self._model = model if exact else quantize_model(model)

    @torch.inference_mode()
    @apply_thread_budget()
    def predict(
        self, sentences: Sequence[Phrase], word_count: int, *, is_conditioned: bool
    ) -> tuple[list[list[str]], Float32Array]:
        """Return the `word_count` most probable words for each sentence's first span, and their probabilities.

        If `is_conditioned`, the unmasked sentence precedes the masked one in the model's input.
        """
        tokenizer = self._tokenizer
        word_count = min(word_count, len(tokenizer))
        token_ids = np.empty((len(sentences), word_count), np.int64)
        probabilities = np.empty((len(sentences), word_count), np.float32)
        with convert_model_errors(self._name, "cannot predict masked words with this model"):
            tokenize = partial(self._tokenize, is_conditioned=is_conditioned)
            _, encoding = tokenize_within_limit(sentences, tokenize, tokenizer.model_max_length)
            for rows, batch in iter_batches(encoding, tokenizer, self._model.device, "retrieving"):
                best = self._compute_mask_logits(batch)[:, : len(tokenizer)].softmax(1).topk(word_count)
                token_ids[rows] = best.indices.cpu().numpy()
                probabilities[rows] = best.values.cpu().numpy()
        words = {token_id: tokenizer.decode([token_id]).strip() for token_id in np.unique(token_ids).tolist()}
        return [[words[token_id] for token_id in row] for row in token_ids.tolist()], probabilities

    @torch.inference_mode()
    def embed_words(self, words: Sequence[str]) -> Float32Array:
        """Return the mean input embedding of each word's tokens."""
        embeddings = self._model.get_input_embeddings().weight
        encoding = self._tokenizer([f" {word}" for word in words], add_special_tokens=False, verbose=False)
        return np.stack([(embeddings[ids].sum(0) / max(len(ids), 1)).cpu().numpy() for ids in encoding["input_ids"]])

    def _tokenize(self, sentences: Sequence[Phrase], *, is_conditioned: bool) -> Encoding:
        mask = self._tokenizer.mask_token
        original_texts = []
        masked_texts = []
        for text, ((start, stop), *_) in sentences:
            left, word, right = (part.replace(mask, " ") for part in (text[:start], text[start:stop], text[stop:]))
            original_texts.append(left + word + right)
            masked_texts.append(left + mask + right)
        segments = (original_texts, masked_texts) if is_conditioned else (masked_texts,)
        return self._tokenizer(*segments, verbose=False)

    def _compute_mask_logits(self, batch: Batch) -> torch.Tensor:
        """Apply the vocabulary head, which costs as much as two layers, to the mask positions alone."""
        positions = (batch["input_ids"] == self._tokenizer.mask_token_id).int().argmax(1)
        rows = torch.arange(len(positions), device=positions.device)

        def select_mask_states(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, positions][:, None]

        with self._model.base_model.register_forward_hook(select_mask_states):
            logits = self._model(**batch).logits
        return logits[:, 0] if logits.shape[1] == 1 else logits[rows, positions]  # a head may not use those states
