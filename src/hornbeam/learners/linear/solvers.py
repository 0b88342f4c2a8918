"""Minimising the objective."""

from collections import deque
from typing import NamedTuple

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats
from hornbeam.learners.linear import curvature
from hornbeam.learners.linear.curvature import Curvature
from hornbeam.learners.linear.objective import Objective
from hornbeam.learners.linear.sampling import Sampler

# Each sample that a large fit starts from has this many times fewer rows than the next.
_THINNING = 7
_MEMORY = 24
_NEAR = 30
# Two losses that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-13
# How many steps may pass without a measurable gain while scores are still moving.
_PATIENCE = 40


class Solution(NamedTuple):
    parameters: Floats
    losses: list[float]  # the loss that each step started from
    converged: bool


def descend(objective: Objective, rate: float, steps: int, progress: Progress) -> Solution:
    """Plain gradient descent from zero."""
    # The one row of two classes is the difference of two softmax rows, which both move.
    rate *= 2 if objective.n_classes == 2 else 1
    parameters, losses = np.zeros(objective.shape), []
    for step in range(steps):
        loss, gradient = objective.evaluate(parameters)
        parameters -= rate * gradient
        losses.append(loss)
        progress(step / steps)
    return Solution(parameters, losses, True)


def minimise(objective: Objective, tolerance: float, steps: int, progress: Progress) -> Solution:
    """Newton's method where that is cheap, and L-BFGS on top of a sampled Hessian where not.

    Gradients always come from every row, so sampling changes the path and not where it ends.
    """
    # The Newton decrement of the summed loss bounds the square of any probability's error.
    goal = tolerance**2 / max(len(objective.labels), 10_000)
    return _minimise(objective, goal, steps, _PATIENCE, progress)


def _minimise(
    objective: Objective, goal: float, steps: int, patience: int, progress: Progress
) -> Solution:
    sampler = Sampler(objective)
    parameters, sample, stride = _start(objective, sampler)
    loss, gradient = objective.evaluate(parameters)
    estimate = curvature.measure(sample, parameters)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    losses, age, first, previous, done = [loss], 0, 0.0, np.inf, 0.0
    while True:
        direction = _direction(gradient, estimate, history)
        decrement = float(np.vdot(gradient, direction))
        if not np.isfinite(decrement):
            raise FloatingPointError
        # Near the goal, a step at the pace of the last needs no pass over the rows to check it.
        will_arrive = age and decrement <= _NEAR * goal and decrement**2 <= previous * goal / _NEAR
        if decrement <= goal or will_arrive:
            # One far outlier can hide a column's gain until its own score has moved away.
            if sample.largest_move(direction) < 0.1:
                return Solution(parameters - direction, losses, True)
            if (patience := patience - 1) < 0:
                return Solution(parameters, losses, True)
        elif age:
            finer = max(1, stride // 3)
            price = curvature.cost(objective, finer)
            # Recompute the Hessian once the steps since the last have cost as much as that would,
            # unless the goal is too near for it to pay off.
            to_go = np.log(goal / decrement) / np.log(min(decrement / previous, 0.9))
            if age >= price and to_go > price + 2:
                sample, stride, age = sampler.thinned(finer), finer, 0
                estimate = curvature.measure(sample, parameters)
                history.clear()
                continue
        found = len(losses) < steps and _search(objective, parameters, loss, direction, decrement)
        if not found:
            return Solution(parameters, losses, decrement <= goal)
        move, loss, reached = found
        change = reached - gradient
        if (bend := float(np.vdot(move, change))) > 0:
            history.append((move, change, bend))
        parameters, gradient, previous, age = parameters + move, reached, decrement, age + 1
        losses.append(loss)
        if goal < decrement:
            first = max(first, decrement)
            done = max(done, float(np.log(first / decrement) / np.log(first / goal)))
            progress(done)


def _start(objective: Objective, sampler: Sampler) -> tuple[Floats, Objective, int]:
    """Where to begin, the rows that tell the curvature there, and how thinned those are."""
    classes, width = objective.shape
    sample_rows = len(objective.labels) // _THINNING
    if sample_rows >= max(1000, 4 * classes * width):
        sample = sampler.thinned(_THINNING)
        if sample.class_weights.all():
            # A sample's own optimum is about this far off, so getting closer gains nothing.
            goal = 0.1 * classes * width / sample_rows
            rough = _minimise(sample, goal, steps=100, patience=0, progress=lambda _: None)
            return rough.parameters, sample, _THINNING
    parameters = np.zeros(objective.shape)
    if objective.fit_intercept:
        logs = np.log(objective.class_weights)
        parameters[:, -1] = logs[1] - logs[0] if classes == 1 else logs - logs.mean()
    return parameters, objective, 1


def _direction(
    gradient: Floats, estimate: Curvature, history: deque[tuple[Floats, Floats, float]]
) -> Floats:
    """The L-BFGS recursion: the estimate's step, corrected by what past steps showed."""
    rest, amounts = gradient.copy(), []
    for move, change, bend in reversed(history):
        amounts.append(np.vdot(move, rest) / bend)
        rest -= amounts[-1] * change
    direction = estimate.solve(rest)
    if history:
        _, change, bend = history[-1]
        ratio = bend / np.vdot(change, estimate.solve(change))
        # A whole Hessian has the right scale, until the fit sharpens and curvature falls away.
        direction *= ratio if estimate.factor.ndim == 1 or ratio > 3 else 1
    for (move, change, bend), amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - np.vdot(change, direction) / bend) * move
    return direction


def _search(
    objective: Objective, parameters: Floats, loss: float, direction: Floats, decrement: float
) -> tuple[Floats, float, Floats] | None:
    """A move against `direction` that lowers the loss, with the loss and gradient it reaches."""
    length = 1.0
    for _ in range(100):
        move = -length * direction
        reached, gradient = objective.evaluate(parameters + move)
        slope = length * decrement
        if reached <= loss - 1e-4 * slope + _ROUNDING * (1 + loss):
            return move, reached, gradient
        lowest = slope / (2 * (reached - loss + slope))  # of the parabola through what is known
        length *= min(lowest, 0.5) if lowest > 0.1 else 0.1
    return None
