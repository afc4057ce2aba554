"""The commands that count and list pairs."""

from typing import Any, Literal

import click

import collodrift
from collodrift.association.config import ScoringConfig
from collodrift.cli.options import add_table_options, corpus_argument, make_command, measure_option
from collodrift.cli.output import check_outputs, emit_summary_and_table, emit_table, print_message, print_status
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, GroupingConfig, ListingConfig, ReadConfig


def load_and_summarize(
    corpus: tuple[str, ...],
    options: dict[str, Any],
    out: str | None,
    *,
    detailed: bool = False,
    all_relations: bool = False,
    may_be_shard: bool = False,
) -> tuple["collodrift.Counts", dict[str, Any]]:
    """Print what was read. Returns the counts, and the options that they have not applied yet."""
    from collodrift.counting.loader import load_counts, use_all_relations
    from collodrift.counting.summary import summarize_counts

    config = CorpusConfig.from_arguments(options)
    counts = load_counts(
        corpus,
        use_all_relations(corpus, config) if all_relations else config,
        detailed=detailed,
        may_be_shard=may_be_shard,
        pairs_only=not detailed,
    )
    print_status("\n".join(summarize_counts(counts)), out)
    applied_options = ReadConfig.get_options() | GroupingConfig.get_options()
    return counts, {name: value for name, value in options.items() if name not in applied_options}


@make_command(*CORPUS_CONFIGS, example="count corpus/ --relation noun-adjective --out pairs.tsv")
@corpus_argument
@add_table_options
@click.option(
    "--by",
    type=click.Choice(["period", "text", "member"]),
    default="period",
    help="A row for each pair in each period or text, or for each member of a word class in each period.",
)
def count(corpus: tuple[str, ...], out: str | None, by: Literal["period", "text", "member"], **options: Any) -> None:
    """Count dependency pairs.

    CORPUS is CoNLL-U files or directories of them, saved counts, or - for standard input. With --out NAME.counts, the
    counts are saved, and every command takes that file in place of the corpus. Several are merged.
    """
    from collodrift.counting.request import is_saved_counts

    if out and is_saved_counts(out):
        check_outputs(None, files=[out])
        load_and_summarize(corpus, options, out, detailed=True, may_be_shard=True)[0].save(out)
        print_message(f"Saved the counts to {out}")
    else:
        check_outputs(out)
        emit_table(load_and_summarize(corpus, options, out)[0].pairs(by), out)


@make_command(
    ListingConfig,
    ScoringConfig,
    *CORPUS_CONFIGS,
    example="rank corpus/ --measure log_dice --measure t_score --top 100 --out ranked.tsv",
)
@corpus_argument
@measure_option
@add_table_options
def rank(corpus: tuple[str, ...], measures: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Rank each period's pairs by association.

    There is a column for each measure, and the first decides the order. The default is log_likelihood.
    """
    from collodrift.association.scoring import select_measures

    check_outputs(out)
    select_measures(measures, options.get("combination"))
    counts, options = load_and_summarize(corpus, options, out)
    emit_table(collodrift.rank(counts, measures, **options), out)


@make_command(ListingConfig, ScoringConfig, *CORPUS_CONFIGS, example="profile corpus.counts miedo --top 5")
@corpus_argument
@click.argument("word")
@click.option("--compare", metavar="WORD", help="Compare the partners with those of this word, over all periods.")
@measure_option
@add_table_options
def profile(
    corpus: tuple[str, ...], word: str, compare: str | None, measures: tuple[str, ...], out: str | None, **options: Any
) -> None:
    """Show one word's partners in each relation and period.

    Without --relation, these are all the named relations, or those of the saved counts.
    """
    from collodrift.association.sketches import format_comparison, format_profile

    check_outputs(out)
    if compare and (measures or ScoringConfig.select_arguments(options)):
        raise click.UsageError("--compare always scores by log_likelihood; omit --measure and the scoring options")
    counts, options = load_and_summarize(corpus, options, out, all_relations=True)
    if compare:
        table = collodrift.compare_words(counts, word, compare, **options)
        emit_summary_and_table(format_comparison(table, word, compare), table, out)
    else:
        table = collodrift.profile(counts, word, measures, **options)
        emit_summary_and_table(format_profile(table, word), table, out)


@make_command(ListingConfig, *CORPUS_CONFIGS, example="diff corpus.counts 16 19 --top 20")
@corpus_argument
@click.argument("first")
@click.argument("second")
@add_table_options
def diff(corpus: tuple[str, ...], first: str, second: str, out: str | None, **options: Any) -> None:
    """Show what is typical of one part against another.

    FIRST and SECOND are periods, or conditions such as genre=letter or year=1500..1650. Tokens are the sample here, so
    one text's habit can lead the list: see the columns texts_first and texts_second, or use `track`.
    """
    check_outputs(out)
    counts, options = load_and_summarize(corpus, options, out)
    emit_table(collodrift.diff(counts, first, second, **options), out)


@make_command(*CORPUS_CONFIGS, example="examples corpus.counts miedo haber --limit 10")
@corpus_argument
@click.argument("base")
@click.argument("collocate")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Show N sentences, evenly spread in time.")
@add_table_options
def examples(corpus: tuple[str, ...], base: str, collocate: str, out: str | None, **options: Any) -> None:
    """Show a pair's sentences, with both words marked."""
    check_outputs(out)
    counts, options = load_and_summarize(corpus, options, out, detailed=True)
    emit_table(collodrift.examples(counts, base, collocate, **options), out)


COMMANDS = (count, rank, profile, diff, examples)
