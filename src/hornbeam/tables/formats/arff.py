"""Weka's ARFF format, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_CELL_LENGTH
from hornbeam.tables.chunks import Chunk, Row, check_width
from hornbeam.tables.csv.splitting import cell_too_long
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.decoding import numbered_lines
from hornbeam.tables.layout.data_rows import chunk_of_rows, without_unfit
from hornbeam.tables.layout.header import TableLayout
from hornbeam.tables.names import escaped, require_distinct
from hornbeam.tables.options import ReadOptions

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf",\s*+((?:[0-9]++\s++)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(
    blocks: Iterator[bytes], options: ReadOptions, diagnostics: Diagnostics
) -> Iterator[Chunk]:
    batches = (
        [
            (n, line.strip())
            for n, line in batch
            if line.strip()[:1] not in "%" and not options.skips(n)
        ]
        for batch in numbered_lines(blocks)
    )
    names: list[str] = []
    zeros: list[str] = []  # what a sparse row leaves out: 0, or the first nominal value
    nominal = set()
    for batch in batches:
        for place, (number, line) in enumerate(batch):
            if line.lower().startswith("@data") and names:
                require_distinct(names)
                layout = TableLayout(names, [], number + 1, len(names), {})
                for lines in chain([batch[place + 1 :]], batches):
                    rows = (Row(n, _row(n, line, zeros)) for n, line in lines)
                    chunk = chunk_of_rows(rows, layout, diagnostics)
                    frame, numbers = without_unfit(chunk, layout, diagnostics)
                    columns = [c.cast(pl.Categorical) if c.name in nominal else c for c in frame]
                    yield Chunk(pl.DataFrame(columns), numbers)
                return
            if attribute := _ATTRIBUTE.fullmatch(line):
                names.append(escaped(_unquoted(attribute[1])))
                check_width(len(names))
                if attribute[2].startswith("{"):
                    nominal.add(names[-1])
                zeros.append(_cells(attribute[2].strip("{} "))[0] if names[-1] in nominal else "0")
            elif not line.lower().startswith("@relation"):
                raise InputError(
                    f"Line {number} is not an ARFF @attribute, and no @data is before it."
                )
    raise InputError("The ARFF file has no @data line.")


def _row(number: int, line: str, zeros: list[str]) -> list[str]:
    if line.startswith("{") and line.endswith("}"):
        cells = list(zeros)
        for entry in filter(None, _cells(line[1:-1])):
            found = re.fullmatch(r"([0-9]{1,9})\s+(.*)", entry)
            if not found or int(found[1]) >= len(cells):
                raise InputError(f"Line {number} has a sparse value that belongs to no attribute.")
            cells[int(found[1])] = found[2].strip()
    else:
        cells = _cells(line)
    if len(line) > MAX_CELL_LENGTH and max(map(len, cells)) > MAX_CELL_LENGTH:
        raise cell_too_long(number)
    return ["" if cell == "?" else _unquoted(cell) for cell in cells]


def _cells(line: str) -> list[str]:
    cells = _CELL.findall(f",{line}") if "'" in line or '"' in line else line.split(",")
    return [cell.strip() for cell in cells]


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1]).strip()
