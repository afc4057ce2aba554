"""Compile a measure to a numba kernel: one fused, vectorized pass over the counts, without the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from collodrift._arrays import FloatArray
from collodrift._logging import notes_logger
from collodrift.association import exact, formulas, tables
from collodrift.association.formulas import LN2
from collodrift.association.tables import Number, Tables, build_tables, is_valid

Kernel = Callable[[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray], int]

JIT_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True}
JIT_MODULES = (tables, formulas, exact)
# 2·atanh(s) = 2s + 2s³/3 + 2s⁵/5 + …, where the omitted terms are below 1e-17 for |s| < 0.172.
ATANH_COEFFICIENTS = tuple(2 / (2 * k + 1) for k in range(10, 0, -1))
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@register_jitable(**JIT_OPTIONS)  # type: ignore[untyped-decorator]
def _compute_log(x: float, x_minus_one: float) -> float:
    """Compute ln x without branches or calls, so that LLVM vectorizes it. Near 1 it uses the exact `x_minus_one`."""
    bits = np.float64(x).view(np.int64)
    exponent = np.int32((bits - SQRT_HALF_BITS) >> 52)
    mantissa = np.int64(bits - (np.int64(exponent) << 52)).view(np.float64)  # in [√½, √2)
    offset = x_minus_one if exponent == 0 else mantissa - 1
    s = offset / (2 + offset)
    square = s * s
    series = 0.0
    for k in range(len(ATANH_COEFFICIENTS)):
        series = (series + ATANH_COEFFICIENTS[k]) * square
    result = exponent * LN2 + s * (2 + series)
    return (result if x < np.inf else x) if x > 0 else (-np.inf if x == 0 else np.nan)


@overload(tables.where, jit_options=JIT_OPTIONS)
def _overload_where(condition, if_true, if_false):  # type: ignore[no-untyped-def]
    return lambda condition, if_true, if_false: if_true if condition else if_false


@overload(tables.log, jit_options=JIT_OPTIONS)
def _overload_log(x):  # type: ignore[no-untyped-def]
    return lambda x: _compute_log(x, x - 1)


@overload(tables.log1p, jit_options=JIT_OPTIONS)
def _overload_log1p(x):  # type: ignore[no-untyped-def]
    return lambda x: _compute_log(1 + x, x)


def _register_functions() -> None:
    """Make the remaining functions of `JIT_MODULES` callable from a kernel."""
    for module in JIT_MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and function not in (tables.where, tables.log, tables.log1p):
                register_jitable(**JIT_OPTIONS)(function)


_register_functions()


@cache
def compile_kernel(formula: Callable[[Tables], Number]) -> Kernel:
    """Return `kernel(f, f1, f2, n, scores)`, which fills `scores` and returns the number of invalid tables."""
    # numba keys its cache by this file and the closure. Capturing the hash invalidates it when a formula changes.
    source_code = b"".join(Path(str(module.__file__)).read_bytes() for module in JIT_MODULES)
    source_hash = int.from_bytes(hashlib.sha256(source_code).digest()[:8]) >> 1

    def fill_scores(f: FloatArray, f1: FloatArray, f2: FloatArray, n: FloatArray, scores: FloatArray) -> int:
        invalid_count = source_hash - source_hash
        for index in range(len(scores)):
            table = build_tables(f[index], f1[index], f2[index], n[index])
            value = formula(table)
            scores[index] = value + 0.0 if value == value else 0.0  # replaces −0.0 and NaN with 0.0
            invalid_count += not is_valid(table)
        return invalid_count

    fill_scores.__qualname__ = f"kernel.{formula.__name__}"  # gives each formula its own cache file
    count_type = numba.types.Array(numba.float64, 1, "C", readonly=True)
    signature = numba.int64(count_type, count_type, count_type, count_type, numba.float64[::1])
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    with event.install_listener("numba:compile", _CompileListener(formula.__name__)):
        try:
            return numba.njit(signature, cache=True, **options)(fill_scores)
        except RuntimeError:  # no cache directory is writable
            return numba.njit(signature, **options)(fill_scores)


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Logs one note if a kernel is compiled rather than loaded from the cache."""

    def __init__(self, measure_name: str) -> None:
        self._measure_name = measure_name
        self._has_logged = False

    def on_start(self, _event: object) -> None:
        if not self._has_logged:
            self._has_logged = True
            notes_logger.warning("compiling %s for this processor; later runs use the cache", self._measure_name)

    def on_end(self, _event: object) -> None:
        pass
