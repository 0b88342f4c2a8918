"""Fitting a calibration to held-out shares of votes."""

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.evaluation.results import Answers
from hornbeam.predictors.output import Calibration

_FLOORS = (1.0, 0.1, 0.01, 1e-3, 1e-5)
_POWERS = (0.01, 30.0)
_MOST_CELLS = 100_000
_NEWTON_STEPS = 12
# Two fitted numbers lower the summed log loss by about one by luck alone; ask for twice that.
_LEAST_GAIN = 2.0


def fit_calibration(answers: Answers) -> Calibration | None:
    """The one with the lowest log loss; None unless it is clearly lower than without any."""
    n_classes = len(answers.classes)
    if (step := len(answers.labels) // max(2000, _MOST_CELLS // n_classes)) > 1:
        answers = answers.take(slice(None, None, step))
    assert answers.probabilities is not None
    shares, size = np.ascontiguousarray(answers.probabilities.T), len(answers.labels)
    weights = np.ones(size) if answers.weights is None else answers.weights / answers.weights.mean()
    # As in Platt scaling, labels are a little in doubt, so that no mistakes do not mean certainty.
    truth = np.full(shares.shape, 1 / ((size + 2) * n_classes))
    truth[answers.labels, np.arange(size)] += 1 - 1 / (size + 2)
    loss, power, floor = min(
        (*_best_power(np.log(shares + floor), truth, weights), floor) for floor in _FLOORS
    )
    as_it_is = -(truth * np.log(np.maximum(shares, np.finfo(float).eps))).sum(axis=0) @ weights
    return Calibration(floor, float(f"{power:.3g}")) if loss < as_it_is - _LEAST_GAIN else None


def _best_power(logs: Floats, truth: Floats, weights: Floats) -> tuple[float, float]:
    """The summed loss and the power, by Newton's method. Arrays are classes by rows."""
    logs -= logs.max(axis=0)
    wanted = (truth * logs).sum(axis=0)
    power = min(2 / max(-logs.min(), 1e-9), _POWERS[1])
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(power * logs)
        whole = odds.sum(axis=0)
        loss, reached = (np.log(whole) - power * wanted) @ weights, power
        odds *= logs
        mean = odds.sum(axis=0) / whole
        curvature = ((odds * logs).sum(axis=0) / whole - mean**2) @ weights
        step = (wanted - mean) @ weights / max(curvature, 1e-12)
        power = float(np.clip(np.clip(power + step, power / 2, power * 3), *_POWERS))
        if abs(power - reached) < 0.01 * power:
            break
    return float(loss), reached
