"""Describe what a scan read."""

from collodrift._options import format_option
from collodrift.corpus.damage import sum_by_kind
from collodrift.corpus.periods import Periods
from collodrift.corpus.years import NAME_ORIGIN
from collodrift.counting.data import CountData
from collodrift.counting.relations import REPAIRED_RELATION
from collodrift.counting.repair import count_repairs
from collodrift.io.terminal import format_count, format_list


def summarize_counts(counts: CountData) -> list[str]:
    """Return lines on the size of the corpus, the origin of its periods, and what was left out."""
    token_counts = ", ".join(f"{counts.get_pairs(name).frequency.sum():,} {name}" for name in counts.relations)
    return [
        f"{describe_size(counts)}, {token_counts} pairs",
        *describe_periods(counts.timeline),
        *describe_repairs(counts),
        *(f"Damage: {entry}" for entry in sum_by_kind(counts.corpus.damage)),
        *describe_omissions(counts),
    ]


def describe_size(counts: CountData) -> str:
    return f"{format_count(len(counts.corpus.documents), 'text')}, {counts.word_counts.sum():,} words"


def describe_repairs(counts: CountData) -> list[str]:
    if repair_count := count_repairs(counts.observations):
        return [
            f"Repaired {format_count(repair_count, f'{REPAIRED_RELATION} pair')} parsed as cop, aux or compound; "
            f"{format_option('no_arc_repair', True)} omits them"
        ]
    return []


def describe_periods(periods: Periods) -> list[str]:
    if len(periods) == 1:
        return [f"1 period ({periods.origin})"]
    lines = [f"{len(periods)} periods, {periods.names[0]} to {periods.names[-1]}, from {periods.origin}"]
    numbers = sorted({year for year in periods.years if year is not None and 0 < year < 1000})
    if periods.origin == NAME_ORIGIN and numbers:
        lines.append(f"Note: file names start with {format_list(numbers)}, which may be serial numbers and not years")
    return lines


def describe_omissions(counts: CountData) -> list[str]:
    lines = [f"Note: {note}" for note in counts.corpus.notes]
    if skipped_files := counts.corpus.skipped_files:
        lines.append(f"Skipped {format_count(len(skipped_files), 'other file')}, first {skipped_files[0]}")
    return lines
