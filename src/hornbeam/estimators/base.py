"""What all of Hornbeam's scikit-learn estimators share."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from hornbeam.core.checks import list_keywords
from hornbeam.core.errors import InputError, suggest
from hornbeam.core.schema import Floats, Matrix
from hornbeam.core.target import ClassTarget, Encoded, NumberTarget, Target
from hornbeam.estimators.inputs import (
    as_array,
    is_frame,
    is_matched_by_name,
    learn_classes,
    learn_numbers,
    learn_schema,
)
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.learners.base import Learner
from hornbeam.learners.settings import declared
from hornbeam.learners.weights import checked_weights
from hornbeam.model import Model

# With the labels, and the attributes that describe it on a fitted estimator.
_LearnedTarget = tuple[Target, Encoded, dict[str, Any]]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass gives `learner_type`, and an `__init__` that unpacks that learner's settings.

    A fitted one holds the whole `Model` as `model_`.
    """

    learner_type: ClassVar[type[Learner[Any]]]
    n_jobs: int | None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "learner_type" in vars(cls):  # scikit-learn reads the parameters from the signature
            list_keywords(cls.__init__, cls.learner_type.defaults())

    def __init__(self, **settings: Any) -> None:
        defaults = self.learner_type.defaults()
        for name in settings.keys() - defaults:
            raise TypeError(
                f"{type(self).__name__} has no parameter {name!r}.{suggest(name, defaults)}"
            )
        self.__dict__.update(defaults | settings)

    def learner(self) -> Learner[Any]:
        """The parameters, checked, as the learner that does the work."""
        settings = {name: getattr(self, name) for name in declared(self.learner_type.settings_type)}
        seed = settings["random_state"]
        if seed is None or isinstance(seed, np.random.RandomState):
            settings["random_state"] = int(check_random_state(seed).randint(2**31 - 1))
        return self.learner_type(**settings)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`X` is an array or a frame, in which text and categorical columns are categories."""
        learner = self.learner()
        schema, matrix = learn_schema(X, self.learner_type.takes_missing)
        target, labels, attributes = self._learn_target(
            str(getattr(y, "name", None) or "y"), y, len(matrix)
        )
        weights = None if sample_weight is None else checked_weights(sample_weight, len(matrix))
        data = Dataset(matrix, schema.features, labels, target, weights, schema=schema)
        # A table of numbers is taken as it is, as in scikit-learn.
        has_other_kinds = any(column.kind != "number" for column in schema.columns)
        pipeline = Pipeline(learner, with_default_steps=has_other_kinds)
        model = pipeline.fit(data, provenance=learner.provenance(data, data.digest()))
        self._forget()
        self.model_ = model
        self.__dict__.update(attributes)
        self.n_features_in_ = len(schema.columns)
        if is_frame(X) and all(
            isinstance(name, str) for name in getattr(X, "column_names", X.columns)
        ):
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        self._after_fit(learner, data)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.learner_type.takes_missing
        return tags

    def _learn_target(self, name: str, y: Any, n_rows: int) -> _LearnedTarget:
        raise NotImplementedError

    def _after_fit(self, learner: Any, data: Dataset) -> None:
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
        if not is_matched_by_name(X, schema.names, hasattr(self, "feature_names_in_")):
            X = as_array(X)
            if X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            if X.dtype == np.float64 and schema.is_numeric:
                return X  # type: ignore[no-any-return]
        return self.model_.encode(X)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class."""
        chosen = self._model.predicted(self._encode(X), self.n_jobs)
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, in the order of `classes_`."""
        return self._model.probabilities(self._encode(X), self.n_jobs)

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _learn_target(self, name: str, y: Any, n_rows: int) -> _LearnedTarget:
        classes, labels = learn_classes(y, n_rows)
        return ClassTarget(name, tuple(classes.tolist())), labels, {"classes_": classes}


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        """Each row's predicted number."""
        return self._model.answer(self._encode(X), self.n_jobs)[0]

    def _learn_target(self, name: str, y: Any, n_rows: int) -> _LearnedTarget:
        return NumberTarget(name), learn_numbers(y, n_rows), {}
