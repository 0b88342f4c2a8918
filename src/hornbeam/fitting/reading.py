"""Reading a labelled table, and handing the reader's choices on to the schema."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import polars as pl

from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices, Schema
from hornbeam.core.target import NumberTarget
from hornbeam.fitting.recipe import Recipe
from hornbeam.model import Model
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.infer import Choice, choose_columns
from hornbeam.tables.formats.frames import as_frame, stored_index
from hornbeam.tables.read import read_table, read_whole, with_own_names
from hornbeam.tables.values.series import with_escaped_name


@dataclass(frozen=True, eq=False)
class LabelledTable:
    frame: pl.DataFrame
    recipe: Recipe
    diagnostics: Diagnostics

    @survives_fork
    def rows_at(self, positions: Indices) -> pl.DataFrame:
        return self.frame[positions]

    def choose_columns(self, rows: pl.DataFrame, target: str, aside: Sequence[str]) -> Choice:
        """The schema of `rows`, which are some of the frame's, without the columns set `aside`."""
        recipe = self.recipe
        return choose_columns(
            rows, target, recipe.features, aside, recipe.reading, self.diagnostics
        )


def read_training_table(
    table: Any, recipe: Recipe, columns: Sequence[str] | None, drop: Sequence[str]
) -> LabelledTable:
    """Only `columns`, or all but `drop`."""
    column_options = ColumnOptions(recipe.reading, None, columns, drop, target=str(recipe.target))
    frame, diagnostics = _read(table, column_options)
    return LabelledTable(frame, recipe, diagnostics)


@survives_fork
def read_labelled(table: Any, model: Model, recipe: Recipe) -> LabelledTable:
    """A table to score a model on, read as its training table was."""
    target, columns, diagnostics = model.output.target, model.schema.columns, Diagnostics()
    if isinstance(target, NumberTarget) and target.column:
        columns += (replace(target.column, name=recipe.target or target.name),)
    frame = read_whole(table, ColumnOptions(recipe.reading, Schema(columns)), diagnostics)
    return LabelledTable(with_own_names(frame), recipe, diagnostics)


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
