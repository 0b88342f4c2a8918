"""Which rows must be held out together, or in order."""

from dataclasses import replace

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from hornbeam.core.errors import InputError
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices
from hornbeam.core.wording import quote
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.recipe import Recipe
from hornbeam.tables.names import find_column
from hornbeam.tables.values.series import datetimes_of, kind_of, map_distinct, texts_of

NO_GROUPS = "none"  # as `group_by`, it stops the search for keys and copies


def group_column(recipe: Recipe) -> str | None:
    return None if recipe.group_by == NO_GROUPS else recipe.group_by


def holding_together(rows: Dataset, groups: "Indices | None", grouping: str) -> Dataset:
    """Where there are groups already, those that share a row become one."""
    splitter = rows.splitter
    if groups is None or splitter.times is not None:
        return rows
    if splitter.groups is not None:
        groups, grouping = (
            _merged(splitter.groups, groups),
            f"{splitter.grouping}, and {grouping.lower()},",
        )
    return replace(rows, splitter=replace(splitter, groups=groups, grouping=grouping))


def _merged(one: Indices, other: Indices) -> Indices:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    other = other + one.max() + 1
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(other.max() + 1,) * 2)
    merged: Indices = connected_components(links, directed=False)[1][one]
    return merged


@survives_fork
def value_hashes(column: pl.Series) -> Indices:
    """Alike however the column is typed. A missing value equals no other."""
    texts = texts_of(column.fill_nan(None) if column.dtype.is_float() else column).str.strip_chars()
    hashes = map_distinct(
        texts, lambda text: xxh3_64_intdigest(text.removesuffix(".0").encode()), pl.UInt64
    )
    own: Indices = hashes.fill_null(0).to_numpy() + texts.is_null().to_numpy() * np.arange(
        1, len(texts) + 1, dtype=np.uint64
    )
    return own


@survives_fork
def ranks_of(frame: pl.DataFrame, name: str, role: str) -> Indices:
    column = frame[find_column(name, frame.columns, f"{role} column")]
    if role == "time" and kind_of(column) not in ("number", "date"):
        raise InputError(
            f"Cannot order rows by {quote(column.name)}, which holds neither numbers nor dates."
        )
    column = datetimes_of(column) if kind_of(column) == "date" else column
    column = column.fill_nan(None) if column.dtype.is_float() else column
    if missing := column.null_count():
        raise InputError(
            f"The {role} column {quote(column.name)} has no value in {missing:,} rows, so they "
            "cannot be placed in a fold. Fill them or remove them."
        )
    return column.rank("dense").to_numpy().astype(np.intp)
