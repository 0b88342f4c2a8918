"""Logistic and ridge regression as kinds of model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hornbeam.learners.base import Learner, Settings
from hornbeam.learners.settings import LogisticSettings, RidgeSettings

if TYPE_CHECKING:
    from hornbeam.core.progress import Progress
    from hornbeam.core.schema import Feature
    from hornbeam.learners.data import TrainingData
    from hornbeam.predictors.linear import Linear
    from hornbeam.steps.base import StepSpec


class _LinearLearner(Learner[Settings]):
    takes_missing = False

    def default_steps(self, features: tuple[Feature, ...]) -> Sequence[StepSpec]:
        from hornbeam.steps.defaults import logistic_steps

        return logistic_steps(features)


class LogisticLearner(_LinearLearner[LogisticSettings]):
    name = "logistic"
    title = "logistic regression"
    settings_type = LogisticSettings
    link = "softmax"

    def fit(
        self, data: TrainingData, progress: Progress | None = None, members: range | None = None
    ) -> Linear:
        from hornbeam.learners.linear.fitting import fit_logistic

        return fit_logistic(self.settings, data, progress or (lambda _: None))


class RidgeLearner(_LinearLearner[RidgeSettings]):
    name = "linear"
    title = "linear regression"
    task = "regression"
    settings_type = RidgeSettings

    def fit(
        self, data: TrainingData, progress: Progress | None = None, members: range | None = None
    ) -> Linear:
        from hornbeam.learners.linear.ridge import fit_ridge

        return fit_ridge(self.settings, data)
