"""Multinomial logistic regression."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from hornbeam.core.checks import is_number, is_whole, require, require_choice
from hornbeam.core.errors import InputError, warn
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats, Indices
from hornbeam.core.threads import count_threads
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.blas import one_blas_thread
from hornbeam.learners.linear.objective import Objective
from hornbeam.learners.linear.solvers import Solution, descend, minimise
from hornbeam.learners.weights import ClassWeight, class_factors, row_weights
from hornbeam.predictors.linear import ABSENT, Linear


@dataclass(frozen=True, kw_only=True)
class LogisticLearner(Learner):
    """Takes finite numbers only; `steps.defaults.logistic_steps` makes any table so."""

    name: ClassVar[str] = "logistic"
    C: float = 1.0
    solver: Literal["auto", "gd"] = "auto"
    max_iter: int = 5000
    tol: float = 1e-3
    learning_rate: float = 1.0
    fit_intercept: bool = True
    class_weight: ClassWeight = None

    def __post_init__(self) -> None:
        require("C", self.C, is_number(self.C, 1e-100) or math.inf == self.C, "above zero")
        require_choice("solver", self.solver, ("auto", "gd"))
        require(
            "max_iter", self.max_iter, is_whole(self.max_iter, 1), "a whole number of at least 1"
        )
        require("tol", self.tol, is_number(self.tol, 1e-100), "above zero")
        require(
            "learning_rate", self.learning_rate, is_number(self.learning_rate, 1e-100), "above zero"
        )
        require_choice("fit_intercept", self.fit_intercept, (True, False))

    def fit(self, data: TrainingData, progress: Progress | None = None) -> Linear:
        for feature in data.features:
            if feature.categories is not None:
                raise InputError(
                    f"Logistic regression takes numbers, but column {feature.source!r} holds "
                    "categories. Add a DummyEncoder step for it, or name no steps."
                )
        objective, present = self._objective(data)
        with one_blas_thread(), np.errstate(all="ignore"):
            means = objective.means()
            try:
                if not np.isfinite(means).all():
                    raise FloatingPointError
                parameters, losses, converged = self._solve(objective, progress or (lambda _: None))
                if not np.isfinite(parameters).all():
                    raise FloatingPointError
            except FloatingPointError:
                raise _unusable(data) from None
        if not converged:
            warn(
                f"Logistic regression stopped after {len(losses)} iterations without converging. "
                "Raise max_iter, lower C or standardise the columns."
            )
        if progress:
            progress(1.0)
        rows = _for_every_class(parameters, present, len(data.classes))
        return Linear(rows[:, :-1].copy(), rows[:, -1].copy(), means, np.array(losses))

    def _objective(self, data: TrainingData) -> tuple[Objective, Indices]:
        """The problem on the rows that have weight, and the classes that those rows hold."""
        weights = None
        if self.class_weight is not None or data.weights is not None:
            weights = row_weights(class_factors(self.class_weight, data), data)
            if not weights.all():
                data, weights = data.take(np.flatnonzero(weights)), weights[weights > 0]
        seen = np.bincount(data.labels, minlength=len(data.classes)) > 0
        objective = Objective(
            matrix=np.ascontiguousarray(data.matrix),
            labels=data.labels if seen.all() else (np.cumsum(seen) - 1)[data.labels],
            weights=weights,
            n_classes=int(seen.sum()),
            penalty=0.0 if self.solver == "gd" else 1 / self.C,
            fit_intercept=bool(self.fit_intercept),
            threads=count_threads(self.n_jobs),
        )
        return objective, np.flatnonzero(seen)

    def _solve(self, objective: Objective, progress: Progress) -> Solution:
        if objective.n_classes == 1:
            return Solution(np.zeros(objective.shape), [0.0], True)
        if self.solver == "gd":
            return descend(objective, self.learning_rate, self.max_iter, progress)
        if not objective.is_far_from_zero():
            return minimise(objective, self.tol, self.max_iter, progress)
        centred = replace(objective, matrix=objective.matrix - objective.centre)
        solution = minimise(centred, self.tol, self.max_iter, progress)
        solution.parameters[:, -1] -= solution.parameters[:, :-1] @ objective.centre
        return solution


def _for_every_class(parameters: Floats, present: Indices, n_classes: int) -> Floats:
    rows = np.zeros((n_classes, parameters.shape[1]))
    rows[:, -1] = ABSENT
    rows[present] = 0
    rows[present[-len(parameters) :]] = parameters
    if n_classes == 2:
        rows -= rows[0].copy()
    return rows


def _unusable(data: TrainingData) -> InputError:
    largest = np.abs(data.matrix).max(axis=0)
    column = int(largest.argmax())  # a NaN counts as largest
    name = data.features[column].source
    if np.isnan(largest[column]):
        return InputError(
            f"Column {name!r} has missing (NaN) values, which logistic regression cannot take. "
            "Add an imputer step such as MeanImputer."
        )
    if np.isinf(largest[column]):
        return InputError(
            f"Column {name!r} has infinite values, which logistic regression cannot take. "
            "Replace them, or use a tree or a forest."
        )
    return InputError(
        f"Logistic regression overflowed; column {name!r} reaches {largest[column]:.3g}. "
        "Add a Standardizer step."
    )
