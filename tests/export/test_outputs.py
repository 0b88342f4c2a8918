"""Every export follows boosted trees, numeric targets and thresholds."""

import runpy
from dataclasses import replace
from functools import cache

import numpy as np
import onnx
import polars as pl
import pytest
from sklearn.base import is_regressor

import hornbeam as hb
from hornbeam.export import render
from hornbeam.predictors.output import Calibration
from tests.export.test_answers import AGE, TOWN, TOWNS, agree, people

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

NEW_ROWS = people(150, 1, [*TOWNS, "unseen"])
ESTIMATORS = {
    "two classes": hb.GradientBoostingClassifier(n_estimators=8, early_stopping=True),
    "three classes": hb.GradientBoostingClassifier(n_estimators=8),
    "logistic": hb.LogisticRegression(),
    "votes": hb.RandomForestClassifier(10, voting="hard", ties="first_seen", max_depth=3),
    "linear": hb.Ridge(),
    "tree": hb.DecisionTreeRegressor(),
    "forest": hb.RandomForestRegressor(4, min_samples_leaf=3),
    "boosting": hb.GradientBoostingRegressor(n_estimators=120, max_leaf_nodes=3),
    "poisson": hb.GradientBoostingRegressor(n_estimators=8, loss="poisson"),
}


@cache
def model_of(name):
    frame, estimator = people(200, 0), ESTIMATORS[name]
    signal = frame[AGE].fill_null(4) + 3 * frame[TOWN].is_in(TOWNS[:3]).cast(int).fill_null(1)
    signal = signal.to_numpy() + np.random.default_rng(0).normal(size=200)
    if is_regressor(estimator):
        # Float32 would lose the differences between these.
        labels = np.exp(signal / 3) if name == "poisson" else 1e6 + signal
    else:
        labels = np.digitize(signal, [2, 5] if name == "three classes" else [4])
    return estimator.fit(frame, labels).model_


@pytest.mark.parametrize("name", ["two classes", "three classes"])
def test_boosted_classes(engine, name):
    assert len(set(model_of(name).predict(NEW_ROWS))) == len(model_of(name).classes)
    agree(engine, model_of(name), NEW_ROWS)


@pytest.mark.parametrize("name", ["linear", "tree", "forest", "boosting", "poisson"])
def test_numbers(engine, name):
    expected = model_of(name).predict(NEW_ROWS)
    assert expected.std() > 0.1
    np.testing.assert_allclose(engine(model_of(name), NEW_ROWS)[0], expected, rtol=1e-13)


def test_a_constant_number(engine):
    frame = pl.DataFrame({"x": [1.0, 2, 3]})
    assert engine(hb.DecisionTreeRegressor().fit(frame, [0.0] * 3).model_, frame)[0] == [0] * 3


def test_no_number_for_a_row_that_the_model_refuses(engine):
    model = hb.Ridge().fit(pl.DataFrame({"x": [0.0, 1, 2]}), [1.0, 3, 5]).model_
    asked = pl.DataFrame({"x": [np.inf]})
    if engine.name in ("onnx", "python"):
        with pytest.raises(Exception, match="missing, unseen or infinite"):
            engine(model, asked)
    else:
        assert engine(model, asked)[0] == [None]


@pytest.mark.parametrize(
    ("name", "positive", "threshold", "calibration"),
    [
        ("two classes", 1, 0.3, None),
        ("logistic", 0, 0.8, None),
        ("votes", 0, 0.3, None),
        ("votes", 1, 0.5, None),
        ("votes", 1, 0.3, Calibration(0.02, 2.5)),
    ],
)
def test_a_threshold(engine, name, positive, threshold, calibration):
    model = model_of(name)
    target = replace(model.output.target, positive=positive)
    model = replace(model, output=replace(model.output, target=target, calibration=calibration))
    decided = model.with_threshold(threshold)
    assert (decided.predict(NEW_ROWS) != model.predict(NEW_ROWS)).any()
    if name == "votes" and not calibration:
        assert threshold in model.predict_proba(NEW_ROWS)[:, positive]
    agree(engine, decided, NEW_ROWS)


def test_onnx_adds_boosted_leaves_without_a_value_for_each_tree():
    graph = onnx.load_from_string(render(model_of("boosting"), "onnx")).graph
    (ensemble,) = (node for node in graph.node if node.op_type == "TreeEnsemble")
    assert onnx.helper.get_node_attr_value(ensemble, "n_targets") == 1
    assert [output.name for output in graph.output] == ["value"]


def test_python_gives_a_number_as_value_and_no_probabilities(tmp_path):
    model, record = model_of("tree"), NEW_ROWS.row(0, named=True)
    model.export(tmp_path / "exported.py")
    module = runpy.run_path(tmp_path / "exported.py")
    assert module["predict_one"](record).value == model.predict_one(record).value
    with pytest.raises(ValueError, match="predicts a number"):
        module["predict_proba"]([record])


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_sql_takes_more_boosted_trees_than_it_can_name(engine):
    frame = pl.DataFrame({"x": np.arange(90.0)})
    booster = hb.GradientBoostingClassifier(n_estimators=1700, learning_rate=0.001, max_depth=1)
    agree(engine, booster.fit(frame, np.arange(90) // 30).model_, frame)


def test_sql_counts_each_value_in_a_boosted_leaf_toward_its_limit(monkeypatch):
    table = {"x": np.arange(90.0), "y": [f"c{row // 15}" for row in range(90)]}
    model = hb.train(table, "y", model="boosting", n_estimators=3, early_stopping=True)
    monkeypatch.setattr("hornbeam.export.sql.MAX_SQL_NODES", len(model.predictor.nodes.column))
    with pytest.raises(hb.InputError, match=r"nodes and leaf values.*ONNX or Python"):
        render(model, "sql")
