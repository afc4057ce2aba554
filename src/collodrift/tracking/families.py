"""Families of change: one collocate that gives way to another with several bases."""

import numpy as np
import polars as pl

from collodrift._arrays import IntArray, safe_divide
from collodrift.tracking.frequencies import PairFrequencies

MIN_BASE_COUNT = 3


def find_families(frequencies: PairFrequencies, first_successors: pl.DataFrame, change_index: IntArray) -> pl.DataFrame:
    """Return a row for each base of each family, largest family first and then in order of switching.

    A member is a pair that declined at `change_index`, and whose first successor is the family's new collocate.
    """
    pairs = frequencies.pairs
    old = first_successors["pair"].to_numpy()
    members = first_successors.with_columns(
        base=pairs.base[old], collocate=pairs.collocate[old], switch_index=change_index
    )
    members = members.filter(pl.col("kind").is_in(["collocate", "support_verb"]))
    family_keys = ("collocate", "new_collocate")
    members = members.with_columns(
        size=pl.len().over(family_keys),
        is_spelling=2 * (pl.col("note") == "spelling").sum().over(family_keys) > pl.len().over(family_keys),
    ).filter(pl.col("size") >= MIN_BASE_COUNT)
    old = members["pair"].to_numpy()
    new = pairs.find_pairs(members["base"].to_numpy(), members["new_collocate"].to_numpy())
    old_before, new_before = (
        frequencies.by_period.sum_range(ids, 0, members["switch_index"].to_numpy()) for ids in (old, new)
    )
    members = members.with_columns(
        new_pair=new.astype(np.int64),
        earlier_share=safe_divide(new_before, old_before + new_before),
        old_frequency=frequencies.frequency[old],
        new_frequency=frequencies.frequency[new],
    )
    return members.sort(
        ["size", *family_keys, "switch_index", "earlier_share", "old_frequency", "base"],
        descending=[True, False, False, False, True, True, False],
    )
