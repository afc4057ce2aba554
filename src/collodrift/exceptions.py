"""The exception hierarchy. Each message gives the location, the offending value and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class CollodriftError(ValueError):
    """Base class of every error that the caller can correct."""


class CorpusError(CollodriftError):
    """A corpus is unreadable, has changed since it was read, or contains no usable data."""


class PeriodError(CollodriftError):
    """The texts cannot be assigned to chronologically ordered periods."""


class TableError(CollodriftError):
    """A table, word list, vector file or saved file is invalid."""


class ModelError(CollodriftError):
    """A language model, parser or classifier cannot be loaded or is unsuitable for the task."""


class ClusterError(CollodriftError):
    """A cluster is unreachable or has lost its workers."""


class OptionError(CollodriftError):
    """An option or argument has an invalid value."""


class OutputError(CollodriftError):
    """An output file cannot be written."""


class MissingExtraError(CollodriftError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert a failed import in the block to a `MissingExtraError` that names `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is required; install it with pip install ".[{extra}]" in the collodrift source directory'
        ) from error
