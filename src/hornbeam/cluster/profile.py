"""The schema and classes of a table that no machine can hold.

The ordinary reader decides them from a random sample, followed by a few example rows that between
them show every category and class in the whole table, and which columns have missing values.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hornbeam.cluster.executor import DaskExecutor
from hornbeam.cluster.partitions import Partition, count_rows
from hornbeam.core.errors import HornbeamWarning, warn
from hornbeam.core.schema import Column, Indices, Matrix, Schema
from hornbeam.core.target import Target
from hornbeam.core.wording import quote
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, read_task
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.labels import match_labels
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.formats.parquet import ParquetFile
from hornbeam.tables.names import match_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_table
from hornbeam.tables.values.series import datetimes_of, kind_of, numbers_of, texts_of

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 10_000_000
_SAMPLE_SHARE = 0.1
# Enough values of a column to show that it is not constant, even if some spell "missing".
_FIRST_VALUES = 8


@dataclass(frozen=True)
class Encoding:
    """What a worker needs to turn its rows into a dataset."""

    schema: Schema
    target: Target
    reading: ReadOptions

    def typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        label = Column(self.target.name, "category" if self.target.classes else "number")
        label = getattr(self.target, "column", None) or label
        schema = Schema((*self.schema.columns, label))
        return read_table(frame, self.reading, schema=schema, columns=schema.names)

    def encode(self, frame: pl.DataFrame) -> tuple[Matrix, Indices]:
        """The labelled rows, and their labels."""
        typed = self.typed(frame)
        labels = match_labels(typed[self.target.name], self.target)
        return encode_frame(self.schema, typed.filter(labels.labelled), Unseen()), labels.codes


@dataclass(frozen=True)
class TableProfile:
    encoding: Encoding
    left_out: dict[str, str]
    sample: Dataset  # the labelled rows whose random key is under `sample_share`
    sample_share: float
    unlabelled: int


def profile_table(
    partitions: list[Partition], recipe: Recipe, seed: int, executor: DaskExecutor
) -> TableProfile:
    """Two passes: one settles the columns and their kinds, the next reads every row by those."""
    total = count_rows(partitions)
    share = min(_SAMPLE_SHARE, min(_SAMPLE_ROWS, _SAMPLE_CELLS / partitions[0].width) / total)
    samples, varied = [], partitions[0].types.to_frame()
    for sampled, found in executor.map(_sample_partition, (seed, share), partitions):
        samples.append(sampled)
        varied = _first_values(pl.concat([varied, found]))
    sample = pl.concat(samples)
    # The sample is a frame, which no longer says what its file's index was.
    index = ParquetFile(partitions[0].path).stored_index if recipe.features is None else []
    index = [
        name for name in index if not match_columns([name], [str(recipe.target), *recipe.drop])
    ]
    first = _read_sample([sample, varied], replace(recipe, drop=[*recipe.drop, *index]), ignored="")

    encoding = _encoding(first, recipe)
    examples, counts = varied.clear(), []
    for found, counted in executor.map(_examine, encoding, partitions):
        examples = pl.concat([examples, found])
        examples = _example_rows(examples, encoding.typed(examples), encoding)
        counts.append(counted)
    chosen = replace(recipe, features=first.rows.schema.names, task=first.rows.target.task)
    # The count of rows left out would be the sample's, not the table's.
    final = _read_sample([sample, varied, examples], chosen, ignored="Left out")

    spellings, rows = pl.concat(counts)
    unlabelled = int(rows.to_numpy()[~match_labels(spellings, final.rows.target).labelled].sum())
    if unlabelled:
        message = f"Left out {unlabelled:,} of {total:,} rows, which have no value for "
        warn(f"{message}{quote(final.rows.target.name)}.")
    sampled_rows = final.rows.take(np.arange(final.labelled[: sample.height].sum()))
    left_out = first.left_out | dict.fromkeys(index, "stored index")
    return TableProfile(_encoding(final, recipe), left_out, sampled_rows, share, unlabelled)


def _read_sample(frames: list[pl.DataFrame], recipe: Recipe, ignored: str) -> Task:
    """Without the warnings that start with `ignored`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ignored, HornbeamWarning)
        return read_task(pl.concat(frames), recipe)


def _encoding(task: Task, recipe: Recipe) -> Encoding:
    return Encoding(task.rows.schema, task.rows.target, recipe.reading)


def _sample_partition(
    draw: tuple[int, float], partition: Partition
) -> tuple[pl.DataFrame, pl.DataFrame]:
    seed, share = draw
    with partition.opened() as frame:
        return frame.filter(partition.random_keys(seed) < share), _first_values(frame)


def _first_values(frame: pl.DataFrame) -> pl.DataFrame:
    def places(column: pl.Series) -> pl.Series:
        early = column.head(1000).arg_unique()
        return (early if len(early) >= _FIRST_VALUES else column.arg_unique()).head(_FIRST_VALUES)

    return _rows_at(frame, (places(column) for column in frame if kind_of(column)))


def _examine(encoding: Encoding, partition: Partition) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The example rows, and how many rows have each spelling of a label."""
    with partition.opened() as frame:
        typed = encoding.typed(frame)
    return _example_rows(frame, typed, encoding), _label_facts(typed, encoding).value_counts()


def _label_facts(typed: pl.DataFrame, encoding: Encoding) -> pl.Series:
    """Each row's class as text; of a number, only whether it is there."""
    label = typed[encoding.target.name].alias("label")
    return (
        texts_of(label) if encoding.target.classes else numbers_of(label).fill_nan(None).clip(0, 0)
    )


def _example_rows(frame: pl.DataFrame, typed: pl.DataFrame, encoding: Encoding) -> pl.DataFrame:
    """Labelled rows, where there are such, are preferred: the schema comes from them alone."""
    label = _label_facts(typed, encoding)
    facts = [
        _schema_facts(typed[column.name].alias(""), column) for column in encoding.schema.columns
    ]
    places = [label.arg_unique(), *(fact.arg_unique() for fact in facts)]
    if label.null_count():
        labelled = label.is_not_null().arg_true()
        places += [labelled.gather(fact.gather(labelled).arg_unique()) for fact in facts]
    return _rows_at(frame, places)


def _schema_facts(values: pl.Series, column: Column) -> pl.Series:
    """For each cell, all that the schema would take from it. A missing value stays null."""
    if column.kind == "number":
        return numbers_of(values).is_nan()
    if column.kind == "time":
        return values.dt.hour() >= 0
    return datetimes_of(values).dt.hour() > 0 if column.kind == "date" else texts_of(values)


def _rows_at(frame: pl.DataFrame, places: Iterable[pl.Series]) -> pl.DataFrame:
    return frame[np.unique(np.concatenate([np.empty(0, np.int64), *map(np.asarray, places)]))]
