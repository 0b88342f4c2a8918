"""A few records as a matrix, without the cost of a data frame."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Column, Matrix, Schema
from hornbeam.core.wording import quote
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.names import find_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.cells import (
    PERCENT_SIGN,
    Categories,
    as_seconds,
    as_text,
    declared_numbers,
    parse_number,
    shifted,
)
from hornbeam.tables.values.dates import (
    as_datetime,
    date_part,
    hours_of,
    in_zone,
    parse_date,
    parse_time,
    written_offset,
)
from hornbeam.tables.values.missing import is_absent, is_missing_number
from hornbeam.tables.values.notation import Notation

_NO_OPTIONS = ReadOptions()


class _Text(NamedTuple):
    """A number, date or time that is written as text."""

    place: int  # of its first feature among the cells
    column: Column
    text: str


class RecordEncoder:
    """Encodes each record as a table of that one row would be. Safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self._names = schema.names
        self._width = len(schema.features)
        self._columns = [
            (
                column,
                column.kind == "number" and not declared_numbers(column.missing),
                Categories(column.categories),
            )
            for column in schema.columns
        ]

    def encode(self, records: Iterable[Mapping[str, Any]], unseen: Unseen | None = None) -> Matrix:
        """Unseen categories are counted in `unseen`; without one, they give a warning."""
        tally = unseen
        cells: list[float] = []
        for row, record in enumerate(records, 1):
            texts = []
            for value, (column, is_number, known) in zip(
                self._values(record, row), self._columns, strict=True
            ):
                kind = type(value)
                if is_number and (kind is float or (kind is int and abs(value) < 1e308)):
                    cells.append(value)
                elif kind is str and value in known.exact:
                    cells.append(known.exact[value])
                elif isinstance(value, list | tuple | set | dict | np.ndarray) and not is_absent(
                    value
                ):
                    raise InputError(f"{_where(row, column, value)} is not one value.")
                elif column.kind != "category":
                    if isinstance(typed := _typed(column, value), str):
                        texts.append(_Text(len(cells), column, typed))
                        typed = None
                    cells += _features(column, typed)
                elif (code := known.code(value)) is not None:
                    cells.append(code)
                else:
                    if not _is_declared_missing(column, value):
                        tally = tally or Unseen()
                        tally.add(column.name, [str(as_text(value))], 1)
                    cells.append(math.nan)
            if texts:
                _parse_texts(texts, row, cells)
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


def _typed(column: Column, value: Any) -> float | datetime | time | str | None:
    """A value as the column's own kind, or else as text that is still to be parsed."""
    if isinstance(value, timedelta | np.timedelta64) and column.kind == "number":
        value = as_seconds(value)
    elif isinstance(value, np.datetime64):
        value = value.astype("datetime64[s]").item()
    if is_absent(value) or _is_declared_missing(column, value):
        return None
    if column.kind == "date":
        if isinstance(value, date):
            ahead = value.utcoffset() if isinstance(value, datetime) else None
            offset = None if ahead is None else int(ahead.total_seconds())
            return in_zone(as_datetime(value), offset, column.time_zone)
    elif column.kind == "time":
        if isinstance(value, time):
            return value
    elif isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, int):
        return float(value)
    text = str(as_text(value)).strip()
    if column.empty:
        return parse_number(text, booleans=True)
    return None if is_missing_number(text) else text


def _parse_texts(texts: list[_Text], row: int, cells: list[float]) -> None:
    notation = Notation(_NO_OPTIONS, Diagnostics("record"))
    for _, column, text in texts:
        if column.kind != "time":
            notation.observe(column, [text])
    for place, column, text in texts:
        value = _parse(column, text, notation, partial(_where, row, column))
        if value is None:
            raise InputError(f"{_where(row, column, text)} is not a {column.kind}.")
        features = _features(column, None if _is_declared_missing(column, value) else value)
        cells[place : place + len(features)] = features


def _parse(
    column: Column, text: str, notation: Notation, where: Callable[[str], str]
) -> float | datetime | time | None:
    if column.kind == "time":
        return parse_time(text)
    settled = notation.settle(column, [text], where)
    if column.kind == "number":
        number = parse_number(text, settled, booleans=True)
        if number is None or not re.search(PERCENT_SIGN, text):
            return number
        return shifted(number, notation.percent_places(column, text, where))
    if (when := parse_date(text, settled)) is None:
        return None
    notation.note_century(column.name, text, when)
    return in_zone(when, written_offset(text), column.time_zone) if column.time_zone else when


def _features(column: Column, value: float | datetime | time | None) -> list[float]:
    if value is None:
        return [math.nan] * (len(column.parts) or 1)
    if isinstance(value, datetime):
        return [date_part(value, part) for part in column.parts]
    return [hours_of(value) if isinstance(value, time) else value]


def _is_declared_missing(column: Column, value: Any) -> bool:
    if not column.missing:
        return False
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return value in declared_numbers(column.missing)
    if isinstance(value, time) and column.kind == "time":
        return value in map(parse_time, column.missing)
    return str(as_text(value)).strip() in column.missing


def _where(row: int, column: Column, value: object) -> str:
    return f"Row {row}, column {quote(column.name)}: {quote(value)}"
