"""Type aliases of the public signatures. This module imports no third-party library."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol


class DataFrameLike(Protocol):
    """A Polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


PathLike = str | os.PathLike[str]
TableLike = PathLike | DataFrameLike
TableList = TableLike | Sequence[TableLike]
Strings = str | Sequence[str]
Integers = int | str | Sequence[int]
WordList = PathLike | Iterable[str] | DataFrameLike
Conditions = str | Sequence[str] | Mapping[str, Any]
LemmaMap = TableLike | Mapping[str, str]
