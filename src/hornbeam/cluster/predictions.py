"""A model's answers for partitioned Parquet, worked out on a cluster a partition at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from hornbeam.cluster.executor import DaskExecutor
from hornbeam.cluster.partitions import Partition, find_partitions
from hornbeam.core.errors import InputError, option
from hornbeam.core.files import FilePath, check_output
from hornbeam.drift import Screen, Tally
from hornbeam.model import Model
from hornbeam.predictions import Predictions
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.write import write_table


class Request(NamedTuple):
    model: Model
    reading: ReadOptions
    carried: Sequence[str] | None
    interval: float | None


def predict(
    model: Model,
    source: FilePath,
    output: FilePath | None,
    *,
    client: Any,
    keep: Sequence[str] | None = (),
    reading: ReadOptions | None = None,
    format: str | None = None,
    interval: float | None = None,
) -> int:
    """Write what `hornbeam predict` would for a folder of Parquet files; gives the rows' number.

    `keep` names columns to carry along, and None is all of them.
    """
    request = Request(
        model, reading or ReadOptions(), [keep] if isinstance(keep, str) else keep, interval
    )
    if request.reading.skip:
        raise InputError(f"{option('skip')} names lines of one file, so it does not apply here.")
    if output not in (None, "-"):
        check_output(str(output), [source])
    partitions, executor, unseen = find_partitions(source), DaskExecutor(client), Unseen()

    screen = Screen(model)

    def in_order() -> Iterator[pl.DataFrame]:
        for frames, found, screened in executor.map(_predict, request, partitions):
            for column, count in found.counts.items():
                unseen.add(column, found.examples[column], count)
            screen.join(screened)
            yield from frames

    write_table(in_order(), output, inputs={part.path for part in partitions}, format=format)
    unseen.warn()
    screen.warn()
    return sum(len(part.rows) for part in partitions)


def _predict(
    request: Request, partition: Partition
) -> tuple[list[pl.DataFrame], Unseen, Tally | None]:
    with partition.opened() as frame:
        predictions = Predictions(
            request.model, frame, request.reading, request.carried, 1, request.interval
        )
        return list(predictions), predictions.unseen, predictions.screen.tally
