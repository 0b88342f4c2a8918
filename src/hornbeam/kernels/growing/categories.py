"""Turning a category column into an ordered one, so that a cut picks a set of categories.

Categories are ordered by one class's share of them. For two classes the best of all sets is then
a cut (Breiman et al., 1984). For more, each of the node's heaviest classes gives an order.
In regression the order of their means does the same (Fisher, 1958). Missing counts as one more
category.
"""

import math
from typing import NamedTuple

from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.growing.state import MISSING, Items, Node, Scratch
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import store
from hornbeam.kernels.runtime.pointers import Pointer

MOST_ORDERS = 4
MANY_CATEGORIES = 64
_CODE_BITS = 22
_CODE_MASK = (1 << _CODE_BITS) - 1


class Groups(NamedTuple):
    """Working memory: a node's rows merged by class and category."""

    items: Items  # their codes are ranks in the current order
    categories: Pointer  # of each item
    present: Pointer  # the categories in the node
    untried: Pointer  # for each class, its weight until it has given an order
    # For each category. The first four are all zero between uses.
    weight: Pointer
    rows: Pointer
    own_weight: Pointer  # of the class that gives the order; in regression, the moment
    squares: Pointer
    rank: Pointer


@inline
def merge_rows(node: Node, rows: Items, groups: Groups, n_categories: int) -> Items:
    """One item for each class and category that the rows hold."""
    items, size = groups.items, 0
    for tally in range(1 if node.regression else node.n_classes):
        for row in range(rows.ends[tally], rows.ends[tally + 1]):
            category = min(rows.codes[row], n_categories)
            groups.categories[size] = category
            size += groups.weight[category] == 0
            groups.weight[category] += rows.weights[row]
            if node.regression:
                groups.own_weight[category] += rows.moments[row]
            if node.min_rows > 1:
                groups.rows[category] += 1
        for item in range(items.ends[tally], size):
            category = groups.categories[item]
            items.weights[item], items.rows[item] = groups.weight[category], groups.rows[category]
            groups.weight[category] = groups.rows[category] = 0
            if node.regression:
                items.moments[item], groups.own_weight[category] = groups.own_weight[category], 0
        items.ends[tally + 1] = size
    return Items(size, items.codes, items.weights, items.moments, items.rows, items.ends)


@inline
def count_orders(node: Node) -> int:
    return 1 if node.n_classes == 2 else min(node.n_classes, MOST_ORDERS)


@inline
def next_class(node: Node, groups: Groups, order: int) -> int:
    """The class that gives this order: the heaviest not yet tried, and the first of equals."""
    if node.n_classes == 2:
        return 1
    heaviest = 0
    for tally in range(node.n_classes):
        if order == 0:
            groups.untried[tally] = node.totals[tally]
        heaviest = max(heaviest, groups.untried[tally])
    chosen = 0
    while groups.untried[chosen] < max(1, heaviest - node.weight_slack):
        chosen += 1
    groups.untried[chosen] = 0
    return chosen


@inline
def order_by(node: Node, own_class: int, items: Items, groups: Groups, scratch: Scratch) -> int:
    """Give each item its category's rank as a code, and count the categories."""
    present = 0
    for item in range(items.size):
        category = groups.categories[item]
        groups.present[present] = category
        present += groups.weight[category] == 0
        groups.weight[category] += items.weights[item]
    if node.regression:
        for item in range(items.size):
            groups.own_weight[groups.categories[item]] = items.moments[item]
    else:
        for item in range(items.ends[own_class], items.ends[own_class + 1]):
            groups.own_weight[groups.categories[item]] = items.weights[item]
    for position in range(present):
        category = groups.present[position]
        share = groups.own_weight[category] / groups.weight[category]
        if node.regression:
            share = min(max((share - node.spread.lowest) / node.spread.width, 0.0), 1.0)
        # Rounding the share makes equal shares equal, whatever the weights' last bits.
        scratch.keys[position] = int(share * 2.0**40 + 0.5) << _CODE_BITS | category
        groups.weight[category] = groups.own_weight[category] = 0
    keys = sort_distinct(scratch.keys, scratch.spare_keys, present)
    for position in range(present):
        groups.rank[keys[position] & _CODE_MASK] = position
    for item in range(items.size):
        items.codes[item] = groups.rank[groups.categories[item]]
    store(items.codes, items.size, MISSING)
    return present


@inline
def node_cost(node: Node) -> float:
    """Weight times impurity: what a perfect split would gain."""
    if node.regression:
        return node.spread.cost
    cost = 0.0
    for tally in range(node.n_classes):
        share = node.totals[tally] / node.weight
        cost += node.totals[tally] * (-math.log(share) if node.entropy else 1 - share)
    return cost


@inline
def null_gain_share(
    node: Node, rows: Items, groups: Groups, n_categories: int, weights_are_repeats: bool
) -> tuple[float, float]:
    """The share of the cost that a child for each category would gain from shuffled labels.

    Gives its mean and standard deviation. A row's weight is either so many rows, each with a
    label of its own to shuffle, or that of one row which counts for more.
    """
    for row in range(rows.size):
        category, weight = min(rows.codes[row], n_categories), rows.weights[row]
        groups.weight[category] += weight
        groups.squares[category] += weight * (node.scale if weights_are_repeats else float(weight))
    apart = squares = 0.0
    for row in range(rows.size):
        category = min(rows.codes[row], n_categories)
        apart += groups.squares[category] / max(groups.weight[category], 1)
        squares += groups.squares[category]
        groups.weight[category] = groups.squares[category] = 0
    one_row = min(squares / float(node.weight) ** 2, 1 - 1e-9)
    mean = min(max(apart / node.weight - one_row, 0.0) / (1 - one_row), 1.0)
    return mean, math.sqrt(2 * mean * (1 - mean) * one_row)
