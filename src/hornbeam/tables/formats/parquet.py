"""Parquet files."""

import binascii
from base64 import b64decode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.files import has_unicode_name
from hornbeam.tables.chunks import Chunk, check_width
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.frames import index_columns
from hornbeam.tables.formats.zoned import with_any_offset

_BATCH_CELLS = 1 << 22


class ParquetFile:
    def __init__(self, file: Path | BytesIO) -> None:
        if isinstance(file, Path) and not has_unicode_name(file):
            file = BytesIO(file.read_bytes())
        metadata = pl.read_parquet_metadata(file)
        self.stored_index = index_columns(metadata.get("pandas"))
        self._types = b64decode(metadata.get("ARROW:schema", "")).decode("latin-1")
        self._scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)

    def height(self) -> int:
        return int(with_any_offset(self._scan.select(pl.len()).collect, self._types).item())

    def rows(self, first: int, count: int | None) -> pl.DataFrame:
        return with_any_offset(self._scan.slice(first, count).collect, self._types)


def read_parquet(
    file: Path | BytesIO, in_batches: bool, diagnostics: Diagnostics
) -> Iterator[Chunk]:
    try:
        parquet = ParquetFile(file)
        diagnostics.stored_index = parquet.stored_index
        check_width(width := parquet.rows(0, 0).width)
        size, first = _BATCH_CELLS // max(width, 1) if in_batches else None, 0
        while True:
            frame = parquet.rows(first, size)
            if frame.height or not first:
                yield Chunk(frame, range(first + 1, first + 1 + frame.height))
            if frame.height != size:
                return
            first += frame.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, binascii.Error) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The file is not a whole Parquet file: {cause}") from None
