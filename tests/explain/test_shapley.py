import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.core.schema import Column
from hornbeam.explain.explanations import Explanations
from hornbeam.steps.specs import DummyEncoding
from tests.explain.exact import expectation, shapley_values
from tests.explain.handmade import Split, from_scikit_learn, staircase, tree_model

COLUMNS = [*(Column(name, "number") for name in "abc"), Column("d", "category", tuple("vwxyz"))]


def trees(n_classes):
    weights = st.sampled_from([0, 0, 1, 2, 7, 0.125, 1e-9, 1e8])
    leaves = st.lists(weights, min_size=n_classes, max_size=n_classes).filter(any)

    def splits(sides):
        thresholds = st.sampled_from([0, 1, 1.5, 2, 3, math.inf])
        numeric = st.builds(Split, st.integers(0, 2), thresholds, sides, sides, st.booleans())
        codes = st.sets(st.integers(0, 4), min_size=1)
        return numeric | st.builds(Split, st.just(3), codes, sides, sides, st.just(False))

    return st.recursive(leaves, splits, max_leaves=16)


@settings(max_examples=60)
@given(st.data(), st.integers(2, 4), st.booleans())
def test_contributions_equal_brute_force_shapley_values(data, n_classes, hard):
    roots = data.draw(st.lists(trees(n_classes), min_size=1, max_size=3))
    cells = st.sampled_from([0, 1, 2, 3, 4, math.nan])
    rows = data.draw(st.lists(st.lists(cells, min_size=4, max_size=4), min_size=1, max_size=2))
    model = tree_model(COLUMNS, *roots, classes=range(n_classes), voting="hard" if hard else "soft")
    explained = Explanations(model, np.array(rows, float))
    for row, found in zip(rows, explained.by_class, strict=True):
        for label in range(n_classes):

            @cache
            def worth(known, row=row, label=label):
                return sum(expectation(root, row, known, label, hard) for root in roots) / len(
                    roots
                )

            assert found[:, label] == pytest.approx(shapley_values(worth, 4), abs=1e-12)
            assert explained.baselines[label] == pytest.approx(float(worth(frozenset())), abs=1e-12)


def test_the_dummies_of_a_column_are_one_player():
    columns = [Column("x", "number"), Column("port", "category", ("C", "Q", "S"))]
    rows = np.array([[0.0, 0], [1, 1], [1, 2], [0, 2]])
    dummies = DummyEncoding().fit(rows, tuple(f for c in columns for f in c.features))
    root = Split(1, 0.5, Split(0, 0.5, [3, 1], Split(2, 0.5, [0, 4], [5, 1])), [1, 2])
    found = Explanations(tree_model(columns, root, steps=[dummies]), rows).by_class[:, :, 1]
    for row, amounts in zip(dummies.apply(rows), found, strict=True):

        def worth(known, row=row):
            return expectation(root, row, known | ({2} if 1 in known else set()), 1, False)

        assert amounts == pytest.approx(shapley_values(worth, 2), abs=1e-14)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_contributions_match_the_shap_package(n_classes):
    import shap
    from sklearn.ensemble import RandomForestClassifier

    random = np.random.default_rng(0)
    rows = random.integers(0, 50, (600, 12)).astype(float)
    labels = (rows[:, :3].sum(axis=1) // 20 + random.integers(0, 2, 600)) % n_classes
    peer = RandomForestClassifier(8, random_state=0).fit(rows, labels)
    columns = [Column(f"x{i}", "number") for i in range(12)]
    roots = map(from_scikit_learn, peer.estimators_)
    explained = tree_model(columns, *roots, classes=range(n_classes)).explain(rows[:200])
    theirs = shap.TreeExplainer(peer)
    np.testing.assert_allclose(explained.by_class, theirs.shap_values(rows[:200]), atol=1e-10)
    np.testing.assert_allclose(explained.baselines, theirs.expected_value, atol=1e-12)
    picked = explained.by_class[np.arange(200), :, 1 if n_classes == 2 else explained.labels]
    np.testing.assert_allclose(explained.contributions, picked, atol=1e-14)


def test_contributions_add_up_on_a_very_deep_tree():
    random = np.random.default_rng(0)
    rows = (random.random((600, 150)) < 0.02) * random.random((600, 150))
    model = hb.DecisionTreeClassifier().fit(rows, random.integers(0, 2, 600)).model_
    assert model.predictor.tree(0).depth.max() > 100
    explained = model.explain(rows)
    totals = explained.baselines + explained.by_class.sum(axis=1)
    np.testing.assert_allclose(totals, model.predict_proba(rows), rtol=0, atol=1e-11)


def test_a_staircase_of_one_column_gives_it_all_the_credit():
    model = tree_model([Column("x", "number"), Column("unused", "number")], staircase(1099))
    explained = model.explain(np.array([[0.0, 5], [1099, 5]]))
    np.testing.assert_allclose(explained.by_class[:, :, 1], [[-0.5, 0], [0.5, 0]], atol=1e-12)
    assert len(explained[1].path) == 1099


def test_a_row_gets_the_same_bits_alone_in_a_batch_and_on_any_threads(threaded):
    shared = threaded("hornbeam.explain.shapley")
    random = np.random.default_rng(0)
    rows = random.normal(size=(3000, 5))
    model = hb.RandomForestClassifier(n_estimators=25).fit(rows, random.integers(0, 2, 3000)).model_
    together = Explanations(model, rows[:150], n_jobs=3).by_class
    assert shared == [3]
    assert np.array_equal(together, Explanations(model, rows[:150], n_jobs=1).by_class)
    assert np.array_equal(together[140:141], Explanations(model, rows[140:141]).by_class)
