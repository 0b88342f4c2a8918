"""Gradient-boosted trees, whose leaves are added up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import NODE_TYPES, LeafValues, Nodes, concatenate
from hornbeam.predictors.structure import Ensemble


@dataclass(frozen=True, eq=False, repr=False)
class Boosted(Ensemble):
    """A row's scores are `base` plus the values of its leaves.

    With two classes the first scores zero, so the second's score is its log odds. The trees may
    form several members, each boosted on its own rows. Their values are already divided by the
    number of members, so the sum is the members' mean.
    """

    values: LeafValues  # every leaf has at least one entry, ascending by output
    base: Floats  # for each output
    leaf_weights: Floats  # the training weight that reached each leaf, above zero
    member_ends: Indices  # how many trees there are up to the end of each member
    losses: Floats  # the training loss after each round, as a mean over the members
    held_out_losses: Floats  # the same on the rows held out for stopping; empty if there were none
    are_votes: ClassVar[bool] = False

    def leaf_values(self) -> LeafValues:
        return self.values

    def scores(
        self, matrix: Matrix, n_jobs: int | None = None, voters: Voters | None = None
    ) -> Floats:
        """With `voters`, the mean over just a row's members; NaN if it has none."""
        if voters is None:
            return self.scores_from(self.walker.scores(matrix, n_jobs, None), None)
        sums, votes = np.zeros((len(matrix), self.n_outputs)), voters.mask(np.arange(len(matrix)))
        for trees, own in zip(pairwise([0, *self.member_ends.tolist()]), votes, strict=True):
            sums[own] += self.walker.scores(matrix[own], n_jobs, None, only=range(*trees))
        return self.scores_from(sums, voters)

    def scores_from(self, walked: Floats, voters: Voters | None) -> Floats:
        if voters:
            with np.errstate(invalid="ignore"):
                walked /= voters.mask(np.arange(len(walked))).mean(axis=0)[:, None]
        if len(walked) > 100 and self.n_outputs <= 4:  # NumPy is slow along many short rows
            np.add(walked, self.base, out=walked, order="F")
        else:
            walked += self.base
        return walked

    def voters_by_tree(self, voters: Voters) -> Voters:
        return Voters(np.repeat(voters.bits, np.diff(self.member_ends, prepend=0), axis=0))


def join_members(parts: Sequence[Boosted]) -> Boosted:
    """Consecutive members, whose values and losses are already divided by the number of all."""
    starts = np.cumsum([0, *map(len, parts)])
    # Members that learned from different samples start from different scores.
    sizes, first = [len(part.member_ends) for part in parts], parts[0].base
    return replace(
        parts[0],
        base=first + np.average([part.base - first for part in parts], axis=0, weights=sizes),
        nodes=Nodes._make(concatenate((part.nodes for part in parts), NODE_TYPES)),
        values=LeafValues._make(
            map(np.concatenate, zip(*(part.values for part in parts), strict=True))
        ),
        leaf_weights=np.concatenate([part.leaf_weights for part in parts]),
        member_ends=np.concatenate(
            [part.member_ends + starts[at] for at, part in enumerate(parts)]
        ),
        losses=_add_histories([part.losses for part in parts]),
        held_out_losses=_add_histories([part.held_out_losses for part in parts]),
    )


def _add_histories(histories: Sequence[Floats]) -> Floats:
    """A member that has stopped keeps its last loss."""
    rounds = np.arange(max(map(len, histories)) if all(map(len, histories)) else 0)
    total: Floats = np.sum([each[np.minimum(rounds, len(each) - 1)] for each in histories], axis=0)
    return total
