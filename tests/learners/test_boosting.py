from dataclasses import fields, replace

import numpy as np
import pytest
from scipy.special import log_softmax

from hornbeam.core.folds import Splitter
from hornbeam.core.schema import Column, Feature, Schema
from hornbeam.core.target import ClassTarget, NumberTarget
from hornbeam.evaluation import importance
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.learners.boosting import binning, fitting
from hornbeam.learners.boosting.binning import bin_table
from hornbeam.learners.boosting.folds import stopping_folds
from hornbeam.learners.boosting.learner import BoostingLearner, BoostingRegressionLearner
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.base import Voters
from tests.learners.plain_booster import PlainBooster


def as_data(matrix, labels, categories=None, **more):
    features = tuple(
        Feature(f"x{at}", f"x{at}", tuple(map(str, range(count))) if count else None)
        for at, count in enumerate(categories or [0] * matrix.shape[1])
    )
    target = ClassTarget("y", tuple(range(labels.max() + 1)))
    return TrainingData(matrix, features, labels, target, **more)


def untidy(seed, n_rows, n_classes=2, n_sparse=0, levels=25):
    """Numbers and categories, some missing, and columns that are mostly zero."""
    random = np.random.default_rng(seed)
    numbers = random.integers(levels, size=(n_rows, 3)) / levels
    sparse = random.integers(1, 4, (n_rows, n_sparse)) * (random.random((n_rows, n_sparse)) < 0.15)
    matrix = np.c_[numbers, random.integers(9, size=n_rows), sparse]
    signal = (
        3 * np.sin(5 * matrix[:, 0]) - 2 * matrix[:, 1] + matrix[:, 3] % 3 + sparse.sum(axis=1) / 2
    )
    signal += random.normal(size=n_rows)
    matrix[:, [0, 3]] += np.where(random.random((n_rows, 2)) < 0.1, np.nan, 0)
    labels = signal.argsort().argsort() * n_classes // n_rows
    return as_data(matrix, labels, [0, 0, 0, 9] + [0] * n_sparse), signal


def fit(data, **settings):
    return BoostingLearner(**settings).fit(data)


def log_loss(scores, labels):
    return -log_softmax(scores, axis=1)[np.arange(len(labels)), labels].mean()


def as_bytes(boosted):
    values = [getattr(boosted, field.name) for field in fields(boosted)]
    arrays = [part for value in values for part in (value if isinstance(value, tuple) else [value])]
    return [np.asarray(array).tobytes() for array in arrays]


def drawn_settings(seed, n_columns, monotone):
    random = np.random.default_rng(seed)
    return {
        "n_estimators": 3,
        "learning_rate": random.uniform(0.1, 0.6),
        "max_leaf_nodes": int(random.integers(2, 9)),
        "max_depth": int(random.integers(2, 6)),
        "min_samples_leaf": int(random.integers(4, 15)),
        "l2_regularization": random.choice([0, 0.5, 3]),
        "monotonic_cst": [monotone, -monotone] + [0] * (n_columns - 2),
    }


@pytest.mark.parametrize("seed", range(12))
def test_matches_a_plain_python_booster(seed):
    n_classes, n_sparse = 2 + (seed % 3 == 2), 12 * (seed % 4 == 3)
    data, _ = untidy(seed, 150, n_classes, n_sparse)
    weights = np.random.default_rng(seed).uniform(0.5, 3, len(data))
    settings = drawn_settings(seed, 4 + n_sparse, monotone=int(seed % 3 == 1))
    boosted = fit(replace(data, weights=weights), **settings)
    plain = PlainBooster(**settings, categorical=boosted.categorical)
    expected = log_softmax(plain.scores(data.matrix, data.labels, weights), axis=1)
    assert log_softmax(boosted.scores(data.matrix), axis=1) == pytest.approx(expected, abs=1e-4)
    own = -expected[np.arange(len(data)), data.labels]
    assert boosted.losses[-1] == pytest.approx(np.average(own, weights=weights), rel=1e-4)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("loss", ["squared_error", "quantile", "poisson"])
def test_matches_a_plain_python_booster_on_numbers(loss, seed):
    data, signal = untidy(seed, 150)
    values = np.rint(np.exp(signal / 2)) if loss == "poisson" else 100 + 7 * signal
    weights = np.random.default_rng(seed).uniform(0.5, 3, len(data))
    settings = drawn_settings(seed, 4, monotone=seed * (loss != "quantile")) | {"loss": loss}
    settings |= {"quantile": 0.8} if loss == "quantile" else {}
    data = replace(data, labels=values, target=NumberTarget("y"), weights=weights)
    boosted = BoostingRegressionLearner(**settings).fit(data)
    plain = PlainBooster(**settings, categorical=boosted.categorical)
    assert boosted.scores(data.matrix) == pytest.approx(
        plain.scores(data.matrix, values, weights), abs=1e-4
    )


@pytest.mark.parametrize("leaves", [31, 400])
def test_leaves_hold_the_rows_and_weights_that_reach_them(leaves):
    data, _ = untidy(0, 3000, n_sparse=12, levels=10**6)
    weights = np.random.default_rng(0).choice([0, 1, 2.5], len(data))
    settings = {"max_leaf_nodes": leaves, "min_samples_leaf": 3, "subsample": 0.9}
    boosted = fit(replace(data, weights=weights), n_estimators=8, **settings)
    ends = boosted.leaves(data.matrix[weights > 0]) + boosted.walker.trees.roots
    is_leaf = boosted.nodes.column < 0
    assert np.diff(boosted.starts.rows).max() > min(leaves - 1, 256)
    assert np.array_equal(np.bincount(ends.ravel())[is_leaf], boosted.nodes.rows)
    assert boosted.nodes.rows.min() >= 3
    reached = np.bincount(ends.ravel(), np.repeat(weights[weights > 0], 8))
    assert boosted.leaf_weights == pytest.approx(reached[is_leaf], rel=1e-5)


def test_histograms_that_do_not_fit_in_memory_are_counted_again(monkeypatch):
    data, _ = untidy(0, 1000, n_sparse=12, levels=10**6)
    expected = as_bytes(fit(data, n_estimators=5))
    monkeypatch.setattr("hornbeam.kernels.boosting.memory._MOST_HISTOGRAM_CELLS", 1000)
    assert as_bytes(fit(data, n_estimators=5)) == expected


@pytest.mark.parametrize("settings", [{}, {"n_estimators": 60, "min_samples_leaf": 2}])
def test_monotone_constraints_hold_on_a_grid(settings):
    data, _ = untidy(1, 800, levels=10**6)
    grid = np.repeat(data.matrix[:40, None], 120, axis=1)

    def changes(boosted, column):
        varied = grid.copy()
        varied[:, :, column] = np.linspace(-0.1, 1.1, 120)
        return np.diff(boosted.scores(varied.reshape(-1, 4))[:, 1].reshape(40, 120))

    bound, free = fit(data, monotonic_cst={"x0": -1, "x2": 1}, **settings), fit(data, **settings)
    assert changes(bound, 0).max() <= 1e-12 < -changes(bound, 0).min()
    assert changes(bound, 2).min() >= -1e-12
    assert changes(free, 0).max() > 0.01
    assert changes(free, 2).min() < -0.01


def test_members_give_the_same_bits_on_any_threads_and_in_parts(threaded):
    data, _ = untidy(2, 400, n_classes=3)
    learner = BoostingLearner(n_jobs=1, n_estimators=60, early_stopping=True)
    expected, shared = as_bytes(learner.fit(data)), threaded("hornbeam.learners.boosting.fitting")
    assert as_bytes(learner.having(n_jobs=3).fit(data)) == expected
    assert shared
    parts = (learner.fit(data, members=some) for some in (range(2), range(2, 3), range(3, 5)))
    assert as_bytes(learner.join(parts)) == expected
    assert as_bytes(learner.having(random_state=1).fit(data)) != expected


def test_one_member_gives_the_same_bits_on_any_threads(threaded, monkeypatch):
    data, _ = untidy(3, 5000, n_sparse=12, levels=10**6)
    data = as_data(np.c_[data.matrix, np.random.default_rng(0).random((5000, 36))], data.labels)
    expected = as_bytes(fit(data, n_estimators=10, n_jobs=1))
    monkeypatch.setattr("hornbeam.learners.boosting.problem._CELLS_PER_SHARER", 1)
    shared = [threaded(f"hornbeam.learners.boosting.{module}") for module in ("booster", "binning")]
    assert as_bytes(fit(data, n_estimators=10, n_jobs=2)) == expected
    assert all(shared)


def test_a_member_learns_nothing_from_its_held_out_labels(monkeypatch):
    data = replace(untidy(4, 300)[0], splitter=Splitter(groups=np.arange(300) // 3))
    learner = BoostingLearner(n_estimators=1, early_stopping=True)
    held_out = learner.out_of_bag(data).mask(np.arange(300))
    assert (held_out.sum(axis=0) == 1).all()
    assert (held_out[:, ::3] == held_out[:, 2::3]).all()
    # With the same folds, those labels must make no difference.
    folds = stopping_folds(data, 5)
    monkeypatch.setattr("hornbeam.learners.boosting.fitting.stopping_folds", lambda *_: folds)
    changed = replace(data, labels=np.where(held_out[0], 1, data.labels))
    before, after = (
        learner.fit(one).scores(data.matrix, None, Voters.of(held_out)) for one in (data, changed)
    )
    assert after[held_out[0]] == pytest.approx(before[held_out[0]], abs=1e-12)
    assert np.abs(after - before)[held_out[1], 1].min() > 0.01


def test_voters_get_the_mean_of_their_members():
    data, _ = untidy(5, 300, n_classes=3)
    learner = BoostingLearner(n_estimators=30, early_stopping=True)
    boosted, votes = learner.fit(data), np.random.default_rng(0).random((5, 300)) < 0.4
    members = [learner.fit(data, members=range(at, at + 1)) for at in range(5)]
    scores = np.array([5 * (one.scores(data.matrix) - one.base) + one.base for one in members])
    with np.errstate(invalid="ignore"):
        expected = (scores * votes[..., None]).sum(axis=0) / votes.sum(axis=0)[:, None]
    assert np.isnan(expected).any()
    assert boosted.scores(data.matrix, None, Voters.of(votes)) == pytest.approx(
        expected, nan_ok=True
    )
    unseen = boosted.scores(data.matrix, None, learner.out_of_bag(data))
    assert boosted.held_out_losses[-1] == pytest.approx(log_loss(unseen, data.labels), rel=1e-4)


def test_in_time_order_the_latest_rows_are_learned():
    random, times = np.random.default_rng(0), np.arange(1200)
    matrix = np.c_[random.random(1200), (times > 1100) & (times % 2 == 0)]
    data = as_data(
        matrix, (matrix[:, 0] > 0.5) ^ (matrix[:, 1] > 0) ^ 0, splitter=Splitter(times=times)
    )
    assert BoostingLearner().out_of_bag(data) is None
    usual, latest = fit(data).scores(np.array([[0.1, 0], [0.1, 1]]))[:, 1]
    assert latest > usual + 1


@pytest.mark.parametrize("groups", [np.zeros(60, int), np.arange(60) // 30])
def test_few_groups_still_give_a_model(groups):
    data = as_data(
        np.arange(60.0)[:, None] % 10, np.arange(60) % 10 // 5, splitter=Splitter(groups=groups)
    )
    assert np.array_equal(fit(data).scores(data.matrix).argmax(axis=1), data.labels)
    assert (BoostingLearner().out_of_bag(data) is None) == (not groups.any())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_column_of_many_categories_counts_only_if_it_has_signal(n_classes):
    random = np.random.default_rng(0)
    matrix = np.c_[random.normal(size=10_000), random.integers(2000, size=10_000)]
    effects = random.normal(size=(2000, n_classes))[matrix[:, 1].astype(int)]
    for strength in (0, 2):
        scores = strength * effects + matrix[:, :1] * np.arange(n_classes)
        labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        boosted = fit(as_data(matrix[:8000], labels[:8000], [0, 2000]), learning_rate=0.2)
        without = fit(as_data(matrix[:8000, :1], labels[:8000]), learning_rate=0.2)
        loss = log_loss(boosted.scores(matrix[8000:]), labels[8000:])
        share = loss / log_loss(without.scores(matrix[8000:, :1]), labels[8000:])
        assert share < (0.85 if strength else 1.005)
        assert boosted.leaf_weights.min() > 0


@pytest.mark.parametrize("early_stopping", [True, False])
@pytest.mark.parametrize("n_classes", [2, 3, 11])
def test_a_batch_gets_the_bits_of_single_rows(early_stopping, n_classes, threaded, monkeypatch):
    data, _ = untidy(6, 900, n_classes, levels=10**6)
    many = np.arange(900) % 50 + 150 * (data.labels * (np.arange(900) % 3 > 0) == 0)
    data = as_data(np.c_[data.matrix, many], data.labels, [0, 0, 0, 9, 300])
    boosted = fit(data, n_estimators=30, min_samples_leaf=1, early_stopping=early_stopping)
    rows = data.matrix.copy()
    rows[:, 4], rows[::7, 1], rows[1::7, 1], rows[2::7, 2] = (
        np.roll(many, 1),
        np.nan,
        np.inf,
        -np.inf,
    )
    on_threshold = boosted.nodes.threshold[boosted.nodes.column[boosted.nodes.column >= 0] == 0]
    rows[:100, 0] = np.resize(on_threshold, 100)
    monkeypatch.setattr("hornbeam.predictors.sweeping._MOST_WALKED", 1)
    expected = np.concatenate([boosted.scores(some) for some in np.split(rows, 30)])
    assert np.array_equal([boosted.scores(row[None])[0] for row in rows[:50]], expected[:50])
    assert "_tests" not in vars(boosted.walker)
    monkeypatch.setattr("hornbeam.predictors.walker._WALKS_PER_THREAD", 100)
    shared = threaded("hornbeam.predictors.walker")
    assert np.array_equal(boosted.scores(np.asfortranarray(rows), 2), expected)
    assert shared
    assert boosted.walker._tests.is_walked.any()
    assert boosted.walker._tests.lookups.any()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("held_out", [False, True])
def test_the_short_cut_for_shuffled_columns_equals_asking_again(n_classes, held_out):
    data = untidy(8, 200, n_classes)[0]
    schema = Schema(tuple(Column(f"x{at}", "number") for at in range(4)))
    rows = Dataset(data.matrix, schema.features, data.labels, data.target, schema=schema)
    learner = BoostingLearner(n_estimators=10, early_stopping=True)
    donors = np.random.default_rng(0).permuted(np.tile(np.arange(200), (2, 1)), axis=1)
    asked = (
        Pipeline(learner).fit(rows),
        rows,
        donors,
        1,
        learner.out_of_bag(rows) if held_out else None,
    )
    for short, long in zip(
        importance._leave_paths(*asked), importance._ask_again(*asked), strict=True
    ):
        assert short.probabilities == pytest.approx(long.probabilities, abs=1e-12)


def test_a_few_rows_are_walked_until_sweeping_pays():
    data, _ = untidy(6, 300)
    boosted = fit(data, n_estimators=5)
    walked = boosted.scores(data.matrix)
    assert "_tests" not in vars(boosted.walker)
    assert np.array_equal(boosted.scores(data.matrix), walked)
    assert vars(boosted.walker)["_tests"]


def test_progress_on_a_wide_table_ends_only_with_the_last_run(monkeypatch):
    matrix, events = np.random.default_rng(0).normal(size=(200, 120)), []
    run = fitting._run
    monkeypatch.setattr(fitting, "_run", lambda *given: events.append("run") or run(*given))
    BoostingLearner(n_jobs=1).fit(as_data(matrix, (matrix[:, 0] > 0).astype(int)), events.append)
    assert events.count("run") == 10
    assert "run" not in events[events.index(1) :]


def test_progress_rises_to_one():
    shares = []
    BoostingLearner(n_jobs=2).fit(untidy(7, 300)[0], shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.2
    assert shares[-1] == 1


def test_early_stopping_draws_its_thresholds_and_a_plain_model_takes_the_best():
    values = np.arange(1000.0) % 100
    data = as_data(values[:, None], (values > 36).astype(int))
    stumps = {"n_estimators": 10, "max_leaf_nodes": 2}
    assert set(fit(data, **stumps).nodes.threshold) == {36.5}
    assert len(set(fit(data, early_stopping=True, **stumps).nodes.threshold)) > 10
    assert np.array_equal(fit(data).scores(data.matrix).argmax(axis=1), data.labels)


@pytest.mark.parametrize("n_rows", [2000, 13_000])
def test_the_defaults_find_a_threshold_inside_a_bin(n_rows):
    values = 1.7e9 + np.random.default_rng(0).permutation(n_rows)
    labels = (values > 1.7e9 + 0.371 * n_rows).astype(int)
    boosted = fit(as_data(values[:, None], labels))
    assert np.array_equal(boosted.scores(values[:, None]).argmax(axis=1), labels)


def test_the_trees_do_not_depend_on_how_many_rounds_a_call_makes(monkeypatch):
    data = untidy(9, 200)[0]
    boosted = fit(data, n_estimators=120, early_stopping=True)
    assert len(boosted.losses) > 50
    monkeypatch.setattr("hornbeam.learners.boosting.booster._LEAVES_PER_CALL", 7 * 32)
    assert as_bytes(fit(data, n_estimators=120, early_stopping=True)) == as_bytes(boosted)


def test_a_tall_table_takes_its_edges_from_a_sample_but_keeps_rare_values(monkeypatch):
    rows = np.arange(1000, dtype=np.int32)
    data = as_data(np.c_[np.random.default_rng(0).random(1000), rows == 7], (rows == 7) * 1)
    whole = bin_table(data.matrix, np.zeros(2, int), rows, np.zeros(2, int), 1, 1)
    monkeypatch.setattr("hornbeam.learners.boosting.binning._ROWS_FOR_EDGES", 200)
    assert 7 not in binning._rows_for_edges(rows)
    sampled = bin_table(data.matrix, np.zeros(2, int), rows, np.zeros(2, int), 1, 1)
    assert sampled.edges[0] != whole.edges[0]
    assert list(sampled.is_coarse) == [True, False]
    stump = fit(data, n_estimators=1, max_leaf_nodes=2, min_samples_leaf=1)
    assert list(stump.nodes.threshold) == [0.5]


def test_a_wide_table_of_noise_is_narrowed_to_its_real_columns(monkeypatch):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(1300, 120))
    labels = (matrix[:, 70] - matrix[:, 110] + random.normal(size=1300) / 4 > 0).astype(int)
    data, constraint = as_data(matrix[:300], labels[:300]), {"monotonic_cst": {"x110": -1}}
    narrowed = fit(data, **constraint)
    assert {70, 110} <= set(narrowed.nodes.column)
    grid = np.zeros((50, 120))
    grid[:, 110] = np.linspace(-3, 3, 50)
    assert np.diff(narrowed.scores(grid)[:, 1]).max() <= 1e-12
    monkeypatch.setattr("hornbeam.learners.boosting.fitting._MANY_COLUMNS", 120)
    losses = [
        log_loss(one.scores(matrix[300:]), labels[300:])
        for one in (narrowed, fit(data, **constraint))
    ]
    assert losses[0] < 0.95 * losses[1]
