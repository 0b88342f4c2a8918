"""Gradient boosting as scikit-learn estimators."""

from typing import Unpack, cast

from hornbeam.core.schema import Floats
from hornbeam.estimators.base import Classifier
from hornbeam.learners.boosting.learner import BoostingLearner
from hornbeam.learners.settings import BoostingSettings
from hornbeam.predictors.boosted import Boosted


class GradientBoostingClassifier(Classifier):
    """Boosted trees, the same for a seed on any number of threads.

    Left open, it finds its settings from the data and averages five models, each stopped early on
    its own fold. Given `n_estimators`, it is one plain model of that many rounds.
    """

    learner_type = BoostingLearner

    def __init__(self, **settings: Unpack[BoostingSettings]) -> None:
        super().__init__(**settings)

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
