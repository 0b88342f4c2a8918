"""Each tree's leaves as a table of votes. A forest's leaves are mostly pure, so they have few."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest
from hornbeam.predictors.nodes import LEAF
from hornbeam.predictors.structure import Ensemble, TreeStructure


class Votes(NamedTuple):
    tree: TreeStructure
    of_node: Indices  # each leaf's vote; -1 at a split
    values: Floats  # votes by outputs
    labels: Indices  # each vote's class, which settles ties under "first_seen"

    @property
    def outputs(self) -> list[int]:
        """Those that the tree adds anything to."""
        return np.flatnonzero(self.values.any(axis=0)).tolist()


def votes_of(trees: Ensemble) -> Iterator[Votes]:
    counts, outputs, values = trees.leaf_values()
    labels = np.zeros(len(counts))
    if isinstance(trees, ClassForest):
        labels = trees.votes.label[trees.nodes.column == LEAF].astype(np.float64)
    starts = np.r_[0, np.cumsum(counts, dtype=np.int64)]
    for index, (first, end) in enumerate(pairwise(trees.starts.rows.tolist())):
        tree, entries = (
            TreeStructure(trees.nodes_of(index, index + 1), trees.categorical),
            slice(starts[first], starts[end]),
        )
        table = np.zeros((end - first, 1 + trees.n_outputs))
        table[:, 0] = labels[first:end]
        table[np.repeat(np.arange(end - first), counts[first:end]), 1 + outputs[entries]] = values[
            entries
        ]
        distinct, which = np.unique(table, axis=0, return_inverse=True)
        of_node = np.full(len(tree), -1)
        of_node[tree.is_leaf] = which
        yield Votes(tree, of_node, distinct[:, 1:], distinct[:, 0].astype(np.int64))


def scaling(trees: Ensemble) -> tuple[Floats, int]:
    """A row's scores are this base, plus the sum of its votes over this divisor."""
    return (
        (trees.base, 1) if isinstance(trees, Boosted) else (np.zeros(trees.n_outputs), len(trees))
    )


def columns_used(trees: Ensemble) -> list[int]:
    return [column for column in np.unique(trees.nodes.column).tolist() if column >= 0]
