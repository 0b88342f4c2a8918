"""Working on tables in a forked process.

Polars' threads do not survive a fork, and a child that uses them waits for ever. So there, the
functions that need them run in a fresh interpreter, which lives as long as the child.
"""

import functools
import os
import sys
import threading
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_polars_is_stranded = False
_worker: Any = None
_lock = threading.Lock()


def _after_fork() -> None:
    global _polars_is_stranded, _worker, _lock
    _polars_is_stranded, _worker, _lock = "polars" in sys.modules, None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def survives_fork(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a module's function that uses Polars, and leaves its arguments unchanged."""

    @functools.wraps(function)
    def call(*values: Arguments.args, **named: Arguments.kwargs) -> Result:
        if not _polars_is_stranded:
            return function(*values, **named)
        result: Result = _ask(function.__module__, function.__name__, values, named)
        return result

    return call


def start_interpreter(function: Callable[..., None], *arguments: str, **streams: Any) -> Any:
    """A process that calls a module's function. Ctrl-C does not reach it."""
    import subprocess

    name = function.__name__
    code = f"import sys; from {function.__module__} import {name}; {name}(*sys.argv[1:])"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
        **streams,
    )


def _ask(*request: Any) -> Any:
    import pickle
    import subprocess

    global _worker
    message = pickle.dumps((os.getcwd(), *request), protocol=5)  # noqa: PTH109
    with _lock:
        # Taken out while in use, so that an interrupted exchange is never continued.
        worker: Any = _worker
        _worker = None
        worker = worker or start_interpreter(_answer, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pickle.dump(message, worker.stdin)
        worker.stdin.flush()
        result, error, notes = pickle.load(worker.stdout)
        _worker = worker
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if error:
        raise error
    return result


def _answer() -> None:
    import pickle

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        message, result, error = pickle.load(sys.stdin.buffer), None, None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                folder, module, name, values, named = pickle.loads(message)
                os.chdir(folder)
                result = getattr(import_module(module), name)(*values, **named)
            except Exception as raised:
                error = raised
        pickle.dump((result, error, [note.message for note in caught]), sys.stdout.buffer)
        sys.stdout.buffer.flush()
