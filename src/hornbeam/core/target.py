"""The column to predict. It owns all that depends on the kind of its values."""

from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Indices, Label
from hornbeam.core.wording import counted


@dataclass(frozen=True)
class ClassTarget:
    """Classes. A row's label is encoded as its class's position."""

    name: str
    classes: tuple[Label, ...]  # sorted
    # The first is the loss, by which models are chosen unless the user names another.
    metrics: ClassVar = ("log_loss", "accuracy", "balanced_accuracy", "f1", "roc_auc", "brier")
    # A loss that moves with every probability, and that no single row can swamp.
    squared_error: ClassVar = "brier"

    def encode(self, values: Any) -> Indices:
        """Values that are the classes themselves, as another library's classifier gives."""
        distinct, which = np.unique(np.ravel(values), return_inverse=True)
        if unknown := [value for value in distinct.tolist() if value not in self.classes]:
            raise InputError(f"A classifier answered {unknown[0]!r}, which is not a class.")
        return np.array([self.classes.index(value) for value in distinct.tolist()])[which]

    def decode(self, labels: Indices) -> NDArray[Any]:
        return np.array(self.classes)[labels]

    def strata(self, labels: Indices) -> Indices:
        """For each row, a code that folds and samples should spread evenly."""
        return labels

    def baseline(self, labels: Indices, weights: "Floats | None") -> Floats:
        """The best scores for a model that sees no column: the share of each class."""
        totals = np.bincount(labels, weights, len(self.classes))
        shares: Floats = totals / totals.sum()
        return shares

    def describe(self) -> str:
        return counted(len(self.classes), "class", "classes")


Target: TypeAlias = ClassTarget
