"""Fitted steps. Columns are positions in the matrix that a step is given.

`fits` says whether a step's arrays agree with each other and with the features before it, for
steps that come from a file.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Feature, Flags, Floats, Indices, Matrix


@dataclass(frozen=True, eq=False)
class Fill:
    """Replaces each column's missing values with one value."""

    values: Floats  # for each column; NaN leaves it as it is

    def apply(self, matrix: Matrix, in_place: bool = False) -> Matrix:
        missing = np.isnan(matrix)
        if not np.count_nonzero(missing):
            return matrix
        filled = matrix if in_place else matrix.copy(order="K")
        np.copyto(filled, self.values, where=missing)
        return filled

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        return tuple(
            feature if np.isnan(value) else replace(feature, has_missing=False)
            for feature, value in zip(features, self.values, strict=True)
        )

    def fits(self, features: tuple[Feature, ...]) -> bool:
        return self.values.shape == (len(features),) and all(
            np.isnan(value) or _can_hold(feature, value)
            for feature, value in zip(features, self.values, strict=True)
        )


@dataclass(frozen=True, eq=False)
class GroupFill:
    """Fills a column's missing values with the value of each row's group, or with `overall`."""

    column: int
    by: Indices
    groups: Floats  # groups by `by`
    values: Floats  # for each group
    overall: float

    def apply(self, matrix: Matrix, in_place: bool = False) -> Matrix:
        (rows,) = np.isnan(matrix[:, self.column]).nonzero()
        if not len(rows):
            return matrix
        groups = matrix[rows[:, None], self.by].tolist()
        filled = matrix if in_place else matrix.copy(order="K")
        filled[rows, self.column] = [self.by_group.get(tuple(g), self.overall) for g in groups]
        return filled

    @cached_property
    def by_group(self) -> dict[tuple[float, ...], float]:
        return dict(zip(map(tuple, self.groups.tolist()), self.values.tolist(), strict=True))

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        filled = replace(features[self.column], has_missing=False)
        return (*features[: self.column], filled, *features[self.column + 1 :])

    def fits(self, features: tuple[Feature, ...]) -> bool:
        return (
            self.by.ndim == self.values.ndim == 1
            and len(self.by) > 0
            and self.groups.shape == (len(self.values), len(self.by))
            and all(0 <= column < len(features) for column in (self.column, *self.by))
            and features[self.column].categories is None
            and bool(np.isfinite(np.r_[self.values, self.overall]).all())
            and all(
                _can_hold(features[column], value)
                for column, values in zip(self.by, self.groups.T, strict=True)
                for value in values
            )
        )


@dataclass(frozen=True, eq=False)
class Dummies:
    """Replaces columns by a 0/1 column for each of their levels but the first, at the end.

    A value that is none of its column's levels is missing in all of that column's dummies:
    zeros would make it the first level.
    """

    width: int  # of the matrix it is given
    columns: Indices  # in the order of their dummies
    counts: Indices  # how many of `levels` belong to each column
    levels: Floats  # category codes or numbers, ascending within each column

    def apply(self, matrix: Matrix, in_place: bool = False) -> Matrix:
        kept = len(self.kept)
        result = np.zeros((len(matrix), kept + len(self.dummy_owner)))
        result[:, :kept] = matrix[:, self.kept]
        keys = _pairs(np.arange(len(self.columns)), matrix[:, self.columns])
        level = self._keys.searchsorted(keys)
        unknown = self._keys[level] != keys
        rows, owners = (self._has_dummy[level] & ~unknown).nonzero()
        result[rows, self._position[level[rows, owners]]] = 1
        if np.count_nonzero(unknown):
            np.copyto(result[:, kept:], np.nan, where=unknown[:, self.dummy_owner])
        return result

    @cached_property
    def kept(self) -> Indices:
        """The columns that pass through, ahead of the dummies."""
        return np.setdiff1d(np.arange(self.width), self.columns)

    @cached_property
    def levels_by_column(self) -> dict[int, list[float]]:
        parts = np.split(self.levels, np.cumsum(self.counts))
        return {int(c): part.tolist() for c, part in zip(self.columns, parts, strict=False)}

    @cached_property
    def dummy_owner(self) -> Indices:
        """For each dummy, the position of its column in `columns`."""
        return self._owner[self._has_dummy[:-1]]

    @cached_property
    def _owner(self) -> Indices:
        return np.repeat(np.arange(len(self.columns)), self.counts)

    @cached_property
    def _keys(self) -> NDArray[np.complex128]:
        """Every (column, level) in order, then a key that sorts last and equals nothing."""
        return np.append(_pairs(self._owner, self.levels), complex(np.nan, np.nan))

    @cached_property
    def _has_dummy(self) -> Flags:
        return np.append(np.diff(self._owner, prepend=-1) == 0, False)

    @cached_property
    def _position(self) -> Indices:
        return len(self.kept) + np.cumsum(self._has_dummy) - 1

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        after = [features[column] for column in self.kept]
        taken = {feature.name for feature in after}
        clashes: Counter[str] = Counter()
        for column, levels in self.levels_by_column.items():
            feature = features[column]
            has_missing = feature.has_missing or len(levels) < len(feature.categories or ())
            for level in levels[1:]:
                text = level_text(feature, level)
                name = wanted = f"{feature.name}_{text}"
                while name in taken:
                    clashes[wanted] += 1
                    name = f"{wanted}_{clashes[wanted] + 1}"
                taken.add(name)
                after.append(Feature(name, feature.source, None, has_missing, indicates=text))
        return tuple(after)

    def fits(self, features: tuple[Feature, ...]) -> bool:
        return (
            self.width == len(features)
            and self.columns.ndim == 1
            and self.counts.shape == self.columns.shape
            and all(0 <= column < self.width for column in self.columns)
            and all(count >= 0 for count in self.counts)
            and self.levels.shape == (sum(self.counts.tolist()),)
            and len(self.levels_by_column) == len(self.columns)
            and all(
                levels == sorted(set(levels)) and all(_can_hold(features[c], v) for v in levels)
                for c, levels in self.levels_by_column.items()
            )
        )


@dataclass(frozen=True, eq=False)
class Rescale:
    """(value - offset) / scale. Columns that it leaves alone have 0 and 1."""

    offsets: Floats
    scales: Floats

    def apply(self, matrix: Matrix, in_place: bool = False) -> Matrix:
        result: Matrix = np.subtract(matrix, self.offsets, out=matrix if in_place else None)
        result /= self.scales
        return result

    def features_after(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        changes = zip(features, self.offsets.tolist(), self.scales.tolist(), strict=True)
        return tuple(
            replace(old, offset=old.offset + old.scale * offset, scale=old.scale * scale)
            for old, offset, scale in changes
        )

    def fits(self, features: tuple[Feature, ...]) -> bool:
        return self.offsets.shape == self.scales.shape == (len(features),) and all(
            np.isfinite(offset) and 0 < scale < np.inf
            if feature.categories is None
            else (offset, scale) == (0, 1)
            for feature, offset, scale in zip(features, self.offsets, self.scales, strict=True)
        )


def _pairs(first: Indices, second: Floats) -> NDArray[np.complex128]:
    """Complex numbers sort as pairs do, so one search finds the levels of every column."""
    pairs = np.empty(second.shape, np.complex128)
    pairs.real, pairs.imag = first, second
    return pairs


def level_text(feature: Feature, level: float) -> str:
    if feature.categories is not None:
        return feature.categories[int(level)]
    return f"{level * feature.scale + feature.offset:.15g}"


def _can_hold(feature: Feature, value: float) -> bool:
    if feature.categories is None:
        return bool(np.isfinite(value))
    return bool(0 <= value < len(feature.categories) and value == int(value))
