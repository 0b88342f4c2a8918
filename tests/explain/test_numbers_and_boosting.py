"""Reading models of numbers, boosted trees, and calibrated or weighted forests."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.cli.app import run
from hornbeam.core.schema import Column
from hornbeam.predictors.output import Calibration
from tests.explain.handmade import Split, tree_model

RANDOM = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {"area": RANDOM.integers(1, 9, 300) * 10.0, "town": RANDOM.choice(["a", "b", "c"], 300)}
)
PRICE = (
    1000 * TABLE["area"] + 5000 * (TABLE["town"] == "b").cast(int) + RANDOM.normal(0, 50, 300)
).alias("price")
DEAR = pl.Series("dear", np.where(PRICE > 60_000, "yes", "no"))
SMALL = {"n_estimators": 8, "max_leaf_nodes": 4, "early_stopping": False}
REGRESSORS = {
    "tree": lambda: hb.DecisionTreeRegressor(max_depth=3),
    "forest": lambda: hb.RandomForestRegressor(5, max_depth=3),
    "boosting": lambda: hb.GradientBoostingRegressor(**SMALL),
    "linear": lambda: hb.Ridge(alpha=1e-6),
}


def fitted(kind, target=PRICE):
    return REGRESSORS[kind]().fit(TABLE, target).model_


@pytest.mark.parametrize("kind", REGRESSORS)
def test_contributions_add_up_to_the_predicted_number(kind):
    model = fitted(kind)
    explained, predicted = model.explain(TABLE), model.predict(TABLE)
    assert explained.baseline + explained.contributions.sum(axis=1) == pytest.approx(predicted)
    assert list(explained.summary()) == ["area", "town"]
    assert explained.summary()["town"] == pytest.approx(abs(explained.contributions[:, 1]).mean())
    row = explained[0]
    assert (row.label, row.output, row.toward, row.measure) == (
        predicted[0],
        predicted[0],
        None,
        "price",
    )
    assert (row.path is not None) == (kind == "tree")
    assert f"{predicted[0]:,.0f}" in str(row)
    assert "price" in explained._repr_html_()
    with pytest.raises(hb.InputError, match="predicts a number"):
        model.explain(TABLE, toward="yes")


def test_tiny_differences_between_large_numbers_are_explained_and_shown():
    model, plain = fitted("tree", 2**30 + PRICE.round() / 2**20), fitted("tree", PRICE.round())
    found = model.explain(TABLE).contributions * 2**20
    assert found == pytest.approx(plain.explain(TABLE).contributions, abs=0.5)
    assert len({str(rule).split(" then ")[1].split()[0] for rule in model.rules()}) == 8


def test_an_exp_link_is_explained_on_the_log_scale():
    model = hb.GradientBoostingRegressor(loss="poisson", **SMALL).fit(TABLE, PRICE).model_
    (row,) = model.explain(TABLE[:1])
    assert (row.scale, row.measure) == ("log", "log of price")
    assert row.output == pytest.approx(np.log(model.predict(TABLE[:1])[0]))
    assert "natural log" in str(row)
    assert "to the log of price" in model.to_text()


def test_a_calibrated_forest_is_explained_in_shares_of_the_votes():
    plain = hb.RandomForestClassifier(5, max_depth=1).fit(TABLE, DEAR).model_
    model = replace(plain, output=replace(plain.output, calibration=Calibration(0.3, 1.0)))
    rows, shares = list(model.explain(TABLE[:20])), plain.predict_proba(TABLE[:20])
    assert [row.output for row in rows] == pytest.approx(shares[:, model.output.positive])
    assert rows[0].output != pytest.approx(rows[0].probabilities["yes"])
    assert rows[0].measure == "vote share of yes"


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_two_classes_speak_of_the_positive_one(positive):
    model = hb.train(TABLE.with_columns(DEAR), "dear", model="logistic", positive=positive)
    assert set(model.explain(TABLE).toward) == {positive}
    (odds,) = model.coefficients()
    assert (odds.label, odds.terms[0].coefficient > 0) == (positive, positive == "yes")


def test_a_regression_rule_gives_the_mean_of_its_rows():
    left, _ = fitted("tree").rules(max_depth=1)
    own = PRICE.filter(TABLE["area"] <= float(left.conditions[0].split()[-1]))
    assert (left.label, left.rows, left.hidden_leaves) == (pytest.approx(own.mean()), len(own), 4)
    support = f"mean of {len(own)} rows, sd {own.std(ddof=0):,.0f}"
    assert str(left).endswith(f"then {own.mean():,.0f}  ({support})  ... 4 leaves below")


@pytest.mark.parametrize("target", [PRICE, DEAR, TABLE["town"]], ids=lambda target: target.name)
def test_a_boosted_trees_rules_give_what_it_adds_to_the_scores(target):
    kind = hb.GradientBoostingRegressor if target is PRICE else hb.GradientBoostingClassifier
    model = kind(**SMALL).fit(TABLE, target).model_
    boosted, encoded = model.predictor, model.encode(TABLE[:1])
    added = {}
    for tree, leaf in enumerate(boosted.leaves(encoded)[0]):
        place = np.count_nonzero(boosted.nodes_of(tree, tree + 1).column[:leaf] < 0)
        rule = model.rules(tree=tree)[place]
        assert rule.label is None
        assert re.search(r"(then|always) add [-+]", str(rule))
        for score, amount in rule.amounts.items():
            added[score] = added.get(score, 0) + amount
    expected = (model.scores(encoded)[0] - boosted.base)[-len(added) :]
    assert [added[score] for score in sorted(added)] == pytest.approx(expected)
    assert model.explain(TABLE[:1])[0].path is None
    assert model.explain(TABLE[:1], tree=0)[0].path
    assert "No one tree gives the answer" in model._repr_html_()


def test_a_boosted_models_page_shows_both_loss_curves():
    model = (
        hb.GradientBoostingRegressor(**SMALL | {"early_stopping": True}).fit(TABLE, PRICE).model_
    )
    assert all(label in model._repr_html_() for label in ("Training rows", "Held-out rows"))


def test_ridge_coefficients_are_in_the_tables_units():
    (equation,) = fitted("linear").coefficients()
    assert [term.coefficient for term in equation.terms] == pytest.approx([1000, 5000, 0], abs=25)
    assert equation.intercept == pytest.approx(0, abs=25)
    assert {term.odds_ratio for term in equation.terms} == {None}


@pytest.mark.parametrize(
    "weighting", [{"class_weight": "balanced"}, {"weights": TABLE["area"].to_numpy()}, {}]
)
def test_a_weighted_figure_says_so(weighting, tmp_path):
    model = hb.train(TABLE.with_columns(DEAR), "dear", model="tree", max_depth=1, **weighting)
    model.draw(tmp_path / "t.svg")
    for shown in (str(model.rules()[0]), (tmp_path / "t.svg").read_text(), model._repr_html_()):
        assert ("by weight" in shown) == bool(weighting)


def test_a_cut_branch_is_told_from_a_leaf_even_when_folded(tmp_path):
    deep = Split(0, 2, [5, 0], Split(0, 3, [4, 0], [0, 1]))
    model = tree_model([Column("x", "number")], Split(0, 9, deep, [0, 7]))
    assert [rule.hidden_leaves for rule in model.rules(max_depth=2, fold=True)] == [3, 0]
    for name in ("t.svg", "t.dot"):
        model.draw(tmp_path / name, max_depth=1)
        assert (tmp_path / name).read_text().count("3 leaves below") == 1


def test_the_pages_odds_leave_out_rare_categories():
    cabins = pl.Series(
        "cabin", [f"rare{at // 3}" if at < 90 else "AB"[at % 2] for at in range(300)]
    )
    model = hb.train(TABLE.with_columns(DEAR, cabins), "dear", model="logistic")
    assert any("rare" in (term.category or "") for term in model.coefficients()[0].terms)
    assert "B vs A" in (page := model._repr_html_())
    assert not re.search(r"rare\d+ vs", page)


@pytest.mark.parametrize("target", [PRICE, DEAR, TABLE["town"]], ids=lambda target: target.name)
def test_explanations_convert_to_shap(target):
    kind = hb.DecisionTreeRegressor if target is PRICE else hb.DecisionTreeClassifier
    tree = kind(max_depth=2).fit(TABLE, target)
    converted = tree.model_.explain(TABLE).to_shap()
    expected = tree.predict(TABLE) if target is PRICE else tree.predict_proba(TABLE)
    totals = converted.base_values + converted.values.sum(axis=1)
    assert totals == pytest.approx(expected[:, 1] if target is DEAR else expected)
    assert converted.feature_names == ["area", "town"]
    assert converted.display_data[0].tolist() == list(TABLE.row(0))


@pytest.mark.parametrize("kind", REGRESSORS)
def test_the_commands_read_a_model_of_numbers(kind, tmp_path, capsys):
    model, saved, table = fitted(kind), str(tmp_path / "m.hb"), str(tmp_path / "t.csv")
    model.save(saved)
    TABLE.write_csv(table)

    def printed(*arguments):
        assert run(list(arguments)) == 0
        return capsys.readouterr().out

    assert "(a number)" in (shown := printed("show", saved))
    assert ("adds to price" in shown) == (kind == "linear")
    assert json.loads(printed("show", saved, "--json"))["target"] == "price"
    assert f"Row 1: {model.predict(TABLE)[0]:,.0f}" in printed("explain", saved, table)
    summary = json.loads(printed("explain", saved, table, "--summary", "--json"))
    assert summary["columns"] == pytest.approx(model.explain(TABLE).summary())
    assert printed("explain", saved, table, "--effects") == f"{model.effects(TABLE)}\n"
    printed("explain", saved, table, "-o", str(tmp_path / "why.csv"))
    why = pl.read_csv(tmp_path / "why.csv")
    totals = why.select("baseline", "^contribution_.*$").sum_horizontal()
    assert totals.to_list() == pytest.approx(why["prediction"].to_list())
