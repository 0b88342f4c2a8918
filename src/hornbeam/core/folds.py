"""Dividing rows into those to learn from and those to score on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hornbeam.core.checks import is_share, is_whole, require
from hornbeam.core.errors import InputError
from hornbeam.core.schema import Flags, Indices

DEFAULT_FOLDS = 5
_GROUPS_PLACED_ONE_BY_ONE = 2000


class Unscorable(InputError):
    """A model can be fitted, but not scored."""


class TooFewRows(Unscorable):
    """No rows can be held out."""


class Fold(NamedTuple):
    train: Indices
    test: Indices


GivenFolds: TypeAlias = Iterable[tuple[Any, Any]]


@dataclass(frozen=True, eq=False)
class Splitter:
    """Stratified folds, unless there are `groups` to keep together or `times` to keep in order.

    Both hold a code for each row. With `test_size` there is one fold.
    """

    folds: int = DEFAULT_FOLDS
    test_size: float | None = None
    seed: int = 0
    groups: "Indices | None" = None
    times: "Indices | None" = None
    grouping: str = "Rows of one group"  # what `groups` keep together, as a sentence's subject

    def __post_init__(self) -> None:
        require("folds", self.folds, is_whole(self.folds, 2), "a whole number of 2 or more")
        require("seed", self.seed, is_whole(self.seed, 0), "a whole number of 0 or more")
        size = self.test_size
        require(
            "test_size",
            self.test_size,
            size is None or (is_share(size) and size < 1),
            "between 0 and 1",
        )
        if self.groups is not None and self.times is not None:
            raise InputError("Rows can be split by group or by time, but not by both.")

    @property
    def rows_are_independent(self) -> bool:
        return self.groups is None and self.times is None

    def take(self, rows: Indices) -> "Splitter":
        """Cross-validation of the same kind within some of the rows."""
        groups, times = (None if by is None else by[rows] for by in (self.groups, self.times))
        return replace(self, test_size=None, groups=groups, times=times)

    def split(self, strata: Indices) -> list[Fold]:
        if self.times is not None:
            pairs = self._in_time_order(self.times)
        else:
            pairs = [(~test, test) for test in self._tests(strata)]
        folds = [Fold(np.flatnonzero(train), np.flatnonzero(test)) for train, test in pairs]
        folds = [fold for fold in folds if len(fold.train) and len(fold.test)]
        if not folds:
            units = "rows" if self.rows_are_independent else "different groups or times"
            raise TooFewRows(f"There are too few {units} to hold any out for scoring.")
        return folds

    def describe(self, folds: Sequence[Fold]) -> str:
        kind = (
            ""
            if self.rows_are_independent
            else "grouped "
            if self.times is None
            else "time-ordered "
        )
        if len(folds) == 1:
            return f"a {kind}train/test split"
        return f"{kind}{len(folds)}-fold cross-validation"

    def explain(self) -> str:
        """How rows are kept apart from those that a model learns from, for the user."""
        if self.times is not None:
            return "Each row was answered by a model that learned only from earlier rows."
        together = "" if self.groups is None else f" {self.grouping} were held out together."
        return f"Each row was answered by a model that had not learned from it.{together}"

    def _tests(self, strata: Indices) -> list[Flags]:
        random = np.random.default_rng(self.seed)
        if self.groups is not None:
            size = self.test_size
            shares = [1 / self.folds] * self.folds if size is None else [1 - size, size]
            part = _deal_groups(self.groups, strata, shares, random)
            return [part == fold for fold in range(size is not None, len(shares))]
        if self.test_size is not None:
            return [stratified_sample(strata, self.test_size, random)]
        part = deal_rows(strata, self.folds, random)
        return [part == fold for fold in range(min(self.folds, len(strata)))]

    def _in_time_order(self, times: Indices) -> list[tuple[Flags, Flags]]:
        """Each fold learns from all rows before its own. Equal times stay together."""
        if self.test_size is None:
            shares = np.arange(1, self.folds + 1) / (self.folds + 1)
        else:
            shares = np.array([1 - self.test_size])
        ordered = np.sort(times)
        places = np.minimum(np.round(shares * len(times)).astype(np.intp), len(times) - 1)
        starts = np.unique(np.maximum(ordered[places], ordered[0] + 1))
        ends = [*starts[1:], math.inf]
        return [(times < a, (times >= a) & (times < b)) for a, b in zip(starts, ends, strict=True)]


def given_folds(pairs: GivenFolds, count: int) -> list[Fold]:
    """The user's own (train, test) row positions, checked."""
    folds = [Fold(np.asarray(train), np.asarray(test)) for train, test in pairs]
    if not folds:
        raise InputError("folds holds no (train, test) pair.")
    for fold in folds:
        for rows in fold:
            whole = rows.ndim == 1 and len(rows) and rows.dtype.kind in "iu"
            if not whole or rows.min() < 0 or rows.max() >= count:
                raise InputError(
                    f"Each side of a fold must list row positions from 0 to {count - 1}."
                )
        if len(both := np.intersect1d(*fold)):
            raise InputError(f"Row {both[0]} is on both the training and the test side of a fold.")
    return folds


def deal_rows(strata: Indices, parts: int, random: np.random.Generator) -> Indices:
    """A part for each row, such that each stratum is spread evenly over the parts."""
    part = np.empty(len(strata), np.intp)
    part[_shuffled_by_stratum(strata, random)] = np.arange(len(strata)) % parts
    return part


def stratified_sample(strata: Indices, share: float, random: np.random.Generator) -> Flags:
    """Marks a share of each stratum's rows, but never all of them."""
    counts = np.bincount(strata)
    taken = np.diff(np.ceil(np.round(np.cumsum(counts) * share, 6)), prepend=0)
    taken = np.minimum(taken, counts - 1)
    order = _shuffled_by_stratum(strata, random)
    place_in_stratum = np.arange(len(strata)) - np.repeat(np.cumsum(counts) - counts, counts)
    marked = np.empty(len(strata), bool)
    marked[order] = place_in_stratum < np.repeat(taken, counts)
    return marked


def _shuffled_by_stratum(strata: Indices, random: np.random.Generator) -> Indices:
    order = random.permutation(len(strata))
    # Sixteen bits hold every stratum, and make the stable sort a radix sort.
    return order[np.argsort(strata[order].astype(np.int16), kind="stable")]


def _deal_groups(
    groups: Indices, strata: Indices, shares: list[float], random: np.random.Generator
) -> Indices:
    """Each group, largest first, joins the part with least of its stratum, then of rows."""
    order = random.permutation(len(groups))
    _, first, group, sizes = np.unique(
        groups[order], return_index=True, return_inverse=True, return_counts=True
    )
    group_strata = strata[order][first]  # that of a random row speaks for the group
    largest, others = np.split(np.lexsort((first, -sizes)), [_GROUPS_PLACED_ONE_BY_ONE])
    by_stratum = {stratum: [0.0] * len(shares) for stratum in group_strata[largest].tolist()}
    in_all = [0.0] * len(shares)
    part_of_group = np.empty(len(sizes), np.intp)
    for index in largest.tolist():
        filled = by_stratum[group_strata[index]]
        part = part_of_group[index] = min(zip(filled, in_all, range(len(shares)), strict=True))[2]
        growth = int(sizes[index]) / shares[part]
        filled[part] += growth
        in_all[part] += growth
    # The rest are small. Steps of the golden ratio spread each stratum's evenly over the shares.
    others = others[np.argsort(group_strata[others], kind="stable")]
    steps = np.arange(len(others)) * 0.6180339887498949 % 1
    part_of_group[others] = np.searchsorted(np.cumsum(shares)[:-1], steps)
    parts = np.empty(len(groups), np.intp)
    parts[order] = part_of_group[group]
    return parts
