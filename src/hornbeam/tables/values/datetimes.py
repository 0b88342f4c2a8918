"""Columns of text as dates."""

from functools import partial

import polars as pl

from hornbeam.core.schema import EPOCH
from hornbeam.core.time_zones import parse_offset
from hornbeam.tables.values.dates import OFFSET, parse_date
from hornbeam.tables.values.notation import AMBIGUOUS_DATE
from hornbeam.tables.values.series import map_distinct, on_all_cores, on_clock_of

_DATETIME = pl.Datetime("us")
_ISO = (
    r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]+)?(?:Z|[-+][0-9]{2}:[0-9]{2})?)?$"
)


def plain_datetimes(texts: pl.Series) -> pl.Series | None:
    """The column as dates if every cell is one in the same ISO spelling."""
    lengths = texts.str.len_bytes()
    if (
        (length := lengths.min()) != lengths.max()
        or length not in (10, 19)
        or texts.str.starts_with("0").any()
    ):
        return None
    if length == 10:
        parse = pl.first().str.to_date("%Y-%m-%d", strict=False, cache=False)
        datetimes = on_all_cores(texts, parse)
    else:
        spelling = f"%Y-%m-%d{'T' if 'T' in texts.drop_nulls()[0] else ' '}%H:%M:%S"
        parse = pl.first().str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        datetimes = as_days(on_all_cores(texts, parse))
    return datetimes if datetimes.null_count() == texts.null_count() else None


def as_days(datetimes: pl.Series) -> pl.Series:
    """Plain dates, if all are at midnight."""
    days = datetimes.cast(pl.Date)
    return days if (days.cast(datetimes.dtype) == datetimes).all() else datetimes


def parse_datetimes(texts: pl.Series, order: str) -> pl.Series:
    """Null where a cell is not a date."""
    padded = (texts.str.head(19).str.replace("T", " ", literal=True) + " 00:00:00").str.head(19)
    iso = padded.set(~texts.str.contains(_ISO).fill_null(False), None)
    datetimes = iso.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    if datetimes.null_count() > texts.null_count():
        places = (datetimes.is_null() & texts.is_not_null()).arg_true()
        datetimes = datetimes.scatter(places, _parse_others(texts.gather(places), order))
    return datetimes.alias(texts.name)


def _parse_others(texts: pl.Series, order: str) -> pl.Series:
    """Days and times of day apart, since each alone has few different values."""
    parse = partial(parse_date, order=order)
    days, clocks = texts.str.extract_groups(r"^(\S{6,10}) (\d\d?:.*)$").struct.unnest()
    if days.null_count() or clocks.str.starts_with("24").any():  # which is the next day
        return map_distinct(texts, parse, _DATETIME)
    times = map_distinct(clocks, lambda clock: parse(f"{EPOCH:%Y-%m-%d} {clock}"), _DATETIME)
    return map_distinct(days, lambda day: parse(f"{day} 0:00"), _DATETIME) + (times - EPOCH)


def written_offsets(texts: pl.Series) -> pl.Series:
    """The seconds ahead of UTC that each date ends with; null for one that ends with none."""
    return map_distinct(texts.str.extract(OFFSET), parse_offset, pl.Int64)


def moved_to_zone(datetimes: pl.Series, offsets: pl.Series, zone: str) -> pl.Series:
    """What the zone's clock shows. A date without an offset is on that clock already."""
    utc = datetimes - (offsets * 10**6).cast(pl.Duration("us"))
    return on_clock_of(utc, zone).fill_null(datetimes)


def date_examples(texts: pl.Series) -> list[str]:
    """The cells that bear on the order of day and month: one for each different day."""
    days = texts.str.extract(AMBIGUOUS_DATE)
    return texts.filter(days.is_not_null() & days.is_first_distinct()).to_list()
