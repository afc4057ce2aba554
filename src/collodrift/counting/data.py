"""The immutable data behind `Counts`. The other modules of this package are functions on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from collodrift._arrays import IntArray
from collodrift.config import GroupingConfig, ReadConfig
from collodrift.corpus.documents import Corpus
from collodrift.corpus.periods import Periods, assign_periods
from collodrift.counting._gc import pause_garbage_collection
from collodrift.counting.annotation_tables import NO_ANNOTATIONS, TokenAnnotations
from collodrift.counting.observations import Details, Observations, PairCounts
from collodrift.counting.provenance import Provenance
from collodrift.counting.repair import apply_repairs, record_repairs
from collodrift.counting.vocabulary import Vocabulary
from collodrift.embeddings.vectors import WordVectors
from collodrift.exceptions import OptionError

CountsType = TypeVar("CountsType", bound="CountData")


@dataclass(frozen=True, eq=False, repr=False)
class CountData:
    """A corpus's documents, what was observed in them, and how it was read and grouped."""

    corpus: Corpus
    observations: Observations  # as scanned; read pairs through `get_pairs` or `repaired_observations`
    read_config: ReadConfig
    provenance: Provenance
    split_fields: frozenset[str] = frozenset()
    grouping: GroupingConfig = field(default_factory=GroupingConfig)  # only the period options and `unit` are set
    # The composition of all applied lemma maps. None if format 1 applied one that it did not store.
    lemma_map: Mapping[str, str] | None = field(default_factory=dict)
    context_vectors: WordVectors | None = None  # stored with saved counts; any change of the observations drops it
    annotations: TokenAnnotations = NO_ANNOTATIONS  # counts that have any are detailed

    @property
    def relations(self) -> Sequence[str]:
        """The names of the counted relations."""
        return self.read_config.relations

    @property
    def periods(self) -> Sequence[str]:
        """The names of the periods, earliest first."""
        return self.timeline.names

    @cached_property
    @pause_garbage_collection()
    def timeline(self) -> Periods:
        """The period and the year of each document."""
        return assign_periods(self.corpus, self.grouping)

    @cached_property
    def word_counts(self) -> IntArray:
        """The number of words in each document."""
        return np.array([document.word_count for document in self.corpus.documents], np.int64)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.observations.vocabulary

    @property
    def is_detailed(self) -> bool:
        return self.observations.details is not None

    @property
    def details(self) -> Details:
        assert self.observations.details, "these counts need add_details"
        return self.observations.details

    def get_pairs(self, relation: str) -> PairCounts:
        """Return the counts of one relation."""
        if relation not in self.relations:
            raise OptionError(f"{relation!r} was not counted, only {', '.join(self.relations)}; count the corpus again")
        return self.repaired_observations.relations[relation]

    @cached_property
    def repaired_observations(self) -> Observations:
        """The observations with the accepted repairs in their pairs, and without the candidates for repair."""
        return apply_repairs(self.observations)


def freeze_repairs(counts: CountsType) -> CountsType:
    """Apply the repairs, and keep the accepted candidates as a record that no later operation applies again."""
    return replace(counts, observations=record_repairs(counts.observations, counts.repaired_observations))
