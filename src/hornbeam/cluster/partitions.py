"""A folder of Parquet files as one table, in pieces small enough for any worker."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.files import FilePath
from hornbeam.core.schema import Floats
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import with_escaped_names
from hornbeam.tables.formats.parquet import ParquetFile

_CELLS = 1 << 21
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class Partition:
    path: Path
    keys: dict[str, str | None]  # the columns that folders such as year=2024 stand for
    types: pl.Schema
    rows: range  # in its file
    start: int  # the position of its first row in the whole table

    @property
    def width(self) -> int:
        return len(self.types)

    def read(self) -> pl.DataFrame:
        """With the same columns, in the same order and types, as every other partition."""
        rows = _rows(self.path, self.keys, self.rows)
        return pl.DataFrame({name: rows[name].cast(dtype) for name, dtype in self.types.items()})

    def random_keys(self, seed: int) -> Floats:
        """A random number from 0 to 1 for each row, the same however the table is cut up."""
        return np.random.Generator(np.random.PCG64(seed).advance(self.start)).random(len(self.rows))

    @contextmanager
    def opened(self) -> Iterator[pl.DataFrame]:
        """The rows. An error within the block gains the name of their file."""
        skipped = f", past its first {self.rows.start:,} rows" if self.rows.start else ""
        with _naming(f"{self.path}{skipped}"):
            yield self.read()


def find_partitions(source: FilePath) -> list[Partition]:
    """In the order of the files' names, with numbers in them compared as numbers."""
    root = Path(source).expanduser().resolve()
    if root.is_dir():
        for folder in root.parents:
            _refuse_logged(folder)
    files = {}
    for path in sorted(_files(root), key=_natural_order):
        pairs = (folder.partition("=") for folder in path.relative_to(root).parts[:-1])
        keys = {unquote(k): None if v == _NO_KEY else unquote(v) for k, sign, v in pairs if sign}
        with _naming(str(path)):
            if height := ParquetFile(path).height():
                files[path] = keys, height, _rows(path, keys, range(0)).schema
    if not files:
        raise InputError(f"There is no Parquet file with rows in {source}.")

    types = _common_types({path: types for path, (_, _, types) in files.items()})
    partitions, start, step = [], 0, max(1, _CELLS // len(types))
    for path, (keys, height, _) in files.items():
        for first in range(0, height, step):
            rows = range(first, min(first + step, height))
            partitions.append(Partition(path, keys, types, rows, start + first))
        start += height
    return partitions


def count_rows(partitions: list[Partition]) -> int:
    return partitions[-1].start + len(partitions[-1].rows)


def _common_types(by_file: dict[Path, pl.Schema]) -> pl.Schema:
    """Each column, with a type that holds its values in every file."""
    try:
        types = pl.concat(map(pl.Schema.to_frame, by_file.values()), how="diagonal_relaxed").schema
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The files' columns do not agree: {_first_line(error)}") from None
    for path, own in by_file.items():
        if lacking := [name for name in types if name not in own]:
            names = listed(lacking, show=quote, joint="or")
            raise InputError(f"{path} has no column {names}, unlike other files.")
    return types


def _files(path: Path) -> Iterator[Path]:
    """All but hidden files, and markers such as _SUCCESS."""
    if not path.is_dir():
        yield path
        return
    _refuse_logged(path)
    for child in path.iterdir():
        if not child.name.startswith((".", "_")):
            yield from _files(child)


def _refuse_logged(folder: Path) -> None:
    for log, kind in _LOGS.items():
        if (folder / log).is_dir():
            raise InputError(
                f"{folder} is a {kind} table, whose files also hold deleted and replaced rows. "
                "Export its current rows as plain Parquet."
            )


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path


def _rows(path: Path, keys: dict[str, str | None], rows: range) -> pl.DataFrame:
    frame = with_escaped_names(ParquetFile(path).rows(rows.start, len(rows)))
    added = [name for name in keys if name not in frame.columns]
    return frame.with_columns(pl.lit(keys[name], pl.String).alias(name) for name in added)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {place}: {error.marked}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"Cannot read {place} as Parquet: {_first_line(error)}") from None


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
