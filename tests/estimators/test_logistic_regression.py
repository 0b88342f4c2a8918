import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import hornbeam as hb


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("error::hornbeam.HornbeamWarning")
def test_passes_scikit_learns_checks():
    check_estimator(hb.LogisticRegression())


@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three classes", "two"])
def test_its_attributes_mean_what_scikit_learns_do(rows):
    matrix, labels = (each[rows] for each in load_iris(return_X_y=True))
    ours = hb.LogisticRegression().fit(matrix, labels)
    peer = LogisticRegression(solver="newton-cg", tol=1e-10).fit(matrix, labels)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-3, strict=True)
    np.testing.assert_allclose(ours.intercept_, peer.intercept_, atol=1e-2, strict=True)
    expected = peer.decision_function(matrix)
    np.testing.assert_allclose(ours.decision_function(matrix), expected, atol=1e-2, strict=True)


def test_gd_takes_5000_steps_from_even_odds():
    estimator = hb.LogisticRegression(solver="gd").fit(*load_iris(return_X_y=True))
    assert len(estimator.losses_) == estimator.n_iter_ == 5000
    assert estimator.losses_[0] == pytest.approx(np.log(3))


def test_a_table_with_text_gets_steps_and_coefficients_in_its_own_units(penguins_csv):
    table = pd.read_csv(penguins_csv).dropna()
    labels = table.pop("species")
    estimator = hb.LogisticRegression().fit(table, labels)
    dummies = pd.get_dummies(table, drop_first=True).astype(float)
    assert [feature.name for feature in estimator.model_.features] == list(dummies)
    scores = dummies @ estimator.feature_coef_.T + estimator.intercept_
    np.testing.assert_allclose(estimator.decision_function(table), scores, atol=1e-8)


def test_a_gap_among_numbers_is_an_error_naming_the_column():
    table = pd.DataFrame({"height": [1.0, 2], "age": [1, np.nan]})
    with pytest.raises(hb.InputError, match=r"'age'.*NaN"):
        hb.LogisticRegression().fit(table, [0, 1])
    with pytest.raises(hb.InputError, match=r"'age'.*NaN"):
        hb.LogisticRegression().fit(table.fillna(0), [0, 1]).predict(table)
