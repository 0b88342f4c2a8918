"""Estimates of the objective's second derivatives, which turn a gradient into a step.

They are taken about a centre, since a column far from zero is nearly a copy of the intercept.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hornbeam.core.schema import Floats
from hornbeam.learners.linear.objective import Objective

# With more parameters than this, only the Hessian's diagonal is worth its time and memory.
_FULL_PARAMETERS = 2048
# Lifts the diagonal just enough that collinear columns still factorise.
_RIDGE = 1e-11
_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class Curvature:
    centre: Floats  # for each column, or for each coefficient
    factor: Floats  # the Hessian's Cholesky factor, or its diagonal flattened

    def solve(self, gradient: Floats) -> Floats:
        centred = gradient.copy()
        centred[:, :-1] -= gradient[:, -1:] * self.centre
        flat = centred.reshape(-1)
        flat = lapack.dpotrs(self.factor, flat)[0] if self.factor.ndim == 2 else flat / self.factor
        step = flat.reshape(gradient.shape)
        step[:, -1] -= (step[:, :-1] * self.centre).sum(axis=1)
        if len(step) > 1:
            step -= step.mean(axis=0)  # what all classes share changes no probability
        return step


def measure(sample: Objective, parameters: Floats) -> Curvature:
    method = _full if parameters.size <= _FULL_PARAMETERS else _diagonal
    return method(sample, parameters, sample.centre)


def cost(objective: Objective, stride: int) -> float:
    """Roughly how many evaluations of the objective take as long as measuring on a sample."""
    classes, width = objective.shape
    size, rows = classes * width, len(objective.labels)
    if size > _FULL_PARAMETERS:
        return 5
    evaluation = 60_000 + rows * (size / 10 + width / 4 + 3 * classes)
    hessian = 60_000 + rows / stride * (size**2 / 90 + 2 * size + 10) + size**3 / 100
    return hessian / evaluation


def _full(sample: Objective, parameters: Floats, centre: Floats) -> Curvature:
    classes, width = sample.shape
    size = classes * width

    def of_block(rows: slice) -> Floats:
        shares, variance, columns = _terms(sample, parameters, centre, rows)
        if classes == 1:
            columns *= np.sqrt(variance)
            product: Floats = columns @ columns.T
            return product
        own = (variance[:, None] * columns).reshape(size, -1) @ columns.T
        if sample.weights is not None:
            shares *= np.sqrt(sample.weights[rows])
        crossed = (shares[:, None] * columns).reshape(size, -1)
        product = -(crossed @ crossed.T)
        blocks = product.reshape(classes, width, classes, width)
        each = np.arange(classes)
        blocks[each, :, each] = own.reshape(classes, width, width)
        return product

    hessian = sample.summed(of_block, cells_a_row=size + width) / sample.total_weight
    diagonal = hessian.diagonal().reshape(classes, width).copy()
    diagonal[:, :-1] += _penalty(sample, diagonal[:, -1:])
    np.fill_diagonal(hessian, diagonal)
    if classes > 1:
        # Moving all classes together changes nothing, so add curvature to keep it invertible.
        each = np.arange(width)
        blocks = hessian.reshape(classes, width, classes, width)
        blocks[:, each, :, each] += diagonal.min(axis=0)[:, None, None] / classes
    diagonal = hessian.diagonal().copy()
    for ridge in _RIDGE * 100.0 ** np.arange(7):
        np.fill_diagonal(hessian, diagonal * (1 + ridge) + _TINY)
        factor, failed = lapack.dpotrf(hessian.T)
        if not failed:
            return Curvature(centre, factor)
    return Curvature(centre, diagonal + _TINY)


def _diagonal(sample: Objective, parameters: Floats, centre: Floats) -> Curvature:
    def of_block(rows: slice) -> Floats:
        _, variance, columns = _terms(sample, parameters, centre, rows)
        return np.stack([variance @ columns.T, variance @ np.square(columns).T])

    first, second = sample.summed(of_block) / sample.total_weight
    # About each class's own weighted mean, its intercept is independent of its coefficients.
    shift = first[:, :-1] / (first[:, -1:] + _TINY) * sample.fit_intercept
    variance = second[:, :-1] - shift * first[:, :-1]
    second[:, :-1] = np.maximum(variance, _RIDGE * second[:, :-1]) + _penalty(
        sample, second[:, -1:]
    )
    return Curvature(centre + shift, second.reshape(-1) + _TINY)


def _penalty(sample: Objective, of_intercepts: Floats) -> Floats:
    """Its curvature, with a floor: a constant column has none, yet rounding gives it a gradient."""
    return sample.penalty / sample.total_weight + _RIDGE * of_intercepts * sample.centre**2


def _terms(
    sample: Objective, parameters: Floats, centre: Floats, rows: slice
) -> tuple[Floats, Floats, Floats]:
    """Rows along the last axis: probabilities p, weight * p * (1 - p), and centred columns."""
    shares = sample.probabilities(parameters, rows)
    variance = shares[:1] * shares[1:] if sample.n_classes == 2 else shares * (1 - shares)
    if sample.weights is not None:
        variance *= sample.weights[rows]
    columns = np.empty((sample.shape[1], shares.shape[1]))
    np.subtract(sample.matrix[rows].T, centre[:, None], out=columns[:-1])
    columns[-1] = sample.fit_intercept
    return shares, variance, columns
