"""Where fitting is done: in this process, or wherever a subclass sends it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from hornbeam.core.progress import Progress
from hornbeam.core.threads import in_threads
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.base import Predictor

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class Executor:
    def fit(
        self, learner: Learner[Any], data: TrainingData, progress: Progress | None = None
    ) -> Predictor:
        return learner.fit(data, progress)

    def map(
        self,
        work: Callable[[Shared, Job], Outcome],
        shared: Shared,
        jobs: Sequence[Job],
        threads: int = 1,
    ) -> Iterator[Outcome]:
        """`work(shared, job)` for each job, in order. All three can be pickled.

        `shared` holds the rows, and is large. `threads` is how many jobs one machine should run
        at once.
        """
        return in_threads(partial(work, shared), jobs, threads)


LOCAL = Executor()
