"""Running GIL-free work on several cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar, cast

from hornbeam.core.checks import require

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_HELPERS = 1024
# One event for each caller that this thread works for. It is set when the caller stops waiting.
_callers_gone: ContextVar[tuple[threading.Event, ...]] = ContextVar("callers_gone", default=())


class _Abandoned(BaseException):
    """Nobody waits for this thread's result any more."""


def count_threads(n_jobs: int | None) -> int:
    """None and -1 are all usable cores, -2 all but one, and so on."""
    holds = n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)
    require("n_jobs", n_jobs, holds, "None or a whole number other than 0")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return max(1, _usable_cores(os.getpid()) + 1 + (n_jobs or -1))


@cache
def _usable_cores(process: int) -> int:
    """Within the process's affinity and a container's CPU quota."""
    from joblib import cpu_count

    return int(cpu_count())


def in_threads(
    work: Callable[[Job], Result], jobs: Sequence[Job], threads: int
) -> Iterator[Result]:
    """Each job's result, in order. An error or Ctrl-C drops the jobs that have not begun.

    The calling thread takes jobs too, so it never waits for a job that has not begun: nested calls
    cannot block each other, and short work is not held up while helpers wake.
    """
    if threads == 1 or len(jobs) <= 1:
        for job in jobs:
            stop_if_abandoned()
            yield work(job)
        return
    stop_if_abandoned()
    results: deque[Future[Result]] = deque(Future() for _ in jobs)
    waiting = deque(zip(jobs, results, strict=True))

    def take_job(caught: type[BaseException]) -> bool:
        try:
            job, result = waiting.popleft()
        except IndexError:
            return False
        try:
            result.set_result(work(job))
        except caught as error:
            result.set_exception(error)
        return True

    def help_out() -> None:
        while take_job(BaseException):
            pass

    try:
        with _handing_over() as submit:
            for _ in range(min(threads, len(jobs)) - 1):
                submit(help_out)
            while results:
                if results[0].done() or not take_job(Exception):
                    yield results.popleft().result()
    finally:
        waiting.clear()


def off_main_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that Ctrl-C must not break into. Only the wait for it is interrupted."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():
        return work(*arguments)
    with _handing_over() as submit:
        result = submit(lambda: work(*arguments))
        # On Windows, and once Polars is loaded, Ctrl-C does not end a wait that has no time limit.
        while not wait([result], 0.1).done:
            pass
        return cast(Result, result.result())


def stop_if_abandoned() -> None:
    """End a helper's work, at a safe point, if an error or Ctrl-C has ended its caller's."""
    if any(gone.is_set() for gone in _callers_gone.get()):
        raise _Abandoned


@contextmanager
def _handing_over() -> Iterator[Callable[[Callable[[], Any]], Future[Any]]]:
    """Gives a function that hands work to a helper. Work that outlasts the block is abandoned."""
    callers = (*_callers_gone.get(), threading.Event())

    def run(work: Callable[[], Any]) -> Any:
        _callers_gone.set(callers)
        return work()

    try:
        yield lambda work: _helpers(os.getpid()).submit(run, work)
    finally:
        callers[-1].set()


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Threads start when needed and then stay. A forked child has none, so it gets its own pool."""
    return ThreadPoolExecutor(_MOST_HELPERS, "hornbeam")


def per_thread(make: Callable[[], Result], callers: Result | None = None) -> Callable[[], Result]:
    """A function that gives each thread its own result of `make`, made once.

    The calling thread may have its own already.
    """
    made = {} if callers is None else {threading.get_ident(): callers}

    def own() -> Result:
        thread = threading.get_ident()
        if thread not in made:
            made[thread] = make()
        return made[thread]

    return own
