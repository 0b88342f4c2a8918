"""Labelled rows that know how they may be split."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from hornbeam.core.schema import Indices, Matrix
from hornbeam.fitting.folds import Fold, Splitter, stratified_sample
from hornbeam.learners.data import TrainingData

_ODD_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Dataset(TrainingData):
    splitter: Splitter = field(default_factory=Splitter)
    table: pl.DataFrame | None = None  # the same rows unencoded, where a classifier wants them

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            matrix=_rows_of(self.matrix, rows),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            splitter=self.splitter.take(rows),
            table=None if self.table is None else self.table[rows],
        )

    def fingerprint(self) -> str:
        """A hash of the values and labels that does not depend on the order of the rows."""
        hashes = self.labels.astype(np.uint64)
        for column in self.matrix.T:
            hashes ^= column.view(np.uint64)
            hashes ^= hashes >> np.uint64(32)
            hashes *= _ODD_MIXER
        hashes ^= hashes >> np.uint64(32)
        return f"{int(hashes.sum()):016x}"

    def sample(self, most: int) -> Indices:
        """The positions of about `most` rows with the same class shares; all, if there are few."""
        if len(self) <= most:
            return np.arange(len(self))
        random = np.random.default_rng([self.splitter.seed, 1])
        return np.flatnonzero(stratified_sample(self.labels, most / len(self), random))

    def folds(self, test_size: float | None = None) -> list[Fold]:
        """The splitter's folds, or one with `test_size`. Rows without weight are in none."""
        splitter = self.splitter
        kept = np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)
        splitter = replace(splitter.take(kept), test_size=test_size or splitter.test_size)
        return [Fold(kept[train], kept[test]) for train, test in splitter.split(self.labels[kept])]

    def divide(self, fold: Fold) -> tuple[Self, Self]:
        """The two sides, encoded as if only the training side had ever been read.

        A category that the training side lacks is thus missing on the test side.
        """
        train, test = self.take(fold.train), self.take(fold.test)
        features = list(self.features)
        for column, feature in enumerate(features):
            if feature.categories is None:
                continue
            count = len(feature.categories)
            # A missing value becomes the code after the last.
            codes = np.fmin(train.matrix[:, column], count).astype(np.intp)
            seen = np.flatnonzero(np.bincount(codes, minlength=count)[:count])
            if len(seen) == count:
                continue
            recoded = np.full(count + 1, np.nan)
            recoded[seen] = np.arange(len(seen))
            train.matrix[:, column] = recoded[codes]
            test.matrix[:, column] = recoded[np.fmin(test.matrix[:, column], count).astype(np.intp)]
            names = tuple(map(feature.categories.__getitem__, seen.tolist()))
            features[column] = replace(feature, categories=names or feature.categories)
        return replace(train, features=tuple(features)), replace(test, features=tuple(features))


def _rows_of(matrix: Matrix, rows: Indices) -> Matrix:
    """A copy in the same memory order, which is also the quickest to make."""
    return matrix.T.take(rows, axis=1).T if np.isfortran(matrix) else matrix.take(rows, axis=0)
