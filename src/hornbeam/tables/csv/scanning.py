"""Quick questions about the bytes of delimited text."""

import re
from mmap import mmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Text: TypeAlias = bytes | mmap

_PIECE = 1 << 18  # stays in the processor's cache
_LF, _CR, _SPACE, _QUOTE, _ZERO = b'\n\r "0'


class TextScan(NamedTuple):
    """Features of the text that Polars does not report, or would misread."""

    line_ends: int | None  # counted only where there are quotes, which may enclose some
    returns: bool
    lone_return: bool  # an old Mac's line end
    padded_quote: bool  # Polars takes the cell for unquoted
    leading_zero: bool  # Polars reads the code 007 as 7


def scan(text: Text, separator: str, zeros_matter: bool) -> TextScan:
    codes = np.frombuffer(text, np.uint8)
    quotes = returns = lone_return = padded_quote = leading_zero = False
    for start in range(0, len(text), _PIECE):
        end = start + _PIECE + 3
        piece = codes[start - 2 : end] if start else np.frombuffer(b"\n\n" + text[:end], np.uint8)
        if text.find(b"\r", start, end) >= 0:
            returns = True
            lone_return |= ((piece[:-1] == _CR) & (piece[1:] != _LF)).any()
        if text.find(b'"', start, end) >= 0:
            quotes = True
            padded = (piece[1:-1] == _SPACE) & (piece[2:] == _QUOTE)
            padded_quote |= _starts_cell(piece[:-2], padded, separator)
        if zeros_matter and not leading_zero:
            leading_zero = _has_leading_zero(piece, separator)
    line_ends = count(text, "\n") if quotes else None
    return TextScan(line_ends, returns, lone_return, padded_quote, leading_zero)


def _has_leading_zero(piece: Any, separator: str) -> bool:
    found = piece[2:-1] == _ZERO
    found &= piece[3:] >= _ZERO
    before = piece[1:-2]
    # One comparison finds commas, tabs, line ends, spaces and quotes; it is narrowed below.
    found &= (
        before <= ord(",") if separator <= "," else (before <= _QUOTE) | (before == ord(separator))
    )
    if not found.any():
        return False
    found &= piece[3:] <= ord("9")
    spaced = found & (before == _SPACE)  # padding, or the hour in "2024-01-31 06:00"
    return bool((found ^ spaced).any()) or _starts_cell(piece[:-3], spaced, separator)


def _starts_cell(before: Any, places: Any, separator: str) -> bool:
    openers = [ord(separator), _LF, _SPACE]
    return bool(places.any() and np.isin(before[places], openers).any())


def count(text: Text, character: str) -> int:
    codes, code = np.frombuffer(text, np.uint8), ord(character)
    starts = range(0, len(codes), _PIECE)
    return sum(int(np.count_nonzero(codes[start : start + _PIECE] == code)) for start in starts)


def has_short_lines(text: Text) -> bool:
    """True only if no line reaches half a mebibyte."""
    starts = range(0, len(text) - _PIECE, _PIECE)
    return all(text.find(b"\n", start, start + _PIECE) >= 0 for start in starts)


def has_room_for(text: Text, width: int) -> bool:
    """Whether a sample shows lines long enough for their cells, which Polars would fill in."""
    sample = np.frombuffer(text, np.uint8)[:: len(text) // 500 | 1]
    return bool((np.count_nonzero(sample == _LF) - 4) * width <= 4 * len(sample))


def is_well_quoted(text: Text, start: int, separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    edge = re.escape(separator.encode()) + b"\n"
    cell = rb'(?<![^%b])"(?:[^"]++|"")*+"(?![^%b])' % (edge, edge)
    return re.compile(rb'(?:[^"]++|%b)*+' % cell).fullmatch(text, start) is not None


def cut_outside_quotes(block: bytes) -> tuple[bytes, bytes]:
    """The block up to its last line end that no quotes enclose, and the rest."""
    if b'"' not in block or count(block, '"') % 2 == 0:
        return block, b""
    end, odd = len(block), True
    while odd and end:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        odd ^= block.count(b'"', start, end) % 2 == 1
        end = start
    return block[:end], block[end:]
