"""A depth sweep, cross-validation and permutation importance beside the same in scikit-learn.

Both sides get the same numbers, five stratified folds or five shuffles, and every core. Both score
the training side too. Hornbeam's times include reading and encoding the table. The tables are
small, as scikit-learn needs minutes for a large one.
"""

from statistics import geometric_mean

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import StratifiedKFold, cross_validate, validation_curve
from sklearn.tree import DecisionTreeClassifier

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race

TABLES = ["credit_scoring", "telco_churn", "mammography", "magic"]
DEPTHS = [*range(1, 11), None]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def depth_sweep(split):
    table = as_table(split.train, split.train_labels)

    def ours():
        return hb.sweep(table, "y", depths=DEPTHS, class_weights=[None]).best.test

    def theirs():
        _, test = validation_curve(
            DecisionTreeClassifier(random_state=0),
            *split[:2],
            param_name="max_depth",
            param_range=DEPTHS,
            cv=FOLDS,
            n_jobs=-1,
        )
        return test.mean(axis=1).max()

    return ours, theirs


def cross_validation(model, peer):
    def contenders(split):
        table = as_table(split.train, split.train_labels)

        def theirs():
            scores = cross_validate(peer, *split[:2], cv=FOLDS, **options)
            return scores["test_score"].mean()

        # A forest spreads its trees over the cores; for a tree the folds are spread.
        options = {"return_train_score": True, "n_jobs": None if model == "forest" else -1}
        return lambda: hb.compare(table, "y", [model], metric="accuracy").best.mean, theirs

    return contenders


def importance(split):
    table = as_table(split.test, split.test_labels)
    model = hb.train(as_table(split.train, split.train_labels), "y", model="forest")
    peer = RandomForestClassifier(n_jobs=-1, random_state=0).fit(*split[:2])
    peer.n_jobs = 1  # spreading the columns is quicker than spreading the trees

    def theirs():
        return permutation_importance(peer, *split[2:], n_jobs=-1).importances_mean.max()

    return (
        lambda: hb.permutation_importance(model, table, metric="accuracy").columns[0].mean,
        theirs,
    )


WORK = {
    "Depth sweep": depth_sweep,
    "Cross-validation, tree": cross_validation("tree", DecisionTreeClassifier(random_state=0)),
    "Cross-validation, forest": cross_validation(
        "forest", RandomForestClassifier(n_jobs=-1, random_state=0)
    ),
    "Permutation importance": importance,
}


def as_table(matrix, labels):
    return pl.DataFrame(matrix).with_columns(y=np.asarray(labels))


def run(options):
    names = _tables.chosen(options, TABLES)
    print_header("Work", "Table", "Hornbeam s", "scikit-learn s", "Ratio", "Result, ours / theirs")
    for work, contenders in WORK.items():
        ratios = {False: [], True: []}
        for name in names:
            ours, theirs = contenders(_tables.numeric(name))
            seconds, results = race({"ours": ours, "theirs": theirs}, options.repeats)
            held_out = name in _tables.HELD_OUT
            ratios[held_out].append(seconds["theirs"] / seconds["ours"])
            found = f"{results['ours']:.3f} / {results['theirs']:.3f}"
            label = name + " (held out)" * held_out
            print_row(work, label, *seconds.values(), ratios[held_out][-1], found)
        for held_out, some in ratios.items():
            if some:
                label = "geometric mean" + " (held out)" * held_out
                print_row(work, label, "", "", geometric_mean(some), "")
