"""Progress bars. They are disabled unless the caller enables them, as the command line does."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

DISPLAY_DELAY_SECONDS = 1.0
_is_enabled = ContextVar("progress_enabled", default=False)


@contextmanager
def show_progress(enabled: bool = True) -> Iterator[None]:
    """Draw a progress bar on standard error for any task in the block that takes over a second.

    Parameters
    ----------
    enabled
        False disables the bars that an enclosing block enabled.
    """
    token = _is_enabled.set(enabled)
    try:
        yield
    finally:
        _is_enabled.reset(token)


def is_progress_enabled() -> bool:
    """Return whether progress bars are enabled, for libraries that draw their own."""
    return _is_enabled.get()


@contextmanager
def report_progress(description: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Yield a thread-safe function that advances a progress bar by the given amount."""
    is_enabled = _is_enabled.get()
    start_time = time.monotonic()
    lock = threading.Lock()
    completed = 0
    bar = None

    def advance(amount: int) -> None:
        nonlocal completed, bar
        with lock:
            completed += amount
            if bar is not None:
                bar.update(amount)
            elif is_enabled and time.monotonic() - start_time > DISPLAY_DELAY_SECONDS:
                from tqdm import tqdm

                bar = tqdm(
                    desc=description,
                    total=total,
                    initial=completed,
                    unit=unit,
                    unit_scale=True,
                    leave=False,
                    file=sys.stderr,
                )
                stack.enter_context(bar)

    with ExitStack() as stack:
        yield advance
