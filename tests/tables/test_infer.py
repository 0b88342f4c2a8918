from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam as hb
from hornbeam.core.limits import MAX_CLASSES
from hornbeam.core.target import ClassTarget
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import read_task
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.encoding.infer import choose_columns, infer_schema, why_useless
from hornbeam.tables.encoding.labels import infer_labels, match_labels

COUNT = list(range(100))


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PassengerId", COUNT, "identifier"),
        ("customer_no", COUNT[::-1], "identifier"),
        ("Unnamed: 0", COUNT, "identifier"),
        ("顧客ID", COUNT, "identifier"),
        ("Name", [f"person {n}" for n in COUNT], "identifier"),
        ("same", [1] * 100, "constant"),
        ("nothing", [None] * 100, "empty"),
        ("x", COUNT, None),
        ("year", [1900 + n for n in COUNT], None),
        ("paid", COUNT, None),
        ("atomic number", COUNT, None),
        ("index", [n / 7 for n in COUNT], None),
        ("store_id", [n % 5 for n in COUNT], None),
        ("day", [date(2020, 1, 1) + timedelta(n) for n in COUNT], None),
        ("town", [f"town {n // 2}" for n in COUNT], None),
        ("five or missing", [5.0, None] * 50, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_identifiers_are_left_out_and_measurements_kept(name, values, reason):
    assert why_useless(pl.Series(name, values)) == reason


def test_named_features_are_used_whatever_they_hold():
    frame = pl.DataFrame({"id": COUNT, "empty": [None] * 100, "x": COUNT, "y": COUNT})
    schema, left_out = choose_columns(frame, "y", ["EMPTY", "id"])
    assert (schema.names, left_out) == (("empty", "id"), {})
    assert encode_table(schema, frame).shape == (100, 2)
    with pytest.raises(hb.InputError, match="'y' cannot be a feature"):
        choose_columns(frame, "y", ["x", "y"])
    with pytest.raises(hb.InputError, match=r"No column is left.*`features=`"):
        choose_columns(frame, "y", drop=["x"])


def test_a_first_column_that_counts_rows_is_pointed_out():
    with pytest.warns(hb.HornbeamWarning, match="'n' counts the rows"):
        assert choose_columns(pl.DataFrame({"n": COUNT, "x": COUNT})).schema.names == ("n", "x")


def test_an_empty_column_keeps_the_tables_shape():
    frame = pl.DataFrame({"a": [1, 2], "b": pl.Series([None, None], dtype=pl.String)})
    matrix = encode_table(infer_schema(frame), {"a": [3], "b": [None]})
    np.testing.assert_array_equal(matrix, [[3, np.nan]])


@pytest.mark.parametrize(
    ("cells", "classes"),
    [("10 -1 10", (-1, 10)), ("TRUE false true", (False, True)), ("b a b", ("a", "b"))],
)
def test_labels_keep_their_type_and_gaps_are_counted(read, cells, classes):
    column = read("y,x\n" + "".join(f"{cell},1\n" for cell in [*cells.split(), ""]))["y"]
    labels = infer_labels(pl.Series(column))
    assert labels.target.classes == classes
    assert list(map(type, labels.target.classes)) == list(map(type, classes))
    assert (labels.codes.tolist(), labels.unlabelled) == ([1, 0, 1], 1)
    assert match_labels(
        pl.Series(cells.upper().split()), ClassTarget("y", classes)
    ).codes.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([None, None], "no values"),
        (["a", "a", None], "single class, 'a'"),
        ([n / 3 for n in COUNT], "continuous"),
        ([n * 1000 for n in COUNT], "continuous"),
        ([f"class {n}" for n in range(MAX_CLASSES + 1)] * 2, "limit is 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_target_without_classes_is_refused(values, cause):
    with pytest.raises(hb.InputError, match=cause):
        infer_labels(pl.Series("y", values))


def test_a_label_that_the_model_lacks_is_named():
    with pytest.raises(hb.InputError, match="has 'c', but the model's classes are 'a' and 'b'"):
        match_labels(pl.Series("y", ["a", "c"]), ClassTarget("y", ("a", "b")))


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("I bought {} of these and would not do so again.", "free text"),
        ("この商品を{}個買いましたが、もう二度と買いません。", "free text"),
        ("Cumings, Mrs. John Bradley {}", "identifier"),
        ("a3f-b7c-d9e-f1a-c2b-e4d-a5f-b6c-{}", "identifier"),
    ],
)
def test_sentences_are_told_from_names_and_codes(cell, reason):
    assert why_useless(pl.Series("x", [cell.format(n) for n in COUNT])) == reason


@pytest.mark.parametrize("name", [None, "position", "__null_dask_index__"])
@pytest.mark.parametrize("container", ["parquet", "arrow"])
def test_a_stored_index_is_no_feature_unless_it_is_named(tmp_path, name, container):
    frame = pd.DataFrame({"x": np.arange(100) % 7, "y": np.arange(100) // 50})
    frame.index = pd.Index(np.arange(100) ** 2, name=name)
    frame.to_parquet(path := tmp_path / "t.parquet")
    table, stored = path if container == "parquet" else pa.table(frame), name or "__index_level_0__"
    task = read_task(table, Recipe(target="y"))
    assert (task.rows.schema.names, task.left_out) == (("x",), {stored: "stored index"})
    assert read_task(table, Recipe(target="y", features=[stored])).rows.schema.names == (stored,)


@pytest.mark.parametrize(
    ("cells", "classes", "extended", "codes"),
    [
        (["b", "z", "a", "c ", None], ("a", "b"), ("a", "b", "c", "z"), [1, 3, 0, 2]),
        (["1", "2", "2.0", "0", "0", "x", "NA"], (0, 1), (0, 1, 2, "x"), [1, 2, 2, 0, 0, 3]),
        ([0.5, 3.0], (0.5, 1.0), (0.5, 1.0, 3.0), [0, 2]),
    ],
)
def test_unknown_labels_can_extend_the_classes(cells, classes, extended, codes):
    labels = match_labels(pl.Series("y", cells), ClassTarget("y", classes), extend=True)
    assert (repr(labels.target.classes), labels.codes.tolist()) == (repr(extended), codes)


def test_mostly_unknown_labels_are_the_wrong_column():
    with pytest.raises(hb.InputError, match="has 'c', but"):
        match_labels(pl.Series(["a", "c", "c", "NA"]), ClassTarget("y", ("a", "b")), extend=True)
