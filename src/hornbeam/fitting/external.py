"""Other people's classifiers as candidates."""

import sys
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, ClassVar

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Feature, Floats, Indices
from hornbeam.fitting.dataset import Dataset
from hornbeam.steps.base import Step, StepSpec, apply_steps, fit_steps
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
    n_jobs: ClassVar[None] = None

    def fit(self, rows: Dataset) -> "ExternalClassifier":
        from sklearn.base import clone

        fitted = replace(self, classifier=clone(self.classifier, safe=False))
        if not self.raw:
            fitted = replace(
                fitted, steps=fit_steps(self.specs, rows.matrix, rows.features, _to_numbers)[0]
            )
        weights = {} if rows.weights is None else {self._weight_parameter(): rows.weights}
        fitted.classifier.fit(fitted._input(rows), rows.target.decode(rows.labels), **weights)
        return fitted

    def share_cores(self, jobs: int) -> tuple["ExternalClassifier", int]:
        return self, 1

    def answer(self, rows: Dataset) -> tuple[Indices, "Floats | None"]:
        given, probabilities = self._input(rows), None
        if (
            rows.classes
            and hasattr(self.classifier, "predict_proba")
            and hasattr(self.classifier, "classes_")
        ):
            probabilities = np.zeros((len(rows), len(rows.classes)))
            known = rows.target.encode(self.classifier.classes_)
            probabilities[:, known] = self.classifier.predict_proba(given)
        return rows.target.encode(self.classifier.predict(given)), probabilities

    def _input(self, rows: Dataset) -> Any:
        if not self.raw or rows.table is None:
            return apply_steps(self.steps, rows.matrix)
        if self.as_pandas:
            return sys.modules["pandas"].DataFrame(_arrays_of(rows.table))
        return rows.table

    def _weight_parameter(self) -> str:
        name, last = getattr(self.classifier, "steps", [("", self.classifier)])[-1]
        if "sample_weight" not in signature(last.fit).parameters:
            raise InputError(
                f"{type(last).__name__}.fit takes no sample_weight, but rows have weights."
            )
        return f"{name}__sample_weight" if name else "sample_weight"


def selects_columns(classifier: Any) -> bool:
    """Whether it holds a ColumnTransformer, and so expects the table's own columns."""
    parameters = classifier.get_params() if hasattr(classifier, "get_params") else ()
    return any(name.endswith("__transformers") for name in parameters)


@survives_fork
def _arrays_of(table: Any) -> dict[str, Any]:
    return {column.name: column.to_numpy() for column in table}


def _to_numbers(features: tuple[Feature, ...]) -> list[StepSpec]:
    return [spec for spec in logistic_steps(features) if not isinstance(spec, Standardization)]
