"""Sending rows down trees.

A group of walks take turns to step, without branches, so the processor overlaps their waits.
A step from a leaf stays there. After every few steps, the walks that have arrived are dropped.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import TIE_TOLERANCE
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import bitcast, where
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    as_pointers,
    float_at,
    on_stack,
)

# A node is two words, a test and a link; its left child is the next node.
# A split's link is (distance to the right child) << 32 | column << 8 | flags, and its test is
# a threshold, a mask of categories, or start << 24 | count of its listed categories.
# A leaf's link is 0. Its test is start << 16 | count of its values; or, if it only adds 1 to one
# output, that output << 16. The bits are inverted, which makes a NaN that every value fails.
_MISSING_LEFT, _MASK, _LIST = 1, 2, 4
_COUNT = (1 << 24) - 1
_TOGETHER = 16  # walks
_STEPS = 6
_WALKS = 256
_SLOTS = _WALKS + _TOGETHER


class PackedTrees(NamedTuple):
    """A forest arranged for walking. Nodes keep their positions in `Nodes`."""

    words: Pointer
    roots: Pointer
    categories: Pointer
    outputs: Pointer  # as in `LeafValues`
    values: Pointer
    n_columns: int
    has_categories: bool
    are_votes: bool  # whether sums become shares of the votes, or stay as they are


@kernel
def pack_trees(
    nodes: Pointer, category_counts: Pointer, leaf_counts: Pointer, packed: PackedTrees
) -> None:
    """Fill in the words and the roots."""
    words, roots = packed.words, packed.roots
    split = leaf = listed = entry = tree = 0
    waiting = -1  # the splits that lack a right child are chained through their links
    for node in range(len(nodes.column)):
        if node == 0 or nodes.column[node - 1] < 0:
            if waiting < 0:
                roots[tree] = node
                tree += 1
            else:
                link = words[2 * waiting + 1]
                words[2 * waiting + 1] = (node - waiting) << 32 | link & 0xFFFFFFFF
                waiting = link >> 32
        column = np.int64(nodes.column[node])
        if column < 0:
            count = int(leaf_counts[leaf])
            is_one = count == 1 and packed.values[entry] == 1
            words[2 * node] = ~(packed.outputs[entry] << 16 if is_one else entry << 16 | count)
            words[2 * node + 1] = 0
            leaf, entry = leaf + 1, entry + count
            continue
        test = int(np.float64(nodes.threshold[split]).view(np.int64))
        flags = int(nodes.missing_left[split])
        if category_counts[column]:
            count = int(nodes.threshold[split])
            test, flags = listed << 24 | count, _LIST
            if category_counts[column] < 64:
                test, flags = 0, _MASK
                for own in range(listed, listed + count):
                    test |= 1 << nodes.categories[own]
            listed += count
        words[2 * node], words[2 * node + 1] = test, waiting << 32 | column << 8 | flags
        split, waiting = split + 1, node


@inline
def column_of(packed: PackedTrees, node: int) -> int:
    column: int = (packed.words[2 * node + 1] >> 8) & _COUNT
    return column


@inline
def is_leaf(packed: PackedTrees, node: int) -> bool:
    leaf: bool = packed.words[2 * node + 1] == 0
    return leaf


@inline
def next_node(packed: PackedTrees, node: int, value: float, has_categories: bool) -> int:
    """The child of a split that a value of its column goes to."""
    test, link = packed.words[2 * node], packed.words[2 * node + 1]
    return node + _distance(packed, test, link, value, True, has_categories)


@inline
def _distance(
    packed: PackedTrees, test: int, link: int, value: float, may_miss: bool, has_categories: bool
) -> int:
    """How far on the child is; 0 at a leaf."""
    if has_categories and link & _LIST:
        value = _listed_side(packed, test, value)
    beyond = right = link >> 32
    if may_miss:
        beyond = where(value == value, right, where(link & _MISSING_LEFT != 0, 1, right))
    distance: int = where(value <= bitcast(test), 1, beyond)
    if has_categories:
        # Adding 2**52 puts a whole number in the last bits; a mask's last bit is never set.
        code = bitcast(where(value < 63, value, 63.0) + 2.0**52) & 63
        distance = where(link & _MASK != 0, where((test >> code) & 1 != 0, 1, right), distance)
    return distance


@inline
def _listed_side(packed: PackedTrees, test: int, code: float) -> float:
    """A number that goes the category's way when the test is read as a threshold."""
    codes, size, at = ahead(packed.categories, test >> 24), test & _COUNT, 0
    while size > 1:
        half = size >> 1
        at = where(codes[at + half] <= code, at + half, at)
        size -= half
    side: float = where(codes[at] == code, -np.inf, np.inf)
    return side


@inline
def add_leaf(packed: PackedTrees, leaf: int, sums: Pointer) -> None:
    start, count = ~packed.words[2 * leaf] >> 16, ~packed.words[2 * leaf] & 0xFFFF
    if count == 0:
        sums[start] += 1
    else:
        sums[packed.outputs[start]] += packed.values[start]
        for entry in range(start + 1, start + count):
            sums[packed.outputs[entry]] += packed.values[entry]


@inline
def _descend(
    packed: PackedTrees,
    places: Pointer,
    cells: Pointer,
    active: int,
    matrix: Located,
    may_miss: bool,
    has_categories: bool,
) -> None:
    """Move each walk's place, the first word of its node, on to a leaf.

    `cells` has the addresses of their rows. The slot `_WALKS` is at a leaf, and fills up a group.
    """
    queue = on_stack(_SLOTS)
    own_places, own_cells = on_stack(_TOGETHER), on_stack(_TOGETHER)
    for slot in range(active):
        queue[slot] = slot
    while active:
        for lane in range(_TOGETHER):
            queue[active + lane] = _WALKS
        walking = 0
        for at in range(0, active, _TOGETHER):
            for lane in range(_TOGETHER):
                slot = queue[at + lane]
                own_places[lane], own_cells[lane] = places[slot], cells[slot]
            for _ in range(_STEPS):
                for lane in range(_TOGETHER):
                    test, link = packed.words[own_places[lane]], packed.words[own_places[lane] + 1]
                    column = (link >> 8) & _COUNT
                    value = float_at(matrix, own_cells[lane] + column * matrix[2])
                    distance = _distance(packed, test, link, value, may_miss, has_categories)
                    own_places[lane] += 2 * distance
            for lane in range(_TOGETHER):
                slot = queue[walking] = queue[at + lane]
                places[slot] = own_places[lane]
                walking += packed.words[own_places[lane] + 1] != 0
        active = walking


@inline
def _has_missing(matrix: Located, start: int, end: int, n_columns: int) -> bool:
    for row in range(start, end):
        for column in range(n_columns):
            if np.isnan(float_at(matrix, matrix[0] + row * matrix[1] + column * matrix[2])):
                return True
    return False


@kernel
def walk(
    packed: PackedTrees,
    matrix: Located,
    start: int,
    end: int,
    voters: Pointer,
    probabilities: Pointer,
    leaves: Pointer,
) -> None:
    """Fill rows `start` to `end` of `probabilities`, which are zero, and of `leaves`.

    `voters` has a bit for each tree and row that says whether the tree votes on the row.
    It and `leaves` may be empty.
    """
    forest, n_trees = as_pointers(packed), len(packed.roots)
    address, row_step = matrix[:2]
    sums, n_classes = as_pointers(probabilities), probabilities.shape[1]
    places, cells = on_stack(_SLOTS), on_stack(_SLOTS)
    rows, trees = on_stack(_SLOTS), on_stack(_SLOTS)
    places[_WALKS], cells[_WALKS] = len(packed.words) - 2, address
    # A step is quicker if no value is missing, which is worth finding out unless trees are few.
    may_miss = forest.has_categories or forest.n_columns > n_trees
    may_miss = may_miss or _has_missing(matrix, start, end, forest.n_columns)
    tree, row = 0, start
    # One tree takes all the rows before the next, so it stays in cache.
    while tree < n_trees and start < end:
        active = 0
        while active < _WALKS and tree < n_trees:
            root, stop = forest.roots[tree], min(end, row + _WALKS - active)
            for own in range(row, stop):
                places[active], cells[active] = 2 * root, address + own * row_step
                rows[active], trees[active] = own, tree
                active += (voters[tree, own >> 3] >> (own & 7)) & 1 if voters.size else 1
            tree, row = (tree + 1, start) if stop == end else (tree, stop)
        # With constant flags, each call is compiled without the tests that it does not need.
        if forest.has_categories:
            _descend(forest, places, cells, active, matrix, True, True)
        elif may_miss:
            _descend(forest, places, cells, active, matrix, True, False)
        else:
            _descend(forest, places, cells, active, matrix, False, False)
        for slot in range(active):
            leaf = places[slot] >> 1
            add_leaf(forest, leaf, ahead(sums, rows[slot] * n_classes))
            if leaves.size:
                leaves[rows[slot], trees[slot]] = leaf - forest.roots[trees[slot]]
    for row in range(start, end if packed.are_votes else start):
        normalise(ahead(sums, row * n_classes), n_classes)


@inline
def normalise(sums: Pointer, n_classes: int) -> None:
    """Turn a row's summed votes into probabilities in which ties are exact; NaN for no votes."""
    total = top = 0.0
    for label in range(n_classes):
        total, top = total + sums[label], max(top, sums[label])
    total = np.rint(total)
    for label in range(n_classes):
        sums[label] = (top if sums[label] >= top * (1 - TIE_TOLERANCE) else sums[label]) / total
