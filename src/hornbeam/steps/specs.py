"""The settings of each step, and how it learns. Fields have the transformer's parameter names.

Statistics are taken over a column's finite values. A number column with none counts as zero.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, TypeAlias

import numpy as np

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.json_values import as_json
from hornbeam.core.limits import MAX_COLUMNS, MAX_DUMMY_CELLS
from hornbeam.core.schema import Feature, Floats, Matrix
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale

# One column or several, each by name or by position.
Columns: TypeAlias = str | int | Sequence[str | int]

_BLOCK_CELLS = 1 << 21
_ROUNDING = 2.0**-48


@dataclass(frozen=True)
class MeanImputation:
    name: ClassVar[str] = "MeanImputer"
    columns: Columns | None = None  # None is every number column

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Fill:
        columns = _numbers(self.name, self.columns, features)
        if not columns:
            return Fill(np.full(len(features), np.nan))
        sums, counts = np.zeros(len(features)), np.full(len(features), len(matrix))
        rows = max(1, _BLOCK_CELLS // 32 // max(1, len(features)))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(matrix), rows):
                block = matrix[start : start + rows].copy()
                missing = np.flatnonzero(~np.isfinite(block))
                block.reshape(-1)[missing] = 0
                sums += block.sum(axis=0)
                counts -= np.bincount(missing % len(features), minlength=len(features))
        values = np.full(len(features), np.nan)
        values[columns] = (sums / np.maximum(1, counts))[columns]
        # Only a sum that overflowed needs the slower, careful way.
        unsettled = [column for column in columns if not np.isfinite(values[column])]
        for column, finite in _finite_values(matrix, unsettled):
            values[column] = _mean_and_deviation(finite)[0]
        return Fill(values)


@dataclass(frozen=True)
class MostFrequentImputation:
    name: ClassVar[str] = "MostFrequentImputer"
    column: Columns | None = None  # None is every column

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Fill:
        everything = range(len(features))
        columns = _find(self.name, everything if self.column is None else self.column, features)
        values = np.full(len(features), np.nan)
        for column, finite in _finite_values(matrix, columns):
            if len(finite):
                _, first, counts = np.unique(finite, return_index=True, return_counts=True)
                values[column] = finite[first[counts == counts.max()].min()]
            elif features[column].categories is None:
                values[column] = 0
        return Fill(values)


@dataclass(frozen=True)
class GroupMedianImputation:
    name: ClassVar[str] = "GroupMedianImputer"
    column: str | int
    by: Columns

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> GroupFill:
        columns = _numbers(self.name, self.column, features)
        by = _find(self.name, self.by, features)
        if len(columns) != 1 or not by or columns[0] in by:
            raise InputError(
                f"{self.name} fills one number column by the groups of one or more others, "
                f"not {self.column!r} by {self.by!r}."
            )
        known = np.isfinite(matrix[:, columns[0]])
        values, groups = matrix[known, columns[0]], matrix[:, by][known]
        overall = float(np.median(values / 2)) * 2 if len(values) else 0.0

        grouped = np.isfinite(groups).all(axis=1)
        values, groups = values[grouped], groups[grouped]
        order = np.lexsort([values, *groups.T[::-1]])
        values, groups = values[order], groups[order]
        starts = np.flatnonzero(np.diff(groups, axis=0, prepend=np.nan).any(axis=1))
        sizes = np.diff(starts, append=len(values))
        medians = values[starts + (sizes - 1) // 2] / 2 + values[starts + sizes // 2] / 2
        return GroupFill(columns[0], np.array(by, np.int32), groups[starts], medians, overall)


@dataclass(frozen=True)
class DummyEncoding:
    name: ClassVar[str] = "DummyEncoder"
    columns: Columns | None = None  # None is every category column
    max_categories: int | None = None  # a column's rarer categories count as missing

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Dummies:
        most = self.max_categories
        if most is not None and not (isinstance(most, Integral) and most >= 2):
            raise InputError(f"max_categories must be None or at least 2, not {most!r}.")
        categories = [i for i, feature in enumerate(features) if feature.categories is not None]
        columns = _find(self.name, categories if self.columns is None else self.columns, features)
        levels = []
        for _, finite in _finite_values(matrix, columns):
            values, counts = np.unique(finite, return_counts=True)
            levels.append(values[np.sort(np.argsort(-counts, kind="stable")[:most])])
        sizes = np.array([len(each) for each in levels], np.int32)
        total = int(sizes.sum())
        if total > MAX_COLUMNS or total * len(matrix) > MAX_DUMMY_CELLS:
            raise InputError(
                f"{self.name} would make {total:,} columns of {len(matrix):,} rows, which is too "
                f"many; {features[columns[sizes.argmax()]].name!r} has {sizes.max():,} values. "
                "Leave it out, or set max_categories."
            )
        flat = np.concatenate([np.empty(0), *levels])
        return Dummies(len(features), np.array(columns, np.int32), sizes, flat)


@dataclass(frozen=True)
class Standardization:
    name: ClassVar[str] = "Standardizer"
    columns: Columns | None = None  # None is every number column

    def fit(self, matrix: Matrix, features: tuple[Feature, ...]) -> Rescale:
        offsets, scales = np.zeros(len(features)), np.ones(len(features))
        for column, finite in _finite_values(matrix, _numbers(self.name, self.columns, features)):
            offsets[column], deviation = _mean_and_deviation(finite)
            scales[column] = deviation or 1
        return Rescale(offsets, scales)


STEP_SPECS = {
    spec.name: spec
    for spec in (
        MeanImputation,
        MostFrequentImputation,
        GroupMedianImputation,
        DummyEncoding,
        Standardization,
    )
}


def _finite_values(matrix: Matrix, columns: list[int]) -> Iterator[tuple[int, Floats]]:
    # Neighbouring columns share cache lines, so they are gathered together.
    block = max(8, _BLOCK_CELLS // max(1, len(matrix)))
    for start in range(0, len(columns), block):
        some = columns[start : start + block]
        for column, values in zip(some, matrix[:, some].T, strict=True):
            yield column, values[np.isfinite(values)]


def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    if not len(values):
        return 0.0, 0.0
    low, high = values.min(), values.max()
    # Scaling would blow up a difference that only rounding made, as between 0.3 and 0.1 + 0.2, or
    # between 0 and their difference.
    size = max(-low, high)
    is_residue = size < _ROUNDING and not (values % _ROUNDING**1.5).any()
    if high / 2 - low / 2 <= size * _ROUNDING or is_residue:
        return float(low), 0.0
    # Dividing by a power of two is exact, and keeps the sums and squares in range.
    unit = np.ldexp(0.5, np.frexp(size)[1])
    scaled = values / unit
    return float(scaled.mean() * unit), float(scaled.std() * unit)


def _numbers(step: str, wanted: Columns | None, features: tuple[Feature, ...]) -> list[int]:
    if wanted is None:
        return [i for i, feature in enumerate(features) if feature.categories is None]
    columns = _find(step, wanted, features)
    for column in columns:
        if features[column].categories is not None:
            raise InputError(
                f"{step} works on numbers, but {features[column].name!r} holds categories. "
                "MostFrequentImputer fills categories, and DummyEncoder makes numbers of them."
            )
    return columns


def _find(step: str, wanted: Columns, features: tuple[Feature, ...]) -> list[int]:
    """Positions, each once. A table's column stands for all the features made from it."""
    keys = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    exact = {feature.name: i for i, feature in enumerate(features)}
    found: list[int] = []
    for key in keys:
        if key in exact:
            found.append(exact[str(key)])
        elif isinstance(key, Integral) and 0 <= key < len(features):
            found.append(int(key))
        else:
            found += _find_loosely(step, str(key), features)
    return list(dict.fromkeys(found))


def _find_loosely(step: str, name: str, features: tuple[Feature, ...]) -> list[int]:
    if made := [i for i, feature in enumerate(features) if feature.source == name]:
        return made
    folded = name.strip().casefold()
    near = [i for i, feature in enumerate(features) if feature.source.casefold() == folded]
    if len({features[i].source for i in near}) == 1:
        return near
    raise InputError(
        f"{step} names {name!r}, which is not among the columns that the model uses."
        + suggest(name, (feature.name for feature in features))
    )


def step_to_dict(spec: Any) -> dict[str, Any]:
    """A step's settings as JSON or TOML values."""
    given = {name: value for name, value in as_json(spec).items() if value is not None}
    return {"step": spec.name, **given}
