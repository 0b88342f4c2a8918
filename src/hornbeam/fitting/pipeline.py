"""The one way to fit a model: steps, and then a learner."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from hornbeam.core.progress import Progress
from hornbeam.core.provenance import Provenance
from hornbeam.core.threads import count_threads
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.external import ExternalClassifier
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.model import Model
from hornbeam.predictors.output import Calibration
from hornbeam.steps.base import StepSpec, fit_steps


class Candidate(Protocol):
    """Whatever can be fitted on some rows and then asked about others."""

    def fit(self, rows: Dataset) -> Model | ExternalClassifier: ...

    @property
    def n_jobs(self) -> int | None: ...

    def share_cores(self, jobs: int) -> tuple["Candidate", int]:
        """For that many fits: the candidate that each should use, and how many to run at once."""
        ...


@dataclass(frozen=True)
class Pipeline:
    learner: Learner[Any]
    specs: tuple[StepSpec, ...] = ()
    with_default_steps: bool = False  # whether the steps that the learner needs follow `specs`
    calibration: Calibration | None = None

    def fit(
        self,
        rows: Dataset,
        executor: Executor = LOCAL,
        progress: Progress | None = None,
        provenance: Provenance | None = None,
    ) -> Model:
        """The default `provenance` lacks the data's hash, which a fold's model can do without."""
        learner = self.learner
        more = learner.default_steps if self.with_default_steps else None
        steps, matrix, features = fit_steps(self.specs, rows.matrix, rows.features, more)
        data = (
            TrainingData(matrix, features, rows.labels, rows.target, rows.weights, rows.splitter)
            if steps
            else rows
        )
        predictor = executor.fit(learner, data, progress)
        output = replace(learner.output(rows.target), calibration=self.calibration)
        return Model(rows.schema, steps, predictor, output, provenance or learner.provenance(rows))

    @property
    def n_jobs(self) -> int | None:
        return cast(int | None, self.learner.settings["n_jobs"])

    def having(self, **settings: object) -> "Pipeline":
        return replace(self, learner=self.learner.having(**settings))

    def share_cores(self, jobs: int) -> tuple["Pipeline", int]:
        # An ensemble keeps every core busy by itself, and so needs only one fold in memory.
        if self.learner.n_members > 1 or jobs == 1:
            return self, 1
        cores = count_threads(self.n_jobs)
        return self.having(n_jobs=max(1, cores // jobs)), min(cores, jobs)
