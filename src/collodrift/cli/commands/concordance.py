"""The command `concordance`."""

import shutil
from typing import Any

import collodrift
from collodrift.cli.options import add_table_options, corpus_argument, make_command
from collodrift.cli.output import check_outputs, emit_table
from collodrift.concordance.config import LineConfig, QueryConfig
from collodrift.config import CORPUS_CONFIGS


@make_command(
    QueryConfig,
    LineConfig,
    *CORPUS_CONFIGS,
    example="concordance corpus/ --base miedo,temor --collocate haber,tener --window 5 --out tokens.xlsx",
)
@corpus_argument
@add_table_options
def concordance(corpus: tuple[str, ...], out: str | None, **options: Any) -> None:
    """List tokens in context, to read and to annotate.

    Fill in the columns action (keep, drop or add) and label, and give the table to any command as --annotations.
    """
    check_outputs(out)
    table = collodrift.build_concordance(corpus, **options)
    from collodrift.concordance.lines import format_lines

    emit_table(table, out, lambda rows: format_lines(rows, shutil.get_terminal_size().columns))


COMMANDS = (concordance,)
