"""Account for damaged input: count what was skipped, or raise the error that comes first in the corpus."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array
from collodrift._options import format_option
from collodrift._scan import MAX_LINE_BYTES, MAX_SENTENCE_BYTES, MAX_WORDS_PER_SENTENCE
from collodrift.config import ReadConfig
from collodrift.corpus.formats import find_source_lines
from collodrift.corpus.sources import Source
from collodrift.exceptions import CorpusError
from collodrift.io.streams import convert_read_errors

# For each kind, its description and its consequence. The scanner counts the first five, in this order.
DAMAGE_KINDS = {
    "short_line": ("a line with too few columns (are some tabs spaces?)", "sentences left out"),
    "misnumbered": ("word numbers out of order", "sentences left out"),
    "bad_head": ("a head that is missing, out of range or the word itself", "arcs left out"),
    "no_blank_line": ("no blank line after a sentence", "sentences ended where the numbering starts again"),
    "no_lemma": ("a word without a lemma", "pairs left out"),
    "line_break": ("a line break inside a token (remove the white-space tokens)", "sentences left out"),
    "no_text": ("a file without words", "files skipped"),
    "no_arcs": ("a text without any dependency arc", "texts that tracking leaves out"),
}
SCANNED_KINDS = list(DAMAGE_KINDS)[:5]
NOT_UTF8_FAULT = 1
FAULT_MESSAGES = {
    NOT_UTF8_FAULT: "not UTF-8",
    2: f"a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB; expected CoNLL-U, with a word on each line",
    3: f"a sentence longer than the limit of {MAX_WORDS_PER_SENTENCE:,} words",
    4: f"no sentence ends within the limit of {MAX_SENTENCE_BYTES >> 20} MiB from here",
}
# A file that exceeds both limits is probably in another format.
MAX_DROPPED_SHARE = 0.05
MAX_DROPPED_COUNT = 10
DROPPING_KINDS = ("short_line", "misnumbered", "line_break")
# The ten columns of a word whose form or lemma spans several lines, as spaCy's white-space tokens do.
BROKEN_WORD_PATTERN = re.compile(rb"\d+\t(?=[^\t]*(?:\t[^\t]*)?\n)[^\t]*\t[^\t]*(?:\t[^\t\n]*){7}\n")
MAX_BROKEN_WORD_LINES = 50

# Mirrors the scanner's ReadReport: the totals of a contiguous part of a source.
REPORT_DTYPE = np.dtype(
    [
        *((name, np.int64) for name in ("source_index", "offset", "line_count", "sentence_count", "dropped_count")),
        ("fault", np.int64),
        ("fault_line", np.int64),
        ("checksum", np.uint64),
        ("damage_counts", np.int64, len(SCANNED_KINDS)),
        ("damage_lines", np.int64, len(SCANNED_KINDS)),
    ]
)


class Damage(NamedTuple):
    """The number of occurrences of one kind of damage, and the location of the first."""

    kind: str
    occurrence_count: int
    path: str
    line: int

    @property
    def description(self) -> str:
        return DAMAGE_KINDS[self.kind][0]

    @property
    def file(self) -> str:
        return str(Source(self.path))

    def describe(self) -> str:
        """Describe the damage without its location."""
        return f"{self.description}; {DAMAGE_KINDS[self.kind][1]}: {self.occurrence_count:,}"

    def __str__(self) -> str:
        return f"{self.describe()}, first at {self.file}:{self.line}"


def sum_by_kind(damage: Sequence[Damage]) -> list[Damage]:
    """Return one entry for each kind, with its total count and its first location."""
    totals = []
    for kind in DAMAGE_KINDS:
        if entries := [entry for entry in damage if entry.kind == kind]:
            first_entry = min(entries, key=lambda entry: (entry.path, entry.line))
            totals.append(first_entry._replace(occurrence_count=sum(entry.occurrence_count for entry in entries)))
    return totals


def compute_checksums(source_count: int, reports: Array) -> list[int]:
    """Return the checksum of each source."""
    checksums = np.zeros(source_count, np.uint64)
    np.add.at(checksums, reports["source_index"], reports["checksum"])
    return checksums.tolist()


def collect_damage(
    sources: Sequence[Source], reports: Array, failures: Mapping[tuple[int, int], CorpusError], config: ReadConfig
) -> list[Damage]:
    """Return the damage by file and kind, or raise the first error. `failures` is by source index and offset."""
    reports = reports[np.lexsort((reports["offset"], reports["source_index"]))]
    source_indices = reports["source_index"]
    needs_inspection = np.bincount(source_indices, reports["sentence_count"], len(sources)) == 0
    needs_inspection[source_indices[(reports["fault"] > 0) | reports["damage_counts"].any(axis=1)]] = True
    first_failure = min(failures, default=(len(sources), 0))
    damage: list[Damage] = []
    for index in np.flatnonzero(needs_inspection[: first_failure[0] + 1]).tolist():
        source_reports = reports[np.searchsorted(source_indices, index) : np.searchsorted(source_indices, index + 1)]
        source_damage = _inspect_reports(sources[index], source_reports, config)
        if index == first_failure[0]:
            break
        damage += _check_sentence_counts(sources[index], source_reports, source_damage, config.strict, reports)
    if failures:
        raise failures[first_failure]
    return damage


def _inspect_reports(source: Source, reports: Array, config: ReadConfig) -> list[Damage]:
    damage: list[Damage] = []
    first_line = 1
    for report in reports:
        counts = zip(SCANNED_KINDS, report["damage_counts"].tolist(), report["damage_lines"].tolist(), strict=True)
        damage += [Damage(kind, count, source.path, first_line + line) for kind, count, line in counts if count]
        if config.strict and damage:
            first_entry = min(_refine_damage(source, damage, config), key=lambda entry: entry.line)
            raise CorpusError(f"{source}:{first_entry.line}: {first_entry.description}")
        if report["fault"]:
            message = FAULT_MESSAGES[int(report["fault"])]
            if report["fault"] == NOT_UTF8_FAULT:
                message += f"; give the file's encoding, as in {format_option('encoding', 'latin-1')}"
            line = first_line + int(report["fault_line"])
            raise CorpusError(f"{source}:{_find_source_lines(source, config, [line]).get(line, line)}: {message}")
        first_line += int(report["line_count"])
    return _refine_damage(source, sum_by_kind(damage), config)


def _refine_damage(source: Source, damage: list[Damage], config: ReadConfig) -> list[Damage]:
    """Translate the line numbers of a converted file, and recognize short lines that are parts of one word."""
    if source_lines := _find_source_lines(source, config, [entry.line for entry in damage]):
        return [entry._replace(line=source_lines.get(entry.line, entry.line)) for entry in damage]
    return [
        entry._replace(kind="line_break")
        if entry.kind == "short_line" and _starts_broken_word(source, entry.line, config)
        else entry
        for entry in damage
    ]


def _find_source_lines(source: Source, config: ReadConfig, line_numbers: Sequence[int]) -> dict[int, int]:
    with convert_read_errors(source, CorpusError):
        return find_source_lines(source, config, line_numbers)


def _starts_broken_word(source: Source, line_number: int, config: ReadConfig) -> bool:
    if source.is_stream:
        return False
    with convert_read_errors(source, CorpusError), source.open(config.encoding) as stream:
        lines = islice(iter(lambda: stream.readline(MAX_LINE_BYTES + 2), b""), line_number - 1, None)
        return bool(BROKEN_WORD_PATTERN.match(b"".join(islice(lines, MAX_BROKEN_WORD_LINES)) + b"\n"))


def _compute_dropped_share(reports: Array) -> float:
    dropped_count = int(reports["dropped_count"].sum())
    return dropped_count / max(dropped_count + int(reports["sentence_count"].sum()), 1)


def _check_sentence_counts(
    source: Source, reports: Array, damage: list[Damage], strict: bool, corpus_reports: Array
) -> list[Damage]:
    sentence_count = int(reports["sentence_count"].sum())
    dropped_count = int(reports["dropped_count"].sum())
    total_count = sentence_count + dropped_count
    is_mostly_damaged = dropped_count > max(MAX_DROPPED_SHARE * total_count, MAX_DROPPED_COUNT)
    if causes := [entry for entry in damage if entry.kind in DROPPING_KINDS]:
        cause = min(causes, key=lambda entry: entry.line)
        message = f"{source}:{cause.line}: {cause.description}"
        if cause.kind == "line_break":  # its writer does this throughout, so the rest of the corpus decides
            if _compute_dropped_share(corpus_reports) > MAX_DROPPED_SHARE:
                raise CorpusError(f"{message}; over {MAX_DROPPED_SHARE:.0%} of the corpus's sentences are damaged")
        elif is_mostly_damaged or (not sentence_count and _compute_dropped_share(corpus_reports) == 1):
            raise CorpusError(
                f"{message}; {dropped_count:,} of the file's {total_count:,} sentences are damaged, so it probably "
                f"has other columns (see {format_option('columns')})"
            )
    if total_count:
        return damage
    if strict:
        raise CorpusError(f"{source}: {DAMAGE_KINDS['no_text'][0]}")
    return [Damage("no_text", 1, source.path, 1)]
