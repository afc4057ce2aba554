"""Lazy exports. The `__init__.pyi` stub of a public package is its only list of names."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import lazy_loader

from collodrift._fork import make_fork_safe


def attach_exports(package: str, path: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for a package. Exported functions are made fork-safe."""
    load_attribute, list_attributes, names = lazy_loader.attach_stub(package, path)

    def get_attribute(name: str) -> Any:
        value = load_attribute(name)
        # A context manager has to run in the caller's process.
        if isinstance(value, FunctionType) and not hasattr(value, "__wrapped__"):
            value = make_fork_safe(value)
            value.__module__ = package  # pickle looks the wrapper up under its exported name
        setattr(sys.modules[package], name, value)
        return value

    return get_attribute, list_attributes, names
