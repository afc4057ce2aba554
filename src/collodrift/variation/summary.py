"""Describe the result of `fit_variation` in plain text."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from collodrift._options import format_option
from collodrift.io.terminal import escape_controls, format_count, format_list, format_rows, wrap_line
from collodrift.variation.formatting import (
    format_date,
    format_estimate,
    format_level,
    format_number,
    format_p_value,
    has_midpoint,
)

MAX_PRINTED_PERIODS = 12
STATUS_EXPLANATIONS = {
    "no_trend": "no change over time is established",
    "undetermined": "no curve, which needs both variants and two different years",
    "not_converged": "the fit did not converge",
}
TEST_DESCRIPTIONS = {
    "lack_of_fit": ("Lack of fit", "the change departs from a logistic curve", "a logistic curve is not rejected"),
    "equal_slopes": ("Equal slopes", "the bases change at different rates", "a constant rate is not rejected"),
}


def summarize_variation(
    variants: pl.DataFrame, fits: pl.DataFrame, tests: pl.DataFrame, predictors: pl.DataFrame, run: Mapping[str, Any]
) -> str:
    """Return the pooled table, a paragraph for each contrast, the proposed periods and the warnings."""
    pooled = variants.drop_nulls("sample_size")
    base_count = len(variants) // len(pooled) - 1
    paragraphs = [
        wrap_line(
            f"{format_count(int(pooled['tokens'].sum()), 'token')} of {format_count(base_count, 'base')} in "
            f"{', '.join(run['relations'])}; the corpus has {run['corpus']}."
        )
    ]
    if pooled["period"].n_unique() <= MAX_PRINTED_PERIODS:
        paragraphs.append(format_rows(list(_iter_period_rows(pooled)), "  "))
    for name in fits["new"].unique(maintain_order=True):
        lines = _describe_contrast(fits.filter(new=name), tests.filter(new=name), predictors.filter(new=name), run)
        paragraphs.append("\n".join(wrap_line(line, "    ") for line in lines))
    notes = list(run["warnings"])
    if run["period_breaks"]:
        option = format_option("period_breaks", ",".join(map(str, run["period_breaks"])))
        notes.insert(0, f"Periods from the data: {option}")
    paragraphs.append("\n".join(map(wrap_line, notes)))
    return escape_controls("\n\n".join(filter(None, paragraphs)))


def _iter_period_rows(pooled: pl.DataFrame) -> Iterator[list[Any]]:
    collocates = pooled["collocate"].unique(maintain_order=True).to_list()
    yield ["period", *collocates, *(f"% {name}" for name in collocates[1:])]
    for rows in pooled.partition_by("period"):
        shares = [None if share is None else round(100 * share) for share in rows["share"][1:]]
        yield [rows["period"][0], *rows["tokens"], *shares]


def _describe_contrast(
    fits: pl.DataFrame, tests: pl.DataFrame, predictors: pl.DataFrame, run: Mapping[str, Any]
) -> Iterator[str]:
    level = run["settings"]["level"]
    fit = fits.row(0, named=True)
    author_count = format_count(fit["authors"], "author")
    yield f"{fit['new']} against {fit['old']} ({author_count}, {format_level(level)} intervals):"
    if fit["status"] in STATUS_EXPLANATIONS:
        yield f"  Pooled: {STATUS_EXPLANATIONS[fit['status']]}"
    if has_midpoint(fit):
        note = "" if run["years"][0] <= fit["midpoint"] <= run["years"][1] else ", outside the years of the tokens"
        yield f"  Midpoint: {format_estimate(fit, 'midpoint', format_date)}{note}"
    if fit["slope"] is not None:
        yield f"  Slope: {format_estimate(fit, 'slope')} logits per century"
    for test in tests.drop_nulls("p").iter_rows(named=True):
        title, rejection, retention = TEST_DESCRIPTIONS[test["test"]]
        yield f"  {title}: {rejection if test['p'] < 1 - level else retention} ({_describe_p_value(test['p'])})"
    if fits["lead_p_adjusted"].is_not_null().any():
        outliers = fits.filter(pl.col("lead_p_adjusted") < 1 - level).sort(-pl.col("lead").abs(), maintain_order=True)
        if outliers.is_empty():
            yield "  Leads: no base differs from the others after Holm's correction"
        for title, condition in (("More", pl.col("lead") > 0), ("Less", pl.col("lead") < 0)):
            if bases := list(map(_describe_lead, outliers.filter(condition).iter_rows(named=True))):
                yield f"  {title} {fit['new']} than the other bases: {format_list(bases)}"
    for effect in predictors.iter_rows(named=True):
        estimate = "not separable from the other terms"
        if effect["p"] is not None:
            estimate = f"{format_estimate(effect, 'effect')} logits ({_describe_p_value(effect['p'])})"
        yield f"  {effect['predictor']} {effect['level']} against {effect['reference']}: {estimate}"


def _describe_lead(fit: Mapping[str, Any]) -> str:
    years = fit["lead_years"]
    if years is None or abs(years) == float("inf"):
        return str(fit["base"])
    return f"{fit['base']} ({format_number(abs(years), 0)} years {'earlier' if years > 0 else 'later'})"


def _describe_p_value(p_value: float) -> str:
    text = format_p_value(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
