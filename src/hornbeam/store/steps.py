"""Fitted steps in the file."""

from collections.abc import Iterable

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_COLUMNS, MAX_MODEL_HEADER_BYTES, MAX_STEP_FEATURES
from hornbeam.core.schema import Feature, Indices
from hornbeam.steps.base import Step
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import require, require_within
from hornbeam.store.entries import Array
from hornbeam.store.header import DummiesEntry, FillEntry, GroupFillEntry, RescaleEntry, StepEntry


def write_step(step: Step, arrays: ArrayWriter) -> StepEntry:
    match step:
        case Fill():
            return FillEntry(values=arrays.add(step.values))
        case GroupFill():
            return GroupFillEntry(
                feature=step.column,
                by=arrays.add(step.by),
                groups=arrays.add(step.groups),
                values=arrays.add(step.values),
                overall=step.overall,
            )
        case Dummies():
            return DummiesEntry(
                features=arrays.add(step.columns),
                level_counts=arrays.add(step.counts),
                levels=arrays.add(step.levels),
            )
        case Rescale():
            return RescaleEntry(offsets=arrays.add(step.offsets), scales=arrays.add(step.scales))
    raise InputError(f"A model file cannot hold a step of type {type(step).__name__}.")


def read_steps(
    entries: tuple[StepEntry, ...], arrays: ArrayReader, features: tuple[Feature, ...]
) -> tuple[tuple[Step, ...], tuple[Feature, ...]]:
    """The steps, and the features that they leave."""
    dummies = sum(entry.levels.length for entry in entries if isinstance(entry, DummiesEntry))
    require(dummies <= MAX_COLUMNS, f"its steps make more than {MAX_COLUMNS:,} dummy columns")
    require(
        len(entries) * (len(features) + dummies) <= MAX_STEP_FEATURES,
        f"its steps times its features are more than {MAX_STEP_FEATURES:,}",
    )
    steps = []
    for number, entry in enumerate(entries, 1):
        step = _read_step(entry, arrays, len(features))
        require(step.fits(features), f"step {number} does not fit the columns before it")
        if isinstance(step, Dummies):
            require_within(sum(_name_sizes(step, features)), MAX_MODEL_HEADER_BYTES, "names")
        features = step.features_after(features)
        steps.append(step)
    return tuple(steps), features


def _read_step(
    entry: StepEntry, arrays: ArrayReader, width: int
) -> Fill | GroupFill | Dummies | Rescale:
    def positions(array: Array, name: str) -> Indices:
        require(array.length <= width, f"{name} lists more features than there are")
        return arrays.integers(array, name, array.length, 0, width - 1).astype(np.int32)

    match entry:
        case FillEntry():
            return Fill(arrays.floats(entry.values, "values", width))
        case GroupFillEntry():
            by = positions(entry.by, "by")
            values = arrays.floats(entry.values, "values", entry.values.length)
            groups = arrays.floats(entry.groups, "groups", len(values) * len(by))
            groups = groups.reshape(len(values), len(by))
            return GroupFill(entry.feature, by, groups, values, entry.overall)
        case DummiesEntry():
            columns = positions(entry.features, "features")
            counts = arrays.integers(
                entry.level_counts, "level_counts", len(columns), 0, MAX_COLUMNS
            ).astype(np.int32)
            levels = arrays.floats(entry.levels, "levels", int(counts.sum(dtype=np.int64)))
            return Dummies(width, columns, counts, levels)
        case RescaleEntry():
            offsets = arrays.floats(entry.offsets, "offsets", width)
            return Rescale(offsets, arrays.floats(entry.scales, "scales", width))


def _name_sizes(step: Dummies, features: tuple[Feature, ...]) -> Iterable[int]:
    """Each dummy repeats its column's name, which the file holds only once."""
    for column, levels in step.levels_by_column.items():
        yield len(features[column].name) * len(levels)
