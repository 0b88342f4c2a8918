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

Kind: TypeAlias = Literal["number", "category", "date", "time"]
# "instant" is whole seconds since EPOCH on the column's clock; "weekday" is 1 (Monday) to 7.
# "time" is the one part of a time of day: hours since midnight, so 09:30 is 9.5.
DatePart: TypeAlias = Literal["instant", "month", "day", "weekday", "hour", "time"]
# Whether 45% is 45 or 0.45 among a column's numbers.
Percent: TypeAlias = Literal["points", "fraction", "unknown"]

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
class Reading:
    """The choices that reading made for a column in training. None where it had none to make."""

    encoding: str | None = None  # of the file, unless that was Unicode
    separator: str | None = None  # of the file, where `decimal` is set
    decimal: Literal[".", ","] | None = None
    percent: Percent | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_zone: str | None = None  # a name such as Asia/Tokyo, or an offset such as +05:30


@dataclass(frozen=True)
class Column:
    """One column of the user's table, as training saw it."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # sorted
    has_missing: bool = False
    parts: tuple[DatePart, ...] = ()  # for a date: its features
    missing: tuple[str, ...] = ()  # values, such as -999, that training took for missing
    empty: bool = False  # it had no value, so it is a number only in name and takes words too
    decimal_comma: bool = False  # all that format version 1 kept of the reading: 1.234 is refused
    reading: Reading | None = None  # None in format version 1, and for an array's column

    @property
    def time_zone(self) -> str | None:
        """The clock that a date's features follow. Without one, a date counts as it is written."""
        return self.reading.time_zone if self.reading else None

    @property
    def features(self) -> tuple[Feature, ...]:
        if self.parts:
            return tuple(
                Feature(
                    self.name if part in ("instant", "time") else f"{self.name} ({part})",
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


def spell_time(hours: float) -> str:
    """A value of a "time" feature as a clock shows it."""
    if not 0 <= hours < 24:
        return repr(hours)
    return f"{EPOCH + timedelta(hours=hours):%H:%M:%S}".removesuffix(":00")


def features_by_column(features: tuple[Feature, ...]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        places.setdefault(feature.source, []).append(place)
    return places
