"""A user's table as labelled, encoded rows."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.folds import Fold, GivenFolds, Splitter, given_folds
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Flags, Floats, Indices, Schema
from hornbeam.core.target import NumberTarget
from hornbeam.core.wording import listed, quote
from hornbeam.fitting.copies import find_copies
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.groups import (
    NO_GROUPS,
    group_column,
    holding_together,
    ranks_of,
    value_hashes,
)
from hornbeam.fitting.keys import Key, find_key, is_named_like_identifier
from hornbeam.fitting.labels import read_labels
from hornbeam.fitting.reading import LabelledTable, read_training_table, typed_column
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.weights import checked_weights
from hornbeam.model import Model
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.infer import infer_schema
from hornbeam.tables.encoding.labels import Labels, match_labels
from hornbeam.tables.names import find_column, find_columns, match_columns
from hornbeam.tables.values.series import kind_of, numbers_of


@dataclass(frozen=True, eq=False)
class Task:
    rows: Dataset
    labelled: Flags  # for each row of the table
    useless: dict[str, str] = field(default_factory=dict)  # left out unasked; column: why
    set_aside: dict[str, str] = field(
        default_factory=dict
    )  # the same, as the user asked or was told
    group_by: str | None = None  # as given, or the key that was found
    group_hashes: "Indices | None" = None  # of each row's value in that column
    has_copies: bool = False
    by: pl.Series | None = None  # for each row of the table, the value that makes its subgroup

    @property
    def left_out(self) -> dict[str, str]:
        return self.useless | self.set_aside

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


def read_task(table: Any, recipe: Recipe, keep_table: bool = False, by: str | None = None) -> Task:
    """For learning: the schema and the classes come from the table."""
    if recipe.target is None:
        raise InputError(f"Name the column to predict, with {option('target')}.")
    if np.ndim(recipe.target):
        raise InputError("The target must be the name of one of the table's columns, not values.")
    weights = recipe.weights if isinstance(recipe.weights, str) else None
    named = [
        str(name)
        for name in (recipe.target, weights, group_column(recipe), recipe.order_by, by)
        if name is not None
    ]
    columns = None if recipe.features is None else [*recipe.features, *named]
    # A dropped column may still be needed for the weights or the folds, or may be a key.
    identifiers = list(filter(is_named_like_identifier, recipe.drop))
    needed = list(match_columns(recipe.drop, [*named, *identifiers]))
    unread = [name for name in recipe.drop if name not in needed]
    read = read_training_table(table, recipe, columns, unread)
    frame = read.frame
    if match_columns([str(recipe.target)], needed):
        raise InputError(f"The target {quote(recipe.target)} cannot be dropped.")
    target = find_column(str(recipe.target), frame.columns, "target column")
    labels = read_labels(frame[target], recipe, read.diagnostics.place_of_row)
    if not labels.target.classes and frame[target].dtype.is_numeric():
        (column,) = infer_schema(frame[[target]], recipe.reading, read.diagnostics).columns
        labels = labels._replace(target=NumberTarget(target, column))
    kept = _labelled_rows(frame, labels, target)

    roles = {"weights": weights, "groups": group_column(recipe)}
    aside = {find_column(name, frame.columns): role for role, name in roles.items() if name}
    if recipe.features is not None:
        aside = {name: role for name, role in aside.items() if name not in recipe.features}
    schema, useless = read.choose_columns(kept, target, [*aside, *needed])
    rows, group_by = _encode(schema, kept, labels, recipe), recipe.group_by
    aside |= dict.fromkeys(recipe.drop, "dropped")
    copies = None if group_by == NO_GROUPS else find_copies(rows)
    if group_by is None:
        names = [*schema.names, *(name for name, why in useless.items() if why == "identifier")]
        names += find_columns(identifiers, kept.columns)
        originals = np.arange(len(rows)) if copies is None else np.unique(copies, True)[1]
        if key := find_key(kept, find_columns(names, kept.columns), rows.labels, originals):
            group_by, is_chosen = (
                key.column,
                bool(match_columns([key.column], recipe.features or ())),
            )
            leaves = key.is_identifier and not is_chosen and schema.names != (group_by,)
            if leaves and group_by in schema.names:
                rows, aside = (
                    rows.without(group_by),
                    aside | {group_by: "a key with one label each"},
                )
            _announce(key, leaves, rows)
    task = _grouped(Task(rows, labels.labelled, useless, aside, group_by), kept, copies)
    table = kept[find_columns(rows.schema.names, kept.columns)] if keep_table else None
    return replace(task, rows=replace(task.rows, table=table), by=_subgroup_column(read, by))


def _subgroup_column(read: LabelledTable, name: str | None) -> pl.Series | None:
    if name is None:
        return None
    return typed_column(read.frame[find_column(name, read.frame.columns)], read.recipe)


def _announce(key: Key, is_left_out: bool, rows: Dataset) -> None:
    done = ["the column is no feature"] * is_left_out
    done += ["such rows are held out together"] * (rows.splitter.times is None)
    if done:
        warn(
            f"Rows with the same {quote(key.column)} have the same label, which a model would "
            f"learn by heart. So {listed(done)}. If new rows will have the same values in that "
            f"column, undo this with {option('group_by', NO_GROUPS)}."
        )


def _grouped(task: Task, frame: pl.DataFrame, copies: "Indices | None") -> Task:
    rows, hashes = task.rows, None
    if task.group_by not in (None, NO_GROUPS) and rows.splitter.times is None:
        hashes = value_hashes(frame[find_column(str(task.group_by), frame.columns)])
        groups = np.unique(hashes, return_inverse=True)[1] if rows.splitter.groups is None else None
        grouping = f"Rows with the same {quote(task.group_by)}"
        rows = holding_together(
            replace(rows, splitter=replace(rows.splitter, grouping=grouping)), groups, grouping
        )
    rows = holding_together(rows, copies, "Copies of a row")
    return replace(task, rows=rows, group_hashes=hashes, has_copies=copies is not None)


def task_for_model(
    read: LabelledTable, model: Model, recipe: Recipe, by: str | None = None
) -> Task:
    """For scoring: the schema and the classes are the model's."""
    frame = read.frame
    target = find_column(recipe.target or model.target, frame.columns, "target column")
    is_text = any(isinstance(label, str) for label in model.classes)
    labels = match_labels(
        frame[target] if is_text else typed_column(frame[target], recipe),
        model.output.target,
        extend=True,
        place=read.diagnostics.place_of_row,
    )
    if not len(labels.codes):
        raise InputError(f"The target {quote(target)} has no values, so nothing can be scored.")
    kept = _labelled_rows(frame, labels, target)
    rows = _encode(model.schema, kept, labels, recipe)
    group_by = model.provenance.recipe.get("group_by")
    # New rows need not have the column by which the training rows were grouped.
    if not isinstance(group_by, str) or (
        group_by != NO_GROUPS and not match_columns([group_by], frame.columns)
    ):
        group_by = None
    copies = None if group_by == NO_GROUPS else find_copies(rows)
    task = Task(rows, labels.labelled, group_by=group_by, by=_subgroup_column(read, by))
    return _grouped(task, kept, copies)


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
    group_by = group_column(recipe)
    groups = None if group_by is None else ranks_of(frame, group_by, "group")
    times = None if recipe.order_by is None else ranks_of(frame, recipe.order_by, "time")
    return Dataset(
        encode_frame(schema, frame),
        schema.features,
        labels.codes,
        labels.target,
        _rescaled(_weights(frame, recipe, labels.labelled)),
        schema=schema,
        positions=np.flatnonzero(labels.labelled),
        splitter=Splitter(seed=recipe.seed or 0, groups=groups, times=times),
    )


def _rescaled(weights: "Floats | None") -> "Floats | None":
    """Whole weights count rows. Others have no unit, which must not decide what a penalty does."""
    if weights is None or not (weights % 1).any():
        return weights
    weights = weights / weights.max()
    rescaled: Floats = weights / weights[weights > 0].mean()
    return rescaled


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
