import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import hornbeam as hb
from hornbeam.evaluation.comparison import is_noise


class FirstLabel:
    def fit(self, X, y):
        self.label = y[0]

    def predict(self, X):
        return [self.label] * len(X)


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [("accuracy", "accuracy"), ("f1", "f1_macro"), ("roc_auc", "roc_auc_ovr")],
)
def test_fold_scores_equal_scikit_learns_on_the_same_folds(metric, scoring):
    table = load_iris(as_frame=True).frame
    X, y = table.drop(columns="target"), table["target"]
    folds = list(StratifiedKFold(4, shuffle=True, random_state=1).split(X, y))
    models = {"bayes": GaussianNB(), "stump": hb.DecisionTreeClassifier(max_depth=1)}
    comparison = hb.compare(table, "target", models, folds=folds, metric=metric)
    assert [one.name for one in comparison.standings] == ["bayes", "stump"]
    for one in comparison.standings:
        theirs = cross_validate(
            models[one.name], X, y, cv=folds, scoring=scoring, return_train_score=True
        )
        assert one.scores == pytest.approx(theirs["test_score"])
        assert one.spread == pytest.approx(theirs["test_score"].std(ddof=1))
        assert one.train == pytest.approx(theirs["train_score"].mean())
    assert not hasattr(models["bayes"], "classes_")


def test_says_which_differences_are_within_noise(penguins_csv):
    models = ["logistic", "forest", DummyClassifier(), FirstLabel()]
    comparison = hb.compare(penguins_csv, "species", models)
    verdicts = {one.name: one.within_noise for one in comparison.standings}
    assert verdicts == {
        "logistic": True,
        "forest": True,
        "DummyClassifier": False,
        "FirstLabel": False,
    }
    assert comparison.baseline == pytest.approx(comparison.standings[2].mean)
    assert "within noise of the best" in str(comparison)


def test_noise_is_a_paired_t_test_widened_for_shared_training_rows():
    verdicts = set()
    for gaps in np.random.default_rng(0).normal(1, 1, (40, 5)).tolist():
        assert is_noise(gaps, 0) == (stats.ttest_1samp(gaps, 0).pvalue > 0.05)
        verdicts.add((is_noise(gaps, 0), is_noise(gaps, 0.25)))
    assert verdicts == {(True, True), (False, True), (False, False)}


def test_log_loss_ranks_the_lowest_first_and_needs_probabilities(penguins_csv):
    comparison = hb.compare(penguins_csv, "species", ["tree", "logistic"], metric="log_loss")
    assert comparison.best.name == "logistic"
    with pytest.raises(hb.InputError, match="no predict_proba"):
        hb.compare(penguins_csv, "species", [SVC()], metric="log_loss")


def test_a_pipeline_that_selects_columns_gets_the_table_itself(penguins_csv):
    islands = make_column_transformer((OneHotEncoder(sparse_output=False), ["island"]))
    pipeline = make_pipeline(islands, GaussianNB())
    for table in (penguins_csv, pd.read_csv(penguins_csv)):
        found = hb.evaluate(table, "species", model=pipeline, importances=True)
        assert 0.6 < found.test.accuracy < 0.75
        assert [one.column for one in found.importances.columns if one.mean] == ["island"]


def test_one_split_still_has_a_spread_and_models_may_share_a_name(penguins_csv):
    trees = [hb.DecisionTreeClassifier(max_depth=depth) for depth in (1, 4)]
    comparison = hb.compare(penguins_csv, "species", trees, test_size=0.25, metric="accuracy")
    assert [one.name for one in comparison.standings] == ["tree (2)", "tree"]
    assert comparison.rows == 86
    assert comparison.standings[1].spread > 0
