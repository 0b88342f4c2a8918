"""A linear score for each class, or for a number."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Floats, Matrix
from hornbeam.predictors.base import Voters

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
    penalty: float | None = None  # of a ridge regression, as given or chosen
    takes_missing: ClassVar[bool] = False

    @property
    def n_features(self) -> int:
        return int(self.coefficients.shape[1])

    @property
    def n_classes(self) -> int:
        return len(self.intercepts)

    def scores(
        self, matrix: Matrix, n_jobs: int | None = None, voters: Voters | None = None
    ) -> Floats:
        """Each class's scores lie together in memory, which makes softmax quick."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.coefficients @ matrix.T
            if not np.vdot(scores, scores) < SCORE_LIMIT:
                self._shrink_extremes(scores, matrix)
        scores += self.intercepts[:, None]
        return scores.T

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


class NotFinite(InputError):
    """A value that only trees can take."""

    column: str


def require_numbers(features: tuple[Feature, ...], model: str) -> None:
    for feature in features:
        if feature.categories is not None:
            raise InputError(
                f"{model} takes numbers, but column {feature.source!r} holds "
                "categories. Add a DummyEncoder step for it, or name no steps."
            )


def require_finite(matrix: Matrix, features: tuple[Feature, ...]) -> None:
    if not (finite := np.isfinite(matrix)).all():
        row, place = np.argwhere(~finite)[0]
        fault = "an infinite value" if np.isinf(matrix[row, place]) else "a missing (NaN) value"
        error = NotFinite(
            f"Column {features[place].source!r} has {fault} in row {row + 1}, which this model "
            "cannot take. Replace it, use trees, or fill missing values with an imputer step."
        )
        error.column = features[place].source
        raise error
