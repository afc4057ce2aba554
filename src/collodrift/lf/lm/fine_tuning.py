"""The classifier of Espinosa-Anke et al. (2021, section 5): a model fine-tuned on a sentence and its collocation."""

import copy
import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from collodrift._arrays import Float32Array, IntArray
from collodrift._progress import report_progress
from collodrift.embeddings.contextual.batching import Encoding, iter_batches, make_batch
from collodrift.embeddings.contextual.devices import apply_thread_budget, get_device, has_native_bfloat16
from collodrift.embeddings.contextual.loading import convert_model_errors, load_model, suppress_transformers_output
from collodrift.embeddings.contextual.quantization import quantize_model
from collodrift.lf.config import TrainingConfig
from collodrift.lf.instances import Instance, Template

MODEL_CLASS = "AutoModelForSequenceClassification"
MAX_TOKENS = 128
WARMUP_FRACTION = 0.06
MAX_GRADIENT_NORM = 1


class FineTunedModel:
    """A sequence classifier of transformers, with its tokenizer."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer = tokenizer
        self._model = model

    @classmethod
    def fit(
        cls, name: str, instances: Sequence[Instance], labels: IntArray, classes: Sequence[str], config: TrainingConfig
    ) -> "FineTunedModel":
        """Fine-tune the model `name`. `labels` are indices into `classes`. The caller's random state is preserved."""
        device = get_device()
        with torch.random.fork_rng(devices=[] if device.type == "cpu" else None):
            torch.manual_seed(config.seed)
            id2label = dict(enumerate(classes))
            label2id = {label: label_id for label_id, label in id2label.items()}
            model = cls(*load_model(name, MODEL_CLASS, has_new_head=True, id2label=id2label, label2id=label2id))
            with convert_model_errors(name, "cannot fine-tune this model"):
                model._train(instances, labels, config)
        return model

    @classmethod
    def load(cls, directory: Path) -> "FineTunedModel":
        """Read a model that `save` wrote."""
        return cls(*load_model(str(directory), MODEL_CLASS))

    def save(self, directory: Path) -> None:
        """Write the model in the format of transformers, which other programs can load."""
        with suppress_transformers_output():
            self._model.save_pretrained(directory)
            self._tokenizer.save_pretrained(directory)

    @torch.inference_mode()
    @apply_thread_budget()
    def predict_probabilities(self, instances: Sequence[Instance], *, exact: bool) -> Float32Array:
        """Return probabilities of shape (instance_count, class_count)."""
        model = self._model if exact else self._quantized_model
        probabilities = np.empty((len(instances), model.config.num_labels), np.float32)
        with convert_model_errors(model.name_or_path, "cannot classify with this model"):
            for rows, batch in iter_batches(self._tokenize(instances), self._tokenizer, model.device, "classifying"):
                probabilities[rows] = model(**batch).logits.softmax(1).cpu().numpy()
        return probabilities

    @cached_property
    def _quantized_model(self) -> Any:
        return quantize_model(copy.deepcopy(self._model)) if self._model.device.type == "cpu" else self._model

    @apply_thread_budget()
    def _train(self, instances: Sequence[Instance], labels: IntArray, config: TrainingConfig) -> None:
        """Run AdamW with a linear warm-up and a linear decay."""
        model = self._model.train()
        encoding = self._tokenize(instances)
        rng = np.random.default_rng(config.seed)
        batch_count = math.ceil(len(instances) / config.batch_size)
        step_count = config.epochs * batch_count
        optimizer = torch.optim.AdamW(model.parameters(), config.learning_rate, weight_decay=0, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, math.ceil(WARMUP_FRACTION * step_count), step_count)
        use_bfloat16 = has_native_bfloat16(model.device)
        with report_progress("fine-tuning", step_count, " steps") as advance:
            for _ in range(config.epochs):
                for rows in np.array_split(rng.permutation(len(instances)), batch_count):
                    with torch.autocast(model.device.type, torch.bfloat16) if use_bfloat16 else nullcontext():
                        logits = model(**make_batch(encoding, rows, self._tokenizer, model.device)).logits
                    targets = torch.from_numpy(labels[rows]).to(model.device)
                    torch.nn.functional.cross_entropy(logits.float(), targets).backward()
                    torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
                    optimizer.step()
                    schedule.step()
                    optimizer.zero_grad()
                    advance(1)
        model.eval()

    def _tokenize(self, instances: Sequence[Instance]) -> Encoding:
        """Encode each sentence with its collocation. A lexicon entry serves as its own sentence."""
        collocations = [instance.make_surface_phrase(Template()).text for instance in instances]
        sentences = [instance.sentence or text for instance, text in zip(instances, collocations, strict=True)]
        max_length = min(MAX_TOKENS, self._tokenizer.model_max_length)
        return self._tokenizer(sentences, collocations, truncation=True, max_length=max_length)
