"""Run public calls in a fresh interpreter when the current process is a fork.

A fork copies the state of Polars' thread pool but not its threads, so most Polars operations deadlock in the child.
A standard process executor cannot serve here: the workers of `multiprocessing.Pool` are daemonic, and may not start
one.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Output = TypeVar("Output")


class _ServerState(threading.local):
    connection: Any = None
    process: Any = None


_server = _ServerState()
_is_polars_unusable = False


def _reset_after_fork() -> None:
    global _server, _is_polars_unusable
    _server = _ServerState()
    _is_polars_unusable = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)


def make_fork_safe(function: Callable[Parameters, Output]) -> Callable[Parameters, Output]:
    """Wrap `function` so that it runs in the server process if Polars is unusable in this one."""

    @wraps(function)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Output:
        if _is_polars_unusable:
            return _call_on_server(wrapper, args, kwargs)
        return function(*args, **kwargs)

    return wrapper


class ForkSafe:
    """Base class that applies `make_fork_safe` to the public methods of its subclasses."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and (not name.startswith("_") or name == "__add__"):
                setattr(cls, name, make_fork_safe(member))


def _call_on_server(function: Callable[..., Output], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Output:
    import cloudpickle

    picklable_args = [list(value) if isinstance(value, Iterator) else value for value in args]
    request = cloudpickle.dumps((os.path.realpath("."), function, picklable_args, kwargs))
    if _server.connection is None:
        _start_server()
    sys.stdout.flush()  # the server writes to the same standard output
    try:
        _server.connection.send_bytes(request)
        output, error = _server.connection.recv()
    except BaseException:
        _server.process.kill()
        _server.connection = None
        raise
    if error:
        raise error
    return output


def _start_server() -> None:
    import subprocess
    from multiprocessing import Pipe

    _server.connection, server_end = Pipe()
    with server_end:
        descriptor = server_end.fileno()
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import _run_server; _run_server({descriptor})"
        _server.process = subprocess.Popen([sys.executable, "-c", code], pass_fds=[descriptor])


def _run_server(descriptor: int) -> None:
    """Execute requests until the client closes the connection."""
    from multiprocessing.connection import Connection

    import cloudpickle

    connection = Connection(descriptor)
    while True:
        try:
            request = connection.recv_bytes()
        except EOFError:
            return
        try:
            working_directory, function, args, kwargs = cloudpickle.loads(request)
            os.chdir(working_directory)
            response = cloudpickle.dumps((function(*args, **kwargs), None))
        except Exception as error:
            response = cloudpickle.dumps((None, error))
        connection.send_bytes(response)
