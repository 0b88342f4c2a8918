"""Finding the header among a file's first rows, and the names that it gives the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hornbeam.core.errors import InputError, option
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import Row, check_width
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.layout.cell_kinds import cell_kind, commonest, count_filled
from hornbeam.tables.layout.notes import count_notes
from hornbeam.tables.layout.two_tables import could_be_data, refuse_table_above, refuse_table_below
from hornbeam.tables.names import escaped, fold, require_distinct
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.cells import is_number, parse_number
from hornbeam.tables.values.dates import parse_date

SAMPLE_ROWS = 200

_PROFILED_COLUMNS = 60
_PROFILED_ROWS = 24
_RULE = re.compile(r":?[-=]{3,}:?")
_NOTE = re.compile(
    r"[(\[].*[)\]]|str(ing)?|text|cat(egorical)?|int(eger)?\d*|float\d*|double|real|numeric|number|"
    r"date|bool(ean)?|discrete|continuous|units?|[-%$€£¥]|°[cf]|[kmc]?m|[km]?g"
)
# What SurveyMonkey writes under a question that has one answer, and Qualtrics under every one.
_SURVEY_WORDS = ("Response", "Open-Ended Response")
_SURVEY_IDS = '{"ImportId":'


class TableLayout(NamedTuple):
    names: list[str]
    header: list[list[str]]  # its rows as written, to know them if they come again
    first_line: int  # of the data
    length: int  # of a usual row: the names, and any empty cells after them
    unfit: dict[int, Row]  # by line: ragged rows that are let through, in case they are notes


def find_layout(
    rows: Sequence[Row], options: ReadOptions, expected: Sequence[str], diagnostics: Diagnostics
) -> TableLayout:
    """`expected` are names that the header is likely to have."""
    rows = [row for row in rows if any(row.cells) and not options.skips(row.line)]
    if not rows:
        raise InputError("The table is empty.")
    check_width(max(len(row.cells) for row in rows))
    rows = rows[: len(rows) - count_notes(rows)]
    notes: list[Row]
    if (lines := options.header_lines) is not None:
        header, notes = [row for row in rows if row.line in lines], []
        if lines and not header:
            raise InputError(f"{option('header', options.header)} names no line that has any text.")
        start = max(lines.stop, header[-1].next_line) if lines else rows[0].line
    else:
        was_headless = bool(expected) and all(
            re.fullmatch(r"column_\d+", name) for name in expected
        )
        named_elsewhere = was_headless or bool(options.names)
        header, notes, start = _FirstRows(rows).guess(options.names or expected, named_elsewhere)
        if header and options.names:
            diagnostics.note(
                f"{option('names')} replaces the header in line {header[0].line}. "
                f"If that is data, pass {option('header', 'none')}."
            )
        if not header and not named_elsewhere:
            diagnostics.note(
                "No header found, so the columns are named column_1, column_2 and so on. "
                f"Name them with {option('names')}, or point to the header with {option('header')}."
            )
    titles = [row for row in rows if row.line < start and row not in header and row not in notes]
    diagnostics.header = [row.line for row in header]
    data = [row for row in rows if row.line >= start]
    if lines is None:
        refuse_table_above(titles, [*header, *data])
    refuse_table_below(header, data)
    is_plain = len(titles) < 6 and not any(map(could_be_data, titles))
    diagnostics.skip("above the table", [row.line for row in titles], quietly=is_plain)
    diagnostics.skip("units, types or labels under the header", [row.line for row in notes])
    names = _names(header, data, options.names, diagnostics)
    usual = commonest([len(row.cells) for row in data if not any(row.cells[len(names) :])] or [0])
    return TableLayout(names, [row.cells for row in header], start, max(usual, len(names)), {})


class _FirstRows:
    """A file's first rows. Titles and names stand out as words where the columns hold values."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.width = commonest([len(row.cells) for row in rows[len(rows) // 2 :]])
        self.data = [row.cells for row in rows[1:] if len(row.cells) == self.width]
        late = self.data[len(self.data) // 2 :][-_PROFILED_ROWS:] or [rows[0].cells]
        half = _PROFILED_COLUMNS // 2
        places = [place for place in range(self.width) if not half <= place < self.width - half]
        self.counts = {place: Counter(cells[place] for cells in self.data) for place in places}
        self.usual_filled = commonest([count_filled(cells) for cells in late])
        late = [
            cells for cells in late if len(cells) == self.width and cells != rows[0].cells
        ] or late
        kinds = {
            p: Counter(cell_kind(cells[p]) for cells in late if p < len(cells)) for p in places
        }
        self.valued = [place for place in places if kinds[place]["value"] > kinds[place]["word"]]
        self.texts = [place for place in places if place not in self.valued]
        self.repeating = [p for p in self.texts if 0 < 3 * len(self.counts[p]) <= len(self.data)]

    def guess(
        self, expected: Sequence[str], named_elsewhere: bool
    ) -> tuple[list[Row], list[Row], int]:
        """The header's rows, the rows of units or types under it, and the first line of data."""
        rows = self.rows
        if survey := self._survey_header():
            return survey
        main = self._holding(expected)
        if main is None:
            # Among a few rows of text, only the lack of other names suggests a header.
            first = (
                0 if named_elsewhere and not self.valued + self.repeating else self._first_data()
            )
            main = self._best_names(rows[:first])
            if main is None and self._names_all_but_index(rows[0]):
                main = 0
            if first < len(rows):
                is_named = main is not None and 2 * count_filled(rows[main].cells) > self.width + 1
                if not is_named and self._names_periods(rows[first]):
                    main = first
                if main is None and self._is_numbered_header(rows[first]):
                    main = first
            if main is None:
                data = (row for row in rows[:first] if not self._is_title(row))
                return [], [], next(data, rows[first % len(rows)]).line
        end, needs_more = main + 1, not _are_distinct(rows[main : main + 1])
        while end < min(len(rows) - 1, main + 5) and self._continues_header(rows[end], needs_more):
            end += 1
        start = rows[end - 1].next_line
        # As few rows as tell the columns apart: this one, then those below, then one above.
        if not needs_more:
            return [rows[main]], list(rows[main + 1 : end]), start
        above = main and rows[main - 1].next_line == rows[main].line
        if above and count_filled(rows[main - 1].cells) > 1 and not _are_distinct(rows[main:end]):
            main -= 1
        return list(rows[main:end]), [], start

    def _survey_header(self) -> tuple[list[Row], list[Row], int] | None:
        """A survey tool's header, in the form that `guess` gives."""
        top, *below = self.rows[:3]
        if below and below[-1].cells[0].startswith(_SURVEY_IDS):
            return [top], below, below[-1].next_line
        if not below or len(below[0].cells) != len(top.cells):
            return None
        pairs = list(zip(top.cells, below[0].cells, strict=True))
        marked = [place for place, (_, cell) in enumerate(pairs) if cell in _SURVEY_WORDS]
        if not marked or not all(top.cells[place] for place in marked):
            return None
        recurs = any(
            cells[p] in _SURVEY_WORDS
            for cells in self.data[1:]
            for p in marked[:1]
            if p < len(cells)
        )
        if recurs or (len(marked) == 1 and below[0].cells[0]):
            return None
        # A question with several answers is written once, over a column for each.
        has_options = any(cell and not name for name, cell in pairs)
        return [top, below[0]] if has_options else [top], below[:1], below[0].next_line

    def _holding(self, expected: Sequence[str]) -> int | None:
        """The first row with most of the expected names, unless it is only a title."""
        wanted = set(map(fold, expected))
        for place, row in enumerate(self.rows[:_PROFILED_ROWS] if wanted else ()):
            found = len(wanted.intersection(map(fold, row.cells)))
            is_full = 2 * count_filled(row.cells) > self.usual_filled + 1
            if 2 * found > len(wanted) and (found > 2 or is_full):
                return place
        return None

    def _first_data(self) -> int:
        rows = self.rows
        places = (place for place, row in enumerate(rows) if self._is_data(row))
        first = next(places, len(rows))
        # Details such as "Rows,344" can look like data, but a blank line and names follow them.
        for place in range(first + 1, min(first + 10, len(rows))):
            cells = rows[place].cells
            if rows[place].line > rows[place - 1].next_line and self._has_names(cells):
                earlier = self._best_names(rows[:first])
                if earlier is None or count_filled(rows[earlier].cells) < count_filled(cells):
                    return next((later for later in places if later > place), len(rows))
        return first

    def _is_data(self, row: Row) -> bool:
        cells = row.cells
        if len(cells) != self.width or 2 * count_filled(cells) <= self.usual_filled:
            return False
        if self.valued:
            values, words = self._tally(cells)
            return values > words
        telling = self.repeating or self.texts
        recurs = self._recurring(row, telling) >= 0.8 * sum(bool(cells[p]) for p in telling) > 0
        return recurs and not self._is_repeated_header(cells)

    def _is_repeated_header(self, cells: list[str]) -> bool:
        """Its cells recur, but only together, and seldom."""
        copies = self.data.count(cells)
        alone = all(counts[cells[place]] == copies for place, counts in self.counts.items())
        return alone and len(set(cells)) == self.width > 1 and 5 * copies < len(self.data)

    def _recurring(self, row: Row, places: Sequence[int]) -> int:
        """How many of these cells come again in their column."""
        cells, own = row.cells, row is not self.rows[0]
        return sum(bool(cells[p]) and self.counts[p][cells[p]] > own for p in places)

    def _tally(self, cells: list[str]) -> tuple[int, int]:
        """The values and the words that a row has in the columns of values."""
        kinds = [cell_kind(cells[place]) for place in self.valued if place < len(cells)]
        return kinds.count("value"), kinds.count("word")

    def _has_names(self, cells: list[str]) -> bool:
        return (
            self._tally(cells)[1] == len(self.valued) > 0
            and count_filled(cells) >= self.usual_filled
        )

    def _is_title(self, row: Row) -> bool:
        cells = row.cells
        if self.width == 1 or cell_kind(cells[0]) == "value":
            return False
        if len(cells) != self.width:
            return 2 * len(cells) <= self.width or count_filled(cells) == 1
        if count_filled(cells) > 1 or self._tally(cells)[0] or self._recurring(row, self.texts):
            return False
        return self.width > 2 or bool(cells[0])  # not a frame's one name, after its index

    def _best_names(self, rows: Sequence[Row]) -> int | None:
        """The fullest row that could be names; the first among equals."""
        lines = {row.line for row in self.rows}

        def rank(place: int) -> tuple[int, ...]:
            cells = rows[place].cells
            distinct = len(set(cells) - {""}) + (not cells[0])
            filled = min(count_filled(cells) + (not cells[0]), self.width)
            fits = len(cells) == self.width
            if not self.valued:
                return distinct > 1, filled, fits, -place
            # A separator in a title or a comment can give it as many cells as the names have.
            is_apart = rows[place].next_line not in lines or cells[0].startswith("# ")
            return distinct > 1, filled, fits, distinct, not is_apart, -place

        def could_be(row: Row) -> bool:
            if self._is_title(row):
                return False
            if len(row.cells) != self.width:
                return "value" not in map(cell_kind, row.cells[:_PROFILED_COLUMNS])
            return not self.valued or self._tally(row.cells)[1] > 0

        return max(
            (place for place, row in enumerate(rows) if could_be(row)), key=rank, default=None
        )

    def _names_all_but_index(self, row: Row) -> bool:
        """pandas and R leave the first name empty, over the rows' own names or numbers."""
        index, names = self.counts[0], row.cells[1:_PROFILED_COLUMNS]
        if (
            row.cells[0]
            or len(row.cells) != self.width
            or "" in index
            or len(index) < len(self.data)
        ):
            return False
        return set(map(cell_kind, names)) == {"word"} and not self._recurring(row, self.texts)

    def _names_periods(self, row: Row) -> bool:
        """Names such as Country, 2019, 2020, 2021: years or dates, over other values."""
        places = [place for place in self.valued if _is_period(row.cells[place])]
        periods = [row.cells[place] for place in places]
        if len(set(periods)) < max(2, len(periods)) or self._recurring(row, self.texts):
            return False
        if len(periods) < self._tally(row.cells)[0]:
            return False
        below = [cells for cells in self.data[-_PROFILED_ROWS:] if cells is not row.cells]
        return 2 * sum(_is_period(cells[p]) for cells in below for p in places) < len(below) * len(
            places
        )

    def _is_numbered_header(self, row: Row) -> bool:
        """Names such as 0, 1, 2, label or id, 2019, 2020, which look much like data."""
        cells = row.cells
        if not len(set(cells)) == len(cells) == self.width or self._recurring(row, self.texts):
            return False
        numbers = [n for place in self.valued if (n := parse_number(cells[place])) is not None]
        steps = [after - before for before, after in pairwise(numbers)]
        if not steps or not (min(steps) > 0 or max(steps) < 0):
            return False
        if self._tally(cells)[1] or self.repeating:
            return all(number.is_integer() for number in numbers) or len(numbers) > 7
        return numbers[:3] == [0, 1, 2] and numbers[-1] == self.width - 1 - (not cells[0])

    def _continues_header(self, row: Row, needs_more: bool) -> bool:
        """Whether it has more of the names, or units, types or a rule under them."""
        if len(row.cells) != self.width:
            return False
        values, words = self._tally(row.cells)
        worded = [place for place in self.counts if cell_kind(row.cells[place]) == "word"]
        if values or self._recurring(row, worded):
            return False
        filled = [cell.lower() for cell in row.cells if cell]
        if set(filled) == {"-"}:  # no unit for any number, and nothing at all for the text
            dashed = [place for place in self.counts if row.cells[place]]
            return 2 < len(filled) < self.width and not self._recurring(row, dashed)
        if all(map(_RULE.fullmatch, filled)):
            return not self._recurring(row, [p for p in self.counts if row.cells[p]])
        if all(map(_NOTE.fullmatch, filled)):
            return words > 0 or len(filled) > 2
        only_units = len(worded) == words and not any(cell[0].isdigit() for cell in filled)
        return words > 1 and (needs_more or only_units)


def _is_period(cell: str) -> bool:
    if is_number(cell):
        return re.fullmatch(r"(?:19|20)[0-9]{2}", cell) is not None
    return any(parse_date(cell, order) for order in ("dmy", "mdy"))


def _names(
    header: Sequence[Row], rows: Sequence[Row], given: Sequence[str], diagnostics: Diagnostics
) -> list[str]:
    names, data = _joined(header), [row.cells for row in rows]
    width = len(names) if header else commonest([len(cells) for cells in data] or [0])
    has_row_names = len({row.cells[0] for row in rows if row.named}) == len(rows) > 0
    if (
        header
        and has_row_names
        and all(len(c) == width + 1 for c in data)
        and any(c[-1] for c in data)
    ):
        names, width = ["", *names], width + 1  # R writes row names under no heading
    names += [""] * (width - len(names))
    # Unnamed columns at the end are padding. A rare value there belongs to a ragged row.
    while width > 1 and not names[width - 1]:
        if 2 * sum(any(cells[width - 1 : width]) for cells in data) > (len(data) if header else 0):
            break
        width -= 1
    if given:
        usual = commonest([len(cells) for cells in data] or [width])
        if not min(width, usual) <= len(given) <= max(width, usual):
            raise InputError(
                f"{option('names')} gives {len(given)} names, but the table has {usual} columns."
            )
        names, width = list(given), len(given)
    stem = "unnamed" if header else "column"
    names = [name or f"{stem}_{place}" for place, name in enumerate(names[:width], 1)]
    if given:
        require_distinct(names)
    return list(map(escaped, _numbered(names, diagnostics)))


def _numbered(names: list[str], diagnostics: Diagnostics) -> list[str]:
    """A name that comes again is a_2, then a_3."""
    taken, numbers, numbered = set(names), Counter[str](), []
    for name in names:
        new = name
        numbers[name] += 1
        while numbers[name] > 1 and (new := f"{name}_{numbers[name]}") in taken:
            numbers[name] += 1
        taken.add(new)
        numbered.append(new)
    if added := [new for name, new in zip(names, numbered, strict=True) if new != name]:
        diagnostics.note(f"Repeated column names are numbered: {listed(added, show=quote)}.")
    return numbered


def _joined(header: Sequence[Row]) -> list[str]:
    rows = [[" ".join(cell.splitlines()) for cell in row.cells] for row in header]
    width = max(map(len, rows), default=0)
    rows = [cells + [""] * (width - len(cells)) for cells in rows]
    if len(rows) > 1:  # a group's name is written once, over the first of its columns
        for place in range(1, width):
            if any(cells[place] for cells in rows):
                rows[0][place] = rows[0][place] or rows[0][place - 1]
        rows[1] = ["" if cell in _SURVEY_WORDS else cell for cell in rows[1]]
    return ["_".join(filter(None, parts)) for parts in zip(*rows, strict=True)]


def _are_distinct(header: Sequence[Row]) -> bool:
    names = [name for name in _joined(header) if name]
    return len(set(names)) == len(names)
