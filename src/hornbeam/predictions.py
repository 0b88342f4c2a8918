"""A model's answers for a table of any length, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.schema import Floats, Indices
from hornbeam.core.target import Target
from hornbeam.drift import Screen
from hornbeam.model import Model
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.names import find_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_batches

# Bounds a batch's matrices also where steps or classes make them far wider than the table.
_BATCH_CELLS = 1 << 21
_FEW_ROWS = 1000  # one thread answers these sooner than the cores can be counted


class Predictions:
    """Frames of the carried columns (None for all), `prediction` and `probability_<class>`.

    For a number, an `interval` such as 0.9 adds `lower` and `upper`.
    """

    def __init__(
        self,
        model: Model,
        source: Any,
        reading: ReadOptions,
        carried: Sequence[str] | None = (),
        n_jobs: int | None = None,
        interval: float | None = None,
    ) -> None:
        if interval is not None:
            model.intervals.around(np.empty(0), interval)  # refuses before anything is written
        self.interval, self.screen = interval, Screen(model)
        self.model, self.source, self.reading = model, source, reading
        self.carried, self.n_jobs = carried, n_jobs
        self.unseen = Unseen()
        self.rows = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        model = self.model
        size = max(1, _BATCH_CELLS // max(len(model.features), len(model.classes)))
        for written, typed in read_batches(self.source, model.schema, self.reading, self.carried):
            if self.carried is None:
                self.carried = written.columns
            carried = [
                written[name] for name in dict.fromkeys(find_columns(self.carried, written.columns))
            ]
            for start in range(0, max(typed.height, 1), size):
                answers = self._answers(typed.slice(start, size))
                yield _beside([column.slice(start, size) for column in carried], answers)

    def _answers(self, typed: pl.DataFrame) -> list[pl.Series]:
        model = self.model
        encoded = encode_frame(model.schema, typed, self.unseen)
        chosen, probabilities = model.answer(
            encoded, self.n_jobs if len(encoded) > _FEW_ROWS else 1
        )
        self.rows += typed.height
        self.screen.add(encoded)
        columns = answer_columns(model.output.target, chosen, probabilities)
        if self.interval is not None:
            columns += map(
                pl.Series, ("lower", "upper"), model.intervals.around(chosen, self.interval).T
            )
        return columns


def answer_columns(
    target: Target, predicted: Indices, probabilities: "Floats | None"
) -> list[pl.Series]:
    if not target.classes:
        return [pl.Series("prediction", predicted)]
    shares = () if probabilities is None else zip(target.classes, probabilities.T, strict=True)
    return [
        pl.Series("prediction", target.classes).gather(predicted),
        *(pl.Series(f"probability_{label}", share) for label, share in shares),
    ]


def _beside(carried: list[pl.Series], answers: list[pl.Series]) -> pl.DataFrame:
    """A carried column gives way where it has an answer's name, as in a file predicted before."""
    taken = {column.name for column in (*carried, *answers)}
    ours = {column.name for column in answers}
    columns = {}
    for column in carried:
        name = column.name
        while column.name in ours and (name in taken or name in columns):
            name = f"input_{name}"
        columns[name] = column
    return pl.DataFrame(columns | {column.name: column for column in answers})
