"""Settling ambiguous numbers and dates, such as 1,234 and 03/04/2024.

The user's option comes first, then the column's other cells, then the table's other columns, and
then the way that training read the column. A record is a table of one row, so records and frames
both come here.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from hornbeam.core.errors import option
from hornbeam.core.schema import Column, Kind, Reading
from hornbeam.core.wording import quote
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.options import DATE_ORDERS, ReadOptions
from hornbeam.tables.values.cells import parse_number
from hornbeam.tables.values.dates import parse_date

# 1,234 and 1.234: a number with either decimal mark.
AMBIGUOUS_NUMBER = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
# Day, month and year in digits, with the year not plainly first.
AMBIGUOUS_DATE = r"^\D*(\d\d?[-/.]\d\d?[-/.]\d\d+)"
_POINT_CURRENCY = "[$£¥￥円]"  # written with a decimal point, or with none
_USUAL_MARKS = {",": ".", ";": ","}  # for a file's separator


@dataclass
class Notation:
    """Call `observe` for every column, and then `settle`. `texts` may be a sample of its cells."""

    options: ReadOptions
    diagnostics: Diagnostics

    # What the columns show that training did not read them by: signs of another notation.
    _changes: dict[Kind, set[str]] = field(default_factory=dict)

    def observe(self, column: Column, texts: Sequence[str]) -> None:
        """Remember the decimal mark or date order that a column's cells show, if they show one."""
        is_date, shown, trained = column.kind == "date", self._shown(column.kind), _trained(column)
        if column.name not in shown:
            possible = _date_orders(texts) if is_date else _decimal_marks(texts)
            if (
                is_date
                and trained
                and possible != [trained]
                and all(parse_date(t, trained) for t in texts)
            ):
                return
            if len(possible) == 1:
                shown[column.name] = possible[0]
        if shown.get(column.name, trained) != trained:
            self._changes.setdefault(column.kind, set()).add(shown[column.name])

    def settle(self, column: Column, texts: Sequence[str], where: Callable[[str], str]) -> str:
        """The column's decimal mark or date order. `where` words a cell's place for an error."""
        is_date, shown = column.kind == "date", self._shown(column.kind)
        given = self.options.date_order if is_date else self.options.decimal
        if found := given or shown.get(column.name):
            return found
        if not is_date and not any(re.match(AMBIGUOUS_NUMBER, text) for text in texts):
            return "."
        trained = _trained(column)
        others = self._changes.get(column.kind, set()) if trained else set(shown.values())
        if len(others) == 1:
            return min(others)
        if trained and texts and not others and (is_date or self._is_like_training(column)):
            shown[column.name] = trained  # the rows still to come must agree
            return trained
        return (
            self._usual_order(texts, where) if is_date else self._usual_mark(column, texts, where)
        )

    def percent_places(self, column: Column, text: str, where: Callable[[str], str]) -> int:
        """How far to move the decimal point of `text`, which has a percent sign."""
        percent = column.reading.percent if column.reading else None
        if percent == "unknown":
            self.diagnostics.refuse(
                f"{where(text)} is a percentage, but training saw plain numbers there, so 5% "
                "could be 5 or 0.05. Write it as a plain number, in training's units."
            )
        return -2 if percent == "fraction" else 0

    def note_century(self, name: str, text: str, when: datetime) -> bool:
        """Whether a year of two digits has put the date in the future."""
        if not datetime.now().year < when.year or not re.search(rf"(?<!\d){when:%y}(?!\d)", text):
            return False
        if str(when.year) in text:
            return False
        self.diagnostics.note(
            f"Column {quote(name)}: {quote(text)} leaves out the century, and is read as "
            f"{when.year}. If it means {when.year - 100}, write the years with four digits."
        )
        return True

    def _is_like_training(self, column: Column) -> bool:
        """Not if the file's separator is new, and usually goes with the other decimal mark."""
        separator, reading = self.diagnostics.separator, column.reading or Reading()
        usual = _USUAL_MARKS.get(separator or "", reading.decimal)
        return separator == reading.separator or usual == reading.decimal

    def _shown(self, kind: Kind) -> dict[str, str]:
        return self.diagnostics.date_orders if kind == "date" else self.diagnostics.decimals

    def _usual_mark(self, column: Column, texts: Sequence[str], where: Callable[[str], str]) -> str:
        if any(re.search(_POINT_CURRENCY, text) for text in texts):
            return "."
        if self.diagnostics.separator == ";" or column.decimal_comma or _trained(column) == ",":
            remedy = self._remedy("Give it as a number", "decimal", ".", ",")
            self.diagnostics.refuse(
                f"{where(texts[0])} could have a decimal mark or a thousands separator. {remedy}"
            )
        elif commas := [text for text in texts if "," in text]:
            remedy = self._remedy("If it is not, give a number", "decimal", ",")
            self.diagnostics.note(
                f"Column {quote(column.name)}: the comma in {quote(commas[0])} is read as a "
                f"thousands separator. {remedy}"
            )
        return "."

    def _usual_order(self, texts: Sequence[str], where: Callable[[str], str]) -> str:
        if len(_date_orders(texts)) > 1:
            differing = (t for t in texts if parse_date(t, "dmy") != parse_date(t, "mdy"))
            remedy = self._remedy("Write it as year-month-day", "date_order", "dmy", "mdy")
            self.diagnostics.refuse(
                f"{where(next(differing, texts[0]))} could have the day or the month first, and no "
                f"other date settles it. {remedy}"
            )
        return "dmy"

    def _remedy(self, for_a_record: str, name: str, *values: str) -> str:
        if self.diagnostics.format == "record":
            return f"{for_a_record}."
        choices = " or ".join(option(name, value) for value in values)
        return f"{'Say which with' if len(values) > 1 else 'If it is not, pass'} {choices}"


def _trained(column: Column) -> str | None:
    """The decimal mark or date order that training read the column by."""
    return (column.reading.date_order or column.reading.decimal) if column.reading else None


def _decimal_marks(texts: Sequence[str]) -> list[str]:
    """The mark that reads more of the cells which are not ambiguous; none if there are none."""
    clear = [t for t in texts if re.search("[.,]", t) and not re.match(AMBIGUOUS_NUMBER, t)]
    if not clear:
        return []
    votes = {mark: sum(parse_number(text, mark) is not None for text in clear) for mark in ".,"}
    return [max(votes, key=votes.__getitem__)] if any(votes.values()) else []


def _date_orders(texts: Sequence[str]) -> list[str]:
    """The orders of day, month and year that read the most cells, one for each different result."""
    if not (days := {match[1] for text in texts if (match := re.match(AMBIGUOUS_DATE, text))}):
        return []
    read = {order: [parse_date(day, order) for day in days] for order in DATE_ORDERS}
    fewest = min(dates.count(None) for dates in read.values())
    read = {
        order: dates for order, dates in read.items() if dates.count(None) == fewest < len(days)
    }
    # With two-digit years, a day taken for the year spreads the dates over three decades.
    years = {order: len({date and date.year for date in dates}) for order, dates in read.items()}
    if "ymd" in read and all(2 * years["ymd"] < n for order, n in years.items() if order != "ymd"):
        return ["ymd"]
    read.pop("ymd", None)
    if len(read) == 2 and read["dmy"] == read["mdy"]:
        return []
    if len(read) == 2 and all("." in day for day in days):
        return ["dmy"]  # nobody writes the month first with dots
    return list(read)
