"""A forest's leaves as votes. Most leaves are pure, so a tree has few different votes."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.tree import Tree


class Votes(NamedTuple):
    """A row's probabilities are the mean over the trees of the shares of its leaf's vote."""

    tree: Tree
    of_node: Indices  # each leaf's vote; -1 at a split
    shares: Floats  # votes by classes
    labels: Indices  # each vote's class, which settles ties under "first_seen"


def votes_of(forest: Forest) -> list[Votes]:
    return [_votes(tree, forest.voting == "hard") for tree in forest]


def columns_used(forest: Forest) -> list[int]:
    return [column for column in np.unique(forest.nodes.column).tolist() if column >= 0]


def _votes(tree: Tree, hard: bool) -> Votes:
    labels = tree.label[tree.is_leaf]
    shares = tree.probabilities[tree.is_leaf]
    if hard:
        shares = np.equal(labels[:, None], np.arange(tree.n_classes)).astype(np.float64)
    distinct, which = np.unique(np.column_stack([labels, shares]), axis=0, return_inverse=True)
    of_node = np.full(len(tree), -1)
    of_node[tree.is_leaf] = which
    return Votes(tree, of_node, distinct[:, 1:], distinct[:, 0].astype(np.int64))
