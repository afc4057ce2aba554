"""The `Measure` type, and the decorator that registers a built-in measure."""

import enum
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from collodrift.association.tables import Number

Function = TypeVar("Function", bound=Callable[..., Number])


class MeasureKind(enum.IntEnum):
    """How the function of a measure is evaluated. "all" lists the measures in this order."""

    FORMULA = enum.auto()  # a closed form, which runs through NumPy or compiled
    SERIES = enum.auto()  # a scalar loop, which only runs compiled
    INTERVAL = enum.auto()  # runs through NumPy, with a tail probability as its second argument
    CUSTOM = enum.auto()  # the caller's function, which receives all tables in one call


class Measure(NamedTuple):
    """An association measure. `name` is the name of its output column."""

    name: str
    function: Callable[..., Number]
    kind: MeasureKind = MeasureKind.FORMULA


ALIASES_BY_MEASURE: dict[Measure, tuple[str, ...]] = {}


def register_measure(*aliases: str, kind: MeasureKind = MeasureKind.FORMULA) -> Callable[[Function], Function]:
    """Register a function as a measure, under its name and under `aliases`, such as its name in UCS."""

    def decorator(function: Function) -> Function:
        ALIASES_BY_MEASURE[Measure(function.__name__, function, kind)] = aliases
        return function

    return decorator
