"""Growing trees into the lists of `Nodes`, and of `ClassVotes` or `LeafMeans`.

Depth-first growth writes them in preorder. Best-first growth writes each node when it searches it,
both as a leaf and with its best split, since it learns only later which the node will be.
"""

from typing import NamedTuple

from hornbeam.kernels.growing.block import copy_block
from hornbeam.kernels.growing.frontier import FRONTIER_WIDTH, pop_best, priority_of, sift_up
from hornbeam.kernels.growing.gain import tolerance
from hornbeam.kernels.growing.random import draw_columns, draw_rows, root_seed, split_seed
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.growing.split import Search, Split, best_split
from hornbeam.kernels.growing.state import MISSING, GrowthRules, Node, SortedRows
from hornbeam.kernels.growing.weighing import NodeRows, count_classes, sum_moments
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    broadcast,
    count,
    highest,
    ints,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    store,
    store_flagged,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead, as_pointers

# The slots of `Grower.progress`.
PENDING, FRONTIER, SPLITS_LEFT, TREE, END_TREE, BLOCK_END = range(6)
NODES, SPLITS, LISTED, LEAVES, VOTES, SLOTS = range(6, 12)
PENDING_WIDTH = 4
_FEWEST_IN_BLOCK = 256


class Sample(NamedTuple):
    """A tree's rows. Each node owns a stretch of them, ascending and so in the table's order."""

    rows: Pointer
    weights: Pointer
    targets: Pointer
    total_weight: Pointer  # one number


class NodeLists(NamedTuple):
    """The lists of `Nodes`, with each threshold as the two rows that it lies between."""

    capacity: int  # of nodes; the other lists have room for that many and one node more
    column: Pointer
    label: Pointer
    below: Pointer  # on a category split, how many categories it lists
    above: Pointer  # -1 on a category split, or where only missing values go right
    missing_left: Pointer
    categories: Pointer
    rows: Pointer
    votes: Pointer
    vote_class: Pointer
    vote_weight: Pointer  # in regression, one for each leaf, like the next two
    mean: Pointer
    variance: Pointer
    # For each node. They give the preorder after best-first growth.
    start: Pointer
    depth: Pointer


class Grower(NamedTuple):
    """One thread's state, which lasts from call to call."""

    search: Search
    output: NodeLists
    block: SortedRows  # the table of the nodes that start before BLOCK_END
    progress: Pointer
    pending: Pointer  # a stack of nodes: start, end, depth, seed
    frontier: Pointer  # a heap of splits: priority, start, middle, end, depth, seed
    classes: Pointer  # those in the node
    totals: Pointer
    right_rows: Pointer
    right_weights: Pointer
    right_targets: Pointer


@kernel
def grow_for_classes(
    table: SortedRows, rules: GrowthRules, sample: Sample, grower: Grower, budget: int
) -> None:
    """Grow the pending nodes, then the trees up to END_TREE.

    It returns early once it has read `budget` codes or the output is full, and can be resumed.
    """
    _grow(
        as_pointers(table),
        as_pointers(rules),
        as_pointers(sample),
        as_pointers(grower),
        budget,
        False,
    )


@kernel
def grow_for_numbers(
    table: SortedRows, rules: GrowthRules, sample: Sample, grower: Grower, budget: int
) -> None:
    """The same. As two kernels, each is compiled without the other's branches."""
    _grow(
        as_pointers(table),
        as_pointers(rules),
        as_pointers(sample),
        as_pointers(grower),
        budget,
        True,
    )


@inline
def _grow(
    table: SortedRows,
    rules: GrowthRules,
    sample: Sample,
    grower: Grower,
    budget: int,
    regression: bool,
) -> None:
    progress = grower.progress
    while budget > 0:
        if max(progress[NODES], progress[LISTED], progress[VOTES]) >= grower.output.capacity:
            return
        if progress[PENDING] == 0 and progress[FRONTIER]:
            _make_best_split(table, grower)
        elif progress[PENDING] == 0:
            if progress[TREE] == progress[END_TREE]:
                return
            _start_tree(table, rules, sample, grower, progress[TREE], regression)
            progress[TREE] += 1
            budget -= table.ranked.n_rows
        else:
            entry = ahead(grower.pending, (progress[PENDING] - 1) * PENDING_WIDTH)
            start, size = entry[0], entry[1] - entry[0]
            if (
                start >= progress[BLOCK_END]
                and _FEWEST_IN_BLOCK <= size <= grower.block.ranked.n_rows
            ):
                copy_block(table, ahead(sample.rows, start), size, grower.block)
                progress[BLOCK_END] = start + size
            _grow_node(
                grower.block if start < progress[BLOCK_END] else table,
                rules,
                sample,
                grower,
                regression,
            )
            budget -= size * rules.columns_per_split


@inline
def _push(grower: Grower, start: int, end: int, depth: int, seed: int) -> None:
    entry = ahead(grower.pending, grower.progress[PENDING] * PENDING_WIDTH)
    entry[0], entry[1], entry[2], entry[3] = start, end, depth, seed
    grower.progress[PENDING] += 1


@inline
def _push_children(
    grower: Grower, start: int, middle: int, end: int, depth: int, seed: int
) -> None:
    _push(grower, middle, end, depth + 1, split_seed(seed, 2))
    _push(grower, start, middle, depth + 1, split_seed(seed, 1))


@inline
def _make_best_split(table: SortedRows, grower: Grower) -> None:
    progress = grower.progress
    best = pop_best(grower.frontier, progress[FRONTIER])
    _push_children(grower, best[1], best[2], best[3], best[4], best[5])
    progress[SPLITS_LEFT] -= 1
    progress[FRONTIER] = progress[FRONTIER] - 1 if progress[SPLITS_LEFT] else 0
    _forget_constant_columns(table, grower)


@inline
def _forget_constant_columns(table: SortedRows, grower: Grower) -> None:
    """What the search knows of them holds only while nodes come in preorder."""
    for column in range(table.ranked.n_columns):
        grower.search.constant_until[column] = 0


@inline
def _start_tree(
    table: SortedRows,
    rules: GrowthRules,
    sample: Sample,
    grower: Grower,
    tree: int,
    regression: bool,
) -> None:
    counts = grower.right_rows
    draw_rows(table, rules, tree, counts)
    size, weight = 0, broadcast(0.0)
    for at in range(0, table.ranked.n_rows, LANES):
        drawn = (load(counts, at) > 0) & (lane_numbers(at) < table.ranked.n_rows)
        weights = load(table.weights, at) * load(counts, at)
        store_flagged(sample.rows, size, lane_numbers(at), drawn)
        store_flagged(sample.weights, size, weights, drawn)
        if regression:
            store_flagged(sample.targets, size, load(table.targets, at), drawn)
        weight += where(drawn, weights, 0.0)
        size += count(drawn)
    store(sample.rows, size, 0)  # the last node's vectors read these rows too
    sample.total_weight[0] = total(weight)
    draw_columns(table.ranked.n_columns, rules, tree, grower.search.columns)
    _forget_constant_columns(table, grower)
    grower.progress[BLOCK_END], grower.progress[SPLITS_LEFT] = 0, rules.max_leaves - 1
    _push(grower, 0, size, 0, root_seed(rules, tree))


@inline
def _grow_node(
    table: SortedRows, rules: GrowthRules, sample: Sample, grower: Grower, regression: bool
) -> None:
    """Make the next pending node a split or a leaf."""
    progress, output = grower.progress, grower.output
    progress[PENDING] -= 1
    entry = ahead(grower.pending, progress[PENDING] * PENDING_WIDTH)
    start, end, depth, seed = entry[0], entry[1], entry[2], entry[3]
    rows, weights = ahead(sample.rows, start), ahead(sample.weights, start)
    own = NodeRows(end - start, rows, weights, ahead(sample.targets, start), sample.total_weight[0])
    index = progress[NODES]
    progress[NODES] += 1
    if regression:
        node = sum_moments(rules, own, grower.search.rows, grower.totals)
    else:
        node = count_classes(table, rules, own, grower.search.rows, grower.classes, grower.totals)
        output.label[index] = _vote(table, rules, grower, node, rows)
    output.column[index] = -1
    may_split = node.n_classes > 1 and depth < rules.max_depth
    if rules.max_leaves:
        output.start[index], output.depth[index] = start, depth
        may_split &= progress[SPLITS_LEFT] > 0
    if may_split and node.n_rows >= rules.min_rows_split:
        split = best_split(
            table, rules, grower.search, node, sample.rows, start, split_seed(seed, 0)
        )
        per_unit = node.spread.scale
        least = rules.min_gain_share * own.tree_weight * node.scale * per_unit * per_unit
        if split.column >= 0 and split.gain >= least - 2 * tolerance(node, least):
            output.column[index] = split.column
            if split.present:
                split = _record_categories(table, grower, node, split)
            else:
                split = _record_threshold(table, grower, node, split, rows)
            progress[SPLITS] += 1
            middle = start + _partition(grower, split, own, regression)
            if not rules.max_leaves:
                _push_children(grower, start, middle, end, depth, seed)
                return
            entry = ahead(grower.frontier, progress[FRONTIER] * FRONTIER_WIDTH)
            gain = split.gain / node.scale / per_unit / per_unit
            entry[0] = priority_of(gain if split.gain > node.slack else 0.0)
            entry[1], entry[2], entry[3], entry[4], entry[5] = start, middle, end, depth, seed
            sift_up(grower.frontier, progress[FRONTIER])
            progress[FRONTIER] += 1
    _record_leaf(grower, node)


@inline
def _vote(table: SortedRows, rules: GrowthRules, grower: Grower, node: Node, rows: Pointer) -> int:
    heaviest = 0
    for tally in range(node.n_classes):
        heaviest = max(heaviest, node.totals[tally])
    winner, earliest = 0, MISSING
    for tally in range(node.n_classes):
        tied = node.totals[tally] >= heaviest - node.weight_slack
        order = (
            table.ranked.origins[rows[grower.search.rows.ends[tally]]]
            if rules.first_seen
            else tally
        )
        wins = tied & (order < earliest)
        winner, earliest = (tally if wins else winner), (order if wins else earliest)
    label: int = grower.classes[winner]
    return label


@inline
def _record_leaf(grower: Grower, node: Node) -> None:
    progress, output = grower.progress, grower.output
    output.rows[progress[LEAVES]], output.votes[progress[LEAVES]] = node.n_rows, node.n_classes
    if node.regression:
        spread = node.spread
        output.mean[progress[LEAVES]] = spread.mean
        output.variance[progress[LEAVES]] = spread.cost / node.weight / spread.scale / spread.scale
    progress[LEAVES] += 1
    for tally in range(1 if node.regression else node.n_classes):
        output.vote_class[progress[VOTES]] = grower.classes[tally]
        output.vote_weight[progress[VOTES]] = node.totals[tally] / node.scale
        progress[VOTES] += 1


@inline
def _left_is_heavier(grower: Grower, node: Node, codes: Pointer, cut: int) -> bool:
    left = broadcast(0)
    for at in range(0, node.n_rows, LANES):
        left += where(load(codes, at) <= cut, load(grower.search.rows.weights, at), 0)
    heavier: bool = 2 * total(left) >= node.weight - node.weight_slack
    return heavier


@inline
def _record_threshold(
    table: SortedRows, grower: Grower, node: Node, split: Split, rows: Pointer
) -> Split:
    cut = split.place >> 1
    below, above = broadcast(0), broadcast(MISSING << 32)
    for at in range(0, node.n_rows, LANES):
        codes = load(split.codes, at)
        keys = (ints(codes) << 32) + load(rows, at)
        below = where(codes <= cut, maximum(below, keys), below)
        above = where(codes > cut, minimum(above, keys), above)
    next_up = lowest(above)
    index, output = grower.progress[SPLITS], grower.output
    output.below[index] = table.ranked.origins[highest(below) & MISSING]
    output.above[index] = table.ranked.origins[next_up & MISSING] if next_up >> 32 < MISSING else -1
    if split.has_missing:
        output.missing_left[index] = split.place & 1
    else:
        output.missing_left[index] = _left_is_heavier(grower, node, split.codes, cut)
    return split


@inline
def _record_categories(table: SortedRows, grower: Grower, node: Node, split: Split) -> Split:
    """List the side that missing values do not take as the left. Its rows get code 0."""
    search, codes, missing = grower.search, split.codes, table.ranked.category_counts[split.column]
    for row in range(node.n_rows):
        codes[row] = search.goes_right[min(codes[row], missing)]
    if split.has_missing:
        flip = not search.goes_right[missing]
    else:
        flip = _left_is_heavier(grower, node, codes, 0)
    for at in range(0, node.n_rows, LANES):
        store(codes, at, where(load(codes, at) == int(flip), 0, 1))
    listed = 0
    for position in range(split.present):
        search.scratch.keys[listed] = search.present[position]
        listed += search.goes_right[search.present[position]] == flip
    ascending = sort_distinct(search.scratch.keys, search.scratch.spare_keys, listed)
    progress, output = grower.progress, grower.output
    for position in range(listed):
        output.categories[progress[LISTED] + position] = ascending[position]
    progress[LISTED] += listed
    index = progress[SPLITS]
    output.below[index], output.above[index], output.missing_left[index] = listed, -1, False
    return Split(split.gain, split.score, split.column, 0, codes, False, 0)


@inline
def _partition(grower: Grower, split: Split, own: NodeRows, regression: bool) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    cut, other_left = split.place >> 1, MISSING if split.place & 1 else -1
    size, rows, weights, targets = own.size, own.rows, own.weights, own.targets
    # Whole vectors are stored, so what follows the node is put back at the end.
    next_rows, next_weights, next_targets = (
        load(rows, size),
        load(weights, size),
        load(targets, size),
    )
    n_left = n_right = 0
    for at in range(0, size, LANES):
        codes, inside = load(split.codes, at), lane_numbers(at) < size
        left = inside & ((codes <= cut) | (codes == other_left))
        right = inside ^ left
        _deal(rows, grower.right_rows, at, n_left, n_right, left, right)
        _deal(weights, grower.right_weights, at, n_left, n_right, left, right)
        if regression:
            _deal(targets, grower.right_targets, at, n_left, n_right, left, right)
        n_left += count(left)
        n_right += count(right)
    for at in range(0, n_right, LANES):
        store(rows, n_left + at, load(grower.right_rows, at))
        store(weights, n_left + at, load(grower.right_weights, at))
        if regression:
            store(targets, n_left + at, load(grower.right_targets, at))
    store(rows, size, next_rows)
    store(weights, size, next_weights)
    if regression:
        store(targets, size, next_targets)
    return n_left


@inline
def _deal(
    own: Pointer, rights: Pointer, at: int, n_left: int, n_right: int, left: Lanes, right: Lanes
) -> None:
    lanes = load(own, at)
    store_flagged(own, n_left, lanes, left)
    store_flagged(rights, n_right, lanes, right)
