"""The rows under a header: refusing ragged ones, and leaving out those that are not data."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from hornbeam.core.errors import option
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import Chunk, Row
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.joining import join_chunks
from hornbeam.tables.layout.header import TableLayout
from hornbeam.tables.layout.notes import MOST_NOTES, could_be_note, count_notes
from hornbeam.tables.names import fold
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.cells import is_number

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合計", "総計", "計"}


def chunk_of_rows(rows: Iterable[Row], layout: TableLayout, diagnostics: Diagnostics) -> Chunk:
    """Text columns from rows, each of which must fit the layout."""
    width = len(layout.names)
    kept: list[Row] = []
    lone: list[Row] = []  # ragged rows: titles if the header follows, or notes if nothing does
    for row in rows:
        cells = row.cells
        if len(cells) == layout.length == width and not lone:
            kept.append(row)
            continue
        if not any(cells) and width > 1 and (lone or len(cells) < width):
            continue
        is_header = any(cells[:width] == names[:width] for names in layout.header)
        is_ragged = len(cells) not in (width, layout.length) and not is_header
        if width > 1 and (len(cells) == 1 or (is_ragged and could_be_note(cells))):
            lone.append(row)
            continue
        for title in lone:
            if is_header:
                kept.append(_in_first_cell(title, width))
            else:
                _refuse_ragged(title, layout, diagnostics)
        lone = []
        padded = len(cells) == layout.length and not any(cells[width:])
        if is_header or padded or not any(cells) or (len(cells) == width and cells[-1]):
            kept.append(Row(row.line, (cells + [""] * width)[:width]))
        else:
            _refuse_ragged(row, layout, diagnostics)
    for row in lone[:-MOST_NOTES]:
        _refuse_ragged(row, layout, diagnostics)
    for row in lone[-MOST_NOTES:]:
        layout.unfit[row.line] = row
        kept.append(_in_first_cell(row, width))
    columns = list(zip(*(row.cells for row in kept), strict=True)) or [()] * width
    series = {
        name: pl.Series([cell or None for cell in cells], dtype=pl.String)
        for name, cells in zip(layout.names, columns, strict=True)
    }
    return Chunk(pl.DataFrame(series), pl.Series([row.line for row in kept], dtype=pl.Int64))


def _in_first_cell(row: Row, width: int) -> Row:
    return Row(row.line, [" ".join(row.cells), *[""] * (width - 1)])


def without_unfit(chunk: Chunk, layout: TableLayout, diagnostics: Diagnostics) -> Chunk:
    """Refuses the ragged rows that `chunk_of_rows` let through, and that are still here."""
    if not layout.unfit:
        return chunk
    places = pl.Series(chunk.lines).is_in(list(layout.unfit)).arg_true().to_list()
    for place in places:
        _refuse_ragged(layout.unfit.pop(chunk.lines[place]), layout, diagnostics)
    return _without(chunk, places)


def _refuse_ragged(row: Row, layout: TableLayout, diagnostics: Diagnostics) -> None:
    count, names = len(row.cells), layout.names
    if count < len(names):
        where = f"it ends before column {quote(names[count])}"
    elif count == len(names):
        where = f"it lacks the separator that other rows have after column {quote(names[-1])}"
    else:
        extra = next(filter(None, row.cells[len(names) :]), "")
        where = f"{quote(extra)} stands after the last column, {quote(names[-1])}"
    diagnostics.refuse(
        f"{diagnostics.place(row.line)} has {count} cell{'s' * (count != 1)} where the table has "
        f"{len(names)} column{'s' * (len(names) != 1)}: {where}. Correct it or leave it out with "
        f"{option('skip', row.line)}; if every row is so, see {option('separator')}, "
        f"{option('header')} and {option('names')}."
    )


def data_rows(
    chunks: Iterable[Chunk],
    layout: TableLayout,
    column_options: ColumnOptions,
    diagnostics: Diagnostics,
) -> Iterator[Chunk]:
    """Without blank rows, repeated headers and their titles, totals, notes and skipped rows."""
    held = None
    for chunk in chunks:
        chunk = _without_blanks(
            without_skipped(chunk, column_options.options), column_options, diagnostics
        )
        chunk = _without_headers(chunk, layout, diagnostics)
        if held is None or (chunk.frame.height and not held.frame.height):
            held = chunk
        elif chunk.frame.height > 2 and not _has_only_notes(chunk):
            yield without_unfit(held, layout, diagnostics)
            held = chunk
        elif chunk.frame.height:  # such as a last line with no line end, which may hold totals
            held = join_chunks([held, chunk])
    if held is not None:
        held = without_unfit(_without_notes(held, diagnostics), layout, diagnostics)
        yield _without_totals(held, column_options, diagnostics)


def _has_only_notes(chunk: Chunk) -> bool:
    frame = chunk.frame
    return frame.height <= MOST_NOTES and all(
        could_be_note(_cells(frame, place)) for place in range(frame.height)
    )


def _without_notes(chunk: Chunk, diagnostics: Diagnostics) -> Chunk:
    frame, end = chunk.frame, chunk.frame.height
    if end < 2 or frame.dtypes[0] != pl.String or not could_be_note(_cells(frame, end - 1)):
        return chunk
    rows = {place: _cells(frame, place) for place in range(max(0, end - MOST_NOTES - 1), end)}
    filled = [place for place, cells in rows.items() if any(cells)]
    breaks = {place: "".join(rows[place]).count("\n") for place in filled}
    count = count_notes([Row(chunk.lines[place], rows[place], breaks[place]) for place in filled])
    if not count:
        return chunk
    diagnostics.skip("notes under the table", [chunk.lines[place] for place in filled[-count:]])
    return _without(chunk, list(range(filled[-count - 1] + 1, end)))


def without_skipped(chunk: Chunk, options: ReadOptions) -> Chunk:
    if not options.skip:
        return chunk
    return _without(chunk, [n for n, line in enumerate(chunk.lines) if options.skips(line)])


def _without(chunk: Chunk, places: list[int]) -> Chunk:
    if not places:
        return chunk
    kept = np.ones(chunk.frame.height, dtype=bool)
    kept[places] = False
    mask = pl.Series(kept)
    frame = pl.DataFrame([column.filter(mask) for column in chunk.frame])
    return Chunk(frame, pl.Series(chunk.lines).filter(mask))


def _without_blanks(chunk: Chunk, column_options: ColumnOptions, diagnostics: Diagnostics) -> Chunk:
    frame = chunk.frame
    # In a table of one column, a blank row is a missing value.
    if frame.width == 1:
        return chunk
    blank = None
    # Typed columns go first: one with no missing value rules out blank rows at no cost.
    for name, _ in sorted(
        zip(frame.columns, frame.dtypes, strict=True), key=lambda c: c[1] == pl.String
    ):
        cells = frame[name] if blank is None else frame[name].gather(blank)
        empty = cells.is_null()
        if cells.dtype == pl.String:
            empty |= cells.str.strip_chars() == ""
        if not empty.any():
            return chunk
        blank = empty.arg_true() if blank is None else blank.filter(empty)
    places = [] if blank is None else blank.to_list()
    lines = [chunk.lines[place] for place in places]
    # When the model reads every column, a record whose values are all missing looks just so.
    if lines and diagnostics.format == "csv" and column_options.are_all_read(frame.columns):
        diagnostics.note(
            f"Line {lines[0]} has only separators. Such a line is read as a row of missing values; "
            f"if it is not one, leave it out with {option('skip', lines[0])}."
        )
        return chunk
    diagnostics.skip("no values", lines)
    return _without(chunk, places)


def _without_headers(chunk: Chunk, layout: TableLayout, diagnostics: Diagnostics) -> Chunk:
    frame, repeats, titles = chunk.frame, set(), []
    for names in layout.header if frame.width > 1 else ():
        names = (names + [""] * frame.width)[: frame.width]
        column = frame.to_series(next((p for p, name in enumerate(names) if name), 0))
        # Had the names come again, they would have kept their columns from being typed.
        typed = (
            name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype != pl.String
        )
        if column.dtype != pl.String or any(name and not is_number(name) for name in typed):
            continue
        for place in column.str.contains(next(filter(None, names), ""), literal=True).arg_true():
            if _cells(frame, place) == names:
                repeats.add(place)
    for place in sorted(repeats):
        before = _cells(frame, place - 1) if place and place - 1 not in repeats else [""]
        if before[0] and not any(before[1:]) and not is_number(before[0]):
            titles.append(place - 1)
    diagnostics.skip("the header again", [chunk.lines[place] for place in sorted(repeats)])
    diagnostics.skip("a title over the repeated header", [chunk.lines[place] for place in titles])
    return _without(chunk, [*repeats, *titles])


def _without_totals(chunk: Chunk, column_options: ColumnOptions, diagnostics: Diagnostics) -> Chunk:
    last = chunk.frame.height - 1
    if last < 2:
        return chunk
    cells = _cells(chunk.frame, last)
    if fold(next(filter(None, cells), "")).rstrip(":") not in _TOTALS:
        return chunk
    words = [(place, cell) for place, cell in enumerate(cells) if cell and not is_number(cell)]
    if len(words) > 1:
        return chunk
    column, word = chunk.frame.to_series(words[0][0]), words[0][1]
    is_category = fold(word) in map(fold, column_options.categories(column.name))
    if is_category or (column.cast(pl.String) == word).sum() > 1:
        return chunk
    diagnostics.skip("a row of totals", [chunk.lines[last]])
    return _without(chunk, [last])


def _cells(frame: pl.DataFrame, place: int) -> list[str]:
    return ["" if cell is None else str(cell).strip().lstrip("\ufeff") for cell in frame.row(place)]
