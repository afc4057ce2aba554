"""The counts of one relation by sampling unit."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

import numpy as np

from collodrift._arrays import IntArray, argsort_rows, rank_within_runs
from collodrift._matrix import SparseCountMatrix
from collodrift.sampling.units import SamplingUnits
from collodrift.tracking.frequencies import PairFrequencies

BLOCK_COUNT = 5  # more blocks of one text would overstate the evidence that it holds


class Baseline(Enum):
    """The total against which a pair is measured."""

    RELATION = "rate"
    BASE = "share"


@dataclass(frozen=True, eq=False)
class UnitCounts:
    """Matrices whose columns are sampling units."""

    units: SamplingUnits
    frequencies: PairFrequencies
    pairs: SparseCountMatrix
    bases: SparseCountMatrix
    totals: SparseCountMatrix  # one row

    @classmethod
    def from_matrix(cls, frequencies: PairFrequencies, units: SamplingUnits, by_unit: SparseCountMatrix) -> Self:
        """`by_unit` is pairs × units."""
        bases = by_unit.sum_rows(frequencies.pairs.base, len(frequencies.words.vocabulary))
        totals = SparseCountMatrix.from_cells(
            np.zeros(len(units), np.int64), np.arange(len(units)), bases.column_sums, (1, len(units))
        )
        return cls(units, frequencies, by_unit, bases, totals)

    @property
    def unit_count(self) -> IntArray:
        """The number of units that attest each pair."""
        return self.pairs.row_lengths

    def get_baseline(self, pairs: IntArray, baseline: Baseline) -> tuple[IntArray, SparseCountMatrix]:
        """Return each pair's row in a matrix of totals, and that matrix."""
        if baseline is Baseline.BASE:
            return self.frequencies.pairs.base[pairs].astype(np.int64), self.bases
        return np.zeros(len(pairs), np.int64), self.totals

    def order_for_reuse(self, pairs: IntArray, baseline: Baseline) -> IntArray:
        """Return the order in which the most consecutive pairs have the same expected counts."""
        return argsort_rows(self.get_baseline(pairs, baseline)[0], self.frequencies.frequency[pairs])


def count_by_unit(frequencies: PairFrequencies, units: SamplingUnits) -> UnitCounts:
    """Sum the documents of each unit. The reference corpus is left out."""
    unit_index = np.full(frequencies.pairs.by_document.row_count, -1)
    unit_index[: len(units.unit_index)] = units.unit_index
    by_unit = frequencies.pairs.by_document.sum_rows(unit_index, len(units)).transpose()
    return UnitCounts.from_matrix(frequencies, units, by_unit)


def count_by_block(frequencies: PairFrequencies, units: SamplingUnits) -> UnitCounts | None:
    """Split each unit that is alone in its stage into consecutive blocks. Returns None if there is no such unit."""
    tokens = frequencies.pairs.tokens
    if tokens is None or not units.is_alone.any():
        return None
    order = np.lexsort((tokens["base_position"], tokens["address"], tokens["document"]))
    order = order[tokens["document"][order] < len(units.unit_index)]
    order = order[argsort_rows(units.unit_index[tokens["document"][order]])]
    unit = units.unit_index[tokens["document"][order]]
    block_counts = np.where(units.is_alone, BLOCK_COUNT, 1)
    first_blocks = np.cumsum(block_counts) - block_counts
    block = first_blocks[unit] + rank_within_runs(unit) * block_counts[unit] // np.bincount(unit)[unit]
    blocks = replace(
        units,
        unit_index=first_blocks[units.unit_index],
        period=units.period.repeat(block_counts),
        stratum=units.stratum.repeat(block_counts),
    )
    by_block = SparseCountMatrix.from_cells(tokens["pair"][order], block, None, (len(frequencies), len(blocks)))
    return UnitCounts.from_matrix(frequencies, blocks, by_block)
