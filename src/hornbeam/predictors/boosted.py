"""Gradient-boosted trees, whose leaves are added up."""

from dataclasses import dataclass

from hornbeam.core.schema import Floats, Indices
from hornbeam.predictors.nodes import LeafValues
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

    def leaf_values(self) -> LeafValues:
        return self.values
