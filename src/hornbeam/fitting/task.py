"""A user's table as labelled, encoded rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.folds import Fold, GivenFolds, Splitter, given_folds
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Flags, Floats, Indices, Schema
from hornbeam.core.wording import quote
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.reading import read_training_table, typed_column
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.weights import checked_weights
from hornbeam.model import Model
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.labels import Labels, infer_labels, match_labels
from hornbeam.tables.names import find_column, find_columns, match_columns
from hornbeam.tables.values.series import datetimes_of, kind_of, numbers_of


@dataclass(frozen=True, eq=False)
class Task:
    rows: Dataset
    left_out: dict[str, str]  # column: why
    labelled: Flags  # for each row of the table

    @property
    def unlabelled(self) -> int:
        return len(self.labelled) - len(self.rows)

    def split(self, folds: int | GivenFolds, test_size: float | None) -> tuple[Dataset, list[Fold]]:
        """The rows with that way of splitting, and their folds."""
        if isinstance(folds, int | float | np.integer):
            splitter = replace(self.rows.splitter, folds=folds, test_size=test_size)
            rows = replace(self.rows, splitter=splitter)
            return rows, rows.folds()
        if test_size is not None:
            raise InputError(
                f"Give either the folds themselves or {option('test_size')}, not both."
            )
        place = np.cumsum(self.labelled) - 1
        given = given_folds(folds, len(place))
        kept = [(place[a[self.labelled[a]]], place[b[self.labelled[b]]]) for a, b in given]
        return self.rows, given_folds(kept, len(self.rows))


def read_task(table: Any, recipe: Recipe, keep_table: bool = False) -> Task:
    """For learning: the schema and the classes come from the table."""
    if recipe.target is None:
        raise InputError(f"Name the column to predict, with {option('target')}.")
    if np.ndim(recipe.target):
        raise InputError("The target must be the name of one of the table's columns, not values.")
    weights = recipe.weights if isinstance(recipe.weights, str) else None
    named = [
        str(name)
        for name in (recipe.target, weights, recipe.group_by, recipe.order_by)
        if name is not None
    ]
    columns = None if recipe.features is None else [*recipe.features, *named]
    # A dropped column may still be needed for the weights or the folds.
    needed = list(match_columns(recipe.drop, named))
    unread = [name for name in recipe.drop if name not in needed]
    read = read_training_table(table, recipe, columns, unread)
    frame = read.frame
    if match_columns([str(recipe.target)], needed):
        raise InputError(f"The target {quote(recipe.target)} cannot be dropped.")
    target = find_column(str(recipe.target), frame.columns, "target column")
    labels = infer_labels(frame[target])
    kept = _labelled_rows(frame, labels, target)

    roles = {"weights": weights, "groups": recipe.group_by}
    aside = {find_column(name, frame.columns): role for role, name in roles.items() if name}
    if recipe.features is not None:
        aside = {name: role for name, role in aside.items() if name not in recipe.features}
    schema, useless = read.choose_columns(kept, target, [*aside, *needed])
    rows = _encode(schema, kept, labels, recipe)
    if keep_table:
        rows = replace(rows, table=kept[find_columns(schema.names, kept.columns)])
    left_out = useless | aside | dict.fromkeys(recipe.drop, "dropped")
    return Task(rows, left_out, labels.labelled)


def task_for_model(frame: pl.DataFrame, model: Model, recipe: Recipe) -> Task:
    """For scoring: the schema and the classes are the model's."""
    target = find_column(recipe.target or model.target, frame.columns, "target column")
    is_text = isinstance(model.classes[0], str)
    labels = match_labels(
        frame[target] if is_text else typed_column(frame[target], recipe), model.output.target
    )
    if not len(labels.codes):
        raise InputError(f"The target {quote(target)} has no values, so nothing can be scored.")
    rows = _encode(model.schema, _labelled_rows(frame, labels, target), labels, recipe)
    return Task(rows, {}, labels.labelled)


def _labelled_rows(frame: pl.DataFrame, labels: Labels, target: str) -> pl.DataFrame:
    if not labels.unlabelled:
        return frame
    warn(
        f"Left out {labels.unlabelled:,} of {frame.height:,} rows, "
        f"which have no value for {quote(target)}."
    )
    return _filtered(frame, labels.labelled)


@survives_fork
def _filtered(frame: pl.DataFrame, kept: Flags) -> pl.DataFrame:
    return frame.filter(kept)


@survives_fork
def _numbers(column: pl.Series) -> Floats:
    return numbers_of(column).to_numpy()


def _encode(schema: Schema, frame: pl.DataFrame, labels: Labels, recipe: Recipe) -> Dataset:
    groups = None if recipe.group_by is None else _ranks(frame, recipe.group_by, "group")
    times = None if recipe.order_by is None else _ranks(frame, recipe.order_by, "time")
    return Dataset(
        encode_frame(schema, frame),
        schema.features,
        labels.codes,
        labels.target,
        _weights(frame, recipe, labels.labelled),
        schema=schema,
        splitter=Splitter(seed=recipe.seed or 0, groups=groups, times=times),
    )


def _weights(frame: pl.DataFrame, recipe: Recipe, labelled: Flags) -> "Floats | None":
    weights = recipe.weights
    if weights is None:
        return None
    if not isinstance(weights, str):
        return checked_weights(
            checked_weights(weights, len(labelled), "weights")[labelled], len(frame), "weights"
        )
    column = frame[find_column(weights, frame.columns, "weight column")]
    if kind_of(column := typed_column(column, recipe)) != "number" and column.dtype != pl.Boolean:
        raise InputError(f"The weight column {quote(column.name)} must hold numbers.")
    values = _numbers(column)
    if len(bad := np.flatnonzero(~np.isfinite(values) | (values < 0))):
        found = "nothing" if np.isnan(values[bad[0]]) else values[bad[0]]
        raise InputError(
            f"The weight column {quote(column.name)} holds {found} in row "
            f"{np.flatnonzero(labelled)[bad[0]] + 1}; weights must be finite and not negative."
        )
    return checked_weights(values, len(values), f"column {quote(column.name)}")


@survives_fork
def _ranks(frame: pl.DataFrame, name: str, role: str) -> Indices:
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
