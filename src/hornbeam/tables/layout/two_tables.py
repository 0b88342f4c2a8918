"""Noticing a second table in a file, which would otherwise pass for titles or for data."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from hornbeam.core.errors import InputError, option
from hornbeam.tables.chunks import Row
from hornbeam.tables.layout.cell_kinds import cell_kind, commonest, count_filled

_COLUMNS = 60  # that are looked at
_LAST_LINE = 999_999_999


def could_be_data(row: Row) -> bool:
    cells = row.cells
    return not cells[0].startswith("#") and (
        count_filled(cells) > 1 or cell_kind(cells[0]) == "value"
    )


def refuse_table_above(titles: Sequence[Row], table: Sequence[Row]) -> None:
    """Details such as "Station,Oslo" may stand above a table, but not columns of values."""
    rows = list(filter(could_be_data, titles))
    width = commonest([count_filled(row.cells) for row in rows] or [0])
    rows = [row for row in rows if count_filled(row.cells) == width]
    if _has_column_of_values(rows[1:]):
        most = 2 if width > 2 else 5
    else:
        most = 5 if width > 2 else max(10, len(table))
    if table and len(rows) > most:
        raise _two_tables(rows, table[0])


def refuse_table_below(header: Sequence[Row], data: Sequence[Row]) -> None:
    """A blank line, perhaps a title, and then new names, over values or after them."""
    gaps = [at for at, (a, b) in enumerate(pairwise(data), 1) if b.line > a.next_line]
    if not gaps or len(gaps) > 2 + len(data) / 5:
        return
    counts = Counter(cell for row in data for cell in row.cells[:_COLUMNS])
    for gap in gaps:
        start = gap + (count_filled(data[gap].cells) == 1)
        if len(rows := data[start : start + 3]) < 3 or any(
            rows[0].cells == h.cells for h in header
        ):
            continue
        names = list(filter(None, rows[0].cells[:_COLUMNS]))
        is_named = len(names) > 1 and all(cell_kind(name) == "word" for name in names)
        is_new = all(counts[name] == 1 for name in names)
        if is_named and is_new and any(map(_has_column_of_values, (rows[1:], data[:gap][-3:]))):
            raise _two_tables([*header, *data[:gap]], rows[0])


def _has_column_of_values(rows: Sequence[Row]) -> bool:
    columns = zip(*(row.cells[:_COLUMNS] for row in rows), strict=False)
    return any(set(map(cell_kind, cells)) - {"missing"} == {"value"} for cells in columns)


def _two_tables(first: Sequence[Row], second: Row) -> InputError:
    return InputError(
        f"The file seems to hold two tables: one in lines {first[0].line}-{first[-1].line}, and "
        f"one from line {second.line}. Read the second with {option('header', second.line)}, or "
        f"the first with {option('skip', f'{first[-1].next_line}-{_LAST_LINE}')}."
    )
