"""Growing one tree, best leaf first."""

import math
from typing import NamedTuple

from hornbeam.kernels.boosting.cells import count_of, step_of
from hornbeam.kernels.boosting.refining import best_threshold, list_bins
from hornbeam.kernels.boosting.routing import find_ranges, has_bit, move_rows
from hornbeam.kernels.boosting.searching import find_splits
from hornbeam.kernels.boosting.splitting import leaf_score, parent_of
from hornbeam.kernels.boosting.state import (
    BINS,
    TOP_LEVELS,
    BinnedTable,
    Grower,
    Packing,
    Rows,
    Rules,
)
from hornbeam.kernels.growing.random import split_seed
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    WIDE,
    bitcast,
    broadcast,
    count_bits,
    load,
    store,
    total,
)
from hornbeam.kernels.runtime.pointers import Located, ahead

# Exact values are consulted if the mixed bins at a cut hold this share of its smaller side's rows.
_SHARE_IN_DOUBT = 0.5


class Cut(NamedTuple):
    """A split of a number column. The listed rows, whose bins lie between, go by the threshold."""

    threshold: float  # NaN if there is no split after all
    left: int  # a cell
    left_end: int  # the bins before this go left
    right_start: int
    n_listed: int


@inline
def grow_tree(
    table: BinnedTable,
    matrix: Located,
    rules: Rules,
    rows: Rows,
    packing: Packing,
    grower: Grower,
    seed: int,
) -> int:
    """Gives the number of leaves."""
    leaves = grower.leaves
    _start_tree(table, rows, grower)
    # Each split leaves its larger side the parent's number, and gives the smaller a new one.
    n_leaves, larger = 1, -1
    while n_leaves < rules.max_leaves:
        smaller = n_leaves - 1
        find_splits(table, rules, packing, grower, smaller, larger, split_seed(seed, n_leaves))
        is_split = False
        while not is_split:
            larger = 0
            for leaf in range(n_leaves):
                larger = leaf if leaves.gain[leaf] > leaves.gain[larger] else larger
            if leaves.gain[larger] == 0:
                return n_leaves
            leaves.gain[larger] = 0
            is_split = _split(table, matrix, rules, rows, packing, grower, larger, n_leaves)
        n_leaves += 1
    return n_leaves


@inline
def _start_tree(table: BinnedTable, rows: Rows, grower: Grower) -> None:
    sample, leaves, n_learned = grower.sample, grower.leaves, 0
    cells = broadcast(0)
    for at in range(0, table.stride, LANES):
        cells += load(sample.cells, at)
        store(sample.leaf_of, at, 0)
    for word in range(table.stride // WIDE):
        sample.marked[word] = sample.bits[word]
        n_learned += count_bits(rows.learned[word])
    for column in range(table.n_columns):
        grower.scratch.columns[column] = column
    leaves.total[0] = total(cells)
    leaves.rows[0], leaves.node[0], leaves.depth[0] = n_learned, 0, 0
    leaves.lowest[0], leaves.highest[0] = -math.inf, math.inf
    grower.tree.following[0], grower.tree.column[0] = 0, ~0


@inline
def _place_cut(
    table: BinnedTable, matrix: Located, rules: Rules, packing: Packing, grower: Grower, leaf: int
) -> Cut:
    leaves, parent = grower.leaves, parent_of(rules, packing, grower, leaf)
    column, cut, following = leaves.column[leaf], leaves.cut[leaf], leaves.next_bin[leaf]
    left, right = leaves.left[leaf], leaves.total[leaf] - leaves.left[leaf]
    start, missing = table.starts[column], table.missing[column]
    first, end, surely_left, floor, in_doubt = 0, missing, 0, parent.floor, True
    if cut >= 0:
        below = leaves.below[leaf] * table.is_mixed[start + cut]
        above = leaves.above[leaf] * table.is_mixed[start + following]
        first, end = cut if below else cut + 1, following + 1 if above else following
        surely_left = left - below
        floor = leaf_score(packing, left, parent.lowest, parent.highest)
        floor = (floor + leaf_score(packing, right, parent.lowest, parent.highest)) * (1 + 2.0**-20)
        fewest = min(count_of(packing, left), count_of(packing, right))
        in_doubt = count_of(packing, below + above) >= _SHARE_IN_DOUBT * fewest
        in_doubt &= rules.cuts_per_column == 0 or leaves.depth[leaf] < TOP_LEVELS
    if in_doubt:
        n_listed = list_bins(table, grower, leaf, column, first, end)
        threshold, better = best_threshold(
            table, matrix, packing, grower, parent, column, n_listed, surely_left, floor
        )
        if cut < 0 or not math.isnan(threshold):
            return Cut(threshold, better, first, end, n_listed)
    # Bins that hold none of the leaf's rows are shared between the sides.
    cut = missing - 1 if following == missing else (cut + following - 1) // 2
    return Cut(table.edges[start + cut], left, cut + 1, cut + 1, 0)


@inline
def _split(
    table: BinnedTable,
    matrix: Located,
    rules: Rules,
    rows: Rows,
    packing: Packing,
    grower: Grower,
    leaf: int,
    new_leaf: int,
) -> bool:
    """Make the leaf's best split, if it has one, and mark the sampled rows of the new leaf."""
    sample, leaves, tree, scratch = grower.sample, grower.leaves, grower.tree, grower.scratch
    column, node, whole = leaves.column[leaf], leaves.node[leaf], leaves.total[leaf]
    codes = ahead(table.codes, column * table.stride)
    missing = table.missing[column]
    cut, missing_left = Cut(0.0, leaves.left[leaf], 1, 1, 0), bool(leaves.missing_left[leaf])
    if table.is_category[column]:
        goes_left = ahead(leaves.goes_left, leaf * BINS)
        for code in range(missing + 1):
            tree.goes_left[new_leaf * BINS + code] = goes_left[code]
    else:
        cut = _place_cut(table, matrix, rules, packing, grower, leaf)
        if math.isnan(cut.threshold):
            return False
        if not leaves.missing[leaf]:
            missing_left = 2 * count_of(packing, cut.left) >= count_of(packing, whole)
    left_moves = 2 * count_of(packing, cut.left) < count_of(packing, whole)
    ranges, n_ranges, boundary = scratch.ranges, 1, missing if missing_left else BINS
    if table.is_category[column]:
        n_ranges = find_ranges(
            ahead(leaves.goes_left, leaf * BINS), missing + 1, left_moves, ranges
        )
    elif left_moves:
        ranges[0], ranges[1] = boundary, BINS - boundary + cut.left_end
    else:
        ranges[0], ranges[1] = cut.right_start, boundary - cut.right_start
    n_moved = move_rows(rows, sample, codes, table.stride, ranges, n_ranges, leaf, new_leaf)
    for at in range(cut.n_listed):
        row = scratch.listed[at]
        if (bitcast(scratch.listed_cells[at]) <= cut.threshold) == left_moves:
            sample.leaf_of[row] = new_leaf
            sample.marked[row >> 6] |= has_bit(sample.bits, row) << (row & 63)
            n_moved += has_bit(rows.learned, row)
    leaves.rows[leaf], leaves.rows[new_leaf] = leaves.rows[leaf] - n_moved, n_moved
    tree.column[node], tree.threshold[node] = column, cut.threshold
    tree.missing_left[node] = missing_left
    left, right = (new_leaf, leaf) if left_moves else (leaf, new_leaf)
    leaves.total[left], leaves.total[right] = cut.left, whole - cut.left
    _add_children(packing, grower, leaf, left, right, table.directions[column])
    return True


@inline
def _add_children(
    packing: Packing, grower: Grower, parent: int, left: int, right: int, direction: int
) -> None:
    leaves, tree = grower.leaves, grower.tree
    node, first = leaves.node[parent], 2 * max(left, right) - 1
    tree.following[first], tree.following[first + 1] = first + 1, tree.following[node]
    tree.following[node], tree.column[first], tree.column[first + 1] = first, ~left, ~right
    leaves.node[left], leaves.node[right] = first, first + 1
    leaves.depth[left] = leaves.depth[right] = leaves.depth[parent] + 1
    low = leaves.lowest[left] = leaves.lowest[right] = leaves.lowest[parent]
    high = leaves.highest[left] = leaves.highest[right] = leaves.highest[parent]
    if direction:
        # Every step below the lower child must stay under every step below the higher.
        middle = min(max(step_of(packing, leaves.total[left]), low), high) / 2
        middle += min(max(step_of(packing, leaves.total[right]), low), high) / 2
        leaves.highest[left if direction > 0 else right] = middle
        leaves.lowest[right if direction > 0 else left] = middle
