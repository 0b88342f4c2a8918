"""What every learner takes and offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import xxhash

from hornbeam.predictors.base import Predictor
from hornbeam.provenance import Provenance
from hornbeam.schema import Feature, Floats, Indices, Label, Matrix

# Called with the share of the work that is done, from 0 to 1.
Progress: TypeAlias = Callable[[float], None]

_HASHED_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded training rows. A fold keeps all of `classes`, even those it has no row of."""

    matrix: Matrix
    features: tuple[Feature, ...]
    labels: Indices  # positions in `classes`
    classes: tuple[Label, ...]  # sorted
    weights: "Floats | None" = None  # as `checked_weights` returns them

    def take(self, rows: Indices) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, matrix=self.matrix[rows], labels=self.labels[rows], weights=weights)

    def digest(self) -> str:
        """A hash of the values, whatever their order in memory."""
        names = [(feature.name, feature.categories) for feature in self.features]
        digest = xxhash.xxh3_128(repr((names, self.classes)).encode())
        block = max(1, _HASHED_CELLS // max(1, len(self.features)))
        for start in range(0, len(self.matrix), block):
            digest.update(np.ascontiguousarray(self.matrix[start : start + block]).data)
        digest.update(self.labels.astype("<i4").data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights).data)
        return f"xxh3-128:{digest.hexdigest()}"


@dataclass(frozen=True, kw_only=True)
class Learner:
    """Settings, checked when made, that turn a dataset into a predictor.

    The fields have the names of the estimator's parameters.
    """

    name: ClassVar[str]
    random_state: int = 0
    n_jobs: int | None = None

    def fit(self, data: Dataset, progress: Progress | None = None) -> Predictor:
        raise NotImplementedError

    def provenance(self, data: Dataset) -> Provenance:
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
