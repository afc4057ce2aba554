"""Format estimates for the summary, the LaTeX tables and the figures."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from collodrift.io.terminal import format_year

MIN_PRINTED_P_VALUE = 0.001
TREND_STATUSES = ("fitted", "separated")


def format_number(value: float | None, decimal_count: int = 2) -> str:
    """Write a number that may be infinite or missing."""
    if value is None:
        return ""
    return f"{value:z,.{decimal_count}f}" if math.isfinite(value) else ("∞" if value > 0 else "-∞")


def format_date(year: float | None) -> str:
    """Write a year that may be infinite or missing."""
    return format_year(year) if year is not None and math.isfinite(year) else format_number(year)


def format_limits(row: Mapping[str, Any], name: str, format_value: Callable[[Any], str] = format_number) -> str:
    """Write the confidence limits of the column `name`."""
    limits = (row[f"{name}_low"], row[f"{name}_high"])
    return "" if None in limits else f"[{', '.join(map(format_value, limits))}]"


def format_estimate(row: Mapping[str, Any], name: str, format_value: Callable[[Any], str] = format_number) -> str:
    """Write the value of the column `name` with its confidence limits."""
    return f"{format_value(row[name])} {format_limits(row, name, format_value)}".strip()


def format_p_value(p_value: float | None) -> str:
    """Write a p-value with three decimals, or as an upper bound."""
    if p_value is not None and p_value < MIN_PRINTED_P_VALUE:
        return f"< {MIN_PRINTED_P_VALUE}"
    return format_number(p_value, 3)


def format_level(level: float) -> str:
    """Write a confidence level as a percentage."""
    return f"{100 * level:g}%"


def has_midpoint(fit: Mapping[str, Any]) -> bool:
    """Return whether a row of the fits has a midpoint that means something."""
    return fit["status"] in TREND_STATUSES and fit["midpoint"] is not None
