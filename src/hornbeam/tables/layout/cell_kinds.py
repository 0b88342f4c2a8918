"""Telling values from words, before any column has a kind."""

import re
from collections import Counter
from collections.abc import Sequence

from hornbeam.tables.values.cells import TRUTHS, is_number
from hornbeam.tables.values.dates import parse_date, parse_time
from hornbeam.tables.values.missing import is_missing_number


def cell_kind(cell: str) -> str:
    if cell.replace(".", "", 1).isdecimal():
        return "value"
    if is_missing_number(cell):
        return "missing"
    return "value" if cell.lower() in TRUTHS or (len(cell) < 60 and _spells_value(cell)) else "word"


def _spells_value(cell: str) -> bool:
    if not re.search(r"\d", cell):
        return False
    if is_number(cell) or parse_time(cell) is not None:
        return True
    return any(parse_date(cell, order) for order in ("dmy", "mdy"))


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def commonest(numbers: Sequence[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]
