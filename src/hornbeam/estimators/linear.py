"""Logistic and ridge regression as scikit-learn estimators."""

from typing import Any, Unpack, cast

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.estimators.base import Classifier, Regressor
from hornbeam.learners.linear.learners import LogisticLearner, RidgeLearner
from hornbeam.learners.settings import LogisticSettings, RidgeSettings
from hornbeam.model import Model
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
        return _by_column(self._model, self.feature_coef_)

    @property
    def feature_coef_(self) -> Floats:
        """In the table's own units, by `model_.features`. Two classes have one row."""
        return _in_own_units(self._model)[0][self._rows]

    @property
    def intercept_(self) -> Floats:
        return _in_own_units(self._model)[1][self._rows]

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


class Ridge(Regressor):
    """Least squares with scikit-learn's L2 penalty `alpha`, by default chosen by cross-validation.

    Numbers are used as they are; a table with text or dates gets the default steps first.
    """

    learner_type = RidgeLearner

    def __init__(self, **settings: Unpack[RidgeSettings]) -> None:
        super().__init__(**settings)

    @property
    def coef_(self) -> Floats:
        """One for each column of X. Text or a date gives the largest among its features."""
        return _by_column(self._model, self.feature_coef_[None]).ravel()

    @property
    def feature_coef_(self) -> Floats:
        """In the table's own units, by `model_.features`."""
        return _in_own_units(self._model)[0].ravel()

    @property
    def intercept_(self) -> float:
        return float(_in_own_units(self._model)[1][0])

    @property
    def alpha_(self) -> float | None:
        return cast(Linear, self._model.predictor).penalty


def _in_own_units(model: Model) -> tuple[Floats, Floats]:
    """The coefficients and the intercepts, with any standardising undone."""
    linear = cast(Linear, model.predictor)
    scales, offsets = np.array([(feature.scale, feature.offset) for feature in model.features]).T
    coefficients = linear.coefficients / scales
    return coefficients, linear.intercepts - coefficients @ offsets


def _by_column(model: Model, by_feature: Floats) -> Floats:
    places = {name: at for at, name in enumerate(model.schema.names)}
    by_column = np.zeros((len(by_feature), len(places)))
    for feature, slopes in zip(model.features, by_feature.T, strict=True):
        largest = by_column[:, places[feature.source]]
        np.copyto(largest, slopes, where=abs(slopes) > abs(largest))
    return by_column
