"""What a model knows about its table: the columns it reads and the matrix they become."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Column:
    """One column of the user's table, as training saw it."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # sorted
    has_missing: bool = False

    @property
    def features(self) -> tuple[Feature, ...]:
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
    def features(self) -> tuple[Feature, ...]:
        return tuple(feature for column in self.columns for feature in column.features)
