"""Exact Shapley values of trees, by quadrature.

Give each player (a column of the table) a factor f(t) = t * s + (1 - t) * c for a leaf, where c is
the share of training weight that the player's splits on the leaf's path let through, and s is 1
if they let the row through and else 0. Player i then gets, from a leaf of value v,

    v * (integral over t from 0 to 1 of (s_i - c_i) / f_i(t) * product of all f(t)).

The integrand is a polynomial, so Gauss-Legendre points give the integral exactly. Every factor
lies in [0, 1] and no polynomial is ever divided, which keeps the precision at any depth.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.kernels.predicting.walk import PackedTrees, column_of, next_node
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.pointers import Pointer, ahead, as_pointers

_NEVER = 1 << 62  # past every node


class Splits(NamedTuple):
    """A forest's nodes in preorder."""

    player: Indices
    right: Indices
    weight: Floats
    deepest: int
    width: int  # the most quadrature points that a tree needs
    rules: Floats  # [n, i] is t, its weight, and weight / (1 - t) for point i of the n-point rule


class Leaves(NamedTuple):
    """An entry for each class in each leaf: by class, then in preorder."""

    label: Indices
    node: Indices
    value: Floats
    root: Indices
    points: Indices  # how many quadrature points its tree needs


class Path(NamedTuple):
    """From a root to the current node, by level. Rows come last, so their loops vectorise."""

    node: Pointer
    end: Pointer  # the node after its subtree
    earlier: Pointer  # the level of the same player's edge before this one, or 0
    latest: Pointer  # the same for each player's next edge
    cover: Pointer  # c of the edge's player
    inverse: Pointer  # by point: 1 / f if s is 1
    passes: Pointer  # by row: s
    product: Pointer  # by point and row: of every player's f
    below: Pointer  # by point and row: value * product, summed over the leaves left so far

    @classmethod
    def fresh(cls, splits: Splits, n_players: int, n_rows: int) -> "Path":
        levels, width = splits.deepest + 1, splits.width
        return cls(
            *(np.zeros(size, np.int64) for size in (levels, levels, levels, n_players)),
            *(
                np.ones(levels * size)
                for size in (1, width, n_rows, width * n_rows, width * n_rows)
            ),
        )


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
    trees: PackedTrees,
    splits: Splits,
    leaves: Leaves,
    path: Path,
    cells: Floats,
    totals: Floats,
) -> None:
    """Add the leaves' contributions to `totals`, which is classes by players by rows.

    Its classes start at the first leaf's. `cells` is columns by rows.
    """
    _, n_players, n_rows = totals.shape
    work = (
        as_pointers(trees),
        as_pointers(splits),
        as_pointers(leaves),
        as_pointers(path),
        as_pointers(cells),
        as_pointers(totals),
    )
    # With the count a constant, the compiler drops the loops over rows.
    if n_rows == 1:
        _visit(work, len(leaves.node), n_players, 1)
    else:
        _visit(work, len(leaves.node), n_players, n_rows)


@inline
def _visit(work: Any, n_leaves: int, n_players: int, n_rows: int) -> None:
    """Move the path from leaf to leaf: up to where they part, then down."""
    forest, splits, leaves, path, cells, totals = work
    level = 0
    for entry in range(n_leaves):
        leaf, label, points = leaves.node[entry], leaves.label[entry], leaves.points[entry]
        path.node[0], path.end[0] = leaves.root[entry], _NEVER
        while path.node[level] != leaf:
            level += 1
            _enter(forest, splits, path, cells, level, leaf, leaves.value[entry], points, n_rows)
        following = _NEVER
        if entry + 1 < n_leaves and leaves.label[entry + 1] == label:
            following = leaves.node[entry + 1] if leaves.root[entry + 1] == path.node[0] else _NEVER
        sums = ahead(totals, (label - leaves.label[0]) * n_players * n_rows)
        while level and following >= path.end[level]:
            _leave(splits, path, sums, level, points, n_rows)
            level -= 1


@inline
def _enter(
    forest: PackedTrees,
    splits: Splits,
    path: Path,
    cells: Pointer,
    level: int,
    leaf: int,
    value: float,
    points: int,
    n_rows: int,
) -> None:
    """Go down one edge towards `leaf`, which replaces one player's factor in the product."""
    parent, width = path.node[level - 1], splits.width
    right, player = splits.right[parent], splits.player[parent]
    node = path.node[level] = parent + 1 if leaf < right else right
    path.end[level] = right if leaf < right else path.end[level - 1]
    before = path.earlier[level] = path.latest[player]
    path.latest[player] = level
    share = splits.weight[node] / splits.weight[parent]
    cover = path.cover[level] = path.cover[before] * share

    passes, passed = ahead(path.passes, level * n_rows), ahead(path.passes, before * n_rows)
    column = ahead(cells, column_of(forest, parent) * n_rows)
    for row in range(n_rows):
        child = next_node(forest, parent, column[row], forest.has_categories)
        passes[row] = passed[row] * (child == node)

    value = value if node == leaf else 0.0
    for point in range(points):
        t = splits.rules[3 * (points * width + point)]
        path.inverse[level * width + point] = 1 / (t + (1 - t) * cover)
        inverse = path.inverse[before * width + point]
        if_out = (1 - t) * cover * inverse
        if_in = t * inverse + if_out
        here = (level * width + point) * n_rows
        above = ahead(path.product, here - width * n_rows)
        for row in range(n_rows):
            otherwise = if_out if passed[row] else share
            product = above[row] * (if_in if passes[row] else otherwise)
            path.product[here + row], path.below[here + row] = product, product * value


@inline
def _leave(splits: Splits, path: Path, sums: Pointer, level: int, points: int, n_rows: int) -> None:
    """Go up one edge, crediting its player with the change that it made to (s - c) / f."""
    player, before, width = splits.player[path.node[level - 1]], path.earlier[level], splits.width
    path.latest[player] = before
    passes, passed = ahead(path.passes, level * n_rows), ahead(path.passes, before * n_rows)
    credit = ahead(sums, player * n_rows)
    lost, lost_before = 1 - path.cover[level], 1 - path.cover[before]
    for point in range(points):
        rule = ahead(splits.rules, 3 * (points * width + point))
        old = rule[1] * lost_before * path.inverse[before * width + point]
        if_in = rule[1] * lost * path.inverse[level * width + point] - old
        if_out = -rule[2] - old
        below = ahead(path.below, (level * width + point) * n_rows)
        above = ahead(below, -width * n_rows)
        for row in range(n_rows):
            amount = below[row]
            above[row] += amount
            credit[row] += amount * (if_in if passes[row] else if_out * passed[row])
