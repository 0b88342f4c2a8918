"""A folder of Parquet files as one table, in pieces small enough for any worker."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from hornbeam.errors import InputError
from hornbeam.files import FilePath
from hornbeam.schema import Floats

_CELLS = 1 << 21
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    path: Path
    keys: dict[str, str | None]  # the columns that folders such as year=2024 stand for
    width: int
    rows: range  # in its file
    start: int  # the position of its first row in the whole table

    def read(self) -> pl.DataFrame:
        frame = _scan(self.path).slice(self.rows.start, len(self.rows)).collect()
        keys = {name: value for name, value in self.keys.items() if name not in frame.columns}
        return frame.with_columns(
            pl.lit(value, pl.String).alias(name) for name, value in keys.items()
        )

    def lots(self, seed: int) -> Floats:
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
    partitions, start = [], 0
    for path in sorted(_files(root), key=_natural_order):
        pairs = (folder.partition("=") for folder in path.relative_to(root).parts[:-1])
        keys = {unquote(k): None if v == _NO_KEY else unquote(v) for k, sign, v in pairs if sign}
        with _naming(str(path)):
            width = len(_scan(path).collect_schema()) + len(keys)
            height = _scan(path).select(pl.len()).collect().item()
        step = max(1, _CELLS // max(1, width))
        for first in range(0, height, step):
            rows = range(first, min(first + step, height))
            partitions.append(Partition(path, keys, width, rows, start + first))
        start += height
    if not partitions:
        raise InputError(f"There is no Parquet file with rows in {source}.")
    return partitions


def count_rows(partitions: list[Partition]) -> int:
    return partitions[-1].start + len(partitions[-1].rows)


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame, with columns matched by name and given a type that holds them all."""
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The files' columns do not agree: {_first_line(error)}") from None


def _files(path: Path) -> Iterator[Path]:
    """All but hidden files, and markers such as _SUCCESS."""
    if not path.is_dir():
        yield path
        return
    for child in path.iterdir():
        if not child.name.startswith((".", "_")):
            yield from _files(child)


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {place}: {error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"Cannot read {place} as Parquet: {_first_line(error)}") from None


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
