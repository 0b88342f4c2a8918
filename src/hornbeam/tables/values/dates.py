"""Dates in the usual spellings, and the numbers that a model makes of them."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import Any

from hornbeam.core.schema import EPOCH, DatePart

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?:(?:t|,? |,? at )(?P<hour>\d\d?)[:時](?P<minute>\d\d)分?"
    r"(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap])?(?(half)\.?m\.?) ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    _WEEKDAY + spelling + _CLOCK
    for spelling in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        # Not 1.2.10, which is a version.
        rf"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)"
        rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<middle>\d\d?)(?P=mark){_YEAR}",
        r"(?P<year>\d{4})年 ?(?P<month>\d\d?)月(?: ?(?P<day>\d\d?)日(?: ?\(.\))?)?",
        rf"{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
        r"(?P<month>[a-z]{3,9})\.?[- ](?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    )
]
# What a spreadsheet shows of a date from 1954 to 2091 once the cell has lost its format.
_SERIAL = r"[2-6][0-9]{4}(?:\.[0-9]+)?"
_SERIAL_ORIGIN = datetime(1899, 12, 30)
_LONGEST_DATE = 60
_SECOND = timedelta(seconds=1)


def parse_date(text: str, order: str) -> datetime | None:
    """The moment on the clock as written. `order` matters only where the text leaves it open."""
    if len(text := text.strip()) > _LONGEST_DATE:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if re.fullmatch(_SERIAL, text):
        return _SERIAL_ORIGIN + timedelta(seconds=round(float(text) * 86400))
    for spelling in _SPELLINGS:
        if match := re.fullmatch(spelling, text, re.ASCII):
            try:
                return _datetime(match.groupdict(), order)
            except (ValueError, OverflowError):
                return None
    return None


def _datetime(found: dict[str, Any], order: str) -> datetime:
    if "first" in found:
        fields = dict(zip(order, (found["first"], found["middle"], found["year"]), strict=True))
        year, month, day = fields["y"], fields["m"], fields["d"]
        if len(year) == 1:
            raise ValueError(year)
    else:
        year, month, day = found["year"], found["month"], found.get("day") or 1
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "p")
    start = datetime(century + int(year), _MONTHS.get(month) or int(month), int(day))
    if (hour, minute, second) == (24, 0, 0):
        return start + timedelta(days=1)
    return start.replace(hour=hour, minute=minute, second=second)


def as_datetime(value: date) -> datetime:
    if isinstance(value, datetime):
        return datetime(value.year, value.month, value.day, value.hour, value.minute, value.second)
    return datetime(value.year, value.month, value.day)


def date_part(when: datetime, part: DatePart) -> int:
    if part == "instant":
        return (when - EPOCH) // _SECOND
    return when.isoweekday() if part == "weekday" else int(getattr(when, part))
