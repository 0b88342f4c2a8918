from functools import cache

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.explain.shapley import explainer_of
from hornbeam.predictors.structure import TreeStructure
from tests.explain.exact import shapley_values


def fitted(n_classes, **settings):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(300, 3))
    signal = matrix[:, 0] * matrix[:, 1] + matrix[:, 2] + random.normal(size=300) / 2
    kind = hb.GradientBoostingClassifier if n_classes else hb.GradientBoostingRegressor
    target = signal.argsort().argsort() * n_classes // 300 if n_classes else signal
    return kind(**settings).fit(matrix, target, random.uniform(1, 3, 300)).model_, matrix


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_contributions_add_up_to_the_scores(n_classes):
    model, matrix = fitted(n_classes, n_estimators=20, early_stopping=True)
    explainer, scores = explainer_of(model), model.scores(matrix)
    if n_classes == 2:
        assert explainer.scale == "log-odds"
        scores -= scores[:, ::-1].copy()
    found = explainer.contributions(matrix, range(scores.shape[1])).sum(axis=1).T
    assert found + explainer.baselines == pytest.approx(scores, abs=1e-12)


def test_contributions_equal_brute_force_shapley_values():
    model, matrix = fitted(2, n_estimators=1, max_leaf_nodes=12, min_samples_leaf=5)
    boosted, row = model.predictor, matrix[0]
    tree = TreeStructure(boosted.nodes, boosted.categorical)
    values, weights = np.zeros((2, len(tree)))
    values[tree.is_leaf], weights[tree.is_leaf] = boosted.values.values, boosted.leaf_weights
    weights = tree.summed_upward(weights)

    @cache
    def worth(known, node=0):
        sides = [tree.left[node], tree.right[node]]
        if tree.is_leaf[node]:
            return values[node]
        if tree.column[node] in known:
            return worth(known, sides[int(row[tree.column[node]] > tree.threshold[node])])
        return np.average([worth(known, side) for side in sides], weights=weights[sides])

    found = explainer_of(model).contributions(row[None], range(1, 2))
    assert found.ravel() == pytest.approx(shapley_values(worth, 3), abs=1e-12)
