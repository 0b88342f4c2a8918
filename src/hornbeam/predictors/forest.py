"""A forest of classification trees. A single tree is a forest of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import LEAF, ClassVotes, LeafValues, join_trees
from hornbeam.predictors.structure import Ensemble
from hornbeam.predictors.tree import Criterion, Tree, as_shares

Voting: TypeAlias = Literal["soft", "hard"]

_VOTES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Ensemble):
    """Soft voting averages the leaves' class shares; hard voting counts the leaves' labels."""

    votes: ClassVotes
    criterion: Criterion
    voting: Voting

    def leaf_values(self) -> LeafValues:
        label, counts, classes, weights = self.votes
        if self.voting == "hard" or len(classes) == len(counts):
            winners = label[self.nodes.column == LEAF] if self.voting == "hard" else classes
            return LeafValues(np.ones_like(counts), winners, np.ones(len(counts)))
        leaf = np.repeat(np.arange(len(counts)), counts)
        return LeafValues(counts, classes, weights / np.bincount(leaf, weights)[leaf])

    def __iter__(self) -> Iterator[Tree]:
        return map(self.tree, range(len(self)))

    def tree(self, index: int) -> Tree:
        nodes, votes = self.nodes_of(index, index + 1), self._votes_of(index, index + 1)
        return Tree(nodes, self.categorical, votes, self.n_outputs, self.criterion)

    @cached_property
    def only_tree(self) -> Tree:
        """The tree of a forest of one, which keeps what it works out."""
        return self.tree(0)

    @cached_property
    def importances(self) -> Floats:
        return as_shares(sum((tree.importances for tree in self), np.zeros(self.n_features)))

    def break_ties(
        self, predicted: Indices, probabilities: Floats, matrix: Matrix, voters: Voters | None
    ) -> None:
        """Give each tied row the label of the earliest tree that chose one of the tied classes."""
        is_top = probabilities == probabilities.max(axis=1, keepdims=True)
        tied = np.flatnonzero(is_top.sum(axis=1) > 1)
        block = max(1, _VOTES_AT_ONCE // len(self))
        for rows in np.split(tied, range(block, len(tied), block)):
            labels = self.votes.label[self.leaves(matrix[rows]) + self.walker.trees.roots]
            decides = np.take_along_axis(is_top[rows], labels, axis=1)
            if voters:
                decides &= voters.mask(rows).T
            earliest = labels[np.arange(len(rows)), decides.argmax(axis=1)]
            predicted[rows] = np.where(decides.any(axis=1), earliest, predicted[rows])

    def first(self, n_trees: int) -> "Forest":
        end = min(n_trees, len(self))
        return replace(self, nodes=self.nodes_of(0, end), votes=self._votes_of(0, end))

    def cut(self, depth: int) -> "Forest":
        """The forest that `max_depth=depth` would have grown."""
        return self.made_of(tree.collapsed(tree.depth >= depth) for tree in self)

    def pruned(self, alpha: float) -> "Forest":
        """The forest that `ccp_alpha=alpha` would have grown."""
        return self.made_of(tree.pruned(alpha) for tree in self) if alpha else self

    def made_of(self, parts: "Iterable[Tree | Forest]") -> "Forest":
        """A forest like this one, of those trees."""
        nodes, votes = join_trees((part.nodes, part.votes) for part in parts)
        return replace(self, nodes=nodes, votes=votes)

    def _votes_of(self, first: int, end: int) -> ClassVotes:
        starts = self.starts.column, self.starts.rows, self._vote_starts, self._vote_starts
        return ClassVotes._make(
            array[at[first] : at[end]] for array, at in zip(self.votes, starts, strict=True)
        )

    @cached_property
    def _vote_starts(self) -> Indices:
        starts: Indices = np.r_[0, np.cumsum(self.votes.counts, dtype=np.int64)][self.starts.rows]
        return starts
