"""The target column as a target encodes it: positions among classes, or numbers."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError, option
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_CLASSES, MAX_TARGET
from hornbeam.core.schema import Flags, Label
from hornbeam.core.target import ClassTarget, Encoded, Target
from hornbeam.core.wording import listed, quote
from hornbeam.tables.names import unescaped
from hornbeam.tables.values.cells import Categories, as_text
from hornbeam.tables.values.series import (
    kind_of,
    map_distinct,
    numbers_of,
    texts_of,
    with_escaped_name,
)

MOST_LEVELS, MOST_CODES = 20, 100
_EVEN = 3  # among codes for classes, the commonest has at most that times the rows of the rarest


class Labels(NamedTuple):
    target: Target
    codes: Encoded  # of the labelled rows only
    labelled: Flags  # for every row

    @property
    def unlabelled(self) -> int:
        return len(self.labelled) - len(self.codes)


def _row(row: int) -> str:
    return f"row {row + 1:,}"


@survives_fork
def infer_labels(column: pl.Series) -> Labels:
    """An error unless the column holds classes that a model can learn."""
    column = with_escaped_name(column)
    name = quote(unescaped(column.name))
    if column.dtype.is_float() or column.dtype.is_decimal():
        column = numbers_of(column).fill_nan(None)
    elif not column.dtype.is_integer() and column.dtype != pl.Boolean:
        column = texts_of(column)
    present = column.drop_nulls()
    distinct = present.unique().sort()
    count, rows = len(distinct), len(present)
    if count == 0:
        raise InputError(f"The target {name} has no values, so there is nothing to learn from.")
    if count == 1:
        raise InputError(
            f"The target {name} has a single class, {quote(distinct[0])}. "
            "A classifier needs at least two."
        )
    if column.dtype.is_numeric() and _is_continuous(distinct, rows):
        raise InputError(
            f"The target {name} looks continuous: {count:,} different numbers in {rows:,} rows. "
            "Choose a model for numbers, or declare it as classes with "
            f"{option('categorical', column.name)}."
        )
    if count > MAX_CLASSES:
        raise InputError(f"The target {name} has {count:,} classes; the limit is {MAX_CLASSES:,}.")
    if count == rows > 20:
        raise InputError(f"The target {name} differs in every row, so it holds no classes.")
    if column.dtype == pl.String:
        codes = present.cast(pl.Enum(distinct)).to_physical().to_numpy()
    else:
        codes = np.searchsorted(distinct.to_numpy(), present.to_numpy())
    target = ClassTarget(unescaped(column.name), tuple(distinct))
    return Labels(target, codes.astype(np.int32), column.is_not_null().to_numpy())


@survives_fork
def match_labels(
    column: pl.Series, target: Target, extend: bool = False, place: Callable[[int], str] = _row
) -> Labels:
    """The column's labels among a model's classes; an error if one is not among them.

    With `extend`, other labels become classes after the model's, unless most rows have such.
    """
    if not target.classes:
        return number_labels(column, target, place)
    texts, classes = texts_of(with_escaped_name(column)), target.classes
    codes = _positions(texts, classes)
    if len(unknown := texts.filter(codes.is_null()).drop_nulls()):
        others = unknown.unique(maintain_order=True).to_list()
        if not extend or len(unknown) > codes.is_not_nan().sum():
            raise InputError(
                f"The target {quote(column.name)} has {listed(others, show=quote)}, "
                f"but the model's classes are {listed(classes, show=quote)}."
            )
        added = {_typed_like(classes[0], text.strip()) for text in others}
        target = ClassTarget(target.name, (*classes, *sorted(added, key=_numbers_first)))
        codes = codes.fill_null(_positions(texts, target.classes))
    found = codes.to_numpy()
    labelled = ~np.isnan(found)
    return Labels(target, found[labelled].astype(np.int32), labelled)


def number_labels(column: pl.Series, target: Target, place: Callable[[int], str] = _row) -> Labels:
    if column.dtype == pl.String and len(texts := texts_of(column).drop_nulls()):
        raise InputError(
            f"The target {quote(column.name)} must hold numbers, not {quote(texts[0])}."
        )
    values = numbers_of(column).to_numpy()
    if len(bad := np.flatnonzero(np.abs(values) > MAX_TARGET)):
        raise InputError(
            f"The target {quote(column.name)} is {values[bad[0]]:g} in {place(int(bad[0]))}. "
            f"It must be a number within ±{MAX_TARGET:g}, or missing."
        )
    labelled = ~np.isnan(values)
    return Labels(target, values[labelled] + 0.0, labelled)


def holds_quantities(column: pl.Series) -> bool:
    """Whether it holds numbers that are neither a few levels nor codes for classes."""
    if kind_of(column) != "number" or column.dtype == pl.Boolean:
        return False
    return not _are_classes(
        *np.unique(numbers_of(column).drop_nans().drop_nulls(), return_counts=True)
    )


def _are_classes(levels: np.ndarray, counts: np.ndarray) -> bool:
    if not np.isfinite(levels).all():
        return False
    if len(levels) <= 2:
        return True
    are_codes = levels[0] in (0, 1) and bool((np.diff(levels) == 1).all())
    if len(levels) <= MOST_LEVELS:
        return are_codes or len(levels) <= counts.sum() / (3 if (levels % 1).any() else 2)
    is_even = counts.max() <= _EVEN * counts.min() and counts.min() >= 5
    # Neighbouring values of a quantity are about equally common. Those of codes need not be.
    is_jagged = np.median(np.abs(np.diff(np.log(counts + 5)))) > np.log(2)
    return are_codes and len(levels) <= MOST_CODES and bool(is_even or is_jagged)


def _positions(texts: pl.Series, classes: Sequence[Label]) -> pl.Series:
    known = Categories([str(as_text(label)) for label in classes])
    return map_distinct(texts, known.code, pl.Float64)


def _typed_like(example: Label, text: str) -> Label:
    """The label as a number, if the model's classes are numbers and it spells one plainly."""
    if isinstance(example, str | bool) or not re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", text, re.A):
        return text
    number = float(text)
    return int(number) if isinstance(example, int) and number.is_integer() else number


def _numbers_first(label: Label) -> tuple[bool, Label]:
    return isinstance(label, str), label


def _is_continuous(distinct: pl.Series, rows: int) -> bool:
    """Half-point grades are classes if they repeat; whole numbers unless they hardly do."""
    count = len(distinct)
    if distinct.dtype.is_float() and not (distinct % 1 == 0).all():
        return count > 20 or count > rows / 3 or not distinct.is_finite().all()
    return count > 20 and count > rows / 5
