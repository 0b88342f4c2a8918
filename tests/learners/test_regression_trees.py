"""Regression trees equal the exact reference's, node for node."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from sklearn import tree as peer
from sklearn.metrics import r2_score

import hornbeam as hb
from hornbeam.learners.trees.forest import RegressionForestLearner, RegressionTreeLearner
from tests.learners.reference import RegressionReference
from tests.learners.tables import dataset, random_table, random_weights
from tests.learners.test_exactness import SETTINGS, assert_identical, assert_same_splits

# Offsets and units. Powers of two keep ties exact, so the reference sees them too.
SCALES = [(0, 1), (0, 1), (2**30, 2.0**-20), (0, 2.0**-42), (0, -(2.0**300))]


def random_targets(random, labels):
    """From few values, full of ties, to all different with a long tail."""
    noise = [0, random.integers(0, 3, len(labels)), random.lognormal(0, 2, len(labels))]
    return (labels + noise[random.integers(3)]).astype(float)


def assert_same(tree, root):
    nodes = list(root.preorder())
    assert_same_splits(tree, nodes)
    weights = [float(node.weights[0]) for node in nodes]
    np.testing.assert_allclose(tree.weight, weights, rtol=1e-11)
    means = np.array([node.label for node in nodes], float)
    np.testing.assert_allclose(tree.mean, means, rtol=0, atol=1e-14 * abs(means).max())
    variances = np.array([n.weights[2] / n.weights[0] - n.label**2 for n in nodes], float)
    leaves = tree.is_leaf
    np.testing.assert_allclose(
        tree.impurity[leaves], variances[leaves], rtol=1e-9, atol=noise(means, variances)
    )


def noise(means, variances):
    """What rounding the means can do to a variance that is worked out from them."""
    return 1e-15 * abs(means).max() * np.sqrt(variances.max())


def check_random_tree(seed, n_rows, n_columns, max_depth, **fixed):
    random = np.random.default_rng([seed, n_rows, 1])
    matrix, labels, counts = random_table(random, n_rows, n_columns)
    offset, unit = SCALES[random.integers(len(SCALES))]
    targets = offset + unit * random_targets(random, labels)
    weights = random_weights(random, n_rows)
    exact = {name: values[random.integers(len(values))] for name, values in SETTINGS.items()}
    del exact["criterion"], exact["ties"]
    exact |= fixed
    exact["min_impurity_decrease"] *= Fraction(unit) ** 2
    # Pruning starts from the leaves' rounded means, so it need not tie exactly with alpha.
    exact["ccp_alpha"] *= Fraction(unit) ** 2 * Fraction(1009, 1000)
    rounded = {k: float(v) if isinstance(v, Fraction) else v for k, v in exact.items()}
    table = matrix.tolist(), targets.tolist(), weights, counts
    root = RegressionReference(*table, max_depth=max_depth, **exact).fit()
    learner = RegressionTreeLearner(max_depth=max_depth, **rounded)
    forest = learner.fit(dataset(matrix, targets, counts, weights))
    assert_same(forest[0], root)
    scores = forest.scores(matrix)[:, 0]
    for node, value in zip(root.preorder(), forest[0].mean, strict=True):
        assert node.children or (scores[node.rows] == value).all()


@pytest.mark.parametrize("seed", range(60))
def test_small_tables_to_full_depth(seed):
    check_random_tree(seed, 2 + seed % 50, 3, None)


@pytest.mark.parametrize("seed", range(12))
def test_tables_that_need_buckets(seed):
    check_random_tree(seed, 300, 3, 4)


@pytest.mark.parametrize("seed", range(2))
def test_tables_that_need_sorting(seed):
    check_random_tree(seed, 4000, 2, 2)


@pytest.mark.parametrize("seed", range(10))
def test_best_first_growth_is_the_references(seed):
    check_random_tree(seed, 60, 3, None, max_leaf_nodes=2 + 3 * seed)


@pytest.mark.parametrize("seed", range(3))
def test_each_tree_of_a_forest_is_the_reference_on_its_bag(seed):
    random = np.random.default_rng(seed)
    matrix, labels, counts = random_table(random, 80, 3)
    targets = random_targets(random, labels)
    learner, data = RegressionForestLearner(n_estimators=2), dataset(matrix, targets, counts)
    for tree, bag in zip(learner.fit(data), learner.bags(data), strict=True):
        weights = list(map(Fraction, bag.counts.tolist()))
        assert_same(
            tree, RegressionReference(matrix.tolist(), targets.tolist(), weights, counts).fit()
        )


@pytest.mark.parametrize("seed", range(5))
def test_no_set_of_categories_beats_the_chosen_one(seed):
    random = np.random.default_rng(seed)
    codes, targets = random.integers(0, 7, 60), random.lognormal(size=60)
    data = dataset(np.where(codes == 6, np.nan, codes)[:, None], targets, [6])
    tree = RegressionTreeLearner(max_depth=1).fit(data)[0]

    def cost(chosen):
        left = np.isin(codes, chosen)
        return sum(len(side) * side.var() for side in (targets[left], targets[~left]))

    sets = (chosen for size in (1, 2, 3) for chosen in combinations(range(7), size))
    assert cost(tree.categories(0)) == pytest.approx(min(map(cost, sets)))


@pytest.mark.parametrize("seed", range(60))
def test_no_bucket_that_is_passed_over_hides_a_better_cut(seed):
    """Long tails put the best cut near an end, where the bound is tightest."""
    random = np.random.default_rng(seed)
    size = int(10 ** random.uniform(1.6, 4.3))
    values, targets = random.permutation(size), random.standard_t(random.choice([1, 3, 30]), size)
    weights = random.lognormal(0, random.choice([0, 2]), size)
    targets[values == random.choice([0, 2, size - 2])] += random.choice([0, 4])
    tree = RegressionTreeLearner(max_depth=1).fit(dataset(values[:, None], targets, None, weights))[
        0
    ]
    order = np.argsort(values)
    left = np.cumsum(weights[order])[:-1]
    moments = np.cumsum((weights * (targets - np.average(targets, weights=weights)))[order])[:-1]
    assert tree.threshold[0] == np.argmax(moments**2 / (left * (weights.sum() - left))) + 0.5


@pytest.mark.parametrize("seed", range(20))
def test_the_rough_bound_keeps_a_column_that_wins_by_a_hair(seed):
    """Each column sets one row apart, and the second's row is a little further from the mean."""
    random = np.random.default_rng(seed)
    size = random.integers(4, 64)
    targets, weights = random.normal(size=size), random.lognormal(0, 2, size)
    weights[:2] = 10.0 ** -random.integers(0, 7)
    targets[:2] = 10, 10 + 1e-5
    data = dataset(np.eye(size)[:, :2], targets, None, weights)
    assert RegressionTreeLearner(max_depth=1).fit(data)[0].column[0] == 1


def test_an_outlier_does_not_blunt_the_splits_beside_it():
    values = np.arange(200.0)
    targets = np.r_[np.where(values[:-1] < 70, 1e-12, 2e-12), 1e100]
    tree = hb.DecisionTreeRegressor().fit(values[:, None], targets)
    assert tree.get_n_leaves() == 3
    assert np.array_equal(tree.predict(values[:, None]), targets)


def test_a_column_of_many_categories_splits_only_if_it_tells():
    random = np.random.default_rng(0)
    ids, signal = random.integers(0, 300, 3000), random.random(3000)
    targets = 0.5 * signal + random.normal(size=3000)
    learner, matrix = RegressionTreeLearner(max_depth=1), np.column_stack([ids, signal])
    assert learner.fit(dataset(matrix, targets, [300, 0]))[0].column[0] == 1
    assert learner.fit(dataset(matrix, targets + ids % 2, [300, 0]))[0].column[0] == 0


@pytest.mark.parametrize("n_trees", [1, 4])
def test_threads_blocks_and_members_change_nothing(n_trees, monkeypatch, threaded):
    shared, random = threaded("hornbeam.learners.trees.growing"), np.random.default_rng(n_trees)
    matrix, labels, counts = random_table(random, 70_000, 5)
    data = dataset(matrix, labels + random.normal(size=len(labels)), counts)
    learner = RegressionForestLearner(n_estimators=n_trees, n_jobs=1)
    expected = learner.join(learner.fit(data, members=range(at, at + 1)) for at in range(n_trees))
    monkeypatch.setattr("hornbeam.kernels.growing.memory._BLOCK_BYTES", 50_000)
    assert_identical(learner.having(n_jobs=3).fit(data), expected)
    assert shared


RANDOM = np.random.default_rng(0)
X = RANDOM.random((400, 4)).astype(np.float32).astype(float)
Y = 5 * X[:, 0] + np.sin(6 * X[:, 1]) + RANDOM.normal(size=400)


def test_importances_and_the_pruning_path_are_scikit_learns():
    ours, theirs = (
        kind(min_samples_leaf=20) for kind in (hb.DecisionTreeRegressor, peer.DecisionTreeRegressor)
    )
    paths = [tree.fit(X, Y).cost_complexity_pruning_path(X, Y) for tree in (ours, theirs)]
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    assert ours.tree_.impurity == pytest.approx(theirs.tree_.impurity)
    assert paths[0].ccp_alphas == pytest.approx(paths[1].ccp_alphas)
    assert paths[0].impurities == pytest.approx(paths[1].impurities)


def test_a_forest_averages_its_trees_and_out_of_bag_only_those_without_the_row():
    forest = hb.RandomForestRegressor(4, oob_score=True).fit(X, Y)
    answers = np.array([tree.predict(X) for tree in forest.estimators_])
    assert forest.predict(X) == pytest.approx(answers.mean(axis=0))
    drawn = [np.isin(np.arange(400), rows) for rows in forest.estimators_samples_]
    expected = np.ma.array(answers, mask=drawn).mean(axis=0)
    assert expected.mask.any()
    assert forest.oob_prediction_ == pytest.approx(expected.filled(np.nan), nan_ok=True)
    assert forest.oob_score_ == pytest.approx(r2_score(Y[~expected.mask], expected.compressed()))


def test_a_saved_forest_is_the_same(tmp_path):
    forest = hb.RandomForestRegressor(3, max_depth=5).fit(X, Y)
    hb.save(forest, tmp_path / "m.hb")
    assert_identical(hb.load(tmp_path / "m.hb").predictor, forest.model_.predictor)


@pytest.mark.parametrize(
    ("name", "value"), [("means", np.nan), ("means", 1e200), ("variances", -1), ("weights", 0)]
)
def test_a_file_with_an_impossible_leaf_is_refused(name, value, tmp_path):
    tree = hb.DecisionTreeRegressor(max_depth=2).fit(X, Y)
    getattr(tree.model_.predictor.votes, name)[1] = value
    with pytest.raises(hb.ModelFileError, match=f"leaf_{name[:-1]}"):
        hb.save(tree, tmp_path / "m.hb")
