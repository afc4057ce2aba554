"""Evaluate saved classifiers, or cross-validate a training configuration."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._results import BaseResult
from collodrift._typing import PathLike, Strings, TableLike, TableList
from collodrift.config import TableConfig, ThreadConfig
from collodrift.exceptions import OptionError
from collodrift.io.table_reader import get_table_name
from collodrift.io.terminal import format_count, format_frame
from collodrift.lf.classification import resolve_classifier
from collodrift.lf.config import LABELING_CONFIGS, CrossValidationConfig, LabelingConfig, TrainingConfig
from collodrift.lf.inputs import LabeledData, make_instances, read_labeled_data
from collodrift.lf.mentions import Mention, read_mentions
from collodrift.lf.metrics import count_confusions, score_predictions
from collodrift.lf.splits import make_folds, match_entries, remove_test_entries

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from collodrift.lf.lm.classifier import Classifier
    from collodrift.lf.lm.features import EncoderCache


@dataclass(frozen=True, repr=False)
class Scores(BaseResult):
    """The result of `evaluate`.

    Attributes
    ----------
    figures
        Precision, recall and F1 in per cent for each function, followed by their macro-average.
    confusions
        The non-zero cells of each run's confusion matrix.
    method
        A description of the evaluation.
    """

    figures: pl.DataFrame
    confusions: pl.DataFrame
    method: str

    def summary(self) -> str:
        """Return the method and the metrics."""
        return f"{self.method}\n{format_frame(self.figures)}"

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the confusion matrix of all runs.

        Parameters
        ----------
        ax
            The axes to draw on. By default a new figure is created.
        """
        from collodrift.lf.figures import plot_confusion_matrix

        return plot_confusion_matrix(self.confusions, ax)


@document_options(CrossValidationConfig, TrainingConfig, *LABELING_CONFIGS)
def evaluate(
    data: TableLike,
    models: "PathLike | Classifier | Sequence[PathLike | Classifier]" = (),
    *,
    test: TableLike | None = None,
    folds: int = 5,
    runs: int | None = None,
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
) -> Scores:
    """Compute precision, recall and F1 for each function, with their standard deviations over several runs.

    Parameters
    ----------
    data
        A table or data frame with the columns sentence, collocation and label.
    models
        Classifiers, their directories or "default", each of which is one run on `data`. Without any, classifiers are
        trained on folds of `data`, or on all of it if `test` is given. Test pairs are removed from the lexicons.
    {options}

    Returns
    -------
    Scores
        The metrics and the confusion matrices.
    """
    arguments = locals()
    from collodrift.lf.lm.classifier import Classifier
    from collodrift.lf.lm.features import EncoderCache

    labeling = LabelingConfig.from_arguments(arguments)
    training = TrainingConfig.from_arguments(arguments)
    validation = CrossValidationConfig.from_arguments(arguments)
    encoding = TableConfig.from_arguments(arguments).table_encoding
    encoder_cache = EncoderCache(exact=labeling.exact)

    def read_test_mentions(source: TableLike) -> list[Mention]:
        return read_mentions(source, is_labeled=True, labelmap=labeling.labelmap, encoding=encoding)

    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        if models:
            _check_no_training_options(labeling, training, validation)
            mentions = read_test_mentions(data)
            sources = [models] if isinstance(models, str | os.PathLike | Classifier) else models
            return _evaluate_classifiers(sources, mentions, labeling.language, encoder_cache)
        labeled_data = read_labeled_data(data, labeling, encoding=encoding)
        configs = [replace(training, seed=training.seed + run) for run in range(validation.runs)]
        if validation.test is None:
            mentions = list(labeled_data.mentions)
            predictions = [_cross_validate(labeled_data, validation.folds, config, encoder_cache) for config in configs]
            method = f"{validation.folds} folds, each collocation in one"
        else:
            mentions = read_test_mentions(validation.test)
            predictions = [_fit_and_predict(labeled_data, mentions, config, encoder_cache) for config in configs]
            method = f"Tested on {get_table_name(validation.test)}"
    method += f", with the scored pairs out of the lexicon; {format_count(len(predictions), 'run')}."
    return _make_scores(mentions, predictions, method)


def _check_no_training_options(
    labeling: LabelingConfig, training: TrainingConfig, validation: CrossValidationConfig
) -> None:
    for config in (training, validation, LabelingConfig(lexicon=labeling.lexicon)):
        for name in config.get_overrides():
            option = format_option(name, flag=config.get_options()[name].flag)
            raise OptionError(f"{option} applies only to training; omit it, or omit the saved classifiers")


def _evaluate_classifiers(
    models: "Sequence[PathLike | Classifier]",
    mentions: Sequence[Mention],
    language: str | None,
    encoder_cache: "EncoderCache",
) -> Scores:
    runs = []
    overlap_count = 0
    sentences = [mention.sentence for mention in mentions]
    for model in models:
        classifier, data_language = resolve_classifier(model, sentences, language, encoder_cache)
        runs.append(_predict_labels(classifier, mentions, data_language, encoder_cache))
        overlap_count = max(overlap_count, sum(map(bool, match_entries(mentions, classifier.lexicon, data_language))))
    method = f"{format_count(len(runs), 'saved classifier')}."
    if overlap_count:
        method += f" The pairs of {format_count(overlap_count, 'row')} are training pairs, which inflates the scores."
    return _make_scores(mentions, runs, method)


def _cross_validate(
    data: LabeledData, fold_count: int, config: TrainingConfig, encoder_cache: "EncoderCache"
) -> list[str]:
    predictions = np.empty(len(data.mentions), object)
    for test_rows, training_data in make_folds(data, fold_count, config.seed):
        test_mentions = [data.mentions[row] for row in test_rows]
        predictions[test_rows] = _fit_and_predict(training_data, test_mentions, config, encoder_cache)
    return predictions.tolist()


def _fit_and_predict(
    data: LabeledData, test_mentions: Sequence[Mention], config: TrainingConfig, encoder_cache: "EncoderCache"
) -> list[str]:
    from collodrift.lf.lm.classifier import Classifier

    instances, labels = remove_test_entries(data, test_mentions).make_examples()
    classifier = Classifier.fit(instances, labels, data.languages, config, encoder_cache, with_gate=False)
    return _predict_labels(classifier, test_mentions, data.languages[0], encoder_cache)


def _predict_labels(
    classifier: "Classifier", mentions: Sequence[Mention], language: str, encoder_cache: "EncoderCache"
) -> list[str]:
    instances = make_instances(mentions, classifier.lexicon, language)
    probabilities = classifier.predict_probabilities(instances, encoder_cache)
    return [classifier.functions[index] for index in probabilities.argmax(axis=1)]


def _make_scores(mentions: Sequence[Mention], runs: Sequence[Sequence[str]], method: str) -> Scores:
    labels = [mention.lf for mention in mentions]
    return Scores(score_predictions(labels, runs), count_confusions(labels, runs), method)
