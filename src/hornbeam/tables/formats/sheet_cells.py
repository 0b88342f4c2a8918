"""What fastexcel does not tell of an xlsx sheet: where its cells lie, and which are percentages."""

import re
from collections import Counter
from functools import reduce
from io import BytesIO
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c ([^>]*+)(?<!/)>(?!</)")
_WHOLE_CELL = re.compile(rb"<((?:\w+:)?c) ([^>]*+)(?<!/)>((?:(?!</?\1\b).)*+)</\1>", re.DOTALL)
_BUILT_IN_PERCENTS = {"9", "10"}
_PIECE = 1 << 22


class SheetCells(NamedTuple):
    filled: int
    last_column: str
    last_row: int
    percents: Counter[int]  # for each column, from 0, how many numbers it shows as percentages

    @property
    def extent(self) -> int:
        return (_place(self.last_column) + 1) * self.last_row


def sheet_paths(archive: ZipFile) -> dict[str, str]:
    """Where each sheet is in the archive, by its name."""
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {
        sheet.get("name", ""): "xl/" + targets.get(link, "").removeprefix("/xl/")
        for sheet in _elements(archive, "xl/workbook.xml", "sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }
    return {name: path for name, path in paths.items() if path in archive.namelist()}


def scan_cells(archive: ZipFile, path: str) -> SheetCells:
    styles, filled, columns, last_row = _percent_styles(archive), 0, {""}, 0
    percents: Counter[int] = Counter()
    with archive.open(path) as sheet:
        rest = b""
        while piece := sheet.read(_PIECE):
            text, _, rest = (rest + piece).rpartition(b"row>")
            cells = pl.Series(_FILLED_CELL.findall(text), dtype=pl.Binary).cast(
                pl.String, strict=False
            )
            letters = cells.str.extract(r'\br="([A-Z]{1,3})')
            rows = cells.str.extract(r'\br="[A-Z]+([0-9]{1,9})').cast(pl.Int64).drop_nulls()
            filled, last_row = filled + len(cells), max([last_row, *rows.unique()])
            columns.update(letters.drop_nulls().unique())
            if styles:
                is_percent = cells.str.extract(r'\bs="([0-9]+)').fill_null("0").is_in(styles)
                is_number = ~cells.str.contains(r'\bt="[^n]')
                percents.update(map(_place, letters.filter(is_percent & is_number).drop_nulls()))
    return SheetCells(filled, max(columns, key=_place), last_row, percents)


def without_blank_cells(archive: ZipFile, path: str) -> BytesIO:
    """The workbook, with no cell on that sheet that holds only spaces."""
    texts = _elements(archive, "xl/sharedStrings.xml", "si")
    blanks = {b"%d" % at for at, text in enumerate(texts) if not "".join(text.itertext()).strip()}

    def unless_blank(cell: re.Match[bytes]) -> bytes:
        content = re.sub(rb"<[^>]*+>", b"", cell[3]).strip()
        return b"" if not content or (b't="s"' in cell[2] and content in blanks) else cell[0]

    with ZipFile(packed := BytesIO(), "w") as copy:
        for name in set(archive.namelist()):
            content = archive.read(name)
            copy.writestr(name, _WHOLE_CELL.sub(unless_blank, content) if name == path else content)
    return packed


def _percent_styles(archive: ZipFile) -> list[str]:
    percents = _BUILT_IN_PERCENTS | {
        format.get("numFmtId")
        for format in _elements(archive, "xl/styles.xml", "numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", format.get("formatCode", ""))  # not as mere text
    }
    styles = _elements(archive, "xl/styles.xml", "cellXfs/{*}xf")
    return [str(place) for place, style in enumerate(styles) if style.get("numFmtId") in percents]


def _elements(archive: ZipFile, path: str, tag: str) -> list[ElementTree.Element]:
    if path not in archive.namelist():
        return []
    return ElementTree.fromstring(archive.read(path)).findall(f".//{{*}}{tag}")


def _place(letters: str) -> int:
    """A is 0, and AA is 26."""
    return reduce(lambda place, letter: 26 * place + ord(letter) - 64, letters, 0) - 1
