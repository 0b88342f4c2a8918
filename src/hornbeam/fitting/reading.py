"""Reading a table for training, and handing the reader's choices on to the schema."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import polars as pl

from hornbeam.core.forks import survives_fork
from hornbeam.fitting.recipe import Recipe
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.infer import Choice, choose_columns
from hornbeam.tables.formats.frames import as_frame, stored_index
from hornbeam.tables.names import match_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_table, read_whole


@dataclass(frozen=True, eq=False)
class TrainingTable:
    frame: pl.DataFrame
    recipe: Recipe
    diagnostics: Diagnostics

    def choose_columns(self, rows: pl.DataFrame, target: str, aside: Sequence[str]) -> Choice:
        """The schema of `rows`, which are some of the frame's, without the columns set `aside`."""
        reading, index = self.recipe.reading, self.diagnostics.stored_index
        return choose_columns(
            rows, target, self.recipe.features, aside, reading.missing, reading.decimal, index
        )


def read_training_table(
    table: Any, recipe: Recipe, columns: Sequence[str] | None, drop: Sequence[str]
) -> TrainingTable:
    """Only `columns`, or all but `drop`."""
    frame, diagnostics = _read(table, str(recipe.target), recipe.reading, columns, drop)
    return TrainingTable(frame, recipe, diagnostics)


@survives_fork
def _read(
    table: Any,
    target: str,
    reading: ReadOptions,
    columns: Sequence[str] | None,
    drop: Sequence[str],
) -> tuple[pl.DataFrame, Diagnostics]:
    diagnostics = Diagnostics(stored_index=stored_index(table))
    table, reading = _keeping_label_type(table, target, reading)
    return read_whole(table, ColumnOptions(reading, None, columns, drop), diagnostics), diagnostics


def _keeping_label_type(table: Any, target: str, reading: ReadOptions) -> tuple[Any, ReadOptions]:
    """A file's cells have no types, but a frame's labels come back as they were given."""
    if isinstance(table, str | PathLike):
        return table, reading
    if (
        hasattr(table, "iloc")
        and target in table
        and getattr(table[target], "dtype", 0) == "category"
    ):
        table = table.astype({target: object})
    frame = as_frame(table)
    name = match_columns([target], frame.columns).get(target)
    if name is not None and frame[name].dtype == pl.String and target not in reading.numeric:
        reading = replace(reading, categorical=(*reading.categorical, name))
    return frame, reading


def typed_column(column: pl.Series, recipe: Recipe) -> pl.Series:
    """Reading by a model's schema leaves other columns as they are written."""
    if column.dtype != pl.String or not len(column):
        return column
    return read_table({column.name: column}, decimal=recipe.reading.decimal).to_series()
