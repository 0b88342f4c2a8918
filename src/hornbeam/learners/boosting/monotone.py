"""Monotone constraints, from the user's columns to the matrix's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.schema import Feature, Indices
from hornbeam.core.wording import counted


def directions_of(
    constraints: Mapping[Any, int] | None, features: tuple[Feature, ...], n_scores: int
) -> Indices:
    """For each feature 1, -1 or 0. The keys are columns' names, or else all of their positions."""
    directions = np.zeros(len(features), np.int64)
    if not constraints:
        return directions
    columns = list(dict.fromkeys(feature.source for feature in features))
    if not any(isinstance(key, str) for key in constraints):
        if set(constraints) != set(range(len(columns))):
            raise InputError(
                f"Monotone constraints must name their columns, or list one value for each. "
                f"They list {len(constraints)}, for {counted(len(columns), 'column')}."
            )
        constraints = {columns[place]: sign for place, sign in constraints.items()}
    for name, sign in constraints.items():
        if name not in columns:
            raise InputError(
                f"A monotone constraint names {name!r}, which is not a column that the model "
                f"learns from.{suggest(str(name), columns)}"
            )
        for place, feature in enumerate(features if sign else ()):
            if feature.source == name:
                _require_number(feature)
                directions[place] = sign
    if n_scores > 1 and directions.any():
        raise InputError(
            f"Monotone constraints need two classes or a numeric target, not {n_scores} classes."
        )
    return directions


def _require_number(feature: Feature) -> None:
    if feature.categories is not None or feature.indicates is not None or feature.part:
        raise InputError(
            f"A monotone constraint needs a column of numbers, but {feature.source!r} holds "
            f"{'dates' if feature.part else 'categories'}."
        )
