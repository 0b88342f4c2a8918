"""Splitting lines of text into cells, and finding the separator that does it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hornbeam.core.errors import InputError, option
from hornbeam.core.limits import MAX_CELL_LENGTH
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import Row, check_width
from hornbeam.tables.layout.cell_kinds import cell_kind
from hornbeam.tables.options import ALIGNED, WHITESPACE, ReadOptions

# Among equals the first wins: commas and spaces are the likeliest to stand inside cells.
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE, ALIGNED)
_GAP = re.compile(r"\s{2,}|\t")


class OpenQuoteError(InputError):
    """The text ends inside a quoted cell, which starts on `line`."""

    line: int


def split_rows(
    lines: Sequence[str], separator: str, options: ReadOptions, first_line: int = 1
) -> Iterator[Row]:
    """Lines, without their line ends, as rows. A quoted cell may span several."""
    if separator == WHITESPACE:
        lines = [line.replace("\t", " ").replace("\u3000", " ").strip() for line in lines]
    place = 0
    while place < len(lines):
        line, taken = lines[place], 1
        if options.skip and options.skips(first_line + place):
            with suppress(InputError):  # a line may be skipped for its stray quote
                if '"' in line and separator != ALIGNED:
                    taken = _quoted_row(lines, place, separator, first_line + place)[1]
            place += taken
            continue
        if len(line) > MAX_CELL_LENGTH:  # count the cells before making millions of them
            pattern = (
                f"{separator}+" if separator in (WHITESPACE, ALIGNED) else re.escape(separator)
            )
            check_width(len(re.findall(pattern, re.sub('"[^"]*"', "", line))) + 1)
        if separator == ALIGNED:
            cells = _GAP.split(line.strip())
        elif '"' in line:
            cells, taken = _quoted_row(lines, place, separator, first_line + place)
        else:
            cells = line.split(None if separator == WHITESPACE else separator)
        if len(line) > MAX_CELL_LENGTH and max(map(len, cells), default=0) > MAX_CELL_LENGTH:
            raise cell_too_long(first_line + place)
        cells = [cell.strip() for cell in cells]
        yield Row(first_line + place, cells, taken - 1, line[:1] == '"' and _is_named(line, cells))
        place += taken


def _is_named(line: str, cells: list[str]) -> bool:
    """R quotes a row's name, even a number, but not the numbers after it."""
    return line.count('"') < 2 * len(cells) or not any(cell[:1].isdigit() for cell in cells[1:])


def cell_too_long(line: int) -> InputError:
    return InputError(
        f"Line {line} has a cell longer than the limit of {MAX_CELL_LENGTH:,} characters, "
        "or a quote that is never closed."
    )


def _quoted_row(lines: Sequence[str], start: int, separator: str, at: int) -> tuple[list[str], int]:
    def read(strict: bool) -> tuple[list[str], int]:
        following = (
            lines[n] + "\n" if n < len(lines) else "" for n in range(start, len(lines) + 1)
        )
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=strict)
        return next(reader), reader.line_num

    if csv.field_size_limit() < MAX_CELL_LENGTH:
        csv.field_size_limit(MAX_CELL_LENGTH)
    try:
        cells, taken = read(strict=False)
    except csv.Error:
        raise cell_too_long(at) from None
    if taken > 1:
        # Read loosely, a stray quote would swallow every row up to the next one.
        try:
            read(strict=True)
        except csv.Error:
            error = OpenQuoteError(
                f'Line {at} opens a quote (") that is never closed where a cell ends. '
                f"Correct it, or leave it out with {option('skip', at)}."
            )
            error.line = at
            raise error from None
    return cells, taken


def sample_rows(lines: Sequence[str], separator: str, options: ReadOptions) -> list[Row]:
    """The rows before any open quote; the full reading reports that if it is a fault."""
    rows: list[Row] = []
    try:
        rows.extend(split_rows(lines, separator, options))
    except OpenQuoteError:
        if not any(any(row.cells) for row in rows):
            raise
    return rows


def find_separator(lines: Sequence[str], options: ReadOptions) -> str:
    """The separator that gives the most rows one width."""
    filled = sum(bool(line.strip()) for line in lines)
    if declared := re.fullmatch(r'"?sep=([ -~\t])"?\s*', lines[0]):  # Excel's convention
        return declared[1] if declared[1] != '"' else ","
    best, best_score = ",", 0.0
    text = "".join(lines)
    for separator in _CANDIDATES:
        if best_score == filled or (separator not in text and separator != WHITESPACE):
            continue
        try:
            rows = [row.cells for row in sample_rows(lines, separator, options) if any(row.cells)]
        except InputError:
            continue
        if not any(any(cells[1:]) for cells in rows):
            continue
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        count = max(widths.values(), default=0)
        if separator in (WHITESPACE, ALIGNED):
            titles = next((n for n, cells in enumerate(rows) if widths[len(cells)] == count), 0)
            # Padding after another separator, or the spaces in one column of text.
            padded = sum(any(cell.endswith((",", ";", "|")) for cell in cells) for cells in rows)
            if 2 * padded > len(rows) or count < max(2, 0.8 * (len(rows) - titles)):
                continue
        # A separator that cuts through quoted cells leaves their quotes unpaired.
        cut = sum(any(cell.count('"') % 2 for cell in cells) for cells in rows if '"' in text)
        score = count - min(cut, count) / 2
        if score > best_score and (3 * widths.total() >= len(rows) or len(rows) < 20):
            best, best_score = separator, score
    return best


def refuse_one_column(rows: Sequence[Row]) -> None:
    """If the header and every row of a single column look like several cells."""
    cells = [row.cells[0] for row in rows if any(row.cells)]
    if len(cells) < 2 or any(any(row.cells[1:]) for row in rows):
        return
    for mark in ",;\t|:~^":
        if (
            len({cell.count(mark) for cell in cells}) == 1
            and mark in cells[0]
            and "value" not in map(cell_kind, cells)
        ):
            raise InputError(
                f"The table has one column, but every line has {quote(mark)} in it, as in "
                f"{quote(cells[0])}. Remove any quotes around whole lines, and name the separator "
                f"with {option('separator')}."
            )
