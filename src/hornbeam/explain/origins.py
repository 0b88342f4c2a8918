"""From what the predictor sees back to the user's table."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from hornbeam.core.schema import Feature, spell_instant, spell_time
from hornbeam.steps.base import Step
from hornbeam.steps.fitted import Dummies, level_text

Levels: TypeAlias = Mapping[str, tuple[str, ...]]


def in_own_units(feature: Feature, value: float) -> float:
    """A feature's value with any standardising undone, and the rounding noise of that removed."""
    size = abs(value * feature.scale) + abs(feature.offset)
    if (feature.scale, feature.offset) == (1, 0) or not math.isfinite(size):
        return value * feature.scale + feature.offset
    return round(value * feature.scale + feature.offset, 13 - math.floor(math.log10(size or 1)))


def own_value(feature: Feature, value: float) -> str | float | None:
    """A cell as the user knows it: a category, a date or a number; None if it is missing."""
    if math.isnan(value):
        return None
    if feature.categories is not None:
        return feature.categories[int(value)]
    value = in_own_units(feature, value)
    if feature.part == "instant":
        return spell_instant(value)
    if feature.part == "time":
        return spell_time(value)
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def subject(feature: Feature) -> str:
    """What a feature tells about: for the dummy Sex_male, Sex."""
    if feature.indicates is None:
        return feature.name
    return feature.name.rpartition(f"_{feature.indicates}")[0] or feature.source


def steps_with_inputs(
    steps: Iterable[Step], features: tuple[Feature, ...]
) -> Iterator[tuple[Step, tuple[Feature, ...]]]:
    for step in steps:
        yield step, features
        features = step.features_after(features)


def dummy_levels(steps: Iterable[Step], features: tuple[Feature, ...]) -> Levels:
    """For each column that becomes dummies, its levels. The first is the one without a dummy."""
    found = {}
    for step, inputs in steps_with_inputs(steps, features):
        if isinstance(step, Dummies):
            for column, levels in step.levels_by_column.items():
                feature = inputs[column]
                found[feature.name] = tuple(level_text(feature, level) for level in levels)
    return found
