"""Sending rows down trees.

Many walks advance together, a level at a time and in short loops without branches, so the processor
overlaps their waits for memory.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import TIE_TOLERANCE
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    bitcast,
    compress,
    count,
    lane_numbers,
    load,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    as_pointers,
    float_at,
    on_stack,
    prefetch,
)

# A node is two words, a test and a link; its left child is the next node.
# A split's link is (distance to the right child) << 32 | column << 8 | flags, and its test is
# a threshold, a mask of categories, or start << 24 | count of its listed categories.
# A leaf's link is 0, and its test is start << 24 | count of its values, inverted; or, if it
# only adds 1 to one output, that output.
_MISSING_RIGHT, _MASK, _LIST = 1, 2, 4
_COUNT = (1 << 24) - 1
_WALKS = 256
_SLOTS = _WALKS + LANES
_MEMORY = 5 * _SLOTS


class PackedTrees(NamedTuple):
    """A forest arranged for walking. Nodes keep their positions in `Nodes`."""

    words: Pointer
    roots: Pointer
    categories: Pointer
    outputs: Pointer  # as in `LeafValues`
    values: Pointer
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
            words[2 * node] = packed.outputs[entry] if is_one else ~(entry << 24 | count)
            words[2 * node + 1] = 0
            leaf, entry = leaf + 1, entry + count
            continue
        test = int(np.float64(nodes.threshold[split]).view(np.int64))
        flags = 1 - nodes.missing_left[split]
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
    if has_categories and link & _LIST:
        value = _listed_side(packed, test, value)
    child: int = node + _distance(test, link, value, has_categories)
    return child


@inline
def _distance(test: Lanes, link: Lanes, value: Lanes, has_categories: bool) -> Lanes:
    """How far on the child is, for one walk or for eight."""
    threshold, right = bitcast(test), link >> 32
    beyond = where(link & _MISSING_RIGHT != 0, right, where(value > threshold, right, 1))
    distance = where(value <= threshold, 1, beyond)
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
    test = packed.words[2 * leaf]
    if test >= 0:
        sums[test] += 1
    else:
        for entry in range(~test >> 24, (~test >> 24) + (~test & _COUNT)):
            sums[packed.outputs[entry]] += packed.values[entry]


@inline
def _descend(
    packed: PackedTrees, memory: Pointer, active: int, matrix: Located, has_categories: bool
) -> None:
    """Take each walk, slot << 32 | node, to a leaf, and put the leaf in its slot."""
    walks, cells, leaves = memory, ahead(memory, _SLOTS), ahead(memory, 2 * _SLOTS)
    tests, links, values = on_stack(_SLOTS), on_stack(_SLOTS), on_stack(_SLOTS)
    ended, n_ended = on_stack(_SLOTS), 0
    while active:
        for at in range(active):
            node = walks[at] & 0xFFFFFFFF
            tests[at], links[at] = packed.words[2 * node], packed.words[2 * node + 1]
            prefetch(ahead(packed.words, 2 * (node + (links[at] >> 32))))  # the left child is near
        for at in range(active):
            value = float_at(matrix, cells[at] + ((links[at] & 0xFFFFFFFF) >> 8) * matrix[2])
            if has_categories and links[at] & _LIST:
                value = _listed_side(packed, tests[at], value)
            values[at] = bitcast(value)
        walking = 0
        for at in range(0, active, LANES):
            walk, link, inside = load(walks, at), load(links, at), lane_numbers(at) < active
            distance = _distance(load(tests, at), link, bitcast(load(values, at)), has_categories)
            goes_on, ends = inside & (link != 0), inside & (link == 0)
            store(cells, walking, compress(load(cells, at), goes_on))
            store(walks, walking, compress(walk + distance, goes_on))
            store(ended, n_ended, compress(walk, ends))
            walking, n_ended = walking + count(goes_on), n_ended + count(ends)
        active = walking
    for at in range(n_ended):
        leaves[ended[at] >> 32] = ended[at] & 0xFFFFFFFF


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
    memory, sums, n_classes = on_stack(_MEMORY), as_pointers(probabilities), probabilities.shape[1]
    rows, trees = ahead(memory, 3 * _SLOTS), ahead(memory, 4 * _SLOTS)
    tree, row = 0, start
    # One tree takes all the rows before the next, so it stays in cache.
    while tree < n_trees and start < end:
        active = 0
        while active < _WALKS and tree < n_trees:
            root, stop = forest.roots[tree], min(end, row + _WALKS - active)
            for own in range(row, stop):
                memory[active] = active << 32 | root
                memory[_SLOTS + active] = address + own * row_step
                rows[active], trees[active] = own, tree
                active += (voters[tree, own >> 3] >> (own & 7)) & 1 if voters.size else 1
            tree, row = (tree + 1, start) if stop == end else (tree, stop)
        if forest.has_categories:
            _descend(forest, memory, active, matrix, True)
        else:
            _descend(forest, memory, active, matrix, False)
        for slot in range(active):
            leaf = memory[2 * _SLOTS + slot]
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
