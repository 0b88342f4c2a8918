"""A time zone's offset from UTC at any instant.

Frames, records and exports all look it up in the same table, which is why they agree.
"""

import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hornbeam.core.errors import InputError
from hornbeam.core.wording import quote

# Seconds since 1970, from 1900 to 2100. No zone has changed its clocks twice within a step.
_SEARCHED = range(-2_208_988_800, 4_102_444_800, 4 * 86_400)


class Offsets(NamedTuple):
    changes: tuple[int, ...]  # the instants, in seconds since 1970, at which the clocks change
    seconds: tuple[int, ...]  # ahead of UTC: before the first change, and then after each

    def at(self, instant: float) -> int:
        return self.seconds[bisect_right(self.changes, instant)]


@lru_cache(64)
def offsets_of(zone: str) -> Offsets:
    """`zone` is a name such as Asia/Tokyo, or an offset such as +05:30."""
    if (fixed := parse_offset(zone)) is not None:
        return Offsets((), (fixed,))
    try:
        rules = ZoneInfo(zone)
    except (LookupError, ValueError, OSError):
        raise InputError(f"The time zone {quote(zone)} is unknown.") from None
    start = datetime.fromtimestamp(0, UTC)

    def offset(instant: int) -> int:
        ahead = (start + timedelta(seconds=instant)).astimezone(rules).utcoffset()
        return int(ahead.total_seconds()) if ahead else 0

    changes, seconds = [], [offset(_SEARCHED.start)]
    for instant in _SEARCHED:
        if offset(instant) != seconds[-1]:
            step = range(instant - _SEARCHED.step, instant + 1)
            changes.append(step[bisect_left(step, True, key=lambda at: offset(at) != seconds[-1])])
            seconds.append(offset(instant))
    return Offsets(tuple(changes), tuple(seconds))


def parse_offset(text: str) -> int | None:
    """Seconds ahead of UTC, from Z, UTC, GMT, +09, +0530 or +05:30."""
    if text.lower() in ("z", "utc", "gmt"):
        return 0
    if not (found := re.fullmatch(r"([-+])([0-9]{2})(?::?([0-9]{2}))?", text)):
        return None
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * int(f"{found[1]}1")


def spell_offset(seconds: int) -> str:
    return f"{'-' if seconds < 0 else '+'}{abs(seconds) // 3600:02}:{abs(seconds) // 60 % 60:02}"
