"""Other people's classifiers as candidates."""

import sys
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Indices, Label
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import fit_specs
from hornbeam.steps.base import Step, StepSpec, apply_steps
from hornbeam.steps.defaults import logistic_steps
from hornbeam.steps.specs import Standardization


@dataclass(frozen=True, eq=False)
class ExternalClassifier:
    """Anything with `fit` and `predict`. It gets finite numbers or, if `raw`, the table itself."""

    classifier: Any
    specs: tuple[StepSpec, ...] = ()
    raw: bool = False
    as_pandas: bool = False
    steps: tuple[Step, ...] = ()  # once fitted

    def fit(self, rows: Dataset) -> "ExternalClassifier":
        from sklearn.base import clone

        fitted = replace(self, classifier=clone(self.classifier, safe=False))
        if not self.raw:
            fitted = replace(fitted, steps=fit_specs(self.specs, rows, _to_numbers)[0])
        weights = {} if rows.weights is None else {self._weight_parameter(): rows.weights}
        fitted.classifier.fit(fitted._input(rows), np.array(rows.classes)[rows.labels], **weights)
        return fitted

    def share_cores(self, jobs: int) -> tuple["ExternalClassifier", int]:
        return self, 1

    def answer(self, rows: Dataset) -> Answers:
        given = self._input(rows)
        predicted = self._positions(self.classifier.predict(given), rows.classes)
        probabilities = None
        if hasattr(self.classifier, "predict_proba") and hasattr(self.classifier, "classes_"):
            probabilities = np.zeros((len(rows), len(rows.classes)))
            known = self._positions(self.classifier.classes_, rows.classes)
            probabilities[:, known] = self.classifier.predict_proba(given)
        return Answers(rows.classes, rows.labels, predicted, probabilities, rows.weights)

    def _input(self, rows: Dataset) -> Any:
        if not self.raw or rows.table is None:
            return apply_steps(self.steps, rows.matrix)
        if self.as_pandas:
            pandas = sys.modules["pandas"]
            return pandas.DataFrame({column.name: column.to_numpy() for column in rows.table})
        return rows.table

    def _weight_parameter(self) -> str:
        name, last = getattr(self.classifier, "steps", [("", self.classifier)])[-1]
        if "sample_weight" not in signature(last.fit).parameters:
            raise InputError(
                f"{type(last).__name__}.fit takes no sample_weight, but rows have weights."
            )
        return f"{name}__sample_weight" if name else "sample_weight"

    def _positions(self, labels: Any, classes: tuple[Label, ...]) -> Indices:
        distinct, which = np.unique(np.ravel(labels), return_inverse=True)
        if strange := [label for label in distinct.tolist() if label not in classes]:
            raise InputError(
                f"{type(self.classifier).__name__} answered {strange[0]!r}, which is not a class."
            )
        return np.array([classes.index(label) for label in distinct.tolist()])[which]


def selects_columns(classifier: Any) -> bool:
    """Whether it holds a ColumnTransformer, and so expects the table's own columns."""
    parameters = classifier.get_params() if hasattr(classifier, "get_params") else ()
    return any(name.endswith("__transformers") for name in parameters)


def _to_numbers(features: tuple[Feature, ...]) -> list[StepSpec]:
    return [spec for spec in logistic_steps(features) if not isinstance(spec, Standardization)]
