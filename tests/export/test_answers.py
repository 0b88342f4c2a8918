"""Every export gives the model's own answers in its real engine."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache

import duckdb
import numpy as np
import polars as pl
import pytest

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_SQL_NESTING
from hornbeam.core.schema import Schema
from hornbeam.core.target import ClassTarget
from hornbeam.export import render
from hornbeam.export.sql_query import number
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.learners import LogisticLearner
from hornbeam.learners.trees.forest import ForestLearner, TreeLearner
from hornbeam.model import Model
from hornbeam.predictors.output import Calibration
from hornbeam.steps.base import fit_steps
from hornbeam.steps.defaults import logistic_steps
from hornbeam.steps.specs import (
    DummyEncoding,
    GroupMedianImputation,
    MeanImputation,
    MostFrequentImputation,
    Standardization,
)
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.infer import infer_schema

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

AGE, TOWN = "年齢 {0}", 'it\'s a "town"; --\\'
TOWNS = ["東京", "O'Hare", 'say "hi"', "back\\", "{x} %s ?", "a", "A", "'''\n\"\"\"", "NA"]
EVERY_STEP = [
    GroupMedianImputation(AGE, [TOWN, "label", "member"]),
    MostFrequentImputation("member"),
    DummyEncoding([TOWN, "label", "member"]),
    Standardization(),
    MeanImputation(),
]


def train(frame, labels, learner, plans=None):
    schema = infer_schema(frame)
    if plans is None:
        plans = logistic_steps(schema.features) if learner.name == "logistic" else ()
    steps, matrix, features = fit_steps(plans, encode_frame(schema, frame), schema.features)
    classes, codes = np.unique(labels, return_inverse=True)
    data = TrainingData(
        matrix, features, codes.astype(np.int32), ClassTarget("y", tuple(classes.tolist()))
    )
    return Model(
        schema, steps, learner.fit(data), learner.output(data.target), learner.provenance(data)
    )


def agree(engine, model, frame):
    labels, probabilities = engine(model, frame)
    assert labels == model.predict(frame).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(frame), rtol=0, atol=1e-9)


def people(rows, seed, towns=TOWNS):
    """Every kind of column, with gaps. Ages are tenths in training, and fall between them later."""
    random = np.random.default_rng(seed)
    seconds = random.integers(-4e9, 6e9, rows).tolist()
    frame = pl.DataFrame(
        {
            AGE: random.integers(-20, 60, rows) / (20 if seed else 10),
            TOWN: random.choice(towns, rows),
            "label": random.integers(1, 5 if seed else 4, rows),
            "member": random.random(rows) < 0.5,
            "v1": [datetime(1970, 1, 1) + timedelta(seconds=each) for each in seconds],
            "day": [date(1999, 12, 1) + timedelta(each % 500) for each in seconds],
            "empty": random.normal(size=rows) if seed else np.full(rows, np.nan),
        }
    )
    gaps = (pl.when(pl.Series(random.random(rows) > 0.15)).then(name) for name in frame.columns)
    return frame.select(gaps)


@cache
def people_model(name):
    learner, plans, classes = {
        "tree": (TreeLearner(), None, ["東", "it's", "c"]),
        "tree with steps": (TreeLearner(), EVERY_STEP, [True, False]),
        "stump with ties": (TreeLearner(max_depth=7, ties="first_seen"), None, range(12)),
        "soft forest": (ForestLearner(n_estimators=6, min_samples_leaf=2), None, range(-3, 47)),
        "soft first seen": (ForestLearner(n_estimators=4, ties="first_seen"), None, [0, 1, 2]),
        "hard forest": (ForestLearner(n_estimators=4, voting="hard", max_depth=4), None, [0.5, 2]),
        "hard first seen": (
            ForestLearner(n_estimators=4, voting="hard", ties="first_seen", max_depth=4),
            EVERY_STEP,
            list("abcd"),
        ),
        "logistic": (LogisticLearner(), None, [0, 1]),
        "logistic with steps": (LogisticLearner(), EVERY_STEP, list("abcdefghij")),
    }[name]
    return train(people(200, 0), np.random.default_rng(1).choice(classes, 200), learner, plans)


@pytest.mark.parametrize(
    "name",
    [
        "tree",
        "tree with steps",
        "stump with ties",
        "soft forest",
        "soft first seen",
        "hard forest",
        "hard first seen",
        "logistic",
        "logistic with steps",
    ],
)
def test_on_gaps_unseen_categories_and_awkward_names(engine, name):
    agree(engine, people_model(name), people(300, 1, [*TOWNS, "unseen"]))


def test_calibrated_votes(engine):
    model = people_model("soft first seen")
    calibrated = replace(model, output=replace(model.output, calibration=Calibration(0.02, 2.5)))
    table = people(300, 1)
    assert np.abs(calibrated.predict_proba(table) - model.predict_proba(table)).max() > 0.1
    agree(engine, calibrated, table)


def test_on_and_beside_every_threshold(engine):
    random = np.random.default_rng(0)
    spread = random.normal(size=150) * 10.0 ** random.integers(-30, 30, 150)
    edges = [-np.inf, -1.7e308, 0, 1e-7, 0.1, 0.2, 1, np.nextafter(1, 2), 1e308, 1.7e308, np.inf]
    values = np.r_[np.sort(np.r_[spread, edges]), np.nan]
    model = train(pl.DataFrame({"x": values}), np.arange(len(values)) % 2, TreeLearner())
    cuts = model.predictor.nodes.threshold
    with np.errstate(over="ignore"):
        asked = np.r_[values, cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)]
    agree(engine, model, pl.DataFrame({"x": asked}))


@pytest.mark.parametrize("values", [[-np.inf, 0, np.nan], [5, np.nan], [1.7e308, np.inf]])
def test_on_infinite_thresholds_and_values(engine, values):
    frame = pl.DataFrame({"x": np.array(values)})
    model = train(frame, range(len(values)), TreeLearner())
    assert np.abs(model.predictor.nodes.threshold).max() > 1e308
    agree(engine, model, pl.DataFrame({"x": [-np.inf, -1.79e308, 0, 1.79e308, np.inf, np.nan]}))


def test_on_a_tree_1100_deep(engine):
    frame = pl.DataFrame({"x": np.arange(1100.0)})
    model = train(frame, np.arange(1100) % 2, TreeLearner())
    assert model.predictor.tree(0).depth.max() == 1099
    agree(engine, model, frame)


@pytest.mark.parametrize(
    "learner", [TreeLearner(), ForestLearner(n_estimators=2), LogisticLearner()]
)
def test_on_a_model_that_uses_no_column(engine, learner):
    frame = pl.DataFrame({"x": ["same"] * 3})
    agree(engine, train(frame, [0, 1, 1], learner), frame)


def test_on_sets_among_hundreds_of_categories(engine):
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.integers(0, 150, 3300).astype(str) for name in "ab"})
    labels = (frame["a"].cast(int) // 2 + frame["b"].cast(int) % 2).to_numpy() % 3
    model = train(frame[:3000], labels[:3000], ForestLearner(n_estimators=3))
    assert len(model.predictor.nodes.categories) > 200
    agree(engine, model, frame[2800:])


def test_sql_has_no_list_of_categories_that_duckdb_would_plan_a_join_for():
    frame = pl.DataFrame({"a": [f"c{code % 40}" for code in range(800)]})
    model = train(frame, np.arange(800) % 2, TreeLearner())
    assert len(model.predictor.nodes.categories) > 10
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE data (a TEXT); INSERT INTO data VALUES ('c1'), ('c2')")
        plan = connection.execute("EXPLAIN " + render(model, "sql").decode()).fetchall()
    assert "JOIN" not in str(plan).upper()


@pytest.mark.parametrize("engine", ["onnx", "python"], indirect=True)
def test_a_forest_of_many_classes_exports_only_those_in_each_leaf(engine):
    frame = pl.DataFrame({"x": np.arange(600.0)})
    model = train(frame, np.arange(600) % 300, ForestLearner(n_estimators=3, min_samples_leaf=2))
    agree(engine, model, frame)
    assert len(render(model, engine.name)) < len(model.predictor.leaf_weights) * 300


def test_on_every_day_around_leap_years(engine):
    days = [date(year, 1, 1) + timedelta(n) for year in (1900, 2000, 2023) for n in range(430)]
    frame = pl.DataFrame({"day": days})
    labels = [(day.day + day.month + day.weekday()) % 7 > 2 for day in days]
    agree(engine, train(frame, labels, LogisticLearner()), frame)


def test_on_categories_in_another_case_or_type(engine):
    frame = pl.DataFrame({"sex": ["Female", "male"] * 4, "code": ["007", "007", "2", "2"] * 2})
    model = train(frame, [0, 1, 2, 3] * 2, LogisticLearner())
    agree(engine, model, pl.DataFrame({"sex": ["female", "MALE", "Female."], "code": [7.0, 2, 3]}))


def test_on_values_that_training_was_told_are_missing(engine):
    frame = pl.DataFrame({"x": [1.0, 2, None, 1], "day": [date(2020, 1, 1)] * 3 + [None]})
    model = train(frame, range(4), TreeLearner())
    told = (replace(column, missing=("-999", "1900-01-01")) for column in model.schema.columns)
    model = replace(model, schema=Schema(tuple(told)))
    assert engine(model, frame.fill_null(-999.0).fill_null(date(1900, 1, 1)))[0] == [0, 1, 2, 3]


def test_on_a_spelling_that_could_be_either_of_two_categories(engine):
    model = train(pl.DataFrame({"code": ["ab", "AB", "c"]}), [0, 1, 2], LogisticLearner())
    agree(engine, model, pl.DataFrame({"code": ["ab", "AB", "Ab", "C"]}))


def test_on_scores_too_far_apart_for_exp(engine):
    model = train(pl.DataFrame({"x": [0.0, 1, 2]}), [0, 1, 2], LogisticLearner())
    agree(engine, model, pl.DataFrame({"x": [1e4, -1e4, 1e200]}))


@pytest.mark.parametrize("row", [{"x": None}, {"x": np.inf}, {"c": "unseen"}])
def test_a_row_that_the_model_refuses_gets_no_answer(engine, row):
    frame = pl.DataFrame({"x": [0.0, 1], "c": ["a", "b"]})
    model = train(frame, [0, 1], LogisticLearner(), [DummyEncoding()])
    asked = pl.DataFrame([{"x": 1.0, "c": "a"} | row], frame.schema)
    with pytest.raises(InputError):
        model.predict(asked)
    if engine.name in ("onnx", "python"):
        with pytest.raises(Exception, match="missing, unseen or infinite"):
            engine(model, asked)
    else:
        labels, probabilities = engine(model, asked)
        assert labels == [None]
        assert np.isnan(probabilities).all()


def parity_model(bits):
    rows = (np.arange(2**bits)[:, None] >> np.arange(bits)) & 1
    frame = pl.DataFrame(rows)
    return train(frame, rows.sum(axis=1) % 2, TreeLearner()), frame


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_sqlite_parses_the_bushiest_tree_that_is_not_refused(engine):
    model, frame = parity_model(MAX_SQL_NESTING)
    agree(engine, model, frame[::37])
    with pytest.raises(InputError, match=r"too large for SQL.*nests"):
        render(parity_model(MAX_SQL_NESTING + 1)[0], "sql")


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql"], indirect=True)
def test_sql_takes_blank_text_in_a_number_column_as_missing(engine):
    model = train(pl.DataFrame({"x": [0, 1, None]}), [0, 1, 2], TreeLearner())
    assert engine(model, pl.DataFrame({"x": ["", "NA", "0", " 1"]}))[0] == [2, 2, 0, 1]


TEXT_ENGINES = ["python", "sqlite", "duckdb", "postgresql"]


@cache
def number_and_date_model():
    days = [date(2020, 1, 1), date(2024, 6, 1), None]
    frame = pl.DataFrame([{"x": x, "day": day} for x in (0, 50, None) for day in days])
    return train(frame, range(9), TreeLearner())


@pytest.mark.parametrize("engine", TEXT_ENGINES, indirect=True)
def test_on_numbers_and_dates_as_text(engine):
    numbers = ["45", "-4.50", "+.5", "45.", "1e2", " 4.5E-1 ", "1.5e+20", "NA", None]
    days = ["2024-02-29", "2000-02-29 23:59", "2023-12-31T10:00:00.5", "2023-02-28", "n/a", None]
    frame = pl.DataFrame([{"x": x, "day": day} for x in numbers for day in days])
    agree(engine, number_and_date_model(), frame)


@pytest.mark.parametrize("engine", TEXT_ENGINES, indirect=True)
@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ("x", ["45,0x", "1,234", "$45", "high", "E5", "1.2.3", "1..2", "10-20", "+", "4_5"]),
        ("day", ["3 March 2024", "03/04/2024", "2024-3-4", "2024-03-04 06:30 PM", "soon"]),
        ("day", ["2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "2024-01-01 25:00"]),
    ],
)
def test_text_that_an_export_cannot_read_gets_no_answer(engine, column, texts):
    for text in texts:
        frame = pl.DataFrame([{"x": "1", "day": "2024-03-04"} | {column: text}])
        try:
            labels, probabilities = engine(number_and_date_model(), frame)
        except Exception as error:
            assert text in str(error)
        else:
            assert labels == [None], text
            assert np.isnan(probabilities).all()


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql"], indirect=True)
def test_sql_fails_on_a_table_without_a_column(engine):
    model = train(pl.DataFrame({"x": [0, 1]}), [0, 1], TreeLearner())
    with pytest.raises(Exception, match="column"):
        engine(model, pl.DataFrame({"other": [0]}))


def test_sql_refuses_more_trees_than_a_query_can_hold():
    model = train(
        pl.DataFrame({"x": [0, 1]}), [0, 1], ForestLearner(n_estimators=1601, bootstrap=False)
    )
    with pytest.raises(InputError, match=r"too large for SQL.*can hold 1,600"):
        render(model, "sql")


def test_sql_says_how_many_trees_of_too_large_a_forest_would_fit(monkeypatch):
    learner = ForestLearner(n_estimators=10, bootstrap=False)
    model = train(pl.DataFrame({"x": [0, 1]}), [0, 1], learner)
    monkeypatch.setattr("hornbeam.export.sql.MAX_SQL_NODES", 13)
    with pytest.raises(InputError, match=r"30 nodes.*about 4 such trees"):
        render(model, "sql")


@pytest.mark.parametrize("names", [("age", "Age"), ("長" * 21 + "a", "長" * 21 + "b")])
def test_sql_refuses_columns_that_an_engine_would_confuse(names):
    model = train(pl.DataFrame({name: [0, 1] for name in names}), [0, 1], TreeLearner())
    with pytest.raises(InputError, match="cannot tell the columns"):
        render(model, "sql")


def test_sqlite_reads_every_number_back_exactly():
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-323, 308, 20_000)
    values = np.r_[values, random.normal(size=20_000), random.random(10_000).round(7)].tolist()
    with closing(sqlite3.connect(":memory:")) as connection:
        read = [connection.execute(f"SELECT {number(x).text}").fetchone()[0] for x in values]
    assert [(a, b) for a, b in zip(read, values, strict=True) if a != b] == []
