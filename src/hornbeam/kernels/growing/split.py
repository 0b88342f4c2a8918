"""The best split of one node, over its candidate columns."""

from typing import NamedTuple

from hornbeam.kernels.growing.categories import (
    MANY_CATEGORIES,
    Groups,
    count_orders,
    merge_rows,
    next_class,
    node_cost,
    null_gain_share,
    order_by,
)
from hornbeam.kernels.growing.cuts import best_cut
from hornbeam.kernels.growing.gain import tolerance
from hornbeam.kernels.growing.random import swap_partner
from hornbeam.kernels.growing.state import MISSING, GrowthRules, Items, Node, Scratch, SortedRows
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    as_bits,
    gather,
    highest,
    lane_numbers,
    lowest,
    maximum,
    minimum,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead


class Search(NamedTuple):
    """One thread's working memory for choosing among columns."""

    scratch: Scratch
    groups: Groups
    rows: Items  # the node's
    spare_codes: Pointer
    columns: Pointer  # the tree's
    swaps: Pointer  # the steps of their shuffle, which is undone after each node
    constant_until: Pointer  # a column is constant in each node that starts before this
    # The best category split so far.
    present: Pointer
    goes_right: Pointer  # for each category


class Split(NamedTuple):
    gain: float
    score: float  # the gain, less the penalty for many categories
    column: int  # -1 if the node has no split
    place: int  # as in `Cut`
    codes: Pointer  # of the node's rows
    has_missing: bool
    present: int  # how many categories


@inline
def _read_codes(
    table: SortedRows, column: int, rows: Pointer, size: int, codes: Pointer
) -> tuple[int, int, bool]:
    """Copy the rows' codes. Gives the lowest, the highest, and whether any is missing."""
    source, shift = (
        ahead(table.ranked.codes, table.ranked.starts[column]),
        table.ranked.shifts[column],
    )
    all_ones = min((1 << (8 << shift)) - 1, MISSING)
    low = lane_numbers(0) | MISSING
    high, missing = lane_numbers(0) & 0, 0
    for at in range(0, size, LANES):
        own = gather(source, ahead(rows, at), shift) & all_ones
        inside = lane_numbers(at) < size
        known = inside & (own != all_ones)
        missing |= as_bits(inside & (own == all_ones))
        high = maximum(high, where(known, own, 0))
        own = where(known, own, MISSING)
        store(codes, at, own)
        low = minimum(low, own)
    return lowest(low), highest(high), missing != 0


@inline
def best_split(
    table: SortedRows,
    rules: GrowthRules,
    search: Search,
    node: Node,
    rows: Pointer,
    start: int,
    seed: int,
) -> Split:
    """Like scikit-learn, it looks past `columns_per_split` columns until one of them can split."""
    sampled = rules.columns_per_split < rules.columns_per_tree
    codes, kept_codes = search.rows.codes, search.spare_codes
    best = Split(0.0, 0.0, -1, 0, kept_codes, False, 0)
    columns, swaps, tried = search.columns, search.swaps, 0
    swaps[0] = swap_partner(0, rules.columns_per_tree, seed)
    while tried < rules.columns_per_tree and (tried < rules.columns_per_split or best.column < 0):
        if sampled:
            columns[tried], columns[swaps[tried]] = columns[swaps[tried]], columns[tried]
            # Drawn a turn ahead, so that nothing waits for it.
            swaps[tried + 1] = swap_partner(tried + 1, rules.columns_per_tree, seed)
        column = columns[tried]
        tried += 1
        if start < search.constant_until[column]:
            continue
        low, high, has_missing = _read_codes(table, column, ahead(rows, start), node.n_rows, codes)
        if low > high or (low == high and not has_missing):
            search.constant_until[column] = start + node.n_rows
            continue
        own = search.rows
        items = Items(node.n_rows, codes, own.weights, own.moments, own.rows, own.ends)
        best = _try_column(table, rules, search, node, items, column, low, high, has_missing, best)
        if best.column == column:
            codes, kept_codes = kept_codes, codes
            if node.regression and best.score >= node.spread.most_gain - node.slack / 2:
                break
    for position in range(tried - 1 if sampled else -1, -1, -1):
        columns[position], columns[swaps[position]] = columns[swaps[position]], columns[position]
    return best


@inline
def _try_column(
    table: SortedRows,
    rules: GrowthRules,
    search: Search,
    node: Node,
    rows: Items,
    column: int,
    low: int,
    high: int,
    has_missing: bool,
    best: Split,
) -> Split:
    groups, n_categories = search.groups, table.ranked.category_counts[column]
    penalty, least = 0.0, -1.0
    # Many categories can fit noise. So we subtract the gain that this column would get on shuffled
    # labels before comparing it with the others.
    if n_categories > MANY_CATEGORIES:
        cost = node_cost(node)
        mean, deviation = null_gain_share(
            node, rows, groups, n_categories, rules.weights_are_repeats
        )
        penalty = cost * mean
        if table.uninformative[column]:
            least = cost * (mean + 2 * deviation + 1e-9)
        if cost < least or (best.column >= 0 and cost - penalty < best.score):
            return best
    items = merge_rows(node, rows, groups, n_categories) if n_categories else rows
    sides, present = 1 + has_missing, 0
    for order in range(count_orders(node) if n_categories else 1):
        if n_categories:
            present = order_by(node, next_class(node, groups, order), items, groups, search.scratch)
            low, high, sides = 0, present - 1, 1
        floor = least
        if best.column >= 0:  # a tie keeps the earlier
            floor = max(least, best.score + penalty + tolerance(node, best.gain) + 1e-300)
        cut = best_cut(node, items, search.scratch, low, high, sides, floor)
        if cut.place >= 0:
            score = cut.gain - penalty
            best = Split(cut.gain, score, column, cut.place, rows.codes, has_missing, present)
            for position in range(present):
                category = search.present[position] = groups.present[position]
                search.goes_right[category] = groups.rank[category] > cut.place >> 1
        if present == 2:  # every order gives the same two sets
            break
    return best
