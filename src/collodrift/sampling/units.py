"""Group the documents of a corpus into sampling units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from collodrift._arrays import Array, BoolArray, Int32Array, IntArray, factorize
from collodrift.corpus.conditions import get_field_values
from collodrift.counting.data import CountData
from collodrift.io.terminal import format_count
from collodrift.sampling.authors import identify_authors
from collodrift.sampling.clustering import cluster_groups, find_components, find_copies

RECOMMENDED_UNIT_COUNT = 10  # on each side of a change
MAX_UNIT_COUNT = 1000
MAX_STAGE_COUNT = 12


class UnitFormation(NamedTuple):
    """How the units were formed."""

    field: str
    named_count: int  # documents with a value of that field
    anonymous_count: int
    linked_count: int  # anonymous documents that share their unit because of their content
    copy_count: int
    unit_count: int  # before pooling

    def describe(self) -> str:
        parts = []
        if self.named_count:
            parts.append(f"{format_count(self.named_count, 'text')} grouped by {self.field}")
        if self.anonymous_count:
            parts.append(
                f"{self.anonymous_count:,} without a known {self.field}, "
                f"{self.linked_count:,} of them grouped by content"
            )
        if self.copy_count:
            parts.append(f"{format_count(self.copy_count, 'copy', 'copies')} counted with their originals")
        if self.unit_count > MAX_UNIT_COUNT:
            parts.append(f"pooled to about {MAX_UNIT_COUNT:,}")
        return f"{format_count(self.unit_count, 'witness', 'witnesses')}: {'; '.join(parts)}"


@dataclass(frozen=True, eq=False)
class SamplingUnits:
    """The unit of each document, and the period and the stratum of each unit."""

    unit_index: Int32Array
    period: Int32Array
    stratum: Int32Array
    formation: UnitFormation

    def __len__(self) -> int:
        return len(self.period)

    @cached_property
    def count_by_period(self) -> IntArray:
        return np.bincount(self.period)

    @property
    def balanced_count(self) -> int:
        """The number of units on the smaller side of the most even cut."""
        before = np.cumsum(self.count_by_period)[:-1]
        return int(np.minimum(before, len(self) - before).max())

    @cached_property
    def stage(self) -> IntArray:
        return assign_stages(self.count_by_period)[self.period]

    @property
    def is_alone(self) -> BoolArray:
        """Whether each unit is the only one of its stage."""
        return np.bincount(self.stage)[self.stage] == 1

    def permute_stages(self, permutation_count: int, seed: int) -> Array:
        """Return units × (1 + permutation_count) stages: the true ones, then permutations within the strata."""
        stage = self.stage.astype(np.uint8)
        random_keys = np.random.default_rng(seed).random((permutation_count, len(self)))
        stages = np.empty((1 + permutation_count, len(self)), np.uint8)
        stages[0] = stage
        stages[1:, np.argsort(self.stratum, kind="stable")] = stage[np.argsort(self.stratum + random_keys, axis=1)]
        return np.ascontiguousarray(stages.T)


def assign_stages(period_weights: Array) -> IntArray:
    """Return each period's stage. Beyond MAX_STAGE_COUNT periods, neighbours form stages of about equal weight."""
    if len(period_weights) <= MAX_STAGE_COUNT:
        return np.arange(len(period_weights))
    midpoints = np.cumsum(period_weights) - period_weights / 2
    return factorize((midpoints * MAX_STAGE_COUNT / period_weights.sum()).astype(np.int64))[1]


def assign_sampling_units(counts: CountData) -> SamplingUnits:
    """Make one unit of the texts of a period that share an author, are copies, or are anonymous and similar.

    The result is neither stratified nor pooled; see `stratify_units`. Without details, only authors are compared.
    """
    field = counts.grouping.unit or "author"
    if counts.grouping.unit:
        names = get_field_values(counts.corpus, field, lambda: counts.timeline)
    else:
        names = [document.get_field(field) for document in counts.corpus.documents]
    author = identify_authors(names)
    period = counts.timeline.period_index
    documents = np.arange(len(author))
    is_anonymous = author < 0
    first_documents, group_index = factorize(period, np.where(is_anonymous, len(author) + documents, author))

    originals = find_copies(counts.details.lemmas) if counts.is_detailed else documents
    first_copies, copy_index = factorize(period, originals)
    components = find_components(
        len(documents), np.tile(documents, 2), np.concatenate([first_documents[group_index], first_copies[copy_index]])
    )
    first_documents, group_index = factorize(period, components)
    is_anonymous_group = np.bincount(group_index, ~is_anonymous) == 0

    clusters = np.arange(len(first_documents))
    if counts.is_detailed:
        clusters = cluster_groups(counts.details.lemmas, group_index, period[first_documents], is_anonymous_group)
    is_linked = (np.bincount(clusters)[clusters] > 1)[group_index] & is_anonymous
    # The units of a period are numbered by the first appearance of their author in the corpus.
    first_by_author, author_index = factorize(author + 1)
    first_appearance = np.where(is_anonymous, documents, first_by_author[author_index])
    cluster_order = np.full(len(documents), len(documents))
    np.minimum.at(cluster_order, clusters[group_index], first_appearance)
    first_documents, unit_index = factorize(period, cluster_order[clusters[group_index]])
    anonymous_count = int(is_anonymous.sum())
    copy_count = len(documents) - len(first_copies)
    formation = UnitFormation(
        field, len(documents) - anonymous_count, anonymous_count, int(is_linked.sum()), copy_count, len(first_documents)
    )
    return SamplingUnits(
        unit_index.astype(np.int32), period[first_documents], np.zeros(len(first_documents), np.int32), formation
    )


def stratify_units(units: SamplingUnits, counts: CountData, field: str | None) -> SamplingUnits:
    """Divide the units by a field, if one is given, and pool them within period and stratum if there are too many."""
    values = get_field_values(counts.corpus, field, lambda: counts.timeline) if field else [""] * len(units.unit_index)
    stratum = np.unique([value or "" for value in values], return_inverse=True)[1]
    first_documents, unit_index = factorize(counts.timeline.period_index, stratum, units.unit_index)
    period = counts.timeline.period_index[first_documents]
    stratum = stratum[first_documents]
    if len(period) > MAX_UNIT_COUNT:
        cell_starts, cell = factorize(period, stratum)
        cell_sizes = np.bincount(cell)
        pool_counts = np.maximum(cell_sizes // -(-len(period) // MAX_UNIT_COUNT), np.minimum(cell_sizes, 2))
        position = np.arange(len(cell)) - cell_starts[cell]
        first_units, pool_index = factorize(cell, position * pool_counts[cell] // cell_sizes[cell])
        unit_index = pool_index[unit_index]
        period = period[first_units]
        stratum = stratum[first_units]
    return replace(units, unit_index=unit_index.astype(np.int32), period=period, stratum=stratum.astype(np.int32))
