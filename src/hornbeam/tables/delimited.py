"""CSV and other delimited text, a block at a time.

Polars parses a block when every row of it fits the header. Any other block is split line by line,
which is slower, but can say which line is at fault.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from hornbeam.errors import InputError
from hornbeam.limits import MAX_CELL_LENGTH, MAX_LINE_BYTES
from hornbeam.tables.account import Account, Chunk
from hornbeam.tables.body import chunk_of_rows, data_rows
from hornbeam.tables.header import SAMPLE_ROWS, Layout, find_layout
from hornbeam.tables.numbers import plain_numbers, shows_decimal_point
from hornbeam.tables.reading import ALIGNED, WHITESPACE, Reading
from hornbeam.tables.splitting import (
    OpenQuoteError,
    cell_too_long,
    find_separator,
    sample_rows,
    split_rows,
)

_SAMPLE_BYTES = 1 << 16
_LEAST_SAMPLE_LINES = 12
_SCAN_BYTES = 1 << 17  # stays in the processor's cache


def read_delimited(
    blocks: Iterator[bytes],
    reading: Reading,
    expected: Sequence[str],
    may_be_number: Callable[[Sequence[str]], set[str]],
    account: Account,
) -> Iterator[Chunk]:
    """`may_be_number` picks, from the names, those whose plain digits need not stay text."""
    head = b""
    wanted = _LEAST_SAMPLE_LINES + max(reading.header_lines or [0])
    for block in blocks:
        head += block
        if head.count(b"\n") >= wanted or len(head) > MAX_LINE_BYTES:
            break
    lines = _first_lines(head, reading)
    if not any(line.strip() for line in lines):
        head, lines = _past_blank_lines(head, blocks, reading)
    separator = reading.separator or _only_column(lines, expected) or find_separator(lines)
    account.separator = separator
    layout = find_layout(sample_rows(lines, separator), reading, expected, account)
    parser = _Parser(layout, separator, reading, may_be_number(layout.names), account)
    body = b"".join(head.split(b"\n", layout.first_line - 1)[layout.first_line - 1 :])
    yield from data_rows(parser.chunks(chain([body], blocks)), layout, reading, account)


def _first_lines(head: bytes, reading: Reading) -> list[str]:
    """Enough lines to show the layout; those that --skip names are blank."""
    lines: list[str] = []
    start = size = filled = 0
    while start < len(head) and filled < SAMPLE_ROWS:
        end = head.index(b"\n", start)
        lines.append("" if reading.skips(len(lines) + 1) else head[start:end].decode())
        if lines[-1] and len(lines) >= max(reading.header_lines or [0]):
            size, filled = size + end - start, filled + 1
        if size > _SAMPLE_BYTES and filled >= _LEAST_SAMPLE_LINES:
            break
        start = end + 1
    return lines


def _past_blank_lines(
    head: bytes, blocks: Iterator[bytes], reading: Reading
) -> tuple[bytes, list[str]]:
    head += next(blocks, b"")
    lines = _first_lines(head, reading)
    if not any(line.strip() for line in lines):
        raise InputError("The table is empty.")
    return head, lines


def _only_column(lines: Sequence[str], expected: Sequence[str]) -> str | None:
    """A separator that splits nothing, for a file headed by the one expected name."""
    return "\x1f" if [lines[0].strip()] == list(expected) else None


class _Parser:
    def __init__(
        self, layout: Layout, separator: str, reading: Reading, numeric: set[str], account: Account
    ) -> None:
        self.layout, self.separator, self.reading, self.account = (
            layout,
            separator,
            reading,
            account,
        )
        self.numeric = [name for name in layout.names if name in numeric]
        self.padding = [f"\n{place}" for place in range(len(layout.names), layout.length)]
        # The columns that were plain numbers in the last block; Polars types them as it parses.
        self.dtypes: dict[str, Any] = {}
        self.line = layout.first_line

    def chunks(self, blocks: Iterator[bytes]) -> Iterator[Chunk]:
        rest = b""
        for block in blocks:
            block, rest = _cut_outside_quotes(rest + block if rest else block)
            if len(rest) > 4 * MAX_CELL_LENGTH:
                block, rest = block + rest, b""
            chunk = self._by_polars(block)
            if chunk is None:
                chunk, rest = self._by_lines(block + rest, final=False)
            yield chunk
        if rest:
            yield self._by_lines(rest, final=True)[0]

    def _by_lines(self, block: bytes, final: bool) -> tuple[Chunk, bytes]:
        """Also gives the lines of a last row that the next block may complete."""
        first, lines, rows = self.line, block.decode().split("\n")[:-1], []
        if self.reading.skip:
            lines = ["" if self.reading.skips(n) else line for n, line in enumerate(lines, first)]
        done = len(lines)
        try:
            rows.extend(split_rows(lines, self.separator, first))
        except OpenQuoteError as error:
            done = error.line - first
            if final or sum(map(len, lines[done:])) > 2 * MAX_CELL_LENGTH:
                raise
        self.line += done
        rest = "".join(f"{line}\n" for line in lines[done:]).encode()
        return chunk_of_rows(rows, self.layout, self.account), rest

    def _by_polars(self, block: bytes) -> Chunk | None:
        if not block or self.separator in (WHITESPACE, ALIGNED):
            return None
        quoted = b'"' in block
        if quoted and f'{self.separator} "'.encode() in block:
            return None
        dtypes = self.dtypes
        if dtypes and _has_leading_zero(block, self.separator):
            dtypes = {name: dtype for name, dtype in dtypes.items() if dtype == pl.Float64}
        frame = self._parse(block, dtypes)
        if frame is None and dtypes:
            frame = self._parse(block, dtypes := {})
        if frame is None or not self._rows_are_whole(frame, block, quoted):
            return None
        frame = frame.drop(self.padding) if self.padding else frame
        chunk = Chunk(self._with_numbers(frame), self._lines(frame, block, quoted))
        for column in frame:
            if column.dtype == pl.String and len(block) > MAX_CELL_LENGTH:
                _check_lengths(column, chunk.lines)
        return chunk

    def _parse(self, block: bytes, dtypes: dict[str, Any]) -> pl.DataFrame | None:
        schema = {name: dtypes.get(name, pl.String) for name in self.layout.names + self.padding}
        try:
            return pl.read_csv(block, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None

    def _rows_are_whole(self, frame: pl.DataFrame, block: bytes, quoted: bool) -> bool:
        """Polars refuses a long row, but fills a short one with nulls."""
        if any(frame[name].null_count() < frame.height for name in self.padding):
            return False
        if not frame.to_series(-1).null_count():
            return True
        inside = _matches(frame, self.separator).sum() if quoted else 0
        return _count(block, self.separator) - inside == frame.height * (frame.width - 1)

    def _lines(self, frame: pl.DataFrame, block: bytes, quoted: bool) -> "pl.Series | range":
        first, count = self.line, _count(block, "\n") if quoted else frame.height
        self.line += count
        if count == frame.height:
            return range(first, self.line)
        spans = _matches(frame, "\n") + 1
        return pl.Series(first + np.cumsum(spans) - spans)

    def _with_numbers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Type the text columns that are plain numbers, and expect the same of the next block."""
        columns = {column.name: column for column in frame}
        for name in self.numeric:
            if (texts := columns[name]).dtype != pl.String:
                continue
            self.dtypes.pop(name, None)
            if (numbers := plain_numbers(texts)) is None:
                continue
            if numbers.dtype == pl.Float64:
                proven = self.account.decimals.get(name) == "." or shows_decimal_point(texts)
                if self.reading.decimal == "," or not proven:
                    continue
                self.account.decimals[name] = "."
            columns[name], self.dtypes[name] = numbers, numbers.dtype
        return pl.DataFrame(columns)


def _cut_outside_quotes(block: bytes) -> tuple[bytes, bytes]:
    """The block up to its last line end that no quotes enclose, and the rest."""
    if b'"' not in block or _count(block, '"') % 2 == 0:
        return block, b""
    end, odd = len(block), True
    while odd and end:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        odd ^= block.count(b'"', start, end) % 2 == 1
        end = start
    return block[:end], block[end:]


def _count(block: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(piece[:-2] == ord(character))) for piece in _pieces(block))


def _has_leading_zero(block: bytes, separator: str) -> bool:
    """Whether a cell starts like the code 007, which Polars would read as 7."""
    if block[:1] == b"0" and block[1:2].isdigit():
        return True
    for piece in _pieces(block):
        before = piece[:-2]
        opens = (before == ord(separator)) | (before == ord("\n")) | (before == ord('"'))
        if (opens & (piece[1:-1] == ord("0")) & (piece[2:] - ord("0") < 10)).any():
            return True
    return False


def _pieces(block: bytes) -> Iterator[Any]:
    """Arrays of the block's bytes, each with the two bytes that follow it."""
    codes = np.frombuffer(block, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        piece = codes[start : start + _SCAN_BYTES + 2]
        lacking = min(_SCAN_BYTES, len(codes) - start) + 2 - len(piece)
        yield np.pad(piece, (0, lacking)) if lacking else piece


def _matches(frame: pl.DataFrame, character: str) -> Any:
    """For each row, how often its text cells hold the character."""
    counts = np.zeros(frame.height, np.int64)
    for column in frame:
        if column.dtype == pl.String:
            counts += column.str.count_matches(character, literal=True).fill_null(0).to_numpy()
    return counts


def _check_lengths(texts: pl.Series, lines: "pl.Series | range") -> None:
    if (texts.str.len_bytes() > MAX_CELL_LENGTH).any():
        for place in (texts.str.len_chars() > MAX_CELL_LENGTH).arg_true():
            raise cell_too_long(lines[place])
