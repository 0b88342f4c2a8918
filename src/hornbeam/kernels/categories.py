"""Turning a category column into an ordered one, so that a cut picks a set of categories.

Categories are ordered by one class's share of them. For two classes the best of all sets is then
a cut (Breiman et al., 1984). For more, each of the node's heaviest classes gives an order.
Missing counts as one more category.
"""

import math
from typing import NamedTuple

from hornbeam.kernels.jit import inline
from hornbeam.kernels.lanes import LANES, store
from hornbeam.kernels.pointers import Pointer
from hornbeam.kernels.sort import sort_distinct
from hornbeam.kernels.state import MISSING, Items, Node, Scratch

MOST_ORDERS = 4
MANY_CATEGORIES = 64
_CODE_BITS = 22
_CODE_MASK = (1 << _CODE_BITS) - 1


class Groups(NamedTuple):
    """Working memory: a node's rows merged by class and category."""

    items: Items  # their codes are ranks in the current order
    categories: Pointer  # of each item
    present: Pointer  # the categories in the node
    # For each category. The first three are all zero between uses.
    weight: Pointer
    rows: Pointer
    own_weight: Pointer
    rank: Pointer


@inline
def merge_rows(node: Node, rows: Items, groups: Groups, n_categories: int) -> Items:
    """One item for each class and category that the rows hold."""
    items, size = groups.items, 0
    for tally in range(node.n_classes):
        for row in range(rows.ends[tally], rows.ends[tally + 1]):
            category = min(rows.codes[row], n_categories)
            groups.categories[size] = category
            size += groups.weight[category] == 0
            groups.weight[category] += rows.weights[row]
            if node.min_rows > 1:
                groups.rows[category] += 1
        for item in range(items.ends[tally], size):
            category = groups.categories[item]
            items.weights[item], items.rows[item] = groups.weight[category], groups.rows[category]
            groups.weight[category] = groups.rows[category] = 0
        items.ends[tally + 1] = size
    return Items(size, items.codes, items.weights, items.rows, items.ends)


@inline
def count_orders(node: Node) -> int:
    return 1 if node.n_classes == 2 else min(node.n_classes, MOST_ORDERS)


@inline
def next_class(node: Node, previous: int) -> int:
    """The class to order by after `previous` (-1 at first): by weight, then by position."""
    if node.n_classes == 2:
        return 1
    ceiling = node.totals[previous] if previous >= 0 else node.weight
    chosen, heaviest = 0, 0
    for tally in range(node.n_classes):
        weight = node.totals[tally]
        untried = weight < ceiling or (weight == ceiling and tally > previous)
        if untried and weight > heaviest:
            chosen, heaviest = tally, weight
    return chosen


@inline
def order_by(own_class: int, items: Items, groups: Groups, scratch: Scratch) -> int:
    """Give each item its category's rank as a code, and count the categories."""
    present = 0
    for item in range(items.size):
        category = groups.categories[item]
        groups.present[present] = category
        present += groups.weight[category] == 0
        groups.weight[category] += items.weights[item]
    for item in range(items.ends[own_class], items.ends[own_class + 1]):
        groups.own_weight[groups.categories[item]] = items.weights[item]
    for position in range(present):
        category = groups.present[position]
        # Rounding the share makes equal shares equal, whatever the weights' last bits.
        share = int(groups.own_weight[category] / groups.weight[category] * 2.0**40 + 0.5)
        scratch.keys[position] = share << _CODE_BITS | category
        groups.weight[category] = groups.own_weight[category] = 0
    keys = sort_distinct(scratch.keys, scratch.spare_keys, present)
    for position in range(present):
        groups.rank[keys[position] & _CODE_MASK] = position
    for item in range(items.size):
        items.codes[item] = groups.rank[groups.categories[item]]
    store(items.codes, items.size, MISSING)
    store(items.codes, items.size + LANES, MISSING)
    return present


@inline
def real_share(
    node: Node, rows: Items, items: Items, groups: Groups, missing: int, repeats: bool
) -> float:
    """How much of the difference between the categories is beyond chance, from 0 to 1.

    With a child for each category, a share of the Gini impurity goes even if the labels were
    shuffled. Only what goes beyond that share and three of its standard deviations is real.
    """
    weight, n_categories = float(node.weight), 0
    for item in range(items.size):
        n_categories += groups.weight[groups.categories[item]] == 0
        groups.weight[groups.categories[item]] += items.weights[item]
    purity = purity_apart = 0.0
    for tally in range(node.n_classes):
        purity += (node.totals[tally] / weight) ** 2
    for item in range(items.size):
        purity_apart += float(items.weights[item]) ** 2 / groups.weight[groups.categories[item]]
    # A row's weight is either so many repeats, or that of one row whose label counts for more.
    by_chance, squares = n_categories * node.scale, weight * node.scale
    if not repeats:
        by_chance = squares = 0.0
        for row in range(rows.size):
            square = float(rows.weights[row]) ** 2
            by_chance += square / groups.weight[min(rows.codes[row], missing)]
            squares += square
    for item in range(items.size):
        groups.weight[groups.categories[item]] = 0
    one_row = squares / weight**2
    gone = (purity_apart / weight - purity) / (1 - purity)
    chance = min(1.0, (by_chance / weight - one_row) / (1 - one_row))
    spread = math.sqrt(2 * chance * (1 - chance) * one_row / max(1.0, 1 / purity - 1))
    return 1 - (chance + 3 * spread) / gone if gone > chance + 3 * spread + 1e-9 else 0.0
