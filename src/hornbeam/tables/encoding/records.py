"""A few records as a matrix, without the cost of a data frame."""

import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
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
from hornbeam.tables.values.cells import Categories, as_text, declared_numbers, parse_number
from hornbeam.tables.values.dates import as_datetime, date_part, parse_date
from hornbeam.tables.values.missing import is_absent, is_missing_number
from hornbeam.tables.values.notation import Notation

_NO_OPTIONS = ReadOptions()


class _Text(NamedTuple):
    """A number or date that is written as text."""

    place: int  # of its first feature among the cells
    column: Column
    text: str


class RecordEncoder:
    """Encodes each record as a table of that one row would be. Safe to share between threads."""

    def __init__(self, schema: Schema) -> None:
        self._names = schema.names
        self._width = len(schema.features)
        self._columns = [
            (column, column.kind == "number" and not column.missing, Categories(column.categories))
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
                elif isinstance(value, list | tuple | set | dict | np.ndarray):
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


def _typed(column: Column, value: Any) -> float | datetime | str | None:
    """A number or date as the column's own kind, or else as text that is still to be parsed."""
    if is_absent(value) or _is_declared_missing(column, value):
        return None
    if column.kind == "date":
        value = value.astype("datetime64[s]").item() if isinstance(value, np.datetime64) else value
        if isinstance(value, date):
            return as_datetime(value)
    elif isinstance(value, timedelta | np.timedelta64):
        return float(np.timedelta64(value, "us") / np.timedelta64(1, "s"))
    elif isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, int):
        return float(value)
    text = str(as_text(value)).strip()
    if column.empty:
        return parse_number(text, booleans=True)
    return None if is_missing_number(text) else text


def _parse_texts(texts: list[_Text], row: int, cells: list[float]) -> None:
    notation = Notation(_NO_OPTIONS, Diagnostics("record"))
    for _, column, text in texts:
        notation.observe(column.name, column.kind, [text])
    for place, column, text in texts:
        settled, is_date = (
            notation.settle(column, [text], partial(_where, row, column)),
            column.parts,
        )
        value = parse_date(text, settled) if is_date else parse_number(text, settled, booleans=True)
        if value is None:
            raise InputError(f"{_where(row, column, text)} is not a {column.kind}.")
        features = _features(column, None if _is_declared_missing(column, value) else value)
        cells[place : place + len(features)] = features


def _features(column: Column, value: float | datetime | None) -> list[float]:
    if value is None:
        return [math.nan] * (len(column.parts) or 1)
    return (
        [date_part(value, part) for part in column.parts]
        if isinstance(value, datetime)
        else [value]
    )


def _is_declared_missing(column: Column, value: Any) -> bool:
    if not column.missing:
        return False
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return value in declared_numbers(column.missing)
    return str(as_text(value)).strip() in column.missing


def _where(row: int, column: Column, value: object) -> str:
    return f"Row {row}, column {quote(column.name)}: {quote(value)}"
