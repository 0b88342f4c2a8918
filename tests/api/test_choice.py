"""What the default settings choose, on ordinary business tables."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

import hornbeam as hb
from hornbeam.cli.app import run
from hornbeam.evaluation.calibration import fit_calibration
from hornbeam.selection import auto
from hornbeam.selection.judge import Card, Judge

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen in training")


@pytest.mark.parametrize("metric", [None, "accuracy"])
def test_a_rare_purchase_is_ranked_though_accuracy_cannot_tell(data_dir, metric):
    found = hb.train_and_score(data_dir / "business/caravan.parquet", "Purchase", metric=metric)
    assert found.evaluation.test.roc_auc >= 0.74
    assert found.evaluation.beats_guessing
    assert "PPERSAUT" in [one.column for one in found.evaluation.importances.columns[:3]]


def test_the_comparison_honours_class_weights(data_dir):
    table = data_dir / "business/telco_churn.parquet"
    found = hb.train_and_score(table, "churn", class_weight={"Yes": 5, "No": 1})
    assert found.evaluation.test.roc_auc > 0.835
    assert found.evaluation.test.per_class[1].recall > 0.8
    assert "class weights" in found.comparison.method


def test_screening_sees_a_signal_that_many_categories_carry(monkeypatch):
    monkeypatch.setattr(auto, "_SAMPLE_ROWS", 1000)
    random = np.random.default_rng(0)
    shop, x = random.integers(0, 5000, 30_000), random.normal(size=30_000)
    y = random.normal(size=5000)[shop] * 2 + x + random.logistic(size=30_000) / 2 > 0
    table = pl.DataFrame({"shop": [f"s{code}" for code in shop], "x": x, "y": y})
    sizes, screened = [], auto._screening_sample
    monkeypatch.setattr(auto, "_screening_sample", lambda *a: sizes.append(a[1]) or screened(*a))
    chosen, forest = (
        np.mean(hb.train(table[:20_000], "y", model=name).predict(table[20_000:]) == y[20_000:])
        for name in ("auto", "forest")
    )
    assert sizes == [1000]
    assert chosen > forest - 0.01 > 0.7


@pytest.mark.parametrize("values", [(0.3, 0.1 + 0.2), (0, 0.1 + 0.2 - 0.3), (1e9, 1e9 + 2e-7)])
def test_a_difference_that_only_rounding_made_has_no_effect(values):
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    table = {"x": x, "rate": random.choice(values, 300), "y": x + random.normal(size=300) > 0}
    model = hb.train(table, "y", model="logistic")
    moved = model.predict_proba(table | {"rate": np.full(300, values[0] + 0.01)})
    np.testing.assert_allclose(moved, model.predict_proba(table), atol=1e-6)


def test_tiny_real_numbers_are_not_taken_for_rounding():
    x = np.random.default_rng(0).normal(size=300)
    table = {"charge": x * 1.6e-19, "y": x > 0}
    assert np.mean(hb.train(table, "y", model="logistic").predict(table) == (x > 0)) > 0.95


def test_weights_that_add_up_to_one_give_the_model_of_equal_weights(penguins_csv):
    plain, shares = (
        hb.train(penguins_csv, "species", model="logistic", weights=weights)
        for weights in (None, np.full(344, 1 / 344))
    )
    np.testing.assert_allclose(
        shares.predict_proba(penguins_csv), plain.predict_proba(penguins_csv)
    )


def test_a_tie_within_noise_is_settled_by_the_loss_and_a_clear_lead_is_not():
    judge = Judge("accuracy", "log_loss", 0.25, None, 0.7)
    merits, low = np.array([0.90, 0.92, 0.91, 0.93, 0.90]), np.full(5, 0.2)
    leader = Card(merits + np.array([0.02, -0.01, 0.01, -0.01, 0]), 2 * low)
    assert judge.pick([leader, Card(merits, low)]) == 1
    assert judge.pick([leader, Card(merits - 0.1, low)]) == 0
    readable = Card(merits, 1.005 * low, is_readable=True)
    assert judge.pick([Card(merits, low), readable]) == 1
    assert judge.pick([Card(merits, low), readable._replace(losses=1.05 * low)]) == 0
    boosting = Card(merits, 1.04 * low, is_understated=True)
    assert judge.pick([Card(merits, low), boosting]) == 1
    assert judge.pick([Card(merits, low), boosting, readable]) == 2
    assert judge.pick([Card(merits, low), boosting._replace(losses=1.06 * low)]) == 0


def test_calibration_lowers_a_forests_loss_on_new_rows_and_changes_no_label(data_dir):
    table = pl.read_parquet(data_dir / "suite/letter.parquet")
    train, test = table[:3000], table[-3000:]
    plain = hb.train(train, "lettr", model="forest")
    answers = hb.train_and_score(train, "lettr", model="forest").evaluation.answers
    better = hb.train(train, "lettr", model="forest", calibration=vars(fit_calibration(answers)))
    before, after = (
        log_loss(test["lettr"], model.predict_proba(test)) for model in (plain, better)
    )
    assert after < 0.7 * before
    assert (better.predict(test) == plain.predict(test)).all()


def test_it_says_first_when_nothing_beats_guessing(tmp_path):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.random((400, 4))).with_columns(y=random.integers(0, 2, 400))
    found = hb.train_and_score(table, "y")
    assert "not clearly better than guessing" in str(found).splitlines()[0]
    hb.write_report(found, tmp_path / "page.html")
    assert "<h2>On held-out rows, this model is not clearly" in (tmp_path / "page.html").read_text()
    with pytest.warns(hb.HornbeamWarning, match="not clearly better than guessing"):
        hb.train(table, "y")


def test_train_tells_what_it_left_out(penguins_csv):
    table = hb.read_table(penguins_csv).with_row_index("id").with_columns(same=1)
    with pytest.warns(hb.HornbeamWarning, match=r"Left out 'id' \(identifier\) and 'same' \(const"):
        hb.train(table, "species", model="tree")


def test_a_tree_is_described_by_its_leaves_and_depth(penguins_csv):
    found = hb.train_and_score(penguins_csv, "species", model="tree", max_depth=2)
    assert "a decision tree of 4 leaves and depth 2" in str(found)


@pytest.mark.parametrize("flags", ["-t species", "-t island", "-t sex --impute-mean"])
def test_a_pinned_recipe_gives_the_chosen_model_with_no_choice(flags, penguins_csv, tmp_path):
    recipe, first, second = (str(tmp_path / name) for name in ("run.toml", "1.hb", "2.hb"))
    train = ["train", str(penguins_csv)]
    assert run([*train, *flags.split(), "--save-recipe", recipe, "--pin", "-o", first]) == 0
    assert "auto" not in (tmp_path / "run.toml").read_text()
    assert run([*train, "--recipe", recipe, "-o", second]) == 0
    one, other = (hb.load(path).predict_proba(penguins_csv) for path in (first, second))
    assert np.array_equal(one, other)
