"""The compact form in which trees are grown, held and stored."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices

LEAF = -1


class Nodes(NamedTuple):
    """Trees as flat lists in preorder: a node, its left subtree, its right subtree.

    The order alone gives the shape, so there is no link that could form a cycle, and trees or
    subtrees join by concatenation.
    """

    # One for each node.
    column: Indices  # LEAF for a leaf
    label: Indices  # the class that wins the node's vote
    # One for each split. On a category column, `threshold` counts its entries in `categories`.
    threshold: Floats
    missing_left: Flags
    # For each category split, the codes that go left, ascending. All else goes right.
    categories: Indices
    # One for each leaf.
    rows: Indices
    votes: Indices  # how many entries it has below
    # One for each class in each leaf, ascending by class.
    vote_class: Indices
    vote_weight: Floats

    @classmethod
    def join(cls, parts: Iterable["Nodes"]) -> Self:
        # A bytearray grows in place, so a large forest is never in memory twice.
        buffers = [bytearray() for _ in cls._fields]
        for part in parts:
            for buffer, array, dtype in zip(buffers, part, DTYPES, strict=True):
                buffer += np.ascontiguousarray(array, dtype).data
        return cls._make(map(np.frombuffer, buffers, DTYPES))


DTYPES = tuple(map(np.dtype, ("i4", "i2", "f8", "?", "i4", "i4", "i2", "i2", "f8")))
