"""Running GIL-free work on several cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import TypeVar

from hornbeam.core.checks import require

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_HELPERS = 1024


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
        yield from map(work, jobs)
        return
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
        for _ in range(min(threads, len(jobs)) - 1):
            _helpers(os.getpid()).submit(help_out)
        while results:
            if results[0].done() or not take_job(Exception):
                yield results.popleft().result()
    finally:
        waiting.clear()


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
