"""The grown tree equals the reference's, node for node."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from hornbeam.learners.trees.forest import ForestLearner, TreeLearner
from hornbeam.learners.trees.growing import Growth
from hornbeam.learners.trees.ranking import stable_order
from tests.learners.reference import Reference
from tests.learners.tables import dataset, random_table, random_weights

SETTINGS = {
    "criterion": ["gini", "gini", "entropy"],
    "ties": ["class_order", "first_seen"],
    "min_samples_split": [2, 2, 9],
    "min_samples_leaf": [1, 1, 1, 2, 11],
    "min_weight_fraction_leaf": [0, 0, 0, 0, Fraction(1, 10)],
    "min_impurity_decrease": [0, 0, 0, 0, Fraction(1, 100)],
    "max_leaf_nodes": [None, None, None, None, 6],
    "ccp_alpha": [0, 0, 0, 0, Fraction(1, 100)],
}


def assert_same_splits(tree, nodes):
    assert tree.column.tolist() == [node.column for node in nodes]
    assert tree.rows.tolist() == [len(node.rows) for node in nodes]
    assert tree.missing_left.tolist() == [node.missing_left for node in nodes]
    assert [tree.categories(at).tolist() for at in range(len(tree))] == [
        n.categories for n in nodes
    ]
    np.testing.assert_array_equal(tree.threshold, np.array([n.threshold for n in nodes], float))


def assert_same(tree, root):
    nodes = list(root.preorder())
    assert_same_splits(tree, nodes)
    assert tree.label.tolist() == [node.label for node in nodes]
    weights = np.array([node.weights for node in nodes], float)
    np.testing.assert_allclose(tree.class_weights, weights, rtol=1e-11)


def assert_identical(one, other):
    assert all(map(np.array_equal, one.nodes + one.votes, other.nodes + other.votes))


def check_random_tree(seed, n_rows, n_columns, max_depth, **fixed):
    random = np.random.default_rng([seed, n_rows])
    matrix, labels, counts = random_table(random, n_rows, n_columns)
    weights = random_weights(random, n_rows)
    exact = {name: values[random.integers(len(values))] for name, values in SETTINGS.items()}
    exact |= fixed
    rounded = {k: float(v) if isinstance(v, Fraction) else v for k, v in exact.items()}
    learner = TreeLearner(max_depth=max_depth, **rounded)
    data = dataset(matrix, labels, counts, weights)
    if random.random() < 0.25:
        learner = learner.having(class_weight="balanced")
        totals = {c: sum(np.array(weights)[labels == c]) for c in set(labels)}
        scale = sum(weights) / sum(total > 0 for total in totals.values())
        weights = [w and w * scale / totals[c] for w, c in zip(weights, labels, strict=True)]
    table = matrix.tolist(), labels.tolist(), weights, counts
    root = Reference(*table, max_depth=max_depth, **exact).fit()
    forest = learner.fit(data)
    assert_same(forest.only_tree, root)
    leaves = forest.leaves(matrix)[:, 0]
    for at, node in enumerate(root.preorder()):
        assert node.children or (leaves[node.rows] == at).all()


@pytest.mark.parametrize("seed", range(150))
def test_small_tables_to_full_depth(seed):
    check_random_tree(seed, 2 + seed % 50, 3, None)


@pytest.mark.parametrize("seed", range(40))
def test_tables_that_need_buckets(seed):
    check_random_tree(seed, 300, 3, 5)


@pytest.mark.parametrize("case", [(1066, 200, 2, 3), (1315, 200, 2, 3), (1329, 71, 3, None)])
def test_balanced_classes_tie_for_ordering_categories(case):
    check_random_tree(*case)


@pytest.mark.parametrize("seed", range(8))
def test_tables_that_need_sorting(seed):
    check_random_tree(seed, 5000, 2, 2)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_copying_subtrees_into_blocks_changes_nothing(seed, n_jobs, monkeypatch, threaded):
    shared = threaded("hornbeam.learners.trees.growing")
    matrix, labels, counts = random_table(np.random.default_rng(seed), 70_000, 5)
    data, learner = dataset(matrix, labels, counts), TreeLearner(ties="first_seen", n_jobs=n_jobs)
    expected = learner.having(n_jobs=1).fit(data)
    monkeypatch.setattr("hornbeam.kernels.growing.memory._BLOCK_BYTES", 50_000)
    assert_identical(learner.fit(data), expected)
    assert bool(shared) == (n_jobs > 1)


@pytest.mark.parametrize("spread", [1, 50, 2**20, 2**62])
def test_keys_that_differ_only_in_their_last_bits_are_sorted_too(spread):
    keys = np.random.default_rng(0).integers(-spread, spread, 4096)
    assert np.array_equal(stable_order(keys), np.argsort(keys, stable=True))


def test_a_column_with_four_byte_codes():
    random = np.random.default_rng(0)
    values = np.where(random.random(70_000) < 0.01, np.nan, random.random(70_000))
    labels = (random.random(70_000) < 0.5).astype(int)
    table = values[:, None].tolist(), labels.tolist(), [Fraction(1)] * 70_000, [0]
    tree = TreeLearner(max_depth=1).fit(dataset(values[:, None], labels)).only_tree
    assert_same(tree, Reference(*table, max_depth=1).fit())


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_when_every_bucket_ties_the_lowest_threshold_wins(criterion):
    values, labels = np.repeat(np.arange(4000.0), 2)[:, None], np.tile([0, 1], 4000)
    tree = TreeLearner(max_depth=1, criterion=criterion).fit(dataset(values, labels)).only_tree
    assert tree.threshold[0] == 0.5


@pytest.mark.parametrize("seed", range(6))
def test_each_tree_of_a_forest_is_the_reference_on_its_bag(seed):
    matrix, labels, counts = random_table(np.random.default_rng(seed), 150, 5)
    learner = ForestLearner(n_estimators=3, feature_sampling="tree", random_state=seed)
    data = dataset(matrix, labels, counts)
    for tree, bag in zip(learner.fit(data), learner.bags(data), strict=True):
        seen = np.zeros_like(matrix)
        seen[:, bag.columns] = matrix[:, bag.columns]
        weights = list(map(Fraction, bag.counts.tolist()))
        assert_same(tree, Reference(seen.tolist(), labels.tolist(), weights, counts).fit())


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(10))
def test_no_set_of_categories_beats_the_chosen_one_for_two_classes(seed, criterion):
    random = np.random.default_rng(seed)
    codes, labels = random.integers(0, 7, 60), random.integers(0, 2, 60)
    data = dataset(np.where(codes == 6, np.nan, codes)[:, None], labels, [6])
    tree = TreeLearner(max_depth=1, criterion=criterion).fit(data).only_tree
    judge = Reference([], [], [], [], criterion)

    def cost(chosen):
        sides = labels[np.isin(codes, chosen)], labels[~np.isin(codes, chosen)]
        return sum(judge.cost(list(map(Fraction, np.bincount(s).tolist()))) for s in sides)

    sets = (chosen for size in (1, 2, 3) for chosen in combinations(np.unique(codes), size))
    assert cost(tree.categories(0)) - min(map(cost, sets)) < 1e-30


@pytest.mark.parametrize("seed", range(60))
def test_best_first_growth_is_the_references(seed):
    check_random_tree(seed, 120, 4, None, max_leaf_nodes=2 + seed)


def test_a_leaf_limit_stops_the_search_and_not_just_the_tree(monkeypatch):
    searched, in_preorder = [], Growth._in_preorder

    def counted(self, nodes, *others):
        searched.append(len(nodes.column))
        return in_preorder(self, nodes, *others)

    monkeypatch.setattr(Growth, "_in_preorder", counted)
    random = np.random.default_rng(0)
    data = dataset(random.random((20_000, 3)), random.integers(0, 2, 20_000))
    assert len(TreeLearner(max_leaf_nodes=31).fit(data).only_tree) == sum(searched) == 61


@pytest.mark.parametrize("seed", range(6))
def test_a_leaf_limit_that_is_never_reached_gives_the_depth_first_forest(seed):
    matrix, labels, counts = random_table(
        np.random.default_rng(seed), 40_000 if seed < 2 else 400, 5
    )
    data, learner = dataset(matrix, labels, counts), ForestLearner(n_estimators=4)
    assert_identical(learner.having(max_leaf_nodes=10**6).fit(data), learner.fit(data))


@pytest.mark.parametrize("seed", range(20))
def test_ranks_shared_with_a_larger_table_give_the_same_trees(seed):
    random = np.random.default_rng(seed)
    matrix, labels, counts = random_table(random, 70_000 if seed < 2 else 700, 5)
    data, learner = dataset(matrix, labels, counts), ForestLearner(n_estimators=2, max_depth=9)
    shared, ranked = data.for_many_fits(), set()
    for rows in (random.permutation(len(data))[:200], np.arange(len(data))):
        assert_identical(learner.fit(shared.take(rows)), learner.fit(data.take(rows)))
        ranked.add(id(shared.shared_ranks.ranked.codes))
    assert len(ranked) == 1


@pytest.mark.parametrize("seed", range(4))
def test_shared_ranks_may_need_three_buckets_a_row(seed):
    random = np.random.default_rng(seed)
    data = dataset(np.arange(432.0)[:, None], random.integers(0, 2, 432))
    rows, learner = np.r_[0:429:3, 431], TreeLearner()
    assert_identical(learner.fit(data.for_many_fits().take(rows)), learner.fit(data.take(rows)))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_lone_missing_value_in_a_batch_goes_its_own_way(order):
    values = np.column_stack([np.zeros(301), np.r_[np.arange(300.0), np.nan]])
    labels = (values[:, 1] >= 100).astype(int)
    forest = ForestLearner(n_estimators=3, bootstrap=False).fit(dataset(values, labels))
    for rows in (slice(None), slice(-1)):
        scores = forest.scores(np.array(values[rows], order=order))
        assert np.array_equal(scores[:, 1], labels[rows])
