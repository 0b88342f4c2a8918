"""Fitting multinomial logistic regression to finite numbers."""

from dataclasses import replace

import numpy as np

from hornbeam.core.errors import InputError, option_name, warn
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats, Indices
from hornbeam.core.threads import count_threads
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.blas import one_blas_thread
from hornbeam.learners.linear.objective import Objective
from hornbeam.learners.linear.solvers import Solution, descend, minimise
from hornbeam.learners.settings import LogisticSettings
from hornbeam.learners.weights import class_factors, row_weights
from hornbeam.predictors.linear import ABSENT, Linear, require_finite, require_numbers


def fit_logistic(settings: LogisticSettings, data: TrainingData, progress: Progress) -> Linear:
    require_numbers(data.features, "Logistic regression")
    objective, present = _objective(settings, data)
    with one_blas_thread(), np.errstate(all="ignore"):
        means = objective.means()
        try:
            if not np.isfinite(means).all():
                raise FloatingPointError
            parameters, losses, converged = _solve(settings, objective, progress)
            if not np.isfinite(parameters).all():
                raise FloatingPointError
        except FloatingPointError:
            raise _unusable(data) from None
    if not converged:
        warn(
            f"Logistic regression stopped after {len(losses)} iterations without converging. "
            f"Raise {option_name('max_iter')}, lower {option_name('C')} or standardise the columns."
        )
    progress(1.0)
    rows = _for_every_class(parameters, present, len(data.classes))
    return Linear(rows[:, :-1].copy(), rows[:, -1].copy(), means, np.array(losses))


def _objective(settings: LogisticSettings, data: TrainingData) -> tuple[Objective, Indices]:
    """The problem on the rows that have weight, and the classes that those rows hold."""
    weights = None
    if settings["class_weight"] is not None or data.weights is not None:
        weights = row_weights(class_factors(settings["class_weight"], data), data)
        if not weights.all():
            data, weights = data.take(np.flatnonzero(weights)), weights[weights > 0]
    seen = np.bincount(data.labels, minlength=len(data.classes)) > 0
    objective = Objective(
        matrix=np.ascontiguousarray(data.matrix),
        labels=data.labels if seen.all() else (np.cumsum(seen) - 1)[data.labels],
        weights=weights,
        n_classes=int(seen.sum()),
        penalty=0.0 if settings["solver"] == "gd" else 1 / settings["C"],
        fit_intercept=bool(settings["fit_intercept"]),
        threads=count_threads(settings["n_jobs"]),
    )
    return objective, np.flatnonzero(seen)


def _solve(settings: LogisticSettings, objective: Objective, progress: Progress) -> Solution:
    if objective.n_classes == 1:
        return Solution(np.zeros(objective.shape), [0.0], True)
    if settings["solver"] == "gd":
        return descend(objective, settings["learning_rate"], settings["max_iter"], progress)
    if not objective.is_far_from_zero():
        return minimise(objective, settings["tol"], settings["max_iter"], progress)
    centred = replace(objective, matrix=objective.matrix - objective.centre)
    solution = minimise(centred, settings["tol"], settings["max_iter"], progress)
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
    require_finite(data.matrix, data.features)
    largest = np.abs(data.matrix).max(axis=0)
    return InputError(
        f"Logistic regression overflowed; column {data.features[largest.argmax()].source!r} "
        f"reaches {largest.max():.3g}. Add a Standardizer step."
    )
