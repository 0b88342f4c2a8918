"""Gradient boosting as scikit-learn estimators."""

from typing import Unpack, cast

from hornbeam.core.schema import Floats
from hornbeam.estimators.base import Classifier, Estimator, Regressor
from hornbeam.learners.boosting.learner import BoostingLearner, BoostingRegressionLearner
from hornbeam.learners.settings import BoostingClassSettings, BoostingNumberSettings
from hornbeam.predictors.boosted import Boosted


class _Boosting(Estimator):
    @property
    def n_estimators_(self) -> int:
        """How many rounds the longest member has."""
        return len(self.train_losses_)

    @property
    def train_losses_(self) -> Floats:
        """The mean loss on the training rows after each round."""
        return cast(Boosted, self._model.predictor).losses

    @property
    def validation_losses_(self) -> Floats:
        """The same on the rows held out for stopping; empty if there were none."""
        return cast(Boosted, self._model.predictor).held_out_losses


class GradientBoostingClassifier(Classifier, _Boosting):
    """Boosted trees, the same for a seed on any number of threads.

    Left open, it finds its settings from the data and averages five models, each stopped early on
    its own fold. Given `n_estimators`, it is one plain model of that many rounds.
    """

    learner_type = BoostingLearner

    def __init__(self, **settings: Unpack[BoostingClassSettings]) -> None:
        super().__init__(**settings)


class GradientBoostingRegressor(Regressor, _Boosting):
    """The same as `GradientBoostingClassifier`, for a numeric target.

    `loss` is "squared_error", "absolute_error", "poisson", or "quantile" with a `quantile`.
    """

    learner_type = BoostingRegressionLearner

    def __init__(self, **settings: Unpack[BoostingNumberSettings]) -> None:
        super().__init__(**settings)
