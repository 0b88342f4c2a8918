"""The compact form in which trees are grown, held and stored."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Flags, Floats, Indices

LEAF = -1


class Nodes(NamedTuple):
    """The structure of trees, as flat lists in preorder: a node, its left subtree, its right.

    The order alone gives the shape, so there is no link that could form a cycle, and trees or
    subtrees join by concatenation.
    """

    column: Indices  # for each node; LEAF for a leaf
    # One for each split. On a category column, `threshold` counts its entries in `categories`.
    threshold: Floats
    missing_left: Flags
    # For each category split, the codes that go left, ascending. All else goes right.
    categories: Indices
    rows: Indices  # for each leaf, how many distinct training rows reached it


class LeafValues(NamedTuple):
    """What each leaf adds to a row's scores, as a sparse vector."""

    counts: Indices  # for each leaf, how many entries it has below
    outputs: Indices
    values: Floats

    def dense(self, leaves: Indices, n_outputs: int) -> Floats:
        """Those leaves by outputs."""
        dense, entries = np.zeros((len(leaves), n_outputs)), run_positions(self.counts, leaves)
        places = np.repeat(np.arange(len(leaves)), self.counts[leaves])
        dense[places, self.outputs[entries]] = self.values[entries]
        return dense


class ClassVotes(NamedTuple):
    """What classification trees learned: the training weight of each class in each leaf."""

    label: Indices  # for each node, the class that wins its vote
    counts: Indices  # for each leaf, how many entries it has below
    classes: Indices  # ascending within a leaf
    weights: Floats

    def take(self, nodes: Indices, leaves: Indices) -> "ClassVotes":
        """For those nodes, and those positions among the leaves."""
        entries = run_positions(self.counts, leaves)
        return ClassVotes(
            self.label[nodes], self.counts[leaves], self.classes[entries], self.weights[entries]
        )


class LeafMeans(NamedTuple):
    """What regression trees learned: the training weight in each leaf, and its targets' spread."""

    weights: Floats
    means: Floats
    variances: Floats

    def take(self, nodes: Indices, leaves: Indices) -> "LeafMeans":
        return LeafMeans._make(array[leaves] for array in self)


Votes = TypeVar("Votes", ClassVotes, LeafMeans)

NODE_TYPES = tuple(map(np.dtype, ("i4", "f8", "?", "i4", "i4")))
VOTE_TYPES = tuple(map(np.dtype, ("i2", "i2", "i2", "f8")))
_TYPES = {ClassVotes: VOTE_TYPES, LeafMeans: (np.dtype("f8"),) * 3}


def concatenate(parts: Iterable[Sequence[Any]], dtypes: Sequence[np.dtype]) -> list[NDArray[Any]]:
    """Each part has an array for each of the types."""
    # A bytearray grows in place, so a large forest is never in memory twice.
    buffers = [bytearray() for _ in dtypes]
    for part in parts:
        for buffer, array, dtype in zip(buffers, part, dtypes, strict=True):
            buffer += np.ascontiguousarray(array, dtype).data
    return list(map(np.frombuffer, buffers, dtypes))


def join_trees(parts: Iterable[tuple[Nodes, Votes]]) -> tuple[Nodes, Votes]:
    """There is at least one part."""
    first = next(rest := iter(parts))
    kind = type(first[1])
    lists = (nodes + votes for nodes, votes in chain([first], rest))
    arrays = concatenate(lists, NODE_TYPES + _TYPES[kind])
    return Nodes._make(arrays[: len(NODE_TYPES)]), kind._make(arrays[len(NODE_TYPES) :])


def run_positions(lengths: Indices, chosen: Indices) -> Indices:
    """For a flat list made of runs of these lengths: the positions of the chosen runs' entries."""
    sizes = lengths[chosen].astype(np.intp)
    shifts = np.cumsum(lengths, dtype=np.intp)[chosen] - np.cumsum(sizes)
    positions: Indices = np.repeat(shifts, sizes) + np.arange(sizes.sum())
    return positions
