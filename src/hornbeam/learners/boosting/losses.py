"""What boosting minimises. The kernels hold each loss's arithmetic for a row.

They work in float32, so a loss first centres and scales a numeric target.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.errors import InputError, option
from hornbeam.core.schema import Floats
from hornbeam.kernels.boosting.losses import (
    LOGISTIC,
    POISSON,
    QUANTILE,
    SOFTMAX,
    SQUARED,
    Objective,
)

# Where a class or a count is very rare, Newton's step overshoots by far.
_LARGEST_LOG_STEP = 2.0
_LARGEST_STEP = 1e10  # keeps scores finite, even at a learning rate that makes them diverge


class Loss:
    """The predictor's scores are `offset` plus `scale` times the kernels' scores."""

    objective: Objective
    targets: NDArray[Any]  # as the kernels take them
    n_outputs = 1  # of the predictor
    offset, scale = 0.0, 1.0
    unit = 1.0  # what the kernels' loss of 1 stands for
    hessian_unit = 1.0  # the same for a hessian
    usual_hessian = 1.0  # of a row, in the kernels
    negligible = 0.0  # a fall in the kernels' loss that is not worth more rounds

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        """The kernels' best constant scores for some of the targets."""
        raise NotImplementedError


class LogLoss(Loss):
    """Of two classes, only the second is scored."""

    usual_hessian, negligible = 0.25, 1e-4

    def __init__(self, labels: NDArray[Any], n_classes: int) -> None:
        self.targets, self.n_outputs = labels, n_classes
        kind, n_scores = (LOGISTIC, 1) if n_classes == 2 else (SOFTMAX, n_classes)
        self.objective = Objective(kind, n_scores, _LARGEST_LOG_STEP)

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        """A class with no row counts as a tenth of one."""
        totals = np.bincount(targets.astype(np.intp), weights, self.n_outputs)
        totals = np.where(totals > 0, totals, weights.min() / 10)
        scores: Floats = np.log(totals / totals.sum())
        return scores[1:] - scores[0] if self.n_outputs == 2 else scores


class _ErrorLoss(Loss):
    """A loss of the difference between the answer and the target."""

    def __init__(self, values: Floats) -> None:
        self.offset = float(np.quantile(values, 0.5, method="lower"))
        self.scale = float(np.abs(values - self.offset).mean()) or 1.0
        self.targets = (values - self.offset) / self.scale


class SquaredError(_ErrorLoss):
    objective = Objective(SQUARED, 1, _LARGEST_STEP)

    def __init__(self, values: Floats) -> None:
        super().__init__(values)
        self.unit = 2 * self.scale * self.scale

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        return np.array([np.average(targets, weights=weights)])


class QuantileLoss(_ErrorLoss):
    """Gradients choose a tree's splits, and each leaf steps to its residuals' quantile."""

    def __init__(self, values: Floats, quantile: float) -> None:
        super().__init__(values)
        self.objective, self.unit = Objective(QUANTILE, 1, _LARGEST_STEP, quantile), self.scale

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        share = [self.objective.quantile]
        return np.quantile(targets, share, weights=weights, method="inverted_cdf").astype(float)


class AbsoluteError(QuantileLoss):
    def __init__(self, values: Floats) -> None:
        super().__init__(values, 0.5)
        self.unit *= 2


class PoissonLoss(Loss):
    """Scores are logarithms, and the loss is the deviance."""

    objective = Objective(POISSON, 1, _LARGEST_LOG_STEP)

    def __init__(self, values: Floats) -> None:
        if values.min() < 0 or not values.any():
            raise InputError(
                f"{option('loss', 'poisson')} needs a target that is never negative "
                f"and not always zero, but it runs from {values.min():g} to {values.max():g}."
            )
        mean = float(values.mean())
        self.targets, self.offset = values / mean, math.log(mean)
        self.unit, self.hessian_unit = 2 * mean, mean

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        return np.log([max(np.average(targets, weights=weights), 0.1 / len(targets))])


def loss_for(settings: Mapping[str, Any], labels: NDArray[Any], n_classes: int) -> Loss:
    match settings.get("loss"):
        case "squared_error":
            return SquaredError(labels)
        case "absolute_error":
            return AbsoluteError(labels)
        case "quantile":
            return QuantileLoss(labels, float(settings["quantile"]))
        case "poisson":
            return PoissonLoss(labels)
    return LogLoss(labels.astype(np.int16), n_classes)
