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
    # Votes by places. A vote adds each value to the output at the same place; spare places add 0.
    outputs: Indices
    values: Floats
    labels: Indices  # each vote's class, which settles ties under "first_seen"

    def entries(self) -> list[tuple[int, int, float]]:
        """Each value other than 0, after its vote and its output."""
        at = self.values.nonzero()
        parts = at[0], self.outputs[at], self.values[at]
        return list(zip(*(part.tolist() for part in parts), strict=True))


def votes_of(trees: Ensemble) -> Iterator[Votes]:
    counts, outputs, values = trees.leaf_values()
    labels = np.zeros(len(counts))
    if isinstance(trees, ClassForest):
        labels = trees.votes.label[trees.nodes.column == LEAF].astype(np.float64)
    starts = np.r_[0, np.cumsum(counts, dtype=np.int64)]
    for index, (first, end) in enumerate(pairwise(trees.starts.rows.tolist())):
        tree = TreeStructure(trees.nodes_of(index, index + 1), trees.categorical)
        entries, width = slice(starts[first], starts[end]), int(counts[first:end].max())
        is_used = np.arange(width) < counts[first:end, None]
        padded = np.zeros((2, *is_used.shape))
        padded[:, is_used] = outputs[entries], values[entries]
        table = np.column_stack([labels[first:end], *padded])
        distinct, which = np.unique(table, axis=0, return_inverse=True)
        of_node = np.full(len(tree), -1)
        of_node[tree.is_leaf] = which
        whole = distinct[:, : 1 + width].astype(np.int64)
        yield Votes(tree, of_node, whole[:, 1:], distinct[:, 1 + width :].copy(), whole[:, 0])


def scaling(trees: Ensemble) -> tuple[Floats, int]:
    """A row's scores are this base, plus the sum of its votes over this divisor."""
    return (
        (trees.base, 1) if isinstance(trees, Boosted) else (np.zeros(trees.n_outputs), len(trees))
    )


def columns_used(trees: Ensemble) -> list[int]:
    return [column for column in np.unique(trees.nodes.column).tolist() if column >= 0]
