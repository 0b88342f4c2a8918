import math
import subprocess
import sys
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hornbeam as hb
from hornbeam.core.schema import Column, Schema
from hornbeam.tables.encoding.encode import encode_frame, encode_table
from hornbeam.tables.encoding.infer import choose_columns, infer_schema
from hornbeam.tables.encoding.records import RecordEncoder
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.formats.frames import as_frame
from hornbeam.tables.options import ReadOptions

NAN = math.nan
SCHEMA = Schema(
    (
        Column("Size", "number"),
        Column("Kind", "category", ("007", "1", "A", "NA", "a", "male", "true")),
        Column("When", "date", parts=("instant", "month", "day", "weekday", "hour")),
    )
)
RECORD = {"Size": 1.5, "Kind": "male", "When": "1970-01-02 03:00"}
ENCODED = [1.5, 5, 97200, 1, 2, 5, 3]


def by_records(schema, records, unseen=None):
    return RecordEncoder(schema).encode(records, unseen)


both_ways = pytest.mark.parametrize("encode", [by_records, encode_table])


@both_ways
def test_columns_match_by_name_in_any_order_and_case(encode):
    other = {"extra": "x", "WHEN": RECORD["When"], " kind": "MALE ", "size": "1.5"}
    assert encode(SCHEMA, [RECORD]).tolist() == encode(SCHEMA, [other]).tolist() == [ENCODED]


@both_ways
def test_a_lacking_column_is_named_with_the_nearest(encode):
    with pytest.raises(hb.InputError, match=r"no column 'Size'. Did you mean 'Sise'"):
        encode(SCHEMA, [{"Sise": 1, "Kind": "a", "When": None}])


@both_ways
@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("007", 0),
        (7, 0),
        (1.0, 1),
        ("A", 2),
        ("a ", 4),
        ("NA", 3),
        (True, 6),
        ("?", NAN),
        (NAN, NAN),
    ],
)
def test_categories_are_found_however_they_are_typed(encode, value, code):
    unseen = Unseen()
    assert_array_equal(encode(SCHEMA, [RECORD | {"Kind": value}], unseen)[:, 1], [code])
    assert not unseen.counts


@both_ways
def test_an_unseen_category_is_missing_and_reported(encode):
    with pytest.warns(hb.HornbeamWarning, match=r"'Kind'.* 2 rows, treated as missing: 'other'"):
        matrix = encode(SCHEMA, [RECORD, *[RECORD | {"Kind": "other"}] * 2])
    assert_array_equal(matrix[:, 1], [5, NAN, NAN])


@both_ways
@pytest.mark.parametrize(
    ("name", "value"),
    [("Size", "45,0x"), ("Size", date(2020, 1, 1)), ("When", "soon"), ("When", "01/02/2024")],
)
def test_a_bad_value_names_its_row_and_column(encode, name, value):
    with pytest.raises(hb.InputError, match=f"Row 2, column '{name}'"):
        encode(SCHEMA, [RECORD, RECORD | {name: value}])


GAPS = st.sampled_from([None, NAN, pd.NA, pd.NaT, "", " ", "N/A", "null"])
MOMENTS = st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1))
FLOATS = st.floats(allow_nan=False)
SIZES = st.one_of(
    FLOATS,
    FLOATS.map(repr),
    st.integers(-(2**70), 2**70),
    st.sampled_from([True, "$1,200.50", Decimal("0.1"), np.float32(0.1), "None", " 7 "]),
)
KINDS = st.sampled_from([*SCHEMA.columns[1].categories, "Male", "male.", "x", 1, 7.0, True])
WHENS = st.one_of(
    MOMENTS,
    MOMENTS.map(datetime.date),
    MOMENTS.map(datetime.isoformat),
    MOMENTS.map(lambda moment: moment.replace(tzinfo=UTC)),
    MOMENTS.map(lambda moment: f"{moment:%d %b %Y %H:%M}"),
    st.sampled_from([45000, "45000.5", 20240131]),
)
RECORDS = st.fixed_dictionaries({"Size": GAPS | SIZES, "Kind": GAPS | KINDS, "When": GAPS | WHENS})


@given(st.lists(RECORDS, max_size=5))
def test_records_and_frames_encode_alike(records):
    one, other = Unseen(), Unseen()
    assert_array_equal(by_records(SCHEMA, records, one), encode_table(SCHEMA, records, other))
    assert one.counts == other.counts


@pytest.mark.parametrize("row", ["1.5,male,1970-01-02 03:00", ",,1970-01-02", "NA,007,", "1,1,?"])
def test_the_schema_types_a_file_of_one_row(saved, row):
    record = dict(zip(SCHEMA.names, row.split(","), strict=True))
    path = saved(f"Size,Kind,When\n{row}\n")
    assert_array_equal(encode_table(SCHEMA, path), by_records(SCHEMA, [record]))


PANDAS = """
import pandas as pd
frame = pd.DataFrame({
    0: pd.array([1, None, 3], dtype="Int64"),
    "float": pd.Series([0.5, None, 2], dtype="float32"),
    "flag": pd.array([True, None, False], dtype="boolean"),
    "text": pd.Series(["b", None, "a"], dtype="str"),
    "object": pd.Series(["b", float("nan"), "a"], dtype=object),
    "boxed": pd.Series([1, None, 2.5], dtype=object),
    "levels": pd.Categorical([3, None, 1], categories=[3, 2, 1]),
    "span": pd.to_timedelta([1, None, 2], unit="s"),
    "zoned": pd.to_datetime(["1970-01-02", None, "1970-01-03"]).tz_localize("Asia/Tokyo"),
})
"""
FROM_PANDAS = [
    [1, 0.5, 1, 1, 1, 1, 1, 1, 86400, 1, 2, 5],
    [NAN] * 12,
    [3, 2, 0, 0, 0, 2.5, 0, 2, 172800, 1, 3, 6],
]


@pytest.mark.parametrize("library", ["pandas", "arrow", "arrow-backed pandas", "polars"])
def test_every_librarys_types_encode(library):
    exec(PANDAS, scope := {})
    table = scope["frame"]
    if library != "pandas":
        table = table.rename(columns=str)
        table = pa.Table.from_pandas(
            table.assign(levels=table["levels"].cat.rename_categories(str))
        )
    if library == "polars":
        table = pl.DataFrame(table).lazy()
    if library == "arrow-backed pandas":
        table = table.to_pandas(types_mapper=pd.ArrowDtype)
    schema = infer_schema(as_frame(table))
    assert schema.names[0] == "0"
    assert_array_equal(encode_frame(schema, as_frame(table)), FROM_PANDAS)
    assert_array_equal(encode_table(schema, table), FROM_PANDAS)


def test_pandas_needs_no_pyarrow_and_records_no_polars():
    script = f"""
import sys
sys.modules["pyarrow"] = None
import hornbeam.tables.encoding.records
assert "polars" not in sys.modules
from hornbeam.tables.encoding import encode, infer
from hornbeam.tables.formats import frames
{PANDAS}
print(encode.encode_table(infer.infer_schema(frames.as_frame(frame)), frame).tolist()[2])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == str([float(value) for value in FROM_PANDAS[2]])


@both_ways
def test_values_declared_missing_in_training_stay_missing(encode):
    missing = ["size=-999", "unknown"]
    frame = hb.read_table({"size": [1, -999], "kind": ["a", "unknown"]}, missing=missing)
    schema = choose_columns(frame, options=ReadOptions(missing=missing)).schema
    records = [{"size": size, "kind": "unknown"} for size in (-999, -999.0, "-999.00", "unknown")]
    assert np.isnan(encode(schema, records, unseen := Unseen())).all()
    assert not unseen.counts


def test_an_array_of_floats_is_not_copied():
    array = np.zeros((3, 2))
    schema = infer_schema(as_frame(array))
    assert encode_table(schema, array) is array
    with pytest.raises(hb.InputError, match="has 3 columns, but the model reads 2"):
        encode_table(schema, array.T)


def test_duplicate_names_in_a_frame_are_refused():
    with pytest.raises(hb.InputError, match="columns 1 and 2 are both '1'"):
        as_frame(pd.DataFrame([[1, 2]], columns=[1, "1"]))


@pytest.mark.parametrize("model", ["tree", "logistic"])
@pytest.mark.parametrize("value", ["call back", "7", "1,234", "2024-01-31", 3.5, True])
def test_a_column_that_was_empty_in_training_takes_anything(saved, tmp_path, model, value):
    table = saved("x,note,y\n" + "1,,a\n2,,a\n8,,b\n9,,b\n" * 3)
    hb.save(hb.train(table, "y", model=model, features=["x", "note"]), tmp_path / "m.hb")
    loaded = hb.load(tmp_path / "m.hb")
    expected = loaded.predict_proba({"x": [9], "note": [None]})
    assert (loaded.predict_proba({"x": [9], "note": [value]}) == expected).all()
    assert (loaded.predict_proba(saved(f'x,note\n9,"{value}"\n')) == expected).all()
    with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
        assert loaded.predict_one({"x": 9, "note": value}).label == "b"


def test_a_list_of_lists_is_matched_by_position():
    schema = Schema((Column("age", "number"), Column("sex", "category", ("f", "m"))))
    assert_array_equal(encode_table(schema, [[30, "m"], [None, "f"]]), [[30, 1], [np.nan, 0]])


def test_a_declared_decimal_comma_is_not_forgotten_at_prediction(saved, tmp_path):
    table = saved("x,y\n" + "900,a\n1.200,b\n" * 5)
    hb.save(hb.train(table, "y", model="tree", decimal=","), tmp_path / "m.hb")
    model = hb.load(tmp_path / "m.hb")
    assert model.predict(table).tolist() == ["a", "b"] * 5
    assert model.predict(hb.read_table(table, decimal=",")).tolist() == ["a", "b"] * 5
    assert model.predict(saved("x\n1200.5\n")).tolist() == ["b"]


@given(st.lists(st.sampled_from(["b", "a", "c", "B", "new", None]), min_size=1))
def test_a_categorical_column_encodes_as_its_text_does(cells):
    schema = Schema((Column("kind", "category", ("a", "b", "c")),))
    text = pl.DataFrame({"kind": cells}, schema={"kind": pl.String})
    for dtype in (pl.Categorical, pl.Enum(["new", "c", "unused", "B", "b", "a"])):
        frame, found, expected = text.cast(dtype), Unseen(), Unseen()
        assert_array_equal(encode_frame(schema, frame, found), encode_frame(schema, text, expected))
        assert found.counts == expected.counts
        assert infer_schema(frame) == infer_schema(text)
