"""The commands that track change, and those that check or feed the tracker."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import collodrift
from collodrift.cli.options import (
    PATH,
    Callback,
    add_table_options,
    corpus_argument,
    make_command,
    scan_during_imports,
    table_format_option,
)
from collodrift.cli.output import check_outputs, emit_table, iter_input_paths, print_message, print_status
from collodrift.config import CORPUS_CONFIGS, ReadConfig, TableConfig, ThreadConfig
from collodrift.embeddings.config import VectorTrainingConfig
from collodrift.exceptions import OutputError
from collodrift.io.terminal import format_rows
from collodrift.simulation.config import SimulationConfig
from collodrift.tracking.config import ReviewConfig, TrackingConfig

DEMO_OPTIONS: dict[str, Any] = {"sentences": 80_000, "texts": 80, "periods": 5, "changes": 60}


@make_command(example="demo --out demo")
@click.option("--out", "-o", type=PATH, metavar="DIR", help="Keep the corpus, its truth table and the results here.")
def demo(out: str | None) -> None:
    """Track a small synthetic corpus, to see what collodrift does."""
    import tempfile

    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(out or temporary_directory)
        truth = collodrift.simulate(directory, **DEMO_OPTIONS)
        result = collodrift.track(directory / "corpus.conllu")
        result.write(directory)
    strong_changes = result.changes.filter(evidence="strong")
    true_count = len(strong_changes.join(truth, on=["base", "collocate"]))
    advice = (
        f"Open {directory / 'report.html'}; the corpus, truth.tsv and the tables are beside it."
        if out
        else "Add --out DIR to keep the files."
    )
    print_message(
        f"This corpus is synthetic: its language is invented, and its changes were planted.\n\n{result.summary()}\n\n"
        f"Of the {len(strong_changes)} strong rows, {true_count} are in the truth table.\n"
        f"{advice} For a corpus of your own: collodrift track CORPUS --out results"
    )


def add_results_options(callback: Callback) -> Callback:
    out_option = click.option(
        "--out", "-o", type=PATH, metavar="DIR", help="Write report.html, the tables and run.json here."
    )
    return out_option(
        table_format_option(help="The format of the tables. [default: tsv, or that of the repeated run]")(callback)
    )


@make_command(TrackingConfig, *CORPUS_CONFIGS, example="track corpus/ --out results")
@corpus_argument
@add_results_options
def track(corpus: tuple[str, ...], out: str | None, format: str | None, **options: Any) -> None:
    """Find the collocations that changed, and what replaced them.

    CORPUS is CoNLL-U files or directories of them, or saved counts. Its periods are subdirectories, or come from dates.
    """
    with scan_during_imports(corpus, options, [TrackingConfig.from_arguments(options).stratum_field]) as source:
        _run_and_write(lambda: collodrift.track(source, **options), out, format or "tsv")


@make_command(TrackingConfig, *CORPUS_CONFIGS, example="repeat results/run.json --out again")
@click.argument("run", type=PATH)
@add_results_options
def repeat(run: str, out: str | None, format: str | None, **options: Any) -> None:
    """Track again as an earlier run did.

    RUN is its run.json, or its directory. Options replace the recorded ones.
    """
    from collodrift.report.run_file import read_run_record

    _run_and_write(lambda: collodrift.repeat(run, **options), out, format or read_run_record(run)["table_format"], run)


def _run_and_write(
    compute_result: Callable[[], "collodrift.Result"], out: str | None, table_format: str, run: str | None = None
) -> None:
    from collodrift._parallel import run_parallel
    from collodrift.report.directory import PAGE_NAME, TABLE_NAMES, check_results_directory
    from collodrift.report.run_file import RUN_FILE_NAME

    if out:
        check_results_directory(out, table_format, iter_input_paths([out, run]))
    result = compute_result()
    if not out:
        print_message(f"{result.summary()}\n\nAdd --out DIR for the report and the full tables.")
        return
    _, summary = run_parallel(lambda: result.write(out, table_format), result.summary)
    table_names = ", ".join(f"{name}.{table_format}" for name in TABLE_NAMES)
    print_message(f"{summary}\n\nOpen {Path(out, PAGE_NAME)}. Beside it are {table_names} and {RUN_FILE_NAME}.")


@make_command(TrackingConfig, *CORPUS_CONFIGS, example="replace corpus/ miedo haber")
@corpus_argument
@click.argument("base")
@click.argument("collocate")
@add_table_options
def replace(corpus: tuple[str, ...], base: str, collocate: str, out: str | None, **options: Any) -> None:
    """Find what replaced one pair."""
    with scan_during_imports(corpus, options, [TrackingConfig.from_arguments(options).stratum_field]) as source:
        check_outputs(out)
        replacements = collodrift.replace(source, base, collocate, **options)
    emit_table(replacements, out)
    if replacements.is_empty():
        print_status(
            "None: the pair does not decline, or nothing fits. A lower --min-score shows weaker proposals.", out
        )


@make_command(ReviewConfig, TableConfig, example="review results --out sheet.csv\n  collodrift review sheet.csv")
@click.argument("source", type=PATH)
@add_table_options
def review(source: str, out: str | None, **options: Any) -> None:
    """Draw findings for a person to judge, or sum up the judgements.

    Given the directory of a run, this draws a sample with its sentences. Given that sheet with its column verdict
    filled in, it computes the precision and the error table of Garcia and García-Salido (2019).
    """
    from collodrift.tracking.review_verdicts import VERDICTS

    check_outputs(out)
    if not Path(source).is_dir():
        emit_table(collodrift.review_figures(source, **TableConfig.select_arguments(options)), out)
        return
    if out and Path(out).is_file() and Path(out).stat().st_size:
        raise OutputError(f"{out} exists, and may hold judgements; choose another name")
    emit_table(collodrift.review_sample(source, **ReviewConfig.select_arguments(options)), out)
    verdict_table = format_rows(list(VERDICTS.items()), "  ")
    print_status(f"Fill in the column verdict, and give the sheet to `collodrift review`:\n{verdict_table}", out)


@make_command(SimulationConfig, example="simulate --seed 7 --out simulated")
@click.option("--out", "-o", type=PATH, metavar="DIR", required=True, help="Write corpus.conllu and truth.tsv here.")
def simulate(out: str, **options: Any) -> None:
    """Write a synthetic corpus with planted changes."""
    truth = collodrift.simulate(out, **options)
    print_message(
        f"Wrote a synthetic corpus.conllu to {out}, and truth.tsv with the {len(truth):,} pairs that change in it"
    )


@make_command(VectorTrainingConfig, ReadConfig, ThreadConfig, example="vectors train corpus/ texts/ --out model.bin")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--out", "-o", type=PATH, metavar="MODEL.bin", required=True, help="The model, for `track --vectors`.")
def train(inputs: tuple[str, ...], out: str, **options: Any) -> None:
    """Train a fastText model.

    INPUTS are corpora, which give their lemmas, and .txt files or directories of them.
    """
    print_message(f"Wrote a model of {collodrift.train_vectors(inputs, out, **options):,} words to {out}")


COMMANDS = (demo, track, repeat, replace, review, simulate, click.Group("vectors", [train], help="Make word vectors."))
