"""Shapley values straight from their definition, in exact arithmetic."""

import math
from fractions import Fraction
from itertools import combinations

from tests.explain.handmade import Split


def goes_left(split, row):
    value = row[split.column]
    if math.isnan(value):
        return split.missing_left
    return value in split.test if isinstance(split.test, set) else value <= split.test


def weight(node):
    if isinstance(node, Split):
        return weight(node.left) + weight(node.right)
    return sum(map(Fraction, node))


def expectation(node, row, known, label, hard):
    """The tree's mean output when only the `known` columns of the row are looked at."""
    if not isinstance(node, Split):
        return (
            Fraction(node.index(max(node)) == label)
            if hard
            else Fraction(node[label]) / weight(node)
        )
    if node.column in known:
        side = node.left if goes_left(node, row) else node.right
        return expectation(side, row, known, label, hard)
    sides = (node.left, node.right)
    return sum(weight(s) * expectation(s, row, known, label, hard) for s in sides) / weight(node)


def shapley_values(worth, n_players):
    """`worth` takes a set of players."""
    values = []
    for player in range(n_players):
        others = [other for other in range(n_players) if other != player]
        values.append(
            sum(
                (worth(frozenset({*some, player})) - worth(frozenset(some)))
                / (n_players * math.comb(len(others), size))
                for size in range(n_players)
                for some in combinations(others, size)
            )
        )
    return [float(value) for value in values]
