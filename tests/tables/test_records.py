"""A record is read as a table of that one row is."""

import warnings
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hornbeam as hb
from hornbeam.core.schema import Column, Reading, Schema
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.encoding.records import RecordEncoder
from hornbeam.tables.values.missing import MISSING_NUMBERS

SCHEMA = Schema(
    (
        Column("a", "number"),
        Column("b", "number", missing=("-999", "unknown")),
        Column("comma", "number", decimal_comma=True),
        Column("empty", "number", empty=True),
        Column("german", "number", reading=Reading(decimal=",", percent="fraction")),
        Column("small", "number", reading=Reading(decimal=".", percent="unknown")),
        Column("at", "time", parts=("time",), missing=("0:00",)),
        Column(
            "local",
            "date",
            parts=("instant",),
            reading=Reading(date_order="mdy", time_zone="Europe/Berlin"),
        ),
        Column("start", "date", parts=("instant", "hour")),
        Column("end", "date", parts=("instant",), missing=("1900-01-01",)),
        Column("kind", "category", ("007", "1.5", "NA", "male", "true"), missing=("unknown",)),
    )
)
BLANK = dict.fromkeys(SCHEMA.names)


def joined(*parts):
    choices = (
        st.sampled_from(part.split("|")) if isinstance(part, str) else part for part in parts
    )
    return st.tuples(*choices).map("".join)


@st.composite
def in_any_case(draw, words):
    word = draw(st.sampled_from(sorted(words)))
    return "".join(draw(st.sampled_from([letter, letter.upper()])) for letter in word)


WORDS = joined(
    "| |\u00a0", in_any_case({*MISSING_NUMBERS, "inf", "-infinity", "true", "ｎａ"}), "| "
)
NUMBERS = st.one_of(
    WORDS,
    joined(
        "||-|+|$|€ |(|−",
        "0|7|12|007|999|２",
        "||,500|.500|,5|.25|.000,5|,000.5| 000|.|e3",
        "|||%| €|)|-",
    ),
    st.text("0123456789.,-+e _", max_size=6),
    st.sampled_from(
        [None, True, -999, "-999.0", "unknown", 10**30, Decimal("1.234"), timedelta(1)]
    ),
    st.floats(),
)
DATES = st.one_of(
    WORDS,
    joined(
        "1|01|13|2024|45",
        "/01/|/13/|.02.|-03-| Jan ",
        "02|24|31|2024",
        "|| 09:30|T23:59:59Z| 10:00 +0530| 1:05 pm",
    ),
    st.sampled_from([None, date(1900, 1, 1), "1 Jan 1900", datetime(2020, 2, 29, 5), 45000.5]),
    st.just(datetime(2020, 6, 1, 23, tzinfo=UTC)),
)
TIMES = WORDS | joined("0|9|09|12|24|25", ":00|:30|:30:15|:61", "|| pm|AM") | st.times() | st.none()
KINDS = WORDS | st.sampled_from([7, "7", 1.5, "1,5", " Male.", True, "unknown", "new", None])
CELLS = {
    c.name: {"number": NUMBERS, "date": DATES, "time": TIMES, "category": KINDS}[c.kind]
    for c in SCHEMA.columns
}


@st.composite
def records(draw):
    """Few cells each, or nearly every record would hold an error."""
    names = draw(st.lists(st.sampled_from(SCHEMA.names), min_size=1, max_size=3))
    return {name: draw(CELLS[name]) for name in names}


def outcome(encode, record):
    """The row and the number of notices, or None for a refusal."""
    with warnings.catch_warnings(record=True, action="always") as notices:
        try:
            return (encode([record])[0] + 0.0).tolist(), len(notices)
        except hb.InputError:
            return None


@settings(max_examples=1500)
@given(records())
@example({"a": "2,500", "b": "1,5"})
@example({"start": "01/02/2024", "end": "01/13/2024"})
def test_records_and_frames_agree_on_every_spelling(record):
    schema = Schema(tuple(column for column in SCHEMA.columns if column.name in record))
    by_frame = outcome(lambda rows: encode_table(schema, rows), record)
    np.testing.assert_equal(outcome(RecordEncoder(schema).encode, record), by_frame)


@pytest.mark.filterwarnings("ignore:.*thousands separator")
@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ({"a": "2,500"}, 2500),
        ({"a": "2,500", "b": "1,5"}, 2.5),
        ({"a": "2.500", "b": "1,5"}, 2500),
        ({"a": "n/A"}, np.nan),
        ({"a": "-nan"}, np.nan),
    ],
)
def test_both_give_the_right_value(cells, value):
    assert_array_equal(RecordEncoder(SCHEMA).encode([BLANK | cells])[0, 0], value)
    assert_array_equal(encode_table(SCHEMA, [BLANK | cells])[0, 0], value)


def test_a_float_among_text_keeps_its_value():
    frame = hb.read_table({"a": [1.234, "n/a", 2.5e-3], "b": [1.234, "-", 2.345], "c": ["1,5"] * 3})
    assert frame["b"].to_list() == [1.234, None, 2.345]


@pytest.mark.parametrize("text", ["1.234", "1,234"])
def test_text_that_a_decimal_comma_makes_ambiguous_is_refused(text):
    encoder = RecordEncoder(Schema((Column("price", "number", decimal_comma=True),)))
    assert encoder.encode([{"price": "1,5"}, {"price": 1.234}]).tolist() == [[1.5], [1.234]]
    with pytest.raises(ValueError, match="decimal mark"):
        encoder.encode([{"price": text}])
