"""A sheet of an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

import fastexcel
import polars as pl

from hornbeam.core.errors import InputError, option
from hornbeam.core.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import Chunk, Row
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.layout.data_rows import chunk_of_rows, data_rows
from hornbeam.tables.layout.header import SAMPLE_ROWS, find_layout
from hornbeam.tables.names import match_columns
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.numbers import plain_numbers


def read_workbook(
    file: Path | BytesIO, column_options: ColumnOptions, diagnostics: Diagnostics
) -> Iterator[Chunk]:
    options = column_options.options
    try:
        _check_size(file)
        cells = _sheet(
            fastexcel.read_excel(file.getvalue() if isinstance(file, BytesIO) else file),
            options,
            diagnostics,
        )
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The file is not a workbook that can be read: {cause}") from None
    rows = [
        Row(line, [cell.strip() if cell else "" for cell in row])
        for line, row in enumerate(cells.iter_rows(), 1)
    ]
    sample = rows[: SAMPLE_ROWS + max(options.header_lines or [0])]
    layout = find_layout(sample, options, column_options.expected, diagnostics)
    data = (row for row in rows if row.line >= layout.first_line and not options.skips(row.line))
    numeric = column_options.may_be_typed(layout.names)
    for chunk in data_rows(
        [chunk_of_rows(data, layout, diagnostics)], layout, column_options, diagnostics
    ):
        # A sheet's numbers have no decimal mark to guess.
        typed = {c.name: plain_numbers(c) if c.name in numeric else None for c in chunk.frame}
        columns = [chunk.frame[name] if new is None else new for name, new in typed.items()]
        yield Chunk(pl.DataFrame(columns), chunk.lines)


def _sheet(
    book: fastexcel.ExcelReader, options: ReadOptions, diagnostics: Diagnostics
) -> pl.DataFrame:
    """The chosen sheet, or the first that is more than a cover, as text."""
    names = book.sheet_names
    if (chosen := options.sheet) is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = match_columns([str(chosen)], names).get(str(chosen), numbered.get(str(chosen)))
        if name is None:
            raise InputError(
                f"The workbook has no sheet {quote(chosen)}, only {listed(names, show=quote)}."
            )
        names = [name]
    sheets = {}
    for name in names:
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
    return pl.DataFrame(list(map(_exact, texts, numbers)))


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
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                letters, rows = _corner(sheet)
            columns = sum((c - 64) * 26**n for n, c in enumerate(letters[::-1]))
            if columns * rows > MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"A sheet reaches to cell {letters.decode()}{rows}, past the limit "
                    f"of {MAX_WORKBOOK_CELLS:,} cells. Delete its unused rows and columns."
                )


def _corner(sheet: IO[bytes]) -> tuple[bytes, int]:
    """A sheet's last column and row. Programs that stream their output do not declare them."""
    text = sheet.read(4096)
    if declared := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', text):
        return declared[1], int(declared[2])
    columns, rows = {b""}, 0
    while text:
        columns.update(re.findall(rb' r="([A-Z]{1,3})\d', text))
        rows = max([rows, *map(int, re.findall(rb' r="(\d{1,9})"', text))])
        text = (more := sheet.read(1 << 22)) and text[-16:] + more
    return max(columns, key=lambda letters: (len(letters), letters)), rows
