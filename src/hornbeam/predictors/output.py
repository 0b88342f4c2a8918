"""From a predictor's raw scores to an answer. Prediction, scoring and the exports all follow it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from hornbeam.core.schema import TIE_TOLERANCE, Floats, Indices
from hornbeam.core.target import Encoded, Target
from hornbeam.predictors.intervals import Intervals

Link: TypeAlias = Literal["identity", "softmax", "exp"]
Ties: TypeAlias = Literal["class_order", "first_seen"]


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

    def linked(self, scores: Floats) -> Floats:
        """Rows by outputs: probabilities, or the one number. It overwrites `scores`."""
        if self.link == "softmax":
            scores -= np.maximum.reduce(scores, axis=1, keepdims=True)
            np.exp(scores, out=scores)
            scores /= np.add.reduce(scores, axis=1, keepdims=True)
        elif self.link == "exp":
            np.exp(scores, out=scores)
        return self.calibration.apply(scores) if self.calibration else scores

    def answer(self, scores: Floats) -> tuple[Encoded, Floats]:
        """Each row's encoded label, and its probability of each class. A number has no classes."""
        linked = self.linked(scores)
        if self.threshold is not None:
            return cut_at(self.threshold, linked, self.target), linked
        if self.target.classes:
            return linked.argmax(axis=1), linked
        return linked[:, 0], linked[:, :0]


def cut_at(threshold: float, probabilities: Floats, target: Target) -> Indices:
    positive = target.positive or 0
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)
