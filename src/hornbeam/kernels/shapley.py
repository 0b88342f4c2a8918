"""Exact Shapley values of trees, by quadrature.

Give each player (a column of the table) a factor f(t) = t * s + (1 - t) * c for a leaf, where c is
the share of training weight that the player's splits on the leaf's path let through, and s is 1
if they let the row through and else 0. Player i then gets, from a leaf of value v,

    v * (integral over t from 0 to 1 of (s_i - c_i) / f_i(t) * product of all f(t)).

The integrand is a polynomial, so Gauss-Legendre points give the integral exactly. Every factor
lies in [0, 1] and no polynomial is ever divided, which keeps the precision at any depth.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.pointers import bare
from hornbeam.kernels.walk import Layout, column_of, next_node
from hornbeam.schema import Floats, Indices


class Splits(NamedTuple):
    """A forest's nodes in preorder."""

    player: Indices
    right: Indices
    weight: Floats
    deepest: int
    rules: Floats  # [0, n] has the points of the n-point quadrature rule, and [1, n] its weights


class Leaves(NamedTuple):
    """The leaves that vote for one class, in preorder."""

    node: Indices
    value: Floats
    root: Indices
    points: Indices  # how many quadrature points its tree needs


@kernel
def link(player: Indices, right: Indices, weight: Floats, n_players: int) -> tuple[Indices, int]:
    """Fill in each split's right child and weight; `player` is negative at leaves.

    Gives the number of different players above each node, and the greatest depth.
    """
    distinct = np.zeros(len(player), np.int64)
    path = np.empty(len(player), np.int64)
    uses = np.zeros(n_players, np.int64)
    depth = deepest = above = 0
    for node in range(len(player)):
        distinct[node] = above
        if player[node] >= 0:
            above += uses[player[node]] == 0
            uses[player[node]] += 1
            right[node] = -1
            path[depth] = node
            depth += 1
            deepest = max(deepest, depth)
            continue
        while depth and right[path[depth - 1]] >= 0:
            depth -= 1
            split = path[depth]
            weight[split] = weight[split + 1] + weight[right[split]]
            uses[player[split]] -= 1
            above -= uses[player[split]] == 0
        if depth:
            right[path[depth - 1]] = node + 1
    return distinct, deepest


@kernel
def add_contributions(
    layout: Layout, splits: Splits, leaves: Leaves, cells: Floats, totals: Floats
) -> None:
    """Add the leaves' contributions to `totals` (players by rows); `cells` is columns by rows.

    The walk keeps the path to the current leaf. Going down an edge changes one player's factor.
    Coming back up, it credits that player with the change in (s - c) / f, times the sum over the
    leaves below of value * product. The innermost loops run over rows, so they vectorise.
    """
    forest, rules = bare(layout), splits.rules
    n_rows, levels = cells.shape[1], splits.deepest + 1
    node = np.empty(levels, np.int64)
    end = np.empty(levels, np.int64)  # the node after the subtree
    earlier = np.empty(levels, np.int64)  # the level of the same player's edge before, or 0
    latest = np.zeros(len(totals), np.int64)  # the same for each player's next edge
    cover = np.ones(levels)  # c
    passes = np.ones((levels, n_rows))  # s
    product = np.ones((levels, rules.shape[2], n_rows))
    below = np.zeros((levels, rules.shape[2], n_rows))

    level, points = 0, 0
    for entry in range(len(leaves.node) + 1):
        done = entry == len(leaves.node)
        while level and (done or leaves.root[entry] != node[0] or leaves.node[entry] >= end[level]):
            player, before = splits.player[node[level - 1]], earlier[level]
            for point in range(points):
                t, weight = rules[0, points, point], rules[1, points, point]
                old = weight * (1 - cover[before]) / (t + (1 - t) * cover[before])
                if_in = weight * (1 - cover[level]) / (t + (1 - t) * cover[level]) - old
                if_out = -weight / (1 - t) - old
                for row in range(n_rows):
                    amount = below[level, point, row]
                    below[level - 1, point, row] += amount
                    change = if_in if passes[level, row] else if_out * passes[before, row]
                    totals[player, row] += change * amount
            latest[player] = before
            level -= 1
        if done:
            return

        leaf, points = leaves.node[entry], leaves.points[entry]
        node[0], end[0] = leaves.root[entry], len(splits.player)
        while node[level] != leaf:
            parent, level = node[level], level + 1
            is_left = leaf < splits.right[parent]
            node[level] = parent + 1 if is_left else splits.right[parent]
            end[level] = splits.right[parent] if is_left else end[level - 1]
            before = earlier[level] = latest[splits.player[parent]]
            latest[splits.player[parent]] = level
            share = splits.weight[node[level]] / splits.weight[parent]
            cover[level] = cover[before] * share

            column = column_of(forest, parent)
            for row in range(n_rows):
                child = next_node(forest, parent, cells[column, row], layout.has_categories)
                passes[level, row] = passes[before, row] * (child == node[level])

            value = leaves.value[entry] if node[level] == leaf else 0.0
            for point in range(points):
                t = rules[0, points, point]
                inverse = 1 / (t + (1 - t) * cover[before])
                if_out = (1 - t) * cover[level] * inverse
                if_in = t * inverse + if_out
                for row in range(n_rows):
                    otherwise = if_out if passes[before, row] else share
                    ratio = if_in if passes[level, row] else otherwise
                    product[level, point, row] = here = product[level - 1, point, row] * ratio
                    below[level, point, row] = here * value
