"""Parquet files."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.tables.chunks import Chunk, check_width
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.frames import index_columns

_BATCH_CELLS = 1 << 22


def read_parquet(
    file: Path | BytesIO, in_batches: bool, diagnostics: Diagnostics
) -> Iterator[Chunk]:
    try:
        diagnostics.stored_index = index_columns(pl.read_parquet_metadata(file).get("pandas"))
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        check_width(width := len(scan.collect_schema()))
        size, first = _BATCH_CELLS // max(width, 1) if in_batches else None, 0
        while True:
            frame = scan.slice(first, size).collect()
            if frame.height or not first:
                yield Chunk(frame, range(first + 1, first + 1 + frame.height))
            if frame.height != size:
                return
            first += frame.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The file is not a whole Parquet file: {cause}") from None
