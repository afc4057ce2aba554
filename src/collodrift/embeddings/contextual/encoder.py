"""Contextual vectors of character spans, from selected layers of a transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from collodrift._arrays import BoolArray, Float32Array
from collodrift.embeddings.contextual import deberta
from collodrift.embeddings.contextual.batching import Encoding, iter_batches, tokenize_within_limit
from collodrift.embeddings.contextual.devices import apply_thread_budget
from collodrift.embeddings.contextual.loading import convert_model_errors, get_layer_count, load_config, load_model
from collodrift.embeddings.contextual.quantization import quantize_model
from collodrift.embeddings.phrases import Phrase
from collodrift.exceptions import ModelError, OptionError


class Encoder:
    """A frozen model that embeds the spans of phrases.

    Parameters
    ----------
    name
        A model on Hugging Face, or a directory. Of an encoder-decoder model, only the encoder is used.
    layers
        The layers to read, where 0 is the embedding layer. Later layers are not loaded.
    exact
        Do not quantize the model.
    """

    def __init__(self, name: str, layers: Sequence[int], *, exact: bool = False) -> None:
        layer_count = get_layer_count(name)
        if max(layers) > layer_count:
            raise OptionError(f"the layers of {name} are in [0, {layer_count}]; got {max(layers)}")
        config = load_config(name)
        overrides: dict[str, Any] = {"num_hidden_layers": max(*layers, 1)}
        if hasattr(config, "decoder_layers"):
            overrides["decoder_layers"] = 0
        is_deberta = config.model_type == deberta.MODEL_TYPE
        if is_deberta:
            overrides["dtype"] = "auto"  # the weights are float16, and converting them all doubles the peak memory
        self._tokenizer, model = load_model(name, "AutoModel", **overrides)
        self._tokenizer.padding_side = "right"  # token indices must not depend on the batch
        if config.is_encoder_decoder:
            model = model.get_encoder()
        self.name = name
        self.layers = list(layers)
        self._model = model if exact else quantize_model(model)
        if is_deberta:
            deberta.convert_to_float32(self._model)
            deberta.trim_relative_positions(self._model)

    @torch.inference_mode()
    @apply_thread_budget()
    def embed(self, phrases: Sequence[Phrase], *, average_layers: bool = False) -> Float32Array:
        """Return the mean vector of each span's tokens, of shape (phrase_count, span_count, layer_count, width).

        With `average_layers`, layer_count is 1. A span whose characters the tokenizer drops gets the phrase's mean.
        """
        vectors = np.empty(0, np.float32)
        with convert_model_errors(self.name, "cannot encode text with this model"):
            phrases, encoding = tokenize_within_limit(phrases, self._tokenize, self._tokenizer.model_max_length)
            for rows, batch in iter_batches(encoding, self._tokenizer, self._model.device, "encoding"):
                weights = np.zeros((len(rows), len(phrases[0].spans), batch["input_ids"].shape[1]), np.float32)
                for row_weights, row in zip(weights, rows.tolist(), strict=True):
                    is_in_span = self._find_span_tokens(phrases[row], encoding, row)
                    is_in_span[~is_in_span.any(axis=1)] = True
                    row_weights[:, : is_in_span.shape[1]] = is_in_span / is_in_span.sum(axis=1, keepdims=True)
                pooled = self._pool_states(batch, torch.from_numpy(weights))
                if average_layers:
                    pooled = pooled.mean(2, keepdim=True)
                if not vectors.size:
                    vectors = np.empty((len(phrases), *pooled.shape[1:]), np.float32)
                vectors[rows] = pooled.cpu().numpy()
        return vectors

    def _tokenize(self, phrases: Sequence[Phrase]) -> Encoding:
        texts = [phrase.text for phrase in phrases]
        has_offsets = self._tokenizer.is_fast
        return self._tokenizer(
            texts, return_offsets_mapping=has_offsets, return_special_tokens_mask=not has_offsets, verbose=False
        )

    def _find_span_tokens(self, phrase: Phrase, encoding: Encoding, row: int) -> BoolArray:
        """Return whether each token overlaps each span, of shape (span_count, token_count)."""
        if "offset_mapping" in encoding:
            token_ranges = np.array(encoding["offset_mapping"][row]).reshape(-1, 2)
            spans = np.array(phrase.spans)
        else:
            # Without character offsets, spans are converted to token units by tokenizing their prefixes.
            is_content = 1 - np.array(encoding["special_tokens_mask"][row])
            token_ranges = np.column_stack([is_content.cumsum() - is_content, is_content.cumsum()])
            prefixes = [phrase.text[:boundary].rstrip() for span in phrase.spans for boundary in span]
            spans = np.array([len(self._tokenizer.tokenize(prefix)) for prefix in prefixes]).reshape(-1, 2)
        return np.maximum(token_ranges[:, 0], spans[:, :1]) < np.minimum(token_ranges[:, 1], spans[:, 1:])

    def _pool_states(self, batch: dict[str, torch.Tensor], weights: torch.Tensor) -> torch.Tensor:
        hidden_states = self._model(**batch, output_hidden_states=True).hidden_states
        states = [hidden_states[layer] for layer in self.layers]
        if any(state.shape[:2] != batch["input_ids"].shape for state in states):
            raise ModelError(f"{self.name} cannot embed words: its layers do not have one vector for each token")
        weights = weights.to(self._model.device)
        return torch.stack([weights @ state for state in states], 2)
