"""Other libraries' tables as Polars frames, with their values as they are."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_ABSENT_KEYS
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import check_width
from hornbeam.tables.names import require_distinct
from hornbeam.tables.values.cells import as_text
from hornbeam.tables.values.dates import as_datetime
from hornbeam.tables.values.missing import is_absent
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER


@survives_fork
def as_frame(table: Any) -> pl.DataFrame:
    """A pandas, Polars or Arrow table, records, a dict of columns or a 2-D array (x0, x1...)."""
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and hasattr(table, "columns")):
        return _from_columns([(str(name), values) for name, values in table.items()])
    if hasattr(table, "__arrow_c_stream__") and getattr(table, "ndim", 2) == 2:
        require_distinct(getattr(table, "column_names", ()))
        return pl.DataFrame(table)
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        keys = dict.fromkeys(key for record in table for key in record)
        check_width(len(keys))
        if len(keys) * len(table) - sum(map(len, table)) > MAX_ABSENT_KEYS:
            raise InputError(
                f"{len(table):,} records have {len(keys):,} different keys, which leaves more "
                f"than the limit of {MAX_ABSENT_KEYS:,} cells empty. Keys must be column names."
            )
        return _from_columns([(str(key), [record.get(key) for record in table]) for key in keys])
    array = np.array(table, dtype=object) if isinstance(table, list | tuple) else np.asarray(table)
    if array.dtype.names:
        return _from_columns([(name, array[name]) for name in array.dtype.names])
    if array.ndim != 2:
        raise InputError(
            f"Expected a path, a data frame, a list of records or a 2-D array, not {quote(table)}."
        )
    return _from_columns([(f"x{place}", values) for place, values in enumerate(array.T)])


@survives_fork
def as_series(values: Any, name: str = "") -> pl.Series:
    """One column from any library, or a list."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "iloc"):
        return _from_pandas(values, name)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        if values.dtype.kind == "M":
            return pl.Series(name, values.astype("datetime64[us]"))
        if values.dtype.kind == "m":
            return pl.Series(name, values / np.timedelta64(1, "s"))
        if values.dtype.kind in "biuf":
            wanted = np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
            return pl.Series(name, values.astype(wanted, copy=False))
        return _from_objects(values.tolist(), name)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(values).alias(name)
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


def _from_columns(columns: list[tuple[str, Any]]) -> pl.DataFrame:
    require_distinct([name for name, _ in columns])
    try:
        series = {name: as_series(values, name) for name, values in columns}
        "".join(series).encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The text {quote(error.object)} is not valid Unicode.") from None
    if len(lengths := {len(values) for values in series.values()}) > 1:
        raise InputError(f"The columns differ in length, from {min(lengths)} to {max(lengths)}.")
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
    if dtype.kind == "M":
        return as_series(column.dt.tz_localize(None).to_numpy(), name)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = as_series(column.to_numpy(dtype.numpy_dtype, na_value=0), name)
        return values.set(pl.Series(column.isna().to_numpy()), None)
    return _from_objects(column.tolist(), name)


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
    if all_are(Integral) and all(value is None or abs(value) < 2**63 for value in values):
        return series(int, pl.Int64)
    if all_are(Real, Decimal, np.bool_) and not all_are(Integral):
        return series(float, pl.Float64)
    if all_are(np.datetime64):
        return as_series(np.array(values, "datetime64[us]"), name)
    if all_are(timedelta):
        return series(timedelta.total_seconds, pl.Float64)
    if all_are(date):
        return series(as_datetime, pl.Datetime("us"))
    if any(issubclass(kind, list | tuple | set | dict | np.ndarray) for kind in types):
        return pl.Series(name, values, pl.Object)
    return series(_among_text, pl.String)


def _among_text(value: Any) -> str | None:
    """The float 1.234 gets a fourth decimal, so that its point cannot pass for a separator."""
    text = as_text(value)
    is_fraction = isinstance(value, float | np.floating | Decimal)
    return f"{text}0" if is_fraction and re.match(AMBIGUOUS_NUMBER, str(text)) else text
