"""The structure of trees in the file. Kernels check no bounds, so nothing unchecked leaves here."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Feature, Flags, Floats, Indices
from hornbeam.predictors.nodes import LEAF, NODE_TYPES, Nodes
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import all_between, require
from hornbeam.store.entries import Array
from hornbeam.store.header import TreesEntry

_MOST_ROWS = 2**31 - 1


def write_nodes(nodes: Nodes, arrays: ArrayWriter) -> dict[str, Any]:
    """The fields of a `TreesEntry`, which are those of `Nodes` in their order."""
    return dict(zip(TreesEntry.__struct_fields__, map(arrays.add, nodes), strict=True))


def read_nodes(
    entry: TreesEntry, arrays: ArrayReader, features: tuple[Feature, ...]
) -> tuple[Nodes, Indices]:
    """Also gives each feature's number of categories."""
    category_counts = np.array([len(feature.categories or ()) for feature in features], np.int32)
    n_nodes = entry.node_feature.length
    column = arrays.integers(entry.node_feature, "node_feature", n_nodes, LEAF, len(features) - 1)
    is_leaf = column < 0
    _require_whole_trees(is_leaf)
    n_leaves = int(np.count_nonzero(is_leaf))
    n_splits = n_nodes - n_leaves

    threshold = arrays.numbers(entry.split_value, "split_value", n_splits)
    require(all_between(threshold, -np.inf, np.inf), "split_value is not a number")
    missing_left = arrays.integers(entry.split_missing_left, "split_missing_left", n_splits, 0, 1)
    categories = _left_categories(entry, arrays, category_counts, column, threshold, missing_left)
    rows = arrays.integers(entry.leaf_rows, "leaf_rows", n_leaves, 1, _MOST_ROWS)
    stored = column, threshold, missing_left != 0, categories, rows
    return Nodes._make(map(arrays.unpack, stored, NODE_TYPES)), category_counts


def read_weights(entry: Array, arrays: ArrayReader, name: str, length: int) -> Floats:
    weights = arrays.floats(entry, name, length)
    require(all_between(weights, 5e-324, sys.float_info.max), f"{name} is not above zero")
    with np.errstate(over="ignore"):
        require(np.isfinite(weights.sum()), f"{name} adds up to infinity")
    return weights


def _require_whole_trees(is_leaf: Flags) -> None:
    """In preorder, a tree ends where its leaves first outnumber its splits."""
    lead = np.cumsum(is_leaf.view(np.int8) * np.int8(2) - np.int8(1), dtype=np.int32)
    require(len(lead) > 0 and lead[-1] > lead[:-1].max(initial=0), "its last tree is unfinished")


def _left_categories(
    entry: TreesEntry,
    arrays: ArrayReader,
    category_counts: Indices,
    column: Indices,
    threshold: NDArray[Any],
    missing_left: Indices,
) -> Indices:
    if not category_counts.any():
        return arrays.integers(entry.left_categories, "left_categories", 0, 0, 0)
    available = category_counts.take(column.compress(column >= 0))
    splits = np.flatnonzero(available > 0)
    available, listed = available.take(splits), threshold.take(splits)
    require(not missing_left.take(splits).any(), "a category split sends missing values left")
    require(
        ((listed >= 1) & (listed <= available) & (listed == np.floor(listed))).all(),
        "a category split has a wrong number of categories",
    )
    listed = listed.astype(np.intp)
    most = int(category_counts.max()) - 1
    codes = arrays.integers(entry.left_categories, "left_categories", int(listed.sum()), 0, most)
    require(ascends_in_runs(codes, listed), "a split's categories are out of order")
    highest = codes.take(np.cumsum(listed) - 1)
    require((highest < available).all(), "a split names a category that its column lacks")
    return codes


def ascends_in_runs(values: Indices, lengths: Indices) -> bool:
    """Whether values rise strictly within each run. The runs, none empty, cover the values."""
    if len(values) == len(lengths):
        return True
    rises = np.r_[True, values[1:] > values[:-1]]
    rises[np.cumsum(lengths[:-1], dtype=np.intp)] = True
    return bool(rises.all())
