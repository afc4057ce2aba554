"""A trained classifier of lexical functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np

from collodrift._arrays import Float32Array
from collodrift._options import format_option
from collodrift._typing import PathLike
from collodrift.exceptions import ModelError, OptionError
from collodrift.lexicon.catalog import get_slot
from collodrift.lexicon.entries import Entry, Pair
from collodrift.lf.config import TrainingConfig
from collodrift.lf.instances import Instance
from collodrift.lf.lemmas import detect_language
from collodrift.lf.lm.ensemble import Ensemble
from collodrift.lf.lm.features import EncoderCache, make_encoder_specs
from collodrift.lf.lm.fine_tuning import FineTunedModel
from collodrift.lf.lm.storage import ClassifierState, read_classifier, write_classifier

PAPER_ENGLISH_ENCODER = "FacebookAI/roberta-base"
PAPER_MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
MAX_GATE_COLLOCATIONS = 2000
GATE_MEMBER_COUNT = 2


@dataclass(frozen=True, repr=False)
class Classifier(ClassifierState):
    """A classifier, as returned by `collodrift.lf.train` and `collodrift.lf.load`."""

    def __repr__(self) -> str:
        return (
            f"<Classifier: {len(self.functions)} functions from {len(self.lexicon):,} pairs "
            f"in {', '.join(self.languages)}, {self.config.preset} preset>"
        )

    @classmethod
    def fit(
        cls,
        instances: Sequence[Instance],
        labels: Sequence[str],
        languages: Sequence[str],
        config: TrainingConfig,
        encoder_cache: EncoderCache,
        *,
        with_gate: bool = True,
    ) -> "Classifier":
        """Train on `instances`, whose `labels` are function names. An evaluation needs no gate."""
        functions, label_ids = np.unique(labels, return_inverse=True)
        if len(functions) < 2:
            raise OptionError(f"training needs examples of at least 2 functions; got {len(functions)}")
        is_english = set(languages) == {"en"}
        encoder_names = config.encoders
        model: Ensemble | FineTunedModel
        if config.preset == "paper":
            if len(encoder_names) > 1:
                raise OptionError(f"{format_option('preset', 'paper')} takes one encoder; got {len(encoder_names)}")
            encoder_names = encoder_names or [PAPER_ENGLISH_ENCODER if is_english else PAPER_MULTILINGUAL_ENCODER]
            model = FineTunedModel.fit(encoder_names[0], instances, label_ids, functions.tolist(), config)
        else:
            specs = make_encoder_specs(encoder_names, is_english=is_english)
            model = Ensemble.fit(instances, label_ids, specs, encoder_cache, config.seed)
        lexicon = sorted({Entry(label, *instance.pair) for instance, label in zip(instances, labels, strict=True)})
        gate = _fit_gate(lexicon, encoder_names, is_english, encoder_cache, config.seed) if with_gate else None
        return cls(functions.tolist(), lexicon, sorted(set(languages)), config, model, gate)

    @classmethod
    def load(cls, directory: PathLike) -> "Classifier":
        """Read a classifier that `save` wrote."""
        return cls(**vars(read_classifier(directory)))

    def save(self, directory: PathLike) -> None:
        """Write the classifier atomically. The directory must be empty or contain an earlier classifier."""
        write_classifier(self, directory)

    def resolve_language(self, texts: Sequence[str], language: str | None) -> str:
        """Return `language`, or that of `texts`. Raises `ModelError` if the encoders do not support it."""
        language = language or detect_language(texts, self.languages)
        if language != "en" and list(self.languages) == ["en"] and not self.config.encoders:
            raise ModelError(
                f"this classifier supports only English, and the language of the data is {language}; train one with "
                f"{format_option('language', language)} or with a lexicon in that language"
            )
        return language

    def predict_probabilities(
        self, instances: Sequence[Instance], encoder_cache: EncoderCache, slots: Sequence[str | None] = ()
    ) -> Float32Array:
        """Return probabilities of shape (instance_count, function_count), restricted to each instance's slot."""
        if isinstance(self.model, FineTunedModel):
            probabilities = self.model.predict_probabilities(instances, exact=encoder_cache.exact)
        else:
            probabilities = self.model.predict_probabilities(instances, encoder_cache)
        if slots:
            function_slots = list(map(get_slot, self.functions))
            masks = {
                slot: [slot is None or function_slot in (slot, None) for function_slot in function_slots]
                for slot in set(slots)
            }
            probabilities *= np.array([masks[slot] for slot in slots])
            probabilities /= probabilities.sum(axis=1, keepdims=True).clip(1e-30)
        return probabilities

    def predict_collocational(self, pairs: Sequence[Pair], encoder_cache: EncoderCache) -> Float32Array:
        """Return the probability that each pair is not a free combination. It is 1 for a training pair."""
        assert self.gate
        training_pairs = {entry.pair for entry in self.lexicon}
        probabilities = self.gate.predict_probabilities(list(map(Instance, pairs)), encoder_cache)[:, 1]
        return np.where([pair in training_pairs for pair in pairs], 1, probabilities)


def _fit_gate(
    lexicon: Sequence[Entry], encoder_names: Sequence[str], is_english: bool, encoder_cache: EncoderCache, seed: int
) -> Ensemble:
    """Fit a binary classifier of the pairs of `lexicon` against model-labelled free combinations."""
    collocations = {entry.pair for entry in lexicon}
    free_pairs = [pair for pair in _read_free_combinations(is_english) if pair not in collocations]
    rows = np.random.default_rng(seed).permutation(len(lexicon))[:MAX_GATE_COLLOCATIONS]
    pairs = [*free_pairs, *(lexicon[row].pair for row in rows)]
    labels = np.repeat([0, 1], [len(free_pairs), len(rows)])
    specs = make_encoder_specs(encoder_names, is_english=is_english)[:GATE_MEMBER_COUNT]
    gate = Ensemble.fit(list(map(Instance, pairs)), labels, specs, encoder_cache, seed)
    return replace(gate, class_weights=(1 / np.bincount(labels)).astype(np.float32))  # a uniform class prior


def _read_free_combinations(is_english: bool) -> list[Pair]:
    _, *lines = files("collodrift.lf").joinpath("free_combinations.tsv").read_text(encoding="utf-8").splitlines()
    pairs = []
    for language, combinations in (line.split("\t") for line in lines):
        if language == "en" or not is_english:
            pairs += [Pair(base, collocate) for collocate, base in map(str.split, combinations.split(","))]
    return pairs
