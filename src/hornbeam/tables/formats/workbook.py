"""A sheet of an Excel workbook."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from hornbeam.core.errors import InputError, option
from hornbeam.core.limits import MAX_SPARSE_CELLS, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import Chunk, Row, is_sparse
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.sheet_cells import scan_cells, sheet_paths, without_blank_cells
from hornbeam.tables.layout.data_rows import chunk_of_rows, data_rows
from hornbeam.tables.layout.header import SAMPLE_ROWS, find_layout
from hornbeam.tables.names import match_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.numbers import merged_codes, plain_numbers

_ROOMY_CELLS = 1_000_000


def read_workbook(
    file: Path | BytesIO, column_options: ColumnOptions, diagnostics: Diagnostics
) -> Iterator[Chunk]:
    options = column_options.options
    try:
        cells, percents = _sheet(file, options, diagnostics)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The file is not a workbook that can be read: {cause}") from None
    rows = [
        Row(line, [cell.strip() if cell else "" for cell in row])
        for line, row in enumerate(cells.iter_rows(), 1)
    ]
    sample = rows[: SAMPLE_ROWS + max(options.header_lines or [0])]
    layout = find_layout(sample, options, column_options.expected, diagnostics)
    data = (row for row in rows if row.line >= layout.first_line and not options.skips(row.line))
    numeric, target = (
        column_options.may_be_typed(layout.names),
        column_options.target_in(layout.names),
    )
    for chunk in data_rows(
        [chunk_of_rows(data, layout, diagnostics)], layout, column_options, diagnostics
    ):
        for column, count in zip(chunk.frame, percents, strict=False):
            if count and 2 * count > column.cast(pl.Float64, strict=False).count():
                diagnostics.percents[column.name] = "fraction"
        columns = [_typed(c, c.name == target) if c.name in numeric else c for c in chunk.frame]
        yield Chunk(pl.DataFrame(columns), chunk.lines)


def _typed(texts: pl.Series, is_target: bool) -> pl.Series:
    """A sheet's numbers have no decimal mark to guess."""
    numbers = plain_numbers(texts)
    return texts if numbers is None or merged_codes(texts, numbers, is_target) else numbers


def _sheet(
    file: Path | BytesIO, options: ReadOptions, diagnostics: Diagnostics
) -> tuple[pl.DataFrame, list[int]]:
    """The chosen sheet, or the first that is more than a cover, as text.

    Also gives, for each column, how many of its numbers are shown as percentages.
    """
    _check_size(file)
    book = _open(file)
    names = book.sheet_names
    if (chosen := options.sheet) is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = match_columns([str(chosen)], names).get(str(chosen), numbered.get(str(chosen)))
        if name is None:
            raise InputError(
                f"The workbook has no sheet {quote(chosen)}, only {listed(names, show=quote)}."
            )
        names = [name]
    sheets, percents = {}, {}
    for name in names:
        trimmed, percents[name] = _scanned(file, name)
        if trimmed is not file:
            file, book = trimmed, _open(trimmed)
        sheet = sheets[name] = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width > 1 and sheet.height > 1:
            break
    name = max(sheets, key=lambda name: sheets[name].width * sheets[name].height, default="")
    if not sheets or (texts := sheets[name].to_polars()).is_empty():
        raise InputError("The sheet is empty.")
    diagnostics.sheet = name
    if others := [other for other in names if other != name]:
        unread = listed(others, show=quote, joint="or")
        diagnostics.note(f"Read sheet {quote(name)}. For {unread}, pass {option('sheet')}.")
    # As text, numbers come rounded to nine decimals.
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    counts = [percents[name][column.absolute_index] for column in sheets[name].selected_columns]
    return pl.DataFrame(list(map(_exact, texts, numbers))), counts


def _open(file: Path | BytesIO) -> fastexcel.ExcelReader:
    return fastexcel.read_excel(file.getvalue() if isinstance(file, BytesIO) else file)


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return texts.zip_with(~rounded, numbers.cast(pl.String))


def _check_size(file: Path | BytesIO) -> None:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"The workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GiB."
            )


def _scanned(file: Path | BytesIO, name: str) -> tuple[Path | BytesIO, Counter[int]]:
    """The workbook, once the sheet is sure to fit in memory, and the sheet's percentages."""
    if not zipfile.is_zipfile(file):
        return file, Counter()
    with zipfile.ZipFile(file) as archive:
        if (path := sheet_paths(archive).get(name)) is None:
            return file, Counter()
        cells = scan_cells(archive, path)
        # fastexcel makes room for every cell up to the last, which may be a stray space.
        if cells.extent > max(_ROOMY_CELLS, 5 * cells.filled):
            file = without_blank_cells(archive, path)
            cells = scan_cells(zipfile.ZipFile(file), path)
    sparse = is_sparse(cells.extent, cells.filled)
    if sparse or cells.extent > MAX_WORKBOOK_CELLS:
        limit = f"{MAX_SPARSE_CELLS:,} nearly empty" if sparse else f"{MAX_WORKBOOK_CELLS:,}"
        raise InputError(
            f"Sheet {quote(name)} reaches to column {cells.last_column} and row {cells.last_row}, "
            f"past the limit of {limit} cells. Delete its unused rows and columns."
        )
    return file, cells.percents
