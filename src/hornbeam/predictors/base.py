"""What every predictor offers."""

from typing import Protocol

from hornbeam.core.schema import Floats, Indices, Matrix


class Predictor(Protocol):
    """Frozen plain data that answers for a matrix. Classes are positions in sorted order."""

    @property
    def n_features(self) -> int: ...

    @property
    def n_classes(self) -> int: ...

    @property
    def takes_missing(self) -> bool: ...

    def predict_proba(self, matrix: Matrix, n_jobs: int | None = None) -> Floats: ...

    def choose(self, matrix: Matrix, probabilities: Floats) -> Indices:
        """Each row's class, given its probabilities."""
        ...
