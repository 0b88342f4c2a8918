"""The one reader of tables."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import polars as pl

from hornbeam.schema import Schema
from hornbeam.tables.frames import as_frame
from hornbeam.tables.reading import Reading


def read_table(
    source: Any,
    reading: Reading | None = None,
    *,
    schema: Schema | None = None,
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    **options: Any,
) -> pl.DataFrame:
    """A file, a frame or records as a typed Polars frame."""
    if not isinstance(source, str | PathLike):
        return as_frame(source)
    if str(source).endswith(".parquet"):
        return pl.read_parquet(str(source))
    return pl.read_csv(str(source), null_values=["NA", "?"], infer_schema_length=None)
