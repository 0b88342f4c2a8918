"""Prediction reads as training did, whatever holds the data."""

import io
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.feature_selection import SelectFromModel

import hornbeam as hb
from hornbeam.core.schema import Schema
from hornbeam.core.time_zones import offsets_of
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import read_task
from hornbeam.predictions import Predictions
from hornbeam.store.columns import read_column, write_column
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.encoding.records import RecordEncoder
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.write import write_table

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

TOKYO, INDIA = ZoneInfo("Asia/Tokyo"), timezone(timedelta(hours=5, minutes=30))


def learned(table, **options):
    """The schema, as it comes back from a model file."""
    schema = read_task(table, Recipe(target="y", reading=ReadOptions(**options))).rows.schema
    return Schema(tuple(read_column(write_column(column)) for column in schema.columns))


def of_version_1(schema):
    return Schema(tuple(replace(column, reading=None) for column in schema.columns))


def text(cells, separator=","):
    rows = (f"{cell}{separator}{'ab'[n % 2]}\n" for n, cell in enumerate(cells))
    return f"x{separator}y\n" + "".join(rows)


def sheet(cells, format):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        page, shown = book.add_worksheet(), book.add_format({"num_format": format})
        page.write_row("C2", ["x", "y"])
        page.write_column("C3", cells, shown)
        page.write_column("D3", ["ab"[n % 2] for n in range(len(cells))])
    return out.getvalue()


def first_features(schema, table):
    return encode_table(schema, table)[:, 0].tolist()


def by_record(schema, cell):
    return RecordEncoder(schema).encode([{"x": cell}])[0, 0]


@pytest.mark.parametrize("format", ["0%", "0.0 %"])
def test_percentages_keep_the_units_of_training(saved, format):
    book = saved(sheet([0.45, 0.07, 1.2], format), "t.xlsx")
    csv = saved(text(["45%", "7%", "120%"]))
    for table, values in ((book, [0.45, 0.07, 1.2]), (csv, [45, 7, 120])):
        schema = learned(table)
        assert first_features(schema, book) == first_features(schema, csv) == values
        assert by_record(schema, "7%") == by_record(schema, values[1]) == values[1]
        old = of_version_1(schema)
        assert (first_features(old, book)[0], first_features(old, csv)[0]) == (0.45, 45)


def test_a_percent_sign_that_is_only_text_in_a_format_scales_nothing(saved):
    book = saved(sheet([45, 7], '0"%"'), "t.xlsx")
    assert first_features(learned(saved(text(["45%", "7%"]))), book) == [45, 7]


def test_a_percentage_is_refused_where_training_had_small_plain_numbers(saved):
    assert by_record(learned(saved(text([45, 7]))), "45%") == 45
    with pytest.raises(hb.InputError, match="'45%' is a percentage, but training"):
        encode_table(learned(saved(text([0.45, 0.07]))), {"x": ["45%"]})


@pytest.mark.parametrize(
    ("trained", "new", "value"),
    [
        (text(["1,5", "2.400,5"], ";"), "x;y\n2.400;a\n", 2400),
        (text(["1,5", "2.400,5"], ";"), "x\n2.400\n", 2400),
        (text(["1,5", "2.400,5"], ";"), "x;y\n2,400;a\n", 2.4),
        (text(["1,5", "2.400,5"], ";"), "x,y\n2.400,a\n1.5,b\n", 2.4),
        (text(["1.5", "2.25"], ";"), "x;y\n2.400;a\n", 2.4),
        ("x;z;y\n900;1,5;a\n800;2,5;b\n", "x;z\n2.400;1\n", 2400),
        ("x;z;y\n9,5;1.5;a\n8,5;2.5;b\n", "x;z\n2.400;1.5\n", 2400),
        ("x;z;y\n9,5;1,5;a\n8,5;2,5;b\n", "x,z\n2.400,1.5\n", 2.4),
    ],
)
def test_the_decimal_mark_is_trainings_unless_the_data_shows_another(saved, trained, new, value):
    assert first_features(learned(saved(trained)), saved(new, "new.csv"))[0] == value


@pytest.mark.parametrize(
    ("trained", "new"),
    [(text(["1,5", "2,5"], ";"), text(["2.400"])), (text([1.5, 2.5]), text(["2,400"], ";"))],
)
def test_an_ambiguous_number_in_another_kind_of_file_is_refused(saved, trained, new):
    with pytest.raises(hb.InputError, match="`decimal="):
        encode_table(learned(saved(trained)), saved(new, "new.csv"))


@pytest.mark.parametrize(
    ("cells", "options", "new", "day"),
    [
        (["13/01/2024", "14/01/2024"], {}, "03/04/2024", date(2024, 4, 3)),
        (["01/13/2024", "01/14/2024"], {}, "03/04/2024", date(2024, 3, 4)),
        (["01/13/2024", "01/14/2024"], {}, "25/04/2024", date(2024, 4, 25)),
        (["24/01/02", "24/01/03"], {"date_order": "ymd"}, "24/01/15", date(2024, 1, 15)),
    ],
)
def test_the_date_order_is_trainings(saved, cells, options, new, day):
    schema, seconds = learned(saved(text(cells)), **options), (day - date(1970, 1, 1)).days * 86400
    assert first_features(schema, saved(text([new]))) == [by_record(schema, new)] == [seconds]


def test_the_encoding_is_trainings(saved):
    schema = learned(saved(text(["Łó", "ś"]).encode("cp1250")), encoding="cp1250")
    for encoding in ("cp1250", "utf-8"):
        assert first_features(schema, saved(text(["ś"]).encode(encoding))) == [1]


@pytest.mark.parametrize(
    ("content", "category"),
    [(text(["śląskie"]).encode("cp1250"), "œl¹skie"), (text(["'a'"]), "'a'")],
)
def test_a_model_of_version_1_finds_the_categories_that_it_misread(saved, content, category):
    schema = of_version_1(learned({"x": [category, "\uffff"], "y": ["a", "b"]}))
    assert first_features(schema, saved(content)) == [0]


def test_a_word_that_was_missing_in_training_stays_so(saved):
    schema = learned(saved(text([*range(20), "NV", "NV"])))
    assert np.isnan([by_record(schema, "NV"), *first_features(schema, saved(text(["NV"])))]).all()
    with pytest.raises(hb.InputError, match="'xx' is not a number"):
        encode_table(schema, saved(text([*range(20), "xx", "xx"])))


def parquet(columns):
    pq.write_table(pa.table(columns), out := io.BytesIO())
    return out.getvalue()


def written(columns, method):
    def spell(cell):
        if isinstance(cell, timedelta):
            return cell.total_seconds()
        return None if cell is None else str(cell)

    return getattr(
        pl.DataFrame({name: list(map(spell, c)) for name, c in columns.items()}), method
    )()


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def masked(cells):
    filled = [cells[0] if cell is None else cell for cell in cells]
    return np.ma.array(filled, mask=[cell is None for cell in cells])


CONTAINERS = {
    "lists": lambda columns: columns,
    "records": records,
    "masked arrays": lambda columns: {name: masked(cells) for name, cells in columns.items()},
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.table,
    "arrow stream": lambda columns: pa.table(columns).to_reader(),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "parquet": parquet,
    "csv": lambda columns: written(columns, "write_csv"),
    "json lines": lambda columns: written(columns, "write_ndjson"),
}
NOON = datetime(1970, 1, 2, 12)
# Three cells, of which the last is declared missing, and the first feature of the other two.
COLUMNS = {
    "whole": ([3, 4, -999], "-999", [3, 4]),
    "float": ([0.1, 2.5, -9.5], "-9.5", [0.1, 2.5]),
    "decimal": ([Decimal("0.10"), Decimal("2.50"), Decimal("-1.00")], "-1", [0.1, 2.5]),
    "word": (["q", "p", "unknown"], "unknown", [1, 0]),
    "^x$": (["q", "p", "unknown"], "unknown", [1, 0]),
    "flag": ([True, False, None], "none", [1, 0]),
    "day": ([date(1970, 1, 2), date(1970, 1, 3), date(1900, 1, 1)], "1900-01-01", [86400, 172800]),
    "moment": ([NOON, NOON.replace(hour=0), datetime(1900, 1, 1)], "1900-01-01", [129600, 86400]),
    "zoned": (
        [NOON.replace(tzinfo=TOKYO), NOON.replace(day=1, tzinfo=TOKYO), None],
        "none",
        [129600, 43200],
    ),
    "span": ([timedelta(seconds=0.07), timedelta(1), timedelta(seconds=-1)], "-1", [0.07, 86400]),
    "time": ([time(9, 30), time(23, 59, 6), time(0)], "00:00", [9.5, 86346 / 3600]),
}
TABLE = {name: [*cells, None] for name, (cells, _, _) in COLUMNS.items()} | {"y": list("abab")}
MISSING = [f"{name}={spelling}" for name, (_, spelling, _) in COLUMNS.items()]


@pytest.fixture
def held(saved):
    def held(container, columns):
        table = CONTAINERS[container](columns)
        return saved(table, "table") if isinstance(table, str | bytes) else table

    return held


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_trains_and_predicts_alike(held, container):
    expected = np.array([[*values, np.nan, np.nan] for _, _, values in COLUMNS.values()]).T
    plain, own = learned(TABLE, missing=MISSING), learned(held(container, TABLE), missing=MISSING)
    assert (own.names, own.features) == (tuple(COLUMNS), plain.features)
    firsts = [at for at, feature in enumerate(own.features) if feature.name in COLUMNS]
    for schema in (plain, own):
        matrix = encode_table(schema, held(container, TABLE))
        assert_array_equal(matrix[:, firsts], expected)
        assert_array_equal(RecordEncoder(schema).encode(records(TABLE)), matrix)


def test_the_cells_of_a_pandas_row_and_of_numpy_make_a_record():
    schema = learned(TABLE, missing=MISSING)
    rows = pd.DataFrame(TABLE).to_dict("records")
    rows[0] |= {"span": np.timedelta64(70, "ms"), "day": np.datetime64("1970-01-02")}
    rows[3] |= {"span": np.timedelta64("NaT", "s"), "whole": np.ma.masked}
    assert_array_equal(RecordEncoder(schema).encode(rows), encode_table(schema, TABLE))
    assert_array_equal(encode_table(schema, rows), encode_table(schema, TABLE))


INSTANTS = [datetime(2024, month, 1, 20, tzinfo=UTC) for month in (1, 2, 7)]


def in_zone(zone):
    return {"x": [instant.astimezone(zone) for instant in INSTANTS], "y": list("aba")}


@pytest.mark.parametrize(
    "container", [name for name in CONTAINERS if name not in ("polars", "lazy")]
)
def test_the_same_instants_give_the_same_features_in_any_zone(held, container):
    for trained, hour in ((TOKYO, 5), (INDIA, 1)):
        schema = learned(held(container, in_zone(trained)))
        expected = encode_table(schema, in_zone(trained))
        assert expected[:, -1].tolist() == [hour] * 3
        for zone in (UTC, INDIA, ZoneInfo("America/New_York")):
            assert_array_equal(encode_table(schema, held(container, in_zone(zone))), expected)
            assert_array_equal(RecordEncoder(schema).encode(records(in_zone(zone))), expected)
        as_written = encode_table(of_version_1(schema), held(container, in_zone(UTC)))
        assert as_written[:, -1].tolist() == [20] * 3


@pytest.mark.parametrize("zone", [TOKYO, INDIA])
def test_an_estimator_keeps_the_zone(zone):
    trained, new = (pd.DataFrame(in_zone(each))[["x"]] for each in (zone, UTC))
    model = hb.DecisionTreeClassifier().fit(trained, [0, 1, 0]).model_
    assert_array_equal(model.encode(new), model.encode(trained))
    assert model.schema.columns[0].kind == "date"


@given(
    st.datetimes(datetime(1901, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["Europe/Berlin", "Australia/Lord_Howe", "Africa/Casablanca"]),
)
def test_offsets_agree_with_zoneinfo(instant, zone):
    offsets = offsets_of(zone)
    change = min(offsets.changes, key=lambda change: abs(change - instant.timestamp()))
    for seconds in (instant.timestamp(), change - 1, change):
        when = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
        assert offsets.at(seconds) == when.astimezone(ZoneInfo(zone)).utcoffset().total_seconds()


def test_a_sheets_times_are_times_of_day(saved):
    book = saved(sheet([time(9, 30), time(18)], "hh:mm"))
    assert first_features(learned(book), book) == [9.5, 18]


def test_columns_named_by_numbers_are_matched_by_name():
    frame = pd.DataFrame([[0, 5, 1], [1, 5, 0]] * 5)
    estimator = hb.DecisionTreeClassifier().fit(frame, [0, 1] * 5)
    for table in (frame[[2, 1, 0]], frame.to_numpy(), frame.set_axis(list("abc"), axis=1)):
        assert estimator.predict(table).tolist() == [0, 1] * 5
    scaled = hb.Standardizer().fit(frame * [1, 1, 9]).transform((frame * [1, 1, 9])[[2, 1, 0]])
    assert scaled[2].tolist() == [1, -1] * 5


@pytest.mark.parametrize("dtype", [int, float])
def test_a_masked_value_is_missing(dtype):
    array = np.ma.array([[1], [2], [2], [1]], dtype, mask=[[0], [0], [1], [1]])
    estimator = hb.DecisionTreeClassifier().fit(array, [0, 0, 1, 1])
    assert estimator.predict(array).tolist() == [0, 0, 1, 1]
    assert estimator.model_.predict(array).tolist() == [0, 0, 1, 1]
    with pytest.raises(hb.InputError, match="label"):
        estimator.fit(array.data, array[:, 0])


def test_coefficients_line_up_with_the_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"town": random.choice(list("abc"), 200), "noise": random.normal(size=200)}
    )
    table["signal"] = random.normal(size=200)
    for labels, column in ((table["signal"] > 0, "signal"), (table["town"] == "c", "town")):
        selector = SelectFromModel(hb.LogisticRegression(), max_features=1).fit(table, labels)
        assert selector.get_feature_names_out().tolist() == [column]


def test_a_column_may_be_named_like_a_pattern(saved, tmp_path):
    table = saved("^x$,^y$,^id$\n" + "p,a,=1\nq,b,2\n" * 10)
    model = hb.train(table, "^y$", model="tree", drop=["^id$"])
    assert (model.schema.names, model.target) == (("^x$",), "^y$")
    assert hb.assess(model, table).evaluation.test.accuracy == 1
    write_table(Predictions(model, table, ReadOptions(), None), out := tmp_path / "out.csv")
    assert out.read_text().startswith(
        "^x$,^y$,^id$,prediction,probability_a,probability_b\np,a,'=1,a"
    )
    assert hb.read_table(table).columns == ["^x$", "^y$", "^id$"]
