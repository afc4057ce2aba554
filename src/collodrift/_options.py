"""Declare and validate options. One declaration serves the Python API, its docstrings, the CLI and run.json."""

import enum
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self, TypeVar, dataclass_transform

from collodrift.exceptions import OptionError

ConfigType = TypeVar("ConfigType")
Function = TypeVar("Function", bound=Callable[..., Any])

_uses_flag_style = False  # global rather than a context variable, because worker threads build messages too


class ValueType(enum.Enum):
    """The type of an option's value. Each member's value describes it in error messages."""

    BOOL = "True or False"
    INT = "an integer"
    FLOAT = "a number"
    STR = "a string"
    PATH = "a path"
    TABLE = "a path or a data frame"
    WORDS = "a path or a list of words"
    MEASURE = "a name or a function"
    OBJECT = "an object"  # not available on the command line


class Option(NamedTuple):
    """The declaration of an option."""

    default: Any
    value_type: ValueType
    metavar: str
    help: str
    multiple: bool = False
    comma_separated: bool = False  # implies `multiple`
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    flag: str | None = None  # the name on the command line, if it differs from the keyword
    paper_default: Any = None  # the default under preset="paper"; the keyword's own default is then None

    @property
    def is_sequence(self) -> bool:
        return self.multiple or self.comma_separated


def declare_option(default: Any, value_type: ValueType, metavar: str, help: str, **attributes: Any) -> Any:
    """Declare a field of a `Config`. The keyword arguments are the remaining fields of `Option`."""
    return field(default=default, metadata={"option": Option(default, value_type, metavar, help, **attributes)})


@dataclass_transform(kw_only_default=True, frozen_default=True)
def define_config(cls: type[ConfigType]) -> type[ConfigType]:
    """Make a frozen dataclass without `__repr__` and `__eq__`, whose generation would slow every start."""
    return dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)


@define_config
class Config:
    """A validated group of options. The docstring of a subclass is its section title in `--help`."""

    def __post_init__(self) -> None:
        for name, option in self.get_options().items():
            value = getattr(self, name)
            if option.is_sequence:
                value = tuple(_validate_value(name, item, option) for item in _as_items(name, value, option))
            elif value is not None:
                value = _validate_value(name, value, option)
            object.__setattr__(self, name, value)

    @classmethod
    def get_options(cls) -> dict[str, Option]:
        """Return the declarations by keyword."""
        return {declaration.name: declaration.metadata["option"] for declaration in fields(cls)}

    @classmethod
    def select_arguments(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the entries of `arguments` that belong to this group."""
        return {name: arguments[name] for name in cls.get_options() if name in arguments}

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build the group from a function's `locals()`. None selects the default, which may depend on the preset."""
        values = {name: value for name, value in cls.select_arguments(arguments).items() if value is not None}
        if arguments.get("preset") == "paper":
            for name, option in cls.get_options().items():
                if option.paper_default is not None:
                    values.setdefault(name, option.paper_default)
        return cls(**values)

    def get_overrides(self) -> dict[str, Any]:
        """Return the options whose values differ from their defaults."""
        return {name: value for name, value in vars(self).items() if not _is_default(value, self.get_options()[name])}


def document_options(*config_classes: type[Config]) -> Callable[[Function], Function]:
    """Replace the line `{options}` of a numpydoc docstring with the help of the function's declared keywords."""

    def decorator(function: Function) -> Function:
        options = {name: option for cls in config_classes for name, option in cls.get_options().items()}
        options = {name: options[name] for name in function.__kwdefaults__ or () if name in options}
        function.declared_options = options  # type: ignore[attr-defined]
        before, _, after = (function.__doc__ or "").partition("{options}")
        indent = before[before.rfind("\n") + 1 :]
        entries = [f"{name}\n{indent}    {describe_option(option)}" for name, option in options.items()]
        function.__doc__ = before + f"\n{indent}".join(entries) + after
        return function

    return decorator


def describe_option(option: Option) -> str:
    """Return an option's help text, followed by its defaults."""
    default = ",".join(map(str, option.default)) if option.is_sequence else option.default
    notes = []
    if default not in (None, "") and default is not False:
        notes.append(f"default: {default}")
    if option.paper_default is not None:
        notes.append(f"paper preset: {option.paper_default}")
    return f"{option.help} [{'; '.join(notes)}]" if notes else option.help


@contextmanager
def use_flag_style() -> Iterator[None]:
    """Make `format_option` write command-line flags within the block."""
    global _uses_flag_style
    previous_style = _uses_flag_style
    _uses_flag_style = True
    try:
        yield
    finally:
        _uses_flag_style = previous_style


def format_option(name: str, value: Any = None, *, flag: str | None = None) -> str:
    """Write an option for a message as the caller would: `period_width=50` or `--period-width 50`."""
    if not _uses_flag_style:
        return name if value is None else f"{name}={value!r}"
    flag = "--" + (flag or name).replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"


def is_frame(value: object) -> bool:
    """Return whether `value` is a Polars or pandas data frame, without importing either library."""
    return hasattr(type(value), "columns")


def _is_default(value: Any, option: Option) -> bool:
    return isinstance(value, type(option.default)) and value == option.default


def _as_items(name: str, value: Any, option: Option) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, Mapping) and option.value_type is ValueType.STR:
        return [f"{key}={item}" for key, items in value.items() for item in _as_items(name, items, option)]
    if isinstance(value, str) and option.comma_separated:
        items = [item.strip() for item in value.split(",")]
        try:
            return list(map(int, items)) if option.value_type is ValueType.INT else items
        except ValueError:
            raise OptionError(f"{format_option(name)} must be comma-separated integers; got {value!r}") from None
    is_scalar = isinstance(value, str | Mapping) or is_frame(value) or not isinstance(value, Iterable)
    return [value] if is_scalar else list(value)


def _validate_value(name: str, value: Any, option: Option) -> Any:
    """Return the value in its canonical Python type, or raise `OptionError`."""
    label = format_option(name, flag=option.flag)
    match option.value_type, value:
        case ValueType.BOOL, bool():
            return value
        case ValueType.INT, numbers.Integral():
            return _validate_range(label, int(value), option)
        case ValueType.FLOAT, numbers.Real():
            return _validate_range(label, float(value), option)
        case ValueType.STR | ValueType.MEASURE, str() | os.PathLike():
            if option.choices and value not in option.choices:
                raise OptionError(f"{label} must be one of {', '.join(option.choices)}; got {value!r}")
            return os.fspath(value)
        case ValueType.PATH | ValueType.TABLE | ValueType.WORDS, str() | os.PathLike():
            return os.fspath(value)
        case ValueType.TABLE | ValueType.WORDS, _ if is_frame(value):
            return value
        case ValueType.TABLE, Mapping():
            return value
        case ValueType.WORDS, Iterable():
            return tuple(map(str, value))
        case ValueType.MEASURE, _ if callable(value):
            return value
        case ValueType.OBJECT, _:
            return value
    raise OptionError(f"{label} must be {option.value_type.value}; got {value!r}")


def _validate_range(label: str, value: float, option: Option) -> float:
    minimum = float("-inf") if option.minimum is None else option.minimum
    maximum = float("inf") if option.maximum is None else option.maximum
    if not minimum <= value <= maximum:
        expected_range = f"at least {minimum}" if option.maximum is None else f"in [{minimum}, {maximum}]"
        raise OptionError(f"{label} must be {expected_range}; got {value}")
    return value
