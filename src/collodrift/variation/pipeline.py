"""`fit_variation`: the tables, the curves and the periods of competing collocates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._typing import Conditions, Integers, LemmaMap, Strings, TableList, WordList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig
from collodrift.counting.counts import Counts
from collodrift.counting.loader import CorpusLike, load_counts
from collodrift.counting.provenance import fingerprint_files, serialize_options
from collodrift.counting.summary import describe_size
from collodrift.counting.word_classes import make_class_map, read_word_classes
from collodrift.exceptions import OptionError
from collodrift.io.terminal import format_count, format_list
from collodrift.sampling.units import assign_sampling_units
from collodrift.variation.config import VariationConfig
from collodrift.variation.models import Contrast, build_contrast, fit_contrast
from collodrift.variation.periodization import MergeTree, cluster_neighbors, find_period_breaks
from collodrift.variation.result import VariationResult
from collodrift.variation.selection import VariantTokens, select_tokens
from collodrift.variation.tables import Texts, build_text_table, build_variant_table

MIN_AUTHOR_COUNT = 10
# A text of n tokens has the weight n / (n + HALF_WEIGHT_TOKENS) in the clustering. This is the inverse variance of its
# share if the tokens of a text have a correlation of 0.2.
HALF_WEIGHT_TOKENS = 4


@document_options(VariationConfig, *CORPUS_CONFIGS)
def fit_variation(
    corpus: CorpusLike,
    *,
    collocates: WordList | None = None,
    bases: WordList | None = None,
    predictors: Strings = (),
    level: float = 0.95,
    sample_size: int | None = None,
    period_count: int | None = None,
    period_distance: str = "ward",
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> VariationResult:
    """Tabulate competing collocates by base and period, and fit a logistic curve to their shares.

    Parameters
    ----------
    corpus
        Anything that `count` accepts, or the result of `track`.
    {options}

    Returns
    -------
    VariationResult
    """
    arguments = locals()
    config = VariationConfig.from_arguments(arguments)
    corpus_config = CorpusConfig.from_arguments(arguments)
    # The classes are applied to the selected pairs instead, where their members remain visible.
    without_classes = corpus_config._replace(grouping=replace(corpus_config.grouping, classes=(), word_class=()))
    with limit_threads(threads):
        counts = load_counts(
            corpus, without_classes, detailed=True, split_fields=config.field_predictors, has_records=False
        )
        return _analyze_counts(counts, config, corpus_config)


def _analyze_counts(counts: Counts, config: VariationConfig, corpus_config: CorpusConfig) -> VariationResult:
    classes = read_word_classes(
        corpus_config.grouping, keep_case=counts.read_config.keep_case, encoding=corpus_config.tables.table_encoding
    )
    tokens = select_tokens(counts, make_class_map(counts, classes) if classes else {}, config, corpus_config)
    units = assign_sampling_units(counts)
    rows = counts.texts().with_columns(period_index=counts.timeline.period_index, unit_index=units.unit_index)
    texts = Texts(rows, list(counts.periods))
    contrasts = [build_contrast(tokens, texts, variant) for variant in range(1, len(tokens.collocates))]
    tables = zip(*(fit_contrast(contrast, tokens.bases, config.level) for contrast in contrasts), strict=True)
    fits, tests, predictors = (pl.concat(frames) for frames in tables)
    tree = _cluster_years(tokens, texts, config)
    configs = (config, corpus_config.read, corpus_config.grouping, corpus_config.tables)
    files = [*counts.provenance.list_files(), *(file for group in configs for file in fingerprint_files(group))]
    record = {
        "settings": {name: value for group in configs for name, value in serialize_options(group).items()},
        "inputs": [file._asdict() for file in {file.path: file for file in files}.values()],
        "corpus": describe_size(counts),
        "relations": list(tokens.relations),
        "witnesses": units.formation.describe(),
        "years": tree.years[[0, -1]].tolist() if tree else [],
        "period_breaks": find_period_breaks(tree, config.period_count) if tree else [],
        "warnings": list(_iter_warnings(tokens, contrasts[-1], config)),
    }
    variants = build_variant_table(tokens, texts, config.sample_size)
    return VariationResult(variants, fits, tests, predictors, build_text_table(tokens, texts), record, contrasts, tree)


def _cluster_years(tokens: VariantTokens, texts: Texts, config: VariationConfig) -> MergeTree | None:
    """Cluster the texts by the shares of the collocates. Returns None if they have fewer than two distinct years."""
    totals = np.zeros((len(texts.rows), len(tokens.collocates)))
    documents, variants, token_counts = tokens.cells.select("document", "variant", "count").to_numpy().T
    np.add.at(totals, (documents, variants), token_counts)
    sizes = totals.sum(axis=1)
    years = texts.rows["year"].cast(pl.Float64).to_numpy()
    year_count = len(np.unique(years[(sizes > 0) & ~np.isnan(years)]))
    if (config.period_count or 0) > year_count:
        raise OptionError(
            f"{format_option('period_count')} must be at most {year_count}, the number of distinct years with a token; "
            f"got {config.period_count}"
        )
    if year_count < 2:
        return None
    shares = totals / sizes.clip(1)[:, None]
    weights = sizes / (sizes + HALF_WEIGHT_TOKENS)
    return cluster_neighbors(years, shares, weights=weights, distance=config.period_distance)


def _iter_warnings(tokens: VariantTokens, contrast: Contrast, config: VariationConfig) -> Iterator[str]:
    """`contrast` is the one that includes all collocates."""
    if tokens.absent_bases:
        yield f"Without a token of these collocates: {format_list(tokens.absent_bases)}."
    if undated_count := int(tokens.cells["count"].sum() - contrast.counts.totals.sum()):
        yield (
            f"The fits omit {format_count(undated_count, 'token')} of texts without a year; "
            f"{format_option('metadata')} can supply the years."
        )
    if 0 < (author_count := len(np.unique(contrast.counts.authors))) < MIN_AUTHOR_COUNT:
        yield f"The fits rest on {format_count(author_count, 'author')}; about {MIN_AUTHOR_COUNT} are needed."
    for name in config.predictors:
        if len(contrast.counts) and name not in contrast.levels["predictor"]:
            yield f"The predictor {name} has only one level in these tokens, and is not in the model."
