"""A forest in the file. The kernels check no bounds, so nothing unchecked leaves here."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Feature, Flags, Indices
from hornbeam.core.target import Target
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.nodes import LEAF, NODE_TYPES, VOTE_TYPES, ClassVotes, Nodes
from hornbeam.predictors.output import Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import all_between, require
from hornbeam.store.header import ForestEntry

_MOST_ROWS = 2**31 - 1


def write_forest(forest: Forest, output: Output, arrays: ArrayWriter) -> ForestEntry:
    nodes, votes = forest.nodes, forest.votes
    return ForestEntry(
        criterion=forest.criterion,
        voting=forest.voting,
        ties=output.ties,
        node_feature=arrays.add(nodes.column),
        node_class=arrays.add(votes.label),
        split_value=arrays.add(nodes.threshold),
        split_missing_left=arrays.add(nodes.missing_left),
        left_categories=arrays.add(nodes.categories),
        leaf_rows=arrays.add(nodes.rows),
        leaf_votes=arrays.add(votes.counts),
        vote_class=arrays.add(votes.classes),
        vote_weight=arrays.add(votes.weights),
    )


def read_forest(
    entry: ForestEntry, arrays: ArrayReader, features: tuple[Feature, ...], target: Target
) -> tuple[Forest, Output]:
    n_classes = len(target.classes)
    category_counts = np.array([len(feature.categories or ()) for feature in features], np.int32)
    n_nodes, last_class = entry.node_feature.length, n_classes - 1

    column = arrays.integers(entry.node_feature, "node_feature", n_nodes, LEAF, len(features) - 1)
    label = arrays.integers(entry.node_class, "node_class", n_nodes, 0, last_class)
    is_leaf = column < 0
    _require_whole_trees(is_leaf)
    n_leaves = int(np.count_nonzero(is_leaf))
    n_splits = n_nodes - n_leaves

    threshold = arrays.numbers(entry.split_value, "split_value", n_splits)
    require(all_between(threshold, -np.inf, np.inf), "split_value is not a number")
    missing_left = arrays.integers(entry.split_missing_left, "split_missing_left", n_splits, 0, 1)
    categories = _left_categories(entry, arrays, category_counts, column, threshold, missing_left)

    rows = arrays.integers(entry.leaf_rows, "leaf_rows", n_leaves, 1, _MOST_ROWS)
    votes = arrays.integers(entry.leaf_votes, "leaf_votes", n_leaves, 1, n_classes)
    n_votes = int(votes.sum(dtype=np.int64))
    vote_class = arrays.integers(entry.vote_class, "vote_class", n_votes, 0, last_class)
    require(_ascends_in_runs(vote_class, votes), "a leaf's classes are out of order")
    weight = arrays.numbers(entry.vote_weight, "vote_weight", n_votes)
    require(all_between(weight, 5e-324, sys.float_info.max), "vote_weight is not above zero")
    with np.errstate(over="ignore"):
        require(np.isfinite(weight.sum(dtype=np.float64)), "vote_weight adds up to infinity")

    structure = column, threshold, missing_left != 0, categories, rows
    nodes = Nodes._make(map(arrays.unpack, structure, NODE_TYPES))
    leaves = ClassVotes._make(map(arrays.unpack, (label, votes, vote_class, weight), VOTE_TYPES))
    forest = Forest(nodes, category_counts, n_classes, leaves, entry.criterion, entry.voting)
    return forest, Output(target, ties=entry.ties)


def _require_whole_trees(is_leaf: Flags) -> None:
    """In preorder, a tree ends where its leaves first outnumber its splits."""
    lead = np.cumsum(is_leaf.view(np.int8) * np.int8(2) - np.int8(1), dtype=np.int32)
    require(len(lead) > 0 and lead[-1] > lead[:-1].max(initial=0), "its last tree is unfinished")


def _left_categories(
    entry: ForestEntry,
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
    require(_ascends_in_runs(codes, listed), "a split's categories are out of order")
    highest = codes.take(np.cumsum(listed) - 1)
    require((highest < available).all(), "a split names a category that its column lacks")
    return codes


def _ascends_in_runs(values: Indices, lengths: Indices) -> bool:
    """Whether values rise strictly within each run. The runs, none empty, cover the values."""
    if len(values) == len(lengths):
        return True
    rises = np.r_[True, values[1:] > values[:-1]]
    rises[np.cumsum(lengths[:-1], dtype=np.intp)] = True
    return bool(rises.all())
