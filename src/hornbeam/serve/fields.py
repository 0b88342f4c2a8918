"""What a request may hold for each of a model's columns."""

from functools import cached_property
from types import NoneType
from typing import Any

from hornbeam.core.schema import Column
from hornbeam.tables.values.cells import TRUTHS, Categories, as_text, parse_number

JSON_TYPES = {
    float: "number",
    int: "number",
    str: "string",
    bool: "boolean",
    NoneType: "null",
}


class Field:
    def __init__(self, column: Column) -> None:
        self.column = column
        self.types = {*_value_types(column), NoneType}
        self.json_types = list(dict.fromkeys(JSON_TYPES[t] for t in JSON_TYPES if t in self.types))

    @property
    def example(self) -> Any:
        if self.column.kind == "category":
            return next(iter(self.column.categories), None)
        return {"number": 0, "date": "2000-01-01", "time": "09:30"}[self.column.kind]

    def is_unseen(self, value: Any) -> bool:
        return self._categories.code(value) is None and as_text(value) not in self.column.missing

    @cached_property
    def _categories(self) -> Categories:
        return Categories(self.column.categories)


def _value_types(column: Column) -> list[type]:
    """A category may be sent as the number or the boolean that it spells."""
    if column.kind == "number":
        return [float, int]
    types: list[type] = [str]
    if any(parse_number(category) is not None for category in column.categories):
        types += [float, int]
    if any(category.lower() in TRUTHS for category in column.categories):
        types.append(bool)
    return types
