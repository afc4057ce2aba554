"""Summarize a run for the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from collodrift._arrays import make_slices
from collodrift.counting.relations import parse_relation
from collodrift.io.terminal import escape_controls, format_count, format_rows, wrap_line

BAR_CHARACTERS = "▁▂▃▄▅▆▇█"
MAX_BAR_COUNT = 16
MAX_TABULATED_PERIODS = 10
FAMILY_COUNT = 4
CHANGE_COUNT = 12
LOST_TYPES = ("both_lost", "base_lost", "collocate_lost", "combination_lost")


def summarize_run(run: Mapping[str, Any], changes: pl.DataFrame, shifts: pl.DataFrame) -> str:
    """Describe the corpus, the number of findings beside that under permuted dates, and the main findings."""
    periods = [period["period"] for period in run["periods"]]
    paragraphs = ["\n".join([*run["corpus"], wrap_line(run["witnesses"])])]
    if len(periods) <= MAX_TABULATED_PERIODS:
        rows = [
            [name, *(period[name] for period in run["periods"])] for name in ("period", "texts", "witnesses", "words")
        ]
        paragraphs.append(format_rows(rows, "  "))
    for relation, totals in run["relations"].items():
        paragraphs.append(_describe_relation(relation, totals, changes, is_paper=run["settings"]["preset"] == "paper"))
    if len(families := shifts.filter(kind="collocate").head(FAMILY_COUNT)):
        rows = [
            [f"{old} → {new}", format_count(size, "base"), textwrap.shorten(bases, 60, placeholder=" …")]
            for old, new, size, bases in families.select("collocate", "new_collocate", "size", "bases").rows()
        ]
        paragraphs.append("Families of change, with their bases in the order of switching\n" + format_rows(rows, "  "))
    if len(changes):
        leading_changes = changes.head(CHANGE_COUNT)
        supported = leading_changes.filter(pl.col("evidence") != "insufficient")
        title = (
            "Best-supported changes" if len(supported) else "Largest differences, none of them supported by evidence"
        )
        rows = [
            _describe_change(row, periods)
            for row in (supported if len(supported) else leading_changes).iter_rows(named=True)
        ]
        paragraphs.append(
            f"{title}\n" + format_rows([["", "type", "evidence", "from", "rate", "replacement (score)"], *rows], "  ")
        )
    paragraphs += [wrap_line(warning, "") for warning in run["warnings"]]
    return escape_controls("\n\n".join(paragraphs))


def _describe_relation(relation: str, totals: Mapping[str, Any], changes: pl.DataFrame, *, is_paper: bool) -> str:
    changes = changes.select("relation", "type", "evidence", "category").filter(relation=relation)
    strong_changes = changes.filter(evidence="strong")
    types = (changes if is_paper else strong_changes.filter(category="collocation"))["type"].replace(
        dict.fromkeys(LOST_TYPES, "lost")
    )
    type_counts = types.value_counts().sort("count", "type", descending=[True, False])
    collocation_count = len(strong_changes.filter(category="collocation"))
    lines = [
        f"{relation}: {format_count(totals['candidates'], 'candidate')}; strong evidence of change for "
        f"{totals['strong']:,} ({collocation_count:,} of them collocations), weak for {totals['weak']:,}"
    ]
    if len(type_counts):
        title = "By the rule of the 2019 paper" if is_paper else "Strong collocations"
        lines.append(f"  {title}: {', '.join(f'{count:,} {name}' for name, count in type_counts.rows())}")
    category_counts = (
        strong_changes.filter(pl.col("category") != "collocation")["category"].value_counts().sort("category")
    )
    if len(category_counts):
        lines.append(f"  Other strong rows: {', '.join(f'{count:,} {name}' for name, count in category_counts.rows())}")
    check_counts = totals["strong_with_shuffled_dates"]
    lines.append(
        f"  With the dates shuffled {len(check_counts)} times: {sum(check_counts) / len(check_counts):.1f} strong rows "
        f"on average, at most {max(check_counts)}. That check cannot see a drift of genre or of the parser's quality."
    )
    return "\n".join(map(wrap_line, lines))


def _describe_change(row: Mapping[str, Any], periods: Sequence[str]) -> list[Any]:
    words = (
        [row["base"], row["collocate"]]
        if parse_relation(row["relation"]).is_base_head
        else [row["collocate"], row["base"]]
    )
    bars = _draw_bars([row[f"per_million_{period}"] for period in periods])
    has_replacement = row["replacement"] not in (None, "none")
    replacement = f"→ {row['replacement']} ({row['replacement_score']:.2f})" if has_replacement else None
    return [" ".join(words), row["type"], row["evidence"], row["change_period"], bars, replacement]


def _draw_bars(rates: Sequence[float]) -> str:
    means = [
        sum(rates[group]) / len(rates[group]) for group in make_slices(len(rates), -(-len(rates) // MAX_BAR_COUNT))
    ]
    return "".join(
        BAR_CHARACTERS[round(mean / max(means) * (len(BAR_CHARACTERS) - 1))] if mean else "·" for mean in means
    )
