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
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.csv.polars_parser import PolarsParser
from hornbeam.tables.csv.respelling import find_respellings
from hornbeam.tables.csv.scanning import cut_outside_quotes
from hornbeam.tables.csv.splitting import (
    OpenQuoteError,
    find_separator,
    refuse_one_column,
    sample_rows,
    split_rows,
)
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.layout.data_rows import chunk_of_rows, data_rows
from hornbeam.tables.layout.header import SAMPLE_ROWS, find_layout
from hornbeam.tables.names import fold
from hornbeam.tables.options import ALIGNED, WHITESPACE, ReadOptions

_SAMPLE_BYTES = 1 << 15
_LEAST_SAMPLE_LINES = 8


def read_delimited(
    blocks: Iterator[bytes],
    path: Path | None,
    column_options: ColumnOptions,
    diagnostics: Diagnostics,
) -> Iterator[Chunk]:
    """With the `path` of the plain file that the blocks come from, it may be read in one go."""
    options = column_options.options
    head, lines = _first_lines(blocks, options)
    separator = (
        options.separator
        or _only_column(lines, column_options.expected)
        or find_separator(lines, options)
    )
    diagnostics.separator = separator
    # A model of format version 1 learned its categories with their quotes.
    for respell in find_respellings(lines, separator) if column_options.reading else ():
        head, blocks, path = respell(head), map(respell, blocks), None
        lines = head.decode().split("\n", len(lines))[:-1]
    sample = sample_rows(lines, separator, options)
    if not options.separator and not column_options.schema:
        refuse_one_column(sample)
    layout = find_layout(sample, options, column_options.expected, diagnostics)
    parser = PolarsParser(layout, separator, options, diagnostics)
    typable = column_options.may_be_typed(layout.names)
    first_rows = [row for row in sample if row.line >= layout.first_line]
    parser.expect_like(first_rows, typable, column_options.target_in(layout.names))
    plain = separator not in (WHITESPACE, ALIGNED) and diagnostics.encoding in (
        "utf-8",
        "utf-8-sig",
    )
    if path and plain and not options.skip and (whole := parser.whole_file(path)):
        chunks: Iterator[Chunk] = iter([whole])
    else:
        data = b"".join(head.split(b"\n", layout.first_line - 1)[layout.first_line - 1 :])
        chunks = _in_blocks(chain([data], blocks), parser)
    yield from data_rows(chunks, layout, column_options, diagnostics)


def _first_lines(blocks: Iterator[bytes], options: ReadOptions) -> tuple[bytes, list[str]]:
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
        counts = len(lines) >= max(options.header_lines or [0]) and not options.skips(len(lines))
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


def _in_blocks(blocks: Iterator[bytes], parser: PolarsParser) -> Iterator[Chunk]:
    line, rest = parser.layout.first_line, b""
    for block in blocks:
        block, rest = cut_outside_quotes(rest + block if rest else block)
        if len(rest) > MAX_CELL_LENGTH:  # a stray quote, more likely than a long cell
            block, rest = block + rest, b""
        if parser.separator not in (WHITESPACE, ALIGNED) and (found := parser.block(block, line)):
            chunk, line = found
        else:
            chunk, line, rest = _by_lines(block + rest, line, parser, final=False)
        yield chunk
    if rest:
        yield _by_lines(rest, line, parser, final=True)[0]


def _by_lines(
    block: bytes, first: int, parser: PolarsParser, final: bool
) -> tuple[Chunk, int, bytes]:
    """The rows, the number of the line after them, and a last row that the next block may end."""
    lines = block.decode().split("\n")[:-1]
    single = len(parser.layout.names) == 1
    rows: list[Row] = []
    done = len(lines)
    try:
        found = split_rows(lines, parser.separator, parser.options, first)
        rows.extend(row for row in found if single or any(row.cells) or len(row.cells) > 1)
    except OpenQuoteError as error:
        done = error.line - first
        if final or sum(map(len, lines[done:])) > 2 * MAX_CELL_LENGTH:
            raise
    rest = "".join(f"{line}\n" for line in lines[done:]).encode()
    return chunk_of_rows(rows, parser.layout, parser.diagnostics), first + done, rest
