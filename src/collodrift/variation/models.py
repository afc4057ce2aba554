"""Fit the models of `fit_variation`, and put their results into tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._arrays import FloatArray, IntArray
from collodrift._options import format_option
from collodrift._parallel import run_parallel
from collodrift.exceptions import OptionError
from collodrift.variation.bases import MAX_INTERCEPT_COUNT, BaseLeads, build_base_indicators, compare_bases
from collodrift.variation.hypotheses import (
    HypothesisTest,
    PredictorEffects,
    estimate_predictor_effects,
    run_lack_of_fit_test,
)
from collodrift.variation.logistic import CurveFit, FitStatus, fit_logistic_curves
from collodrift.variation.selection import VariantTokens
from collodrift.variation.tables import ALL_BASES, Texts
from collodrift.variation.variants import VariantCounts

MAX_LEVEL_COUNT = 30
MAX_COVARIATE_COUNT = 50
NO_TREND = "no_trend"
LEAD_COLUMNS = ("lead", "lead_low", "lead_high", "lead_years", "lead_p", "lead_p_adjusted")
TEST_SCHEMA = {"test": pl.String, "statistic": pl.Float64, "df": pl.Int64, "p": pl.Float64}
LEVEL_SCHEMA = {"predictor": pl.String, "level": pl.String, "reference": pl.String}


class Contrast(NamedTuple):
    """A collocate against all that precede it. These contrasts factorize the multinomial likelihood."""

    collocates: Sequence[str]
    counts: VariantCounts
    bases: IntArray  # by row of `counts`
    documents: IntArray
    levels: pl.DataFrame  # of LEVEL_SCHEMA, with a row for each column of the predictors

    @property
    def old(self) -> str:
        return "+".join(self.collocates[:-1])

    @property
    def new(self) -> str:
        return self.collocates[-1]


class ContrastFits(NamedTuple):
    """The rows that one contrast adds to the tables of the result."""

    fits: pl.DataFrame
    tests: pl.DataFrame
    predictors: pl.DataFrame


def build_contrast(tokens: VariantTokens, texts: Texts, variant: int) -> Contrast:
    """Sum the dated tokens of the collocates up to the index `variant` by base, document and levels."""
    factor_columns = [f"factor_{index}" for index in range(tokens.factors.width)]
    keys = ["base", "document", *factor_columns]
    is_new = pl.col("variant") == variant
    rows = (
        tokens.cells.hstack(list(map(pl.Series.alias, tokens.factors, factor_columns)))
        .filter(pl.col("variant") <= variant, texts.rows["year"].is_not_null().gather(tokens.cells["document"]))
        .group_by(keys)
        .agg(new=(pl.col("count") * is_new).sum(), total=pl.col("count").sum())
        .sort(keys)
    )
    levels = []
    indicators = [np.empty((len(rows), 0))]
    for name, column in zip(tokens.factors.columns, factor_columns, strict=True):
        names = rows.group_by(column).agg(pl.col("total").sum()).sort(-pl.col("total"), column)[column]
        if len(names) > MAX_LEVEL_COUNT:
            raise OptionError(
                f"{format_option('predictors', name, flag='predictor')} has {len(names):,} levels, and a factor may "
                f"have at most {MAX_LEVEL_COUNT}; the year and the author are in every model"
            )
        levels += [(name, level, names[0]) for level in names[1:]]
        indicators += [(rows[column] == level).to_numpy() for level in names[1:]]
    sources = texts.rows[rows["document"]]
    counts = VariantCounts.from_arrays(
        rows["new"], rows["total"] - rows["new"], sources["year"], sources["unit_index"], np.column_stack(indicators)
    )
    return Contrast(
        tokens.collocates[: variant + 1],
        counts,
        rows["base"].to_numpy(),
        rows["document"].to_numpy(),
        pl.DataFrame(levels, LEVEL_SCHEMA, orient="row"),
    )


def fit_contrast(contrast: Contrast, bases: Sequence[str], level: float) -> ContrastFits:
    """Fit the pooled curve and that of each base, and run the tests."""
    counts = contrast.counts
    pooled_counts, _ = counts.merge_rows()
    # The comparison needs memory for each base times each text, so the rare bases serve only as part of "the others".
    compared_count = min(len(bases), MAX_INTERCEPT_COUNT)
    comparison, pooled_fit, base_fits, lack_of_fit, effects = run_parallel(
        lambda: compare_bases(counts, contrast.bases.clip(max=compared_count), compared_count + 1, level=level),
        lambda: fit_logistic_curves(pooled_counts, np.zeros(len(pooled_counts), np.int64), 1, level=level),
        lambda: fit_logistic_curves(counts, contrast.bases, len(bases), level=level),
        lambda: run_lack_of_fit_test(pooled_counts),
        lambda: _estimate_effects(contrast, level),
    )
    fit = CurveFit._make(map(np.append, pooled_fit, base_fits))
    lead_values = np.full((len(BaseLeads._fields), len(bases) + 1), np.nan)
    lead_values[:, 1 : compared_count + 1] = np.array(comparison.leads)[:, :compared_count]
    leads = BaseLeads(*lead_values)
    if not np.isfinite([fit.midpoint_low[0], fit.midpoint_high[0]]).any():
        leads.lead_years[:] = np.nan  # the slope that converts logits to years may be 0

    def sum_tokens(row_counts: FloatArray) -> IntArray:
        return np.append(row_counts.sum(), np.bincount(contrast.bases, row_counts, len(bases))).astype(np.int64)

    fits = pl.DataFrame(
        {
            "base": [ALL_BASES, *bases],
            "old_tokens": sum_tokens(counts.old_counts),
            "new_tokens": sum_tokens(counts.new_counts),
            "authors": fit.author_count,
            "status": _name_statuses(fit),
            **{name: getattr(fit, name) for name in CurveFit._fields[1:-1]},
            **dict(zip(LEAD_COLUMNS, leads, strict=True)),
        }
    )
    tests: dict[str, HypothesisTest] = {"lack_of_fit": lack_of_fit, "equal_slopes": comparison.equal_slopes}
    test_rows = [(name, *test) for name, test in tests.items()]
    predictors = contrast.levels.with_columns(map(pl.Series, ("effect", "effect_low", "effect_high", "p"), effects))
    names = [pl.lit(contrast.old).alias("old"), pl.lit(contrast.new).alias("new")]
    return ContrastFits(
        fits.select("base", *names, pl.exclude("base")).fill_nan(None),
        pl.DataFrame(test_rows, TEST_SCHEMA, orient="row").select(*names, pl.all()).fill_nan(None),
        predictors.with_columns(names).select("old", "new", *predictors.columns).fill_nan(None),
    )


def _estimate_effects(contrast: Contrast, level: float) -> PredictorEffects:
    """Give the frequent bases their own intercepts: a determiner or a genre often goes with particular bases."""
    covariates = None
    if len(contrast.levels):
        bases = contrast.bases.clip(max=MAX_COVARIATE_COUNT)
        covariates = build_base_indicators(contrast.counts, bases, MAX_COVARIATE_COUNT + 1)[:, 1:]
    return estimate_predictor_effects(contrast.counts, covariates=covariates, level=level)


def _name_statuses(fit: CurveFit) -> list[str]:
    has_no_trend = (fit.slope_low <= 0) & (fit.slope_high >= 0)
    return [
        NO_TREND if is_flat and status <= FitStatus.SEPARATED else FitStatus(status).name.lower()
        for status, is_flat in zip(fit.status.tolist(), has_no_trend.tolist(), strict=True)
    ]
