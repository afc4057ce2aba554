"""The tables of counts: by base, collocate and period, and by text."""

from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift.variation.config import MIN_SAMPLE_SIZE
from collodrift.variation.productivity import compute_productivity
from collodrift.variation.selection import VariantTokens

ALL_BASES = "(all)"


class Texts(NamedTuple):
    """The documents of a corpus. `rows` has the columns of `Counts.texts`, `period_index` and `unit_index`."""

    rows: pl.DataFrame
    periods: list[str]


def build_variant_table(tokens: VariantTokens, texts: Texts, sample_size: int | None) -> pl.DataFrame:
    """Return a row for each base, collocate and period, including those without tokens. The pooled bases come first."""
    cells = tokens.cells.hstack(texts.rows.select("period_index", "unit_index")[tokens.cells["document"]])
    keys = ["base", "variant", "period_index"]
    sums = (
        pl.concat([cells.with_columns(base=pl.lit(-1, pl.Int64)), cells])
        .cast(dict.fromkeys(keys, pl.Int64))
        .group_by(keys)
        .agg(
            tokens=pl.col("count").sum(),
            texts=pl.col("document").n_unique(),
            authors=pl.col("unit_index").n_unique(),
            types=pl.col("lemma").n_unique(),
        )
    )
    indices = np.indices((len(tokens.bases) + 1, len(tokens.collocates), len(texts.periods))).reshape(3, -1)
    indices[0] -= 1
    period_words = np.bincount(texts.rows["period_index"], texts.rows["words"], len(texts.periods)).astype(np.int64)
    words = pl.Series("words", period_words[indices[2]])
    table = pl.DataFrame(dict(zip(keys, indices, strict=True))).join(sums, keys, "left", maintain_order="left")
    table = table.fill_null(0).select(
        pl.Series("base", [ALL_BASES, *tokens.bases]).gather(indices[0] + 1),
        pl.Series("collocate", tokens.collocates).gather(indices[1]),
        pl.Series("period", texts.periods).gather(indices[2]),
        "tokens",
        (pl.col("tokens") / pl.col("tokens").sum().over("base", "period_index")).fill_nan(None).alias("share"),
        (1e6 * pl.col("tokens") / words).fill_nan(None).alias("per_million"),
        words,
        pl.col("texts", "authors", "types").cast(pl.Int64),
    )
    productivity = _compare_type_counts(cells, len(tokens.collocates), len(texts.periods), sample_size)
    return table.hstack(productivity.vstack(productivity.clear(len(table) - len(productivity))))


def _compare_type_counts(
    cells: pl.DataFrame, collocate_count: int, period_count: int, sample_size: int | None
) -> pl.DataFrame:
    """Return the productivity of each collocate in each period, in the order of the rows of `ALL_BASES`."""
    sample = (pl.col("variant") * period_count + pl.col("period_index")).alias("sample")
    types = cells.group_by(sample, "lemma").agg(pl.col("count").sum())
    if sample_size is None:
        sizes = np.bincount(types["sample"], types["count"])
        sample_size = int(sizes[sizes >= MIN_SAMPLE_SIZE].min(initial=max(sizes.max(), MIN_SAMPLE_SIZE)))
    result = compute_productivity(
        types["count"].to_numpy(), types["sample"].to_numpy(), collocate_count * period_count, sample_size=sample_size
    )
    columns = {
        "hapaxes": result.hapax_count,
        "sample_size": np.full(len(result.hapax_count), sample_size),
        "expected_types": result.expected_types,
        "expected_types_sd": result.expected_types_sd,
        "productivity": result.potential_productivity,
    }
    return pl.DataFrame(columns).fill_nan(None)


def build_text_table(tokens: VariantTokens, texts: Texts) -> pl.DataFrame:
    """Return the data of the fits: a row for each text, base, collocate and combination of levels that occurs."""
    keys = ["document", "base", "variant"]
    levels = tokens.factors.select(pl.all().name.prefix("predictor_"))
    cells = tokens.cells.hstack(levels.get_columns())
    cells = cells.group_by(*keys, *levels.columns).agg(tokens=pl.col("count").sum()).sort(*keys, *levels.columns)
    author = "author" if "author" in texts.rows.columns else pl.lit(None, pl.String).alias("author")
    sources = texts.rows.select("text", "year", "period", author, unit=pl.col("unit_index") + 1)[cells["document"]]
    return sources.with_columns(
        pl.Series("base", tokens.bases).gather(cells["base"]),
        pl.Series("collocate", tokens.collocates).gather(cells["variant"]),
        *cells.drop(keys),
    )
