"""Growing one tree, best leaf first."""

import math
from typing import NamedTuple

from hornbeam.kernels.boosting.cells import count_of, gradient_of, hessian_of, step_of
from hornbeam.kernels.boosting.histograms import count_rows, histogram_of, subtract
from hornbeam.kernels.boosting.refining import best_threshold, list_bins
from hornbeam.kernels.boosting.routing import has_bit, list_rows, move_rows
from hornbeam.kernels.boosting.splitting import Parent, find_split, parent_of
from hornbeam.kernels.boosting.state import BINS, BinnedTable, Grower, Packing, Rows, Rules
from hornbeam.kernels.growing.random import split_seed
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import WIDE, as_bits, bitcast, count_bits, load_wide
from hornbeam.kernels.runtime.pointers import Located, Pointer, ahead

# Exact values are consulted if the two bins at a cut hold this share of its smaller side's rows.
_SHARE_IN_DOUBT = 0.25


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
    n_leaves, larger, expected = 1, -1, table.stride
    while n_leaves < rules.max_leaves:
        smaller = n_leaves - 1
        _search(
            table, rules, packing, grower, smaller, larger, expected, split_seed(seed, n_leaves)
        )
        is_split = False
        while not is_split:
            larger = 0
            for leaf in range(n_leaves):
                larger = leaf if leaves.gain[leaf] > leaves.gain[larger] else larger
            if leaves.gain[larger] == 0:
                return n_leaves
            leaves.gain[larger] = 0
            is_split = _split(table, matrix, rules, rows, packing, grower, larger, n_leaves)
        expected = count_of(packing, leaves.total[n_leaves])
        n_leaves += 1
    return n_leaves


@inline
def _start_tree(table: BinnedTable, rows: Rows, grower: Grower) -> None:
    sample, leaves, n_learned = grower.sample, grower.leaves, 0
    for row in range(table.stride):
        sample.leaf_of[row] = 0
    for word in range(table.stride // WIDE):
        sample.marked[word] = sample.bits[word]
        n_learned += count_bits(rows.learned[word])
    for column in range(table.n_columns):
        grower.scratch.columns[column] = column
    leaves.rows[0], leaves.node[0], leaves.depth[0] = n_learned, 0, 0
    leaves.lowest[0], leaves.highest[0] = -math.inf, math.inf
    grower.tree.following[0], grower.tree.column[0] = 0, ~0


@inline
def _search(
    table: BinnedTable,
    rules: Rules,
    packing: Packing,
    grower: Grower,
    smaller: int,
    larger: int,
    expected: int,
    seed: int,
) -> None:
    """Find the best splits of two new leaves, or of the root. The smaller's rows are marked."""
    sample, leaves, scratch = grower.sample, grower.leaves, grower.scratch
    leaves.gain[smaller] = 0
    if leaves.depth[smaller] >= rules.max_depth:
        return
    if larger >= 0 and count_of(packing, leaves.total[larger]) < 2 * rules.min_rows:
        return
    counted = histogram_of(table, scratch, min(smaller, scratch.n_histograms))
    for side in range(1 + (larger >= 0)):
        leaf = larger if side else smaller
        histogram = histogram_of(table, scratch, min(leaf, scratch.n_histograms))
        if side and leaf < scratch.n_histograms:
            subtract(table, histogram, counted)
        else:
            for word in range(table.stride // WIDE if side else 0):
                inside = load_wide(sample.leaf_of, word * WIDE) == leaf
                sample.marked[word] = as_bits(inside) & sample.bits[word]
            size = list_rows(sample.marked, table.stride, expected, sample.listed)
            leaves.total[leaf] = count_rows(table, sample, scratch, size, histogram)
        if count_of(packing, leaves.total[leaf]) >= 2 * rules.min_rows:
            find_split(table, rules, packing, grower, leaf, histogram, split_seed(seed, side))
            if leaves.gain[leaf] and not table.is_category[leaves.column[leaf]]:
                _note_neighbours(table, grower, leaf, histogram)


@inline
def _note_neighbours(table: BinnedTable, grower: Grower, leaf: int, histogram: Pointer) -> None:
    """Keep what `_place_cut` needs of the histogram, which may be gone by then."""
    leaves = grower.leaves
    column, cut = leaves.column[leaf], leaves.cut[leaf]
    sums = ahead(histogram, table.starts[column])
    last = table.starts[column + 1] - table.starts[column] - 2
    following = cut + 1 if cut >= 0 else last
    while following <= last and cut >= 0 and sums[following] == sums[cut]:
        following += 1
    before = sums[cut - 1] if cut > 0 else 0
    leaves.next_bin[leaf], leaves.before[leaf] = following, before
    leaves.beside[leaf] = sums[min(following, last)] - before
    leaves.missing[leaf] = leaves.total[leaf] - sums[last]


@inline
def _place_cut(
    table: BinnedTable, matrix: Located, rules: Rules, packing: Packing, grower: Grower, leaf: int
) -> Cut:
    leaves = grower.leaves
    column, cut, following = leaves.column[leaf], leaves.cut[leaf], leaves.next_bin[leaf]
    missing = table.starts[column + 1] - table.starts[column] - 1
    left, right = leaves.left[leaf], leaves.total[leaf] - leaves.left[leaf]
    fewest = min(count_of(packing, left), count_of(packing, right))
    in_doubt = count_of(packing, leaves.beside[leaf]) >= _SHARE_IN_DOUBT * fewest
    if cut < 0 or (table.is_coarse[column] and following < missing and in_doubt and rules.refines):
        parent, first = parent_of(rules, packing, grower, leaf), max(cut, 0)
        floor = parent.floor
        if cut >= 0:
            floor = (_score(packing, parent, left) + _score(packing, parent, right)) * (
                1 + 2.0**-21
            )
        also_left = leaves.before[leaf] + leaves.missing[leaf] * leaves.missing_left[leaf]
        n_listed = list_bins(table, grower, leaf, column, first, following + 1)
        threshold, better = best_threshold(
            table, matrix, packing, grower, parent, column, n_listed, also_left, floor
        )
        if cut < 0 or not math.isnan(threshold):
            return Cut(threshold, better, first, following + 1, n_listed)
    # Bins that hold none of the leaf's rows are shared between the sides.
    cut = missing - 1 if following == missing else (cut + following - 1) // 2
    return Cut(table.edges[table.starts[column] + cut], left, cut + 1, cut + 1, 0)


@inline
def _score(packing: Packing, parent: Parent, cell: int) -> float:
    gradient, hessian = gradient_of(packing, cell), hessian_of(packing, cell) + packing.l2
    step = min(max(-gradient / hessian, parent.lowest), parent.highest)
    score: float = -step * (2 * gradient + hessian * step)
    return score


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
    sample, leaves, tree = grower.sample, grower.leaves, grower.tree
    column, node, total = leaves.column[leaf], leaves.node[leaf], leaves.total[leaf]
    codes = ahead(table.codes, column * table.stride)
    missing = table.starts[column + 1] - table.starts[column] - 1
    cut, missing_left = Cut(0.0, leaves.left[leaf], 1, 1, 0), bool(leaves.missing_left[leaf])
    if table.is_category[column]:
        goes_left = ahead(leaves.goes_left, leaf * BINS)
        for code in range(missing + 1):
            tree.goes_left[new_leaf * BINS + code] = goes_left[code]
        for row in range(table.n_rows):
            sample.sides[row] = 1 - goes_left[codes[row]]
        codes, missing = sample.sides, 2
    else:
        cut = _place_cut(table, matrix, rules, packing, grower, leaf)
        if math.isnan(cut.threshold):
            return False
        if not leaves.missing[leaf]:
            missing_left = 2 * count_of(packing, cut.left) >= count_of(packing, total)
    left_moves = 2 * count_of(packing, cut.left) < count_of(packing, total)
    if left_moves:
        first, end = missing if missing_left else BINS, BINS + cut.left_end
    else:
        first, end = cut.right_start, missing if missing_left else BINS
    n_moved = move_rows(
        table, rows, sample, codes, first, end - first, leaf, new_leaf, sample.marked
    )
    for at in range(cut.n_listed):
        row = sample.listed[at]
        if (bitcast(sample.listed_cells[at]) <= cut.threshold) == left_moves:
            sample.leaf_of[row] = new_leaf
            sample.marked[row >> 6] |= has_bit(sample.bits, row) << (row & 63)
            n_moved += has_bit(rows.learned, row)
    leaves.rows[leaf], leaves.rows[new_leaf] = leaves.rows[leaf] - n_moved, n_moved
    tree.column[node], tree.threshold[node] = column, cut.threshold
    tree.missing_left[node] = missing_left
    left, right = (new_leaf, leaf) if left_moves else (leaf, new_leaf)
    leaves.total[left], leaves.total[right] = cut.left, total - cut.left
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
