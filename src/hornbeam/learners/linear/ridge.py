"""Least squares with an L2 penalty, which cross-validation chooses unless it is given."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.folds import TooFewRows
from hornbeam.core.schema import Floats, Matrix
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.blas import one_blas_thread
from hornbeam.learners.settings import RidgeSettings
from hornbeam.predictors.linear import Linear, require_finite, require_numbers

_PENALTIES = np.array([size * 10.0**power for power in range(6, -4, -1) for size in (3, 1)])
_ROWS_TO_CHOOSE = 20_000
_LARGEST = 1e100


class _Centred(NamedTuple):
    """Rows less their means, times the roots of their weights."""

    matrix: Matrix
    values: Floats
    means: Floats
    mean: float


def fit_ridge(settings: RidgeSettings, data: TrainingData) -> Linear:
    require_numbers(data.features, "Linear regression")
    require_finite(data.matrix, data.features)
    sizes = np.maximum(data.matrix.max(axis=0), -data.matrix.min(axis=0))
    if sizes.max() > _LARGEST:
        name = data.features[sizes.argmax()].source
        raise InputError(f"Column {name!r} reaches {sizes.max():.3g}. Add a Standardizer step.")
    has_intercept, penalty = bool(settings["fit_intercept"]), settings["alpha"]
    with one_blas_thread():
        if penalty is None:
            penalty = _best_penalty(data.take(data.sample(_ROWS_TO_CHOOSE)), has_intercept)
        rows = _centred(data, has_intercept)
        slopes = _solve(rows, penalty)
    means = np.average(data.matrix, axis=0, weights=data.weights)
    intercept = np.array([rows.mean - rows.means @ slopes])
    return Linear(slopes[None], intercept, means, np.empty(0), float(penalty))


def _centred(data: TrainingData, has_intercept: bool) -> _Centred:
    means = np.average(data.matrix, axis=0, weights=data.weights) * has_intercept
    mean = float(np.average(data.labels, weights=data.weights)) * has_intercept
    matrix, values = data.matrix - means, data.labels - mean
    if data.weights is not None:
        matrix *= np.sqrt(data.weights)[:, None]
        values *= np.sqrt(data.weights)
    return _Centred(matrix, values, means, mean)


def _best_penalty(data: TrainingData, has_intercept: bool) -> float:
    """The strongest among equals."""
    try:
        folds = data.folds()
    except TooFewRows:
        return 1.0
    errors = np.zeros(len(_PENALTIES))
    for fold in folds:
        rows, test = _centred(data.take(fold.train), has_intercept), data.take(fold.test)
        predicted = (test.matrix - rows.means) @ _slopes(rows.matrix, rows.values, _PENALTIES)
        squares = (predicted - (test.labels - rows.mean)[:, None]) ** 2
        errors += np.average(squares, axis=0, weights=test.weights)
    return float(_PENALTIES[errors.argmin()])


def _solve(rows: _Centred, penalty: float) -> Floats:
    if len(rows.matrix) < rows.matrix.shape[1]:
        return _slopes(rows.matrix, rows.values, np.array([penalty]))[:, 0]
    gram = rows.matrix.T @ rows.matrix + penalty * np.eye(rows.matrix.shape[1])
    # With a diagonal of ones, a column of small numbers is not lost beside one of large ones.
    scales = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    moments = rows.matrix.T @ rows.values / scales
    slopes: Floats = _solutions(gram / scales / scales[:, None], moments, np.zeros(1))[:, 0]
    return slopes / scales


def _slopes(matrix: Matrix, values: Floats, penalties: Floats) -> Floats:
    """Columns by penalties, by way of the smaller of the two Gram matrices."""
    if len(matrix) < matrix.shape[1]:
        return matrix.T @ _solutions(matrix @ matrix.T, values, penalties)
    return _solutions(matrix.T @ matrix, matrix.T @ values, penalties)


def _solutions(gram: Matrix, right: Floats, penalties: Floats) -> Floats:
    """Of (gram + penalty) x = right, the shortest where there are many."""
    sizes, axes = np.linalg.eigh(gram)
    kept = sizes > sizes[-1] * len(sizes) * np.finfo(float).eps
    sizes, axes = sizes[kept], axes[:, kept]
    solutions: Floats = axes @ ((axes.T @ right)[:, None] / (sizes[:, None] + penalties))
    return solutions
