"""Each loss's value, gradient and hessian."""

from typing import NamedTuple

from hornbeam.kernels.boosting.state import Rows
from hornbeam.kernels.runtime.functions import exp, log
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import (
    LANES,
    WIDE,
    Lanes,
    absolute,
    broadcast,
    floats,
    load,
    maximum,
    short_floats,
    store,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import as_pointers

LOGISTIC, SOFTMAX, SQUARED, QUANTILE, POISSON = range(5)


class Objective(NamedTuple):
    """A loss as plain numbers, so that one compiled kernel serves them all."""

    kind: int
    n_outputs: int
    largest_step: float  # of a leaf, after the learning rate
    quantile: float = 0.5


@kernel
def evaluate(objective: Objective, rows: Rows, stride: int) -> tuple[float, float]:
    return differentiate(objective, as_pointers(rows), stride)


@inline
def differentiate(objective: Objective, rows: Rows, stride: int) -> tuple[float, float]:
    """Fill in the gradients and hessians. Gives the training and held-out losses, as sums."""
    learned, held_out = broadcast(0.0), broadcast(0.0)
    for start in range(0, stride, WIDE):
        some_learned = some_held_out = short_floats(0.0)
        for at in range(start, start + WIDE, LANES):
            weight = load(rows.weights, at)
            if objective.kind == SOFTMAX:
                loss = _softmax(rows, objective.n_outputs, stride, at)
            else:
                loss, gradient, hessian = _one_output(
                    objective, load(rows.scores, at), load(rows.targets, at)
                )
                store(rows.gradients, at, gradient * weight)
                store(rows.hessians, at, hessian * weight)
            some_learned += loss * weight
            some_held_out += loss * load(rows.held_out_weights, at)
        learned += floats(some_learned)
        held_out += floats(some_held_out)
    return total(learned), total(held_out)


@inline
def _one_output(objective: Objective, score: Lanes, target: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    if objective.kind == LOGISTIC:
        sign = 1.0 - target * 2.0
        against = score * sign  # the log odds of the wrong class
        odds = exp(0.0 - absolute(against))
        likelier = 1.0 / (odds + 1.0)
        wrong = where(against > 0, likelier, odds * likelier)
        return maximum(against, 0.0) + log(odds + 1.0), wrong * sign, odds * likelier * likelier
    if objective.kind == POISSON:
        mean = exp(score)
        deviance = mean - target + target * (log(maximum(target, 1e-30)) - score)
        return deviance, mean - target, mean
    error = score - target
    if objective.kind == SQUARED:
        return error * error * 0.5, error, short_floats(1.0)
    slope = where(error > 0, short_floats(1 - objective.quantile), -objective.quantile)
    return error * slope, where(error == 0, 0.0, slope), short_floats(1.0)


@inline
def _softmax(rows: Rows, n_classes: int, stride: int, at: int) -> Lanes:
    top = load(rows.scores, at)
    for label in range(1, n_classes):
        top = maximum(top, load(rows.scores, label * stride + at))
    target, weight = load(rows.targets, at), load(rows.weights, at)
    summed = own = short_floats(0.0)
    for label in range(n_classes):
        score = load(rows.scores, label * stride + at) - top
        odds = exp(score)
        store(rows.gradients, label * stride + at, odds)
        summed += odds
        own = where(target == label, score, own)
    inverse = 1.0 / summed
    for label in range(n_classes):
        share = load(rows.gradients, label * stride + at) * inverse
        store(
            rows.gradients, label * stride + at, where(target == label, share - 1.0, share) * weight
        )
        store(rows.hessians, label * stride + at, maximum(share * (1.0 - share), 0.0) * weight)
    return log(summed) - own
