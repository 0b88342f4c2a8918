"""A few records as a matrix, without the cost of a data frame."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.core.errors import HornbeamWarning, InputError
from hornbeam.core.schema import Column, Matrix, Schema
from hornbeam.core.wording import quote
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.names import find_columns, fold
from hornbeam.tables.values.cells import (
    AMBIGUOUS_NUMBER,
    NO_NUMBER,
    POINT_CURRENCY,
    TRUTHS,
    Categories,
    as_text,
    is_absent,
    parse_number,
    thousands_note,
)
from hornbeam.tables.values.dates import as_datetime, date_part, parse_date


class RecordEncoder:
    """Encodes mappings from column name to value. Safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self._names = schema.names
        self._width = len(schema.features)
        self._plan = [
            (column, column.kind == "number" and not column.missing, Categories(column.categories))
            for column in schema.columns
        ]

    def encode(self, records: Iterable[Mapping[str, Any]], unseen: Unseen | None = None) -> Matrix:
        """Unseen categories are counted in `unseen`; without one, they give a warning."""
        tally = unseen
        cells: list[float] = []
        for row, record in enumerate(records, 1):
            for value, (column, is_number, known) in zip(
                self._values(record, row), self._plan, strict=True
            ):
                kind = type(value)
                if is_number and (kind is float or (kind is int and abs(value) < 1e308)):
                    cells.append(value)
                elif kind is str and value in known.exact:
                    cells.append(known.exact[value])
                elif column.missing and _is_declared_missing(column, value):
                    cells.extend([math.nan] * (len(column.parts) or 1))
                elif column.kind != "category":
                    cells.extend(_numbers(column, value, row))
                elif (code := known.code(_single(column, value, row))) is not None:
                    cells.append(code)
                else:
                    tally = tally or Unseen()
                    tally.add(column.name, [str(as_text(value))], 1)
                    cells.append(math.nan)
        if tally and unseen is None:
            tally.warn()
        return np.array(cells, dtype=np.float64).reshape(-1, self._width)

    def _values(self, record: Mapping[Any, Any], row: int) -> list[Any]:
        if type(record) is not dict:
            if not hasattr(record, "keys"):
                raise InputError(f"Row {row} must map column names to values: {quote(record)}.")
            record = dict(record)
        try:
            return [record[name] for name in self._names]
        except KeyError:
            named = {str(key): value for key, value in record.items()}
        try:
            return [named[name] for name in find_columns(self._names, list(named))]
        except InputError as error:
            message = str(error).replace("The table", f"Row {row}", 1)
            raise InputError(f"{message} Give None (null) for a missing value.") from None


def _is_declared_missing(column: Column, value: Any) -> bool:
    text = (as_text(value) or "").strip()
    if text in column.missing:
        return True
    number = parse_number(text) if column.kind == "number" else None
    return number is not None and number in map(parse_number, column.missing)


def _single(column: Column, value: Any, row: int) -> Any:
    if isinstance(value, list | tuple | set | dict | np.ndarray):
        raise InputError(
            f"Row {row}, column {quote(column.name)}: {quote(value)} is not one value."
        )
    return value


def _numbers(column: Column, value: Any, row: int) -> list[float]:
    """The features of a number or a date."""
    if is_absent(value) or (isinstance(value, str) and fold(value) in NO_NUMBER):
        return [math.nan] * (len(column.parts) or 1)
    try:
        if column.kind == "number":
            return [_number(column, value)]
        when = _datetime(value)
        return [date_part(when, part) for part in column.parts]
    except (ValueError, OverflowError) as error:
        if column.empty:
            return [math.nan]
        problem = "is too large" if isinstance(error, OverflowError) else error
        shown = "the number" if isinstance(error, OverflowError) else quote(value)
        raise InputError(f"Row {row}, column {quote(column.name)}: {shown} {problem}.") from None


def _number(column: Column, value: Any) -> float:
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, str):
        if column.decimal_comma and re.match(AMBIGUOUS_NUMBER, value):
            raise ValueError("could hold a decimal mark or a thousands mark. Give it as a number")
        if (
            "," in value
            and re.match(AMBIGUOUS_NUMBER, value)
            and not re.search(POINT_CURRENCY, value)
        ):
            warnings.warn(thousands_note(column.name, value), HornbeamWarning, stacklevel=2)
        for number in (parse_number(value), parse_number(value, ","), TRUTHS.get(fold(value))):
            if number is not None:
                return float(number)
    raise ValueError("is not a number")


def _datetime(value: Any) -> datetime:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[s]").item()
    if isinstance(value, date):
        return as_datetime(value)
    text = str(as_text(value))
    datetimes = {when for order in ("dmy", "mdy") if (when := parse_date(text, order))}
    if len(datetimes) > 1:
        raise ValueError("could have the day or the month first. Write it as year-month-day")
    if not datetimes:
        raise ValueError("is not a date")
    return datetimes.pop()
