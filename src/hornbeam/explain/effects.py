"""Partial dependence: the mean answer as one column takes other values and the rest stay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.core.display import Result
from hornbeam.core.errors import InputError
from hornbeam.core.schema import Label, Matrix, features_by_column
from hornbeam.core.summary import some_rows
from hornbeam.explain.origins import own_value
from hornbeam.model import Model
from hornbeam.tables.names import find_columns

_MOST_ROWS, _MOST_VALUES = 300, 12


@dataclass(frozen=True)
class Effect:
    column: str
    values: tuple[Any, ...]  # ascending quantiles, or the commonest categories
    answers: tuple[float, ...]  # the mean number, or probability of `toward`, at each
    toward: Label | None  # of more than two classes, the one whose probability moves most
    is_ordered: bool

    @property
    def size(self) -> float:
        return max(self.answers) - min(self.answers)


@dataclass(frozen=True, eq=False)
class Effects(Result, Mapping[str, Effect]):
    """By column, the largest first."""

    target: str
    rows: int
    columns: dict[str, Effect]

    def __getitem__(self, column: str) -> Effect:
        return self.columns[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


def effects_of(model: Model, encoded: Matrix, columns: Sequence[str] | None = None) -> Effects:
    """A column without any value in these rows has no effect to show."""
    if not len(encoded):
        raise InputError("The table has no rows.")
    names = model.schema.names
    if columns is not None:
        names = tuple(find_columns([columns] if isinstance(columns, str) else columns, names))
    rows = some_rows(encoded, _MOST_ROWS)
    places = features_by_column(model.schema.features)
    found = filter(None, (_effect(model, encoded, rows, name, places[name]) for name in names))
    ranked = sorted(found, key=lambda effect: -effect.size)
    return Effects(model.target, len(rows), {effect.column: effect for effect in ranked})


def _effect(
    model: Model, encoded: Matrix, rows: Matrix, name: str, places: list[int]
) -> Effect | None:
    feature, values = model.schema.features[places[0]], encoded[:, places[0]]
    present = np.flatnonzero(np.isfinite(values))
    _, first, counts = np.unique(values[present], return_index=True, return_counts=True)
    if not len(first):
        return None
    if feature.categories is not None:
        first = first[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]
    elif len(first) > _MOST_VALUES:
        ranks = np.linspace(0.025, 0.975, _MOST_VALUES) * len(present)
        first = first[np.unique(np.searchsorted(np.cumsum(counts), ranks))]
    # Values come from real rows, so that the parts of a date stay together.
    donors, grid = encoded[present[first]], np.tile(rows, (len(first), 1))
    grid[:, places] = np.repeat(donors[:, places], len(rows), axis=0)
    means = model.probabilities(grid).reshape(len(first), len(rows), -1).mean(axis=1)
    output = model.output.positive
    output = int(np.ptp(means, axis=0).argmax()) if output is None else output
    return Effect(
        name,
        tuple(own_value(feature, value) for value in donors[:, places[0]].tolist()),
        tuple(means[:, output].tolist()),
        model.classes[output] if model.classes else None,
        feature.categories is None,
    )
