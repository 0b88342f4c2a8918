import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

import hornbeam as hb
from hornbeam import DecisionTreeClassifier as Tree

NAN, INF = np.nan, np.inf


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    "values",
    [
        (0, 1e-7),
        (1700000000, 1700000030),
        (-INF, -1.7e308, 1e308, 1.7e308, INF),
        (-INF, INF, NAN),
        (1.0, np.nextafter(1, 2), np.nextafter(np.nextafter(1, 2), 2)),
        (-5e-324, 0, 5e-324, 1e-323),
    ],
)
def test_any_two_different_floats_are_separated(values):
    labels = list(range(len(values)))
    tree = Tree().fit(column(*values), labels)
    assert tree.predict(column(*values)).tolist() == labels
    assert tree.tree_.rows.min() == 1


def test_a_value_equal_to_the_threshold_goes_left():
    tree = Tree().fit(column(0.1, 0.3), [0, 1])
    threshold = tree.tree_.threshold[0]
    assert tree.predict(column(threshold, np.nextafter(threshold, 1))).tolist() == [0, 1]


def test_it_splits_on_being_missing():
    tree = Tree().fit(column(5, 5, 5, NAN, NAN), [0, 0, 0, 1, 1])
    assert tree.predict(column(5, 1e300, NAN)).tolist() == [0, 0, 1]


def test_a_gap_first_met_at_prediction_follows_the_heavier_child():
    assert Tree().fit(column(1, 2, 3, 9), [0, 0, 0, 1]).predict(column(NAN)) == 0
    assert Tree().fit(column(1, 2, 3, 9), [0, 0, 0, 1], [1, 1, 1, 4]).predict(column(NAN)) == 1


def test_a_row_without_weight_is_absent():
    assert Tree().fit(column(0, 1, 10), [0, 1, 1], [1, 0, 1]).predict(column(3)) == 0


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_whole_weights_repeat_rows(class_weight):
    random = np.random.default_rng(0)
    table, labels = random.integers(0, 9, (300, 4)), random.integers(0, 3, 300)
    weights = random.integers(0, 4, 300)
    weighted = Tree(class_weight=class_weight).fit(table, labels, weights)
    repeated = Tree(class_weight=class_weight).fit(table.repeat(weights, 0), labels.repeat(weights))
    assert weighted.to_text() == repeated.to_text()


def test_weights_far_apart_still_give_pure_leaves():
    labels = [0, 1, 0, 1, 0]
    tree = Tree().fit(column(*range(5)), labels, [1e300, 1e-300, 1, 1e-30, 1e-300])
    assert tree.predict(column(*range(5))).tolist() == labels


def test_gains_a_billionth_apart_are_not_a_tie():
    table, weights = [[0, 0], [1, 1], [1, 0], [0, 1]], [9, 9, 1 + 1e-9, 1]
    assert Tree(max_depth=1).fit(table, [0, 1, 0, 0], weights).tree_.column[0] == 1


def test_identical_columns_give_one_tree_at_every_seed():
    table = np.random.default_rng(0).random((50, 1)).repeat(2, axis=1)
    for seed in range(5):
        assert Tree(random_state=seed).fit(table, np.arange(50) % 2).tree_.column.max() == 0


def test_xor_splits_at_zero_gain():
    table = [[0, 0], [0, 1], [1, 0], [1, 1]]
    tree = Tree().fit(table, [0, 1, 1, 0])
    assert tree.predict(table).tolist() == [0, 1, 1, 0]
    assert tree.feature_importances_.tolist() == [0, 1]


def test_a_chain_of_eleven_hundred_splits_fits_prints_and_saves(tmp_path):
    table, labels = column(*range(1100)), np.arange(1100) % 2
    tree = Tree().fit(table, labels)
    assert tree.get_depth() == 1099
    assert len(tree.to_text().splitlines()) == 3 * 1099 + 1
    hb.save(tree, tmp_path / "chain.hb")
    assert np.array_equal(hb.load(tmp_path / "chain.hb").predict(table), labels)


def test_shuffling_rows_changes_nothing():
    random = np.random.default_rng(0)
    table, labels = random.integers(0, 5, (500, 3)), random.integers(0, 3, 500)
    weights, order = random.choice([0.1, 0.2, 0.3], 500), random.permutation(500)
    first, second = Tree().fit(table, labels, weights), Tree()
    second.fit(table[order], labels[order], weights[order])
    assert first.nodes() == second.nodes()


def test_depth_zero_is_one_leaf_whose_tie_goes_by_the_rule():
    table, labels = column(*range(7)), list("cbbbaaa")
    for ties, winner in (("class_order", "a"), ("first_seen", "b")):
        tree = Tree(max_depth=0, ties=ties).fit(table, labels)
        assert (tree.to_text().strip(), tree.predict(column(0))[0]) == (winner, winner)
        assert tree.feature_importances_.tolist() == [0]


def test_balanced_classes_tie_exactly_despite_rounding():
    labels = np.repeat([0, 1, 2], [49, 3, 11])
    tree = Tree(max_depth=0, class_weight="balanced").fit(column(*labels), labels)
    assert len(set(tree.predict_proba(column(0))[0])) == 1
    assert tree.predict(column(0)) == 0


def test_the_nodes_speak_in_the_users_names():
    table = pl.DataFrame({"port": ["C", "Q", "S", "S", "S"], "age": [1, 1, 10, 20, 30]})
    root, left, right, *_ = Tree().fit(table, ["y", "y", "n", "n", "y"]).nodes()
    assert (root.column, root.categories, root.left, root.right) == ("port", ("C", "Q"), 1, 2)
    assert (root.class_weights, root.impurity) == ({"n": 2, "y": 3}, pytest.approx(0.48))
    assert (left.column, left.label, left.rows) == (None, "y", 2)
    assert (right.column, right.threshold, right.depth) == ("age", 25, 1)


@pytest.mark.parametrize("n_categories", [3, 63, 64, 65, 300, 70_000])
def test_any_number_of_categories_is_routed_rightly(n_categories):
    codes = np.arange(n_categories).repeat(4)
    table, labels = pl.DataFrame({"code": codes.astype(str)}), codes % 3 == 0
    tree = Tree().fit(table, labels)
    assert tree.get_n_leaves() == 2
    assert np.array_equal(tree.predict(table), labels)
    with pytest.warns(hb.HornbeamWarning, match="new"):
        assert tree.predict(pl.DataFrame({"code": ["new", None]})).tolist() == [False, False]


@pytest.mark.parametrize("kind", [Tree, hb.RandomForestClassifier])
@pytest.mark.parametrize("n_rows", [2000, 20_000])
def test_thousands_of_idle_categories_do_not_swamp_a_useful_flag(kind, n_rows):
    random = np.random.default_rng(0)
    labels = random.random(n_rows) < 0.5
    flag = labels ^ (random.random(n_rows) < 0.25)
    table = pl.DataFrame({"code": random.integers(0, 3000, n_rows).astype(str), "flag": flag})
    fitted = kind().fit(table, labels)
    assert fitted.feature_importances_[1] > 0.9
    assert (fitted.predict(table) == flag).mean() > 0.99


def test_every_memory_layout_gives_one_answer():
    table, labels = load_iris(return_X_y=True)
    table = table.astype(np.float32).astype(float)
    expected = Tree(max_depth=3).fit(table, labels).predict_proba(table)
    frozen = table.copy()
    frozen.flags.writeable = False
    strided, backwards = table.repeat(2, axis=1)[:, ::2], table[::-1].copy()[::-1]
    for other in (np.asfortranarray(table), frozen, strided, backwards, table.astype(">f4")):
        assert np.array_equal(Tree(max_depth=3).fit(other, labels).predict_proba(other), expected)


@pytest.mark.parametrize("kind", [Tree, hb.RandomForestClassifier])
def test_many_small_categories_are_used_when_they_tell_something(kind):
    first, second = np.random.default_rng(0).integers(0, 150, (2, 2400))
    table = pl.DataFrame({"first": first.astype(str), "second": second.astype(str)})
    labels = (first // 2 + second % 2) % 3
    # The second column says nothing alone, and the first alone is right half the time.
    assert kind().fit(table[:1200], labels[:1200]).score(table[1200:], labels[1200:]) > 0.6


def test_cabins_seen_once_or_twice_are_not_learned_by_heart(data_dir):
    table = pl.read_csv(data_dir / "titanic.csv")
    tree = Tree().fit(table.select("Sex", "Age", "Cabin"), table["Survived"])
    named = {cabin for node in tree.nodes() if node.column == "Cabin" for cabin in node.categories}
    assert all((table["Cabin"] == cabin).sum() >= 3 for cabin in named)
    assert tree.nodes()[0].column == "Sex"
