"""Gradient boosting in plain Python, on exact values and with no bins, to check the kernels by."""

import math
from dataclasses import dataclass

import numpy as np

LEAST_L2 = 1e-3
CATEGORY_SMOOTHING, CATEGORY_PENALTY = 12, 0.7


@dataclass
class Leaf:
    rows: np.ndarray
    depth: int = 0
    low: float = -math.inf
    high: float = math.inf


@dataclass
class PlainBooster:
    n_estimators: int
    learning_rate: float
    max_leaf_nodes: int
    max_depth: int
    min_samples_leaf: int
    l2_regularization: float
    monotonic_cst: list
    categorical: list
    loss: str = "log_loss"
    quantile: float = 0.5

    def scores(self, matrix, targets, weights):
        """The training rows' scores after all rounds: rows by outputs."""
        self.matrix, self.unit = matrix, weights.mean()
        if self.loss == "log_loss":
            targets = np.eye(targets.max() + 1)[targets]
            base = np.log(np.average(targets, axis=0, weights=weights))
        elif self.loss == "quantile":
            targets, base = targets[:, None], self._quantile(targets, weights)
        else:
            targets, base = targets[:, None], np.average(targets, weights=weights)
        if self.loss == "poisson":
            self.unit, base = self.unit * targets.mean(), math.log(base)
        self.l2 = self.l2_regularization + LEAST_L2 * self.unit
        scores = np.zeros(targets.shape) + base
        largest = 2 if self.loss in ("log_loss", "poisson") else math.inf
        for _ in range(self.n_estimators):
            gradients, hessians = (
                each * weights[:, None] for each in self._derivatives(scores, targets)
            )
            for output in range(targets.shape[1] == 2, targets.shape[1]):
                self.gradients, self.hessians = gradients[:, output], hessians[:, output]
                for leaf in self._grow():
                    step = self._step(leaf, leaf.rows)
                    if self.loss == "quantile":
                        step = self._quantile((targets - scores)[leaf.rows, 0], weights[leaf.rows])
                    scores[leaf.rows, output] += np.clip(
                        step * self.learning_rate, -largest, largest
                    )
        return scores

    def _quantile(self, values, weights):
        order = np.argsort(values)
        return values[order][np.cumsum(weights[order]) >= self.quantile * weights.sum()][0]

    def _derivatives(self, scores, targets):
        if self.loss == "log_loss":
            shares = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
            return shares - targets, shares * (1 - shares)
        if self.loss == "poisson":
            return np.exp(scores) - targets, np.exp(scores)
        if self.loss == "quantile":
            slopes = np.where(scores > targets, 1 - self.quantile, -self.quantile)
            return slopes * (scores != targets), np.ones(scores.shape)
        return scores - targets, np.ones(scores.shape)

    def _grow(self):
        leaves = [Leaf(np.arange(len(self.matrix)))]
        splits = [self._best_split(leaves[0])]
        while len(leaves) < self.max_leaf_nodes and any(splits):
            at = max(range(len(leaves)), key=lambda at: splits[at][0] if splits[at] else 0)
            children = splits[at][1]
            leaves[at : at + 1], splits[at : at + 1] = children, map(self._best_split, children)
        return leaves

    def _step(self, leaf, rows):
        step = -self.gradients[rows].sum() / (self.hessians[rows].sum() + self.l2)
        return min(max(step, leaf.low), leaf.high)

    def _score(self, leaf, rows):
        step, hessian = self._step(leaf, rows), self.hessians[rows].sum() + self.l2
        return -step * (2 * self.gradients[rows].sum() + hessian * step)

    def _best_split(self, leaf):
        best, own = None, self._score(leaf, leaf.rows)
        for column, direction in enumerate(
            self.monotonic_cst if leaf.depth < self.max_depth else []
        ):
            for goes_left, penalty in self._cuts(leaf.rows, column):
                sides = leaf.rows[goes_left], leaf.rows[~goes_left]
                if min(map(len, sides)) < self.min_samples_leaf:
                    continue
                steps = [self._step(leaf, rows) for rows in sides]
                gain = sum(self._score(leaf, rows) for rows in sides) - own - penalty
                if (steps[1] - steps[0]) * direction >= 0 and gain > (best[0] if best else 1e-9):
                    children = [Leaf(rows, leaf.depth + 1, leaf.low, leaf.high) for rows in sides]
                    if direction:
                        lower, higher = children[::direction]
                        lower.high = higher.low = sum(steps) / 2
                    best = gain, children
        return best

    def _cuts(self, rows, column):
        values = self.matrix[rows, column]
        if not self.categorical[column]:
            for value in np.unique(values[~np.isnan(values)]):
                yield values <= value, 0
                yield ~(values > value), 0
            return
        smoothing = CATEGORY_SMOOTHING * self.unit * (0.25 if self.loss == "log_loss" else 1)
        codes = np.nan_to_num(values, nan=-1)

        def ratio(code):
            own = rows[codes == code]
            return self.gradients[own].sum() / (self.hessians[own].sum() + self.l2 + smoothing)

        order = sorted(set(codes), key=ratio)
        by_chance = (self.gradients**2).sum() / self.hessians.sum()
        for end in range(1, len(order)):
            yield np.isin(codes, order[:end]), CATEGORY_PENALTY * (len(order) - 2) * by_chance
