"""Assign documents to periods, and order the periods in time."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from collodrift._arrays import Int32Array
from collodrift._options import format_option
from collodrift.config import GroupingConfig
from collodrift.corpus.dates import rank_period_name
from collodrift.corpus.documents import Corpus
from collodrift.corpus.years import NAME_ORIGIN, Dating, assign_years, describe_date_sources, require_years
from collodrift.exceptions import PeriodError
from collodrift.io.archives import ARCHIVE_SUFFIX_PATTERN

PERIOD_WIDTHS = (100, 50, 20, 10, 5, 2, 1)
SPLIT_NAMES = frozenset({"train", "training", "dev", "devel", "development", "valid", "validation", "test"})
# Named periods agree with the dates if this share of the pairs of texts from different periods is in the right order.
MIN_CONCORDANCE = 0.75
DIRECTORY_ORIGIN = "subfolders"
Labels = Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods of a corpus."""

    names: Sequence[str]  # earliest first if `is_ordered`
    period_index: Int32Array  # by document
    years: Sequence[int | None]  # by document
    origin: str
    is_ordered: bool = True
    width: int | None = None  # in years, if the periods are equal spans

    def __len__(self) -> int:
        return len(self.names)


def check_trackable(corpus: Corpus, periods: Periods) -> None:
    """Raise `PeriodError` unless there are at least two periods, in a known order."""
    if len(periods) < 2:
        raise PeriodError(
            f"tracking needs two periods, and there is one ({periods.origin}); {describe_date_sources(corpus)}"
        )
    if not periods.is_ordered:
        option = format_option("period_order", ",".join(periods.names[:12]))
        raise PeriodError(f"the order of the periods is unclear; give it, earliest first, as in {option}")


def make_single_period(years: Sequence[int | None], origin: str) -> Periods:
    return Periods(["all"], np.zeros(len(years), np.int32), years, origin)


def assign_periods(corpus: Corpus, config: GroupingConfig) -> Periods:
    """Take the periods from the first of these that has them: metadata, subdirectories, comments, file names."""
    documents = corpus.documents
    dating = assign_years(corpus)
    if config.pool:
        return make_single_period(dating.years, "pooled")
    if config.period_width or config.period_breaks:
        return _group_by_year(corpus, dating, config)
    period_fields = [document.get_field("period") for document in documents]
    if any("period" in document.table_fields for document in documents):
        return _group_by_label(corpus, period_fields, dating, "the metadata's periods", config)
    if dating.has_table_dates:
        return _group_by_year(corpus, dating, config)
    if directories := _find_period_directories(corpus, dating, config):
        return _group_by_label(corpus, directories, dating, DIRECTORY_ORIGIN, config)
    if any(period_fields):
        return _group_by_label(corpus, period_fields, dating, "period comments", config)
    stems = [corpus.source_stems[document.source_index] for document in documents]
    has_date_fields = dating.origin != NAME_ORIGIN or any(document.name_fields for document in documents)
    if not has_date_fields and _are_period_names(stems, config) and not all(map(_is_single_date, stems)):
        return _group_by_label(corpus, stems, dating, "file names", config)
    if any(dating.texts):
        return _group_by_year(corpus, dating, config)
    return make_single_period(dating.years, "the texts have no dates")


def _is_single_date(name: str) -> bool:
    return bool(re.fullmatch(r"-?\d{3,8}([-_.]\d\d?){0,2}|-\d\d|\d+ ?(?i:bce?|ad|ce)", name))


def _are_period_names(labels: Labels, config: GroupingConfig) -> bool:
    names = {label for label in labels if label is not None}
    return not names.isdisjoint(config.period_order) or all(map(rank_period_name, names))


def _find_period_directories(corpus: Corpus, dating: Dating, config: GroupingConfig) -> Labels | None:
    """Return each document's directory at the level that denotes periods, if there is one."""
    parents = [name.rpartition("/")[0] for name in corpus.source_names]
    directories = {
        parent: ARCHIVE_SUFFIX_PATTERN.sub("", f"{parent}/").split("/")[:-1] for parent in set(parents) if parent
    }
    levels: list[Labels] = []
    for depth in range(max(map(len, directories.values()), default=0)):
        names = {parent: parts[depth] for parent, parts in directories.items() if depth < len(parts)}
        if not {name.lower() for name in names.values() if name} <= SPLIT_NAMES:
            levels.append([names.get(parents[document.source_index]) for document in corpus.documents])
    for labels in levels:
        if _are_period_names(labels, config) and not _are_volume_numbers(labels, dating, config):
            return labels
    # Directories of authors or genres overlap in time, and the dates are then more informative.
    if levels and (None in dating.years or _order_by_dates(levels[0], dating.years, min_concordance=1)):
        return levels[0]
    return None


def _are_volume_numbers(labels: Labels, dating: Dating, config: GroupingConfig) -> bool:
    """Return whether directories such as 1/ and 2/ number something other than the centuries of their texts."""
    names = {label for label in labels if label is not None}
    if config.period_order or None in dating.years or not all(name.isdigit() and len(name) <= 3 for name in names):
        return False
    if dating.origin == NAME_ORIGIN and any(0 < (year or 0) < 1000 for year in dating.years):
        return False  # these may be serial numbers
    in_century = [
        label and year and int(label) == year // 100 + 1 for label, year in zip(labels, dating.years, strict=True)
    ]
    is_plausible = 20 * sum(map(bool, in_century)) >= len(labels)
    return not is_plausible and _measure_concordance(sorted(names, key=int), labels, dating.years) < MIN_CONCORDANCE


def _group_by_year(corpus: Corpus, dating: Dating, config: GroupingConfig) -> Periods:
    years = require_years(corpus, dating)
    first_year = min(years)
    last_year = max(years)
    width = None
    if config.period_breaks:
        breaks = sorted({year for year in config.period_breaks if first_year < year <= last_year})
        edges = [first_year, *breaks, last_year + 1]
        spans = [(edges[index - 1], edges[index] - 1) for index in (bisect_right(edges, year) for year in years)]
    else:
        width = config.period_width or next((size for size in PERIOD_WIDTHS if last_year - first_year >= 2 * size), 1)
        spans = [(year - year % width, year - year % width + width - 1) for year in years]
    index_by_span = {span: index for index, span in enumerate(sorted(set(spans)))}
    names = [
        str(start) if start == end else f"{start}{'..' if start < 0 else '-'}{end}" for start, end in index_by_span
    ]
    period_index = np.array([index_by_span[span] for span in spans], np.int32)
    return Periods(names, period_index, years, dating.origin, width=width)


def _group_by_label(corpus: Corpus, labels: Labels, dating: Dating, origin: str, config: GroupingConfig) -> Periods:
    if None in labels:
        raise PeriodError(
            f"{corpus.format_location(corpus.documents[labels.index(None)])}: no period, though the other texts have "
            f"theirs from {origin}; give it one, or count without periods with {format_option('pool', True)}"
        )
    names = sorted(set(map(str, labels)))
    if config.period_order:
        if missing_names := [name for name in names if name not in config.period_order]:
            raise PeriodError(f"{format_option('period_order')} omits {', '.join(missing_names)}")
        order = sorted(names, key=config.period_order.index)
    else:
        order = _order_by_names_and_dates(names, labels, dating)
        if order and _measure_concordance(order, labels, _get_certain_years(dating)) < MIN_CONCORDANCE:
            origin += f", which contradict {dating.origin}"
    index_by_name: dict[str | None, int] = {name: index for index, name in enumerate(order or names)}
    period_index = np.array([index_by_name[label] for label in labels], np.int32)
    return Periods(order or names, period_index, dating.years, origin, is_ordered=bool(order))


def _get_certain_years(dating: Dating) -> list[int | None]:
    """A number that starts a file name may be a serial number, unless it is an explicit BC year."""
    return [year if dating.origin != NAME_ORIGIN or (year or 0) < 0 else None for year in dating.years]


def _order_by_names_and_dates(names: Sequence[str], labels: Labels, dating: Dating) -> list[str]:
    """Order periods by their names, unless the dates give another order: V/ precedes IV/ before the common era."""
    name_by_rank = {rank: name for name in names if (rank := rank_period_name(name))}
    if len(name_by_rank) < len(names) or len({scale for scale, _ in name_by_rank}) > 1:
        return _order_by_dates(labels, dating.years, min_concordance=1)
    name_order = [name_by_rank[rank] for rank in sorted(name_by_rank)]
    years = _get_certain_years(dating)
    if _measure_concordance(name_order, labels, years) >= MIN_CONCORDANCE:
        return name_order
    return _order_by_dates(labels, years, min_concordance=0.9) or name_order


def _order_by_dates(labels: Labels, years: Sequence[int | None], min_concordance: float) -> list[str]:
    """Order the labels by their median year. Returns [] if one has no year or if they overlap too much."""
    years_by_label: dict[str | None, list[int]] = {label: [] for label in labels}
    for label, year in zip(labels, years, strict=True):
        if year is not None:
            years_by_label[label].append(year)
    if None in years_by_label or not all(years_by_label.values()):
        return []
    order = sorted(map(str, years_by_label), key=lambda label: (np.median(years_by_label[label]), label))
    return order if _measure_concordance(order, labels, years, tie_credit=0) >= min_concordance else []


def _measure_concordance(
    order: Sequence[str], labels: Labels, years: Sequence[int | None], tie_credit: float = 1
) -> float:
    """Return the share of the pairs of dated documents from different periods whose years are in `order`."""
    years_by_label: dict[str | None, list[int]] = {label: [] for label in order}
    for label, year in zip(labels, years, strict=True):
        if year is not None and label is not None:
            years_by_label[label].append(year)
    earlier_years = np.empty(0, np.int64)
    concordant_count = pair_count = 0.0
    for period_years in filter(None, years_by_label.values()):
        strictly_earlier = np.searchsorted(earlier_years, period_years).sum()
        tie_count = np.searchsorted(earlier_years, period_years, "right").sum() - strictly_earlier
        concordant_count += strictly_earlier + tie_credit * tie_count
        pair_count += len(earlier_years) * len(period_years)
        earlier_years = np.sort(np.append(earlier_years, period_years), kind="stable")
    return concordant_count / pair_count if pair_count else 1.0
