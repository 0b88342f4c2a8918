"""Joining the chunks of one table, whose columns may differ in type from chunk to chunk."""

from typing import Any

import numpy as np
import polars as pl

from hornbeam.tables.chunks import Chunk
from hornbeam.tables.values.series import texts_of


def join_chunks(chunks: list[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    frames = [chunk.frame for chunk in chunks]
    if all(
        frame.columns == frames[0].columns and frame.dtypes == frames[0].dtypes for frame in frames
    ):
        joined = pl.concat(frames)
    else:
        names = dict.fromkeys(name for frame in frames for name in frame.columns)
        joined = pl.DataFrame({name: _column(name, frames) for name in names})
    lines = [
        np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines.to_numpy()
        for _, lines in chunks
    ]
    return Chunk(joined, pl.Series(np.concatenate(lines)))


def _column(name: str, frames: list[pl.DataFrame]) -> pl.Series:
    """In the type that holds all its parts."""
    found = [frame.get_column(name, default=None) for frame in frames]
    parts = [None if part is None or part.null_count() == len(part) else part for part in found]
    dtypes = {part.dtype for part in parts if part is not None}
    dtype: Any = pl.String
    if len(dtypes) == 1:
        (dtype,) = dtypes
    elif dtypes == {pl.Int64, pl.Float64}:
        dtype = pl.Float64
    elif pl.Object in dtypes:
        dtype = pl.Object
    column = pl.Series(name, [], dtype)
    for part, frame in zip(parts, frames, strict=True):
        if part is None or dtype == pl.Object:
            part = pl.Series(name, [None] * frame.height if part is None else part.to_list(), dtype)
        column.append(texts_of(part) if dtype == pl.String else part.cast(dtype))
    return column
