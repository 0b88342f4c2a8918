"""What all of Hornbeam's scikit-learn classifiers share."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Floats, Matrix
from hornbeam.estimators.inputs import as_array, is_frame, learn_classes, learn_schema
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.learners.weights import checked_weights
from hornbeam.model import Model
from hornbeam.steps.base import StepSpec, fit_steps


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives `learner_type` and an `__init__` with that learner's settings.

    A fitted one holds the whole `Model` as `model_`.
    """

    learner_type: ClassVar[type[Learner]]
    takes_missing: ClassVar[bool] = False
    n_jobs: int | None

    def learner(self) -> Learner:
        """The parameters, checked, as the learner that does the work."""
        names = (field.name for field in fields(self.learner_type))
        settings = {name: getattr(self, name) for name in names if hasattr(self, name)}
        seed = settings.get("random_state", 0)
        if seed is None or isinstance(seed, np.random.RandomState):
            settings["random_state"] = int(check_random_state(seed).randint(2**31 - 1))
        return self.learner_type(**settings)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        learner = self.learner()
        schema, matrix = learn_schema(X, self.takes_missing)
        classes, labels = learn_classes(y, len(matrix))
        weights = None if sample_weight is None else checked_weights(sample_weight, len(matrix))
        data = TrainingData(matrix, schema.features, labels, tuple(classes.tolist()), weights)
        steps, matrix, features = fit_steps(self._step_specs(data.features), matrix, data.features)
        prepared = replace(data, matrix=matrix, features=features)
        predictor = learner.fit(prepared)
        target = str(getattr(y, "name", None) or "y")
        self._forget()
        self.model_ = Model(
            schema, steps, predictor, target, data.classes, learner.provenance(data)
        )
        self.classes_ = classes
        self.n_features_in_ = len(schema.columns)
        if is_frame(X) and all(
            isinstance(name, str) for name in getattr(X, "column_names", X.columns)
        ):
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        self._after_fit(learner, prepared)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        chosen = self._model.answer(self._encode(X), self.n_jobs)[0]
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        model = self._model
        return model.predictor.predict_proba(model.prepare(self._encode(X)), self.n_jobs)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_missing
        return tags

    def _step_specs(self, features: tuple[Feature, ...]) -> Sequence[StepSpec]:
        return ()

    def _after_fit(self, learner: Any, data: TrainingData) -> None:
        """Set whatever else a fitted estimator of this kind has."""

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    @property
    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first."
            ) from None

    def _encode(self, X: Any) -> Matrix:
        """Frames are matched by name if training had names, and all else by position."""
        schema = self._model.schema
        if not (is_frame(X) and hasattr(self, "feature_names_in_")):
            X = as_array(X)
            if X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            if X.dtype == np.float64 and schema.is_numeric:
                return X  # type: ignore[no-any-return]
        return self.model_.encode(X)
