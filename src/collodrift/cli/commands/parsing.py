"""Commands that prepare a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import collodrift
from collodrift.cli.options import PATH, make_command
from collodrift.cli.output import print_message
from collodrift.config import TableConfig, ThreadConfig
from collodrift.io.terminal import format_count, wrap_line
from collodrift.normalization.config import NormalizationConfig
from collodrift.parsing.config import InputConfig, ParsingConfig

if TYPE_CHECKING:
    import polars as pl

texts_argument = click.argument("texts", nargs=-1, required=True, type=PATH)


@make_command(
    InputConfig,
    ParsingConfig,
    NormalizationConfig,
    TableConfig,
    example="parse texts/ --model es_core_news_md --out corpus",
)
@texts_argument
@click.option("--model", required=True, metavar="NAME", help="An installed spaCy model, or its directory.")
@click.option("--out", "-o", type=PATH, metavar="DIR", required=True, help="The directory of the corpus.")
def parse(texts: tuple[str, ...], model: str, out: str, **options: Any) -> None:
    """Turn texts into a dated corpus, with spaCy.

    TEXTS are files or directories: plain text, vertical text, TEI, or CoNLL-U without heads. Tokenized texts keep their
    tokens and lemmas. Historical spelling is normalized for the parser. A second run resumes an interrupted one.
    """
    files = collodrift.parse(texts, model, out, **options)
    parsed = files.filter(status="parsed")
    print_message(f"Parsed {len(parsed):,} of {len(files):,} files, {parsed['words'].sum():,} words, into {out}")
    if len(parsed) < len(files):
        print_message("The others were up to date.")
    if parsed["normalized"].sum():
        _print_changes(parsed, out)
        print_message("The corpus keeps the original forms. --keep-spelling parses them as they are.")
    elif len(parsed.filter(spelling="modern")):
        print_message("The spelling is modern, and was left as it is.")
    if len(parsed.filter(spelling="given")):
        print_message(
            f"Used the modern spellings given in {format_count(len(parsed.filter(spelling='given')), 'file')}."
        )
    if len(parsed.filter(spelling="original")) and not options.get("keep_spelling"):
        print_message(
            "The spelling was not normalized: no modern word list is built in for the language. See --word-list."
        )
    undated = files.filter(files["year"].is_null())
    if len(undated):
        print_message(
            f"{len(undated):,} have no year, first {undated['file'][0]}. Use subdirectories as periods, or --metadata."
        )


@make_command(
    InputConfig, NormalizationConfig, TableConfig, ThreadConfig, example="normalize texts/ --language es --out modern"
)
@texts_argument
@click.option("--language", required=True, metavar="CODE", help="The ISO 639 code of the language, such as es.")
@click.option("--out", "-o", type=PATH, metavar="DIR", required=True, help="The directory of the normalized texts.")
def normalize(texts: tuple[str, ...], out: str, **options: Any) -> None:
    """Rewrite historical spelling as modern spelling.

    TEXTS are files or directories, as for `parse`. The spelling habits are learnt from the texts themselves, and the
    decision for each word goes to spelling.tsv, to be corrected and given back as --spelling-table.
    """
    files = collodrift.normalize_texts(texts, out, **options)
    print_message(f"Wrote {format_count(len(files), 'file')} to {out}")
    if files["normalized"].sum():
        _print_changes(files, out)
    else:
        print_message("The spelling is modern, and was left as it is.")


def _print_changes(files: "pl.DataFrame", out: str) -> None:
    from collodrift.parsing.outputs import DECISIONS_NAME

    word_count = format_count(int(files["normalized"].sum()), "word")
    file_count = format_count(int((files["normalized"] > 0).sum()), "file")
    print_message(
        wrap_line(
            f"Normalized the spelling of {word_count} in {file_count}. The decisions are in "
            f"{Path(out, DECISIONS_NAME)}; give a corrected copy as --spelling-table."
        )
    )


COMMANDS = (parse, normalize)
