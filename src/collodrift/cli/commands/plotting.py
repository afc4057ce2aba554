"""The commands of `collodrift plot`."""

from collections.abc import Callable
from typing import Any

import click

import collodrift
from collodrift.association.config import EvaluationConfig
from collodrift.cli.options import PATH, corpus_argument, make_command, measure_option
from collodrift.cli.output import check_outputs, emit_figure
from collodrift.config import CORPUS_CONFIGS, ListingConfig
from collodrift.plotting.config import CollocateConfig, FigureConfig

figure_option = click.option("--out", "-o", type=PATH, required=True, help="A .png, .svg or .pdf file.")


def _write_figure(plot: Callable[..., Any], corpus: tuple[str, ...], out: str, *arguments: Any, **options: Any) -> None:
    check_outputs(None, figure=out)
    source = corpus[0] if len(corpus) == 1 else corpus
    emit_figure(lambda: plot(source, *arguments, **options), out, out)


@make_command(*CORPUS_CONFIGS, example="plot trend results miedo haber --with tener --out miedo.pdf")
@corpus_argument
@click.argument("base")
@click.argument("collocate")
@click.option("--with", "others", multiple=True, metavar="COLLOCATE", help="Another collocate to draw; repeatable.")
@figure_option
def trend(
    corpus: tuple[str, ...], base: str, collocate: str, others: tuple[str, ...], out: str, **options: Any
) -> None:
    """Draw a pair's rate by period, with intervals."""
    _write_figure(collodrift.plot_trend, corpus, out, base, collocate, *others, **options)


@make_command(CollocateConfig, FigureConfig, *CORPUS_CONFIGS, example="plot collocates results miedo --out miedo.svg")
@corpus_argument
@click.argument("base")
@figure_option
def collocates(corpus: tuple[str, ...], base: str, out: str, **options: Any) -> None:
    """Draw the shares of a base's collocates over time."""
    _write_figure(collodrift.plot_collocates, corpus, out, base, **options)


@make_command(FigureConfig, *CORPUS_CONFIGS, example="plot family results haber tener --out family.png")
@corpus_argument
@click.argument("collocate")
@click.argument("new_collocate")
@figure_option
def family(corpus: tuple[str, ...], collocate: str, new_collocate: str, out: str, **options: Any) -> None:
    """Draw how one collocate replaced another, base by base."""
    _write_figure(collodrift.plot_family, corpus, out, collocate, new_collocate, **options)


@make_command(ListingConfig, *CORPUS_CONFIGS, example="plot diff corpus.counts 16 19 --top 10 --out diff.pdf")
@corpus_argument
@click.argument("first")
@click.argument("second")
@figure_option
def diff(corpus: tuple[str, ...], first: str, second: str, out: str, **options: Any) -> None:
    """Draw what is typical of two periods or parts."""
    _write_figure(collodrift.plot_diff, corpus, out, first, second, **options)


@make_command(
    EvaluationConfig,
    *CORPUS_CONFIGS,
    example="plot curves candidates.ds --gold-column b.TP --measure t_score,dice --out pr.pdf",
)
@click.argument("source", nargs=-1, required=True, type=PATH)
@measure_option
@figure_option
def curves(source: tuple[str, ...], measures: list[str], out: str, **options: Any) -> None:
    """Draw the best measures' precision–recall curves. SOURCE is as for `evaluate`."""
    check_outputs(None, figure=out)
    emit_figure(lambda: collodrift.evaluate(source, measures or "all", **options).plot(), out, out)


COMMANDS = (
    click.Group(
        "plot",
        [trend, collocates, family, diff, curves],
        help="Draw a figure for print.\n\nCORPUS is a corpus, saved counts, or the directory that `track` wrote.",
    ),
)
