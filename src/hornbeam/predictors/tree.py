"""One tree as arrays: what its nodes would answer, their impurities and pruning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.predictors.nodes import LEAF, ClassVotes, LeafMeans, LeafValues, Nodes, join_trees
from hornbeam.predictors.structure import TreeStructure

Criterion: TypeAlias = Literal["gini", "entropy"]

_WEIGHTS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Tree(TreeStructure):
    """A subclass says what its leaves hold, and works out the arrays below from that."""

    votes: Any

    def values_at(self, nodes: Indices) -> LeafValues:
        """The raw scores that each of those nodes would give as a leaf."""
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
        return self._weights_of(0, self.n_classes)

    def shares_at(self, node: int) -> Floats:
        """Each class's share of one node's weight."""
        last = node
        while not self.is_leaf[last]:
            last = self.right[last]
        own = slice(*self._vote_nodes.searchsorted([node, last + 1]))
        weights = np.bincount(self.votes.classes[own], self.votes.weights[own], self.n_classes)
        return as_shares(weights.astype(np.float64))

    @cached_property
    def weight(self) -> Floats:
        return sum((block.sum(axis=1) for block in self._blocks()), np.zeros(len(self)))

    @cached_property
    def probabilities(self) -> Floats:
        return self.class_weights / self.weight[:, None]

    @cached_property
    def impurity(self) -> Floats:
        """Gini impurity, or entropy in bits."""
        impurity, gini = np.zeros(len(self)), self.criterion == "gini"
        for block in self._blocks():
            shares = block / self.weight[:, None]
            surprise = 1 - shares if gini else -np.log2(np.where(shares > 0, shares, 1))
            impurity += (shares * surprise).sum(axis=1)
        return impurity

    @cached_property
    def gain(self) -> Floats:
        splits, gain = np.flatnonzero(~self.is_leaf), np.zeros(len(self))
        # As a sum of divergences, a small gain does not drown in the rounding of large impurities.
        for block in self._blocks():
            parent = block[splits] / self.weight[splits, None]
            for children in (splits + 1, self.right[splits]):
                child = block[children] / self.weight[children, None]
                if self.criterion == "gini":
                    divergence = (child - parent) ** 2
                else:
                    ratio = np.divide(child, parent, out=np.ones_like(child), where=child > 0)
                    divergence = child * np.log2(ratio)
                divergence[np.abs(child - parent) <= 2.0**-48 * parent] = 0
                gain[splits] += self.weight[children] / self.weight[0] * divergence.sum(axis=1)
        return np.maximum(gain, 0)

    def values_at(self, nodes: Indices) -> LeafValues:
        _, counts, classes, weights = self._votes_of(nodes, nodes)
        return LeafValues(counts, classes, weights / np.repeat(self.weight[nodes], counts))

    def _votes_of(self, nodes: Indices, leaves: Indices) -> ClassVotes:
        parts, first = [], 0
        for block in self._blocks():
            leaf, label = np.nonzero(own := block[leaves])
            parts.append((leaf, first + label, own[leaf, label]))
            first += block.shape[1]
        leaf, classes, weights = map(np.concatenate, zip(*parts, strict=True))
        order, counts = np.argsort(leaf, stable=True), np.bincount(leaf, minlength=len(leaves))
        return ClassVotes(self.label[nodes], counts, classes[order], weights[order])

    def _blocks(self) -> Iterator[Floats]:
        """`class_weights` for some classes at a time, since thousands would not fit in memory."""
        width = max(2, _WEIGHTS_AT_ONCE // len(self))
        if width >= self.n_classes:
            return iter([self.class_weights])
        firsts = range(0, self.n_classes, width)
        return (self._weights_of(first, min(first + width, self.n_classes)) for first in firsts)

    def _weights_of(self, first: int, end: int) -> Floats:
        weights, classes = np.zeros((len(self), end - first)), self.votes.classes
        own = (classes >= first) & (classes < end)
        weights[self._vote_nodes[own], classes[own] - first] = self.votes.weights[own]
        return self.summed_upward(weights)

    @cached_property
    def _vote_nodes(self) -> Indices:
        return np.repeat(np.flatnonzero(self.is_leaf), self.votes.counts)


@dataclass(frozen=True, eq=False)
class NumberTree(Tree):
    votes: LeafMeans

    @cached_property
    def weight(self) -> Floats:
        return self.summed_upward(self.at_leaves(self.votes.weights))

    @cached_property
    def mean(self) -> Floats:
        return self.averaged_upward(self.at_leaves(self.votes.means), self.weight)

    def values_at(self, nodes: Indices) -> LeafValues:
        return LeafValues(np.ones_like(nodes), np.zeros_like(nodes), self.mean[nodes])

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
