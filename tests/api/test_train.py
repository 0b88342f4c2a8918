import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import hornbeam as hb
from hornbeam.learners.trees.forest import TreeLearner

MODELS = ["auto", "tree", "pruned_tree", "forest", "logistic"]


@pytest.fixture(scope="module")
def penguins(penguins_csv):
    return hb.read_table(penguins_csv)


@pytest.fixture
def saved(tmp_path):
    def as_bytes(model):
        model.save(tmp_path / "model.hb")
        return (tmp_path / "model.hb").read_bytes()

    return as_bytes


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_a_raw_table_and_scoring_does_not_change_it(penguins, saved, name):
    shares = []
    run = hb.train_and_score(penguins, "species", model=name, progress=shares.append)
    assert run.model.provenance.rows == run.evaluation.test.rows == 344
    assert run.evaluation.test.accuracy > 0.94
    assert saved(run.model) == saved(hb.train(penguins, "species", model=name, n_jobs=1))
    assert shares == sorted(shares)
    assert 0 <= shares[0] <= shares[-1] <= 1


def test_names_estimators_and_learners_give_the_same_file(penguins_csv, saved):
    by_name = saved(hb.train(penguins_csv, "species", model="tree", max_depth=2, seed=3))
    for kind in (hb.DecisionTreeClassifier, TreeLearner):
        model = kind(max_depth=2, random_state=3)
        assert saved(hb.train(pd.read_csv(penguins_csv), "species", model=model)) == by_name


def test_says_which_columns_and_rows_it_left_out(penguins):
    table = penguins.with_row_index("id").with_columns(
        pl.when(pl.col("id") >= 4).then("species"), same=1, w=2.0, nest=pl.col("id") // 2
    )
    with pytest.warns(hb.HornbeamWarning, match="Left out 4 of 344 rows"):
        run = hb.train_and_score(
            table, "Species ", model="tree", drop="year", weights="w", group_by="nest"
        )
    reasons = {
        "id": "identifier",
        "same": "constant",
        "w": "weights",
        "nest": "groups",
        "year": "dropped",
    }
    assert (run.left_out, run.unlabelled_rows, run.model.provenance.rows) == (reasons, 4, 340)
    assert not set(reasons) & set(run.model.schema.names)


def test_weights_act_as_repeated_rows(penguins):
    counts = np.random.default_rng(0).integers(0, 4, 344)
    repeated = hb.train(penguins[np.repeat(np.arange(344), counts)], "species", model="tree")
    for table, weights in ((penguins, counts), (penguins.with_columns(w=counts), "w")):
        model = hb.train(table, "species", model="tree", weights=weights)
        assert np.array_equal(model.predict_proba(penguins), repeated.predict_proba(penguins))


@pytest.mark.parametrize("wrap", [list, pd.Categorical])
@pytest.mark.parametrize(
    "labels", [["0", "1"], ["false", "true"], [1, 2], [False, True], [0.5, 1.5]]
)
def test_a_frames_labels_come_back_with_their_type(labels, wrap):
    table = pd.DataFrame({"x": [1, 2] * 5, "y": wrap(labels * 5)})
    model = hb.train(table, "y", model="tree")
    assert list(map(repr, model.predict(table[:2]).tolist())) == list(map(repr, labels))
    assert hb.evaluate(table[:4], model=model).test.accuracy == 1


def test_labels_and_weights_with_decimal_commas_can_be_scored(tmp_path):
    (path := tmp_path / "t.csv").write_text("x;w;y\n" + "1;0,5;1,5\n2;1,25;2,5\n" * 10)
    model = hb.train(path, "y", model="tree", weights="w")
    with pytest.warns(hb.HornbeamWarning, match="own training rows"):
        assert hb.evaluate(path, model=model).test.majority_accuracy == pytest.approx(1.25 / 1.75)


def test_a_declared_missing_value_is_remembered():
    model = hb.train(
        {"x": [-9, 1, 2, 3] * 3, "y": [1, 0, 0, 1] * 3}, "y", model="tree", missing="x=-9"
    )
    assert model.predict({"x": [-9, -8]}).tolist() == [1, 0]


def test_a_model_that_a_fold_could_not_apply_is_kept_without_scores():
    table = {"kind": ["a", "b"] * 10 + ["rare"], "y": [0, 1] * 10 + [1]}
    with pytest.warns(hb.HornbeamWarning, match="not scored.*'kind' has a missing, unseen"):
        run = hb.train_and_score(table, "y", model="logistic", steps=[hb.DummyEncoder()])
    assert (run.evaluation, run.model.predict_one({"kind": "b"}).label) == (None, 1)


def test_a_dropped_column_can_still_order_the_folds(penguins):
    run = hb.train_and_score(penguins, "species", model="tree", drop="year", order_by="Year")
    assert "year" not in run.model.schema.names
    assert run.evaluation.test.rows == (penguins["year"] > 2007).sum()


def test_class_weights_may_spell_labels_as_text():
    table = {"x": [0, 0, 0, 1], "y": [False, False, True, True]}
    model = hb.train(table, "y", model="tree", class_weight={"true": 5})
    assert model.predict_one({"x": 0}).label is True


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("labels", ["ab", "aab", "aaaaaaaaaaab", "aaaaaabbbbbc"])
def test_tiny_tables_and_classes_of_one_row_break_nothing(name, labels):
    table = {
        "x": [ord(label) + place / 100 for place, label in enumerate(labels)],
        "y": list(labels),
    }
    run = hb.train_and_score(table, "y", model=name, sweep=True)
    assert run.model.classes == tuple(sorted(set(labels)))
    assert run.evaluation.test.per_class[-1].found == 0


@pytest.mark.parametrize("name", MODELS)
def test_one_weighted_row_is_learned_but_cannot_be_scored(name):
    table = {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}
    with pytest.warns(hb.HornbeamWarning, match="too few rows"):
        run = hb.train_and_score(table, "y", model=name, weights=[0, 1, 0, 0])
    assert run.model.predict(table).tolist() == [1] * 4
    assert run.evaluation is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "specis"}, "Did you mean 'species'"),
        ({"model": "forrest"}, "Did you mean 'forest'"),
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
        ({"model": "logistic", "max_depth": 2}, "max_depth does not apply to a logistic model"),
        ({"model": SVC()}, "not SVC"),
        ({"model": hb.DecisionTreeClassifier}, "not the class itself"),
        ({"steps": [StandardScaler()]}, "A step must be"),
        ({"features": ["species", "year"]}, "cannot be a feature"),
        ({"weights": "body_mass_g"}, "'body_mass_g' holds nothing in row 4"),
        ({"weights": [1, 2]}, "344 weights are needed"),
        ({"group_by": "sex"}, "no value in 11 rows"),
        ({"order_by": "island"}, "neither numbers nor dates"),
        ({"class_weight": {"Adele": 2}}, "Did you mean 'Adelie'"),
        ({"model": "logistic", "steps": [hb.DummyEncoder()]}, "'bill_length_mm'"),
    ],
)
def test_mistakes_are_named(penguins, options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.train(penguins, **{"target": "species", **options})


SMALL = {"x": [1.0, None, 8.0, 9.0], "word": list("pqpq"), "y": list("aabb")}


def test_words_are_refused_as_weights():
    with pytest.raises(hb.InputError, match="weight column 'word' must hold numbers"):
        hb.train(SMALL, "y", model="tree", weights="word")


def test_labels_given_in_place_of_the_targets_name_are_refused():
    with pytest.raises(hb.InputError, match="must be the name of"):
        hb.train(SMALL, SMALL["y"])


def test_one_step_needs_no_list():
    assert len(hb.train(SMALL, "y", model="tree", steps=hb.MeanImputer()).steps) == 1
