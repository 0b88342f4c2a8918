"""The schema's columns in the file."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from hornbeam.core.limits import MAX_CATEGORIES
from hornbeam.core.schema import Column, Reading
from hornbeam.core.time_zones import offsets_of
from hornbeam.store.checks import require, require_distinct
from hornbeam.store.entries import Entry

DatePart: TypeAlias = Literal["instant", "month", "day", "weekday", "hour", "time"]


class ReadingEntry(Entry, omit_defaults=True):
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    percent: Literal["points", "fraction", "unknown"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_zone: str | None = None


class ColumnEntry(Entry):
    name: str
    kind: Literal["number", "category", "date", "time"]
    categories: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_CATEGORIES)]
    has_missing: bool
    parts: tuple[DatePart, ...] = msgspec.field(name="date_parts")
    missing: tuple[str, ...] = msgspec.field(name="missing_values")
    empty: bool = False
    decimal_comma: bool = False
    reading: ReadingEntry | None = None


def write_column(column: Column) -> ColumnEntry:
    reading: Any = column.reading and ReadingEntry(**vars(column.reading))
    return ColumnEntry(**vars(column) | {"reading": reading})


def read_column(entry: ColumnEntry) -> Column:
    require(entry.kind == "category" or not entry.categories, "a number or date has categories")
    require_distinct(entry.categories, "categories of a column")
    is_dated = bool(entry.parts) and "time" not in entry.parts
    fitting = {"date": is_dated, "time": entry.parts == ("time",)}.get(entry.kind, not entry.parts)
    require(fitting, "a column has the wrong date parts")
    require_distinct(entry.parts, "parts of a date")
    reading: Any = entry.reading and _read_reading(entry.reading)
    return Column(**msgspec.structs.asdict(entry) | {"reading": reading})


def _read_reading(entry: ReadingEntry) -> Reading:
    try:
        "".encode(entry.encoding or "utf-8")
        offsets_of(entry.time_zone or "UTC")
    except (LookupError, ValueError):
        require(False, "a column has an unknown encoding or time zone")
    return Reading(**msgspec.structs.asdict(entry))
