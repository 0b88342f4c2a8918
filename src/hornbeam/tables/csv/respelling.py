"""Two dialects that Polars and the csv module misread, rewritten as ordinary delimited text."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from hornbeam.tables.options import ALIGNED

Respelling = Callable[[bytes], bytes]


def find_respellings(lines: Sequence[str], separator: str) -> list[Respelling]:
    """For lines that all end with semicolons, as in `1, I;`, and for cells in single quotes."""
    filled = [line.encode() for line in lines if line.strip()]
    found: list[Respelling] = []
    if separator != ";" and _share(filled[1:] or filled, re.compile(rb";\s*$")) > 0.9:
        found.append(partial(re.compile(rb'("(?:[^"]|"")*+")|(?<!;);++[ \t]*+$', re.M).sub, rb"\1"))
        filled = list(map(found[0], filled))
    edge = re.escape(separator.encode()) + b"\n"
    single = rb"(?<![^%b]) *+'((?:[^'\n]|'(?! *(?:[%b]|$)))*+)' *?(?![^%b])" % (edge, edge, edge)
    has_double = any(line.lstrip().startswith(b'"') for line in filled)
    if separator != ALIGNED and not has_double and _share(filled, re.compile(single)) >= 0.5:
        double = rb'(?<![^%b])"(?:[^"]|"")*+"' % edge
        found.append(partial(re.compile(b"%b|%b" % (double, single)).sub, _double_quoted))
    return found


def _share(lines: Sequence[bytes], pattern: re.Pattern[bytes]) -> float:
    return sum(pattern.search(line) is not None for line in lines) / len(lines)


def _double_quoted(cell: re.Match[bytes]) -> bytes:
    if cell[1] is None:
        return cell[0]
    return b'"%b"' % cell[1].replace(b"''", b"'").replace(b'"', b'""')
