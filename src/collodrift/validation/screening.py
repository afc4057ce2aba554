"""Decide which texts can be tracked, and refuse a corpus whose periods are not comparable."""

from typing import NamedTuple

import numpy as np

from collodrift._arrays import BoolArray, make_index_map
from collodrift._options import format_option
from collodrift.counting.counts import Counts
from collodrift.counting.selection import keep_period_width, map_documents
from collodrift.io.terminal import format_count, format_list
from collodrift.sampling.clustering import find_copies
from collodrift.validation.annotation_changes import describe_missing_pairs, find_missing_names

MAX_EXCLUDED_SHARE = 0.5  # of a period's words


class Screening(NamedTuple):
    counts: Counts  # without the excluded texts
    errors: list[str]  # why the periods cannot be compared
    notes: list[str]  # which texts were excluded; these contain no path


def screen_texts(counts: Counts) -> Screening:
    """Exclude texts without arcs, texts in another annotation scheme, and copies of texts of an earlier period."""
    period = counts.timeline.period_index
    errors = []
    exclusions: dict[str, BoolArray] = {}
    has_arcs = np.array([document.has_arcs for document in counts.corpus.documents])
    for description, is_lacking in find_missing_names(counts):
        is_lacking &= has_arcs
        lacking_share = np.bincount(period, counts.word_counts * is_lacking) / np.bincount(period, counts.word_counts)
        if names := [counts.periods[index] for index in np.flatnonzero(lacking_share >= MAX_EXCLUDED_SHARE).tolist()]:
            errors.append(
                f"the period {format_list(names)} follows another annotation scheme: it lacks {description}, which the "
                f"other periods have; convert it, or omit it with {format_option('where', f'period!={names[0]}')}"
            )
        exclusions[f"without {description}"] = is_lacking
    errors += describe_missing_pairs(counts)
    exclusions["without any dependency arc"] = ~has_arcs
    originals = find_copies(counts.details.lemmas)
    earliest_period = np.full(len(period), period.max())
    np.minimum.at(earliest_period, originals, period)
    exclusions["equal to a text of an earlier period"] = period > earliest_period[originals]

    notes = []
    keep_mask = np.ones(len(period), bool)
    for reason, is_excluded in exclusions.items():
        if indices := np.flatnonzero(is_excluded & keep_mask).tolist():
            document = counts.corpus.documents[indices[0]]
            name = document.id or counts.corpus.source_stems[document.source_index]
            notes.append(f"Left out {format_count(len(indices), 'text')} {reason}, first {name}")
            keep_mask &= ~is_excluded
    if errors or keep_mask.all():
        return Screening(counts, errors, [])
    if not keep_mask.any():
        return Screening(counts, ["no text has dependency arcs; parse the corpus first"], [])
    return Screening(keep_period_width(counts, map_documents(counts, make_index_map(keep_mask))), errors, notes)
