"""What every learner takes and offers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.provenance import Provenance
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.base import Predictor


@dataclass(frozen=True, kw_only=True)
class Learner:
    """Settings, checked when made, that turn a dataset into a predictor.

    The fields have the names of the estimator's parameters.
    """

    name: ClassVar[str]
    random_state: int = 0
    n_jobs: int | None = None

    def fit(self, data: TrainingData, progress: Progress | None = None) -> Predictor:
        raise NotImplementedError

    def provenance(self, data: TrainingData) -> Provenance:
        settings = {
            field.name: plain_setting(getattr(self, field.name))
            for field in fields(self)
            if field.name not in ("n_jobs", "random_state")
        }
        rows, columns = data.matrix.shape
        return Provenance(self.name, settings, int(self.random_state), data.digest(), rows, columns)


def plain_setting(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(sorted((str(label), float(weight)) for label, weight in value.items()))
    return value.item() if isinstance(value, np.generic) else value
