"""Convert the findings of one relation from ids to the tables that users see."""

import enum
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from collodrift._arrays import Array, FloatArray, factorize, rank_within_runs, safe_divide
from collodrift._parallel import run_parallel
from collodrift.counting.frames import PAIR_KEYS
from collodrift.counting.lookup import format_pair
from collodrift.tracking.analysis import Findings, categorize_findings, find_relation_families
from collodrift.tracking.categories import Categories, Category
from collodrift.tracking.change_points import Effect
from collodrift.tracking.classification import Cause, ChangeType, Grade
from collodrift.tracking.dating import compute_period_years, fit_replacement_curves
from collodrift.tracking.evidence import grade_q_values
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.tracking.functions import get_function_names
from collodrift.tracking.inputs import TrackingInputs
from collodrift.tracking.permutation_test import STRONG_Q, WEAK_Q
from collodrift.tracking.replacements.proposals import DETAIL_COLUMNS, FEATURE_COLUMNS
from collodrift.tracking.usage import find_wordings

SORT_COLUMNS = ("_grade", "_category", "_priority")
PROBABILITY_POWER = 6  # of the collocation score, by which the test's score is weighted in the order of the rows
MAX_LEADING_ROWS = 8  # of one collocate and direction, beyond which their priority falls
FAMILY_KEYS = ("relation", "collocate", "new_collocate")


def build_replacement_table(inputs: TrackingInputs, findings: Findings) -> pl.DataFrame:
    """Return a row for each proposal."""
    space = findings.space
    pairs = space.frequencies.pairs
    get_words = space.frequencies.words.vocabulary.get_words
    old, new_base, new_collocate = (
        findings.replacements[name].to_numpy() for name in ("pair", "new_base", "new_collocate")
    )
    new = pairs.find_pairs(new_base, new_collocate)
    return findings.replacements.select(
        relation=pl.lit(space.frequencies.name),
        base=get_words(pairs.base[old]),
        collocate=get_words(pairs.collocate[old]),
        rank="rank",
        kind="kind",
        role="role",
        new_base=get_words(new_base),
        new_collocate=get_words(new_collocate),
        score="score",
        function=get_function_names(space.functions, space.usage, old),
        new_function=pl.when(pl.Series(new >= 0)).then(get_function_names(space.functions, space.usage, new.clip(0))),
        **{name: name for name in (*FEATURE_COLUMNS, *DETAIL_COLUMNS)},
        **_build_curve_columns(inputs, findings, old, new),
    )


def build_change_table(inputs: TrackingInputs, findings: Findings) -> pl.DataFrame:
    """Return a row for each candidate, with SORT_COLUMNS."""
    periods = inputs.counts.periods
    measurements = findings.measurements
    frequencies = findings.space.frequencies
    pairs = measurements.pairs
    evidence = measurements.evidence
    classification = findings.classification
    get_words = frequencies.words.vocabulary.get_words
    categories, wordings, period_columns = run_parallel(
        partial(categorize_findings, findings),
        partial(find_wordings, measurements.usage, pairs),
        partial(_build_period_columns, frequencies, pairs, periods),
    )
    columns = {
        "relation": pl.repeat(frequencies.name, len(pairs), eager=True),
        "base": get_words(frequencies.pairs.base[pairs]),
        "collocate": get_words(frequencies.pairs.collocate[pairs]),
        "type": _get_member_names(ChangeType, classification.type),
        "evidence": _get_member_names(Grade, grade_q_values(evidence.q)),
        "category": _get_member_names(Category, categories.category),
        "cause": _get_member_names(Cause, classification.cause),
        "change_period": _get_period_names(periods, classification.change_index),
        **_build_replacement_columns(findings),
        "function": get_function_names(measurements.functions, measurements.usage, pairs),
        "wording": wordings,
        "frequency": frequencies.frequency[pairs],
        "texts": frequencies.text_count[pairs],
        "witnesses": measurements.by_unit.unit_count[pairs],
        "q": _round_up(evidence.q),
        "q_choice": _round_up(evidence.q_choice),
        **_build_effect_columns("effect", measurements.change_points.rate),
        **_build_effect_columns("share_effect", measurements.change_points.share),
        "flags": _join_flags(findings),
        "paper_type": classification.paper_type,
        "first_period": _get_period_names(periods, frequencies.first_period[pairs]),
        "last_period": _get_period_names(periods, frequencies.last_period[pairs]),
        **_build_interval_columns(inputs, findings),
        "absence_bound": _round_up(classification.absence_bound),
        "collocation_score": categories.probability.round(3),
        "fall_period": _get_period_names(periods, classification.fall_index),
        "score": measurements.selection.best_score[pairs].round(4),
        **({"reference": frequencies.reference_frequency[pairs]} if inputs.config.reference else {}),
        **period_columns,
        **dict(zip(SORT_COLUMNS, _build_sort_keys(findings, categories), strict=True)),
    }
    table = pl.DataFrame(columns, nan_to_null=True)
    return table if findings.is_listed.all() else table.filter(findings.is_listed)


def build_family_tables(inputs: TrackingInputs, findings: Findings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a row for each family, and a row for each of their bases."""
    frequencies = findings.space.frequencies
    members = find_relation_families(findings)
    old, new = (members[name].to_numpy() for name in ("pair", "new_pair"))
    member_table = members.select(
        relation=pl.lit(frequencies.name),
        **{
            name: frequencies.words.vocabulary.get_words(members[name].to_numpy())
            for name in ("collocate", "new_collocate", "base")
        },
        switch_period=_get_period_names(inputs.counts.periods, members["switch_index"].to_numpy()),
        old_frequency="old_frequency",
        new_frequency="new_frequency",
        **_build_curve_columns(inputs, findings, old, new),
    )
    family_index = member_table.select(pl.struct(FAMILY_KEYS).rle_id()).to_series().to_numpy()
    curves = fit_replacement_curves(inputs.counts, inputs.units, frequencies, old, new, family_index.astype(np.int64))
    kinds = _get_labels(["collocate", "spelling"], members["is_spelling"].to_numpy())
    is_strong = findings.measurements.evidence.q[np.searchsorted(findings.measurements.pairs, old)] <= STRONG_Q
    shifts = (
        member_table.with_columns(kind=kinds, is_strong=is_strong)
        .group_by(FAMILY_KEYS, maintain_order=True)
        .agg(
            kind=pl.first("kind"),
            size=pl.len().cast(pl.Int64),
            with_evidence=pl.sum("is_strong").cast(pl.Int64),
            first_period=pl.first("switch_period"),
            last_period=pl.last("switch_period"),
            old_frequency=pl.sum("old_frequency"),
            new_frequency=pl.sum("new_frequency"),
            bases=pl.col("base").str.join(", "),
            periods=pl.col("switch_period").str.join(", "),
        )
    )
    return shifts.with_columns(**_convert_curves(curves)), member_table


def sort_changes(changes: pl.DataFrame) -> pl.DataFrame:
    """Put the best-supported rows first."""
    return changes.sort(SORT_COLUMNS, maintain_order=True).drop(SORT_COLUMNS)


def sort_like(rows: pl.DataFrame, parents: pl.DataFrame, keys: Sequence[str] = PAIR_KEYS) -> pl.DataFrame:
    """Order `rows` as the rows of `parents` that they belong to."""
    return parents.select(keys).join(rows, on=keys, maintain_order="left_right")


def _build_replacement_columns(findings: Findings) -> dict[str, pl.Series]:
    first_replacements = findings.successors.filter(rank=1)
    rows = np.searchsorted(findings.measurements.pairs, first_replacements["pair"].to_numpy())
    get_words = findings.space.frequencies.words.vocabulary.get_words
    words = pl.DataFrame(
        {name: get_words(first_replacements[name].to_numpy()) for name in ("new_base", "new_collocate")}
    )
    phrases = words.select(format_pair(findings.space.frequencies.name, pl.col("new_base"), pl.col("new_collocate")))
    scores = pl.repeat(None, len(findings.is_searched), dtype=pl.Float64, eager=True)
    return {
        "replacement": _get_labels([None, "none"], findings.is_searched).scatter(rows, phrases.to_series()),
        "replacement_score": scores.scatter(rows, first_replacements["score"]),
    }


def _build_period_columns(frequencies: PairFrequencies, pairs: Array, periods: Sequence[str]) -> dict[str, Array]:
    counts = frequencies.by_period.to_dense(pairs)[:, :-1].T
    base_counts = frequencies.base_by_period.to_dense(frequencies.pairs.base[pairs])[:, :-1].T
    sizes = frequencies.words.period_sizes
    return {
        **{f"count_{period}": counts[index].astype(np.int64) for index, period in enumerate(periods)},
        **{
            f"per_million_{period}": (1e6 * counts[index] / sizes[index]).round(2)
            for index, period in enumerate(periods)
        },
        **{
            f"share_{period}": np.where(
                base_counts[index] > 0, safe_divide(counts[index], base_counts[index]).round(4), np.nan
            )
            for index, period in enumerate(periods)
        },
    }


def _build_curve_columns(inputs: TrackingInputs, findings: Findings, old: Array, new: Array) -> dict[str, pl.Series]:
    """Fit a curve for each old pair with evidence of a change whose replacement is a pair."""
    measurements = findings.measurements
    rows = np.flatnonzero((new >= 0) & (measurements.evidence.q[np.searchsorted(measurements.pairs, old)] <= WEAK_Q))
    curves = fit_replacement_curves(
        inputs.counts, inputs.units, findings.space.frequencies, old[rows], new[rows], np.arange(len(rows))
    )
    columns = {name: np.full(len(old), np.nan) for name in curves}
    for name, values in curves.items():
        columns[name][rows] = values
    return _convert_curves(columns)


def _convert_curves(curves: dict[str, FloatArray]) -> dict[str, pl.Series]:
    return {
        name: pl.Series(values, nan_to_null=True).cast(pl.Float64 if name == "slope" else pl.Int64, strict=False)
        for name, values in curves.items()
    }


def _build_interval_columns(inputs: TrackingInputs, findings: Findings) -> dict[str, pl.Series]:
    """In years, a change lies between the mean year of the last period before it and that of the first after it."""
    change_points = findings.measurements.change_points
    change_index = findings.classification.change_index
    has_interval = (change_index >= 0) & (findings.measurements.evidence.q <= WEAK_Q)
    earliest = np.where(has_interval, np.minimum(change_points.earliest_index, change_index), -1)
    latest = np.where(has_interval, np.maximum(change_points.latest_index, change_index), -1)
    years = (
        pl.Series(compute_period_years(inputs.counts).round(), nan_to_null=True).cast(pl.Int64).extend_constant(None, 2)
    )
    return {
        "change_earliest": _get_period_names(inputs.counts.periods, earliest),
        "change_latest": _get_period_names(inputs.counts.periods, latest),
        "change_year_low": years.gather(earliest - 1),
        "change_year_high": years.gather(latest),
    }


def _build_sort_keys(findings: Findings, categories: Categories) -> list[Array]:
    evidence = findings.measurements.evidence
    grade = grade_q_values(evidence.q)
    rate = findings.measurements.change_points.rate
    # Rows without evidence are ordered by the smallest effect that their interval allows, then by its size.
    min_effect = np.nan_to_num(np.maximum(rate.low, -rate.high).clip(0) + np.abs(rate.size) / 100)
    priority = (
        np.where(categories.category == Category.COLLOCATION, categories.probability**PROBABILITY_POWER, 1)
        * evidence.score
    )
    # One collocate that rises or falls with all its bases must not fill the first screen.
    collocate = findings.space.frequencies.pairs.collocate[findings.measurements.pairs]
    group_index = factorize(collocate, grade, categories.category, rate.size > 0)[1]
    order = np.lexsort((-priority, group_index))
    priority[order] *= np.sqrt(np.minimum(MAX_LEADING_ROWS / (1 + rank_within_runs(group_index[order])), 1))
    return [grade, categories.category, -np.where(grade == Grade.INSUFFICIENT, min_effect, priority)]


def _join_flags(findings: Findings) -> pl.Series:
    codes = sum(mask.astype(np.int64) << bit for bit, mask in enumerate(findings.flags.values()))
    distinct_codes, code_index = np.unique(codes, return_inverse=True)
    labels = [
        ",".join(name for bit, name in enumerate(findings.flags) if code >> bit & 1) for code in distinct_codes.tolist()
    ]
    return _get_labels([label or None for label in labels], code_index)


def _get_labels(labels: Sequence[str | None], codes: Array) -> pl.Series:
    return pl.Series(labels, dtype=pl.String).gather(codes.astype(np.int64))


def _get_member_names(members: type[enum.IntEnum], codes: Array) -> pl.Series:
    return _get_labels([member.name.lower() for member in members], codes - min(members))


def _get_period_names(periods: Sequence[str], indices: Array) -> pl.Series:
    return _get_labels([None, *periods], indices + 1)


def _build_effect_columns(name: str, effect: Effect) -> dict[str, FloatArray]:
    """Adding 0.0 removes the sign of a negative zero."""
    return {name + suffix: values.round(2) + 0.0 for suffix, values in zip(("", "_low", "_high"), effect, strict=True)}


def _round_up(q: FloatArray) -> pl.Series:
    """Round to three significant digits, and never to the better side of a grade's limit."""
    unit = 10 ** (np.floor(np.log10(q)) - 2)
    return pl.Series(np.ceil(q / unit - 1e-12) * unit, nan_to_null=True).round_sig_figs(3)
