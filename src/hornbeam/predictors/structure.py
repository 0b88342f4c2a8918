"""Where trees send a row, apart from what their leaves hold."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices, Matrix
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import LEAF, LeafValues, Nodes

if TYPE_CHECKING:
    from hornbeam.predictors.walker import Walker


@dataclass(frozen=True, eq=False)
class TreeStructure:
    """Arrays with an entry for each node. Nodes are in preorder, and node 0 is the root.

    A number goes left if it is at most the threshold, and a category if it is among the node's
    `categories`. A missing value goes left where `missing_left` is set, which on a category
    split it never is. A threshold of infinity splits on being missing.
    """

    nodes: Nodes
    categorical: Flags  # for each column

    def __len__(self) -> int:
        return len(self.column)

    @property
    def column(self) -> Indices:
        """The column that a node tests; -1 at a leaf."""
        return self.nodes.column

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
    def rows(self) -> Indices:
        """How many distinct training rows reached each node."""
        return self.summed_upward(self.at_leaves(self.nodes.rows)).astype(np.intp)

    def at_leaves(self, values: "Floats | Indices") -> Floats:
        """From an entry for each leaf, one for each node; 0 at a split."""
        spread = np.zeros((len(self), *values.shape[1:]))
        spread[self.is_leaf] = values
        return spread

    def averaged_upward(self, values: Floats, weight: Floats) -> Floats:
        """Give each split the weighted mean of its children. Equal children give it exactly."""
        for splits in self.splits_upward():
            left, right = splits + 1, self.right[splits]
            heavy = np.where(weight[left] >= weight[right], left, right)
            light = left + right - heavy
            share = weight[light] / weight[splits]
            values[splits] = values[heavy] + ((values[light] - values[heavy]).T * share).T
        return values

    def summed_upward(self, values: Floats) -> Floats:
        for splits in self.splits_upward():
            values[splits] = values[splits + 1] + values[self.right[splits]]
        return values


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """Trees, one after another. A subclass says what their leaves hold."""

    nodes: Nodes
    category_counts: Indices  # for each column; 0 for a number
    n_outputs: int
    takes_missing: ClassVar[bool] = True
    are_votes: ClassVar[bool] = (
        True  # whether scores are shares of the leaves' sum, or the sum itself
    )

    def leaf_values(self) -> LeafValues:
        raise NotImplementedError

    @property
    def n_features(self) -> int:
        return len(self.category_counts)

    @cached_property
    def categorical(self) -> Flags:
        return self.category_counts > 0

    def __len__(self) -> int:
        return len(self.nodes.rows) - len(self.nodes.threshold)

    def scores(
        self, matrix: Matrix, n_jobs: int | None = None, voters: Voters | None = None
    ) -> Floats:
        return self.scores_from(self.walker.scores(matrix, n_jobs, voters), voters)

    def scores_from(self, walked: Floats, voters: Voters | None) -> Floats:
        """From what the walker gives for all of the voters' rows. It may overwrite that."""
        return walked

    def voters_by_tree(self, voters: Voters) -> Voters:
        """The same voters, with an entry for each tree."""
        return voters

    def leaves(self, matrix: Matrix, n_jobs: int | None = None) -> Indices:
        """Rows by trees: the node of each tree that a row ends in."""
        return self.walker.leaves(matrix, n_jobs)

    @cached_property
    def walker(self) -> "Walker":
        from hornbeam.predictors.walker import Walker

        return Walker(
            self.nodes, self.category_counts, self.leaf_values(), self.n_outputs, self.are_votes
        )

    def nodes_of(self, first: int, end: int) -> Nodes:
        """The trees from `first` up to `end`."""
        return Nodes._make(
            array[at[first] : at[end]] for array, at in zip(self.nodes, self.starts, strict=True)
        )

    @cached_property
    def starts(self) -> Nodes:
        """For each list of `nodes`: where each tree starts in it, and where the last ends."""
        nodes = self.nodes
        is_split = nodes.column != LEAF
        # A tree ends where its leaves first outnumber its splits.
        lead = np.maximum.accumulate(np.cumsum(np.where(is_split, -1, 1), dtype=np.int64))
        node = np.r_[0, np.searchsorted(lead, np.arange(1, lead[-1] + 1)) + 1]
        split = (node - np.arange(len(node))) // 2
        listed = np.where(self.categorical[nodes.column[is_split]], nodes.threshold, 0)
        category = np.r_[0, np.cumsum(listed.astype(np.int64))][split]
        return Nodes._make([node, split, split, category, node - split])

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which is larger than the trees."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
