"""Parsing delimited text with Polars, where that is sure to agree with splitting it by lines."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.limits import MAX_CELL_LENGTH
from hornbeam.tables.chunks import Chunk, Row
from hornbeam.tables.csv import scanning
from hornbeam.tables.csv.splitting import cell_too_long
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.layout.header import TableLayout
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.missing import MISSING_CATEGORIES
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER
from hornbeam.tables.values.numbers import NUMBERING, plain_numbers

_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
_CODE = re.compile(r"\n0[0-9]")
_COLUMN_PATTERNS = {
    dtype: re.compile(rf"(?:{cell}\n)++")
    for dtype, cell in (
        (pl.Int64, _WHOLE),
        (pl.Float64, rf"{_WHOLE}(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"),
        (pl.Boolean, "(?i:true|false)"),
    )
}


class PolarsParser:
    """Each method gives None for text that has to be split by lines instead."""

    def __init__(
        self, layout: TableLayout, separator: str, options: ReadOptions, diagnostics: Diagnostics
    ) -> None:
        self.layout, self.separator = layout, separator
        self.options, self.diagnostics = options, diagnostics
        self.padding = [f"\n{place}" for place in range(len(layout.names), layout.length)]
        # Columns that have been plain so far, for Polars to type as it parses.
        self.dtypes: dict[str, Any] = {}
        self.null_values: dict[str, str] = {}

    def expect_like(
        self, sample: Sequence[Row], typable: Collection[str], target: str | None
    ) -> None:
        rows = [row.cells for row in sample if len(row.cells) == self.layout.length]
        has_codes = _CODE.search("".join(f"\n{cell}" for cells in rows for cell in cells))
        for name, column in zip(self.layout.names, zip(*rows, strict=True), strict=False):
            cells = set(column) - {""}
            null = min(cells & MISSING_CATEGORIES, default="")
            cells.discard(null)
            if name not in typable or null in self.options.not_missing:
                continue
            joined = "\n".join([*cells, ""])
            dtype = next(
                (t for t, cells in _COLUMN_PATTERNS.items() if cells.fullmatch(joined)), None
            )
            if dtype is pl.Int64 and has_codes:
                continue
            # As floats, the codes 1.1 and 1.10 could no longer be told apart.
            if dtype is pl.Float64 and (name == target or _may_be_numbering(cells, len(rows))):
                continue
            if dtype and (dtype is not pl.Float64 or self._shows_point(name, cells)):
                self.dtypes[name] = dtype
                self.null_values |= {name: null} if null else {}

    def _shows_point(self, name: str, cells: Collection[str]) -> bool:
        shown = any("." in cell and not re.match(AMBIGUOUS_NUMBER, cell) for cell in cells)
        if shown and self.options.decimal != ",":
            self.diagnostics.decimals[name] = "."
        return self.diagnostics.decimals.get(name) == "."

    def whole_file(self, path: Path) -> Chunk | None:
        with path.open("rb") as file:
            text = mmap(file.fileno(), 0, access=ACCESS_READ)
        if not scanning.has_short_lines(text):
            return None
        start = 0
        for _ in range(self.layout.first_line - 1):
            start = text.find(b"\n", start) + 1 or len(text)
        found = self._chunk(text, start, self.layout.first_line, path)
        return found and found[0]

    def block(self, block: bytes, line: int) -> tuple[Chunk, int] | None:
        """Also gives the number of the line that follows."""
        return self._chunk(block, 0, line, block) if block else None

    def _chunk(
        self, text: scanning.Text, start: int, line: int, source: Path | bytes
    ) -> tuple[Chunk, int] | None:
        """The rows from byte `start` of the text, which is `line`."""
        if not scanning.has_room_for(text, self.layout.length):
            return None
        frame, scan = self._typed(text, source, line - 1 if start else 0)
        if frame is None:
            return None
        quoted = scan.line_ends is not None
        ending = text[max(start, len(text) - 200) :]
        blank = max(0, ending.count(b"\n", len(ending.rstrip(b"\r\n"))) - 1)
        blank *= frame.width > 1
        frame = frame.slice(0, frame.height - blank) if blank else frame
        if not self._rows_are_whole(frame, text, start, quoted):
            return None
        frame = frame.drop(self.padding) if self.padding else frame
        lines: pl.Series | range = range(line, line + frame.height)
        spanned = frame.height + blank
        if scan.line_ends is not None:
            spanned = scan.line_ends - text[:start].count(b"\n") + (text[-1:] != b"\n")
        if multiline := spanned != frame.height + blank:
            # Polars would let a stray quote swallow the rows up to the next one.
            if scan.returns or not scanning.is_well_quoted(text, start, self.separator):
                return None
            spans = _matches(frame, "\n") + 1
            lines = pl.Series(line + np.cumsum(spans) - spans)
        if multiline or not scanning.has_short_lines(text):
            _check_lengths(frame, lines)
        return Chunk(frame, lines), line + spanned

    def _typed(
        self, text: scanning.Text, source: Path | bytes, skip: int
    ) -> tuple[pl.DataFrame | None, scanning.TextScan]:
        # The scan seldom finds anything, so Polars parses at the same time instead of waiting.
        with ThreadPoolExecutor(1) as pool:
            wholes = [name for name, dtype in self.dtypes.items() if dtype is pl.Int64]
            scanned = pool.submit(scanning.scan, text, self.separator, bool(wholes))
            frame = self._parse(source, skip, self.dtypes)
        scan = scanned.result()
        if scan.lone_return or scan.padded_quote:
            return None, scan
        if scan.leading_zero:
            for name in wholes:
                del self.dtypes[name]
            frame = self._parse(source, skip, self.dtypes)
        if frame is None and self.dtypes and (frame := self._parse(source, skip, {})) is not None:
            for name, dtype in list(self.dtypes.items()):
                numbers = plain_numbers(frame[name])
                if numbers is None or numbers.dtype != dtype:
                    del self.dtypes[name]
        return frame, scan

    def _parse(
        self, source: Path | bytes, skip: int, dtypes: dict[str, Any]
    ) -> pl.DataFrame | None:
        try:
            return pl.read_csv(
                source,
                has_header=False,
                separator=self.separator,
                skip_lines=skip,
                schema={
                    name: dtypes.get(name, pl.String) for name in self.layout.names + self.padding
                },
                null_values={
                    name: null for name, null in self.null_values.items() if name in dtypes
                }
                or None,
                glob=False,
            )
        except pl.exceptions.PolarsError:
            return None

    def _rows_are_whole(
        self, frame: pl.DataFrame, text: scanning.Text, start: int, quoted: bool
    ) -> bool:
        """Polars refuses a long row, but fills a short one with nulls."""
        if any(frame[name].null_count() < frame.height for name in self.padding):
            return False
        if not frame.to_series(-1).null_count():
            return True
        between = scanning.count(text, self.separator) - text[:start].count(self.separator.encode())
        inside = _matches(frame, self.separator).sum() if quoted else 0
        return bool(between - inside == frame.height * (frame.width - 1))


def _may_be_numbering(cells: Collection[str], rows: int) -> bool:
    """Whether a sample has 1.10, or looks like the start of a numbering that may reach it."""
    if not all(re.match(NUMBERING, cell) for cell in cells):
        return False
    parts = {int(cell.partition(".")[2]) for cell in cells}
    return 10 in parts or (rows >= 50 and min(parts) == 1 and max(parts) < 20)


def _matches(frame: pl.DataFrame, character: str) -> Any:
    """For each row, how often its text cells hold the character."""
    counts = np.zeros(frame.height, np.int64)
    for column in frame:
        if column.dtype == pl.String:
            counts += column.str.count_matches(character, literal=True).fill_null(0).to_numpy()
    return counts


def _check_lengths(frame: pl.DataFrame, lines: "pl.Series | range") -> None:
    for column in frame:
        if column.dtype == pl.String and (column.str.len_bytes() > MAX_CELL_LENGTH).any():
            for place in (column.str.len_chars() > MAX_CELL_LENGTH).arg_true():
                raise cell_too_long(lines[place])
