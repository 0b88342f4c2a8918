"""A forest of decision trees. A single tree is a forest of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from hornbeam.predictors.nodes import LEAF, Nodes
from hornbeam.predictors.tree import Criterion, Tree
from hornbeam.schema import Flags, Indices

Voting: TypeAlias = Literal["soft", "hard"]
Ties: TypeAlias = Literal["class_order", "first_seen"]

# Probabilities this close to a row's highest are tied with it: only rounding parts them.
TIE_TOLERANCE = 2.0**-44


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """Soft voting averages the leaves' class shares; hard voting counts the leaves' labels.

    A tie goes to the first tied class. With `ties="first_seen"` it goes to the label of the
    earliest tree whose leaf chose one of the tied classes, if any did.
    """

    nodes: Nodes
    category_counts: Indices  # for each column; 0 for a number
    n_classes: int
    criterion: Criterion
    voting: Voting
    ties: Ties
    takes_missing: ClassVar[bool] = True

    @property
    def n_features(self) -> int:
        return len(self.category_counts)

    @cached_property
    def categorical(self) -> Flags:
        return self.category_counts > 0

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[Tree]:
        return map(self.tree, range(len(self)))

    def tree(self, index: int) -> Tree:
        starts, ends = self._starts[index], self._starts[index + 1]
        parts = (array[a:b] for array, a, b in zip(self.nodes, starts, ends, strict=True))
        return Tree(Nodes._make(parts), self.categorical, self.n_classes, self.criterion)

    @cached_property
    def _starts(self) -> Indices:
        """Trees + 1 by the fields of `nodes`: where each tree starts in each."""
        nodes = self.nodes
        is_split = nodes.column != LEAF
        # A tree ends where its leaves first outnumber its splits.
        lead = np.maximum.accumulate(np.cumsum(np.where(is_split, -1, 1), dtype=np.int64))
        node = np.r_[0, np.searchsorted(lead, np.arange(1, lead[-1] + 1)) + 1]
        split = (node - np.arange(len(node))) // 2
        leaf = node - split
        listed = np.where(self.categorical[nodes.column[is_split]], nodes.threshold, 0)
        category = np.r_[0, np.cumsum(listed.astype(np.int64))][split]
        vote = np.r_[0, np.cumsum(nodes.votes, dtype=np.int64)][leaf]
        return np.column_stack([node, node, split, split, category, leaf, leaf, vote, vote])
