"""The one reader of tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack, cast

import polars as pl

from hornbeam.core.checks import list_keywords, require_known
from hornbeam.core.errors import InputError, option
from hornbeam.core.files import FilePath
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Schema
from hornbeam.tables.chunks import Chunk, check_width, renamed
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.csv.delimited import read_delimited
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.decoding import text_blocks
from hornbeam.tables.formats.frames import as_frame
from hornbeam.tables.formats.sources import open_source
from hornbeam.tables.joining import join_chunks
from hornbeam.tables.layout.data_rows import without_skipped
from hornbeam.tables.names import escaped, unescaped
from hornbeam.tables.options import ReadKeywords, ReadOptions
from hornbeam.tables.values.kinds import ColumnTyper


@list_keywords
@survives_fork
def read_table(
    source: Any,
    options: ReadOptions | None = None,
    *,
    schema: Schema | None = None,
    columns: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    **keywords: Unpack[ReadKeywords],
) -> pl.DataFrame:
    """A file ("-" for standard input), a frame or records as the typed frame that training sees.

    `keywords` are the command line's reading flags, such as `decimal=","` or `header="none"`.
    Only `columns`, or all but `drop`, are read. With a model's `schema`, its columns get its names
    and kinds, and the others stay as they are written.
    """
    require_known(keywords, ReadKeywords.__annotations__, "reading option")
    column_options = ColumnOptions(
        replace(options or ReadOptions(), **cast(Any, keywords)), schema, columns, drop
    )
    return with_own_names(read_whole(source, column_options, Diagnostics()))


def with_own_names(frame: pl.DataFrame) -> pl.DataFrame:
    return renamed(frame, list(map(unescaped, frame.columns)))


def read_whole(
    source: Any, column_options: ColumnOptions, diagnostics: Diagnostics
) -> pl.DataFrame:
    chunk = join_chunks(list(_chunks(source, column_options, diagnostics, in_batches=False)))
    if not chunk.frame.height and column_options.schema is None and not diagnostics.problems:
        raise InputError("The table is empty: it has no rows of data.")
    diagnostics.lines = cast(Sequence[int], chunk.lines)
    frame = ColumnTyper(
        column_options.actions(chunk.frame.columns), column_options.options, diagnostics
    ).frame(chunk)
    padding = [
        name
        for name in (frame.columns if diagnostics.header and column_options.schema is None else ())
        if re.fullmatch(r"unnamed_\d+", name) and frame[name].null_count() == frame.height
    ]
    return frame.drop(padding) if padding else frame


def read_batches(
    source: Any, schema: Schema, options: ReadOptions, as_written: Sequence[str] | None = ()
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The table, a few megabytes at a time: as it is written, and typed by the schema.

    The columns in `as_written` (None for all) keep their very digits. There is at least one batch.
    """
    column_options, diagnostics = (
        ColumnOptions(options, schema, as_written=as_written),
        Diagnostics(),
    )
    for chunk in _chunks(source, column_options, diagnostics, in_batches=True):
        typer = ColumnTyper(column_options.actions(chunk.frame.columns), options, diagnostics)
        yield chunk.frame, typer.frame(chunk)


def _chunks(
    source: Any, column_options: ColumnOptions, diagnostics: Diagnostics, in_batches: bool
) -> Iterator[Chunk]:
    options = column_options.options
    if not isinstance(source, str | PathLike):
        frame = as_frame(source, column_options.used)
        check_width(frame.width)
        chunk = without_skipped(Chunk(frame, range(1, frame.height + 1)), options)
        yield _named(chunk, options.names or frame.columns)
        return
    empty = True
    for chunk in _file_chunks(source, column_options, diagnostics, in_batches):
        empty = False
        if diagnostics.header is None:
            names = options.names or [name.strip() for name in chunk.frame.columns]
            chunk = _named(without_skipped(chunk, options), names)
        yield chunk
    if empty:
        raise InputError("The table is empty.")


def _file_chunks(
    path: FilePath, column_options: ColumnOptions, diagnostics: Diagnostics, in_batches: bool
) -> Iterator[Chunk]:
    options = column_options.options
    with open_source(path, options.format, diagnostics) as source:
        text = text_blocks(source.blocks, column_options, diagnostics)
        # Each format is imported on use, to keep start-up short.
        if diagnostics.format == "csv":
            yield from read_delimited(
                text, None if in_batches else source.path, column_options, diagnostics
            )
        elif diagnostics.format == "parquet":
            from hornbeam.tables.formats.parquet import read_parquet

            yield from read_parquet(source.whole(), in_batches, diagnostics)
        elif diagnostics.format == "xlsx":
            from hornbeam.tables.formats.workbook import read_workbook

            yield from read_workbook(source.whole(), column_options, diagnostics)
        elif diagnostics.format == "arff":
            from hornbeam.tables.formats.arff import read_arff

            yield from read_arff(text, options, diagnostics)
        else:
            from hornbeam.tables.formats.json_records import read_json, read_json_lines

            yield from (
                read_json(text) if diagnostics.format == "json" else read_json_lines(text, options)
            )


def _named(chunk: Chunk, names: Sequence[str]) -> Chunk:
    if len(names) != chunk.frame.width:
        raise InputError(
            f"{option('names')} gives {len(names)} names, but the table has "
            f"{chunk.frame.width} columns."
        )
    return Chunk(renamed(chunk.frame, list(map(escaped, names))), chunk.lines)
