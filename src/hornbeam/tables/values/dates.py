"""Dates and times of day in the usual spellings, and the numbers that a model makes of them."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from typing import Any

from hornbeam.core.schema import EPOCH, DatePart
from hornbeam.core.time_zones import offsets_of, parse_offset
from hornbeam.tables.names import fold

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
# The offset from UTC that follows a time. Polars reads this pattern too.
OFFSET = (
    r"(?i)[0-9]:[0-9]{2}[0-9:.,]* ?(?:[ap]\.?m\.? ?)?(z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)\s*$"
)
# A workbook's time of day comes with the day before its calendar starts.
_TIME = re.compile(
    r"(?:1899-12-31 )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?", re.ASCII
)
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


def parse_time(text: str) -> time | None:
    """Such as 09:30, 9:30:15 or 9:30 pm. 24:00 is midnight."""
    if not (found := _TIME.fullmatch(fold(text))):
        return None
    hour, minute, second = (int(digits or 0) for digits in found.groups()[:3])
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "p")
    try:
        return time(0 if (hour, minute, second) == (24, 0, 0) else hour, minute, second)
    except ValueError:
        return None


def written_offset(text: str) -> int | None:
    """The seconds ahead of UTC that a date's text ends with."""
    return parse_offset(found[1]) if (found := re.search(OFFSET, text)) else None


def in_zone(when: datetime, offset: int | None, zone: str | None) -> datetime:
    """What the zone's clock shows. Without both an offset and a zone, the clock as written."""
    if offset is None or zone is None:
        return when
    ahead = offsets_of(zone).at((when - EPOCH) // _SECOND - offset) - offset
    try:
        return when + ahead * _SECOND
    except OverflowError:  # a placeholder such as 9999-12-31 23:59
        return when


def as_datetime(value: date) -> datetime:
    if isinstance(value, datetime):
        return datetime(value.year, value.month, value.day, value.hour, value.minute, value.second)
    return datetime(value.year, value.month, value.day)


def hours_of(clock: time) -> float:
    return (clock.hour * 3600 + clock.minute * 60 + clock.second) / 3600


def date_part(when: datetime, part: DatePart) -> int:
    if part == "instant":
        return (when - EPOCH) // _SECOND
    return when.isoweekday() if part == "weekday" else int(getattr(when, part))
