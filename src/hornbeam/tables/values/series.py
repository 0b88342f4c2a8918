"""A typed column's kind, and its values as that kind."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Indices, Kind
from hornbeam.core.time_zones import offsets_of
from hornbeam.core.wording import quote
from hornbeam.tables.names import escaped
from hornbeam.tables.values.cells import as_text


def kind_of(column: pl.Series) -> Kind | None:
    """None for lists and other cells that are not one value."""
    dtype = column.dtype
    if dtype.is_numeric() or dtype in (pl.Duration, pl.Null):
        return "number"
    if dtype in (pl.Date, pl.Datetime):
        return "date"
    if dtype == pl.Time:
        return "time"
    return None if dtype.is_nested() or dtype == pl.Object else "category"


def with_escaped_name(column: pl.Series) -> pl.Series:
    name = escaped(column.name)
    return column if name == column.name else column.alias(name)


def require_kind(column: pl.Series) -> Kind:
    if kind := kind_of(column):
        return kind
    raise InputError(
        f"Column {quote(column.name)} holds lists or other objects. "
        "A cell must be a string, a number or a date."
    )


def numbers_of(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        # NumPy divides as Python does; Polars would multiply by the inverse.
        return pl.Series(
            column.name, column.dt.total_microseconds().to_numpy() / 1e6, nan_to_null=True
        )
    if column.dtype.is_decimal():  # through text, which rounds correctly
        column = column.cast(pl.String)
    return column if column.dtype == pl.Float64 else column.cast(pl.Float64)


def datetimes_of(column: pl.Series, zone: str | None = None) -> pl.Series:
    """Dates on the zone's clock. Without a zone, or if they have none, on the clock as written."""
    if zone and zone_of(column):
        return on_clock_of(column.dt.epoch("us").cast(pl.Datetime("us")), zone)
    if column.dtype == pl.Datetime:
        column = column.dt.replace_time_zone(None)
    return column.cast(pl.Datetime("us"))


def zone_of(column: pl.Series) -> str | None:
    return getattr(column.dtype, "time_zone", None)


def on_clock_of(utc: pl.Series, zone: str) -> pl.Series:
    changes, seconds = offsets_of(zone)
    places = np.searchsorted(changes, utc.dt.epoch("us").fill_null(0).to_numpy() // 10**6, "right")
    return utc + pl.Series(np.array(seconds)[places] * 10**6).cast(pl.Duration("us"))


def texts_of(column: pl.Series) -> pl.Series:
    """Values as the names of categories."""
    require_kind(column)
    if column.dtype == pl.String:
        return column
    if column.dtype.is_integer() or column.dtype in (pl.Categorical, pl.Enum, pl.Boolean, pl.Null):
        return column.cast(pl.String)
    return map_distinct(column, as_text, pl.String)


def map_distinct(column: pl.Series, convert: Callable[[Any], Any], dtype: Any) -> pl.Series:
    """Convert each value, calling `convert` once for each that differs."""
    distinct = column.drop_nulls().unique()
    converted = pl.Series([convert(value) for value in distinct.to_list()], dtype=dtype)
    if distinct.is_empty():
        return converted.extend_constant(None, len(column)).alias(column.name)
    return column.replace_strict(distinct, converted, default=None, return_dtype=dtype)


def levels_of(column: pl.Series) -> tuple[dict[int, str], Indices] | None:
    """A categorical column's texts by their numbers, and each row's number (0 if missing).

    None for any other column, and where the numbers are too sparse to index an array.
    """
    if not isinstance(column.dtype, pl.Categorical | pl.Enum):
        return None
    physical = column.to_physical()
    if physical.null_count():
        physical = physical.cast(pl.Int64).fill_null(-1)
    numbers = np.add(physical.to_numpy(), 1, dtype=np.intp)
    if (last := numbers.max(initial=0)) > len(column) + 2**16:
        return None
    rows = np.full(last + 1, -1)
    rows[numbers] = np.arange(len(column))
    used = np.flatnonzero(rows[1:] >= 0) + 1
    return dict(zip(used.tolist(), column.gather(rows[used]).to_list(), strict=True)), numbers


def on_all_cores(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`. A Series' own methods use one core."""
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def count_missing(column: pl.Series) -> int:
    if column.dtype.is_float():
        # Nulls become NaN. On a short column this is many times quicker than asking Polars.
        return int(np.count_nonzero(np.isnan(column.to_numpy())))
    return column.null_count()


def sample_evenly(column: pl.Series, count: int) -> pl.Series:
    """About `count` of the values, from all over the column."""
    present = (
        column.drop_nulls()
        if 2 * column.null_count() > len(column) or len(column) <= 4 * count
        else column
    )
    if len(present) <= count:
        return present
    # Steps of the golden ratio never fall into step with a pattern in the rows.
    return present.gather(
        (np.arange(count) * 0.6180339887498949 % 1 * len(present)).astype(int)
    ).drop_nulls()


def without(texts: pl.Series, spellings: Collection[str]) -> pl.Series:
    """These spellings as nulls."""
    if not (texts.str.len_bytes() <= max(map(len, map(str.encode, spellings)), default=0)).any():
        return texts
    found = texts.is_in(list(spellings))
    return texts.set(found.fill_null(False), None) if found.any() else texts
