"""The base class of result objects."""

import html
from typing import Any

from collodrift._fork import ForkSafe


class BaseResult(ForkSafe):
    """A result that is displayed as its `summary`, at a prompt and in a notebook."""

    def summary(self) -> str:
        """Describe the result in plain text."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x:auto;white-space:pre">{html.escape(self.summary())}</pre>'


class HasCounts:
    """A result that stands for its `counts` wherever a corpus is expected."""

    counts: Any
