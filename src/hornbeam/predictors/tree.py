"""One tree as arrays: what its nodes would answer, their impurities and pruning."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.predictors.nodes import LEAF, ClassVotes, LeafMeans, Nodes, join_trees
from hornbeam.predictors.structure import TreeStructure

Criterion: TypeAlias = Literal["gini", "entropy"]


@dataclass(frozen=True, eq=False)
class Tree(TreeStructure):
    """A subclass says what its leaves hold, and works out the arrays below from that."""

    votes: Any

    @cached_property
    def values(self) -> Floats:
        """Nodes by outputs: the raw scores that each node would give as a leaf."""
        raise NotImplementedError

    @cached_property
    def weight(self) -> Floats:
        """The weight of the training rows that reached each node."""
        raise NotImplementedError

    @cached_property
    def impurity(self) -> Floats:
        raise NotImplementedError

    @cached_property
    def gain(self) -> Floats:
        """A split's share of all weight times its decrease in impurity; 0 at a leaf."""
        raise NotImplementedError

    def _votes_of(self, nodes: Indices, leaves: Indices) -> Any:
        """For a tree of just those nodes, with those as its leaves."""
        raise NotImplementedError

    @cached_property
    def importances(self) -> Floats:
        """Each column's share of all gain; zeros if there is none."""
        splits = ~self.is_leaf
        sums = np.bincount(self.column[splits], self.gain[splits], len(self.categorical))
        return as_shares(sums.astype(np.float64))

    @cached_property
    def collapse_alpha(self) -> Floats:
        """The `ccp_alpha` from which a split is pruned away; 0 at a leaf."""
        from hornbeam.kernels.growing.prune import weakest_links

        return weakest_links(self.right, self.gain)

    def is_pruned(self, alpha: float) -> Flags:
        """The splits that `ccp_alpha=alpha` removes. Like scikit-learn, 0 removes none."""
        return (self.collapse_alpha <= alpha * (1 + 2.0**-44)) & (alpha > 0)

    def pruned(self, alpha: float) -> Self:
        """Minimal cost-complexity pruning."""
        return self.collapsed(self.is_pruned(alpha)) if alpha else self

    def collapsed(self, flagged: Flags) -> Self:
        """The tree with each flagged node made a leaf."""
        dropped = np.zeros(len(self), bool)
        for level in self.levels[:-1]:
            splits = level[~self.is_leaf[level]]
            dropped[splits + 1] = dropped[self.right[splits]] = dropped[splits] | flagged[splits]
        is_split = ~(dropped | flagged | self.is_leaf)
        leaves = np.flatnonzero(~(dropped | is_split))
        nodes = Nodes(
            column=np.where(is_split, self.column, LEAF)[~dropped],
            threshold=self.nodes.threshold[is_split[~self.is_leaf]],
            missing_left=self.missing_left[is_split],
            categories=self.nodes.categories[np.repeat(is_split, np.diff(self.category_starts))],
            rows=self.rows[leaves],
        )
        nodes, votes = join_trees([(nodes, self._votes_of(np.flatnonzero(~dropped), leaves))])
        return replace(self, nodes=nodes, votes=votes)


@dataclass(frozen=True, eq=False)
class ClassTree(Tree):
    votes: ClassVotes
    n_classes: int
    criterion: Criterion

    @property
    def label(self) -> Indices:
        """The class that wins a node's vote."""
        return self.votes.label

    @cached_property
    def class_weights(self) -> Floats:
        """Nodes by classes: the weight of the training rows that reached each node."""
        weights = np.zeros((len(self), self.n_classes))
        leaves = np.repeat(np.flatnonzero(self.is_leaf), self.votes.counts)
        weights[leaves, self.votes.classes] = self.votes.weights
        return self.summed_upward(weights)

    @cached_property
    def weight(self) -> Floats:
        weight: Floats = self.class_weights.sum(axis=1)
        return weight

    @cached_property
    def probabilities(self) -> Floats:
        return self.class_weights / self.weight[:, None]

    @cached_property
    def impurity(self) -> Floats:
        """Gini impurity, or entropy in bits."""
        shares = self.probabilities
        gini = self.criterion == "gini"
        surprise = 1 - shares if gini else -np.log2(np.where(shares > 0, shares, 1))
        impurity: Floats = (shares * surprise).sum(axis=1) + 0.0
        return impurity

    @cached_property
    def gain(self) -> Floats:
        splits = np.flatnonzero(~self.is_leaf)
        gain, parent = np.zeros(len(self)), self.probabilities[splits]
        # As a sum of divergences, a small gain does not drown in the rounding of large impurities.
        for children in (splits + 1, self.right[splits]):
            child = self.probabilities[children]
            if self.criterion == "gini":
                divergence = (child - parent) ** 2
            else:
                ratio = np.divide(child, parent, out=np.ones_like(child), where=child > 0)
                divergence = child * np.log2(ratio)
            divergence[np.abs(child - parent) <= 2.0**-48 * parent] = 0
            gain[splits] += self.weight[children] / self.weight[0] * divergence.sum(axis=1)
        return np.maximum(gain, 0)

    @cached_property
    def values(self) -> Floats:
        return self.probabilities

    def _votes_of(self, nodes: Indices, leaves: Indices) -> ClassVotes:
        weights = self.class_weights[leaves]
        counts, classes = np.count_nonzero(weights, axis=1), np.nonzero(weights)[1]
        return ClassVotes(self.label[nodes], counts, classes, weights[weights > 0])


@dataclass(frozen=True, eq=False)
class NumberTree(Tree):
    votes: LeafMeans

    @cached_property
    def weight(self) -> Floats:
        return self.summed_upward(self.at_leaves(self.votes.weights))

    @cached_property
    def mean(self) -> Floats:
        return self.averaged_upward(self.at_leaves(self.votes.means), self.weight)

    @cached_property
    def values(self) -> Floats:
        return self.mean[:, None]

    @cached_property
    def impurity(self) -> Floats:
        """The variance of the targets."""
        within = self.at_leaves(self.votes.variances)
        for splits in self.splits_upward():
            for children in (splits + 1, self.right[splits]):
                squares = within[children] + (self.mean[children] - self.mean[splits]) ** 2
                within[splits] += self.weight[children] / self.weight[splits] * squares
        return within

    @cached_property
    def gain(self) -> Floats:
        splits, gain = np.flatnonzero(~self.is_leaf), np.zeros(len(self))
        left, right, weight = splits + 1, self.right[splits], self.weight
        balance = weight[left] / weight[splits] * (weight[right] / weight[0])
        gain[splits] = balance * (self.mean[left] - self.mean[right]) ** 2
        return gain

    def _votes_of(self, nodes: Indices, leaves: Indices) -> LeafMeans:
        return LeafMeans(self.weight[leaves], self.mean[leaves], self.impurity[leaves])


def as_shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or 1.0)
    return shares
