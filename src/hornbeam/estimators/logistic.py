"""Logistic regression as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.core.schema import Feature, Floats
from hornbeam.estimators.base import Classifier
from hornbeam.learners.linear.logistic import LogisticLearner
from hornbeam.learners.weights import ClassWeight
from hornbeam.predictors.linear import Linear
from hornbeam.steps.base import StepSpec
from hornbeam.steps.defaults import logistic_steps


class LogisticRegression(Classifier):
    """Multinomial logistic regression with scikit-learn's L2 objective.

    `tol` bounds how far a training row's probability may be from the optimum's. `solver="gd"`
    takes exactly `max_iter` plain gradient steps at `learning_rate`, with no penalty.
    Numbers are used as they are; a table with text or dates gets the default steps first.
    """

    learner_type = LogisticLearner

    def __init__(
        self,
        *,
        C: float = 1.0,
        solver: str = "auto",
        max_iter: int = 5000,
        tol: float = 1e-3,
        learning_rate: float = 1.0,
        fit_intercept: bool = True,
        class_weight: ClassWeight = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.learning_rate = learning_rate
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def coef_(self) -> Floats:
        """In the table's own units, by `model_.features`. Two classes have one row."""
        scales: Floats = np.array([feature.scale for feature in self._model.features])
        return self._linear.coefficients[self._rows] / scales

    @property
    def intercept_(self) -> Floats:
        offsets: Floats = np.array([feature.offset for feature in self._model.features])
        return self._linear.intercepts[self._rows] - self.coef_ @ offsets

    @property
    def losses_(self) -> Floats:
        """The objective, as a mean over the rows, at each iteration."""
        return self._linear.losses

    @property
    def n_iter_(self) -> int:
        return len(self.losses_)

    def decision_function(self, X: Any) -> Floats:
        """Each class's score; with two classes, the log odds of the second."""
        scores = self._linear.scores(self._model.prepare(self._encode(X)))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _step_specs(self, features: tuple[Feature, ...]) -> Sequence[StepSpec]:
        is_numeric = all(each.categories is None and each.part is None for each in features)
        return () if is_numeric else logistic_steps(features)

    @property
    def _linear(self) -> Linear:
        predictor = self._model.predictor
        assert isinstance(predictor, Linear)
        return predictor

    @property
    def _rows(self) -> slice:
        return slice(1 if self._linear.n_classes == 2 else 0, None)
