import math

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from tests.explain.exact import shapley_values

pytestmark = pytest.mark.filterwarnings("ignore:Left out 11")
PENGUIN = {"island": "Biscoe", "bill_length_mm": 44.0, "body_mass_g": 4000.0}


@pytest.fixture(scope="module", params=["species", "sex"])
def model(request, penguins_csv):
    return hb.train(penguins_csv, target=request.param, features=list(PENGUIN), model="logistic")


def odds_of(model, odds, **changes):
    shares = model.predict_one(PENGUIN | changes).probabilities
    return shares[odds.label] / shares[odds.against]


def test_an_odds_ratio_is_what_one_original_unit_or_category_does_to_the_odds(model):
    assert len(model.coefficients()) == len(model.classes) - 1
    for odds in model.coefficients():
        assert [term.change for term in odds.terms] == [
            "Dream vs Biscoe",
            "Torgersen vs Biscoe",
            "+1",
            "+1",
        ]
        for term in odds.terms:
            changed = {term.column: term.category or PENGUIN[term.column] + 1}
            ratio = odds_of(model, odds, **changed) / odds_of(model, odds)
            assert term.odds_ratio == pytest.approx(ratio, rel=1e-9)


def test_the_intercept_and_coefficients_give_the_prediction_from_raw_values(model):
    for odds in model.coefficients():
        terms = [t.coefficient * PENGUIN[t.column] for t in odds.terms if t.category is None]
        assert odds.intercept + sum(terms) == pytest.approx(math.log(odds_of(model, odds)))


def test_contributions_are_shapley_values_against_the_mean_row(model):
    record = PENGUIN | {"island": "Dream"}
    explained, linear = model.explain(record), model.predictor
    row = model.prepare(model.records.encode([record]))
    players = [model.schema.names.index(feature.source) for feature in model.features]

    def worth(known):
        return linear.scores(np.where(np.isin(players, list(known)), row, linear.means))[0, 1]

    assert explained.by_class[0, :, 1] == pytest.approx(shapley_values(worth, 3))
    outputs = (explained.baselines + explained.by_class.sum(axis=1))[0]
    two = explained.scale == "log-odds"
    shares = np.exp(outputs) / (1 + np.exp(outputs) if two else np.exp(outputs).sum())
    assert shares == pytest.approx(explained.probabilities[0])
    assert explained[0].path is None


def test_a_date_counts_per_day():
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2020, 12, 31), eager=True)
    late = np.arange(366) + np.random.default_rng(0).normal(0, 60, 366) > 180
    table = pl.DataFrame({"day": days, "late": late})
    model = hb.train(table, target="late", features=["day"], model="logistic")
    (odds,) = model.coefficients()
    before, after = model.predict_proba([{"day": "2020-06-02"}, {"day": "2020-06-03"}])
    moved = [term.coefficient for term in odds.terms if term.column != "day (month)"]
    assert odds.terms[0].change == "+1 day"
    assert sum(moved) == pytest.approx(np.log(after[1] / after[0] * before[0] / before[1]))


def test_a_linear_model_has_no_tree(model):
    with pytest.raises(hb.InputError, match="coefficients, not a tree"):
        model.rules()
