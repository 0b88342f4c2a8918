"""What walking the trees gives with each column shuffled in turn.

A shuffled value changes a tree's answer only if it leaves the row's own path, so each path is
followed once, and only the walks that leave it are taken on to their leaves.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.predicting.walk import (
    PackedTrees,
    add_leaf,
    column_of,
    is_leaf,
    next_node,
    normalise,
)
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    as_pointers,
    float_at,
    on_stack,
)

_WALKS = 256
# What is kept for each walk that has left its path.
_NODE, _GROUP, _OWN_ROW, _DONOR_ROW, _OWN_LEAF, _PLACE, _FIELDS = range(7)
_MEMORY = _WALKS * (_FIELDS + 1)
# Votes are rounded to this, so that one added and taken away leaves no trace.
_GRID = 2.0**-36


class Shuffles(NamedTuple):
    group_of: Pointer  # for each column: which group it is shuffled with, or -1 for none
    donors: Pointer  # rows by repeats: whose value a row gets
    leaves: Pointer  # trees by rows: the row's own leaf, or -1 if the tree has no say on it
    has_left: Pointer  # scratch, groups by repeats: the last visit in which it left the path
    lost: Pointer  # scratch, zeros shaped like the probabilities: the votes to take away
    votes: Pointer  # scratch, for each class


@kernel
def shuffle_columns(
    trees: PackedTrees,
    matrix: Located,
    shuffles: Shuffles,
    start: int,
    end: int,
    probabilities: Pointer,
) -> None:
    """Fill those rows of `probabilities`: groups by repeats by rows by classes, all zero."""
    forest, given, sums = (
        as_pointers(trees),
        as_pointers(shuffles),
        as_pointers(probabilities),
    )
    n_groups, repeats, n_rows, n_classes = probabilities.shape
    address, row_step, column_step = matrix[:3]
    walks, waiting, visit = on_stack(_MEMORY), 0, 0
    for tree in range(len(trees.roots)):
        for row in range(start, end):
            own_leaf, own_row = given.leaves[tree * n_rows + row], address + row * row_step
            node, visit = forest.roots[tree], visit + 1
            while own_leaf >= 0 and node != own_leaf:
                column = column_of(forest, node)
                group, cell = given.group_of[column], column * column_step
                child = next_node(
                    forest, node, float_at(matrix, own_row + cell), forest.has_categories
                )
                for repeat in range(repeats if group >= 0 else 0):
                    donor_row = address + given.donors[row * repeats + repeat] * row_step
                    other = next_node(
                        forest, node, float_at(matrix, donor_row + cell), forest.has_categories
                    )
                    shuffle, walk = group * repeats + repeat, ahead(walks, waiting * _FIELDS)
                    walk[_NODE], walk[_GROUP], walk[_OWN_LEAF] = other, group, own_leaf
                    walk[_OWN_ROW], walk[_DONOR_ROW] = own_row, donor_row
                    walk[_PLACE] = (shuffle * n_rows + row) * n_classes
                    departs = (other != child) & (given.has_left[shuffle] != visit)
                    given.has_left[shuffle] = max(given.has_left[shuffle], visit * departs)
                    waiting += departs
                    if waiting == _WALKS:
                        _finish(forest, given, walks, waiting, matrix, sums)
                        waiting = 0
                node = child
    _finish(forest, given, walks, waiting, matrix, sums)

    for row in range(start, end):
        for label in range(n_classes):
            given.votes[label] = 0
        for tree in range(len(trees.roots)):
            if given.leaves[tree * n_rows + row] >= 0:
                add_leaf(forest, given.leaves[tree * n_rows + row], given.votes)
        for shuffle in range(n_groups * repeats):
            place = (shuffle * n_rows + row) * n_classes
            for label in range(n_classes):
                total = given.votes[label] + (sums[place + label] - given.lost[place + label])
                sums[place + label] = np.rint(total / _GRID) * _GRID if trees.are_votes else total
            if trees.are_votes:
                normalise(ahead(sums, place), n_classes)


@inline
def _finish(
    forest: PackedTrees,
    given: Shuffles,
    walks: Pointer,
    count: int,
    matrix: Located,
    gained: Pointer,
) -> None:
    """Take the walks to their leaves together, and move each one's vote there."""
    queue, active = ahead(walks, _WALKS * _FIELDS), count
    for slot in range(count):
        queue[slot] = walks[slot * _FIELDS + _NODE] << 16 | slot
    while active:
        walking = 0
        for position in range(active):
            node, slot = queue[position] >> 16, queue[position] & 0xFFFF
            walk, column = ahead(walks, slot * _FIELDS), column_of(forest, node)
            row = walk[_OWN_ROW + (given.group_of[column] == walk[_GROUP])]
            value = float_at(matrix, row + column * matrix[2])
            walk[_NODE] = node
            queue[walking] = next_node(forest, node, value, forest.has_categories) << 16 | slot
            walking += not is_leaf(forest, node)
        active = walking
    for slot in range(count):
        walk = ahead(walks, slot * _FIELDS)
        add_leaf(forest, walk[_NODE], ahead(gained, walk[_PLACE]))
        add_leaf(forest, walk[_OWN_LEAF], ahead(given.lost, walk[_PLACE]))
