"""Faster loading and inference for DeBERTa-v2 and v3, which are the default English encoders."""

from typing import Any

import transformers

MODEL_TYPE = "deberta-v2"  # also that of v3


def get_tokenizer_class(name: str, config: Any) -> Any:
    """Return the class that loads the tokenizer of `name`.

    DeBERTa's own class parses its 128,000 tokens three times, while the generic class reads tokenizer.json directly.
    """
    if config.model_type != MODEL_TYPE:
        return transformers.AutoTokenizer
    try:
        has_tokenizer_file = bool(transformers.utils.cached_file(name, "tokenizer.json"))
    except OSError:
        has_tokenizer_file = False
    return transformers.PreTrainedTokenizerFast if has_tokenizer_file else transformers.AutoTokenizer


def convert_to_float32(model: Any) -> None:
    """Make `model` compute in float32. Its word embeddings keep their stored type, so that unused rows are not read."""
    table = model.get_input_embeddings()
    stored_weight = table.weight
    table.weight = None
    model.float()
    table.weight = stored_weight
    table.register_forward_hook(lambda _module, _inputs, vectors: vectors.float())


def trim_relative_positions(model: Any) -> None:
    """Restrict the relative position embeddings to the distances in each batch. The outputs do not change.

    transformers projects all 512 embeddings in each layer and scores each token against them. For a phrase of a few
    tokens, that takes longer than the rest of the model.
    """
    for module in model.modules():
        if hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_slice_position_embeddings, with_kwargs=True)


def _slice_position_embeddings(attention: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    distances = kwargs.get("relative_pos")
    embeddings = kwargs.get("rel_embeddings")
    if distances is None or embeddings is None:
        return args, kwargs
    center = len(embeddings) // 2  # the index of distance 0
    radius = min(int(distances.abs().max()) + 1, center)
    attention.pos_ebd_size = radius
    return args, {**kwargs, "rel_embeddings": embeddings[center - radius : center + radius]}
