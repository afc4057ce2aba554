"""Tokenize phrases within a model's length limit, and group them into batches of similar length."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from collodrift._arrays import IntArray
from collodrift._progress import report_progress
from collodrift.embeddings.phrases import Phrase
from collodrift.exceptions import ModelError

CPU_BATCH_TOKENS = 1024  # larger batches exceed the processor's cache
ACCELERATOR_BATCH_TOKENS = 16_384
MAX_CHARACTERS_PER_TOKEN = 8

Encoding = Mapping[str, list[Any]]  # a tokenizer's output: a list of rows for each field
Batch = dict[str, torch.Tensor]


def tokenize_within_limit(
    phrases: Sequence[Phrase], tokenize: Callable[[Sequence[Phrase]], Encoding], max_tokens: int
) -> tuple[list[Phrase], Encoding]:
    """Apply `tokenize`, after cropping each phrase that exceeds `max_tokens` around its spans.

    Truncating the tokens instead would drop the spans that lie past the limit. Returns the cropped phrases too.
    """
    cropped_phrases = list(phrases)
    encoding = tokenize(phrases)
    radius = MAX_CHARACTERS_PER_TOKEN * max_tokens // 2
    while long_rows := [row for row, token_ids in enumerate(encoding["input_ids"]) if len(token_ids) > max_tokens]:
        if radius == 0:
            raise ModelError(f"the model's limit of {max_tokens} tokens is too low for any collocation")
        for row in long_rows:
            cropped_phrases[row] = phrases[row].crop(radius)
        for field, values in tokenize([cropped_phrases[row] for row in long_rows]).items():
            for row, value in zip(long_rows, values, strict=True):
                encoding[field][row] = value
        radius = radius * 2 // 3
    return cropped_phrases, encoding


def make_batch(encoding: Encoding, rows: IntArray, tokenizer: Any, device: torch.device) -> Batch:
    """Pad the given rows of `encoding` on the tokenizer's padding side, and return them as model arguments."""
    width = max(len(encoding["input_ids"][row]) for row in rows)
    batch = {}
    for field in encoding.keys() & tokenizer.model_input_names:
        values = np.full((len(rows), width), tokenizer.pad_token_id if field == "input_ids" else 0, np.int64)
        for padded_row, row in zip(values, rows, strict=True):
            length = len(encoding[field][row])
            start = width - length if tokenizer.padding_side == "left" else 0
            padded_row[start : start + length] = encoding[field][row]
        batch[field] = torch.from_numpy(values).to(device)
    return batch


def iter_batches(
    encoding: Encoding, tokenizer: Any, device: torch.device, description: str
) -> Iterator[tuple[IntArray, Batch]]:
    """Yield the row indices and the model arguments of each batch, longest rows first."""
    lengths = np.array([len(token_ids) for token_ids in encoding["input_ids"]], np.int64)
    order = np.argsort(-lengths, kind="stable")
    batch_tokens = CPU_BATCH_TOKENS if device.type == "cpu" else ACCELERATOR_BATCH_TOKENS
    start = 0
    with report_progress(description, len(order), " rows") as advance:
        while start < len(order):
            row_count = max(batch_tokens // max(lengths[order[start]], 1), 1)
            rows = order[start : start + row_count]
            yield rows, make_batch(encoding, rows, tokenizer, device)
            advance(len(rows))
            start += len(rows)
