"""Render the tables for an article as `tabular` environments with the rules of the package booktabs."""

from collections.abc import Sequence

import polars as pl

from collodrift.io.terminal import escape_controls
from collodrift.variation.formatting import (
    format_date,
    format_level,
    format_limits,
    format_number,
    format_p_value,
    has_midpoint,
)

ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would start its arguments
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",  # an active character in several languages of babel
        "\n": " ",
    }
)
NUMBER_SYMBOLS = str.maketrans({"-": "$-$", "∞": r"$\infty$", "<": "$<$", ">": "$>$"})
MISSING_VALUE = "--"
Row = Sequence[str]


def escape_latex(text: str) -> str:
    """Return LaTeX that prints `text` literally."""
    return escape_controls(text).translate(ESCAPES)


def render_variant_table(variants: pl.DataFrame) -> str:
    """Return a row for each base and a column for each period. A cell lists the tokens of the collocates."""
    periods, collocates = (variants[name].unique(maintain_order=True).to_list() for name in ("period", "collocate"))
    tokens = variants["tokens"].to_numpy().reshape(-1, len(collocates), len(periods))
    bases = variants["base"].gather_every(tokens[0].size).to_list()
    rows = []
    for name, base_tokens in zip(["All", *map(_italicize_word, bases[1:])], tokens, strict=True):
        columns = [*base_tokens.T.tolist(), base_tokens.sum(axis=1).tolist()]
        cells = ["/".join(f"{count:,}" for count in column) if any(column) else MISSING_VALUE for column in columns]
        rows.append([name, *cells])
    title = "Tokens of " + "/".join(map(_italicize_word, collocates))
    headers = [
        ["", rf"\multicolumn{{{len(periods) + 1}}}{{c}}{{{title}}}"],
        ["Base", *map(escape_latex, periods), "Total"],
    ]
    return _render_tabular("l" + "c" * (len(periods) + 1), [headers, rows[1:], rows[:1]])


def render_total_table(variants: pl.DataFrame) -> str:
    """Return the measures of the pooled bases, with a block for each collocate and a column for each period."""
    pooled = variants.drop_nulls("sample_size").with_columns(pl.col("share") * 100)
    sample_size = pooled["sample_size"][0]
    measures = (
        ("Tokens", "tokens", 0),
        (r"Share (\%)", "share", 1),
        ("Per million words", "per_million", 1),
        ("Authors", "authors", 0),
        ("Types", "types", 0),
        (f"Types in {sample_size:,} tokens", "expected_types", 1),
        (f"Productivity at {sample_size:,} tokens", "productivity", 2),
    )
    blocks = []
    for rows in pooled.partition_by("collocate"):
        block = [
            ["", label, *(_typeset_number(format_number(value, decimal_count)) for value in rows[name])]
            for label, name, decimal_count in measures
        ]
        block[0][0] = _italicize_word(rows["collocate"][0])
        blocks.append(block)
    periods = pooled["period"].unique(maintain_order=True)
    return _render_tabular("ll" + "r" * len(periods), [[["", "", *map(escape_latex, periods)]], *blocks])


def render_fit_table(fits: pl.DataFrame, level: float, year_range: Sequence[int]) -> str:
    """Return the curve and the lead of each base, with a block for each contrast."""

    def format_bounded_date(year: float | None) -> str:
        """Write a year that is far outside `year_range` as a bound."""
        if year is not None:
            first_year, last_year = year_range or (year, year)
            if year < 2 * first_year - last_year:
                return f"< {format_date(first_year)}"
            if year > 2 * last_year - first_year:
                return f"> {format_date(last_year)}"
        return format_date(year)

    interval = escape_latex(f"{format_level(level)} CI")
    blocks: list[list[Row]] = [
        [["Base", "Tokens", "Midpoint", interval, "Slope", interval, "Lead (years)", "$p$ (Holm)"]]
    ]
    for contrast in fits.partition_by("new"):
        rows: list[Row] = []
        for index, fit in enumerate(contrast.iter_rows(named=True)):
            midpoint = (format_bounded_date(fit["midpoint"]), format_limits(fit, "midpoint", format_bounded_date))
            cells = [
                format_number(fit["old_tokens"] + fit["new_tokens"], 0),
                *(midpoint if has_midpoint(fit) else ("", "")),
                format_number(fit["slope"]),
                "" if fit["slope"] is None else format_limits(fit, "slope"),
                format_number(fit["lead_years"], 0),
                format_p_value(fit["lead_p_adjusted"]),
            ]
            rows.append([_italicize_word(fit["base"]) if index else "All", *map(_typeset_number, cells)])
        title = f"{_italicize_word(contrast['new'][0])} against {_italicize_word(contrast['old'][0])}"
        blocks.append([[rf"\multicolumn{{8}}{{l}}{{{title}}}"], *rows])
    return _render_tabular("lrrcrcrr", blocks)


def _italicize_word(word: str) -> str:
    return rf"\textit{{{escape_latex(word)}}}"


def _typeset_number(text: str) -> str:
    return text.translate(NUMBER_SYMBOLS).replace("$$", "") or MISSING_VALUE


def _render_tabular(alignments: str, blocks: Sequence[Sequence[Row]]) -> str:
    body = "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in block) for block in blocks)
    return f"\\begin{{tabular}}{{{alignments}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
