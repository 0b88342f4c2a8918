"""Other libraries' tables as Polars frames, with their values as they are."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_ABSENT_KEYS, MAX_SPARSE_CELLS
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import check_width, is_sparse, with_escaped_names
from hornbeam.tables.formats.zoned import as_zoned_text, with_any_offset
from hornbeam.tables.names import escaped, require_distinct
from hornbeam.tables.values.cells import as_seconds, as_text
from hornbeam.tables.values.dates import as_datetime
from hornbeam.tables.values.missing import is_absent, unmasked
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER


@survives_fork
def as_frame(table: Any, used: Callable[[list[str]], Collection[str]] = list) -> pl.DataFrame:
    """A pandas, Polars or Arrow table, records, a dict of columns or a 2-D array (x0, x1...).

    `used` picks the columns that matter. The others may come back empty.
    """
    if isinstance(table, pl.DataFrame):
        return with_escaped_names(table)
    if isinstance(table, pl.LazyFrame):
        return with_escaped_names(table.collect())
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and hasattr(table, "columns")):
        return _from_columns([(str(name), values) for name, values in table.items()], used)
    if hasattr(table, "column_names") and hasattr(table, "columns"):
        return _from_columns(list(zip(table.column_names, table.columns, strict=True)), used)
    if hasattr(table, "__arrow_c_stream__") and getattr(table, "ndim", 2) == 2:
        types = str(getattr(table, "schema", ""))
        return with_escaped_names(with_any_offset(partial(pl.DataFrame, table), types))
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        keys = dict.fromkeys(key for record in table for key in record)
        check_keys(len(table), len(keys), sum(map(len, table)))
        if len(keys) * len(table) - sum(map(len, table)) > MAX_ABSENT_KEYS:
            raise _too_many_keys(len(table), len(keys), MAX_ABSENT_KEYS)
        columns = [(str(key), [record.get(key) for record in table]) for key in keys]
        return _from_columns(columns, used)
    is_list = isinstance(table, list | tuple)
    array = np.array(table, dtype=object) if is_list else np.asanyarray(table)
    if array.dtype.names:
        return _from_columns([(name, array[name]) for name in array.dtype.names], used)
    if array.ndim != 2:
        raise InputError(
            f"Expected a path, a data frame, a list of records or a 2-D array, not {quote(table)}."
        )
    return _from_columns([(f"x{at}", values) for at, values in enumerate(unmasked(array).T)], used)


def check_keys(records: int, keys: int, values: int) -> None:
    """Each key becomes a column, with a cell for every record."""
    check_width(keys)
    if is_sparse(records * keys, values):
        raise _too_many_keys(records, keys, MAX_SPARSE_CELLS)


def _too_many_keys(records: int, keys: int, limit: int) -> InputError:
    return InputError(
        f"{records:,} records have {keys:,} different keys, which leaves more than the limit of "
        f"{limit:,} cells empty. Keys must be column names."
    )


@survives_fork
def as_series(values: Any, name: str = "") -> pl.Series:
    """One column from any library, or a list."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "iloc"):
        return _from_pandas(values, name)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        values = unmasked(values)
        if values.dtype.kind == "M":
            return pl.Series(name, values.astype("datetime64[us]"))
        if values.dtype.kind == "m":
            return pl.Series(name, values / np.timedelta64(1, "s"))
        if values.dtype.kind in "biuf":
            wanted = np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
            return pl.Series(name, values.astype(wanted, copy=False))
        return _from_objects(values.tolist(), name)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        types = str(getattr(values, "type", ""))
        return with_any_offset(partial(pl.Series, values), types).alias(name)
    if isinstance(values, str | bytes) or not isinstance(values, Sequence):
        raise InputError(
            f"Column {quote(name)} must be a list of values, not {quote(values)}. "
            "For one record, use predict_one or put it in a list."
        )
    return _from_objects(list(values), name)


def stored_index(table: Any) -> list[str]:
    """The columns of an Arrow table that were the index of a pandas frame."""
    is_arrow = hasattr(table, "column_names") and hasattr(table, "schema")
    metadata = getattr(table.schema, "metadata", None) if is_arrow else None
    return index_columns((metadata or {}).get(b"pandas"))


def index_columns(pandas_metadata: str | bytes | None) -> list[str]:
    try:
        entries = json.loads(pandas_metadata or "{}")["index_columns"]
        return [entry for entry in entries if isinstance(entry, str)]  # a range is no column
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def _from_columns(
    columns: list[tuple[str, Any]], used: Callable[[list[str]], Collection[str]]
) -> pl.DataFrame:
    names = [escaped(name) for name, _ in columns]
    wanted = set(used(names))
    require_distinct([name if name in wanted else f"\n{at}" for at, name in enumerate(names)])
    try:
        series = {
            name: as_series(values, name)
            for name, (_, values) in zip(names, columns, strict=True)
            if name in wanted
        }
        "".join(names).encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The text {quote(error.object)} is not valid Unicode.") from None
    if len(lengths := {len(values) for values in series.values()}) > 1:
        raise InputError(f"The columns differ in length, from {min(lengths)} to {max(lengths)}.")
    if len(series) < len(names):
        empty = pl.Series(dtype=pl.Null).clear(max(lengths, default=0))
        series = {name: series.get(name, empty) for name in names}
    return pl.DataFrame(series)


def _from_pandas(column: Any, name: str) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return as_series(column.to_numpy(), name)
    if dtype.name == "category":
        names = pl.Series(name, [*map(as_text, dtype.categories), None], pl.String)
        return names.cast(pl.Categorical).gather(column.array.codes.astype(np.int64) % len(names))
    if getattr(dtype, "storage", None) == "pyarrow":
        return as_series(column.array.__arrow_array__(), name)
    if dtype.kind == "M" and hasattr(dtype, "tz"):
        utc = as_series(column.dt.tz_convert(None).to_numpy(), name)
        if zone := _zone_name(dtype.tz):
            return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        clocks = as_series(column.dt.tz_localize(None).to_numpy(), name)
        return as_zoned_text(clocks, (clocks - utc).dt.total_seconds())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = as_series(column.to_numpy(dtype.numpy_dtype, na_value=0), name)
        return values.set(pl.Series(column.isna().to_numpy()), None)
    return _from_objects(column.tolist(), name)


def _zone_name(zone: tzinfo | None) -> str | None:
    """From zoneinfo or pytz."""
    return "UTC" if zone == UTC else getattr(zone, "key", None) or getattr(zone, "zone", None)


def _from_objects(values: list[Any], name: str) -> pl.Series:
    """The narrowest type that holds them all; text for a mixture."""
    types = set(map(type, values)) - {type(None)}
    if not types <= {str, int, bool}:
        values = [None if is_absent(value) else value for value in values]
        types = set(map(type, values)) - {type(None)}

    def all_are(*bases: Any) -> bool:
        return all(issubclass(kind, bases) for kind in types)

    def series(convert: Any, dtype: Any) -> pl.Series:
        return pl.Series(name, [None if v is None else convert(v) for v in values], dtype)

    if types <= {str}:
        return pl.Series(name, values, pl.String)
    if all_are(bool, np.bool_):
        return series(bool, pl.Boolean)
    if np.timedelta64 in types:  # which passes for an integer
        values = [as_seconds(v) if isinstance(v, timedelta | np.timedelta64) else v for v in values]
        return _from_objects(values, name)
    if all_are(Integral) and all(value is None or abs(value) < 2**63 for value in values):
        return series(int, pl.Int64)
    if all_are(Real, Decimal, np.bool_) and not all_are(Integral):
        return series(float, pl.Float64)
    if all_are(np.datetime64):
        return as_series(np.array(values, "datetime64[us]"), name)
    if all_are(timedelta):
        return series(as_seconds, pl.Float64)
    if all_are(time):
        return series(lambda value: value.replace(tzinfo=None), pl.Time)
    if all_are(date):
        zones = {
            _zone_name(zone) or "" if (zone := getattr(value, "tzinfo", None)) else None
            for value in values
            if value is not None
        }
        if zones == {None}:
            return series(as_datetime, pl.Datetime("us"))
        if len(zones) == 1 and (shared := zones.pop()):
            utc = series(lambda value: as_datetime(value.astimezone(UTC)), pl.Datetime("us"))
            return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(shared)
    if any(issubclass(kind, list | tuple | set | dict | np.ndarray) for kind in types):
        return pl.Series(name, values, pl.Object)
    return series(_among_text, pl.String)


def _among_text(value: Any) -> str | None:
    """The float 1.234 gets a fourth decimal, so that its point cannot pass for a separator."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.isoformat()
    text = as_text(value)
    is_fraction = isinstance(value, float | np.floating | Decimal)
    return f"{text}0" if is_fraction and re.match(AMBIGUOUS_NUMBER, str(text)) else text
