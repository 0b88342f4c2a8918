import pytest

import hornbeam as hb


@pytest.mark.parametrize("settings", [{}, {"ccp_alpha": 0.01}, {"max_leaf_nodes": 5}])
def test_each_depth_scores_as_a_tree_fitted_to_that_depth(penguins_csv, settings):
    found = hb.sweep(penguins_csv, "species", depths=[None, 3, 0, 1], **settings)
    assert [point.value for point in found.points] == [0, 1, 3, None] * 2
    for point in found.points:
        weight = None if point.class_weight == "none" else point.class_weight
        tree = hb.DecisionTreeClassifier(max_depth=point.value, class_weight=weight, **settings)
        alone = hb.compare(penguins_csv, "species", [tree], metric="accuracy").best
        assert (point.train, point.test, point.spread) == (alone.train, alone.mean, alone.spread)
    assert found.best.test == max(point.test for point in found.points)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_each_size_scores_as_a_forest_of_that_size(penguins_csv, metric):
    for point in hb.sweep(penguins_csv, "species", trees=[1, 4, 9], metric=metric).points:
        forest = hb.RandomForestClassifier(n_estimators=point.value)
        alone = hb.compare(penguins_csv, "species", [forest], metric=metric).best
        assert (point.train, point.test) == (alone.train, alone.mean)


@pytest.mark.parametrize(("swept", "setting"), [("trees", "n_estimators"), ("depths", "max_depth")])
def test_each_point_scores_as_boosting_with_that_setting(penguins_csv, swept, setting):
    options = {"metric": "log_loss", "folds": 2}
    boosting = hb.GradientBoostingClassifier(n_estimators=5)
    found = hb.sweep(
        penguins_csv, "species", model=boosting, class_weights=[None], **{swept: [1, 3]}, **options
    )
    assert found.points[0].test > found.points[1].test
    assert str(found).splitlines()[-1].endswith("best")
    for point in found.points:
        boosting.set_params(**{setting: point.value})
        assert point.test == hb.compare(penguins_csv, "species", [boosting], **options).best.mean


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depths": [-1, 2]}, "max_depth must be"),
        ({"depths": []}, "at least one"),
        ({"depths": [1], "trees": [1]}, "not both"),
        ({"model": "logistic"}, "no max_depth"),
        ({"model": "auto"}, "tree, forest or boosting"),
    ],
)
def test_impossible_sweeps_are_refused(penguins_csv, options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.sweep(penguins_csv, "species", **options)
