"""Look up association measures by name."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping

from collodrift.association import conservative, exact, formulas  # noqa: F401 (importing registers their measures)
from collodrift.association.registry import ALIASES_BY_MEASURE, Measure, MeasureKind
from collodrift.association.tables import Number, Tables
from collodrift.exceptions import OptionError

__all__ = ["MEASURES", "Measure", "MeasureKind", "MeasureLike", "Measures", "resolve_measure", "resolve_measures"]

MeasureLike = str | Callable[[Tables], Number]
Measures = MeasureLike | Iterable[MeasureLike] | Mapping[str, MeasureLike]


def _normalize_measure_name(name: str) -> str:
    """Remove case, punctuation and the prefix "am." of UCS."""
    return re.sub(r"^am\.|[\W_]", "", name.lower())


MEASURES = {measure.name: measure for measure in sorted(ALIASES_BY_MEASURE, key=lambda measure: measure.kind)}
_MEASURES_BY_ALIAS = {
    _normalize_measure_name(name): measure
    for measure, aliases in ALIASES_BY_MEASURE.items()
    for name in (measure.name, *aliases)
}


def resolve_measure(measure: MeasureLike, column_name: str | None = None) -> Measure:
    """Return the built-in measure of that name, or wrap a function of `Tables`."""
    if callable(measure):
        return Measure(column_name or getattr(measure, "__name__", "measure"), measure, MeasureKind.CUSTOM)
    builtin_measure = _MEASURES_BY_ALIAS.get(_normalize_measure_name(str(measure)))
    if builtin_measure is None:
        suggestions = difflib.get_close_matches(str(measure).lower(), MEASURES, 3)
        hint = f"did you mean {' or '.join(suggestions)}?" if suggestions else f"expected one of {', '.join(MEASURES)}"
        raise OptionError(f"there is no measure {measure!r}; {hint}")
    return builtin_measure._replace(name=column_name or measure)


def resolve_measures(measures: Measures) -> list[Measure]:
    """Resolve one measure, an iterable, or a mapping from column names. "all" expands to every built-in measure."""
    if isinstance(measures, Mapping):
        return [resolve_measure(measure, column_name) for column_name, measure in measures.items()]
    measures_by_name: dict[str, Measure] = {}
    for item in [measures] if isinstance(measures, str) or callable(measures) else measures:
        for measure in MEASURES.values() if item == "all" else [resolve_measure(item)]:
            if measures_by_name.setdefault(measure.name, measure) != measure:
                raise OptionError(f"two measures are named {measure.name!r}; pass a dict from column names to measures")
    return list(measures_by_name.values())
