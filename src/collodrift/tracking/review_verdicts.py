"""The verdicts of a review sheet, and the figures of section 5 of Garcia and García-Salido (2019)."""

import polars as pl

from collodrift._options import document_options
from collodrift._typing import TableLike
from collodrift.config import TableConfig
from collodrift.exceptions import TableError
from collodrift.io.table_reader import Table, read_table
from collodrift.io.text import normalize_name

CORRECT = "correct"
PARSE_ERROR = "parse_error"
MISSED = "missed"
REPLACEMENT_ERRORS = {
    "collocate_sense": "the new collocate means something else",
    "verb_sense": "the single verb means something else",
    "base_sense": "the new base means something else",
    "replacement_parse_error": "the replacement is a parser's error",
}
VERDICTS = {
    CORRECT: "the replacement keeps the meaning or, where none is proposed, none exists",
    PARSE_ERROR: "the old pair is a parser's error",
    **REPLACEMENT_ERRORS,
    MISSED: "none is proposed, but one exists",
}
FIGURE_SCHEMA = {"figure": pl.String, "count": pl.Int64, "of": pl.Int64} | dict.fromkeys(
    ("percent", "low", "high"), pl.Float64
)


def read_verdicts(sheet: Table) -> pl.Series:
    """Return the normalized column `verdict`, with null where a row is not judged yet."""
    cells = sheet.get_column("verdict")
    verdicts = pl.Series([cell and normalize_name(cell) for cell in cells], dtype=pl.String)
    sheet.raise_if_any(
        ~verdicts.is_in(list(VERDICTS)).fill_null(True),
        lambda row: f"verdict must be one of {', '.join(VERDICTS)}; got {cells[row]!r}",
    )
    return verdicts


@document_options(TableConfig)
def review_figures(
    sheet: TableLike,
    *,
    table_encoding: str = "cp1252",
) -> pl.DataFrame:
    """Compute the precision and the error table of the 2019 paper from a filled-in sample.

    Parameters
    ----------
    sheet
        The table of `review_sample`, with its column `verdict` filled in.
    {options}

    Returns
    -------
    polars.DataFrame
        A row for each figure, in per cent with Wilson's 95% interval.
    """
    table = read_table(sheet, ("replacement", "verdict"), encoding=TableConfig.from_arguments(locals()).table_encoding)
    verdicts = read_verdicts(table)
    if verdicts.is_null().all():
        raise TableError(f"{table.name}: the column verdict is empty; fill it in with {', '.join(VERDICTS)}")
    has_proposal = table.get_column("replacement").fill_null("none") != "none"
    is_wrong = verdicts.is_in(list(REPLACEMENT_ERRORS))
    table.raise_if_any(
        (is_wrong & ~has_proposal | (verdicts == MISSED) & has_proposal).fill_null(False),
        lambda row: f"{verdicts[row]} is for a row {'without' if has_proposal[row] else 'with'} a replacement",
    )
    is_parsed = verdicts != PARSE_ERROR
    proportions = {
        "Prec_Alt": ((verdicts == CORRECT) & has_proposal, is_parsed & has_proposal),
        "Prec_Dia": (verdicts == CORRECT, is_parsed),
        "parsing_errors": (~is_parsed, verdicts.is_not_null()),
        **{error: (verdicts == error, is_wrong) for error in REPLACEMENT_ERRORS},
        "not_judged": (verdicts.is_null(), has_proposal.is_not_null()),
    }
    rows = [
        (name, *_estimate_percentage(int(hits.sum()), int(trials.sum())))
        for name, (hits, trials) in proportions.items()
    ]
    return pl.DataFrame(rows, FIGURE_SCHEMA, orient="row")


def _estimate_percentage(count: int, total: int) -> tuple[float | None, ...]:
    from scipy.stats import binomtest

    if not total:
        return count, total, None, None, None
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return count, total, *(round(100 * proportion, 1) for proportion in (count / total, low, high))
