"""The command `variation`."""

from typing import Any

import click

import collodrift
from collodrift.cli.options import PATH, corpus_argument, make_command, scan_during_imports
from collodrift.cli.output import print_message
from collodrift.config import CORPUS_CONFIGS
from collodrift.io.terminal import wrap_line
from collodrift.variation.config import VariationConfig, VariationOutputConfig


@make_command(
    VariationConfig,
    VariationOutputConfig,
    *CORPUS_CONFIGS,
    example="variation corpus/ --bases emotions.txt --collocates haber,tener --out study",
)
@corpus_argument
@click.option("--out", "-o", type=PATH, metavar="DIR", help="Write the tables, the figures and variation.json here.")
def variation(corpus: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Tabulate competing collocates, and fit S-curves to their shares.

    The fits use the years of the texts, and have a random effect for authors.
    """
    from collodrift.variation.directory import check_directory

    output_options = VariationOutputConfig.select_arguments(options)
    output_config = VariationOutputConfig.from_arguments(output_options)
    fit_options = {name: value for name, value in options.items() if name not in output_options}
    if out:
        check_directory(out, [f"{name}.{output_config.format}" for name in ("variants", "fits")])
    split_fields = VariationConfig.from_arguments(options).field_predictors
    with scan_during_imports(corpus, options, split_fields, has_records=False) as source:
        result = collodrift.fit_variation(source, **fit_options)
    advice = "Add --out DIR for the tables and the figure."
    if out:
        advice = f"Wrote to {out}: {', '.join(path.name for path in result.write(out, **output_options))}"
    print_message(f"{result.summary()}\n\n{wrap_line(advice)}")


COMMANDS = (variation,)
