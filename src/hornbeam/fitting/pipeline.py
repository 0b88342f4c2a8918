"""Whatever can be fitted on some rows and then asked about others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.schema import Feature, Matrix
from hornbeam.core.threads import count_threads
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.folds import Unscorable
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.logistic import LogisticLearner
from hornbeam.learners.trees.forest import ForestLearner
from hornbeam.predictors.base import Predictor
from hornbeam.steps.base import Step, StepSpec, apply_steps, fit_steps
from hornbeam.steps.defaults import logistic_steps


class FittedCandidate(Protocol):
    def answer(self, rows: Dataset) -> Answers: ...


class Candidate(Protocol):
    def fit(self, rows: Dataset) -> FittedCandidate: ...

    def share_cores(self, jobs: int) -> tuple["Candidate", int]:
        """For that many fits: the candidate that each should use, and how many to run at once."""
        ...


@dataclass(frozen=True, eq=False)
class Fitted:
    steps: tuple[Step, ...]
    predictor: Predictor
    features: tuple[Feature, ...]  # after the steps
    n_jobs: int | None = None

    def prepare(self, encoded: Matrix) -> Matrix:
        matrix = apply_steps(self.steps, encoded)
        if not self.predictor.takes_missing and not (finite := np.isfinite(matrix)).all():
            raise Unscorable(
                f"In held-out rows, column {self.features[finite.all(axis=0).argmin()].source!r} "
                "has a gap or an unseen category, or an infinite value, which this model cannot "
                "take. Replace it, or train with an imputer step for gaps."
            )
        return matrix

    def answer(self, rows: Dataset) -> Answers:
        return answers_of(self.predictor, self.prepare(rows.matrix), rows, self.n_jobs)


def answers_of(
    predictor: Predictor, matrix: Matrix, rows: TrainingData, n_jobs: int | None
) -> Answers:
    probabilities = predictor.predict_proba(matrix, n_jobs)
    predicted = predictor.choose(matrix, probabilities)
    return Answers(rows.classes, rows.labels, predicted, probabilities, rows.weights)


@dataclass(frozen=True)
class Pipeline:
    """Steps and then a learner."""

    learner: Learner
    specs: tuple[StepSpec, ...] = ()
    completed: bool = False  # whether the steps that the learner needs follow `specs`

    def fit(
        self, rows: Dataset, executor: Executor = LOCAL, progress: Progress | None = None
    ) -> Fitted:
        needs_numbers = self.completed and isinstance(self.learner, LogisticLearner)
        steps, data = fit_specs(self.specs, rows, logistic_steps if needs_numbers else None)
        predictor = executor.fit(self.learner, data, progress)
        return Fitted(steps, predictor, data.features, self.learner.n_jobs)

    def having(self, **settings: object) -> "Pipeline":
        return replace(self, learner=replace(self.learner, **settings))  # type: ignore[arg-type]

    def share_cores(self, jobs: int) -> tuple["Pipeline", int]:
        # A forest keeps every core busy by itself, and so needs only one fold in memory.
        if isinstance(self.learner, ForestLearner) or jobs == 1:
            return self, 1
        cores = count_threads(self.learner.n_jobs)
        return self.having(n_jobs=max(1, cores // jobs)), min(cores, jobs)


def fit_specs(
    specs: tuple[StepSpec, ...],
    rows: TrainingData,
    completion: Callable[[tuple[Feature, ...]], Iterable[StepSpec]] | None,
) -> tuple[tuple[Step, ...], TrainingData]:
    """The fitted steps and their output. `completion` plans more for what `specs` leave."""
    steps, matrix, features = fit_steps(specs, rows.matrix, rows.features)
    if completion:
        more, matrix, features = fit_steps(completion(features), matrix, features)
        steps += more
    return steps, TrainingData(matrix, features, rows.labels, rows.classes, rows.weights)
