"""Logistic regression as a scikit-learn classifier."""

from typing import Any, Unpack, cast

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.estimators.base import Classifier
from hornbeam.learners.linear.logistic import LogisticLearner
from hornbeam.learners.settings import LogisticSettings
from hornbeam.predictors.linear import Linear


class LogisticRegression(Classifier):
    """Multinomial logistic regression with scikit-learn's L2 objective.

    `tol` bounds how far a training row's probability may be from the optimum's. `solver="gd"`
    takes exactly `max_iter` plain gradient steps at `learning_rate`, with no penalty.
    Numbers are used as they are; a table with text or dates gets the default steps first.
    """

    learner_type = LogisticLearner

    def __init__(self, **settings: Unpack[LogisticSettings]) -> None:
        super().__init__(**settings)

    @property
    def coef_(self) -> Floats:
        """One for each column of X. Text or a date gives the largest among its features."""
        by_feature, places = (
            self.feature_coef_,
            {n: at for at, n in enumerate(self._model.schema.names)},
        )
        by_column = np.zeros((len(by_feature), len(places)))
        for feature, slopes in zip(self._model.features, by_feature.T, strict=True):
            largest = by_column[:, places[feature.source]]
            np.copyto(largest, slopes, where=abs(slopes) > abs(largest))
        return by_column

    @property
    def feature_coef_(self) -> Floats:
        """In the table's own units, by `model_.features`. Two classes have one row."""
        scales: Floats = np.array([feature.scale for feature in self._model.features])
        return self._linear.coefficients[self._rows] / scales

    @property
    def intercept_(self) -> Floats:
        offsets: Floats = np.array([feature.offset for feature in self._model.features])
        return self._linear.intercepts[self._rows] - self.feature_coef_ @ offsets

    @property
    def losses_(self) -> Floats:
        """The objective, as a mean over the rows, at each iteration."""
        return self._linear.losses

    @property
    def n_iter_(self) -> int:
        return len(self.losses_)

    def decision_function(self, X: Any) -> Floats:
        """Each class's score; with two classes, the log odds of the second."""
        scores = self._model.scores(self._encode(X))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    @property
    def _linear(self) -> Linear:
        return cast(Linear, self._model.predictor)

    @property
    def _rows(self) -> slice:
        return slice(1 if self._linear.n_classes == 2 else 0, None)
