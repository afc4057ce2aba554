"""The ground truth of a simulated corpus."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import FloatArray
from collodrift.simulation.language import Pair

MIN_SHARE_RATIO = 1.1  # a pair without a planted change is stable if its share varies by less than this factor
SCHEMA = pl.Schema(
    {
        "relation": pl.String,
        "base": pl.String,
        "collocate": pl.String,
        "type": pl.String,
        "cause": pl.String,
        "change_period": pl.String,
        "effect": pl.Float64,
        "kind": pl.String,
        "new_base": pl.String,
        "new_collocate": pl.String,
        "planted": pl.Boolean,
    }
)


class TrueChange(NamedTuple):
    """The change of one pair. All fields but `change_index` are columns of the truth table."""

    type: str
    change_index: int  # the first period after the change
    cause: str = "choice"
    kind: str | None = None  # of the replacement
    new_base: str | None = None
    new_collocate: str | None = None
    planted: bool = True


PlantedChanges = Mapping[tuple[str | None, str], TrueChange]  # by noun and verb


def build_truth_table(pairs: Sequence[Pair], changes: PlantedChanges, period_names: Sequence[str]) -> pl.DataFrame:
    """List the planted changes, and then the pairs whose share of their base changes as a side effect."""
    pair_weights: dict[tuple[str, str], Any] = defaultdict(float)
    noun_weights: dict[str, Any] = defaultdict(float)
    for pair in pairs:
        if pair.noun:
            pair_weights[pair.noun, pair.verb] += pair.weights
            noun_weights[pair.noun] += pair.weights
    rows = []
    for (noun, verb), weights in pair_weights.items():
        is_planted = (noun, verb) in changes
        series = weights if is_planted else weights / noun_weights[noun]
        change = changes[noun, verb] if is_planted else _detect_share_change(series)
        if change is None:
            continue
        with np.errstate(divide="ignore"):
            effect = float(np.log2(series[change.change_index] / series[change.change_index - 1]).round(2))
        row = {"relation": "verb-object", "base": noun, "collocate": verb, "effect": effect}
        rows.append(row | change._asdict() | {"change_period": period_names[change.change_index]})
    return pl.DataFrame(rows, schema=SCHEMA).sort(~pl.col("planted"), "base", "collocate")


def _detect_share_change(shares: FloatArray) -> TrueChange | None:
    if shares.max() < MIN_SHARE_RATIO * shares.min():
        return None
    change_index = int(np.abs(np.diff(shares)).argmax()) + 1
    direction = "increase" if shares[change_index] > shares[change_index - 1] else "decrease"
    return TrueChange(direction, change_index, planted=False)
