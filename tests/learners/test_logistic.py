import warnings

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from hornbeam.core.errors import HornbeamWarning, InputError
from hornbeam.core.schema import Feature
from hornbeam.core.target import ClassTarget
from hornbeam.core.threads import in_threads
from hornbeam.learners.data import TrainingData
from hornbeam.learners.linear.learners import LogisticLearner

pytestmark = pytest.mark.filterwarnings("error")


def dataset(matrix, labels, weights=None, n_classes=None):
    matrix, labels = np.asarray(matrix, float), np.asarray(labels)
    features = tuple(Feature(f"x{i}", f"x{i}") for i in range(matrix.shape[1]))
    return TrainingData(
        matrix,
        features,
        labels,
        ClassTarget("y", tuple(range(n_classes or labels.max() + 1))),
        weights,
    )


def sample(rows, columns, classes, seed=0):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, columns))
    scores = matrix @ random.normal(size=(columns, classes)) + random.gumbel(size=(rows, classes))
    labels = scores.argmax(axis=1)
    labels[:classes] = range(classes)
    return matrix, labels


def ours(matrix, labels, weights=None, **settings):
    return softmax(
        LogisticLearner(**settings).fit(dataset(matrix, labels, weights)).scores(matrix), axis=1
    )


def converged(matrix, labels, weights=None, solver="newton-cholesky", **settings):
    peer = LogisticRegression(solver=solver, tol=1e-11, max_iter=10_000, **settings)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        return peer.fit(matrix, labels, weights).predict_proba(matrix)


@settings(max_examples=30)
@given(
    st.sampled_from([12, 200, 9000]),
    st.integers(1, 6),
    st.integers(2, 5),
    st.sampled_from([0.01, 1.0, 100.0]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, "balanced", {1: 3.0}]),
    st.integers(0, 99),
)
def test_agrees_with_converged_scikit_learn(
    rows, columns, classes, c, weighted, intercept, class_weight, seed
):
    matrix, labels = sample(rows, columns, classes, seed)
    random = np.random.default_rng(seed)
    matrix = (matrix + 2) * 10 ** random.uniform(-2, 2, columns)
    weights = random.uniform(0.1, 3, rows) if weighted else None
    shared = {"C": c, "fit_intercept": intercept, "class_weight": class_weight}
    expected = converged(matrix, labels, weights, **shared)
    np.testing.assert_allclose(ours(matrix, labels, weights, **shared), expected, atol=1e-3)


@pytest.mark.parametrize(("columns", "classes"), [(2100, 2), (500, 5)])
def test_agrees_on_more_parameters_than_a_hessian_is_kept_for(columns, classes):
    matrix, labels = sample(80, columns, classes)
    expected = converged(matrix, labels, solver="newton-cg")
    np.testing.assert_allclose(ours(matrix + 3, labels), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_agrees_on_rare_columns_that_a_sample_misses(classes):
    matrix, labels = sample(12_000, 3, classes)
    rare = np.zeros((len(matrix), 5))
    for column in range(5):
        rare[1 + column : 70 : 7, column] = 30
    matrix = np.column_stack([matrix, rare])
    np.testing.assert_allclose(ours(matrix, labels), converged(matrix, labels), atol=1e-3)


def test_converges_on_unscaled_penguins(penguins_csv):
    frame = pl.read_csv(penguins_csv, null_values="NA").drop_nulls()
    matrix = frame.select(pl.selectors.numeric()).to_numpy()
    labels = frame["species"].rank("dense").to_numpy().astype(int) - 1
    np.testing.assert_allclose(ours(matrix, labels), converged(matrix, labels), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_column_far_from_zero_gives_the_same_model(classes):
    matrix, labels = sample(300, 2, classes)
    stamps = matrix + np.array([1.7e9, 0])
    np.testing.assert_allclose(ours(stamps, labels), ours(matrix, labels), atol=1e-4)


def test_a_far_outlier_on_the_right_side_changes_nothing():
    matrix = np.random.default_rng(0).normal(size=(200, 1))
    labels = (matrix[:, 0] + np.random.default_rng(1).normal(size=200) > 0).astype(int)
    with_outlier = ours(np.r_[matrix, [[999_999_999]]], np.r_[labels, 1])
    np.testing.assert_allclose(with_outlier[:-1], ours(matrix, labels), atol=1e-3)


def test_copied_and_constant_columns_need_no_penalty():
    matrix, labels = sample(300, 2, 3)
    padded = np.column_stack([matrix, matrix, np.full(300, 7), np.zeros(300)])
    expected = converged(matrix, labels, C=np.inf)
    np.testing.assert_allclose(ours(padded, labels, C=np.inf), expected, atol=1e-3)


def test_without_columns_it_predicts_the_class_shares():
    np.testing.assert_allclose(ours(np.empty((4, 0)), [0, 1, 1, 2])[0], [0.25, 0.5, 0.25])


@pytest.mark.parametrize("classes", [2, 3])
def test_gd_is_plain_softmax_descent_from_zero(classes):
    matrix, labels = sample(40, 3, classes)
    design, wanted = np.column_stack([matrix, np.ones(40)]), np.eye(classes)[labels]
    weights, losses = np.zeros((4, classes)), []
    for _ in range(25):
        shares = softmax(design @ weights, axis=1)
        losses.append(-np.log(shares[np.arange(40), labels]).mean())
        weights -= 0.5 * design.T @ (shares - wanted) / 40
    learner = LogisticLearner(solver="gd", max_iter=25, learning_rate=0.5, C=0.01)
    linear = learner.fit(dataset(matrix, labels))
    np.testing.assert_allclose(linear.losses, losses)
    np.testing.assert_allclose(
        softmax(linear.scores(matrix), axis=1), softmax(design @ weights, axis=1)
    )


def test_gd_does_not_overflow_on_large_values():
    matrix, labels = sample(40, 3, 3)
    linear = LogisticLearner(solver="gd", max_iter=50).fit(dataset(matrix * 1e6, labels))
    assert linear.is_sound()


def test_losses_fall_to_the_objective_of_the_result():
    matrix, labels = sample(500, 4, 3)
    linear = LogisticLearner(C=0.5).fit(dataset(matrix, labels))
    entropy = -np.log(softmax(linear.scores(matrix), axis=1)[np.arange(500), labels]).sum()
    assert (np.diff(linear.losses) < 1e-12).all()
    assert linear.losses[-1] == pytest.approx((entropy + (linear.coefficients**2).sum()) / 500)
    np.testing.assert_allclose(linear.means, matrix.mean(axis=0))


@pytest.mark.parametrize(("present", "classes"), [([0], 2), ([1], 2), ([1], 3), ([0, 2], 3)])
def test_a_class_without_rows_gets_probability_zero(present, classes):
    matrix, labels = sample(30, 2, len(present))
    linear = LogisticLearner().fit(dataset(matrix, np.array(present)[labels], None, classes))
    expected = np.zeros((30, classes))
    expected[:, present] = converged(matrix, labels) if len(present) > 1 else 1
    np.testing.assert_allclose(softmax(linear.scores(matrix), axis=1), expected, rtol=1e-3)
    assert linear.is_sound()


def test_the_same_bits_on_any_number_of_threads_and_from_several_at_once(threaded):
    shared = threaded("hornbeam.learners.linear.objective")
    data = dataset(*sample(80_000, 12, 3))
    before = threadpool_info()
    fits = list(in_threads(lambda n: LogisticLearner(n_jobs=n).fit(data), [1, 2, 5], 3))
    assert len({linear.coefficients.tobytes() for linear in fits}) == 1
    assert set(shared) == {2, 5}
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "missing"), (np.inf, "infinite"), (1e300, "Standardizer")]
)
def test_an_unusable_value_is_an_error_naming_its_column(value, words):
    matrix, labels = sample(30, 3, 2)
    matrix[7, 1] = value
    with pytest.raises(InputError, match=f"'x1'.*{words}"):
        ours(matrix, labels)


def test_categories_are_an_error_naming_their_column():
    data = TrainingData(
        np.eye(2)[:, :1],
        (Feature("Sex", "Sex", ("f", "m")),),
        np.arange(2),
        ClassTarget("y", (0, 1)),
    )
    with pytest.raises(InputError, match=r"'Sex'.*DummyEncoder"):
        LogisticLearner().fit(data)


def test_stopping_early_warns():
    with pytest.warns(HornbeamWarning, match="without converging"):
        ours(*sample(100, 3, 3), max_iter=2)


@pytest.mark.parametrize(
    "setting", [{"C": 0}, {"solver": "saga"}, {"max_iter": 0}, {"learning_rate": -1}, {"tol": "x"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        LogisticLearner(**setting)
