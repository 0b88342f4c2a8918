"""A score of its own for each category of a column that has too many for the bins.

Each is a Newton step on the category's rows, shrunk by as much as the column's noise calls for.
A column that does no better than chance gets none.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.kernels.boosting.losses import evaluate
from hornbeam.kernels.boosting.state import BINS, Rows
from hornbeam.learners.boosting.binning import category_codes
from hornbeam.learners.boosting.booster import Trees
from hornbeam.learners.boosting.problem import Problem
from hornbeam.predictors.nodes import LEAF, Nodes

_LEVELS = 32  # the most leaves of an effect's tree
_DEVIATIONS = 3  # by which a column must beat chance
# One step falls short of a strong effect, so multiples of it are tried.
_MULTIPLES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)


class Effect(NamedTuple):
    column: int
    output: int
    values: Floats  # for each category, and then zero for missing values
    rows: Indices  # of each, that are learned
    weights: Floats


def add_effects(problem: Problem, rows: Rows) -> list[Effect]:
    """Fit the effects, and add them to the scores. No row's own label counts towards its score."""
    table, objective, effects = problem.table, problem.loss.objective, []
    n_rows, judge = table.n_rows, int(rows.held_out_weights.any())
    for column in np.flatnonzero(problem.category_counts >= BINS).tolist():
        size = problem.category_counts[column] + 1
        codes, weights = (
            category_codes(problem.matrix[table.origins, column], size - 1),
            rows.weights[:n_rows],
        )
        evaluate(objective, rows, table.stride)
        for output in range(objective.n_outputs):
            own = slice(output * table.stride, output * table.stride + n_rows)
            if not (steps := _shrunk_steps(codes, size, rows.gradients[own], rows.hessians[own])):
                continue
            before, losses = rows.scores[own].copy(), []
            for multiple in _MULTIPLES:
                rows.scores[own] = before + multiple * steps[1]
                losses.append(evaluate(objective, rows, table.stride)[judge])
            multiple = _MULTIPLES[np.argmin(losses)]
            rows.scores[own] = before + multiple * steps[1]
            evaluate(objective, rows, table.stride)
            if multiple:
                counts = np.bincount(codes[weights > 0], minlength=size)
                totals = np.bincount(codes, weights, size).astype(float)
                effects.append(Effect(column, output, multiple * steps[0], counts, totals))
    return effects


def _shrunk_steps(
    codes: Indices, size: int, gradients: Any, hessians: Any
) -> tuple[Floats, Floats] | None:
    """Each category's step, and each row's without itself; None if they may be only noise."""
    known = codes < size - 1
    own_gradient, own_hessian = (
        np.where(known, each, 0).astype(float) for each in (gradients, hessians)
    )
    own_gradient -= own_hessian * (own_gradient.sum() / (own_hessian.sum() or 1))
    own_square = own_gradient**2
    gradient, hessian, square = (
        np.bincount(codes, own, size) for own in (own_gradient, own_hessian, own_square)
    )
    # Over the pairs of rows that share a category: how far their gradients agree.
    agreement = (gradient**2).sum() - own_square.sum()
    by_chance = np.sqrt(2 * max((square**2).sum() - (own_square**2).sum(), 0))
    pairs = (hessian**2).sum() - (own_hessian**2).sum()
    if not (agreement > _DEVIATIONS * by_chance > 0 and pairs > 0):
        return None
    variance = agreement / pairs  # of the true effects
    noise = max(own_square.sum() - variance * (own_hessian**2).sum(), own_square.sum() / 100)
    l2 = noise / own_hessian.sum() / variance
    return -gradient / (hessian + l2), (own_gradient - gradient[codes]) / (
        hessian[codes] - own_hessian + l2
    )


def as_tree(effect: Effect, width: int) -> Trees:
    """Categories with about the same effect share a leaf. Missing and unseen ones get none."""
    seen = effect.values[effect.rows > 0]
    shares = np.linspace(0, 1, _LEVELS // 2 + 1)[1:-1]
    edges = np.sort(np.r_[np.quantile(seen, shares), seen.min() + shares * np.ptp(seen)])
    levels = edges.searchsorted(effect.values)
    levels[(effect.rows == 0) | (effect.values == 0)] = _LEVELS
    if not effect.rows[levels == _LEVELS].any():  # a leaf needs rows
        levels[np.where(levels < _LEVELS, np.abs(effect.values), np.inf).argmin()] = _LEVELS
    levels = np.unique(levels, return_inverse=True)[1]
    weights = np.bincount(levels, effect.weights).astype(float)
    values = np.zeros((len(weights), width))
    values[:-1, effect.output % width] = (
        np.bincount(levels, effect.weights * effect.values) / weights
    )[:-1]
    halves = list(_halves(0, len(weights)))
    lefts = [np.flatnonzero((half[0] <= levels) & (levels < half[1])) for half in halves if half]
    nodes = Nodes(
        column=np.array([effect.column if half else LEAF for half in halves]),
        threshold=np.array([len(left) for left in lefts], float),
        missing_left=np.zeros(len(lefts), bool),
        categories=np.concatenate([np.zeros(0, int), *lefts]),
        rows=np.bincount(levels, effect.rows).astype(int),
    )
    outputs = np.tile(np.arange(width) if width > 1 else effect.output, len(weights))
    return Trees(nodes, weights, outputs, values.ravel())


def _halves(first: int, end: int) -> Iterator[tuple[int, int] | None]:
    """A balanced tree of those leaves in preorder: a split's left leaves, or None at a leaf."""
    middle = (first + end) // 2
    yield (first, middle) if middle > first else None
    if middle > first:
        yield from _halves(first, middle)
        yield from _halves(middle, end)
