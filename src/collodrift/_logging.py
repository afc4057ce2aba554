"""Loggers. The library prints nothing unless the caller installs a handler."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logging.getLogger("collodrift").addHandler(logging.NullHandler())
get_logger = logging.getLogger
notes_logger = get_logger("collodrift.notes")  # the command line prints its warnings as they occur


@contextmanager
def show_notes(print_note: Callable[[str], None]) -> Iterator[None]:
    """Pass each warning of `notes_logger` to `print_note` within the block."""

    class NoteHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print_note(record.getMessage())

    handler = NoteHandler(logging.WARNING)
    notes_logger.addHandler(handler)
    try:
        yield
    finally:
        notes_logger.removeHandler(handler)
