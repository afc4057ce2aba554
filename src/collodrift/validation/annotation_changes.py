"""Detect changes of annotation, which would otherwise pass for changes of the language."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from collodrift._arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    factorize,
    factorize_ids,
    find_indices,
    find_run_starts,
    join_sorted,
    safe_divide,
)
from collodrift._matrix import SparseCountMatrix
from collodrift._options import format_option
from collodrift.corpus.schemes import WILDCARD, list_ud_labels
from collodrift.corpus.tagsets import normalize_tag, translate_tag
from collodrift.counting.data import CountData
from collodrift.counting.forms import FormCounts
from collodrift.counting.observations import NamedCounts
from collodrift.counting.relations import parse_relation
from collodrift.counting.vocabulary import Vocabulary
from collodrift.sampling.units import MAX_STAGE_COUNT, assign_stages

# A text or a period lacks a tag or label if it has under MAX_ABSENT_SHARE of at least MIN_EXPECTED occurrences.
MIN_EXPECTED = 30
MAX_ABSENT_SHARE = 0.03
MIN_NAME_RATE = 0.01  # of the words, for a tag or label that every text must have
MIN_PAIR_SHARE = 0.15  # of the number of pairs that a period's size predicts
# Two periods have different lemmatizers if so many of their shared forms, of so many lemmas, get other lemmas.
MAX_DISAGREEMENT = 0.2
MIN_DISAGREEING_LEMMAS = 30
# One word is lemmatized differently if one side gives this share of its forms, and so many tokens, to other lemmas.
MIN_DIVERTED_SHARE = 0.5
MIN_DIVERTED_COUNT = 3
HOMOGRAPH_PATTERN = r"^(.*\p{L})[#_-]?[0-9¹²³]$"


class MissingName(NamedTuple):
    """A tag or label that a relation depends on, and the documents that lack it."""

    description: str
    is_lacking: BoolArray


def find_missing_names(counts: CountData) -> Iterator[MissingName]:
    """Yield each relation's main tags and labels that some texts or periods lack, although the others have them."""
    tags = counts.details.tags
    labels = counts.details.labels
    # What each written tag or label may stand for, as it is or in UD.
    tag_meanings = [{normalize_tag(tag), translate_tag(tag)} for tag in tags.names]
    label_meanings = [{name.partition(":")[0] for name in list_ud_labels(label)} for label in labels.names]

    def find_columns(meanings: list[set[str]], names: Iterable[str]) -> BoolArray:
        return np.array([not meaning.isdisjoint(names) for meaning in meanings], bool)

    requirements: dict[str, tuple[NamedCounts, BoolArray]] = {}
    for relation in map(parse_relation, counts.relations):
        # A minor tag, such as AUX, cannot replace the main one.
        for names in (relation.head_tags, relation.dependent_tags):
            totals = {
                name: tags.by_document.column_sums[find_columns(tag_meanings, [name])].sum() for name in sorted(names)
            }
            if WILDCARD not in names and any(totals.values()):
                main_tag = max(totals, key=totals.__getitem__)
                requirements[f"the tag {main_tag}"] = tags, find_columns(tag_meanings, [main_tag])
        # Labels are alternatives, as obl and nmod are.
        main_labels = sorted(name for name in relation.labels if ":" not in name)
        is_required = find_columns(label_meanings, main_labels)
        if WILDCARD not in main_labels and is_required.any():
            requirements[f"the label {' or '.join(main_labels)}"] = labels, is_required
    for description, (named_counts, is_required) in requirements.items():
        observed = named_counts.by_document.map_columns(is_required - 1, 1).row_sums
        is_lacking = _is_absent(observed, counts.word_counts)
        period = counts.timeline.period_index
        is_lacking |= _is_absent(np.bincount(period, observed), np.bincount(period, counts.word_counts))[period]
        if is_lacking.any():
            yield MissingName(description, is_lacking)


def _is_absent(observed: Array, word_counts: Array) -> BoolArray:
    rate = observed.sum() / max(word_counts[observed > 0].sum(), 1)
    expected = rate * word_counts
    return (rate >= MIN_NAME_RATE) & (expected >= MIN_EXPECTED) & (observed < MAX_ABSENT_SHARE * expected)


def describe_missing_pairs(counts: CountData) -> Iterator[str]:
    """Yield a message for each relation of which some period has no pairs, or far too few for its size."""
    period = counts.timeline.period_index
    word_counts = np.bincount(period, counts.word_counts)
    for relation in counts.relations:
        observed = np.bincount(period, counts.get_pairs(relation).by_document.row_sums)
        if not observed.any():
            continue
        expected = word_counts * np.quantile((observed / word_counts)[observed > 0], 0.75)
        is_empty = (observed == 0) & (expected >= (1 if len(word_counts) <= MAX_STAGE_COUNT else MIN_EXPECTED / 3))
        is_sparse = (observed < MIN_PAIR_SHARE * expected) & (expected >= 10 * MIN_EXPECTED)
        for index in np.flatnonzero(is_empty | is_sparse)[:1].tolist():
            amount = f"only {observed[index]:,.0f}" if observed[index] else "no"
            yield (
                f"the period {counts.periods[index]} has {amount} {relation} pairs in {word_counts[index]:,.0f} words, "
                f"where about {expected[index]:,.0f} are expected; parse it like the others, "
                f"or omit it with {format_option('where', f'period!={counts.periods[index]}')}"
            )


@dataclass(frozen=True, eq=False)
class LemmaAssignments:
    """How often each word form in one role of a relation gets each lemma, by period.

    Lemmas that differ only by a homograph digit also share a pseudo-form.
    """

    lemma: IntArray  # by row, sorted
    form_index: IntArray  # by row: an index into `form_totals`
    is_pseudo_form: BoolArray
    by_period: SparseCountMatrix  # rows × periods
    form_totals: SparseCountMatrix  # forms × periods

    @classmethod
    def from_forms(cls, forms: FormCounts, vocabulary: Vocabulary) -> Self:
        lemma, form, by_period = forms
        if groups := find_homograph_groups(vocabulary, lemma[find_run_starts(lemma)]):
            stems = np.full(len(vocabulary), -1)
            for group in groups:
                stems[group] = group[0]
            rows = np.flatnonzero(stems[lemma] >= 0)
            form = np.append(form, len(vocabulary) + stems[lemma[rows]])
            source_rows = np.append(np.arange(len(lemma)), rows)
            first_rows, row_index = factorize(lemma[source_rows], form + 1)
            lemma = lemma[source_rows[first_rows]]
            form = form[first_rows]
            cell_rows, cells = by_period.find_cells(source_rows)
            shape = len(lemma), by_period.column_count
            by_period = SparseCountMatrix.from_cells(
                row_index[cell_rows], by_period.columns[cells], by_period.counts[cells], shape
            )
        distinct_forms, form_index = factorize_ids(form + 1)
        form_totals = by_period.sum_rows(form_index, len(distinct_forms))
        return cls(lemma, form_index, form >= len(vocabulary), by_period, form_totals)

    def is_inconsistent(self, lemmas: Array, start: Array, cut: Array, stop: Array) -> BoolArray:
        """Return whether each lemma's forms mostly get other lemmas on one side of a cut, in [start, stop)."""
        first_queries, query_index = factorize(lemmas, start, cut, stop)
        query, rows = join_sorted(self.lemma, np.where(self._has_shared_forms(lemmas), lemmas, -1)[first_queries])
        spans = [
            (start[first_queries][query], cut[first_queries][query]),
            (cut[first_queries][query], stop[first_queries][query]),
        ]
        assigned = [self.by_period.sum_range(rows, *span) for span in spans]
        totals = [self.form_totals.sum_range(self.form_index[rows], *span) for span in spans]
        is_inconsistent = np.zeros(len(first_queries), bool)
        for side in (0, 1):
            expected = totals[side] * safe_divide(assigned[1 - side], totals[1 - side])
            for is_counted in (~self.is_pseudo_form[rows], self.is_pseudo_form[rows]):
                expected_count = np.bincount(query, expected * is_counted, len(first_queries))
                assigned_count = np.bincount(query, assigned[side] * is_counted, len(first_queries))
                diverted_count = expected_count - assigned_count
                is_inconsistent |= diverted_count >= np.maximum(MIN_DIVERTED_COUNT, MIN_DIVERTED_SHARE * expected_count)
        return is_inconsistent[query_index]

    def _has_shared_forms(self, lemmas: Array) -> BoolArray:
        """Return whether other lemmas have at least MIN_DIVERTED_COUNT tokens of each lemma's forms."""
        other_counts = self.form_totals.row_sums[self.form_index] - self.by_period.row_sums
        return np.bincount(self.lemma, other_counts, lemmas.max(initial=0) + 1)[lemmas] >= MIN_DIVERTED_COUNT

    def measure_disagreement(self, first: tuple[int, int], second: tuple[int, int]) -> tuple[float, int]:
        """Return the share of two spans' common forms whose lemmas differ, by tokens, and the number of such lemmas."""
        rows = np.flatnonzero(~self.is_pseudo_form)
        shares: list[FloatArray] = []
        totals = []
        for span in (first, second):
            totals.append(self.form_totals.sum_range(self.form_index[rows], *span))
            shares.append(safe_divide(self.by_period.sum_range(rows, *span), totals[-1]))
        weights = np.minimum(*totals)
        differences = np.abs(shares[0] - shares[1])
        disagreement = safe_divide((weights * differences).sum(), (weights * (shares[0] + shares[1])).sum())
        return float(disagreement), len(np.unique(self.lemma[rows][(weights > 0) & (differences > 0.5)]))


def find_homograph_groups(vocabulary: Vocabulary, lemmas: Array) -> list[list[int]]:
    """Return each of these sorted lemmas that also occurs with a homograph digit, followed by those variants."""
    stems = vocabulary.get_words(lemmas).str.extract(HOMOGRAPH_PATTERN)
    variants = lemmas[stems.is_not_null().to_numpy()]
    stem_ids = vocabulary.find_ids(stems.drop_nulls())
    is_used = find_indices(lemmas, stem_ids) >= 0
    groups = defaultdict(list)
    for stem, variant in zip(stem_ids[is_used].tolist(), variants[is_used].tolist(), strict=True):
        groups[stem].append(variant)
    return [[stem, *variant_ids] for stem, variant_ids in groups.items()]


def describe_lemmatizer_change(
    counts: CountData, relation: str, role: str, assignments: LemmaAssignments
) -> str | None:
    """Return a message if two consecutive stages give different lemmas to many of the same forms."""
    stages = assign_stages(np.bincount(counts.timeline.period_index, counts.word_counts))
    edges = [0, *(np.flatnonzero(np.diff(stages)) + 1).tolist(), len(stages)]
    for start, cut, stop in zip(edges, edges[1:], edges[2:], strict=False):
        disagreement, lemma_count = assignments.measure_disagreement((start, cut), (cut, stop))
        if disagreement > MAX_DISAGREEMENT and lemma_count >= MIN_DISAGREEING_LEMMAS:
            return (
                f"the lemmatization changes at the period {counts.periods[cut]}: {disagreement:.0%} of the {relation} "
                f"{role} forms that it shares with {counts.periods[cut - 1]} have other lemmas there; lemmatize all "
                f"periods alike, or unify the lemmas with {format_option('lemma_map')}"
            )
    return None
