"""The frequencies of words and pairs by period. A reference corpus is one more column after the periods."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from collodrift._arrays import Array, FloatArray, Int32Array, IntArray, safe_divide
from collodrift._matrix import SparseCountMatrix
from collodrift._parallel import map_parallel, run_parallel
from collodrift.counting.annotation import TagClass
from collodrift.counting.combination import Part, combine_parts
from collodrift.counting.contexts import ContextCounts
from collodrift.counting.data import CountData
from collodrift.counting.forms import ROLES, FormCounts
from collodrift.counting.frames import ContingencyCells
from collodrift.counting.observations import Observations, PairCounts
from collodrift.counting.relations import Relation, parse_relation
from collodrift.counting.vocabulary import Vocabulary
from collodrift.embeddings.weighting import CONTEXT_SMOOTHING

Bound = Array | int  # a period index, or one for each item


@dataclass(frozen=True, eq=False)
class WordFrequencies:
    """The frequencies of all lemmas, in any relation."""

    observations: Observations  # of the corpus, followed by the reference corpus as one document
    period_index: Int32Array  # by document
    period_sizes: FloatArray  # in words, without the reference corpus
    corpus_ids: IntArray  # the id of each word in the corpus's own vocabulary, or -1
    by_period: SparseCountMatrix  # words × (periods + 1)
    by_class: IntArray  # words × tag classes
    contexts: ContextCounts

    @property
    def vocabulary(self) -> Vocabulary:
        return self.observations.vocabulary

    @property
    def period_count(self) -> int:
        return len(self.period_sizes)

    @cached_property
    def context_shares(self) -> FloatArray:
        """Each word's smoothed share of the content words."""
        smoothed = self.by_class[:, : TagClass.NAME].sum(axis=1) ** CONTEXT_SMOOTHING
        return smoothed / max(smoothed.sum(), 1)

    def count_words(self, start: Bound, stop: Bound) -> FloatArray:
        """Return the size of the periods `[start, stop)`."""
        return _sum_range(self.period_sizes, start, stop)

    def compute_rates(self, words: Array, start: Bound, stop: Bound) -> FloatArray:
        """Return the relative frequency of each word in the periods `[start, stop)`."""
        return safe_divide(self.by_period.sum_range(words, start, stop), self.count_words(start, stop))


@dataclass(frozen=True, eq=False)
class PairFrequencies:
    """The frequencies of one relation's pairs, and of their bases and collocates in that relation."""

    name: str
    relation: Relation
    words: WordFrequencies
    pairs: PairCounts
    by_period: SparseCountMatrix  # pairs × (periods + 1)
    base_by_period: SparseCountMatrix
    collocate_by_period: SparseCountMatrix
    totals: FloatArray  # by period
    frequency: IntArray  # in the corpus
    reference_frequency: IntArray
    text_count: IntArray
    first_period: Int32Array
    last_period: Int32Array  # in the corpus, unless only the reference corpus has the pair

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def period_count(self) -> int:
        return self.words.period_count

    @cached_property
    def base_counts(self) -> IntArray:
        """The number of pairs that each word is the collocate of."""
        return np.bincount(self.pairs.collocate_word, minlength=1)

    @cached_property
    def forms(self) -> dict[str, FormCounts]:
        """The word forms of each role, by period and in the reference corpus."""
        count_forms = partial(
            FormCounts.from_tokens, self.pairs, period_index=self.words.period_index, period_count=self.period_count + 1
        )
        return dict(zip(ROLES, map_parallel(count_forms, ROLES), strict=True))

    def compute_cells(self) -> ContingencyCells:
        """Return the contingency table of each pair in each period of the corpus."""
        period_rows = self.by_period.transpose()
        cells = ContingencyCells.from_matrix(self.pairs, period_rows)
        return ContingencyCells._make(column[: period_rows.row_starts[self.period_count]] for column in cells)

    def count_tokens(self, start: Bound, stop: Bound) -> FloatArray:
        """Return the number of the relation's tokens in the periods `[start, stop)`."""
        return _sum_range(self.totals, start, stop)

    def compute_rates(self, pairs: Array, start: Bound, stop: Bound) -> FloatArray:
        """Return each pair's share of the relation in the periods `[start, stop)`."""
        return safe_divide(self.by_period.sum_range(pairs, start, stop), self.count_tokens(start, stop))

    def count_base_tokens(self, pairs: Array, start: Bound, stop: Bound) -> FloatArray:
        """Return the frequency of each pair's base in the periods `[start, stop)`."""
        return self.base_by_period.sum_range(self.pairs.base[pairs], start, stop)

    def compute_shares(self, pairs: Array, start: Bound, stop: Bound) -> FloatArray:
        """Return each pair's share of its base in the periods `[start, stop)`."""
        return safe_divide(self.by_period.sum_range(pairs, start, stop), self.count_base_tokens(pairs, start, stop))


def compute_word_frequencies(counts: CountData, reference: CountData | None = None) -> WordFrequencies:
    """Sum the lemma counts of detailed `counts` by period and by tag class."""
    observations = counts.repaired_observations
    period_index = counts.timeline.period_index
    period_sizes = np.bincount(period_index, counts.word_counts)
    corpus_ids = np.arange(len(counts.vocabulary))
    if reference:
        document_count = len(period_index)
        parts = [
            Part.from_observations(observations, np.arange(document_count)),
            Part.from_observations(
                reference.repaired_observations, np.full(len(reference.word_counts), document_count)
            ),
        ]
        observations = combine_parts(parts, document_count + 1)
        period_index = np.append(period_index, np.int32(len(period_sizes)))
        corpus_ids = counts.vocabulary.find_ids(observations.vocabulary.words)
    assert observations.details
    lemmas = observations.details.lemmas
    word_map = np.arange(len(observations.vocabulary), dtype=np.int32).repeat(len(TagClass))
    contexts, by_period, totals = run_parallel(
        partial(ContextCounts.from_records, observations.details.contexts),
        lambda: lemmas.sum_rows(period_index, len(period_sizes) + 1, word_map, len(corpus_ids)).transpose(),
        lambda: lemmas.column_sums,
    )
    by_class = totals.reshape(-1, len(TagClass))
    return WordFrequencies(observations, period_index, period_sizes, corpus_ids, by_period, by_class, contexts)


def compute_pair_frequencies(words: WordFrequencies, relation: str) -> PairFrequencies:
    """Sum the pair counts of one relation by period."""
    pairs = words.observations.relations[relation]
    period_count = words.period_count
    period_rows = pairs.by_document.sum_rows(words.period_index, period_count + 1)
    by_period = period_rows.transpose()
    corpus_cell_count = period_rows.row_starts[period_count]
    corpus_document_count = np.count_nonzero(words.period_index < period_count)
    base_by_period, collocate_by_period, text_count = run_parallel(
        lambda: by_period.sum_rows(pairs.base, len(words.vocabulary)),
        lambda: by_period.sum_rows(pairs.collocate, len(words.vocabulary)),
        lambda: np.bincount(
            pairs.by_document.columns[: pairs.by_document.row_starts[corpus_document_count]], minlength=len(pairs)
        ),
    )
    reference_frequency = np.zeros(len(pairs), np.int64)
    reference_frequency[period_rows.columns[corpus_cell_count:]] = period_rows.counts[corpus_cell_count:]
    frequency = pairs.frequency - reference_frequency
    last_cells = by_period.row_starts[1:] - 1 - ((reference_frequency > 0) & (frequency > 0))
    return PairFrequencies(
        name=relation,
        relation=parse_relation(relation),
        words=words,
        pairs=pairs,
        by_period=by_period,
        base_by_period=base_by_period,
        collocate_by_period=collocate_by_period,
        totals=period_rows.row_sums.astype(np.float64),
        frequency=frequency,
        reference_frequency=reference_frequency,
        text_count=text_count,
        first_period=by_period.columns[by_period.row_starts[:-1]],
        last_period=by_period.columns[last_cells],
    )


def _sum_range(values: FloatArray, start: Bound, stop: Bound) -> FloatArray:
    cumulative = np.concatenate([[0], np.cumsum(values)])
    return cumulative[stop] - cumulative[start]
