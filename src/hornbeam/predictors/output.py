"""From a predictor's raw scores to an answer. Prediction, scoring and the exports all follow it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from hornbeam.core.schema import TIE_TOLERANCE, Floats, Indices
from hornbeam.core.target import Encoded, Target
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.predictors.intervals import Intervals

Link: TypeAlias = Literal["identity", "softmax", "exp"]
Ties: TypeAlias = Literal["class_order", "first_seen"]

_SCORES_AT_ONCE = 32_768  # they stay in cache
_FEW_OUTPUTS = 7  # NumPy adds that many in the same order, however they lie


@dataclass(frozen=True)
class Calibration:
    """Turns shares of votes into probabilities in proportion to (share + floor) ** power.

    It keeps the order of a row's classes, so it never changes the likeliest.
    """

    floor: float
    power: float

    def apply(self, shares: Floats) -> Floats:
        odds: Floats = (shares + self.floor) ** self.power
        odds /= np.add.reduce(odds, axis=1, keepdims=True)
        return odds


@dataclass(frozen=True)
class Output:
    """The link turns scores into a number, or into probabilities of which the highest wins.

    A tie goes to the first tied class. With `ties="first_seen"` it goes to the label of the
    earliest tree whose leaf chose one of the tied classes, if any did.
    """

    target: Target
    link: Link = "identity"
    ties: Ties = "class_order"
    calibration: Calibration | None = None  # only after the identity link
    intervals: Intervals | None = None  # only for a number
    threshold: float | None = None  # from this probability up, the answer is the positive class

    @property
    def positive(self) -> int | None:
        return self.target.positive

    @property
    def tolerance(self) -> float:
        """Probabilities within this share of the highest are tied with it."""
        return TIE_TOLERANCE if self.link == "identity" else 0.0

    def linked(self, scores: Floats, n_jobs: int | None = 1) -> Floats:
        """Rows by outputs: probabilities, or the one number. It overwrites `scores`."""
        if self.link == "identity" and not self.calibration:
            return scores
        if scores.size <= _SCORES_AT_ONCE:
            self._link(scores)
        else:
            size = -(-_SCORES_AT_ONCE // scores.shape[1])
            blocks = [scores[start : start + size] for start in range(0, len(scores), size)]
            list(in_threads(self._link, blocks, count_threads(n_jobs)))
        return scores

    def _link(self, scores: Floats) -> None:
        # NumPy is slow along short rows, and quick down columns that lie together in memory.
        own = np.asfortranarray(scores) if scores.shape[1] <= _FEW_OUTPUTS else scores
        if self.link == "softmax":
            own -= np.maximum.reduce(own, axis=1, keepdims=True)
            np.exp(own, out=own)
            own /= np.add.reduce(own, axis=1, keepdims=True)
        elif self.link == "exp":
            np.exp(own, out=own)
        own = self.calibration.apply(own) if self.calibration else own
        if own is not scores:
            scores[:] = own

    def answer(self, scores: Floats, n_jobs: int | None = 1) -> tuple[Encoded, Floats]:
        """Each row's encoded label, and its probability of each class. A number has no classes."""
        linked = self.linked(scores, n_jobs)
        if self.threshold is not None:
            return cut_at(self.threshold, linked, self.target), linked
        if self.target.classes:
            return linked.argmax(axis=1), linked
        return linked[:, 0], linked[:, :0]


def cut_at(threshold: float, probabilities: Floats, target: Target) -> Indices:
    positive = target.positive or 0
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)
