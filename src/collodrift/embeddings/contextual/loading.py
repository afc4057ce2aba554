"""Load a model from Hugging Face or from a directory. Code that is distributed with a model is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.utils import logging

from collodrift._progress import is_progress_enabled
from collodrift.embeddings.contextual.deberta import get_tokenizer_class
from collodrift.embeddings.contextual.devices import get_device
from collodrift.exceptions import CollodriftError, ModelError

DEFAULT_MAX_TOKENS = 512  # for models with relative positions, which declare no limit
RESERVED_POSITIONS = 2  # RoBERTa's positions start after its padding index


@contextmanager
def suppress_transformers_output() -> Iterator[None]:
    """Suppress the loading reports of transformers, and its progress bars unless progress is enabled."""
    verbosity = logging.get_verbosity()
    had_progress_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not is_progress_enabled():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bars:
            logging.enable_progress_bar()


@contextmanager
def convert_model_errors(name: object, problem: str) -> Iterator[None]:
    """Convert a failure in the block to a `ModelError` that gives the model's name, `problem` and the cause."""
    try:
        with suppress_transformers_output():
            yield
    except (CollodriftError, MemoryError):
        raise
    except Exception as error:  # transformers, tokenizers and safetensors have no common exception class
        cause = " ".join(str(error).split())[:300]
        raise ModelError(f"{name}: {problem} ({type(error).__name__}: {cause})") from error


def load_config(name: str) -> Any:
    """Load a model's configuration without its weights."""
    with convert_model_errors(name, "not a model on Hugging Face or in a directory, or a damaged one"):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def get_layer_count(name: str) -> int:
    """Return the number of a model's layers, excluding the embedding layer."""
    config = load_config(name)
    if not isinstance(getattr(config, "num_hidden_layers", None), int):
        raise ModelError(f"{name} is not a text encoder: its {config.model_type} configuration has no layer count")
    return config.num_hidden_layers


def load_model(name: str, class_name: str, *, has_new_head: bool = False, **overrides: Any) -> tuple[Any, Any]:
    """Load a tokenizer and a model in evaluation mode, on the best available device.

    Parameters
    ----------
    name
        A model on Hugging Face, or a directory.
    class_name
        An auto class of transformers, such as "AutoModelForMaskedLM".
    has_new_head
        Allow the weights of the task head to be missing or of another size.
    **overrides
        Fields of the model's configuration to replace. `dtype` is float32 by default.
    """
    config = load_config(name)
    with convert_model_errors(name, "cannot load the tokenizer"):
        tokenizer = get_tokenizer_class(name, config).from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ModelError(f"{name} has no tokenizer; save one in its directory")
    with convert_model_errors(name, f"cannot load the model with {class_name}"):
        model, loading_info = getattr(transformers, class_name).from_pretrained(
            name,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=has_new_head,
            **{"dtype": torch.float32, **overrides},
        )
    # transformers initializes missing weights at random, which would silently give meaningless output.
    missing_keys = sorted(key for key in loading_info["missing_keys"] if "pooler" not in key)
    if missing_keys and not has_new_head:
        raise ModelError(f"{name} lacks weights that {class_name} needs, such as {missing_keys[0]}")
    if model.main_input_name != "input_ids":
        raise ModelError(f"{name} is not a text model: its input is {model.main_input_name}")
    _set_max_length(tokenizer, model.config)
    _set_pad_token(name, tokenizer, model.config)
    return tokenizer, model.to(get_device()).eval()


def _set_max_length(tokenizer: Any, config: Any) -> None:
    position_count = getattr(config, "max_position_embeddings", None) or 0  # XLNet has -1
    max_tokens = position_count - RESERVED_POSITIONS if position_count > 0 else DEFAULT_MAX_TOKENS
    tokenizer.model_max_length = min(tokenizer.model_max_length, max_tokens)


def _set_pad_token(name: str, tokenizer: Any, config: Any) -> None:
    """Give decoder-only models such as GPT-2 a padding token, by which their classifiers find the last token."""
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
    if tokenizer.pad_token is None:
        raise ModelError(f"{name}: the tokenizer has no padding, end-of-text or unknown token to pad batches with")
    if getattr(config, "pad_token_id", None) is None:
        config.pad_token_id = tokenizer.pad_token_id
