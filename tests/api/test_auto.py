import numpy as np
import pytest

import hornbeam as hb

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2500, 6))
COLUMNS = {f"x{place}": column for place, column in enumerate(X.T)}


@pytest.mark.parametrize(
    ("winner", "labels"),
    [
        ("logistic", X.sum(axis=1) > 0),
        ("tree", (X[:, 0].round() > 0) & (X[:, 1].round() > -1)),
        ("boosting", (X**2).sum(axis=1) > 5.3),
    ],
)
def test_keeps_the_model_that_suits_the_table(winner, labels):
    rounded = {name: column.round() for name, column in COLUMNS.items()}
    run = hb.train_and_score({**(rounded if winner == "tree" else COLUMNS), "y": labels}, "y")
    assert run.model.provenance.learner == run.comparison.kept == winner
    assert {one.name for one in run.comparison.standings} == {
        "tree",
        "forest",
        "logistic",
        "boosting",
    }


def test_the_metric_decides_whether_a_rare_class_is_sought():
    table = {**COLUMNS, "y": X[:, 0] + np.random.default_rng(1).normal(size=2500) > 1.9}
    runs = [
        hb.train_and_score(table, "y", metric=name) for name in ("accuracy", "balanced_accuracy")
    ]
    plain, balanced = (run.evaluation.test.per_class[1].recall for run in runs)
    assert plain < 0.4 < 0.6 < balanced


def test_given_settings_are_kept():
    table = {**COLUMNS, "y": (X**2).sum(axis=1) > 5.3}
    given = {"n_estimators": 60, "min_samples_leaf": 2, "max_features": 1}
    assert given.items() <= hb.train(table, "y", **given).provenance.settings.items()
    assert hb.train(table, "y", model="forest", criterion="gini").classes == (False, True)


def test_pruning_removes_the_splits_that_fit_noise():
    labels = (X[:, 0] > 0) ^ (np.random.default_rng(1).random(2500) < 0.2)
    model = hb.train({**COLUMNS, "y": labels}, "y", model="pruned_tree")
    assert len(model.predictor.tree(0)) == 3


def test_infinite_values_rule_out_only_logistic_regression():
    table = {"x": [np.inf, *range(1, 40)], "z": [1, 2] * 20, "y": [1] + [0] * 19 + [1] * 20}
    run = hb.train_and_score(table, "y")
    assert {one.name for one in run.comparison.standings} == {"tree", "forest", "boosting"}


def test_points_out_a_column_that_gives_the_answer_away(penguins_csv):
    table = hb.read_table(penguins_csv)
    assert not hb.train_and_score(table, "species", model="tree").leaks
    with pytest.warns(hb.HornbeamWarning, match="'tag' alone predicts 100.0%"):
        hb.train(table.with_columns(tag=table["species"].str.slice(0, 2)), "species")


def test_a_rare_class_does_not_make_every_column_a_leak():
    table = {**COLUMNS, "y": np.arange(2500) % 100 == 0}
    assert not hb.train_and_score(table, "y", model="tree").leaks
