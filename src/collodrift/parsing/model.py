"""Load a spaCy model for fast inference, and check that its output can be counted."""

import json
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from collodrift.corpus.schemes import SCHEMES, list_ud_labels
from collodrift.exceptions import ModelError, require_extra
from collodrift.io.terminal import format_list

UNUSED_COMPONENTS = (
    *("ner", "beam_ner", "entity_ruler", "entity_linker", "span_ruler", "span_finder", "spancat"),
    *("textcat", "textcat_multilabel", "senter"),
)
TOKENIZER_CACHE_SIZE = 500_000  # spaCy's default holds only the first 10,000 distinct strings
WORDS_PER_FORWARD_PASS = 4_000  # the activations then fit in the CPU's cache
GPU_WORDS_PER_FORWARD_PASS = 50_000


class ModelInfo(NamedTuple):
    """What the main process needs to know of a model."""

    name: str  # with the version
    language: str


class Model(NamedTuple):
    """A spaCy pipeline, whose rule-based lemmatizer is disabled so that it can be applied once for each word type."""

    nlp: Any
    lemmatizer: Any  # None if there is none, or if it is statistical
    uses_gpu: bool

    def annotate(self, docs: list[Any]) -> list[Any]:
        """Run the pipeline on batches of documents of similar length, and return them in their original order."""
        max_word_count = GPU_WORDS_PER_FORWARD_PASS if self.uses_gpu else WORDS_PER_FORWARD_PASS
        annotated_docs = list(docs)
        batch: list[int] = []
        order = sorted(range(len(docs)), key=lambda index: len(docs[index]))
        for index in order:
            batch.append(index)
            if len(batch) * len(docs[index]) >= max_word_count or index == order[-1]:
                outputs = self.nlp.pipe([docs[member] for member in batch], batch_size=len(batch))
                for member, doc in zip(batch, outputs, strict=True):
                    annotated_docs[member] = doc
                batch = []
        return annotated_docs


@lru_cache(1)
def load_model(name: str) -> Model:
    """Load a model on the GPU if spaCy has one. Raises `ModelError` if the relations could not be counted."""
    with require_extra("spacy"):
        import spacy

    uses_gpu = spacy.prefer_gpu()
    try:
        nlp = spacy.load(name, exclude=UNUSED_COMPONENTS)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{name}: no such spaCy model, or it cannot be loaded; install it with `python -m spacy download {name}`"
        ) from error
    _check_annotations(nlp, name)
    _use_numpy_blas(nlp)
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = TOKENIZER_CACHE_SIZE
    lemmatizer = None
    if nlp.get_pipe_meta(nlp.pipe_names[-1]).factory == "lemmatizer":
        lemmatizer = nlp.get_pipe(nlp.pipe_names[-1])
        nlp.disable_pipe(nlp.pipe_names[-1])
    return Model(nlp, lemmatizer, uses_gpu)


def describe_model(name: str) -> ModelInfo:
    """Load a model, and return its full name and its language."""
    nlp = load_model(name).nlp
    return ModelInfo(f"{nlp.lang}_{nlp.meta['name']}-{nlp.meta['version']}", nlp.lang)


def read_model_language(name: str) -> str | None:
    """Return the language in a model's meta.json, without importing spaCy. Returns None if there is no such file."""
    package = find_spec(name) if name.isidentifier() else None
    directory = Path(package.origin).parent if package and package.origin else Path(name)
    try:
        return str(json.loads((directory / "meta.json").read_bytes())["lang"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _check_annotations(nlp: Any, name: str) -> None:
    parsers = [pipe for pipe_name, pipe in nlp.pipeline if "token.dep" in nlp.get_pipe_meta(pipe_name).assigns]
    if not parsers:
        raise ModelError(f"{name} has no dependency parser; choose a model such as es_core_news_md")
    labels = [label for parser in parsers for label in getattr(parser, "labels", ())]
    if labels and not any("obj" in list_ud_labels(label) for label in labels):
        raise ModelError(
            f"{name}: the labels of its parser must include the object of a known scheme ({', '.join(SCHEMES)}); "
            f"got {format_list(labels)}. Choose a model that is trained on Universal Dependencies"
        )
    metas = list(map(nlp.get_pipe_meta, nlp.pipe_names))
    if not any("token.pos" in meta.assigns or meta.factory == "attribute_ruler" for meta in metas):
        raise ModelError(f"{name} assigns no universal part-of-speech tags; choose a model such as es_core_news_md")


def _use_numpy_blas(nlp: Any) -> None:
    """Multiply matrices with NumPy's BLAS. Thinc's BLIS uses slow generic kernels on CPUs that it does not know."""
    from thinc.api import Model as ThincModel
    from thinc.api import NumpyOps

    ops = NumpyOps(use_blis=False)
    for _, pipe in nlp.pipeline:
        network = getattr(pipe, "model", None)
        for layer in network.walk() if isinstance(network, ThincModel) else ():
            if type(layer.ops) is NumpyOps:
                layer.ops = ops
