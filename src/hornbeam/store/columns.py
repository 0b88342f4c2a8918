"""The schema's columns in the file."""

from typing import Annotated, Literal, TypeAlias

import msgspec

from hornbeam.core.limits import MAX_CATEGORIES
from hornbeam.core.schema import Column
from hornbeam.store.checks import require, require_distinct
from hornbeam.store.entries import Entry

DatePart: TypeAlias = Literal["instant", "month", "day", "weekday", "hour"]


class ColumnEntry(Entry):
    name: str
    kind: Literal["number", "category", "date"]
    categories: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_CATEGORIES)]
    has_missing: bool
    parts: tuple[DatePart, ...] = msgspec.field(name="date_parts")
    missing: tuple[str, ...] = msgspec.field(name="missing_values")
    empty: bool = False
    decimal_comma: bool = False


def write_column(column: Column) -> ColumnEntry:
    return ColumnEntry(**vars(column))


def read_column(entry: ColumnEntry) -> Column:
    require(entry.kind == "category" or not entry.categories, "a number or date has categories")
    require_distinct(entry.categories, "categories of a column")
    require((entry.kind == "date") == bool(entry.parts), "a column has the wrong date parts")
    require_distinct(entry.parts, "parts of a date")
    return Column(**msgspec.structs.asdict(entry))
