"""Rows as the reader hands them from one stage to the next."""

from typing import NamedTuple

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_COLUMNS, MAX_SPARSE_CELLS
from hornbeam.tables.names import escaped, require_distinct


class Row(NamedTuple):
    line: int
    cells: list[str]  # without surrounding space
    breaks: int = 0  # more lines that it takes, where a cell has line breaks
    named: bool = False  # whether its first cell is quoted as R quotes a row's name

    @property
    def next_line(self) -> int:
        return self.line + 1 + self.breaks


class Chunk(NamedTuple):
    """Consecutive rows. A column is text unless its format, or plain digits, gave it a type."""

    frame: pl.DataFrame
    lines: "pl.Series | range"  # where each row starts in its source


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def is_sparse(cells: int, filled: int) -> bool:
    """Whether a table would take far more memory than its values do."""
    return cells > max(MAX_SPARSE_CELLS, 200 * filled)


def renamed(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if names == frame.columns:
        return frame
    require_distinct(names)
    return pl.DataFrame(dict(zip(names, frame, strict=True)))


def with_escaped_names(frame: pl.DataFrame) -> pl.DataFrame:
    return renamed(frame, list(map(escaped, frame.columns)))
