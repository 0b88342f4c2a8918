"""Dates in a time zone that has no name, such as +05:30.

Polars has no type for them, so they become ISO text, which keeps both the clock and the offset.
"""

import os
import re
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

import polars as pl

from hornbeam.core.time_zones import parse_offset, spell_offset
from hornbeam.tables.values.series import map_distinct

Table = TypeVar("Table", pl.DataFrame, pl.Series)

_ZONED_TEXT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,}[-+][0-9]{2}:[0-9]{2}$"
_UNCHECKED = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_lock = threading.Lock()


def as_zoned_text(clocks: pl.Series, offsets: pl.Series) -> pl.Series:
    """`offsets` are seconds ahead of UTC."""
    texts = clocks.alias("").dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    return (texts + map_distinct(offsets.alias(""), spell_offset, pl.String)).alias(clocks.name)


def is_zoned_text(column: pl.Series) -> bool:
    if column.dtype != pl.String or not re.match(_ZONED_TEXT, str(column.first(ignore_nulls=True))):
        return False
    return column.str.contains(_ZONED_TEXT).all()


def with_any_offset(load: Callable[[], Table], types: str) -> Table:
    """What `load` makes of Arrow data. `types` is any text that lists the data's types."""
    if not re.search(r"[-+][0-9]{2}:(?!00)[0-9]{2}", types):
        return load()
    with _lock:
        before, os.environ[_UNCHECKED] = os.environ.get(_UNCHECKED, "0"), "1"
        try:
            pl.Config.reload_env_vars()
            table = load()
            if isinstance(table, pl.Series):
                return _spelled(table)
            return pl.DataFrame({column.name: _spelled(column) for column in table})
        finally:
            os.environ[_UNCHECKED] = before
            pl.Config.reload_env_vars()


def _spelled(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if not isinstance(dtype, pl.Datetime) or not (offset := parse_offset(dtype.time_zone or "")):
        return column
    utc = column.to_physical().cast(pl.Datetime(dtype.time_unit))
    offsets = pl.repeat(offset, len(column), eager=True)
    return as_zoned_text(utc + timedelta(seconds=offset), offsets)
