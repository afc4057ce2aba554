"""Select encoders, layers and templates, and cache their embeddings."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Float32Array
from collodrift.embeddings.contextual.encoder import Encoder
from collodrift.embeddings.contextual.loading import get_layer_count
from collodrift.embeddings.phrases import Phrase
from collodrift.lf.instances import Template

DEBERTA_BASE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEBERTA_LARGE = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
ENGLISH_ENCODERS = (DEBERTA_BASE, DEBERTA_LARGE)  # the first also reads the sentence windows
MULTILINGUAL_ENCODERS = ("sentence-transformers/paraphrase-multilingual-mpnet-base-v2", "sentence-transformers/LaBSE")
ENGLISH_TEMPLATES = (Template("they ", "the"), Template())
MULTILINGUAL_TEMPLATES = (Template(), Template(is_base_first=True))
# Other encoders use the middle third of their layers, which best encodes word sense.
LAYER_RANGES = {DEBERTA_BASE: (6, 8), DEBERTA_LARGE: (16, 18), "facebook/bart-large-mnli": (6, 10)}


class EncoderSpec(NamedTuple):
    """An encoder, the inclusive range of layers to average, and the template of its input."""

    name: str
    first_layer: int
    last_layer: int
    template: Template


class EncoderCache:
    """Loads each encoder once, and embeds each phrase once for all the folds and runs that contain it."""

    def __init__(self, *, exact: bool) -> None:
        self.exact = exact
        self._encoders: dict[tuple[str, int, int], Encoder] = {}
        self._vectors: dict[tuple[str, int, int], dict[Phrase, Float32Array]] = defaultdict(dict)

    def embed(self, spec: EncoderSpec, phrases: Sequence[Phrase], *, store: bool = True) -> Float32Array:
        """Return vectors of shape (phrase_count, span_count, width). Without `store`, the cache is bypassed."""
        key = spec.name, spec.first_layer, spec.last_layer
        if key not in self._encoders:
            self._encoders[key] = Encoder(spec.name, range(spec.first_layer, spec.last_layer + 1), exact=self.exact)
        vectors = self._vectors[key] if store else {}
        if new_phrases := [phrase for phrase in dict.fromkeys(phrases) if phrase not in vectors]:
            new_vectors = self._encoders[key].embed(new_phrases, average_layers=True)[:, :, 0]
            vectors.update(zip(new_phrases, new_vectors, strict=True))
        return np.stack([vectors[phrase] for phrase in phrases])


def make_encoder_specs(names: Sequence[str], *, is_english: bool) -> list[EncoderSpec]:
    """Return the specs of an ensemble. Without `names`, the default encoders are used.

    A single encoder reads both templates. Several encoders alternate between them, at half the cost.
    """
    names = names or get_default_encoders(is_english=is_english)
    templates = ENGLISH_TEMPLATES if is_english else MULTILINGUAL_TEMPLATES
    specs = []
    for name, template in product(names, templates) if len(names) == 1 else zip(names, cycle(templates)):
        first_layer, last_layer = LAYER_RANGES.get(name) or _get_middle_layers(name)
        location = str(Path(name).absolute()) if Path(name).is_dir() else name
        specs.append(EncoderSpec(location, first_layer, last_layer, template))
    return specs


def get_default_encoders(*, is_english: bool) -> Sequence[str]:
    """Return the names of the default preset's encoders."""
    return ENGLISH_ENCODERS if is_english else MULTILINGUAL_ENCODERS


def _get_middle_layers(name: str) -> tuple[int, int]:
    layer_count = get_layer_count(name)
    return layer_count // 3, max(2 * layer_count // 3, 1)
