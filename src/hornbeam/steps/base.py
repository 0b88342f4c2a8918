"""What every preprocessing step offers, before and after fitting."""

from collections.abc import Callable, Iterable
from typing import Protocol

from hornbeam.core.schema import Feature, Matrix


class Step(Protocol):
    """A fitted step: frozen plain data that leaves its input unchanged."""

    def apply(self, matrix: Matrix, in_place: bool = False) -> Matrix:
        """A new matrix, or `matrix` if nothing changes. With `in_place` it may be changed."""
        ...

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]: ...


class StepSpec(Protocol):
    """A step's settings. It learns from training rows and never sees the target."""

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Step: ...


def apply_steps(steps: Iterable[Step], matrix: Matrix) -> Matrix:
    given = matrix
    for step in steps:
        matrix = step.apply(matrix, in_place=matrix is not given)
    return matrix


def fit_steps(
    specs: Iterable[StepSpec],
    matrix: Matrix,
    features: tuple[Feature, ...],
    more: Callable[[tuple[Feature, ...]], Iterable[StepSpec]] | None = None,
) -> tuple[tuple[Step, ...], Matrix, tuple[Feature, ...]]:
    """Fit each step on the output of the one before; also gives the last output.

    `more` names further steps for the features that `specs` leave.
    """
    steps, given = [], matrix
    for spec in specs:
        step = spec.fit(matrix, features)
        matrix = step.apply(matrix, in_place=matrix is not given)
        features = step.features_after(features)
        steps.append(step)
    if more:
        last, matrix, features = fit_steps(more(features), matrix, features)
        steps += last
    return tuple(steps), matrix, features
