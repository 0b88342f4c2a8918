"""Spreading jobs, and a forest's trees, over a cluster's workers."""

import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from hornbeam.core.errors import HornbeamError, InputError
from hornbeam.core.progress import Progress, reporting
from hornbeam.core.provenance import VERSION
from hornbeam.fitting.executors import Executor, Job, Outcome, Shared
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.base import Predictor

try:
    import distributed
    from distributed.client import FutureCancelledError
except ModuleNotFoundError as error:
    raise HornbeamError(
        f"Work on a cluster needs {error.name}, which is not installed. Install Hornbeam with its "
        'dask extra: pip install ".[dask]" in a checkout.'
    ) from error

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_ATTEMPTS = 3
_JOBS_AHEAD_PER_THREAD = 4
# Each job ranks the columns anew, which costs about as much as a tree.
_MEMBERS_PER_JOB = 12


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at an address such as tcp://10.0.0.5:8786."""
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        yield client


class DaskExecutor(Executor):
    def __init__(self, client: Any) -> None:
        if not isinstance(client, distributed.Client):
            raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
        self._client = client
        self._wait_for_a_worker()
        # A lambda travels whole, so it also runs on a worker that lacks Hornbeam.
        versions = client.run(lambda: __import__("hornbeam").__version__, on_error="return")
        for address, found in versions.items():
            if isinstance(found, str | ImportError) and found != VERSION:
                has = f"Hornbeam {found}" if isinstance(found, str) else "no Hornbeam"
                raise HornbeamError(
                    f"Worker {address} has {has}. Install version {VERSION} on every worker."
                )

    @property
    def threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @property
    def memories(self) -> list[tuple[int, int]]:
        """Each worker's memory limit in bytes (0 if it has none), and its threads."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return [(worker["memory_limit"] or 0, worker["nthreads"]) for worker in workers]

    def fit(
        self, learner: Learner[Any], data: TrainingData, progress: Progress | None = None
    ) -> Predictor:
        members, threads = learner.n_members, self.threads
        if members == 1:
            return learner.fit(data, progress)
        jobs = split_evenly(members, threads * max(1, round(members / threads / _MEMBERS_PER_JOB)))
        parts = self.map(_fit_members, (learner.having(n_jobs=1), data), jobs)
        return learner.join(reporting(parts, len(jobs), progress))

    def map(
        self,
        work: Callable[[Shared, Job], Outcome],
        shared: Shared,
        jobs: Sequence[Job],
        threads: int = 1,
    ) -> Iterator[Outcome]:
        """Dask reruns a dead worker's jobs, but cannot make `shared` again if no copy is left."""
        done = 0
        for _ in range(_ATTEMPTS):
            try:
                for outcome in self._attempt(work, shared, jobs[done:]):
                    done += 1
                    yield outcome
                return
            except FutureCancelledError:
                if self._client.status != "running":
                    break
                self._wait_for_a_worker()
            except distributed.KilledWorker:
                break
        raise HornbeamError(
            "The cluster kept losing its workers or its scheduler. Their logs tell why; "
            "most often a worker has too little memory for its threads."
        )

    def _attempt(
        self, work: Callable[[Shared, Job], Outcome], shared: Shared, jobs: Sequence[Job]
    ) -> Iterator[Outcome]:
        """Only a few jobs run ahead of the caller, so that outcomes never pile up."""
        client, ahead = self._client, _JOBS_AHEAD_PER_THREAD * self.threads
        name = f"hornbeam-{work.__name__.strip('_')}-{uuid.uuid4().hex}"
        (sent,) = client.scatter([_Parcel(shared)], broadcast=True, hash=False)
        running: deque[Any] = deque()
        try:
            for position, job in enumerate(jobs):
                arguments = work, sent, _Parcel(job)
                running.append(
                    client.submit(_run, *arguments, key=(name, position), priority=-position)
                )
                if len(running) > ahead:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in (*running, sent):
                future.release()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise HornbeamError(
                f"No worker joined the cluster within {_SECONDS_FOR_A_WORKER} seconds. "
                "Start one with: dask worker ADDRESS"
            ) from None


def split_evenly(count: int, parts: int) -> list[range]:
    """Runs of nearly equal length, none empty."""
    parts = min(count, parts)
    return [range(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]


class _Parcel:
    """Hides a value from Dask, which would take a tuple that starts with a function for a task."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _run(work: Callable[[Any, Any], Outcome], shared: _Parcel, job: _Parcel) -> Outcome:
    return work(shared.content, job.content)


def _fit_members(shared: tuple[Learner[Any], TrainingData], members: range) -> Predictor:
    learner, data = shared
    return learner.fit(data, members=members)
