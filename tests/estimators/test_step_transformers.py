from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import hornbeam as hb

PEOPLE = {
    "Sex": ["male", "female", "male", "male", "female"],
    "Age": [30.0, None, 40.0, None, None],
    "Port": ["S", None, "C", "Q", "S"],
    "Class": [1, 2, 3, 1, 1],
    "Born": [date(1900, 1, day) for day in range(1, 6)],
}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def titanic_steps():
    return [
        hb.GroupMedianImputer("Age", by=["Sex"]),
        hb.MostFrequentImputer("Port"),
        hb.DummyEncoder(["Sex", "Port"]),
    ]


def columns_of(frame):
    return pl.DataFrame(frame).to_dict(as_series=False)


@pytest.mark.parametrize(
    "step",
    [
        hb.MeanImputer(),
        hb.MostFrequentImputer(),
        hb.GroupMedianImputer(0, by=1),
        hb.DummyEncoder(),
        hb.Standardizer(),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(step):
    needs_two = {"check_fit2d_1feature": "filling one column by another takes two"}
    check_estimator(step, expected_failed_checks=needs_two if hasattr(step, "by") else None)


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_comes_back_as_its_own_kind_and_stays_unchanged(kind):
    frame, pipeline = kind(PEOPLE), make_pipeline(*titanic_steps())
    result = pipeline.fit_transform(frame)
    assert type(result) is type(frame)
    assert list(columns_of(result).items()) == [
        ("Age", [30, 35, 40, 35, 35]),
        ("Class", PEOPLE["Class"]),
        ("Born", PEOPLE["Born"]),
        ("Sex_male", [1, 0, 1, 1, 0]),
        ("Port_Q", [0, 0, 0, 1, 0]),
        ("Port_S", [1, 1, 0, 0, 1]),
    ]
    assert pipeline.get_feature_names_out().tolist() == list(columns_of(result))
    assert columns_of(frame) == PEOPLE


@pytest.mark.parametrize("kind", FRAMES)
def test_one_row_in_another_column_order_gets_the_same_columns(kind):
    pipeline = make_pipeline(*titanic_steps()).fit(kind(PEOPLE))
    row = {name: values[1:2] for name, values in reversed(PEOPLE.items())}
    whole = columns_of(pipeline.transform(kind(PEOPLE)))
    assert list(columns_of(pipeline.transform(kind(row))).items()) == [
        (name, values[1:2]) for name, values in whole.items()
    ]


def test_pandas_keeps_its_index_and_the_types_of_categories():
    frame = pd.DataFrame(
        {"rank": pd.Categorical([3, None, 1, 3]), "member": [True, False, None, False]},
        index=[9, 2, 2, 0],
    )
    result = hb.MostFrequentImputer().fit_transform(frame)
    assert result.index.tolist() == [9, 2, 2, 0]
    assert result.to_dict("list") == {"rank": [3, 3, 1, 3], "member": [True, False, False, False]}
    assert result["rank"].dtype == "category"


def test_pandas_columns_without_names_go_by_position():
    result = hb.MeanImputer(1).fit_transform(pd.DataFrame([[1, 2], [3, np.nan]]))
    assert result.to_dict("list") == {0: [1, 3], 1: [2, 2]}


def test_an_unseen_category_is_reported_and_missing_only_where_the_step_reads_it():
    later = pd.DataFrame(PEOPLE).assign(Port="new", Sex="other")
    with pytest.warns(hb.HornbeamWarning, match="'Port'.*unseen") as caught:
        result = hb.DummyEncoder("Port").fit(pd.DataFrame(PEOPLE)).transform(later)
    assert len(caught) == 1
    assert result[["Port_Q", "Port_S"]].isna().all(axis=None)
    assert set(result["Sex"]) == {"other"}


def test_a_column_without_values_keeps_its_place():
    result = hb.MeanImputer().fit_transform(np.array([[np.nan, 1], [np.nan, np.nan]]))
    assert result.tolist() == [[0, 1], [0, 1]]


def test_an_array_with_text_ends_as_numbers():
    rows = np.array([["a", 1.0], [None, 2.0], ["b", 3.0], ["b", 4.0]], dtype=object)
    result = make_pipeline(hb.MostFrequentImputer(0), hb.DummyEncoder()).fit_transform(rows)
    assert result.dtype == np.float64
    assert result.tolist() == [[1, 0], [2, 1], [3, 1], [4, 1]]


def test_a_pipeline_gives_what_the_same_steps_give_inside_a_model(penguins_csv):
    table = pd.read_csv(penguins_csv)
    steps = [
        hb.GroupMedianImputer("body_mass_g", by=["island", "sex"]),
        hb.MeanImputer(),
        hb.MostFrequentImputer("sex"),
        hb.DummyEncoder(),
        hb.Standardizer(),
    ]
    model = hb.train(table, target="species", steps=steps, model="logistic")
    labels = table.pop("species")
    pipeline = make_pipeline(*steps, hb.LogisticRegression()).fit(table, labels)
    np.testing.assert_allclose(pipeline.predict_proba(table), model.predict_proba(table), atol=1e-6)
