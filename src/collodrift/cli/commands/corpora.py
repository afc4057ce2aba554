"""The command that checks a corpus."""

from typing import Any

import click

import collodrift
from collodrift.cli.options import PATH, corpus_argument, make_command
from collodrift.cli.output import check_outputs, emit_table, print_message
from collodrift.config import CORPUS_CONFIGS


@make_command(*CORPUS_CONFIGS, example="check corpus/ --metadata texts.csv")
@corpus_argument
@click.option("--out", "-o", type=PATH, help="Write the damage in each file to this table.")
def check(corpus: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Show how a corpus will be read, and what is wrong with it.

    This gives its periods, texts, authors, words, relations and tags; what is damaged and where; and what would weaken
    a study. It fails only where the corpus cannot be read.
    """
    check_outputs(out)
    checkup = collodrift.check(corpus, **options)
    print_message(checkup.summary(), to_stderr=out == "-")
    if out:
        emit_table(checkup.damage, out)


COMMANDS = (check,)
