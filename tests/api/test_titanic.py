"""The results that k2works' getting-started-machine-learning publishes for its Titanic split."""

import json

import pytest

import hornbeam as hb

FEATURES = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]
STEPS = [
    hb.GroupMedianImputer("Age", by=["Pclass", "Sex"]),
    hb.MostFrequentImputer("Embarked"),
    hb.DummyEncoder(["Sex", "Embarked"]),
]


@pytest.fixture(scope="module")
def published(data_dir):
    return json.loads((data_dir / "titanic-published.json").read_text())


@pytest.fixture(scope="module")
def table(data_dir):
    return hb.read_table(data_dir / "titanic.csv")


def train(rows, max_depth, class_weight):
    tree = hb.DecisionTreeClassifier(
        max_depth=max_depth, class_weight=class_weight, ties="first_seen"
    )
    return hb.train(rows, target="Survived", features=FEATURES, steps=STEPS, model=tree)


def test_training_reproduces_all_twenty_results(table, published):
    assert len(published["results"]) == 20
    for result in published["results"]:
        model = train(table[published["train"]], result["max_depth"], result["class_weight"])
        scores = hb.evaluate(table[published["test"]], model=model).test
        found = {
            "survivors_found": scores.per_class[1].found,
            "test_accuracy": round(scores.accuracy, 3),
        }
        assert result == result | found


def test_one_sweep_reproduces_them_too(table, published):
    sweep = hb.sweep(
        table,
        "Survived",
        features=FEATURES,
        steps=STEPS,
        ties="first_seen",
        depths=range(1, 11),
        folds=[(published["train"], published["test"])],
    )
    points = {(point.value, point.class_weight): point for point in sweep.points}
    for result in published["results"]:
        point = points[result["max_depth"], result["class_weight"] or "none"]
        assert point.per_class[1].found == result["survivors_found"]
        assert round(point.test, 3) == result["test_accuracy"]
    assert [round(points[5, weight].train, 3) for weight in ("none", "balanced")] == [0.854, 0.848]


def test_the_saved_balanced_model_answers_for_new_passengers(table, published, tmp_path):
    train(table[published["train"]], 5, "balanced").save(tmp_path / "survival.hb")
    passengers = [(1, "female", None, 0, 0, 50, "C"), (3, "male", None, 0, 0, 8, "S")]
    records = [dict(zip(FEATURES, values, strict=True)) for values in passengers]
    assert hb.load(tmp_path / "survival.hb").predict(records).tolist() == [1, 0]
