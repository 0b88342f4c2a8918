import numpy as np
import pytest
from sklearn.datasets import make_classification

from hornbeam import DecisionTreeClassifier as Tree
from hornbeam import RandomForestClassifier as Forest

X, Y = make_classification(600, 9, n_informative=5, n_classes=3, flip_y=0.2, random_state=0)


@pytest.mark.parametrize("fitter", [Forest(3), Forest(1), Tree(max_features=4)], ids=str)
def test_any_number_of_threads_gives_the_same_bits(fitter, threaded):
    stages = (
        "hornbeam.learners.trees.ranking",
        "hornbeam.learners.trees.growing",
        "hornbeam.predictors.walker",
    )
    shared = list(map(threaded, stages))
    table, labels = make_classification(100_000, 20, flip_y=0.3, random_state=0)
    results = set()
    for n_jobs in (1, 2, 7, 7, 7):
        fitter.set_params(n_jobs=n_jobs).fit(table, labels, np.linspace(0.1, 1, len(labels)))
        arrays = (
            *fitter.model_.predictor.nodes,
            *fitter.model_.predictor.votes,
            fitter.predict_proba(table + 0.1),
        )
        results.add(b"".join(array.tobytes() for array in arrays))
    assert list(map(len, shared)) == [4, 4, 4]
    assert len(results) == 1


def test_seeds_differ_and_more_trees_keep_the_first():
    few, more = Forest(3).fit(X, Y), Forest(6).fit(X, Y)
    assert np.array_equal(few.apply(X), more.apply(X)[:, :3])
    assert not np.array_equal(few.apply(X), Forest(3, random_state=1).fit(X, Y).apply(X))


def test_one_row_gets_the_bits_that_it_gets_in_a_batch():
    forest = Forest(700, max_depth=3).fit(X, Y)
    alone = [forest.predict_proba(X[row : row + 1])[0] for row in range(20)]
    assert np.array_equal(alone, forest.predict_proba(X)[:20])


def test_soft_voting_averages_and_hard_voting_counts():
    soft, hard = (Forest(9, max_depth=3, voting=voting).fit(X, Y) for voting in ("soft", "hard"))
    shares = [tree.tree_.probabilities[tree.apply(X)] for tree in soft.estimators_]
    np.testing.assert_allclose(soft.predict_proba(X), np.mean(shares, axis=0))
    votes = np.eye(3)[np.argmax(shares, axis=2)]
    np.testing.assert_allclose(hard.predict_proba(X), votes.mean(axis=0))


def test_a_tied_hard_vote_goes_by_the_rule():
    for ties, pick in (("class_order", np.minimum), ("first_seen", lambda first, _: first)):
        forest = Forest(2, voting="hard", ties=ties).fit(X, Y)
        first, second = (tree.predict(X) for tree in forest.estimators_)
        assert (first > second).any()
        assert np.array_equal(forest.predict(X), pick(first, second))


@pytest.mark.parametrize(("max_samples", "draws"), [(None, 600), (0.25, 150), (40, 40)])
def test_each_tree_learned_from_the_rows_and_columns_that_it_lists(max_samples, draws):
    forest = Forest(5, max_samples=max_samples, feature_sampling="tree").fit(X, Y)
    bags = zip(forest.estimators_samples_, forest.estimators_features_, strict=True)
    for tree, (rows, columns) in zip(forest.estimators_, bags, strict=True):
        assert (len(rows), len(set(columns))) == (draws, 3)
        again = Tree().fit(X[rows][:, columns], Y[rows])
        assert np.array_equal(tree.apply(X), again.apply(X[:, columns]))


def test_rows_and_columns_are_drawn_evenly():
    forest = Forest(900, max_depth=1, max_features=1).fit(X, Y)
    roots = np.bincount([tree.tree_.column[0] for tree in forest.estimators_], minlength=9)
    assert abs(roots - 100).max() < 35
    assert abs(np.bincount(np.concatenate(forest.estimators_samples_)) - 900).max() < 130
    forest.set_params(max_features=3, feature_sampling="tree").fit(X, Y)
    assert abs(np.bincount(np.concatenate(forest.estimators_features_)) - 300).max() < 55


def test_constant_columns_do_not_stop_a_tree():
    table = np.column_stack([np.zeros((600, 30)), X[:, 0]])
    assert Forest(1, bootstrap=False, max_features=1).fit(table, Y).score(table, Y) == 1


def test_out_of_bag_rows_are_judged_by_the_other_trees_alone():
    forest = Forest(4, oob_score=True).fit(X, Y)
    outside = np.array([~np.isin(np.arange(600), rows) for rows in forest.estimators_samples_])
    shares = np.array([tree.predict_proba(X) for tree in forest.estimators_])
    with np.errstate(invalid="ignore"):
        expected = (shares * outside[..., None]).sum(axis=0) / outside.sum(axis=0)[:, None]
    np.testing.assert_allclose(forest.oob_decision_function_, expected)
    scored = outside.any(axis=0)
    assert not scored.all()
    assert forest.oob_score_ == (expected[scored].argmax(axis=1) == Y[scored]).mean()


def test_balancing_leaves_the_rare_class_out_of_bag():
    table, labels = np.random.default_rng(0).random((1000, 3)), np.arange(1000) < 20
    forest = Forest(class_weight="balanced", oob_score=True).fit(table, labels)
    assert not np.isnan(forest.oob_decision_function_[:20]).any()
    weights = np.mean([tree.tree_.class_weights[0] for tree in forest.estimators_], axis=0)
    np.testing.assert_allclose(weights, 500, rtol=0.1)


def test_the_one_row_with_weight_decides():
    forest = Forest(10).fit(X, Y, np.arange(600) == 7)
    assert (forest.predict_proba(X)[:, Y[7]] == 1).all()


def test_importances_scale_each_tree_then_average():
    def by_definition(tree):
        nodes, sums = tree.nodes(), np.zeros(9)
        cost = [sum(node.class_weights.values()) * node.impurity for node in nodes]
        for at, node in enumerate(nodes):
            if node.column:
                sums[int(node.column[1:])] += cost[at] - cost[node.left] - cost[node.right]
        return sums / sums.sum()

    for criterion in ("gini", "entropy"):
        forest = Forest(5, max_depth=4, criterion=criterion).fit(X, Y)
        expected = np.mean([by_definition(tree) for tree in forest.estimators_], axis=0)
        np.testing.assert_allclose(forest.feature_importances_, expected, atol=1e-12)


def test_cutting_equals_growing_to_that_depth():
    cut = Forest(5).fit(X, Y).model_.predictor.first(3).cut(4)
    grown = Forest(3, max_depth=4).fit(X, Y).model_.predictor
    assert all(map(np.array_equal, cut.nodes + cut.votes, grown.nodes + grown.votes))


def test_out_of_bag_ties_go_to_the_earliest_tree_that_never_drew_the_row():
    def guesses(ties):
        seen = []
        forest = Forest(6, ties=ties, oob_score=lambda _, guess: seen.append(guess) or 0).fit(X, Y)
        return forest, seen[0]

    forest, found = guesses("first_seen")
    expected, bags = [], forest.estimators_samples_
    labels = np.array([tree.predict(X) for tree in forest.estimators_]).T
    for row, own in enumerate(labels):
        votes = [v for v, bag in zip(own, bags, strict=True) if row not in bag]
        expected += [max(votes, key=votes.count)] if votes else []
    assert found.tolist() == expected != guesses("class_order")[1].tolist()
