"""Score arrays of frequencies in cache-sized blocks, on all threads."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from collodrift._arrays import Array, FloatArray, make_slices
from collodrift._options import document_options
from collodrift._parallel import limit_threads, map_parallel
from collodrift._typing import PathLike
from collodrift.association.config import ScoringConfig
from collodrift.association.conservative import conservative_log_ratio
from collodrift.association.formulas import compute_surprisal_bound
from collodrift.association.measures import Measure, MeasureKind, Measures, resolve_measures
from collodrift.association.tables import Tables, build_tables, is_valid
from collodrift.config import ThreadConfig
from collodrift.exceptions import OptionError, TableError

DEFAULT_MEASURE = "log_likelihood"
BLOCK_SIZE = 1 << 15  # the counts of a block stay in the cache while all measures are computed
INTERVAL_BLOCK_SIZE = 1 << 17  # larger, because equal counts within a block are solved once
# Importing numba takes as long as scoring a few million tables with NumPy. Repeated calls of `score` amortize that
# cost, whereas a command scores only once.
MIN_COMPILED_SIZE_REPEATED = 20_000
MIN_COMPILED_SIZE_SINGLE = 5_000_000
SURPRISAL_BOUND = Measure("(surprisal bound)", compute_surprisal_bound)


@document_options(ScoringConfig, ThreadConfig)
def score(
    f: ArrayLike,
    f1: ArrayLike,
    f2: ArrayLike,
    n: ArrayLike,
    *,
    measures: Measures | None = None,
    alpha: float = 0.05,
    comparisons: int | None = None,
    combination: PathLike | None = None,
    threads: int | None = None,
) -> dict[str, FloatArray]:
    """Compute association scores of word pairs from their frequencies.

    Parameters
    ----------
    f
        The frequency of each pair. `f`, `f1`, `f2` and `n` are broadcast together.
    f1, f2
        The marginal frequencies of the first word (the base) and of the second.
    n
        The sample size: the total frequency of all pairs.
    measures
        A name from docs/measures.md, "all", or a function from `Tables` to an array; a list of these; or a dict from
        column names to these. The default is log_likelihood, unless `combination` is given.
    {options}

    Returns
    -------
    dict
        A float64 array for each measure. A count of 0 may give an infinite score, but never NaN.

    Raises
    ------
    TableError
        If a count is negative or missing, or if the counts are inconsistent.

    Examples
    --------
    >>> collodrift.score([30, 2], f1=[100, 40], f2=[60, 900], n=10_000, measures="dice")
    {'dice': array([0.375     , 0.00425532])}
    """
    arguments = locals()
    config = ScoringConfig.from_arguments(arguments)
    try:
        counts = np.broadcast_arrays(*map(_as_numeric_array, (f, f1, f2, n)))
    except (TypeError, ValueError) as error:
        raise TableError(f"f, f1, f2 and n must be numbers, or numeric arrays of equal shape ({error})") from error
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        scores = compute_scores(
            [count.reshape(-1) for count in counts],
            select_measures(measures, config.combination),
            alpha=config.alpha,
            comparisons=config.comparisons,
            min_compiled_size=MIN_COMPILED_SIZE_REPEATED,
        )
    return {name: values.reshape(counts[0].shape) for name, values in scores.items()}


def select_measures(measures: Measures | None, combination_path: PathLike | None) -> list[Measure]:
    """Return the saved combination, if any, followed by `measures`. With neither, return the default measure."""
    selected_measures = [] if measures is None else resolve_measures(measures)
    if combination_path:
        from collodrift.association.combination import load_combination

        return [load_combination(combination_path), *selected_measures]
    return selected_measures or resolve_measures(DEFAULT_MEASURE)


def compute_scores(
    counts: Sequence[Array],
    measures: Sequence[Measure],
    *,
    alpha: float = ScoringConfig.alpha,
    comparisons: int | None = None,
    min_compiled_size: int = MIN_COMPILED_SIZE_SINGLE,
) -> dict[str, FloatArray]:
    """Score the one-dimensional arrays f, f1, f2 and n. Formulas are compiled from `min_compiled_size` tables on."""
    table_count = len(counts[0])
    tail_probability = alpha / 2 / (comparisons or table_count or 1)
    screened_measures = [measure for measure in measures if _needs_screening(measure)]
    direct_measures = [measure for measure in measures if not _needs_screening(measure)]
    if screened_measures:
        direct_measures.append(SURPRISAL_BOUND)

    scores: dict[str, FloatArray] = {}
    block_sizes = {
        MeasureKind.FORMULA: BLOCK_SIZE,
        MeasureKind.INTERVAL: INTERVAL_BLOCK_SIZE,
        MeasureKind.CUSTOM: table_count + 1,
    }
    for kind in sorted({measure.kind for measure in direct_measures}):
        batch = [measure for measure in direct_measures if measure.kind is kind]
        if kind is MeasureKind.SERIES or (kind is MeasureKind.FORMULA and table_count >= min_compiled_size):
            scores |= _score_with_kernels(counts, batch)
        else:
            scores |= _score_with_numpy(counts, batch, block_sizes[kind], tail_probability)

    if screened_measures:
        rows = np.flatnonzero(scores[SURPRISAL_BOUND.name] >= -np.log(tail_probability))
        row_counts = [count[rows] for count in counts]
        for name, values in _score_with_numpy(row_counts, screened_measures, BLOCK_SIZE // 4, tail_probability).items():
            scores[name] = np.zeros(table_count)
            scores[name][rows] = values
    return {measure.name: scores[measure.name] for measure in measures}


def check_counts(counts: Sequence[Array], format_location: Callable[[int], str]) -> None:
    """Raise `TableError` for the first invalid table. `format_location` describes its row index."""
    for block in make_slices(len(counts[0]), BLOCK_SIZE):
        _build_valid_tables(counts, block, format_location)


def _needs_screening(measure: Measure) -> bool:
    """Return whether the measure is expensive, and is 0 for all tables that the surprisal bound rules out."""
    return measure.function is conservative_log_ratio


def _score_with_kernels(counts: Sequence[Array], measures: Sequence[Measure]) -> dict[str, FloatArray]:
    from collodrift.association.compiled import compile_kernel

    scores = {measure.name: np.empty(len(counts[0])) for measure in measures}
    kernels = {measure.name: compile_kernel(measure.function) for measure in measures}
    has_series = any(measure.kind is MeasureKind.SERIES for measure in measures)

    def score_block(block: slice) -> None:
        f, f1, f2, n = (np.ascontiguousarray(count[block], np.float64) for count in counts)
        if has_series:  # a series may not terminate for an invalid table
            _build_valid_tables(counts, block)
        if any(kernel(f, f1, f2, n, scores[name][block]) for name, kernel in kernels.items()):
            _build_valid_tables(counts, block)  # raises the error

    map_parallel(score_block, make_slices(len(counts[0]), BLOCK_SIZE))
    return scores


def _score_with_numpy(
    counts: Sequence[Array], measures: Sequence[Measure], block_size: int, tail_probability: float
) -> dict[str, FloatArray]:
    scores = {measure.name: np.empty(len(counts[0])) for measure in measures}

    def score_block(block: slice) -> None:
        tables = _build_valid_tables(counts, block)
        for measure in measures:
            arguments = (tables, tail_probability) if measure.kind is MeasureKind.INTERVAL else (tables,)
            with np.errstate(all="ignore"):
                values = np.asarray(measure.function(*arguments), np.float64)
            if values.shape != tables.N.shape:
                raise OptionError(
                    f"the measure {measure.name} must return one number for each table; "
                    f"expected the shape {tables.N.shape}, got {values.shape}"
                )
            scores[measure.name][block] = np.where(np.isnan(values), 0, values + 0.0)  # also replaces −0.0

    map_parallel(score_block, make_slices(len(counts[0]), block_size))
    return scores


def _as_numeric_array(values: ArrayLike) -> Array:
    array = np.asarray(values)
    return array if array.dtype.kind in "iuf" else array.astype(np.float64)


def _build_valid_tables(
    counts: Sequence[Array], block: slice, format_location: Callable[[int], str] = "row {}".format
) -> Tables:
    """Build the tables of a block, or raise `TableError` for the first invalid one."""
    block_counts = [count[block].astype(np.float64) for count in counts]
    with np.errstate(all="ignore"):
        tables = build_tables(*block_counts)
        invalid_rows = np.flatnonzero(~is_valid(tables))
    if len(invalid_rows):
        row = int(invalid_rows[0])
        description = _describe_invalid_table(*(float(count[row]) for count in block_counts))
        raise TableError(f"{format_location(block.start + row)}: {description}")
    return tables


def _describe_invalid_table(f: float, f1: float, f2: float, n: float) -> str:
    if np.isnan([f, f1, f2, n]).any():
        cause = "a count is missing"
    elif min(f, f1, f2, n) < 0:
        cause = "a count is negative"
    elif f > min(f1, f2):
        cause = "f must not exceed f1 or f2"
    elif f1 + f2 - f > n:
        cause = "f1 + f2 - f must not exceed N"
    else:
        cause = "N must not exceed 2^53"
    return f"invalid contingency table (f={f:.15g}, f1={f1:.15g}, f2={f2:.15g}, N={n:.15g}): {cause}"
