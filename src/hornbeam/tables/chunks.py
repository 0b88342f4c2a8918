"""Rows as the reader hands them from one stage to the next."""

from typing import NamedTuple

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_COLUMNS


class Row(NamedTuple):
    line: int
    cells: list[str]  # without surrounding space
    breaks: int = 0  # more lines that it takes, where a cell has line breaks


class Chunk(NamedTuple):
    """Consecutive rows. A column is text unless its format, or plain digits, gave it a type."""

    frame: pl.DataFrame
    lines: "pl.Series | range"  # where each row starts in its source


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
