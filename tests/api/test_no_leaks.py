import numpy as np
import polars as pl
import pytest

import hornbeam as hb


def noise(rows, columns=8, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.random((rows, columns))).with_columns(y=random.integers(0, 2, rows))


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"model": "logistic"},
        {"model": "forest", "n_estimators": 10},
        {"model": "auto"},
        {
            "model": "tree",
            "steps": [hb.MostFrequentImputer(), hb.DummyEncoder(), hb.Standardizer()],
        },
    ],
    ids=str,
)
def test_a_fold_answers_as_a_model_trained_on_its_rows_alone(penguins_csv, options):
    table = hb.read_table(penguins_csv).drop("year")
    unseen = (table["island"] == "Dream").to_numpy() & (np.arange(344) < 200)
    test = np.flatnonzero(
        (table["island"] == "Biscoe").to_numpy() | (np.arange(344) % 5 == 0) & unseen
    )
    rest = np.setdiff1d(np.arange(344), test)
    table = table.with_columns(male=pl.col("body_mass_g").fill_null(0) > 3800).drop("body_mass_g")
    found = hb.evaluate(table, "male", folds=[(rest, test)], **options)
    alone = hb.train(table[rest], "male", **options)
    assert found.answers.probabilities == pytest.approx(alone.predict_proba(table[test]), abs=1e-12)


@pytest.mark.parametrize("model", ["auto", "forest", "tree"])
def test_random_labels_score_as_guessing(model):
    found = hb.train_and_score(noise(600), "y", model=model).evaluation
    assert found.test.accuracy == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("model", ["auto", "forest"])
def test_groups_keep_copies_of_a_row_from_scoring_each_other(model):
    table = pl.concat([noise(150).with_row_index("person")] * 3)
    leaky = hb.train_and_score(table, "y", model=model, drop="person", group_by="none").evaluation
    grouped = hb.train_and_score(table, "y", model=model, group_by="person").evaluation
    assert grouped.test.accuracy < 0.62 < 0.9 < leaky.test.accuracy
    assert "grouped 5-fold" in grouped.method


def test_time_order_hides_the_future():
    days = np.random.default_rng(0).permutation(600)
    table = {"day": np.datetime64("2020-01-01") + days, "y": days // 50 % 2}
    shuffled = hb.evaluate(table, "y", model="tree")
    ordered = hb.evaluate(table, "y", model="tree", order_by="day")
    assert ordered.test.accuracy < 0.7 < 0.9 < shuffled.test.accuracy
    assert ordered.test.rows == 500


@pytest.mark.parametrize(
    "options",
    [
        {"model": "forest"},
        {"model": "auto", "max_depth": 9, "metric": "f1"},
        {
            "model": "tree",
            "class_weight": {1: 2},
            "steps": [hb.Standardizer()],
            "weights": "column_0",
        },
    ],
    ids=str,
)
def test_a_saved_model_is_not_flattered_by_its_own_rows_in_any_order(options, tmp_path):
    table = noise(300)
    run = hb.train_and_score(table, "y", **options)
    run.model.save(tmp_path / "model.hb")
    model = hb.load(tmp_path / "model.hb")
    with pytest.warns(hb.HornbeamWarning, match="own training rows"):
        assert hb.assess(model, table).evaluation == run.evaluation
        assert hb.evaluate(table.reverse(), model=model).test.accuracy < 0.62
        assert hb.permutation_importance(model, table, repeats=2).columns[0].mean < 0.08


def test_a_saved_model_is_scored_as_it_is_on_other_rows():
    model, other = hb.train(noise(300), "y", model="tree"), noise(300, seed=1)
    found = hb.evaluate(other, model=model)
    assert found.test.accuracy == np.mean(model.predict(other) == other["y"].to_numpy())
    assert found.train_accuracy is None
