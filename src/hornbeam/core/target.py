"""The column to predict. It owns all that depends on the kind of its values."""

from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.errors import InputError
from hornbeam.core.provenance import TaskName
from hornbeam.core.schema import Column, Floats, Indices, Label
from hornbeam.core.wording import counted

Encoded: TypeAlias = "NDArray[Any]"  # labels, as their target encodes them
_MOST_STRATA, _STRATUM_ROWS = 10, 20


@dataclass(frozen=True)
class ClassTarget:
    """Classes. A row's label is encoded as its class's position."""

    name: str
    classes: tuple[Label, ...]  # sorted
    positive: int | None = None  # of two classes, the one that scores speak of; else the second
    task: ClassVar[TaskName] = "classification"
    # The first is the loss, by which models are chosen unless the user names another.
    metrics: ClassVar = (
        "log_loss",
        "accuracy",
        "balanced_accuracy",
        "f1",
        "roc_auc",
        "average_precision",
        "brier",
    )
    # A loss that moves with every probability, and that no single row can swamp.
    squared_error: ClassVar = "brier"
    plainest: ClassVar = "accuracy"  # the metric that is easiest to read

    def __post_init__(self) -> None:
        if len(self.classes) == 2 and self.positive is None:
            object.__setattr__(self, "positive", 1)

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def encode(self, values: Any) -> Encoded:
        """Values that are the classes themselves, as another library's classifier gives."""
        distinct, which = np.unique(np.ravel(values), return_inverse=True)
        if unknown := [value for value in distinct.tolist() if value not in self.classes]:
            raise InputError(f"A classifier answered {unknown[0]!r}, which is not a class.")
        return np.array([self.classes.index(value) for value in distinct.tolist()])[which]

    def decode(self, labels: Indices) -> NDArray[Any]:
        return np.array(self.classes)[labels]

    def decode_one(self, label: int) -> Label:
        return self.classes[label]

    def strata(self, labels: Indices) -> Indices:
        """For each row, a code that folds and samples should spread evenly."""
        return labels

    def baseline(self, labels: Indices, weights: "Floats | None") -> Floats:
        """The best scores for a model that sees no column: the share of each class."""
        totals = np.bincount(labels, weights, len(self.classes))
        shares: Floats = totals / totals.sum()
        return shares

    def impurity_unit(self, labels: Encoded) -> float:
        """The size of a split's gain that counts as 1."""
        return 1.0

    def describe(self) -> str:
        return counted(len(self.classes), "class", "classes")


@dataclass(frozen=True)
class NumberTarget:
    """Numbers. A row's label is its finite value, as a float64."""

    name: str
    column: Column | None = None  # as training read it, so that scoring reads 45% or 2.400 alike
    classes: ClassVar[tuple[Label, ...]] = ()
    task: ClassVar[TaskName] = "regression"
    metrics: ClassVar = ("rmse", "mae", "r2")
    squared_error: ClassVar = "rmse"
    plainest: ClassVar = "rmse"
    n_outputs: ClassVar = 1
    positive: ClassVar[None] = None

    def encode(self, values: Any) -> Encoded:
        return np.ravel(values).astype(np.float64)

    def decode(self, labels: Encoded) -> NDArray[Any]:
        return labels

    def decode_one(self, label: Any) -> Label:
        return float(label)

    def strata(self, labels: Encoded) -> Indices:
        """Ranges of values that hold about as many rows each."""
        count = min(_MOST_STRATA, max(1, len(labels) // _STRATUM_ROWS))
        if count == 1:
            return np.zeros(len(labels), np.intp)
        edges = np.unique(np.quantile(labels, np.arange(1, count) / count, method="lower"))
        return np.searchsorted(edges[edges < labels.max()], labels)

    def baseline(self, labels: Encoded, weights: "Floats | None") -> Floats:
        """The best score for a model that sees no column: the mean."""
        return np.array([np.average(labels, weights=weights)])

    def impurity_unit(self, labels: Encoded) -> float:
        return float(labels.var())

    def describe(self) -> str:
        return "a number"


Target: TypeAlias = ClassTarget | NumberTarget
