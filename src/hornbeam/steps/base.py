"""What every preprocessing step offers, before and after fitting."""

from collections.abc import Iterable
from typing import Protocol

from hornbeam.schema import Feature, Matrix


class Step(Protocol):
    """A fitted step: frozen plain data that leaves its input unchanged."""

    def apply(self, matrix: Matrix) -> Matrix: ...

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]: ...


class StepPlan(Protocol):
    """A step's settings. It learns from training rows and never sees the target."""

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Step: ...


def apply_steps(steps: Iterable[Step], matrix: Matrix) -> Matrix:
    for step in steps:
        matrix = step.apply(matrix)
    return matrix


def fit_steps(
    plans: Iterable[StepPlan], matrix: Matrix, features: tuple[Feature, ...]
) -> tuple[tuple[Step, ...], Matrix, tuple[Feature, ...]]:
    """Fit each step on the output of the one before; also gives the last output."""
    steps = []
    for plan in plans:
        step = plan.fit(matrix, features)
        matrix, features = step.apply(matrix), step.features_after(features)
        steps.append(step)
    return tuple(steps), matrix, features
