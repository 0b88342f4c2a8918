"""What a model knows about its table: the columns it reads and the matrix they become."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Label: TypeAlias = str | int | float | bool
Floats: TypeAlias = "NDArray[np.float64]"
Indices: TypeAlias = "NDArray[np.integer]"
Flags: TypeAlias = "NDArray[np.bool_]"
# Rows by features, in any memory order. A category is its position in `Feature.categories`,
# and NaN is a missing value or an unseen category.
Matrix: TypeAlias = "NDArray[np.float64]"

Kind: TypeAlias = Literal["number", "category", "date"]
# "instant" is whole seconds since EPOCH on the clock as written; "weekday" is 1 (Monday) to 7.
DatePart: TypeAlias = Literal["instant", "month", "day", "weekday", "hour"]

EPOCH = datetime(1970, 1, 1)
# Shares of votes this close to a row's highest are tied with it: only rounding parts them.
TIE_TOLERANCE = 2.0**-44


@dataclass(frozen=True)
class Feature:
    """One column of a matrix, and how to speak of it in the user's terms."""

    name: str
    source: str  # the table's column that it comes from
    categories: tuple[str, ...] | None = None  # None for a number
    has_missing: bool = False  # in the training rows
    indicates: str | None = None  # for a dummy: the category of `source` that 1 stands for
    # value * scale + offset undoes any standardising.
    scale: float = 1.0
    offset: float = 0.0
    part: DatePart | None = None  # for a date: which number of it this is


@dataclass(frozen=True)
class Column:
    """One column of the user's table, as training saw it."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # sorted
    has_missing: bool = False
    parts: tuple[DatePart, ...] = ()  # for a date: its features
    missing: tuple[str, ...] = ()  # values, such as -999, that the user declared missing
    empty: bool = False  # it had no value, so it is a number only in name and takes words too
    decimal_comma: bool = False  # training was told so, and 1.234 must not pass for a fraction

    @property
    def features(self) -> tuple[Feature, ...]:
        if self.kind == "date":
            return tuple(
                Feature(
                    self.name if part == "instant" else f"{self.name} ({part})",
                    self.name,
                    has_missing=self.has_missing,
                    part=part,
                )
                for part in self.parts
            )
        categories = self.categories if self.kind == "category" else None
        return (Feature(self.name, self.name, categories, self.has_missing),)


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads, in the order of its matrix."""

    columns: tuple[Column, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether an array of numbers is its matrix already."""
        return all(column.kind == "number" and not column.missing for column in self.columns)

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(feature for column in self.columns for feature in column.features)


def spell_instant(seconds: float) -> str:
    """A value or threshold of an "instant" feature as a date, for people to read."""
    first, last = ((when - EPOCH).total_seconds() for when in (datetime.min, datetime.max))
    if not first <= seconds < last:
        return repr(seconds)
    return str(EPOCH + timedelta(seconds=seconds // 1)).removesuffix(" 00:00:00")
