"""Print a hash of each kind of tree model, and of its raw scores, on a small table."""

import hashlib

import numpy as np

import hornbeam as hb

# Only arithmetic that every processor rounds alike makes the table.
random, n_rows = np.random.default_rng(0), 2000
wide, narrow, gappy = random.random((3, n_rows))
shop = random.integers(12, size=n_rows)
signal = wide * narrow + gappy + shop % 3 / 4 + random.random(n_rows) / 2
table = {
    "wide": wide,
    "narrow": np.floor(narrow * 20),
    "gappy": np.where(random.random(n_rows) < 0.1, np.nan, gappy),
    "shop": [f"shop {code}" for code in shop],
    "two": signal > 1.2,
    "three": np.digitize(signal, [1, 1.5]),
}
models = {
    "tree": {},
    "forest": {"n_estimators": 5, "criterion": "entropy"},
    "boosting": {"n_estimators": 20},
}
for name, settings in models.items():
    for target in ("two", "three"):
        model = hb.train(table, target, model=name, features=list(table)[:4], n_jobs=1, **settings)
        matrix = model.encode(table)
        # Batches and single rows take different kernels.
        scores = np.r_[model.scores(matrix, 1), model.scores(matrix[:1], 1)]
        parts = [hashlib.sha256(part).hexdigest()[:8] for part in (*model.predictor.nodes, scores)]
        print(name, target, *parts)
