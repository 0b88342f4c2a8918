"""A linear score for each class, turned into probabilities by softmax."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix

# The intercept of a class that training saw no weight of. Its probability is exactly zero.
ABSENT = -1e30
# Scores stay within this, so that their differences are finite too.
SCORE_LIMIT = 1e300


@dataclass(frozen=True, eq=False, repr=False)
class Linear:
    """With two classes the first scores zero, so the second's score is its log odds."""

    coefficients: Floats  # classes by features
    intercepts: Floats  # for each class
    means: Floats  # of each feature over the weighted training rows
    losses: Floats  # the training loss at each iteration
    takes_missing: ClassVar[bool] = False

    @property
    def n_features(self) -> int:
        return int(self.coefficients.shape[1])

    @property
    def n_classes(self) -> int:
        return len(self.intercepts)

    def scores(self, matrix: Matrix) -> Floats:
        """Rows by classes, before softmax."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.coefficients @ matrix.T
            if not np.vdot(scores, scores) < SCORE_LIMIT:
                self._shrink_extremes(scores, matrix)
        scores += self.intercepts[:, None]
        return scores.T

    def predict_proba(self, matrix: Matrix, n_jobs: int | None = None) -> Floats:
        # Each class's scores lie together in memory, which makes these reductions quick.
        shares = self.scores(matrix)
        shares -= np.maximum.reduce(shares, axis=1, keepdims=True)
        np.exp(shares, out=shares)
        shares /= np.add.reduce(shares, axis=1, keepdims=True)
        return shares

    def choose(self, matrix: Matrix, probabilities: Floats) -> Indices:
        chosen: Indices = probabilities.argmax(axis=1)
        return chosen

    def is_sound(self) -> bool:
        """Whether the arrays agree with each other, for a predictor that comes from a file."""
        arrays = self.coefficients, self.intercepts, self.means, self.losses
        return (
            self.intercepts.ndim == self.means.ndim == self.losses.ndim == 1
            and self.coefficients.shape == (len(self.intercepts), len(self.means))
            and all(np.isfinite(array).all() for array in arrays)
            and bool((np.abs(self.intercepts) < SCORE_LIMIT).all())
        )

    def _shrink_extremes(self, scores: Floats, matrix: Matrix) -> None:
        """Bring rows whose scores overflow back in range, keeping the order of the classes."""
        rows = ~(np.abs(scores) < SCORE_LIMIT).all(axis=0)
        extreme = matrix[rows].T
        unit = self.coefficients / np.abs(self.coefficients).max() / self.n_features
        scores[:, rows] = unit @ (extreme / np.abs(extreme).max(axis=0)) * SCORE_LIMIT
