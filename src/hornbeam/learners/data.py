"""The rows that a learner learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xxhash

from hornbeam.core.schema import Feature, Floats, Indices, Label, Matrix

_HASHED_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class TrainingData:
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
