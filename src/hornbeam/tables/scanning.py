"""Quick questions about the bytes of delimited text."""

from collections.abc import Callable
from mmap import mmap
from typing import Any, TypeAlias

import numpy as np

from hornbeam.threads import count_threads, in_threads

Text: TypeAlias = bytes | mmap

_PIECE = 1 << 18  # stays in the processor's cache
_PIECES_A_JOB = 16


def count(text: Text, character: str) -> int:
    code = ord(character)
    return _total(text, 0, lambda piece: np.count_nonzero(piece == code))


def has_lone_return(text: Text) -> bool:
    return text.find(b"\r") >= 0 and bool(
        _total(text, 1, lambda piece: ((piece[:-1] == 13) & (piece[1:] != 10)).any())
    )


def has_leading_zero(text: Text, separator: str) -> bool:
    """Whether a cell may start like the code 007, which Polars would read as 7."""

    def in_piece(piece: Any) -> bool:
        before, after = piece[:-2], piece[2:]
        found = before <= ord(",")  # line ends, tabs, spaces and quotes too
        if separator > ",":
            found |= before == ord(separator)
        found &= piece[1:-1] == ord("0")
        found &= after >= ord("0") if separator < "0" else after - ord("0") < 10
        return bool(found.any())

    return (text[:1] == b"0" and text[1:2].isdigit()) or bool(_total(text, 2, in_piece))


def has_padded_quote(text: Text, separator: str) -> bool:
    """Whether a quoted cell has a space before it, which Polars would take for unquoted."""

    def in_piece(piece: Any) -> bool:
        before = piece[:-2]
        padded = (piece[1:-1] == ord(" ")) & (piece[2:] == ord('"'))
        return bool(padded.any() and np.isin(before[padded], [ord(separator), 10, 32]).any())

    return text[:1] == b" " or bool(_total(text, 2, in_piece))


def has_short_lines(text: Text) -> bool:
    """True only if no line reaches half a mebibyte."""
    starts = range(0, len(text) - _PIECE, _PIECE)
    return all(text.find(b"\n", start, start + _PIECE) >= 0 for start in starts)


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


def _total(text: Text, overlap: int, measure: Callable[[Any], Any]) -> int:
    """The sum of `measure` over pieces of the text, each with `overlap` bytes of the next."""
    codes = np.frombuffer(text, np.uint8)
    starts = range(0, len(codes), _PIECE)

    def work(first: int) -> int:
        mine = starts[first : first + _PIECES_A_JOB]
        return sum(int(measure(codes[start : start + _PIECE + overlap])) for start in mine)

    return sum(in_threads(work, range(0, len(starts), _PIECES_A_JOB), min(4, count_threads(None))))
