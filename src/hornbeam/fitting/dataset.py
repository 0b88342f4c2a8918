"""Labelled rows with the schema that encoded them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hornbeam.core.folds import Fold
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices, Schema
from hornbeam.core.sketch import scramble
from hornbeam.learners.data import TrainingData

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(TrainingData):
    """A table as its schema encodes it, before any step."""

    schema: Schema
    positions: "Indices | None" = None  # of the rows in the user's table
    table: "pl.DataFrame | None" = None  # the same rows unencoded, where they are wanted

    def take(self, rows: Indices) -> Self:
        table = None if self.table is None else _rows_of(self.table, rows)
        positions = None if self.positions is None else self.positions[rows]
        return replace(super().take(rows), positions=positions, table=table)

    def without(self, column: str) -> Self:
        schema = replace(
            self.schema, columns=tuple(c for c in self.schema.columns if c.name != column)
        )
        kept = [feature.source != column for feature in self.features]
        return replace(self, matrix=self.matrix.T[kept].T, features=schema.features, schema=schema)

    def row_hashes(self) -> Indices:
        """Of each row's values and label."""
        hashes = (
            self.labels.astype(np.uint64)
            if self.classes
            else scramble(self.labels.view(np.uint64).copy())
        )
        for column in self.matrix.T:
            hashes ^= column.view(np.uint64)
            scramble(hashes)
        hashes ^= hashes >> np.uint64(32)
        return hashes

    def fingerprint(self) -> str:
        """A hash of the values and labels that does not depend on the order of the rows."""
        return f"{int(self.row_hashes().sum()):016x}"

    def divide(self, fold: Fold) -> tuple[Self, Self]:
        """The two sides, encoded as if only the training side had ever been read.

        A category that the training side lacks is thus missing on the test side.
        """
        train, test = self.take(fold.train), self.take(fold.test)
        seen_only = {}
        for place, feature in enumerate(self.features):
            if feature.categories is None:
                continue
            count = len(feature.categories)
            # A missing value becomes the code after the last.
            codes = np.fmin(train.matrix[:, place], count).astype(np.intp)
            seen = np.flatnonzero(np.bincount(codes, minlength=count)[:count])
            if len(seen) == count:
                continue
            recoded = np.full(count + 1, np.nan)
            recoded[seen] = np.arange(len(seen))
            train.matrix[:, place] = recoded[codes]
            test.matrix[:, place] = recoded[np.fmin(test.matrix[:, place], count).astype(np.intp)]
            seen_only[feature.source] = tuple(map(feature.categories.__getitem__, seen.tolist()))
        if not seen_only:
            return train, test
        schema = Schema(
            tuple(
                replace(column, categories=names)
                if (names := seen_only.get(column.name))
                else column
                for column in self.schema.columns
            )
        )
        changes: dict[str, Any] = {"schema": schema, "features": schema.features}
        return replace(train, **changes), replace(test, **changes)


@survives_fork
def _rows_of(table: "pl.DataFrame", rows: Indices) -> "pl.DataFrame":
    return table[rows]
