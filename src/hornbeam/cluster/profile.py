"""The schema and classes of a table that no machine can hold.

The ordinary reader decides them from a digest: a random sample, and after it the witnesses, a few
rows that between them show every category, class and kind of gap in the whole table.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hornbeam.cluster.executor import ClusterWorkers
from hornbeam.cluster.partitions import Partition, count_rows
from hornbeam.core.errors import HornbeamWarning
from hornbeam.core.schema import Column, Indices, Label, Matrix, Schema
from hornbeam.core.wording import quote
from hornbeam.fitting.dataset import Rows
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, read_task
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.labels import match_labels
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.options import Reading
from hornbeam.tables.read import read_table
from hornbeam.tables.values.series import kind_of, moments_of, numbers_of, texts_of

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 10_000_000
_SAMPLE_SHARE = 0.1
# Enough values of a column to show that it is not constant, even if some spell "missing".
_FIRST_VALUES = 8


@dataclass(frozen=True)
class Encoding:
    """What a worker needs to turn its rows into a dataset."""

    schema: Schema
    target: str
    classes: tuple[Label, ...]
    reading: Reading

    def typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        schema = Schema((*self.schema.columns, Column(self.target, "category")))
        return read_table(frame, self.reading, schema=schema, columns=schema.names)

    def encode(self, frame: pl.DataFrame) -> tuple[Matrix, Indices]:
        """The labelled rows, and their labels."""
        typed = self.typed(frame)
        labels = match_labels(typed[self.target], self.classes)
        return encode_frame(self.schema, typed.filter(labels.labelled), Unseen()), labels.codes


@dataclass(frozen=True)
class Survey:
    encoding: Encoding
    left_out: dict[str, str]
    sample: Rows  # the labelled rows whose lot is under `sample_share`
    sample_share: float
    unlabelled: int


def survey(
    partitions: list[Partition], recipe: Recipe, seed: int, workers: ClusterWorkers
) -> Survey:
    """Two passes: one settles the columns and their kinds, the next reads every row by those."""
    total = count_rows(partitions)
    share = min(_SAMPLE_SHARE, min(_SAMPLE_ROWS, _SAMPLE_CELLS / partitions[0].width) / total)
    samples, varied = [], partitions[0].types.to_frame()
    for sampled, found in workers.map(_glance, (seed, share), partitions):
        samples.append(sampled)
        varied = _first_values(pl.concat([varied, found]))
    sample = pl.concat(samples)
    first = _read_digest([sample, varied], recipe, unsaid="")

    encoding = _encoding(first, recipe)
    witnesses, counts = varied.clear(), []
    for found, counted in workers.map(_examine, encoding, partitions):
        witnesses = pl.concat([witnesses, found])
        witnesses = _witnesses(witnesses, encoding.typed(witnesses), encoding)
        counts.append(counted)
    chosen = replace(recipe, features=first.schema.names)
    # The count of rows left out would be the digest's, not the table's.
    final = _read_digest([sample, varied, witnesses], chosen, unsaid="Left out")

    spellings, rows = pl.concat(counts)
    unlabelled = int(rows.to_numpy()[~match_labels(spellings, final.rows.classes).labelled].sum())
    if unlabelled:
        message = f"Left out {unlabelled:,} of {total:,} rows, which have no value for "
        warnings.warn(f"{message}{quote(final.target)}.", HornbeamWarning, stacklevel=2)
    sampled_rows = final.rows.take(np.arange(final.labelled[: sample.height].sum()))
    return Survey(_encoding(final, recipe), first.left_out, sampled_rows, share, unlabelled)


def _read_digest(frames: list[pl.DataFrame], recipe: Recipe, unsaid: str) -> Task:
    """Without the warnings that start with `unsaid`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", unsaid, HornbeamWarning)
        return read_task(pl.concat(frames), recipe)


def _encoding(task: Task, recipe: Recipe) -> Encoding:
    return Encoding(task.schema, task.target, task.rows.classes, recipe.reading)


def _glance(draw: tuple[int, float], partition: Partition) -> tuple[pl.DataFrame, pl.DataFrame]:
    seed, share = draw
    with partition.opened() as frame:
        return frame.filter(partition.lots(seed) < share), _first_values(frame)


def _first_values(frame: pl.DataFrame) -> pl.DataFrame:
    def places(column: pl.Series) -> pl.Series:
        early = column.head(1000).arg_unique()
        return (early if len(early) >= _FIRST_VALUES else column.arg_unique()).head(_FIRST_VALUES)

    return _rows_at(frame, (places(column) for column in frame if kind_of(column)))


def _examine(encoding: Encoding, partition: Partition) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The witnesses, and how many rows have each spelling of a label."""
    with partition.opened() as frame:
        typed = encoding.typed(frame)
    labels = texts_of(typed[encoding.target]).alias("label")
    return _witnesses(frame, typed, encoding), labels.value_counts()


def _witnesses(frame: pl.DataFrame, typed: pl.DataFrame, encoding: Encoding) -> pl.DataFrame:
    """Labelled rows, where there are such, are preferred: the schema comes from them alone."""
    label = typed[encoding.target]
    traits = [_trait(typed[column.name], column) for column in encoding.schema.columns]
    places = [label.arg_unique(), *(trait.arg_unique() for trait in traits)]
    if label.null_count():
        labelled = label.is_not_null().arg_true()
        places += [labelled.gather(trait.gather(labelled).arg_unique()) for trait in traits]
    return _rows_at(frame, places)


def _trait(values: pl.Series, column: Column) -> pl.Series:
    """For each cell, all that the schema would take from it. A missing value stays null."""
    if column.kind == "number":
        return numbers_of(values).is_nan()
    return moments_of(values).dt.hour() > 0 if column.kind == "date" else texts_of(values)


def _rows_at(frame: pl.DataFrame, places: Iterable[pl.Series]) -> pl.DataFrame:
    return frame[np.unique(np.concatenate([np.empty(0, np.int64), *map(np.asarray, places)]))]
