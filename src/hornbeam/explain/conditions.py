"""What a tree's splits ask, in the user's own columns, units and category names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from hornbeam.core.schema import Feature, spell_instant, spell_time
from hornbeam.core.wording import printable
from hornbeam.explain.origins import Levels, in_own_units, subject
from hornbeam.explain.wording import category_list, category_name, threshold_texts
from hornbeam.predictors.structure import TreeStructure

_BRIEF_CATEGORIES = 8


class Bound(NamedTuple):
    value: float
    text: str

    def shown(self, brief: bool) -> str:
        is_decimal = "." in self.text and "e" not in self.text
        return self.text.rstrip("0").rstrip(".") if brief and is_decimal else self.text


@dataclass(frozen=True)
class Range:
    """Numbers above `low` and at most `high`."""

    name: str
    low: Bound | None
    high: Bound | None
    missing: bool  # whether a missing value meets the condition, and that is worth saying

    def __and__(self, other: Self) -> Self:
        low = max(filter(None, (self.low, other.low)), default=None)
        high = min(filter(None, (self.high, other.high)), default=None)
        return replace(self, low=low, high=high, missing=self.missing and other.missing)

    def text(self, brief: bool = False) -> str:
        """`brief` is for pictures: no trailing zeros."""
        name, low, high = printable(self.name), self.low, self.high
        if low and low.value >= (high.value if high else math.inf):
            return f"{name} is missing"
        if high and high.value == math.inf:
            high = None
        at_most = "≤" if brief else "<="
        if low and high:
            text = f"{low.shown(brief)} < {name} {at_most} {high.shown(brief)}"
        elif high:
            text = f"{name} {at_most} {high.shown(brief)}"
        elif low:
            text = f"{name} > {low.shown(brief)}"
        else:
            return f"{name} is not missing"
        return f"{text} or missing" if self.missing else text


@dataclass(frozen=True)
class Among:
    """The categories `listed` or, if `negated`, all others."""

    name: str
    listed: frozenset[str]
    negated: bool
    missing: bool
    known: tuple[str, ...] | None  # all of the column's categories

    def __and__(self, other: Self) -> Self:
        if self.negated and other.negated:
            listed = self.listed | other.listed
        elif self.negated or other.negated:
            listed = other.listed - self.listed if self.negated else self.listed - other.listed
        else:
            listed = self.listed & other.listed
        negated, missing = self.negated and other.negated, self.missing and other.missing
        return replace(self, listed=listed, negated=negated, missing=missing)

    def text(self, brief: bool = False) -> str:
        """`brief` is for pictures: only the first few categories are named."""
        name, listed, negated = printable(self.name), self.listed, self.negated
        if self.known and len(self.known) - len(listed) <= self._most_others():
            listed, negated = frozenset(self.known) - listed, not negated
        if not listed:
            return f"{name} is not missing" if negated else f"{name} is missing"
        if len(listed) == 1:
            text = f"{name} {'!=' if negated else '='} {category_name(*listed)}"
        else:
            names = category_list(sorted(listed), _BRIEF_CATEGORIES if brief else None)
            text = f"{name} {'not in' if negated else 'in'} {names}"
        return f"{text} or missing" if self.missing else text

    def _most_others(self) -> int:
        """How few the unlisted categories must be for naming them to read better."""
        # "!= a or missing" is easily misread, so it gives way sooner.
        return max(len(self.listed), 4 * self.missing) if self.negated else 0


Condition: TypeAlias = Range | Among


class Conditions:
    """The two sides of each split of a tree.

    `levels` has, for each column that became dummies, all of its levels. Only they can name the
    level that has no dummy.
    """

    def __init__(
        self, tree: TreeStructure, features: Sequence[Feature], levels: Levels | None = None
    ) -> None:
        self._tree = tree
        self._features = features
        self._levels = levels or {}
        self._texts: dict[int, dict[float, str]] = {}

    def sides(self, node: int, cell: float = math.nan) -> tuple[Condition, Condition]:
        """What holds for the rows that go left, and for those that go right.

        Given one row's `cell`, a threshold is written in full if rounding would send it wrong.
        """
        tree, column = self._tree, int(self._tree.column[node])
        feature = self._features[column]
        missing_left = feature.has_missing and bool(tree.missing_left[node])
        missing_right = feature.has_missing and not missing_left
        if feature.categories is not None:
            listed = frozenset(feature.categories[code] for code in tree.categories(node))
            left = Among(feature.name, listed, False, False, feature.categories)
            return left, replace(left, negated=True, missing=missing_right)
        value = in_own_units(feature, float(tree.threshold[node]))
        if feature.indicates is not None:
            name, listed = subject(feature), frozenset([feature.indicates] if value < 1 else [])
            left = Among(name, listed, True, missing_left, self._levels.get(name))
            return left, replace(left, negated=False, missing=missing_right)
        if feature.part == "instant":
            text = spell_instant(value)
        elif feature.part == "time":
            text = spell_time(value)
        else:
            text, cell = self._texts_of(column)[value], in_own_units(feature, cell)
            if (cell <= float(text)) != (cell <= value):
                text = repr(value)
        return (
            Range(feature.name, None, Bound(value, text), missing_left),
            Range(feature.name, Bound(value, text), None, missing_right),
        )

    def _texts_of(self, column: int) -> dict[float, str]:
        if column not in self._texts:
            thresholds = np.unique(self._tree.threshold[self._tree.column == column]).tolist()
            feature = self._features[column]
            self._texts[column] = threshold_texts(in_own_units(feature, t) for t in thresholds)
        return self._texts[column]
