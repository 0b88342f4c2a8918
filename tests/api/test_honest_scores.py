"""What is printed is what new rows will get."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.cli.app import run


def coin_flips(rows, seed=0, levels=None):
    random = np.random.default_rng(seed)
    values = random.random((rows, 6)) if levels is None else random.integers(0, levels, (rows, 6))
    return pl.DataFrame(values).with_columns(y=random.integers(0, 2, rows))


def noisy(rows, seed):
    table = coin_flips(rows, seed)
    return table.with_columns(y=(pl.col("column_0") + pl.col("y") * 0.5 > 0.75).cast(int))


def customers(count=300, seed=0):
    """Six monthly rows each, with one label that nothing predicts."""
    random = np.random.default_rng(seed)
    each = {
        "customer_id": 1000 * seed + np.arange(count),
        "income": random.normal(size=count),
        "y": random.random(count) < 0.3,
    }
    table = pl.DataFrame({name: values.repeat(6) for name, values in each.items()})
    return table.with_columns(balance=random.normal(size=6 * count))


@pytest.mark.parametrize("model", ["auto", "forest", "tree"])
@pytest.mark.parametrize(
    "table",
    [
        pl.concat([coin_flips(150)] * 3),
        pl.concat([coin_flips(150, levels=3)] * 3),
        pl.concat([coin_flips(300), coin_flips(300)[:200]]).with_row_index("id"),
        coin_flips(300).sample(700, with_replacement=True, seed=0),
    ],
    ids=["three times", "few values", "some, with ids", "oversampled"],
)
def test_copies_do_not_score_each_other(table, model):
    found = hb.train_and_score(table, "y", model=model).evaluation
    assert found.test.accuracy < 0.62
    assert "Copies of a row were held out together" in found.basis


def test_a_few_copies_stay_out_of_each_others_bag():
    table = pl.concat([coin_flips(2000), coin_flips(2000)[:100]])
    found = hb.train_and_score(table, "y", model="forest", n_estimators=200).evaluation
    copies = found.held_out.filter(pl.col("row") > 2000)
    assert found.method == "out-of-bag predictions"
    assert (copies["actual"] == copies["prediction"]).mean() < 0.65


@pytest.mark.parametrize("rows", [400, 5000])
def test_chance_repeats_are_not_copies(rows):
    def drawn(seed):
        cells = np.random.default_rng(seed).integers(0, 7, (rows, 3))
        return pl.DataFrame(cells).with_columns(y=answers[tuple(cells.T)])

    answers = np.random.default_rng(9).integers(0, 2, (7, 7, 7))
    found = hb.train_and_score(drawn(0), "y", model="forest")
    fresh = hb.evaluate(drawn(1), model=found.model).test
    assert fresh.rows == rows
    assert found.evaluation.test.accuracy == pytest.approx(fresh.accuracy, abs=0.07)
    assert fresh.accuracy > 0.75


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.with_columns(name=pl.format("n{}", "customer_id")).drop("customer_id"),
        lambda table: table.gather_every(3),
    ],
    ids=["number", "name", "two rows each"],
)
def test_a_key_is_no_feature_and_its_groups_are_held_out_whole(change):
    with pytest.warns(hb.HornbeamWarning, match=r"same label.*undo this with `group_by='none'`"):
        found = hb.train_and_score(change(customers()), "y", model="forest")
    assert found.model.schema.names == ("income", "balance")
    assert found.evaluation.test.roc_auc < 0.6


@pytest.mark.parametrize("options", [{"drop": "customer_id"}, {"features": ["income", "balance"]}])
def test_leaving_the_key_out_does_not_hide_its_groups(options):
    with pytest.warns(hb.HornbeamWarning, match="held out together"):
        found = hb.train_and_score(customers(), "y", model="forest", **options)
    assert found.model.schema.names == ("income", "balance")
    assert found.evaluation.test.roc_auc < 0.6


def test_the_search_for_keys_can_be_undone():
    found = hb.train_and_score(customers(), "y", model="forest", group_by="none")
    assert "customer_id" in found.model.schema.names
    assert found.evaluation.test.roc_auc > 0.95


@pytest.mark.filterwarnings("error")
def test_stores_with_mixed_labels_and_numbers_that_predict_stay_features():
    random = np.random.default_rng(0)
    store, age = random.integers(0, 50, 1500), random.integers(0, 200, 1500)
    table = {"store_id": store, "age": age, "y": random.random(1500) < store / 50}
    for labels in (table["y"], age > 100):
        found = hb.train_and_score(table | {"y": labels}, "y", model="tree", max_depth=3)
        assert found.model.schema.names == ("store_id", "age")
        assert found.data.splitter.groups is None


def test_a_stored_index_does_not_give_the_class_away(tmp_path):
    pd.DataFrame(coin_flips(600).sort("y").to_dict(as_series=False)).sample(
        400, random_state=0
    ).to_parquet(tmp_path / "t.parquet")
    assert (
        hb.train_and_score(tmp_path / "t.parquet", "y", model="tree").evaluation.test.accuracy < 0.6
    )


def test_a_rising_base_rate_does_not_pass_for_skill():
    random, day = np.random.default_rng(0), np.arange(3000)
    table = {"day": day, "noise": random.random(3000), "y": random.random(3000) < day / 3000}
    options = {"order_by": "day", "features": ["noise"]}
    found = hb.evaluate(table, "y", model="logistic", **options)
    compared = hb.compare(table, "y", ["logistic"], metric="roc_auc", **options)
    assert found.test.roc_auc == pytest.approx(compared.best.mean)
    assert abs(found.test.roc_auc - 0.5) < 0.04
    assert [period.rows for period in found.periods] == [500] * 5
    assert "Each period" in str(found)
    assert not found.beats_guessing


@pytest.mark.parametrize("known", [30, 600])
def test_training_rows_among_new_ones_are_not_scored(known, tmp_path):
    old, new = noisy(600, 0), noisy(600, 1)
    hb.train(old, "y", model="forest").save(tmp_path / "m.hb")
    model = hb.load(tmp_path / "m.hb")
    with pytest.warns(hb.HornbeamWarning, match="only the other"):
        found = hb.evaluate(pl.concat([old[:known], new]), model=model)
    assert known < found.held_out["row"].min()
    assert found.test.rows > 590
    assert found.test.accuracy == pytest.approx(
        hb.evaluate(new, model=model).test.accuracy, abs=0.01
    )
    with pytest.raises(hb.InputError, match="none is left to score"):
        hb.evaluate(old[:100], model=model)


@pytest.mark.filterwarnings("ignore:Rows with the same")
def test_other_rows_of_a_training_group_are_not_scored():
    old, new = customers(), customers(seed=1)
    model = hb.train(old.gather_every(2), "y", model="forest")
    with pytest.warns(hb.HornbeamWarning, match="others with their 'customer_id'"):
        found = hb.evaluate(pl.concat([old.gather_every(2, 1), new]), model=model)
    assert found.held_out["row"].min() > 900
    assert found.test.roc_auc < 0.6


def test_a_row_of_a_new_class_is_a_mistake(penguins_csv, tmp_path):
    table = hb.read_table(penguins_csv)
    model, test = hb.train(table[::2], "species", model="forest"), table[1::2]
    before = hb.evaluate(test, model=model).test
    found = hb.assess(model, pl.concat([test, test[:1].with_columns(species=pl.lit("Emperor"))]))
    assert found.evaluation.test.accuracy == pytest.approx(before.accuracy * 172 / 173)
    assert found.evaluation.test.per_class[-1].label == "Emperor"
    hb.write_report(found, tmp_path / "page.html")


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_held_out_answers_carry_the_tables_row_numbers(command, penguins_csv, tmp_path):
    flags = ["-t", "sex", "-m", "logistic", "--held-out", str(tmp_path / "answers.csv")]
    assert run([command, str(penguins_csv), *flags]) == 0
    answers, sexes = pl.read_csv(tmp_path / "answers.csv"), hb.read_table(penguins_csv)["sex"]
    assert answers.columns == [
        "row",
        "actual",
        "prediction",
        "probability_female",
        "probability_male",
    ]
    assert answers["row"].to_list() == (sexes.is_not_null().arg_true() + 1).to_list()
    assert answers["actual"].to_list() == sexes.drop_nulls().to_list()


def test_the_choice_among_many_does_not_flatter_noise():
    tables = [coin_flips(100, seed).with_columns(y=np.arange(100) % 2) for seed in range(8)]
    scores = [hb.train_and_score(table, "y").evaluation.test for table in tables]
    assert np.mean([each.accuracy for each in scores]) < 0.53
