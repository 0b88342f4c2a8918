"""Class weights find more survivors. Then the model is saved, loaded and asked about new people.

Usage: python titanic_class_weights.py TITANIC.csv MODEL.hb
"""

import sys

import hornbeam as hb

table, model_file = sys.argv[1:]
features = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]
steps = [
    hb.GroupMedianImputer("Age", by=["Pclass", "Sex"]),
    hb.MostFrequentImputer("Embarked"),
    hb.DummyEncoder(["Sex", "Embarked"]),
]
choices = {"features": features, "steps": steps, "model": "tree", "max_depth": 5}

for class_weight in (None, "balanced"):
    scores = hb.evaluate(table, "Survived", class_weight=class_weight, **choices).test
    survivors = scores.per_class[1]
    print(
        f"class_weight={class_weight}: accuracy {scores.accuracy:.3f}, "
        f"found {survivors.found} of {survivors.rows} survivors"
    )

hb.train(table, "Survived", class_weight="balanced", **choices).save(model_file)
model = hb.load(model_file)
for passenger in [(1, "female", None, 0, 0, 50, "C"), (3, "male", None, 0, 0, 8, "S")]:
    answer = model.predict_one(dict(zip(features, passenger, strict=True)))
    print(f"{passenger} -> {answer.label} (chance of survival {answer.probabilities[1]:.0%})")
