"""CSV and other delimited text.

Polars parses a file, or else a block of it, when every row fits the header. Any other block is
split line by line, which is slower, but can say which line is at fault.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_CELL_LENGTH, MAX_LINE_BYTES
from hornbeam.tables.chunks import Chunk, Row
from hornbeam.tables.column_options import Wishes
from hornbeam.tables.csv.polars_parser import BulkParser
from hornbeam.tables.csv.scanning import cut_outside_quotes
from hornbeam.tables.csv.splitting import OpenQuoteError, find_separator, sample_rows, split_rows
from hornbeam.tables.diagnostics import Account
from hornbeam.tables.layout.data_rows import chunk_of_rows, data_rows
from hornbeam.tables.layout.header import SAMPLE_ROWS, find_layout
from hornbeam.tables.names import fold
from hornbeam.tables.options import ALIGNED, WHITESPACE, Reading

_SAMPLE_BYTES = 1 << 15
_LEAST_SAMPLE_LINES = 8


def read_delimited(
    blocks: Iterator[bytes], path: Path | None, wishes: Wishes, account: Account
) -> Iterator[Chunk]:
    """With the `path` of the plain file that the blocks come from, it may be read in one go."""
    reading = wishes.reading
    head, lines = _first_lines(blocks, reading)
    separator = (
        reading.separator or _only_column(lines, wishes.expected) or find_separator(lines, reading)
    )
    account.separator = separator
    sample = sample_rows(lines, separator, reading)
    layout = find_layout(sample, reading, wishes.expected, account)
    bulk = BulkParser(layout, separator, reading, account)
    typable = wishes.may_be_typed(layout.names)
    bulk.expect_like([row for row in sample if row.line >= layout.first_line], typable)
    plain = separator not in (WHITESPACE, ALIGNED) and account.encoding in ("utf-8", "utf-8-sig")
    if path and plain and not reading.skip and (whole := bulk.whole_file(path)):
        chunks: Iterator[Chunk] = iter([whole])
    else:
        body = b"".join(head.split(b"\n", layout.first_line - 1)[layout.first_line - 1 :])
        chunks = _in_blocks(chain([body], blocks), bulk)
    yield from data_rows(chunks, layout, wishes, account)


def _first_lines(blocks: Iterator[bytes], reading: Reading) -> tuple[bytes, list[str]]:
    """The first blocks, and enough of their lines to show the layout."""
    head = b""
    lines: list[str] = []
    start = size = filled = 0
    while filled < SAMPLE_ROWS and (size < _SAMPLE_BYTES or filled < _LEAST_SAMPLE_LINES):
        if start == len(head):
            if len(head) > MAX_LINE_BYTES or not (block := next(blocks, b"")):
                break
            head += block
        end = head.index(b"\n", start)
        lines.append(head[start:end].decode())
        counts = len(lines) >= max(reading.header_lines or [0]) and not reading.skips(len(lines))
        if counts and lines[-1].strip():
            size, filled = size + end - start, filled + 1
        elif len(lines) > 100_000:
            break
        start = end + 1
    if not any(line.strip() for line in lines):
        raise InputError("The table is empty.")
    return head, lines


def _only_column(lines: Sequence[str], expected: Sequence[str]) -> str | None:
    """A separator that splits nothing, for a file headed by the one expected name."""
    return "\x1f" if [fold(lines[0])] == list(map(fold, expected[:2])) else None


def _in_blocks(blocks: Iterator[bytes], bulk: BulkParser) -> Iterator[Chunk]:
    line, rest = bulk.layout.first_line, b""
    for block in blocks:
        block, rest = cut_outside_quotes(rest + block if rest else block)
        if len(rest) > MAX_CELL_LENGTH:  # a stray quote, more likely than a long cell
            block, rest = block + rest, b""
        if bulk.separator not in (WHITESPACE, ALIGNED) and (found := bulk.block(block, line)):
            chunk, line = found
        else:
            chunk, line, rest = _by_lines(block + rest, line, bulk, final=False)
        yield chunk
    if rest:
        yield _by_lines(rest, line, bulk, final=True)[0]


def _by_lines(block: bytes, first: int, bulk: BulkParser, final: bool) -> tuple[Chunk, int, bytes]:
    """The rows, the number of the line after them, and a last row that the next block may end."""
    lines = block.decode().split("\n")[:-1]
    single = len(bulk.layout.names) == 1
    rows: list[Row] = []
    done = len(lines)
    try:
        found = split_rows(lines, bulk.separator, bulk.reading, first)
        rows.extend(row for row in found if single or any(row.cells) or len(row.cells) > 1)
    except OpenQuoteError as error:
        done = error.line - first
        if final or sum(map(len, lines[done:])) > 2 * MAX_CELL_LENGTH:
            raise
    rest = "".join(f"{line}\n" for line in lines[done:]).encode()
    return chunk_of_rows(rows, bulk.layout, bulk.account), first + done, rest
