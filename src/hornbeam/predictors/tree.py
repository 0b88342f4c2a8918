"""One tree, spread out to be walked as data."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.predictors.nodes import LEAF, Nodes

Criterion: TypeAlias = Literal["gini", "entropy"]


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays with an entry for each node. Nodes are in preorder, and node 0 is the root.

    A number goes left if it is at most the threshold, and a category if it is among the node's
    `categories`. A missing value goes left where `missing_left` is set, which on a category
    split it never is. A threshold of infinity splits on being missing.
    """

    nodes: Nodes
    categorical: Flags  # for each column
    n_classes: int
    criterion: Criterion

    def __len__(self) -> int:
        return len(self.column)

    @property
    def column(self) -> Indices:
        """The column that a node tests; -1 at a leaf."""
        return self.nodes.column

    @property
    def label(self) -> Indices:
        """The class that wins a node's vote."""
        return self.nodes.label

    @cached_property
    def is_leaf(self) -> Flags:
        return np.equal(self.column, LEAF)

    @cached_property
    def left(self) -> Indices:
        """-1 at a leaf, like `right`."""
        return np.where(self.is_leaf, LEAF, np.arange(1, len(self) + 1))

    @cached_property
    def right(self) -> Indices:
        # A right child is the next node that starts with as many subtrees open as its parent.
        steps = np.where(self.is_leaf, -1, 1)
        by_openness = np.argsort(np.cumsum(steps) - steps, kind="stable")
        following = np.empty(len(self), np.intp)
        following[by_openness] = np.roll(by_openness, -1)
        return np.where(self.is_leaf, LEAF, following)

    @cached_property
    def depth(self) -> Indices:
        depth = np.empty(len(self), np.intp)
        for level, nodes in enumerate(self.levels):
            depth[nodes] = level
        return depth

    @cached_property
    def levels(self) -> list[Indices]:
        """The nodes at each depth."""
        levels: list[Indices] = [np.zeros(1, np.intp)]
        while len(splits := levels[-1][~self.is_leaf[levels[-1]]]):
            levels.append(np.concatenate([splits + 1, self.right[splits]]))
        return levels

    def splits_upward(self) -> Iterator[Indices]:
        """The splits, a level at a time from the deepest."""
        return (nodes[~self.is_leaf[nodes]] for nodes in reversed(self.levels[:-1]))

    @cached_property
    def is_category_split(self) -> Flags:
        return ~self.is_leaf & self.categorical[self.column]

    @cached_property
    def threshold(self) -> Floats:
        """NaN at a leaf or a category split."""
        threshold = np.full(len(self), np.nan)
        threshold[~self.is_leaf] = self.nodes.threshold
        threshold[self.is_category_split] = np.nan
        return threshold

    @cached_property
    def missing_left(self) -> Flags:
        missing_left = np.zeros(len(self), bool)
        missing_left[~self.is_leaf] = self.nodes.missing_left
        return missing_left

    @cached_property
    def category_starts(self) -> Indices:
        """Where each node's codes start in `nodes.categories`, and where the last node's end."""
        counts = np.zeros(len(self) + 1, np.intp)
        counts[1:][self.is_category_split] = self.nodes.threshold[
            self.is_category_split[~self.is_leaf]
        ]
        return np.cumsum(counts)

    def categories(self, node: int) -> Indices:
        """The codes that go left at a node; none unless it is a category split."""
        return self.nodes.categories[self.category_starts[node] : self.category_starts[node + 1]]

    @cached_property
    def class_weights(self) -> Floats:
        """Nodes by classes: the weight of the training rows that reached each node."""
        weights = np.zeros((len(self), self.n_classes))
        leaves = np.repeat(np.flatnonzero(self.is_leaf), self.nodes.votes)
        weights[leaves, self.nodes.vote_class] = self.nodes.vote_weight
        return self._summed_upward(weights)

    @cached_property
    def weight(self) -> Floats:
        weight: Floats = self.class_weights.sum(axis=1)
        return weight

    @cached_property
    def probabilities(self) -> Floats:
        return self.class_weights / self.weight[:, None]

    @cached_property
    def rows(self) -> Indices:
        """How many distinct training rows reached each node."""
        rows = np.zeros(len(self))
        rows[self.is_leaf] = self.nodes.rows
        return self._summed_upward(rows).astype(np.intp)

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
        """A split's share of all weight times its decrease in impurity; 0 at a leaf."""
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

    def pruned(self, alpha: float) -> "Tree":
        """Minimal cost-complexity pruning. Like scikit-learn, an alpha of 0 prunes nothing."""
        return self.collapsed(self.collapse_alpha <= alpha * (1 + 2.0**-44)) if alpha else self

    def best_first(self, n_leaves: int) -> "Tree":
        """What growing would give by always making the best split next, the leftmost of equals."""
        mantissa, exponent = np.frexp(self.gain)
        priority = -np.ldexp(np.round(mantissa * 2.0**36), exponent)
        unsplit, frontier = np.ones(len(self), bool), [(0.0, 0)]
        for _ in range(min(n_leaves - 1, len(self) // 2)):
            node = heapq.heappop(frontier)[1]
            unsplit[node] = False
            for child in (node + 1, int(self.right[node])):
                if not self.is_leaf[child]:
                    heapq.heappush(frontier, (priority[child], child))
        return self.collapsed(unsplit)

    def collapsed(self, flagged: Flags) -> "Tree":
        """The tree with each flagged node made a leaf."""
        dropped = np.zeros(len(self), bool)
        for level in self.levels[:-1]:
            splits = level[~self.is_leaf[level]]
            dropped[splits + 1] = dropped[self.right[splits]] = dropped[splits] | flagged[splits]
        is_split = ~(dropped | flagged | self.is_leaf)
        leaves = np.flatnonzero(~(dropped | is_split))
        weights = self.class_weights[leaves]
        nodes = Nodes(
            column=np.where(is_split, self.column, LEAF)[~dropped],
            label=self.label[~dropped],
            threshold=self.nodes.threshold[is_split[~self.is_leaf]],
            missing_left=self.missing_left[is_split],
            categories=self.nodes.categories[np.repeat(is_split, np.diff(self.category_starts))],
            rows=self.rows[leaves],
            votes=np.count_nonzero(weights, axis=1),
            vote_class=np.nonzero(weights)[1],
            vote_weight=weights[weights > 0],
        )
        return replace(self, nodes=Nodes.join([nodes]))

    def _summed_upward(self, values: Floats) -> Floats:
        for splits in self.splits_upward():
            values[splits] = values[splits + 1] + values[self.right[splits]]
        return values


def as_shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or 1.0)
    return shares
