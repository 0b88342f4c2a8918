"""Reading a table's raw columns in SQL, and noticing the cells that cannot be read."""

from hornbeam.core.schema import Column
from hornbeam.core.time_zones import offsets_of
from hornbeam.export.pipeline import DAY, DAYS_BEFORE_EPOCH, loose_spellings, missing_words
from hornbeam.export.sql_query import (
    DOUBLE,
    NULL,
    Query,
    Sql,
    case,
    combine,
    identifier,
    number,
    string,
)

_DIGITS = "0123456789"
_ON_FIRST_DAY = "CASE WHEN {0} LIKE '_:%' THEN '1970-01-01 0' ELSE '1970-01-01 ' END || {0}"


def source(name: str) -> Sql:
    # Unqualified, SQLite would take the name of an absent column for a string.
    return Sql(f"source.{identifier(name)}")


def read(query: Query, column: Column) -> tuple[Sql, Sql | None]:
    """The column's value, and a test for a cell that is neither such a value nor missing."""
    raw = source(column.name)
    text = combine("CAST({} AS TEXT)", raw)
    if column.kind == "category":
        return query.name(_code(column, query.name(text))), None
    if column.kind != "number":
        text = query.name(combine("trim({})", text))
        dated = text if column.kind == "date" else query.name(combine(_ON_FIRST_DAY, text))
        seconds = query.name(_seconds(query, dated))
        if column.time_zone:
            seconds = query.name(_in_zone(query, seconds, text, column.time_zone))
        return seconds, combine("{} IS NULL AND {}", seconds, _is_present(column, text))
    is_present, value = _is_present(column, text), combine(DOUBLE, raw)
    # An infinity has no digits, but a true one is spelt the same after a cast.
    is_changed = case([(is_present, combine("{} <> CAST({} AS TEXT)", text, value))], Sql("FALSE"))
    is_unreadable = case([(_is_numeral(text), Sql("FALSE"))], is_changed)
    return query.name(case([(is_present, value)], NULL)), is_unreadable


def _is_present(column: Column, text: Sql) -> Sql:
    # As text, because SQLite reads a blank as zero and the others rank NaN above every number.
    # DuckDB would plan a join for each IN list, which takes it seconds on a wide table.
    words = string("|".join(["", *missing_words(column), ""]))
    return combine("replace({0}, '|' || lower(trim({1})) || '|', '') = {0}", words, text)


def _is_numeral(text: Sql) -> Sql:
    """SQLite's cast reads what digits it can, and the engines share no regular expressions."""
    unsigned = combine("ltrim(lower(trim({})), '+-')", text)
    return combine(
        f"ltrim(ltrim(trim({{0}}, '{_DIGITS}'), '.'), '{_DIGITS}') IN ('', 'e', 'e+', 'e-')"
        f" AND rtrim(substr(ltrim({{0}}, '.') || 'x', 1, 1), '{_DIGITS}') = ''"
        " AND {1} NOT LIKE '%..%'",
        unsigned,
        text,
    )


def _code(column: Column, text: Sql) -> Sql:
    loose = [(string(key), Sql(str(code))) for key, code in loose_spellings(column).items()]
    exact = [(string(name), Sql(str(code))) for code, name in enumerate(column.categories)]
    is_padded = any(name != name.strip() for name in column.categories)
    written = text if is_padded else combine("trim({})", text)
    return case(exact, case(loose, NULL, combine("lower(trim({}))", text)), written)


def _in_zone(query: Query, seconds: Sql, text: Sql, zone: str) -> Sql:
    """An engine writes a timestamp on its session's clock, followed by that clock's offset."""
    ending = query.name(combine(f"ltrim(substr({{}}, 17), '{_DIGITS}:. ')", text))
    digits = query.name(combine("replace(substr({}, 2), ':', '') || '000000'", ending))
    fields = (combine(DOUBLE, combine(f"substr({{}}, {start}, 2)", digits)) for start in (1, 3, 5))
    sign = combine("CASE WHEN {} LIKE '-%' THEN -1 ELSE 1 END", ending)
    utc = query.name(combine("{} - {} * ({} * 3600 + {} * 60 + {})", seconds, sign, *fields))
    changes, offsets = offsets_of(zone)
    arms = [
        (combine("{} < {}", utc, number(change)), number(offset))
        for change, offset in zip(changes, offsets, strict=False)
    ]
    moved = combine("{} + {}", utc, case(arms, number(offsets[-1])))
    return case([(combine("{} = ''", ending), seconds)], moved)


def _seconds(query: Query, text: Sql) -> Sql:
    """From year-month-day text, which is also what every engine's own dates are cast to."""

    def field(start: int, length: int, shape: str, otherwise: Sql) -> Sql:
        digits = combine(DOUBLE, combine(f"substr({{}}, {start}, {length})", text))
        return query.name(case([(combine(f"{{}} LIKE '{shape}%'", text), digits)], otherwise))

    date = [field(*place, "____-__-__", NULL) for place in ((1, 4), (6, 2), (9, 2))]
    clock = [field(start, 2, "____-__-_____:__", Sql("0")) for start in (12, 15)]
    clock.append(field(18, 2, "____-__-_____:__:__", Sql("0")))
    year = query.name(combine("CASE WHEN {1} > 2 THEN {0} ELSE {0} - 1 END", *date))
    month = query.name(combine("CASE WHEN {1} > 2 THEN {1} - 3 ELSE {1} + 9 END", *date))
    before_march = "365 * {0} + floor({0} / 4) - floor({0} / 100) + floor({0} / 400)"
    since_march = combine("floor((153 * {} + 2) / 5) + {}", month, date[2])
    days = query.name(combine("{} + {}", combine(before_march, year), since_march))
    is_spelt_so = combine(
        "({0} LIKE '____-__-__' OR {0} LIKE '____-__-_____:__%')"
        f" AND ltrim({{0}}, '{_DIGITS}-:.+ TZ') = ''",
        text,
    )
    exists = combine(
        "{0} BETWEEN 1 AND 12 AND {1} BETWEEN 1 AND CASE WHEN {0} IN (4, 6, 9, 11) THEN 30 ELSE 31"
        " END AND ({0} <> 2 OR {2} <= {3}) AND {4} < 24 AND {5} < 60 AND {6} < 60",
        *date[1:],
        days,
        combine(before_march, date[0]),
        *clock,
    )
    seconds = combine(
        f"({{}} - {DAYS_BEFORE_EPOCH + 1}) * {DAY} + {{}} * 3600 + {{}} * 60 + {{}}", days, *clock
    )
    return case([(combine("{} AND {}", is_spelt_so, exists), seconds)], NULL)
