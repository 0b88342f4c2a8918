import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb

BOTH = [hb.DecisionTreeClassifier, hb.RandomForestClassifier]


def expected_failures(estimator):
    if isinstance(estimator, hb.RandomForestClassifier | hb.RandomForestRegressor):
        reason = "a bootstrap of repeated rows draws other rows than one of weighted rows"
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    return {}


@parametrize_with_checks(
    [
        hb.DecisionTreeClassifier(),
        hb.RandomForestClassifier(10),
        hb.DecisionTreeRegressor(),
        hb.RandomForestRegressor(10),
    ],
    expected_failed_checks=expected_failures,
)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def penguins(penguins_csv):
    table = pd.read_csv(penguins_csv)
    return table.drop(columns="species"), table["species"]


@pytest.mark.parametrize("kind", BOTH)
def test_pandas_polars_and_object_arrays_give_one_model(kind, penguins):
    table, labels = penguins
    expected = kind().fit(table, labels).predict_proba(table)
    for other in (pl.from_pandas(table), table.to_numpy(), table.astype({"sex": "category"})):
        assert np.array_equal(kind().fit(other, labels).predict_proba(other), expected)


@pytest.mark.parametrize("kind", BOTH)
def test_columns_are_matched_by_name(kind, penguins):
    table, labels = penguins
    fitted = kind().fit(table, labels)
    shuffled = table[table.columns[::-1]].assign(extra=1)
    assert np.array_equal(fitted.predict_proba(shuffled), fitted.predict_proba(table))
    with pytest.raises(hb.InputError, match="island"):
        fitted.predict(table.drop(columns="island"))


@pytest.mark.parametrize("kind", BOTH)
def test_survives_pickle_joblib_and_the_model_file(kind, penguins, tmp_path):
    table, labels = penguins
    fitted = kind().fit(table, labels)
    expected = fitted.predict_proba(table)
    joblib.dump(fitted, tmp_path / "model.joblib")
    hb.save(fitted, tmp_path / "model.hb")
    for copy in (
        pickle.loads(pickle.dumps(fitted)),
        joblib.load(tmp_path / "model.joblib", mmap_mode="r"),
        hb.load(tmp_path / "model.hb"),
    ):
        assert np.array_equal(copy.predict_proba(table), expected)


@pytest.mark.parametrize("kind", BOTH)
def test_a_grid_search_over_a_pipeline_finds_the_deeper_model(kind, penguins):
    table, labels = penguins
    name = f"{kind.__name__.lower()}__max_depth"
    search = GridSearchCV(make_pipeline(StandardScaler(), kind()), {name: [0, 4]}, cv=3)
    assert search.fit(table.select_dtypes("number"), labels).best_params_ == {name: 4}


@pytest.mark.parametrize("kind", BOTH)
def test_use_before_fitting_is_a_clear_error(kind):
    for use in (lambda: kind().predict([[1.0]]), lambda: kind().feature_importances_):
        with pytest.raises(NotFittedError, match="Call fit"):
            use()


@pytest.mark.parametrize(
    "labels",
    [[3, 3, -1, -1], [True, True, False, False], ["b", "b", "a", "a"], [2.0, 2.0, 1.0, 1.0]],
)
@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series])
def test_labels_come_back_with_their_type(labels, wrap):
    rows = [[0], [1], [2], [3]]
    predicted = hb.DecisionTreeClassifier().fit(rows, wrap(labels)).predict(rows).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize("labels", [["a", None], ["a", 1], [1.0, np.nan], [0.5, 1.5]])
def test_missing_mixed_and_continuous_labels_are_refused(labels):
    with pytest.raises(ValueError, match="label"):
        hb.DecisionTreeClassifier().fit([[0], [1]], pd.Series(labels))


@pytest.mark.parametrize(
    "setting",
    [
        {"max_depth": -1},
        {"max_depth": 2.5},
        {"criterion": "gain"},
        {"min_samples_split": 1},
        {"min_samples_leaf": 0},
        {"min_weight_fraction_leaf": 0.6},
        {"max_features": "all"},
        {"max_features": 0},
        {"max_leaf_nodes": 1},
        {"ccp_alpha": -1},
        {"min_impurity_decrease": np.nan},
        {"class_weight": "equal"},
        {"class_weight": {7: 1}},
        {"class_weight": {0: -1}},
        {"ties": "last"},
        {"n_estimators": 0},
        {"max_samples": 1.5},
        {"max_samples": 1, "bootstrap": False},
        {"oob_score": True, "bootstrap": False},
        {"voting": "loud"},
        {"feature_sampling": "node"},
        {"n_jobs": 0},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(hb.InputError, match=next(iter(setting))):
        hb.RandomForestClassifier(**setting).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [1, np.inf], [0, 0], [1], [1e308] * 2])
def test_bad_weights_are_refused(weights):
    with pytest.raises(hb.InputError, match="weight"):
        hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1], weights)
