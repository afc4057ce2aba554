"""Train a classifier of lexical functions, and label collocations with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from collodrift._arrays import Float32Array
from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableLike, TableList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ListingConfig, TableConfig, ThreadConfig
from collodrift.exceptions import CorpusError
from collodrift.lexicon.catalog import FREE_LABEL
from collodrift.lexicon.entries import Pair
from collodrift.lf.config import LABELING_CONFIGS, LabelingConfig, TrainingConfig
from collodrift.lf.corpus_access import CorpusLike, count_pooled_pairs, is_corpus
from collodrift.lf.inputs import make_instances, read_labeled_data
from collodrift.lf.instances import Instance
from collodrift.lf.lemmas import detect_language, validate_language
from collodrift.lf.mentions import Mention, read_mentions

if TYPE_CHECKING:
    from collodrift.lf.lm.classifier import Classifier
    from collodrift.lf.lm.features import EncoderCache

COLLOCATION_THRESHOLD = 0.5
MAX_DETECTION_PAIRS = 3000
DEFAULT_MODEL_NAME = "default"


@document_options(TrainingConfig, *LABELING_CONFIGS)
def train(
    data: TableLike | None = None,
    out: PathLike | None = None,
    *,
    preset: str = "default",
    encoders: Strings = (),
    epochs: int = 1,
    learning_rate: float = 4e-05,
    batch_size: int = 8,
    seed: int = 0,
    lexicon: TableList = (),
    labelmap: TableLike | None = None,
    language: str | None = None,
    exact: bool = False,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> "Classifier":
    """Train a classifier on labelled collocations, on lexicons, or on both.

    Parameters
    ----------
    data
        A table or data frame with the columns sentence, collocation and label.
    out
        A directory in which to save the classifier.
    {options}

    Returns
    -------
    Classifier
        A classifier for `classify` and `evaluate`.
    """
    arguments = locals()
    from collodrift.lf.lm.classifier import Classifier
    from collodrift.lf.lm.features import EncoderCache
    from collodrift.lf.lm.storage import check_classifier_directory

    labeling = LabelingConfig.from_arguments(arguments)
    training = TrainingConfig.from_arguments(arguments)
    if out is not None:
        check_classifier_directory(out, training.encoders)
    labeled_data = read_labeled_data(data, labeling, encoding=TableConfig.from_arguments(arguments).table_encoding)
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        encoder_cache = EncoderCache(exact=labeling.exact)
        classifier = Classifier.fit(*labeled_data.make_examples(), labeled_data.languages, training, encoder_cache)
    if out is not None:
        classifier.save(out)
    return classifier


def load(model: "PathLike | Classifier") -> "Classifier":
    """Load a saved classifier.

    Parameters
    ----------
    model
        A directory that `train` wrote. A classifier is returned unchanged.

    Returns
    -------
    Classifier
        A classifier for `classify` and `evaluate`.
    """
    from collodrift.lf.lm.classifier import Classifier

    return model if isinstance(model, Classifier) else Classifier.load(model)


@document_options(LabelingConfig, ListingConfig, *CORPUS_CONFIGS)
def classify(
    model: "PathLike | Classifier",
    data: TableLike | CorpusLike,
    *,
    lexicon: TableList = (),
    labelmap: TableLike | None = None,
    language: str | None = None,
    exact: bool = False,
    min_frequency: int = 1,
    top: int | None = None,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> pl.DataFrame:
    """Label each row of a table, or each distinct pair of a parsed corpus, with its lexical function.

    Parameters
    ----------
    model
        A classifier, its directory, or "default" for the classifier of the built-in lexicons.
    data
        A table or data frame with the columns sentence and collocation, or base and collocate; or a corpus, as for
        `collodrift.count`.
    {options}

    Returns
    -------
    polars.DataFrame
        The rows in their order, with `base`, `collocate`, `lf` and `probability`. The pairs of a corpus also have
        `collocational`, the probability of not being a free combination; below 0.5, `lf` is "none".
    """
    arguments = locals()
    labeling = LabelingConfig.from_arguments(arguments)
    listing = ListingConfig.from_arguments(arguments)
    corpus_config = CorpusConfig.from_arguments(arguments)
    source: Any = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    with limit_threads(corpus_config.execution.threads):
        if is_corpus(source):
            pairs = _filter_pairs(count_pooled_pairs(source, corpus_config), listing)
            return _classify_pairs(model, pairs, labeling)
        mentions = read_mentions(source, is_labeled=False, encoding=corpus_config.tables.table_encoding)
        return _classify_mentions(model, mentions, labeling)


def resolve_classifier(
    model: "PathLike | Classifier", texts: Sequence[str], language: str | None, encoder_cache: "EncoderCache"
) -> tuple["Classifier", str]:
    """Return the classifier for `texts` and their language. A saved classifier named "default" takes precedence."""
    from collodrift.lf.lm.default import load_default_classifier
    from collodrift.lf.lm.storage import MANIFEST_NAME

    if model == DEFAULT_MODEL_NAME and not Path(DEFAULT_MODEL_NAME, MANIFEST_NAME).is_file():
        language = detect_language(texts) if language is None else validate_language(language)
        return load_default_classifier(language, encoder_cache), language
    classifier = load(model)
    return classifier, classifier.resolve_language(texts, language)


def _classify_mentions(
    model: "PathLike | Classifier", mentions: Sequence[Mention], config: LabelingConfig
) -> pl.DataFrame:
    from collodrift.lf.lm.features import EncoderCache

    encoder_cache = EncoderCache(exact=config.exact)
    sentences = [mention.sentence for mention in mentions]
    classifier, language = resolve_classifier(model, sentences, config.language, encoder_cache)
    instances = make_instances(mentions, classifier.lexicon, language)
    probabilities = classifier.predict_probabilities(instances, encoder_cache)
    rows = [
        (mention.sentence, mention.collocation, *instance.pair)
        for mention, instance in zip(mentions, instances, strict=True)
    ]
    table = pl.DataFrame(rows, ["sentence", "collocation", "base", "collocate"], orient="row")
    return table.with_columns(_make_label_columns(classifier.functions, probabilities))


def _filter_pairs(pairs: pl.DataFrame, config: ListingConfig) -> pl.DataFrame:
    pairs = pairs.filter(pl.col("frequency") >= config.min_frequency)
    if pairs.is_empty():
        raise CorpusError(f"no pair reaches {format_option('min_frequency', config.min_frequency)}")
    return pairs.filter(pl.int_range(pl.len()).over("relation") < (config.top or len(pairs)))


def _classify_pairs(model: "PathLike | Classifier", table: pl.DataFrame, config: LabelingConfig) -> pl.DataFrame:
    from collodrift.lf.lm.features import EncoderCache

    pairs = list(map(Pair, table["base"], table["collocate"]))
    encoder_cache = EncoderCache(exact=config.exact)
    texts = list(map(" ".join, pairs[:MAX_DETECTION_PAIRS]))
    classifier, _ = resolve_classifier(model, texts, config.language, encoder_cache)
    probabilities = classifier.predict_probabilities(list(map(Instance, pairs)), encoder_cache, table["slot"].to_list())
    collocational = classifier.predict_collocational(pairs, encoder_cache) * probabilities.any(axis=1)
    table = table.drop("slot").with_columns(
        *_make_label_columns(classifier.functions, probabilities),
        collocational=collocational.astype(np.float64).round(4),
    )
    is_free = pl.col("collocational") < COLLOCATION_THRESHOLD
    return table.with_columns(
        lf=pl.when(is_free).then(pl.lit(FREE_LABEL)).otherwise("lf"),
        probability=pl.when(is_free).then(1 - pl.col("collocational")).otherwise("probability").round(4),
    )


def _make_label_columns(functions: Sequence[str], probabilities: Float32Array) -> list[pl.Series]:
    return [
        pl.Series("lf", functions).gather(probabilities.argmax(axis=1)),
        pl.Series("probability", probabilities.max(axis=1).astype(np.float64).round(4)),
    ]
