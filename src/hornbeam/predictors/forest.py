"""A forest, whose trees are averaged. A single tree is a forest of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import LEAF, ClassVotes, LeafMeans, LeafValues, join_trees
from hornbeam.predictors.structure import Ensemble
from hornbeam.predictors.tree import ClassTree, Criterion, NumberTree, Tree, as_shares

Voting: TypeAlias = Literal["soft", "hard"]

_VOTES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Ensemble):
    """A subclass says what the leaves hold."""

    votes: Any

    @property
    def leaf_weights(self) -> Floats:
        """The training weight that reached each leaf."""
        raise NotImplementedError

    def tree(self, index: int) -> Tree:
        raise NotImplementedError

    def _votes_of(self, first: int, end: int) -> Any:
        raise NotImplementedError

    def __getitem__(self, index: int) -> Tree:
        return self.tree(range(len(self))[index])

    def __iter__(self) -> Iterator[Tree]:
        return map(self.tree, range(len(self)))

    @cached_property
    def only_tree(self) -> Tree:
        """The tree of a forest of one, which keeps what it works out."""
        return self.tree(0)

    @cached_property
    def importances(self) -> Floats:
        return as_shares(sum((tree.importances for tree in self), np.zeros(self.n_features)))

    def first(self, n_trees: int) -> Self:
        end = min(n_trees, len(self))
        return replace(self, nodes=self.nodes_of(0, end), votes=self._votes_of(0, end))

    def cut(self, depth: int) -> Self:
        """The forest that `max_depth=depth` would have grown."""
        return self.made_of(tree.collapsed(tree.depth >= depth) for tree in self)

    def pruned(self, alpha: float) -> Self:
        """The forest that `ccp_alpha=alpha` would have grown."""
        return self.made_of(tree.pruned(alpha) for tree in self) if alpha else self

    def made_of(self, parts: "Iterable[Tree | Forest]") -> Self:
        """A forest like this one, of those trees."""
        nodes, votes = join_trees((part.nodes, part.votes) for part in parts)
        return replace(self, nodes=nodes, votes=votes)


@dataclass(frozen=True, eq=False, repr=False)
class ClassForest(Forest):
    """Soft voting averages the leaves' class shares; hard voting counts the leaves' labels."""

    votes: ClassVotes
    criterion: Criterion
    voting: Voting

    @property
    def leaf_weights(self) -> Floats:
        leaf = np.repeat(np.arange(len(self.votes.counts)), self.votes.counts)
        return np.bincount(leaf, self.votes.weights).astype(np.float64, copy=False)

    def leaf_values(self) -> LeafValues:
        label, counts, classes, weights = self.votes
        if self.voting == "hard" or len(classes) == len(counts):
            winners = label[self.nodes.column == LEAF] if self.voting == "hard" else classes
            return LeafValues(np.ones_like(counts), winners, np.ones(len(counts)))
        return LeafValues(counts, classes, weights / np.repeat(self.leaf_weights, counts))

    def tree(self, index: int) -> ClassTree:
        nodes, votes = self.nodes_of(index, index + 1), self._votes_of(index, index + 1)
        return ClassTree(nodes, self.categorical, votes, self.n_outputs, self.criterion)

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

    def _votes_of(self, first: int, end: int) -> ClassVotes:
        starts = self.starts.column, self.starts.rows, self._vote_starts, self._vote_starts
        return ClassVotes._make(
            array[at[first] : at[end]] for array, at in zip(self.votes, starts, strict=True)
        )

    @cached_property
    def _vote_starts(self) -> Indices:
        starts: Indices = np.r_[0, np.cumsum(self.votes.counts, dtype=np.int64)][self.starts.rows]
        return starts


@dataclass(frozen=True, eq=False, repr=False)
class NumberForest(Forest):
    """A row's score is the mean of its leaves' means."""

    votes: LeafMeans
    are_votes: ClassVar[bool] = False

    @property
    def leaf_weights(self) -> Floats:
        return self.votes.weights

    def leaf_values(self) -> LeafValues:
        means = self.votes.means
        return LeafValues(np.ones(len(means), np.int16), np.zeros(len(means), np.int16), means)

    def scores_from(self, walked: Floats, voters: Voters | None) -> Floats:
        """NaN for a row that has no voter."""
        with np.errstate(invalid="ignore"):
            walked /= voters.counts(len(walked))[:, None] if voters else len(self)
        return walked

    def tree(self, index: int) -> NumberTree:
        nodes, votes = self.nodes_of(index, index + 1), self._votes_of(index, index + 1)
        return NumberTree(nodes, self.categorical, votes)

    def _votes_of(self, first: int, end: int) -> LeafMeans:
        leaves = slice(self.starts.rows[first], self.starts.rows[end])
        return LeafMeans._make(array[leaves] for array in self.votes)
