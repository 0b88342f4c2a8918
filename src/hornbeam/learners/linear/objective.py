"""Mean cross-entropy with an L2 penalty, and its derivatives.

Parameters have a row for each class: the coefficients, then the intercept. Two classes share
one row, the log odds of the second.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import in_threads

# A block and its scores stay in the processor's cache between the products that read them.
_BLOCK_CELLS = 1 << 19
# Sums are grouped by these fixed shares of the rows, so that the thread count changes no bit.
_SHARES = 8
# Fewer blocks of two classes take no longer than starting threads; more classes count triple.
_THREADED_BLOCKS = 10
# exp is slow below this, and its result too small to matter.
_LOWEST_SCORE = -200.0


@dataclass(frozen=True, eq=False)
class Objective:
    matrix: Matrix  # C order
    labels: Indices
    weights: "Floats | None"  # all above zero
    n_classes: int
    penalty: float  # on the sum of the weighted losses: 1 / C
    fit_intercept: bool
    threads: int

    @property
    def shape(self) -> tuple[int, int]:
        return 1 if self.n_classes == 2 else self.n_classes, self.matrix.shape[1] + 1

    @cached_property
    def total_weight(self) -> float:
        return float(len(self.labels) if self.weights is None else self.weights.sum())

    @cached_property
    def class_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def centre(self) -> Floats:
        """A typical value of each column, which no outlier moves; zero without an intercept."""
        centre: Floats = self._quantiles[len(self._quantiles) // 2] * self.fit_intercept
        return centre

    def is_far_from_zero(self) -> bool:
        """Whether a column, such as a time stamp, would lose its differences to rounding."""
        value_range = self._quantiles[-1] - self._quantiles[0]
        return bool((np.abs(self.centre) > 100 * value_range + 10).any())

    @cached_property
    def _quantiles(self) -> Floats:
        return np.sort(self.matrix[:: len(self.matrix) // 64 + 1], axis=0)

    def means(self) -> Floats:
        weights = np.ones(len(self.labels)) if self.weights is None else self.weights
        return self.summed(lambda rows: weights[rows] @ self.matrix[rows]) / self.total_weight

    def largest_move(self, step: Floats) -> float:
        """The most that a step changes any row's score."""
        return float(np.abs(self.scores(step, slice(None))).max())

    def evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        sums = self.summed(lambda rows: self._loss_and_gradient(parameters, rows))
        loss, gradient = sums[-1], sums[:-1].reshape(self.shape)
        coefficients = parameters[:, :-1]
        loss += self.penalty / 2 * np.vdot(coefficients, coefficients)
        gradient[:, :-1] += self.penalty * coefficients
        gradient[:, -1] *= self.fit_intercept
        return float(loss / self.total_weight), gradient / self.total_weight

    def scores(self, parameters: Floats, rows: slice) -> Floats:
        """The parameters' rows by the matrix's."""
        scores: Floats = np.dot(parameters[:, :-1], self.matrix[rows].T)
        scores += parameters[:, -1:]
        return scores

    def probabilities(self, parameters: Floats, rows: slice) -> Floats:
        """Classes by rows."""
        scores = self.scores(parameters, rows)
        if self.n_classes == 2:
            scores = np.concatenate([np.zeros_like(scores), scores])
        scores -= scores.max(axis=0)
        shares: Floats = np.exp(scores.clip(_LOWEST_SCORE, 0, out=scores), out=scores)
        shares /= shares.sum(axis=0)
        return shares

    def blocks(self, cells_a_row: int = 0) -> list[slice]:
        size = max(256, _BLOCK_CELLS // (cells_a_row or self.shape[1] + 2 * self.shape[0] + 2))
        return [slice(start, start + size) for start in range(0, len(self.labels), size)]

    def summed(self, work: Callable[[slice], Floats], cells_a_row: int = 0) -> Floats:
        """The sum of `work` over blocks of the rows."""
        blocks = self.blocks(cells_a_row)

        def total(some: list[slice]) -> Floats:
            with np.errstate(all="ignore"):
                return reduce(np.add, map(work, some))

        if len(blocks) * min(self.shape[0], 3) < _THREADED_BLOCKS:
            return total(blocks)
        shares = [blocks[first::_SHARES] for first in range(min(_SHARES, len(blocks)))]
        return reduce(np.add, in_threads(total, shares, self.threads))

    def _loss_and_gradient(self, parameters: Floats, rows: slice) -> Floats:
        scores = self.scores(parameters, rows)
        if self.n_classes == 2:
            losses, errors = _two_class_errors(scores, self._signs[rows])
        else:
            losses, errors = _softmax_errors(scores, self.labels[rows])
        if self.weights is not None:
            losses *= self.weights[rows]
            errors *= self.weights[rows]
        sums = np.empty(parameters.size + 1)
        gradient = sums[:-1].reshape(self.shape)
        gradient[:, :-1], gradient[:, -1] = np.dot(errors, self.matrix[rows]), errors.sum(axis=1)
        sums[-1] = losses.sum()
        return sums

    @cached_property
    def _signs(self) -> Floats:
        return 1.0 - 2.0 * self.labels


def _two_class_errors(scores: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Each row's loss, and its probability minus its label."""
    scores *= signs  # now the log odds against the row's own class
    odds = scores.clip(_LOWEST_SCORE, -_LOWEST_SCORE)
    np.exp(odds, out=odds)
    whole = odds + 1
    odds /= whole
    odds *= signs
    return np.maximum(np.log(whole, out=whole), scores, out=whole), odds


def _softmax_errors(scores: Floats, labels: Indices) -> tuple[Floats, Floats]:
    own = labels.astype(np.intp) * len(labels) + np.arange(len(labels))
    flat = scores.reshape(-1)
    scores -= scores.max(axis=0)
    own_scores = flat[own]
    np.exp(scores.clip(_LOWEST_SCORE, 0, out=scores), out=scores)
    whole = scores.sum(axis=0)
    scores *= 1 / whole
    flat[own] -= 1
    return np.log(whole) - own_scores, scores
