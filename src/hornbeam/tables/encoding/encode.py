"""A table as the matrix of a schema's features."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Column, Floats, Matrix, Schema
from hornbeam.tables.encoding.unseen import EXAMPLES, Unseen
from hornbeam.tables.names import find_columns
from hornbeam.tables.read import read_table
from hornbeam.tables.values.cells import Categories, parse_number
from hornbeam.tables.values.missing import unmasked
from hornbeam.tables.values.series import (
    datetimes_of,
    kind_of,
    levels_of,
    map_distinct,
    numbers_of,
    texts_of,
    with_escaped_name,
)


def encode_table(schema: Schema, table: Any, unseen: Unseen | None = None) -> Matrix:
    """A path, a frame or records, matched by name; or a 2-D array, matched by position.

    Unseen categories are counted in `unseen`; without one, they give a warning.
    """
    if isinstance(table, list | tuple):
        if not table:
            return np.empty((0, len(schema.features)))
        if isinstance(table[0], list | tuple):
            table = np.array(table, dtype=object)
    if isinstance(table, np.ndarray) and table.ndim == 2:
        if table.shape[1] != len(schema.columns):
            raise InputError(
                f"The array has {table.shape[1]} columns, but the model reads "
                f"{len(schema.columns)}. Pass a data frame to match columns by name."
            )
        table = unmasked(table)
        if table.dtype.kind in "biuf" and schema.is_numeric:
            return np.asarray(table, dtype=np.float64)
        table = dict(zip(schema.names, table.T, strict=True))
    return encode_frame(schema, read_table(table, schema=schema, columns=()), unseen)


def encode_frame(schema: Schema, frame: pl.DataFrame, unseen: Unseen | None = None) -> Matrix:
    """The same for a frame whose number and date columns are typed already."""
    matrix, found = _encoded(schema, frame)
    if unseen is None:
        found.warn()
    else:
        for column, count in found.counts.items():
            unseen.add(column, found.examples[column], count)
    return matrix


@survives_fork
def _encoded(schema: Schema, frame: pl.DataFrame) -> tuple[Matrix, Unseen]:
    unseen = Unseen()
    names = find_columns(schema.names, frame.columns)
    matrix = np.empty((frame.height, len(schema.features)), order="F")
    features = (
        feature
        for column, name in zip(schema.columns, names, strict=True)
        for feature in _features(column, with_escaped_name(frame.get_column(name)), unseen)
    )
    for place, feature in enumerate(features):
        matrix[:, place] = feature
    return matrix, unseen


def _features(column: Column, values: pl.Series, unseen: Unseen) -> Iterator[Floats]:
    if column.empty and kind_of(values) != "number":
        yield map_distinct(
            texts_of(values), partial(parse_number, booleans=True), pl.Float64
        ).to_numpy()
    elif column.kind == "number":
        yield numbers_of(values).to_numpy()
    elif column.kind == "category":
        yield _codes(column, values, unseen)
    elif column.kind == "time":
        yield (values.cast(pl.Time).to_physical() // 10**9).to_numpy() / 3600
    else:
        clock = datetimes_of(values, column.time_zone).dt
        for part in column.parts:
            numbers = clock.epoch("us") // 10**6 if part == "instant" else getattr(clock, part)()
            yield numbers.cast(pl.Float64).to_numpy()


def _codes(column: Column, values: pl.Series, unseen: Unseen) -> Floats:
    if levels := levels_of(values):
        names, numbers = levels
        exact = Categories(column.categories).exact
        if all(name in exact for name in names.values()):
            lookup = np.full(max(names, default=0) + 1, np.nan)
            lookup[list(names)] = [exact[name] for name in names.values()]
            return lookup[numbers]
    texts = texts_of(values)
    codes = texts.cast(pl.Enum(column.categories), strict=False).to_physical().cast(pl.Float64)
    if codes.null_count() > texts.null_count():
        places = (codes.is_null() & texts.is_not_null()).arg_true()
        others = texts.gather(places)
        found = map_distinct(others, Categories(column.categories).code, pl.Float64)
        unknown = others.filter(found.is_null())
        unseen.add(column.name, unknown.unique(maintain_order=True).head(EXAMPLES), len(unknown))
        codes = codes.scatter(places, found)
    return codes.to_numpy()
