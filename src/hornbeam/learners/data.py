"""The rows that a learner learns from."""

from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Self

import numpy as np
import xxhash

from hornbeam.core.folds import Fold, Splitter, stratified_sample
from hornbeam.core.schema import Feature, Floats, Indices, Label, Matrix
from hornbeam.core.target import Encoded, Target

_HASHED_CELLS = 1 << 16


class SharedRanks:
    """Keeps a matrix's ranked columns, from the first fit that needs them for all later ones."""

    def __init__(self, matrix: Matrix, features: tuple[Feature, ...]) -> None:
        self.matrix, self.features = matrix, features
        self.lock = Lock()
        self.ranked: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedRanks, (self.matrix, self.features)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Encoded training rows. A fold keeps all classes, even those it has no row of."""

    matrix: Matrix
    features: tuple[Feature, ...]
    labels: Encoded
    target: Target
    weights: "Floats | None" = None  # as `checked_weights` returns them
    splitter: Splitter = field(default_factory=Splitter)  # how rows may be held out
    shared_ranks: SharedRanks | None = None
    shared_rows: "Indices | None" = None  # these rows' positions in the matrix of `shared_ranks`

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.classes

    def take(self, rows: Indices) -> Self:
        # A copy in the same memory order is the quickest to make.
        by_column = np.isfortran(self.matrix)
        return replace(
            self,
            matrix=self.matrix.T.take(rows, axis=1).T if by_column else self.matrix.take(rows, 0),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            splitter=self.splitter.take(rows),
            shared_rows=None if self.shared_rows is None else self.shared_rows[rows],
        )

    @property
    def strata(self) -> Indices:
        return self.target.strata(self.labels)

    def sample(self, most: int) -> Indices:
        """The positions of about `most` rows with the same mix of labels; all, if there are few."""
        if len(self) <= most:
            return np.arange(len(self))
        random = np.random.default_rng([self.splitter.seed, 1])
        return np.flatnonzero(stratified_sample(self.strata, most / len(self), random))

    def folds(self, test_size: float | None = None) -> list[Fold]:
        """The splitter's folds, or one with `test_size`. Rows without weight are in none."""
        splitter = self.splitter
        kept = np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)
        splitter = replace(splitter.take(kept), test_size=test_size or splitter.test_size)
        return [Fold(kept[train], kept[test]) for train, test in splitter.split(self.strata[kept])]

    def for_many_fits(self) -> Self:
        """The same rows, whose columns are ranked once for all fits on them or on some of them."""
        if self.shared_ranks:
            return self
        shared = SharedRanks(self.matrix, self.features)
        return replace(self, shared_ranks=shared, shared_rows=np.arange(len(self), dtype=np.int32))

    def digest(self) -> str:
        """A hash of the values, whatever their order in memory."""
        names = [(feature.name, feature.categories) for feature in self.features]
        digest = xxhash.xxh3_128(repr((names, self.classes)).encode())
        block = max(1, _HASHED_CELLS // max(1, len(self.features)))
        for start in range(0, len(self.matrix), block):
            digest.update(np.ascontiguousarray(self.matrix[start : start + block]).data)
        digest.update(self.labels.astype("<i4" if self.classes else "<f8").data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights).data)
        return f"xxh3-128:{digest.hexdigest()}"
