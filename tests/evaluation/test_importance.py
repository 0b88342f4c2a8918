import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

import hornbeam as hb
from hornbeam.evaluation import importance
from hornbeam.evaluation.importance import Permutations, score_drops
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import read_task
from hornbeam.learners.trees.forest import ForestLearner


def mixed_table(rows, seed):
    random = np.random.default_rng(seed)
    x, kind, code = (
        random.normal(size=rows),
        random.integers(0, 3, rows),
        random.integers(0, 70, rows),
    )
    label = (x + kind + code % 2 + random.normal(size=rows) / 2).round().clip(0, 2).astype(int)
    return pl.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, x),
            "kind": np.array(["a", "b", "c"])[kind],
            "code": [f"c{one}" for one in code],
            "day": np.datetime64("2020-01-01") + random.integers(0, 400, rows),
            "y": label,
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {"model": "tree"},
        {"model": "tree", "max_depth": 0},
        {"model": "tree", "max_depth": 3, "ties": "first_seen"},
        {"model": "forest", "n_estimators": 20, "min_samples_leaf": 3},
        {"model": "forest", "n_estimators": 20, "voting": "hard"},
        {"model": "forest", "n_estimators": 5, "steps": [hb.DummyEncoder(["kind"])]},
        {"model": "tree", "steps": [hb.GroupMedianImputer("x", by="kind")]},
        {"model": "logistic"},
    ],
    ids=str,
)
def test_equals_shuffling_the_tables_own_columns_and_predicting_again(options, monkeypatch):
    monkeypatch.setattr(importance, "_CELLS_AT_ONCE", 4000)  # two columns at a time
    model, table = hb.train(mixed_table(1500, 0), "y", **options), mixed_table(300, 1)
    random = np.random.default_rng(4)
    orders = [random.permutation(300) for _ in range(2)]
    losses = {
        "log_loss": lambda rows: log_loss(table["y"], model.predict_proba(rows)),
        "accuracy": lambda rows: np.mean(model.predict(rows) != table["y"].to_numpy()),
    }
    for metric, loss in losses.items():
        found = hb.permutation_importance(model, table, metric=metric, repeats=2, seed=4)
        assert {one.column for one in found.columns} == {"x", "kind", "code", "day"}
        for one in found.columns:
            shuffled = [table.with_columns(table[one.column][order]) for order in orders]
            rises = [loss(rows) - loss(table) for rows in shuffled]
            assert (one.mean, one.spread) == pytest.approx(
                (np.mean(rises), np.std(rises)), abs=1e-8
            )


def test_out_of_bag_importance_asks_only_the_trees_that_never_drew_a_row():
    rows = read_task(mixed_table(200, 0), Recipe(target="y", drop=["day"])).rows
    pipeline = Pipeline(ForestLearner(n_estimators=50))
    model, voters = pipeline.fit(rows), pipeline.learner.out_of_bag(rows)
    drops = score_drops(model, rows, Permutations("accuracy", 1), voters=voters)
    unused = np.array([bag.counts == 0 for bag in pipeline.learner.bags(rows)])

    def accuracy(matrix):
        leaves = model.predictor.leaves(matrix).T
        shares = np.array(
            [tree.probabilities[at] for tree, at in zip(model.predictor, leaves, strict=True)]
        )
        return np.mean((shares * unused[..., None]).sum(axis=0).argmax(axis=1) == rows.labels)

    assert accuracy(rows.matrix) == np.mean(
        model.answer(rows.matrix, voters=voters)[0] == rows.labels
    )
    order = np.random.default_rng(0).permutation(200)
    for column in range(3):
        matrix = rows.matrix.copy()
        matrix[:, column] = matrix[order, column]
        assert drops[column, 0] == pytest.approx(accuracy(rows.matrix) - accuracy(matrix))


@pytest.mark.parametrize("model", ["forest", "tree", "auto"])
def test_a_weak_flag_ranks_above_a_column_of_noise(model):
    random = np.random.default_rng(0)
    label = random.integers(0, 2, 1000)
    table = {"noise": random.random(1000), "flag": label ^ (random.random(1000) < 0.25), "y": label}
    first, second = hb.train_and_score(table, "y", model=model).evaluation.importances.columns
    assert first.column == "flag"
    assert abs(second.mean) < 0.04 < first.mean
