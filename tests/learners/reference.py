"""CART as its rules read: slow, plain and in exact arithmetic. It shares no code with Hornbeam."""

import math
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, cached_property

# Logarithms are irrational, so entropies are equal when they agree to 40 places out of 70.
_DIGITS = Context(prec=70)
_EQUAL = Fraction(1, 10**40)


@cache
def _log(number):
    if number.denominator != 1:
        return _log(Fraction(number.numerator)) - _log(Fraction(number.denominator))
    return Fraction(_DIGITS.ln(Decimal(number.numerator)))


@dataclass
class Node:
    rows: list
    weights: list  # of each class
    label: int
    column: int = -1
    threshold: float | None = None
    categories: list = field(default_factory=list)
    missing_left: bool = False
    gain: Fraction = Fraction(0)
    children: tuple = ()

    def preorder(self):
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))


@dataclass
class Reference:
    table: list  # rows of floats
    labels: list
    weights: list  # Fractions
    categorical: list
    criterion: str = "gini"
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: Fraction = Fraction(0)
    min_impurity_decrease: Fraction = Fraction(0)
    max_leaf_nodes: int | None = None
    ccp_alpha: Fraction = Fraction(0)
    ties: str = "class_order"

    def fit(self):
        self.total = sum(self.weights)
        root = self._grow([row for row, weight in enumerate(self.weights) if weight], 0)
        if self.max_leaf_nodes:
            self._keep_best_first(root)
        if self.ccp_alpha:
            self._prune(root)
        return root

    @cached_property
    def n_classes(self):
        return max(self.labels) + 1

    def cost(self, weights):
        """Weight times impurity."""
        total = sum(weights)
        if self.criterion == "gini":
            return total - sum(weight * weight for weight in weights) / total
        nats = total * _log(total) - sum(weight * _log(weight) for weight in weights if weight)
        return nats / _log(Fraction(2))

    def tallies(self, rows):
        weights = [Fraction(0)] * self.n_classes
        for row in rows:
            weights[self.labels[row]] += self.weights[row]
        return weights

    def weight(self, weights):
        return sum(weights)

    def answer(self, rows, weights):
        tied = [label for label, weight in enumerate(weights) if weight == max(weights)]
        if self.ties == "first_seen":
            tied = [self.labels[row] for row in rows if self.labels[row] in tied]
        return tied[0]

    def _grow(self, rows, depth):
        weights = self.tallies(rows)
        node = Node(rows, weights, self.answer(rows, weights))
        if len({self.labels[row] for row in rows}) == 1 or depth == self.max_depth:
            return node
        best = self._best_split(rows, weights) if len(rows) >= self.min_samples_split else None
        if best is None:
            return node
        cost, column, groups, missing = best
        gain = (self.cost(weights) - cost) / self.total
        if gain < self.min_impurity_decrease - _EQUAL:
            return node
        node.column, node.gain = column, gain
        left = {row for group in groups for row in group} | set(missing)
        sides = [row for row in rows if row in left], [row for row in rows if row not in left]
        node.children = tuple(self._grow(side, depth + 1) for side in self._describe(node, *sides))
        return node

    def _describe(self, node, left, right):
        """Fill in the node's test, and give its rows in the order of its children."""
        low, high = ([self.table[row][node.column] for row in side] for side in (left, right))
        if any(map(math.isnan, low + high)):
            node.missing_left = any(map(math.isnan, low))
        else:
            node.missing_left = sum(self.weights[r] for r in left) >= sum(
                self.weights[r] for r in right
            )
        low, high = ([value for value in side if not math.isnan(value)] for side in (low, high))
        if not self.categorical[node.column]:
            node.threshold = _between(max(low), min(high)) if high else math.inf
        elif node.missing_left:
            node.categories, node.missing_left = sorted(set(high)), False
            return right, left
        else:
            node.categories = sorted(set(low))
        return left, right

    def _best_split(self, rows, weights):
        best = None
        for column, groups, missing in self._orders(rows, weights):
            left, n_left = self.tallies([]), 0
            extras = [[], missing] if missing else [[]]
            extra_weights = [self.tallies(extra) for extra in extras]
            for taken, group in enumerate(groups, 1):
                left = _add(left, self.tallies(group))
                n_left += len(group)
                for extra, more in zip(extras, extra_weights, strict=True):
                    size = n_left + len(extra)
                    if min(size, len(rows) - size) < self.min_samples_leaf:
                        continue
                    sides = _add(left, more), _add(weights, [-w for w in _add(left, more)])
                    if min(map(self.weight, sides)) < self.min_weight_fraction_leaf * self.total:
                        continue
                    cost = sum(map(self.cost, sides))
                    if best is None or cost < best[0] - _EQUAL * self.total:
                        best = cost, column, groups[:taken], extra
        return best

    def _orders(self, rows, weights):
        """For each column, its groups of rows in order, and the rows that may go either way."""
        for column, categorical in enumerate(self.categorical):
            groups, missing = {}, []
            for row in rows:
                value = self.table[row][column]
                (missing if math.isnan(value) else groups.setdefault(value, [])).append(row)
            ordered = [groups[value] for value in sorted(groups)]
            if not categorical:
                yield column, ordered, missing
                continue
            ordered += [missing] if missing else []
            for label in self.ordering_tallies(weights):
                yield column, sorted(ordered, key=lambda g: self._share(g, label)), []

    def ordering_tallies(self, weights):
        present = [label for label, weight in enumerate(weights) if weight]
        heaviest = sorted(present, key=lambda label: -weights[label])[:4]
        return present[1:] if len(present) == 2 else heaviest

    def _share(self, rows, label):
        weights = self.tallies(rows)
        return weights[label] / self.weight(weights)

    def _keep_best_first(self, root):
        frontier = [root]
        while len(frontier) < self.max_leaf_nodes and any(node.children for node in frontier):
            top = max(node.gain for node in frontier if node.children)
            at = next(i for i, n in enumerate(frontier) if n.children and n.gain > top - _EQUAL)
            frontier[at : at + 1] = frontier[at].children
        for node in frontier:
            _make_leaf(node)

    def _prune(self, root):
        """Remove the weakest link while it is no stronger than alpha."""

        def strength(node):
            gains = [below.gain for below in node.preorder() if below.children]
            return sum(gains) / len(gains)

        while root.children:
            weakest = min((node for node in root.preorder() if node.children), key=strength)
            if strength(weakest) > self.ccp_alpha + _EQUAL:
                return
            _make_leaf(weakest)


class RegressionReference(Reference):
    """In place of class weights, rows have their sums of w, w * y and w * y * y."""

    def tallies(self, rows):
        pairs = [(self.weights[row], Fraction(self.labels[row])) for row in rows]
        return [sum(w * y**power for w, y in pairs) for power in range(3)]

    def weight(self, sums):
        return sums[0]

    def answer(self, rows, sums):
        return sums[1] / sums[0]

    def cost(self, sums):
        return sums[2] - sums[1] ** 2 / sums[0]

    def ordering_tallies(self, sums):
        return [1]


def _make_leaf(node):
    vars(node).update(vars(Node(node.rows, node.weights, node.label)))


def _add(first, second):
    return [a + b for a, b in zip(first, second, strict=True)]


def _between(low, high):
    if math.isinf(low) or math.isinf(high):
        return low
    middle = float((Fraction(low) + Fraction(high)) / 2)
    return middle if middle < high else low
