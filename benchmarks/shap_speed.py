"""SHAP contributions to every class, beside shap and YDF, each on its own forest.

The forests have the same number of trees, features per split and unlimited depth. All may use
every core; shap uses one. The error is the furthest that a row's contributions are from adding up.
"""

import statistics

import numpy as np

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race
from hornbeam.core.threads import count_threads

TREES = 100
TRAINING_ROWS = 5_000
TABLES = ["penguins", "tissue_genes", "spambase", "magic", "letter", "adult", "mammography"]


def run(options):
    print_header("table", "rows", "hornbeam s", "shap s", "YDF s", "lead", "our error", "shap's")
    leads = {1: [], 20: []}
    for name in _tables.chosen(options, TABLES):
        split = _tables.numeric(name)
        explainers = _explainers(split.train[:TRAINING_ROWS], split.train_labels[:TRAINING_ROWS])
        for count, found in leads.items():
            rows = split.test[:count]
            contenders = {key: lambda f=f, rows=rows: f(rows) for key, f in explainers.items()}
            seconds, errors = race(contenders, options.repeats)
            found.append(min(seconds["shap"], seconds["YDF"]) / seconds["hornbeam"])
            shown = name + " (held out)" * (name in _tables.HELD_OUT)
            errors = errors["hornbeam"](), errors["shap"]()
            print_row(shown, len(rows), *seconds.values(), found[-1], *errors)
    for count, found in leads.items():
        print(
            f"\nLead on up to {count} rows, geometric mean: {statistics.geometric_mean(found):.1f}x"
        )


def _explainers(matrix, labels):
    """Each explains rows, and returns a function that measures its error."""
    import shap
    import ydf
    from sklearn.ensemble import RandomForestClassifier

    def columns(rows):
        return {f"x{i}": column for i, column in enumerate(rows.T)}

    model = hb.RandomForestClassifier(n_estimators=TREES).fit(matrix, labels).model_
    peer = RandomForestClassifier(TREES, random_state=0, n_jobs=-1).fit(matrix, labels)
    explainer = shap.TreeExplainer(peer)
    yggdrasil = ydf.RandomForestLearner(
        label="y",
        num_trees=TREES,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=int(matrix.shape[1] ** 0.5),
        winner_take_all=False,
        compute_oob_performances=False,
    ).train({**columns(matrix), "y": labels}, verbose=0)

    def error(baselines, values, probabilities):
        return float(np.abs(baselines + values.sum(axis=1) - probabilities).max())

    def ours(rows):
        explained = model.explain(rows)
        values = explained.by_class
        return lambda: error(explained.baselines, values, explained.probabilities)

    def theirs(rows):
        values = explainer.shap_values(rows, check_additivity=False)
        return lambda: error(explainer.expected_value, values, peer.predict_proba(rows))

    return {
        "hornbeam": ours,
        "shap": theirs,
        "YDF": lambda rows: yggdrasil.predict_shap(columns(rows), num_threads=count_threads(None)),
    }
