"""The one reader of tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from hornbeam.errors import InputError, suggest
from hornbeam.files import FilePath
from hornbeam.schema import Schema
from hornbeam.tables.account import Account, Chunk, check_width
from hornbeam.tables.body import without_skipped
from hornbeam.tables.decoding import text_blocks
from hornbeam.tables.delimited import read_delimited
from hornbeam.tables.frames import as_frame
from hornbeam.tables.kinds import ColumnTyper
from hornbeam.tables.names import require_distinct
from hornbeam.tables.reading import Reading
from hornbeam.tables.series import texts_of
from hornbeam.tables.sources import open_source
from hornbeam.tables.wishes import Wishes


def read_table(
    source: Any,
    reading: Reading | None = None,
    *,
    schema: Schema | None = None,
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    **options: Any,
) -> pl.DataFrame:
    """A file ("-" for standard input), a frame or records as the typed frame that training sees.

    `options` are the command line's reading flags, such as `decimal=","` or `header="none"`.
    Only `columns`, or all but `drop`, are read. With a model's `schema`, its columns get its names
    and kinds, and the others stay as they are written.
    """
    known = [field.name for field in fields(Reading)]
    for name in options.keys() - known:
        raise InputError(f"There is no reading option {name!r}.{suggest(name, known)}")
    wishes = Wishes(replace(reading or Reading(), **options), schema, columns, drop)
    return read_whole(source, wishes, Account())


def read_whole(source: Any, wishes: Wishes, account: Account) -> pl.DataFrame:
    chunk = _joined(list(_chunks(source, wishes, account, in_batches=False)))
    if not chunk.frame.height and wishes.schema is None and not account.problems:
        raise InputError("The table is empty: it has no rows of data.")
    frame = ColumnTyper(wishes.plan(chunk.frame.columns), wishes.reading, account).frame(chunk)
    padding = [
        column.name
        for column in (frame if account.header and wishes.schema is None else ())
        if column.null_count() == frame.height and re.fullmatch(r"unnamed_\d+", column.name)
    ]
    return frame.drop(padding) if padding else frame


def read_batches(
    source: Any, schema: Schema, reading: Reading, as_written: Sequence[str] | None = ()
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The table, a few megabytes at a time: as it is written, and typed by the schema.

    The columns in `as_written` (None for all) keep their very digits. There is at least one batch.
    """
    wishes, account = Wishes(reading, schema, as_written=as_written), Account()
    for chunk in _chunks(source, wishes, account, in_batches=True):
        typer = ColumnTyper(wishes.plan(chunk.frame.columns), reading, account)
        yield chunk.frame, typer.frame(chunk)


def _chunks(source: Any, wishes: Wishes, account: Account, in_batches: bool) -> Iterator[Chunk]:
    reading = wishes.reading
    if not isinstance(source, str | PathLike):
        frame = as_frame(source)
        check_width(frame.width)
        chunk = without_skipped(Chunk(frame, range(1, frame.height + 1)), reading)
        yield _renamed(chunk, reading.names or frame.columns)
        return
    empty = True
    for chunk in _file_chunks(source, wishes, account, in_batches):
        empty = False
        if account.header is None:
            names = reading.names or [name.strip() for name in chunk.frame.columns]
            chunk = _renamed(without_skipped(chunk, reading), names)
        yield chunk
    if empty:
        raise InputError("The table is empty.")


def _file_chunks(
    path: FilePath, wishes: Wishes, account: Account, in_batches: bool
) -> Iterator[Chunk]:
    reading = wishes.reading
    with open_source(path, reading.format, account) as source:
        text = text_blocks(source.blocks, reading.encoding, account)
        # Each format is imported on use, to keep start-up short.
        if account.format == "csv":
            yield from read_delimited(text, reading, wishes.expected, wishes.may_be_number, account)
        elif account.format == "parquet":
            from hornbeam.tables.parquet import read_parquet

            yield from read_parquet(source.whole(), in_batches)
        elif account.format == "xlsx":
            from hornbeam.tables.workbook import read_workbook

            file = source.whole()
            yield from read_workbook(file, reading, wishes.expected, wishes.may_be_number, account)
        elif account.format == "arff":
            from hornbeam.tables.arff import read_arff

            yield from read_arff(text, reading, account)
        else:
            from hornbeam.tables.json_records import read_json, read_json_lines

            yield from (
                read_json(text) if account.format == "json" else read_json_lines(text, reading)
            )


def _renamed(chunk: Chunk, names: Sequence[str]) -> Chunk:
    frame = chunk.frame
    if list(names) == frame.columns:
        return chunk
    if len(names) != frame.width:
        raise InputError(
            f"--names gives {len(names)} names, but the table has {frame.width} columns."
        )
    require_distinct(names)
    return Chunk(pl.DataFrame(dict(zip(names, frame, strict=True))), chunk.lines)


def _joined(chunks: list[Chunk]) -> Chunk:
    """One chunk. A column whose parts differ in type takes the type that holds them all."""
    if len(chunks) == 1:
        return chunks[0]
    frames = [{column.name: column for column in chunk.frame} for chunk in chunks]
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        parts = [frame.get(name) for frame in frames]
        filled = [part for part in parts if part is not None and part.null_count() < len(part)]
        dtypes = {part.dtype for part in filled}
        dtype: Any = dtypes.pop() if len(dtypes) == 1 else pl.String
        if dtypes == {pl.Int64, pl.Float64}:
            dtype = pl.Float64
        elif pl.Object in dtypes:
            dtype = pl.Object
        column = pl.Series(name, [], dtype)
        for part, chunk in zip(parts, chunks, strict=True):
            if part is None or part.null_count() == len(part):
                part = (
                    pl.Series(name, [None] * chunk.frame.height, dtype)
                    if dtype == pl.Object
                    else column.clear(chunk.frame.height)
                )
            elif dtype == pl.Object:
                part = pl.Series(name, part.to_list(), dtype)
            elif part.dtype != dtype:
                part = part.cast(dtype) if dtype == pl.Float64 else texts_of(part)
            column.append(part)
        columns[name] = column
    lines = [
        np.arange(c.lines.start, c.lines.stop) if isinstance(c.lines, range) else c.lines.to_numpy()
        for c in chunks
    ]
    return Chunk(pl.DataFrame(columns), pl.Series(np.concatenate(lines)))
