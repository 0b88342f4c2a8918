from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb


def expected_failures(estimator):
    reason = "folds and the fewest rows in a leaf count rows, whatever their weights"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [hb.GradientBoostingClassifier(), hb.GradientBoostingRegressor()],
    expected_failed_checks=expected_failures,
)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def plain(**settings):
    usual = {"n_estimators": 30, "learning_rate": 0.5, "min_samples_leaf": 1}
    return hb.GradientBoostingClassifier(**usual | settings)


def column(values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    "values",
    [
        [0, 1e-7],
        [1700000000, 1700000030],
        [-np.inf, -1.7e308, 1e308, 1.7e308, np.inf],
        [1.0, np.nextafter(1.0, 2), np.nextafter(np.nextafter(1.0, 2), 2)],
        [5, np.nan],
    ],
)
@pytest.mark.parametrize("others", [0, 3000])
def test_any_two_values_are_separated(values, others):
    """Among many other values, they share a bin."""
    crowd = np.random.default_rng(0).normal(size=others) * 1e10
    matrix, labels = column([*values, *crowd]), np.r_[np.arange(len(values)) % 2, np.zeros(others)]
    assert np.array_equal(plain().fit(matrix, labels).predict(matrix), labels)


@pytest.mark.parametrize("n_rows", [1008, 1100])
def test_alternating_labels_are_learned(n_rows):
    matrix, labels = column(range(n_rows)), np.arange(n_rows) % 2
    model = plain(n_estimators=12, max_leaf_nodes=None).fit(matrix, labels)
    assert np.array_equal(model.predict(matrix), labels)


def test_a_step_within_a_bin_is_found_exactly():
    matrix = column(np.random.default_rng(0).permutation(20_000))
    model = plain(n_estimators=1, max_leaf_nodes=3).fit(matrix, matrix[:, 0] > 12_345)
    assert 12_345.5 in model.model_.predictor.nodes.threshold


def test_ties_missing_values_and_rows_without_weight():
    model = plain().fit(column([1, 2, 3, 9]), [0, 0, 0, 1])
    assert model.predict(column([6, 6.001, np.nan])).tolist() == [0, 1, 0]
    weighted = plain().fit(column([0, 1, 10]), [0, 1, 1], sample_weight=[1, 0, 1])
    assert weighted.predict(column([3])) == 0
    twins = np.repeat(column(range(40)), 2, axis=1)
    assert 1 not in plain().fit(twins, np.arange(40) // 7 % 2).model_.predictor.nodes.column


def test_whole_weights_are_as_repeated_rows():
    random = np.random.default_rng(0)
    matrix, weights = random.integers(20, size=(200, 2)), random.integers(0, 4, 200)
    labels = matrix.sum(axis=1) + random.normal(0, 4, 200) > 20
    model = plain(n_estimators=4, max_leaf_nodes=4, l2_regularization=2.0)
    expected = model.fit(matrix.repeat(weights, 0), labels.repeat(weights)).predict_proba(matrix)
    assert model.fit(matrix, labels, weights).predict_proba(matrix) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("settings", [{}, {"n_estimators": 200, "learning_rate": 0.3}])
def test_very_rare_classes_leave_the_rest_alone(settings):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(3000, 3))
    truth = (matrix[:, 0] > 0).astype(int)
    labels = np.r_[2, 3, 3, truth[3:2000]]
    model = hb.GradientBoostingClassifier(**settings).fit(matrix[:2000], labels)
    assert -model.predict_log_proba(matrix[2000:])[np.arange(1000), truth[2000:]].mean() < 0.06
    assert model.train_losses_.max() < 0.7


def test_the_loss_history_has_an_entry_for_each_round():
    matrix, labels = column(range(100)), np.arange(100) // 10 % 2
    one, several = plain().fit(matrix, labels), hb.GradientBoostingClassifier().fit(matrix, labels)
    assert (one.n_estimators_, len(one.validation_losses_)) == (30, 0)
    assert len(several.validation_losses_) == several.n_estimators_ > 1


@pytest.mark.parametrize(
    ("target", "monotonic", "message"),
    [
        ("sex", {"body_mass": 1}, "Did you mean 'body_mass_g'"),
        ("sex", {"island": 1}, "'island' holds categories"),
        ("sex", {"body_mass_g": 2}, "1, -1 or 0"),
        ("sex", [1, 0], "list 2, for 7 columns"),
        ("species", {"body_mass_g": 1}, "not 3 classes"),
    ],
)
@pytest.mark.filterwarnings("ignore:Left out")
def test_bad_constraints_are_refused(penguins_csv, target, monotonic, message):
    with pytest.raises(hb.InputError, match=message):
        hb.train(penguins_csv, target, model="boosting", monotonic=monotonic)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(("model", "positive"), [("boosting", "male"), ("auto", "female")])
def test_a_constraint_holds_for_the_positive_class(penguins_csv, model, positive):
    table = hb.read_table(penguins_csv).drop_nulls()
    options = {"model": model, "positive": positive, "monotonic": {"body_mass_g": -1}}
    run = hb.train_and_score(table, "sex", **options)
    heavier = table.with_columns(table["body_mass_g"] + 100)
    rises = run.model.predict_proba(heavier) - run.model.predict_proba(table)
    assert rises[:, run.model.classes.index(positive)].max() <= 1e-12
    assert f"The probability of {positive} never rises as body_mass_g rises." in str(run)


def test_auto_keeps_to_a_loss_that_is_asked_for():
    matrix, numbers = noisy_line(300)
    model = hb.train({"x": matrix[:, 0], "y": numbers}, "y", loss="quantile", quantile=0.9)
    assert np.mean(numbers <= model.predict({"x": matrix[:, 0]})) > 0.8


def noisy_line(n_rows):
    random = np.random.default_rng(0)
    matrix = random.random((n_rows, 2))
    return matrix, 1 + 4 * matrix[:, 0] + matrix[:, 1] * random.exponential(size=n_rows)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-3), (0, 1e-12), (0, 1e90)])
def test_the_targets_units_do_not_matter(loss, offset, scale):
    matrix, values = noisy_line(400)
    model = hb.GradientBoostingRegressor(n_estimators=60, max_leaf_nodes=4, loss=loss)
    expected = model.fit(matrix, values).predict(matrix)
    found = (model.fit(matrix, offset + scale * values).predict(matrix) - offset) / scale
    assert np.abs(found - expected).mean() < 0.02
    assert metrics.r2_score(values, found) > 0.7


@pytest.mark.parametrize(
    ("settings", "metric"),
    [
        ({}, metrics.mean_squared_error),
        ({"loss": "absolute_error"}, metrics.mean_absolute_error),
        ({"loss": "quantile", "quantile": 0.9}, partial(metrics.mean_pinball_loss, alpha=0.9)),
        ({"loss": "poisson"}, metrics.mean_poisson_deviance),
    ],
)
def test_the_loss_history_is_in_the_targets_units(settings, metric):
    matrix, values = noisy_line(400)
    model = hb.GradientBoostingRegressor(n_estimators=20, **settings).fit(matrix, 50 * values)
    assert model.train_losses_[-1] == pytest.approx(
        metric(50 * values, model.predict(matrix)), 1e-3
    )


def test_a_quantile_has_its_share_of_new_rows_below_it():
    matrix, values = noisy_line(4000)
    model = hb.GradientBoostingRegressor(loss="quantile", quantile=0.9, learning_rate=0.2)
    answers = model.fit(matrix[:2000], values[:2000]).predict(matrix[2000:])
    assert np.mean(values[2000:] <= answers) == pytest.approx(0.9, abs=0.025)


def test_a_loss_that_does_not_suit_is_refused():
    with pytest.raises(hb.InputError, match="never negative"):
        hb.GradientBoostingRegressor(loss="poisson").fit(column([1, 2]), [-1, 1])
    with pytest.raises(hb.InputError, match="loss='quantile'"):
        hb.GradientBoostingRegressor(quantile=0.9).fit(column([1, 2]), [-1, 1])
