"""Each table column's exact Shapley contribution to a predictor's output.

The features made from one column (its dummies, the parts of a date) count as one: a single
"player", in the terms of Shapley values.
"""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, Forest, NumberForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.nodes import LEAF, LeafValues
from hornbeam.predictors.structure import Ensemble

Scale: TypeAlias = Literal["probability", "vote share", "log-odds", "score", "value", "log"]

# One kernel call's work: short enough for Ctrl-C, and small enough to stay in cache.
_BLOCK_ROWS = 128
_BLOCK_LEAVES = 4096
_BLOCK_CELLS = 1 << 20


class LinearExplainer:
    """An absent column takes its mean over the training rows."""

    def __init__(self, linear: Linear, players: Indices, n_players: int) -> None:
        self._players, self._n_players = players, n_players
        self._means, self._coefficients = linear.means, linear.coefficients
        self.baselines: Floats = linear.intercepts + linear.coefficients @ linear.means
        self.scale: Scale = "score"
        if linear.n_classes == 2:
            self.scale = "log-odds"
            self._coefficients = self._coefficients - self._coefficients[::-1]
            self.baselines = self.baselines - self.baselines[::-1]

    def contributions(self, matrix: Matrix, labels: range, n_jobs: int | None = None) -> Floats:
        """Classes by columns by rows."""
        totals = np.zeros((len(labels), self._n_players, len(matrix)))
        coefficients = self._coefficients[labels.start : labels.stop]
        with np.errstate(over="ignore", invalid="ignore"):
            for feature, distances in enumerate((matrix - self._means).T):
                totals[:, self._players[feature]] += coefficients[:, feature, None] * distances
        return totals


class TreeExplainer:
    """At a split on an absent column, a row goes both ways, as the training weight did."""

    def __init__(
        self,
        forest: Ensemble,
        values: LeafValues,
        leaf_weights: Floats,
        base: Floats,
        scale: Scale,
        players: Indices,
        n_players: int,
    ) -> None:
        """It explains `base` plus the sum of a row's `values`."""
        from hornbeam.kernels.predicting.shapley import Leaves, Splits, link

        nodes = forest.nodes
        is_leaf = nodes.column == LEAF
        (leaves,) = is_leaf.nonzero()
        counts, label, value = values
        node, weight = np.repeat(leaves, counts), np.zeros(len(is_leaf))
        weight[leaves] = leaf_weights

        player = np.where(is_leaf, LEAF, players.astype(np.int32)[nodes.column])
        right = np.zeros(len(is_leaf), np.int32)
        distinct, deepest = link(player, right, weight, n_players)
        self._packed_trees = forest.walker.trees
        roots = self._packed_trees.roots.astype(np.int64)
        tree = roots.searchsorted(node, "right") - 1
        # n points integrate degree 2n - 1, and d players make a polynomial of degree d - 1.
        points = (np.maximum.reduceat(distinct, roots) + 1) // 2
        rules = _quadrature_rules(points)
        self._splits = Splits(player, right, weight, deepest, rules.shape[1], rules)
        reach = weight[node] / weight[roots[tree]]
        self.baselines: Floats = base + np.bincount(label, value * reach, forest.n_outputs)
        self.scale = scale

        order = np.argsort(label, kind="stable")
        root, points = roots.astype(np.int32)[tree], points.astype(np.int32)[tree]
        fields = label.astype(np.int32), node.astype(np.int32), value, root, points
        self._leaves = Leaves._make(field[order] for field in fields)
        self._starts = self._leaves.label.searchsorted(range(forest.n_outputs + 1)).tolist()
        self._n_players = n_players

    def contributions(self, matrix: Matrix, labels: range, n_jobs: int | None = None) -> Floats:
        """Classes by columns by rows."""
        from hornbeam.kernels.predicting.shapley import Leaves, Path, add_contributions

        per_row = (self._splits.deepest + 1) * self._splits.width + matrix.shape[1]
        step = min(_BLOCK_ROWS, max(1, _BLOCK_CELLS // per_row))
        first, last = self._starts[labels.start], self._starts[labels.stop]
        parts = [
            Leaves._make(each[at : min(at + _BLOCK_LEAVES, last)] for each in self._leaves)
            for at in range(first, last, _BLOCK_LEAVES)
        ]
        jobs = [
            (slice(at, at + step), part) for at in range(0, len(matrix), step) for part in parts
        ]

        def work(job: tuple[slice, Leaves]) -> Floats:
            rows, leaves = job
            cells = np.array(matrix[rows].T, np.float64, order="C")
            n_classes = leaves.label[-1] - leaves.label[0] + 1
            totals = np.zeros((n_classes, self._n_players, cells.shape[1]))
            path = Path.fresh(self._splits, self._n_players, cells.shape[1])
            add_contributions(self._packed_trees, self._splits, leaves, path, cells, totals)
            return totals

        # The parts are added in one order, so any number of threads gives the same bits.
        totals = np.zeros((len(labels), self._n_players, len(matrix)))
        results = in_threads(work, jobs, count_threads(n_jobs))
        for (rows, leaves), result in zip(jobs, results, strict=True):
            place = leaves.label[0] - labels.start
            totals[place : place + len(result), :, rows] += result
        return totals


def _explain_forest(forest: Forest, players: Indices, n_players: int) -> TreeExplainer:
    values, weights = forest.leaf_values(), forest.leaf_weights
    # Measured from their mean, large numbers keep the digits in which they differ.
    centre = 0.0 if forest.are_votes else np.average(values.values, weights=weights / weights.max())
    values = values._replace(values=(values.values - centre) / len(forest))
    base = np.full(forest.n_outputs, centre)
    return TreeExplainer(forest, values, weights, base, "probability", players, n_players)


def _explain_boosted(boosted: Boosted, players: Indices, n_players: int) -> TreeExplainer:
    values, base, weights = boosted.values, boosted.base, boosted.leaf_weights
    if boosted.n_outputs != 2:
        return TreeExplainer(boosted, values, weights, base, "score", players, n_players)
    # What raises one class's log odds lowers the other's by as much.
    values = LeafValues(
        2 * values.counts,
        np.column_stack([values.outputs, 1 - values.outputs]).ravel(),
        np.column_stack([values.values, -values.values]).ravel(),
    )
    return TreeExplainer(
        boosted, values, weights, base - base[::-1], "log-odds", players, n_players
    )


Explainer: TypeAlias = LinearExplainer | TreeExplainer
_KINDS: dict[type, Callable[..., Explainer]] = {
    Linear: LinearExplainer,
    ClassForest: _explain_forest,
    NumberForest: _explain_forest,
    Boosted: _explain_boosted,
}

_EXPLAINERS: WeakKeyDictionary[Model, Explainer] = WeakKeyDictionary()
_PREPARING = Lock()


def explainer_of(model: Model) -> Explainer:
    """Prepared once for each model, also when a server's threads ask at the same time."""
    if model not in _EXPLAINERS:
        with _PREPARING:
            _EXPLAINERS[model] = _EXPLAINERS.get(model) or _prepare(model)
    return _EXPLAINERS[model]


def _prepare(model: Model) -> Explainer:
    places = {name: place for place, name in enumerate(model.schema.names)}
    players = np.array([places[feature.source] for feature in model.features], np.int64)
    explainer = _KINDS[type(model.predictor)](model.predictor, players, len(places))
    if not model.classes:
        explainer.scale = "log" if model.output.link == "exp" else "value"
    elif model.output.calibration:
        explainer.scale = "vote share"
    return explainer


def _quadrature_rules(sizes: Indices) -> Floats:
    rules = np.zeros((sizes.max() + 1, sizes.max(), 3))
    for size in set(sizes.tolist()) - {0}:
        rules[size, :size] = _gauss_legendre(size)
    return rules


@cache
def _gauss_legendre(size: int) -> Floats:
    """The rule for integrating from 0 to 1, as `Splits.rules` holds it."""
    points, weights = np.polynomial.legendre.leggauss(size)
    return np.column_stack([(points + 1) / 2, weights / 2, weights / (1 - points)])
