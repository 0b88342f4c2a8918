"""What every predictor offers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices, Matrix


@dataclass(frozen=True, eq=False)
class Voters:
    """Which rows each member of an ensemble may answer for, such as those it never learned from."""

    bits: Indices  # members by rows, eight rows to a byte

    @staticmethod
    def of(masks: Iterable[Flags]) -> "Voters":
        return Voters(np.array([np.packbits(mask, bitorder="little") for mask in masks]))

    def mask(self, rows: Indices) -> Flags:
        """Members by those rows."""
        return (self.bits[:, rows >> 3] >> (rows & 7).astype(np.uint8) & 1).astype(bool)

    def counts(self, n_rows: int) -> Indices:
        """How many voters each row has."""
        flags = np.unpackbits(self.bits.view(np.uint8), axis=1, count=n_rows, bitorder="little")
        counts: Indices = flags.sum(axis=0, dtype=np.int32)
        return counts

    def take(self, rows: Indices) -> "Voters":
        return Voters.of(self.mask(rows))

    def cover(self, rows: Indices) -> bool:
        """Whether each of those rows has a voter."""
        return bool(Voters(np.bitwise_or.reduce(self.bits, keepdims=True)).mask(rows).all())


class Predictor(Protocol):
    """Frozen plain data that gives raw scores for a matrix."""

    @property
    def takes_missing(self) -> bool: ...

    def scores(
        self, matrix: Matrix, n_jobs: int | None = None, voters: Voters | None = None
    ) -> Floats:
        """Rows by outputs, in a new array. A classifier has an output for each class."""
        ...
