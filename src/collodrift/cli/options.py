"""Build click commands from the option declarations, and define the options that several commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from collodrift._options import Config, Option, ValueType, describe_option, use_flag_style
from collodrift._progress import show_progress
from collodrift.cli.output import FORMAT_KEY, print_note
from collodrift.config import TABLE_FORMATS, CorpusConfig
from collodrift.exceptions import CollodriftError
from collodrift.io.terminal import escape_controls

Callback = Callable[..., None]

PATH = click.Path(readable=False)
CLICK_TYPES: dict[ValueType, Any] = {
    ValueType.BOOL: bool,
    ValueType.INT: int,
    ValueType.FLOAT: float,
    ValueType.STR: str,
    ValueType.MEASURE: str,
    ValueType.PATH: PATH,
    ValueType.TABLE: PATH,
    ValueType.WORDS: PATH,
}

corpus_argument = click.argument("corpus", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
table_format_option = partial(click.option, "--format", type=click.Choice(TABLE_FORMATS))
measure_option = click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="NAME",
    callback=lambda _context, _option, values: [name.strip() for value in values for name in value.split(",")],
    help="A measure from the manual, or all; repeatable.",
)


class ConfigCommand(click.Command):
    """A command with options from `Config` classes. It passes on only the options that the user gave."""

    def __init__(self, *args: Any, config_classes: Iterable[type[Config]] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._declarations: dict[str, Option] = {}
        self._sections: dict[str, list[click.Parameter]] = {}
        for config_class in config_classes:
            options = config_class.get_options()
            options = {name: option for name, option in options.items() if option.value_type in CLICK_TYPES}
            self._declarations |= options
            self._sections[str(config_class.__doc__)] = [_make_click_option(*item) for item in options.items()]
            self.params += self._sections[str(config_class.__doc__)]

    def invoke(self, context: click.Context) -> Any:
        from collodrift._logging import show_notes
        from collodrift._parallel import limit_threads

        for name, option in self._declarations.items():
            if context.get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
                del context.params[name]
            elif option.comma_separated:
                context.params[name] = ",".join(context.params[name])
        if context.params.get("threads"):
            os.environ.setdefault("POLARS_MAX_THREADS", str(context.params["threads"]))
        try:
            with (
                use_flag_style(),
                show_progress(sys.stderr.isatty()),
                show_notes(print_note),
                limit_threads(context.params.get("threads")),
            ):
                return super().invoke(context)
        except CollodriftError as error:
            raise click.ClickException(escape_controls(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; docs/performance.md gives the needs of each job") from error

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        command_options: list[click.Parameter] = [
            parameter
            for parameter in self.get_params(context)
            if isinstance(parameter, click.Option) and parameter.name not in self._declarations
        ]
        for title, options in {"Options": command_options, **self._sections}.items():
            records = [option.get_help_record(context) for option in options]
            with formatter.section(title):
                formatter.write_dl([record for record in records if record])


def make_command(*config_classes: type[Config], example: str, name: str | None = None) -> Callable[[Callback], Any]:
    """Return a decorator that makes a command with the options of `config_classes`."""
    epilog = f"\b\nExample:\n  collodrift {example}"
    return click.command(name, ConfigCommand, config_classes=config_classes, epilog=epilog)


def add_table_options(callback: Callback) -> Callback:
    """Add --out and --format. The functions of `cli.output` read the format from the click context."""
    format_option = table_format_option(
        expose_value=False,
        callback=lambda context, _option, value: context.meta.update({FORMAT_KEY: value}),
        help="The table's format, if the file's suffix does not give it.",
    )
    suffixes = ", .".join(TABLE_FORMATS)
    out_option = click.option("--out", "-o", type=PATH, help=f"A file (.{suffixes}) instead of standard output.")
    return out_option(format_option(callback))


def make_plot_option(description: str) -> Callable[[Callback], Callback]:
    """Return a decorator that adds --plot."""
    return click.option("--plot", type=PATH, help=f"Also draw {description}, as .png, .svg or .pdf.")


@contextmanager
def scan_during_imports(
    corpus: tuple[str, ...], options: dict[str, Any], split_fields: Iterable[str | None], *, has_records: bool = True
) -> Iterator[Any]:
    """Yield a running scan, which needs neither Polars nor the GIL, or the corpus itself if it has saved counts."""
    from collodrift.counting.request import is_saved_counts, start_scan

    if any(map(is_saved_counts, corpus)):
        yield corpus
        return
    scan = start_scan(
        corpus, CorpusConfig.from_arguments(options), detailed=True, split_fields=split_fields, has_records=has_records
    )
    try:
        yield scan
    finally:
        scan.cancel()


def _make_click_option(name: str, option: Option) -> click.Parameter:
    click_type = click.Choice(option.choices) if option.choices else CLICK_TYPES[option.value_type]
    return click.Option(
        [f"--{(option.flag or name).replace('_', '-')}", name],
        type=str if option.comma_separated else click_type,
        is_flag=option.value_type is ValueType.BOOL or None,
        multiple=option.is_sequence,
        metavar=option.metavar or None,
        help=describe_option(option) + (" [repeatable]" if option.multiple else ""),
    )
