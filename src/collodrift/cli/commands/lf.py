"""The commands of `collodrift lf`."""

import os
from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import collodrift
from collodrift.cli.allocator import MODEL_SETTINGS, configure_malloc
from collodrift.cli.options import PATH, add_table_options, corpus_argument, make_command, make_plot_option
from collodrift.cli.output import (
    check_outputs,
    emit_figure,
    emit_summary_and_table,
    emit_table,
    iter_input_paths,
    print_message,
)
from collodrift.config import CORPUS_CONFIGS, ExecutionConfig, ListingConfig, ReadConfig, TableConfig, ThreadConfig
from collodrift.lf.config import (
    LABELING_CONFIGS,
    CrossValidationConfig,
    DatasetConfig,
    LabelingConfig,
    LanguageConfig,
    PredictionConfig,
    ProjectionConfig,
    RetrievalConfig,
    SamplingConfig,
    TrainingConfig,
)

DATASET_FILES = "train.tsv, dev.tsv, test.tsv and sample.tsv"
SUGGESTION_CONFIGS = (PredictionConfig, LanguageConfig, ThreadConfig)
MODEL_COMMANDS = frozenset({"retrieve", "train", "classify", "evaluate", "subspace"})


@make_command(example="lf functions")
@add_table_options
def functions(out: str | None) -> None:
    """List the 16 functions, with their glosses."""
    emit_table(collodrift.lf.functions(), out)


@make_command(example="lf lexicon --language es --out lexicon.tsv")
@click.option("--language", required=True, metavar="CODE", help="en, es or pt.")
@add_table_options
def lexicon(language: str, out: str | None) -> None:
    """Write a built-in, model-labelled lexicon."""
    emit_table(collodrift.lf.lexicon(language), out)


@make_command(
    DatasetConfig,
    ReadConfig,
    TableConfig,
    ExecutionConfig,
    example="lf dataset corpus/ --lexicon lexicon.tsv --out data",
)
@corpus_argument
@click.option("--out", "-o", type=PATH, metavar="DIR", help=f"Write {DATASET_FILES} to this directory.")
def dataset(corpus: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Find a lexicon's collocations in a parsed corpus, and split them."""
    from collodrift.lf.datasets import check_dataset_directory

    if out:
        check_dataset_directory(out, list(iter_input_paths([out])))
    result = collodrift.lf.dataset(corpus, **options)
    if out:
        result.write(out)
    status = f"Wrote {DATASET_FILES} to {out}" if out else "Add --out DIR to write the splits."
    print_message(f"{result.summary()}\n\n{status}")


@make_command(
    RetrievalConfig,
    SamplingConfig,
    *LABELING_CONFIGS,
    example="lf retrieve dev.tsv --lexicon lexicon.tsv --plot similarity.pdf\n"
    "  collodrift lf retrieve 'It brought [[heavy]] rain.'",
)
@click.argument("data")
@add_table_options
@click.option("--predictions", type=PATH, help="Also write the predictions and scores of each row.")
@make_plot_option("the histograms of similarity")
def retrieve(data: str, out: str | None, predictions: str | None, plot: str | None, **options: Any) -> None:
    """Score a masked language model at predicting collocates.

    DATA is a table of sentence, collocation and label. It may also be one sentence, with its collocate in
    [[double brackets]] or replaced by [MASK].
    """
    check_outputs(out, tables=[predictions], figure=plot)
    if _is_sentence(data):
        suggestion_options = ChainMap(*(config.select_arguments(options) for config in SUGGESTION_CONFIGS))
        emit_table(collodrift.lf.suggest(data, **suggestion_options), out)
        return
    result = collodrift.lf.retrieve(data, **options)
    emit_summary_and_table(result.summary(), result.figures, out)
    if predictions:
        collodrift.write_table(result.rows, predictions)
    emit_figure(result.plot, plot, out)


@make_command(TrainingConfig, *LABELING_CONFIGS, example="lf train train.tsv --lexicon lexicon.tsv --out model")
@click.argument("data", type=PATH, required=False)
@click.option("--out", "-o", type=PATH, metavar="MODEL", required=True, help="The directory of the classifier.")
def train(data: str | None, out: str, **options: Any) -> None:
    """Train a classifier of lexical functions.

    DATA is a table of sentence, collocation and label. It may be omitted if there is a lexicon.
    """
    classifier = collodrift.lf.train(data, out, **options)
    print_message(
        f"Wrote a classifier of {len(classifier.functions)} functions, from {len(classifier.lexicon):,} pairs, to {out}"
    )


@make_command(LabelingConfig, ListingConfig, *CORPUS_CONFIGS, example="lf classify default test.tsv --out labelled.tsv")
@click.argument("model", type=PATH)
@click.argument("data", nargs=-1, required=True, type=PATH)
@add_table_options
def classify(model: str, data: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Label collocations with their function.

    MODEL is a directory that `lf train` wrote, or `default`, which needs no training data.

    DATA is a table of sentence and collocation, or of base and collocate, whose rows keep their order. It may also
    be a parsed corpus, whose distinct pairs are then labelled; free combinations get the label none.
    """
    check_outputs(out)
    _check_classifiers_are_not_outputs([model], [out])
    emit_table(collodrift.lf.classify(model, data, **options), out)


@make_command(
    CrossValidationConfig,
    TrainingConfig,
    *LABELING_CONFIGS,
    example="lf evaluate model test.tsv\n  collodrift lf evaluate data.tsv --lexicon lexicon.tsv --runs 3",
)
@click.argument("models", nargs=-1, type=PATH)
@click.argument("data", type=PATH)
@add_table_options
@click.option("--confusions", type=PATH, help="Also write the confusion matrix of each run.")
@make_plot_option("the confusion matrix")
def evaluate(
    models: tuple[str, ...], data: str, out: str | None, confusions: str | None, plot: str | None, **options: Any
) -> None:
    """Compute precision, recall and F1 for each function.

    Each of MODELS is one run on DATA. Without any, classifiers are trained and scored by cross-validation.
    """
    check_outputs(out, tables=[confusions], figure=plot)
    _check_classifiers_are_not_outputs(models, [out, confusions])
    result = collodrift.lf.evaluate(data, models, **options)
    emit_summary_and_table(result.summary(), result.figures, out)
    if confusions:
        collodrift.write_table(result.confusions, confusions)
    emit_figure(result.plot, plot, out)


@make_command(
    ProjectionConfig,
    SamplingConfig,
    *LABELING_CONFIGS,
    example="lf subspace dev.tsv --functions Magn,AntiMagn --plot layers.pdf",
)
@click.argument("data", type=PATH)
@add_table_options
@make_plot_option("a panel for each layer")
def subspace(data: str, out: str | None, plot: str | None, **options: Any) -> None:
    """Project collocates onto two dimensions in each layer."""
    check_outputs(out, figure=plot)
    result = collodrift.lf.subspace(data, **options)
    emit_summary_and_table(result.summary(), result.points, out)
    emit_figure(result.plot, plot, out)


def _is_sentence(argument: str) -> bool:
    is_file = os.path.exists(argument)  # noqa: PTH110 (Path.exists raises an error for a long sentence)
    return " " in argument and not is_file and ("[" in argument or "/" not in argument)


def _check_classifiers_are_not_outputs(directories: Iterable[str], outputs: Iterable[str | None]) -> None:
    from collodrift.io.atomic import check_writable

    classifier_files = [path for directory in directories for path in Path(directory).glob("*")]
    for output in outputs:
        if output not in (None, "-"):
            check_writable(output, classifier_files)


@click.pass_context
def _configure_model_malloc(context: click.Context) -> None:
    if context.invoked_subcommand in MODEL_COMMANDS:
        configure_malloc(MODEL_SETTINGS)


COMMANDS = (
    click.Group(
        "lf",
        [functions, lexicon, dataset, retrieve, train, classify, evaluate, subspace],
        callback=_configure_model_malloc,
        help="Work with lexical functions, after Espinosa-Anke et al. (2021).",
    ),
)
