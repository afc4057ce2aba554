"""Run the parser in this process or in several."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

from collodrift._options import format_option
from collodrift._parallel import get_thread_count
from collodrift.exceptions import ModelError, require_extra

Item = TypeVar("Item")
Output = TypeVar("Output")

MIN_BYTES_PER_PROCESS = 200_000  # less text takes about as long to parse as a model takes to load
MEMORY_BYTES_PER_PROCESS = 1_500_000_000
MAX_GPU_PROCESSES = 2  # they share the GPU's memory
GC_THRESHOLD = 200_000  # a full collection walks the model and the dictionaries
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS"), "1"
)


def choose_process_count(input_size: int) -> int:
    """Return one process for each core, or fewer if the text is short, memory is scarce, or there may be a GPU."""
    limits = [get_thread_count(), input_size // MIN_BYTES_PER_PROCESS]
    if "SC_PHYS_PAGES" in getattr(os, "sysconf_names", ()):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MEMORY_BYTES_PER_PROCESS)
    if find_spec("cupy"):
        limits.append(MAX_GPU_PROCESSES)
    return max(min(limits), 1)


class Workers:
    """An ordered, lazy map over a process pool. Without an executor it runs in this process."""

    def __init__(self, executor: Any, process_count: int) -> None:
        self._executor = executor
        self.process_count = process_count

    def warm_up(self, load: Callable[[], object]) -> None:
        """Let idle processes fill their caches while this one is busy. A failure recurs in the task that needs them."""
        for _ in range(self.process_count if self._executor else 0):
            self._executor.submit(_discard_result, load)

    def call(self, function: Callable[[Item], Output], item: Item) -> Output:
        """Apply `function` in one of the processes."""
        return next(self.map(function, [item]))

    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        """Apply `function` to each item, with at most two items in flight for each process."""
        if self._executor is None:
            yield from map(function, items)
            return
        futures: deque[Future[Output]] = deque()
        for item in items:
            futures.append(self._executor.submit(function, item))
            if len(futures) > 2 * self.process_count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()


@contextmanager
def start_workers(process_count: int) -> Iterator[Workers]:
    """Start the processes. Unlike those of `multiprocessing`, loky's do not run the caller's script again."""
    if process_count == 1:
        yield Workers(None, 1)
        return
    with require_extra("spacy"):
        from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        process_count, initializer=gc.set_threshold, initargs=(GC_THRESHOLD,), env=SINGLE_THREAD_ENVIRONMENT
    )
    try:
        yield Workers(executor, process_count)
    except BrokenExecutor as error:
        raise ModelError(
            f"a parser process was killed, probably for lack of memory; run again with {format_option('processes', 1)}"
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


def _discard_result(function: Callable[[], object]) -> None:
    function()
