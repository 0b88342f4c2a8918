"""Four models on the same folds, and the columns that each relies on."""

from sklearn.datasets import load_iris

import hornbeam as hb

iris = load_iris(as_frame=True)
table = iris.data.assign(species=iris.target_names[iris.target])
models = {
    "depth-2 tree": hb.DecisionTreeClassifier(max_depth=2),
    "logistic": hb.LogisticRegression(),
    "forest": hb.RandomForestClassifier(),
    "depth-2 forest": hb.RandomForestClassifier(max_depth=2),
}

print(hb.compare(table, "species", models, metric="accuracy"))
for name, model in models.items():
    print(f"\n{name}")
    print(hb.evaluate(table, "species", model=model, importances=True).importances)
