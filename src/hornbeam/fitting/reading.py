"""Reading a table for training, and handing the reader's choices on to the schema."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from typing import Any

import polars as pl

from hornbeam.core.forks import survives_fork
from hornbeam.fitting.recipe import Recipe
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.infer import Choice, choose_columns
from hornbeam.tables.formats.frames import as_frame, stored_index
from hornbeam.tables.read import read_table, read_whole
from hornbeam.tables.values.series import with_escaped_name


@dataclass(frozen=True, eq=False)
class TrainingTable:
    frame: pl.DataFrame
    recipe: Recipe
    diagnostics: Diagnostics

    def place(self, row: int) -> str:
        """Where a row of the frame is in the user's table."""
        header = self.diagnostics.header
        if header is None:
            return f"row {row + 1:,}"
        line = max(header, default=0) + row + 1
        for skipped in sorted(chain(*self.diagnostics.skipped.values())):
            line += max(header, default=0) < skipped <= line
        return f"{self.diagnostics.place(line).lower()} (row {row + 1:,} of the data)"

    def choose_columns(self, rows: pl.DataFrame, target: str, aside: Sequence[str]) -> Choice:
        """The schema of `rows`, which are some of the frame's, without the columns set `aside`."""
        recipe = self.recipe
        return choose_columns(
            rows, target, recipe.features, aside, recipe.reading, self.diagnostics
        )


def read_training_table(
    table: Any, recipe: Recipe, columns: Sequence[str] | None, drop: Sequence[str]
) -> TrainingTable:
    """Only `columns`, or all but `drop`."""
    column_options = ColumnOptions(recipe.reading, None, columns, drop, target=str(recipe.target))
    frame, diagnostics = _read(table, column_options)
    return TrainingTable(frame, recipe, diagnostics)


@survives_fork
def _read(table: Any, column_options: ColumnOptions) -> tuple[pl.DataFrame, Diagnostics]:
    diagnostics = Diagnostics(stored_index=stored_index(table))
    return read_whole(*_keeping_label_type(table, column_options), diagnostics), diagnostics


def _keeping_label_type(table: Any, column_options: ColumnOptions) -> tuple[Any, ColumnOptions]:
    """A file's cells have no types, but a frame's labels come back as they were given."""
    if isinstance(table, str | PathLike):
        return table, column_options
    target, reading = str(column_options.target), column_options.options
    if (
        hasattr(table, "iloc")
        and target in table
        and getattr(table[target], "dtype", 0) == "category"
    ):
        table = table.astype({target: object})
    frame = as_frame(table, column_options.used)
    name = column_options.target_in(frame.columns)
    if name is not None and frame[name].dtype == pl.String and target not in reading.numeric:
        reading = replace(reading, categorical=(*reading.categorical, name))
    return frame, replace(column_options, options=reading)


def typed_column(column: pl.Series, recipe: Recipe) -> pl.Series:
    """Reading by a model's schema leaves other columns as they are written."""
    if column.dtype != pl.String or not len(column):
        return column
    typed = read_table({column.name: column}, decimal=recipe.reading.decimal).to_series()
    return with_escaped_name(typed)
