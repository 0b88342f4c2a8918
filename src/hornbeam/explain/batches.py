"""Explaining a long table a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.schema import Label
from hornbeam.explain.effects import Effects, effects_of
from hornbeam.explain.explanations import Explanation, Explanations, mean_sizes
from hornbeam.model import Model
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.names import find_column
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_table

_BATCH_ROWS = 1024


class ExplainedTable:
    """Rows are given by their places in the table. `keep` names columns to carry along."""

    def __init__(
        self,
        model: Model,
        table: Any,
        reading: ReadOptions,
        keep: Sequence[str] = (),
        toward: Label | None = None,
        tree: int | None = None,
    ) -> None:
        self._model, self._toward, self._tree = model, toward, tree
        self._frame = read_table(table, reading, schema=model.schema)
        self._keep = list(dict.fromkeys(find_column(name, self._frame.columns) for name in keep))
        self._encoded = encode_frame(model.schema, self._frame)
        self.height = self._frame.height

    def rows(
        self, places: list[int], progress: Callable[[float], None] | None = None
    ) -> Iterator[tuple[int, dict[str, Any], Explanation]]:
        for some, explanations in self._batches(places, progress):
            for place, explanation in zip(some, explanations, strict=True):
                yield place, self._kept(place), explanation

    def frames(
        self, places: list[int], progress: Callable[[float], None] | None = None
    ) -> Iterator[pl.DataFrame]:
        kind = pl.Series(self._model.classes or [0.0]).dtype
        for some, explanations in self._batches(places, progress):
            amounts = zip(explanations.columns, explanations.contributions.T, strict=True)
            columns = {
                "row": pl.Series(some, dtype=pl.Int64) + 1,
                "prediction": pl.Series(explanations.labels, dtype=kind),
                "toward": pl.Series(explanations.toward, dtype=kind),
                "scale": pl.Series([explanations.scale] * len(some), dtype=pl.String),
                "baseline": explanations.baseline,
                **{f"contribution_{name}": column for name, column in amounts},
            }
            if not self._model.classes:
                del columns["toward"]
            kept = {
                f"{name}_input" if name in columns else name: self._frame[name].gather(some)
                for name in self._keep
            }
            yield pl.DataFrame(kept | columns)

    def _kept(self, place: int) -> dict[str, Any]:
        return {name: self._frame[name].slice(place, 1).to_list()[0] for name in self._keep}

    def summary(
        self, places: list[int], progress: Callable[[float], None] | None = None
    ) -> tuple[str, dict[str, float]]:
        """What the contributions add up to, and each column's mean absolute contribution."""
        sums = np.zeros(len(self._model.schema.names))
        for _, explanations in self._batches(places, progress):
            sums += np.abs(explanations.contributions).sum(axis=0)
        return explanations.measure, mean_sizes(explanations.columns, sums, len(places))

    def effects(self, places: list[int]) -> Effects:
        return effects_of(self._model, self._encoded[places], None)

    def _batches(
        self, places: list[int], progress: Callable[[float], None] | None
    ) -> Iterator[tuple[list[int], Explanations]]:
        for start in range(0, len(places) or 1, _BATCH_ROWS):
            some = places[start : start + _BATCH_ROWS]
            yield some, Explanations(self._model, self._encoded[some], self._toward, self._tree)
            if progress and places:
                progress((start + len(some)) / len(places))
