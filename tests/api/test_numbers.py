import numpy as np
import polars as pl
import pytest
from sklearn import linear_model, metrics
from sklearn.utils.estimator_checks import check_estimator

import hornbeam as hb
from hornbeam.cli.app import run


def houses(rows, seed=0):
    """Dear houses vary more than cheap ones."""
    random = np.random.default_rng(seed)
    size, area = random.uniform(40, 300, rows), random.choice(list("abc"), rows)
    price = (1000 * size + 30_000 * (area == "b")) * random.lognormal(0, 0.1, rows)
    return pl.DataFrame({"size": size, "area": area, "noise": random.random(rows), "price": price})


@pytest.mark.parametrize("name", ["auto", "tree", "pruned_tree", "forest", "boosting", "linear"])
def test_every_kind_learns_a_number_with_true_scores_and_intervals(name, tmp_path):
    found, new = hb.train_and_score(houses(3000), "price", model=name, sweep=True), houses(5000, 1)
    found.model.save(tmp_path / "m.hb")
    model, truth = hb.load(tmp_path / "m.hb"), new["price"].to_numpy()
    predicted, (low, high) = model.predict(new), model.predict_interval(new, 0.9).T
    assert (predicted == found.model.predict(new)).all()
    assert model.predict_one(new.row(0, named=True)).value == pytest.approx(predicted[0])
    assert metrics.r2_score(truth, predicted) > 0.8
    error = metrics.root_mean_squared_error(truth, predicted)
    assert found.evaluation.test.rmse == pytest.approx(error, rel=0.1)
    assert 0.87 < ((low <= truth) & (truth <= high)).mean() < 0.93
    widths = (high - low)[np.argsort(predicted)]
    assert widths[-500:].mean() > 2 * widths[:500].mean()
    assert found.evaluation.importances.columns[0].column == "size"
    assert "always guessing the mean" in str(found)
    assert "Predicted against actual" in found._repr_html_()


def test_scores_are_scikit_learns_with_weights():
    table = houses(300).with_columns(w=pl.int_range(300) % 3 + 1)
    found = hb.evaluate(table, "price", model="linear", weights="w")
    held_out = found.held_out
    given = {"y_true": held_out["actual"], "y_pred": held_out["prediction"]}
    given["sample_weight"] = table["w"]
    assert found.test.rmse == pytest.approx(metrics.root_mean_squared_error(**given))
    assert found.test.mae == pytest.approx(metrics.mean_absolute_error(**given))
    assert found.test.r2 == pytest.approx(metrics.r2_score(**given))


@pytest.mark.parametrize(
    ("values", "options", "is_number"),
    [
        (lambda k: k % 377 + 50, {}, True),
        (lambda k: k % 377 + 50, {"task": "classification"}, False),
        (lambda k: k % 30 * 7, {"categorical": ["y"]}, False),
        (lambda k: f"${1000 + k:,}", {}, True),
        (lambda k: f"1.{k % 900 + 100},5", {}, True),
        (lambda k: k % 26, {}, False),
        (lambda k: k % 26 if k < 200 else k % 13 * 2, {}, False),
        (lambda k: int(k**0.5), {}, True),
        (lambda k: k % 5 + 1, {}, False),
        (lambda k: k % 5 + 1, {"task": "regression"}, True),
        (lambda k: k % 5 + 1, {"metric": "mae"}, True),
    ],
)
@pytest.mark.filterwarnings("ignore:The .* are taken as classes")
def test_the_task_is_told_from_the_target(values, options, is_number, tmp_path):
    random = np.random.default_rng(0)
    table = pl.DataFrame({"x": random.random(2000), "y": [values(k) for k in range(2000)]})
    table.write_csv(tmp_path / "t.csv")
    for source in (table, tmp_path / "t.csv"):
        model = hb.train(source, "y", model="tree", max_depth=1, **options)
        assert (model.classes == ()) == is_number


def test_a_few_levels_get_a_hint():
    table = {"x": np.linspace(0, 1, 100), "y": np.arange(100) % 5 + 1}
    with pytest.warns(hb.HornbeamWarning, match="5 values of 'y' are taken as classes.*regression"):
        hb.train(table, "y", model="tree")


def test_a_bad_target_cell_is_named_and_a_missing_one_counted(tmp_path):
    lines, path = houses(300).write_csv().splitlines(), tmp_path / "t.csv"

    def train(cell):
        above = [*lines[:5], '60,"two\nlines",0.5,1000', *[""] * 12]
        path.write_text("\n".join([*above, f"50,a,0.5,{cell}", *lines[6:]]))
        return hb.train(path, "price", model="linear")

    with pytest.raises(hb.InputError, match="inf in line 20"):
        train("inf")
    with pytest.raises(hb.InputError, match="inf in line 20"):
        hb.evaluate(path, model=hb.train(houses(300), "price", model="linear"))
    with pytest.raises(hb.InputError, match="on request"):
        train("on request")
    with pytest.warns(hb.HornbeamWarning, match="Left out 1 of 301 rows"):
        train("")


def test_a_copy_of_the_target_is_named_and_noise_is_not_praised():
    table = houses(500).with_columns(tax=pl.col("price").log()).sort("price")
    assert [leak.column for leak in hb.train_and_score(table, "price", model="linear").leaks] == [
        "tax"
    ]
    assert not hb.evaluate(table, "price", features=["noise"], model="forest").beats_guessing


def test_other_regressors_are_compared_on_the_same_folds():
    models = {"ours": hb.Ridge(alpha=0), "theirs": linear_model.LinearRegression()}
    ours, theirs = hb.compare(houses(300), "price", models, features=["size", "noise"]).standings
    assert ours.scores == pytest.approx(theirs.scores)
    assert len(hb.compare(houses(300), "price").standings) == 4


@pytest.mark.parametrize("seed", range(8))
def test_ridge_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows, columns = (30, 50) if seed % 4 == 0 else (200, 6)
    matrix = random.normal(size=(rows, columns)) * 10.0 ** random.integers(-1, 2, columns) + 5
    values, weights = matrix[:, 0] + random.normal(size=rows), random.random(rows)
    settings = {"alpha": 10.0 ** (seed - 3), "fit_intercept": seed % 3 > 0}
    ours = hb.Ridge(**settings).fit(matrix, values, weights)
    theirs = linear_model.Ridge(**settings, solver="svd").fit(matrix, values, weights)
    assert ours.coef_ == pytest.approx(theirs.coef_, rel=1e-5, abs=1e-8)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, rel=1e-5, abs=1e-7)


def test_ridge_penalises_noise_more_than_signal():
    random = np.random.default_rng(0)
    matrix, noise = random.normal(size=(200, 20)), random.normal(size=200)
    clean = hb.Ridge().fit(matrix, matrix.sum(axis=1) + noise / 100)
    assert clean.alpha_ < 1 < 100 < hb.Ridge().fit(matrix, noise).alpha_


def test_ridge_is_a_scikit_learn_estimator():
    check_estimator(hb.Ridge(alpha=1.0), on_skip=None)
    # Repeating a row moves it into several folds, which a weight does not.
    differs = {"check_sample_weight_equivalence_on_dense_data": "the folds differ"}
    check_estimator(hb.Ridge(), on_skip=None, expected_failed_checks=differs)


def test_the_command_line_predicts_with_intervals(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    houses(200).write_csv("t.csv")
    assert run(["train", "t.csv", "-tprice", "-mlinear", "-om.hb", "--report", "r.html"]) == 0
    assert "(a number)" in capsys.readouterr().out
    assert run(["predict", "m.hb", "t.csv", "--interval", "0.9", "-o", "p.csv"]) == 0
    written = pl.read_csv("p.csv")
    assert written.columns == ["prediction", "lower", "upper"]
    assert written.to_numpy()[:, 1:] == pytest.approx(hb.load("m.hb").predict_interval("t.csv"))
    assert run(["predict", "m.hb", "t.csv", "--interval", "0.999"]) == 1
    assert "too few" in capsys.readouterr().err


def test_scoring_reads_the_target_as_training_did(tmp_path):
    lines = [f"{k};{str(2000 + 10.5 * k).replace('.', ',')}" for k in range(3, 300, 2)]
    (tmp_path / "old.csv").write_text("\n".join(["x;y", *lines]))
    hb.train(tmp_path / "old.csv", "y", model="linear").save(tmp_path / "m.hb")
    (tmp_path / "new.csv").write_text("x;y\n40;2.420\n100;3.050\n")
    assert hb.evaluate(tmp_path / "new.csv", model=hb.load(tmp_path / "m.hb")).test.mae < 1
