"""From a predictor's raw scores to an answer. Prediction, scoring and the exports all follow it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

import numpy as np

from hornbeam.core.schema import TIE_TOLERANCE, Floats, Indices, Matrix
from hornbeam.core.target import Target
from hornbeam.predictors.base import Predictor, Voters
from hornbeam.predictors.forest import Forest

Link: TypeAlias = Literal["identity", "softmax"]
Ties: TypeAlias = Literal["class_order", "first_seen"]

_VOTES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Output:
    """The link turns scores into probabilities, and the likeliest class is the answer.

    A tie goes to the first tied class. With `ties="first_seen"` it goes to the label of the
    earliest tree whose leaf chose one of the tied classes, if any did.
    """

    target: Target
    link: Link = "identity"
    ties: Ties = "class_order"

    @property
    def tolerance(self) -> float:
        """Probabilities within this share of the highest are tied with it."""
        return TIE_TOLERANCE if self.link == "identity" else 0.0

    def probabilities(self, scores: Floats) -> Floats:
        """It overwrites `scores`."""
        if self.link == "softmax":
            scores -= np.maximum.reduce(scores, axis=1, keepdims=True)
            np.exp(scores, out=scores)
            scores /= np.add.reduce(scores, axis=1, keepdims=True)
        return scores

    def decide(self, probabilities: Floats) -> Indices:
        """Each row's encoded label, before `break_ties`."""
        predicted: Indices = probabilities.argmax(axis=1)
        return predicted

    def break_ties(
        self,
        predicted: Indices,
        probabilities: Floats,
        predictor: Predictor,
        matrix: Matrix,
        voters: Voters | None,
    ) -> Indices:
        if self.ties == "class_order":
            return predicted
        forest = cast(Forest, predictor)
        is_top = probabilities == probabilities.max(axis=1, keepdims=True)
        tied = np.flatnonzero(is_top.sum(axis=1) > 1)
        block = max(1, _VOTES_AT_ONCE // len(forest))
        for rows in np.split(tied, range(block, len(tied), block)):
            labels = forest.votes.label[forest.leaves(matrix[rows]) + forest.walker.trees.roots]
            decides = np.take_along_axis(is_top[rows], labels, axis=1)
            if voters:
                decides &= voters.mask(rows).T
            earliest = labels[np.arange(len(rows)), decides.argmax(axis=1)]
            predicted[rows] = np.where(decides.any(axis=1), earliest, predicted[rows])
        return predicted
