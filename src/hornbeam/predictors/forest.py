"""A forest of decision trees. A single tree is a forest of one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices, Matrix
from hornbeam.predictors.nodes import LEAF, Nodes
from hornbeam.predictors.tree import Criterion, Tree, as_shares

if TYPE_CHECKING:
    from hornbeam.predictors.walker import Walker

Voting: TypeAlias = Literal["soft", "hard"]
Ties: TypeAlias = Literal["class_order", "first_seen"]

_LEAVES_AT_ONCE = 1_000_000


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
        return len(self.nodes.rows) - len(self.nodes.threshold)

    def __iter__(self) -> Iterator[Tree]:
        return map(self.tree, range(len(self)))

    def tree(self, index: int) -> Tree:
        starts, ends = self._starts[index], self._starts[index + 1]
        parts = (array[a:b] for array, a, b in zip(self.nodes, starts, ends, strict=True))
        return Tree(Nodes._make(parts), self.categorical, self.n_classes, self.criterion)

    @cached_property
    def only_tree(self) -> Tree:
        """The tree of a forest of one, which keeps what it works out."""
        return self.tree(0)

    def predict_proba(
        self, matrix: Matrix, n_jobs: int | None = None, voters: "Indices | None" = None
    ) -> Floats:
        """`voters`, if given, has for each tree the packed bits of the rows that it votes on."""
        return self.walker.probabilities(matrix, n_jobs, voters)

    def leaves(self, matrix: Matrix, n_jobs: int | None = None) -> Indices:
        """Rows by trees: the node of each tree that a row ends in."""
        return self.walker.leaves(matrix, n_jobs)

    def choose(self, matrix: Matrix, probabilities: Floats) -> Indices:
        chosen: Indices = probabilities.argmax(axis=1)
        if self.ties == "first_seen":
            is_top = probabilities == probabilities.max(axis=1, keepdims=True)
            tied = np.flatnonzero(is_top.sum(axis=1) > 1)
            block = max(1, _LEAVES_AT_ONCE // len(self))
            for rows in np.split(tied, range(block, len(tied), block)):
                labels = self.nodes.label[
                    self.leaves(matrix[rows]) + self.walker.packed_trees.roots
                ]
                decides = np.take_along_axis(is_top[rows], labels, axis=1)
                earliest = labels[np.arange(len(rows)), decides.argmax(axis=1)]
                chosen[rows] = np.where(decides.any(axis=1), earliest, chosen[rows])
        return chosen

    @cached_property
    def walker(self) -> "Walker":
        from hornbeam.predictors.walker import Walker

        return Walker(self)

    @cached_property
    def importances(self) -> Floats:
        return as_shares(sum((tree.importances for tree in self), np.zeros(self.n_features)))

    def first(self, n_trees: int) -> "Forest":
        ends = self._starts[min(n_trees, len(self))]
        parts = (array[:end] for array, end in zip(self.nodes, ends, strict=True))
        return replace(self, nodes=Nodes._make(parts))

    def cut(self, depth: int) -> "Forest":
        """The forest that `max_depth=depth` would have grown."""
        return self.map(lambda tree: tree.collapsed(tree.depth >= depth))

    def pruned(self, alpha: float) -> "Forest":
        """The forest that `ccp_alpha=alpha` would have grown."""
        return self.map(lambda tree: tree.pruned(alpha)) if alpha else self

    def map(self, change: Callable[[Tree], Tree]) -> "Forest":
        return replace(self, nodes=Nodes.join(change(tree).nodes for tree in self))

    @staticmethod
    def join(forests: Sequence["Forest"]) -> "Forest":
        return replace(forests[0], nodes=Nodes.join(forest.nodes for forest in forests))

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which is larger than the forest."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
