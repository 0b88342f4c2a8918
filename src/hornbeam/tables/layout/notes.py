"""The notes and sources under a table."""

import re
from collections.abc import Sequence

from hornbeam.tables.chunks import Row
from hornbeam.tables.layout.cell_kinds import cell_kind

MOST_NOTES = 100

_HEADING = re.compile(
    r"(?i)(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|bron|źródło"
    r"|出典|資料|注|(?:资料|数据)?来源)"
    r"\W?\d?\s*[:：)）]"
)
_MARK = re.compile(r"(?i)[*#©†]+ ?\w+ |[(\[]\w[)\]] |[-=_]{3}|copyright |(?:foot)?notes$")


def could_be_note(cells: Sequence[str]) -> bool:
    """Words in a row's first cell alone, or anything after a heading such as "Source:"."""
    return bool(_HEADING.match(cells[0])) or (not any(cells[1:]) and cell_kind(cells[0]) == "word")


def count_notes(rows: Sequence[Row]) -> int:
    """How many of these last rows, none of them blank, are notes.

    Notes start after a blank line, or with a heading or a footnote's mark. Otherwise a row
    with only its first cell filled is data.
    """
    start = place = len(rows)
    while place > 1 and could_be_note(rows[place - 1].cells):
        place -= 1
        row, before = rows[place], rows[place - 1]
        is_apart = row.line > before.next_line
        if is_apart or _HEADING.match(row.cells[0]) or _MARK.match(row.cells[0]):
            start = place
    # In a table of one column, every row looks so.
    return len(rows) - start if any(len(row.cells) > 1 for row in rows[:start]) else 0
