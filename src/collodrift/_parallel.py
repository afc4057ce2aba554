"""Parallel maps on threads and on executors.

All nested `map_parallel` calls share one thread budget. Threads last for one call, so callers may fork safely.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from collodrift._progress import report_progress
from collodrift.exceptions import ClusterError, require_extra

Item = TypeVar("Item")
Output = TypeVar("Output")

CONNECT_TIMEOUT_SECONDS = 10
WORKER_TIMEOUT_SECONDS = 30  # how long a cluster may have no worker
POLL_INTERVAL_SECONDS = 1
JOIN_INTERVAL_SECONDS = 0.05


class _ThreadBudget:
    """The number of additional threads that may run. It is negative while the budget is briefly exceeded."""

    def __init__(self, thread_count: int) -> None:
        self.thread_count = thread_count
        self.free_count = thread_count - 1
        self.is_cancelled = False
        self._lock = threading.Lock()

    def try_acquire(self) -> bool:
        with self._lock:
            is_free = self.free_count > 0
            self.free_count -= is_free
            return is_free

    def adjust(self, difference: int) -> None:
        with self._lock:
            self.free_count += difference


_current_budget: ContextVar[_ThreadBudget | None] = ContextVar("thread_budget", default=None)


def get_thread_count() -> int:
    """Return the size of the current thread budget. The default is the number of usable cores."""
    if budget := _current_budget.get():
        return budget.thread_count
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def limit_threads(thread_count: int | None) -> Iterator[_ThreadBudget]:
    """Set the thread budget of the block. None keeps the enclosing budget."""
    budget = _current_budget.get()
    if budget is None or thread_count not in (None, budget.thread_count):
        budget = _ThreadBudget(thread_count or get_thread_count())
    token = _current_budget.set(budget)
    try:
        yield budget
    finally:
        _current_budget.reset(token)


@contextmanager
def limit_blas_threads(thread_count: int) -> Iterator[None]:
    """Limit the thread pool of the BLAS within the block."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == str(thread_count):  # saves scanning the loaded libraries
        yield
        return
    from threadpoolctl import threadpool_limits

    with threadpool_limits(thread_count, "blas"):
        yield


class _ParallelMap:
    """One call of `map_parallel`. Closures would form a reference cycle, which keeps their arrays alive."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any], budget: _ThreadBudget) -> None:
        self.function = function
        self.budget = budget
        self.pending = enumerate(items)
        self.outputs: list[Any] = [None] * len(items)
        self.errors: dict[int, BaseException] = {}
        self.workers: list[threading.Thread] = []

    def process_items(self, *, is_worker: bool) -> None:
        for index, item in self.pending:
            try:
                if self.budget.is_cancelled:
                    raise KeyboardInterrupt
                if index + 1 < len(self.outputs) and self.budget.try_acquire():
                    worker = threading.Thread(target=copy_context().run, args=(self._run_worker,))
                    worker.start()
                    self.workers.append(worker)
                self.outputs[index] = self.function(item)
            except BaseException as error:
                self.errors[index] = error
                self.budget.is_cancelled |= not isinstance(error, Exception)
            if self.errors or (is_worker and self.budget.free_count < 0):
                return

    def join_workers(self) -> None:
        self.budget.adjust(1)  # this thread is idle while it waits
        try:
            for thread in self.workers:
                while thread.is_alive():  # Polars' signal handler restarts an untimed wait, which would delay Ctrl-C
                    thread.join(JOIN_INTERVAL_SECONDS)
        except BaseException:
            self.budget.is_cancelled = True
            raise
        finally:
            self.budget.adjust(-1)

    def _run_worker(self) -> None:
        try:
            self.process_items(is_worker=True)
        finally:
            self.budget.adjust(1)


def map_parallel(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Apply `function` to each item, on the calling thread and on as many more as the budget has free.

    A failure or an interrupt cancels the items that have not started. The error of the first failed item is raised.
    """
    with limit_threads(None) as budget:
        call = _ParallelMap(function, items, budget)
        call.process_items(is_worker=False)
        if call.workers:
            call.join_workers()
    if call.errors:
        raise call.errors[min(call.errors)]
    return call.outputs


def run_parallel(*tasks: Callable[[], Any]) -> list[Any]:
    """Call independent functions concurrently, and return their results in order."""
    return map_parallel(lambda task: task(), tasks)


def map_on_executor(
    function: Callable[[Item], Output],
    items: Sequence[Item],
    collect: Callable[[Output], None],
    *,
    executor: Any,
    scheduler: str | None,
) -> None:
    """Apply `function` to each item on `executor` or the Dask cluster at `scheduler`, and collect the results."""
    from concurrent.futures import BrokenExecutor, CancelledError, wait

    with ExitStack() as stack, report_progress("counting", len(items), " jobs") as advance:
        executor = executor or stack.enter_context(_connect_client(str(scheduler)))
        if hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        client = getattr(executor, "_client", None)  # only Dask's executor has one
        pending = {executor.submit(function, item) for item in items}
        try:
            while pending:
                finished, pending = wait(pending, POLL_INTERVAL_SECONDS, "FIRST_EXCEPTION")
                for future in finished:
                    collect(future.result())
                advance(len(finished))
                if client and not finished:
                    _wait_for_worker(client)
        except BaseException as error:
            for future in pending:
                future.cancel()
            if isinstance(error, BrokenExecutor | CancelledError) or type(error).__name__ == "KilledWorker":
                raise ClusterError(f"the workers did not finish ({type(error).__name__}: {error})") from error
            raise


def _connect_client(address: str) -> Any:
    with require_extra("dask"):
        from distributed import Client

    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"no Dask scheduler responds at {address}; start one with `dask scheduler`") from error


def _wait_for_worker(client: Any) -> None:
    """Raise `ClusterError` unless the cluster has a worker within the timeout. Dask itself would wait indefinitely."""
    deadline = time.monotonic() + WORKER_TIMEOUT_SECONDS
    try:
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the Dask scheduler has had no worker for {WORKER_TIMEOUT_SECONDS} seconds; "
                    f"start one with `dask worker {client.scheduler.address}`"
                )
            time.sleep(POLL_INTERVAL_SECONDS)
    except (OSError, AttributeError) as error:  # a closed client has no scheduler attribute
        raise ClusterError(f"lost the connection to the Dask scheduler ({error})") from error
