"""Fitting one tree, beside scikit-learn."""

import sklearn.tree

import hornbeam
from benchmarks import _tables
from benchmarks._forests import US, lead, mark, print_means
from benchmarks._timing import print_header, print_row, race

KINDS = {US: hornbeam.DecisionTreeClassifier, "scikit-learn": sklearn.tree.DecisionTreeClassifier}


def run(options):
    print("Seconds to fit (test accuracy).\n")
    print_header("Table", *KINDS, "Lead")
    leads = {}
    for name in _tables.names(options, min_rows=1000):
        split = _tables.numeric(name)
        seconds, trees = race(
            {n: _fitter(kind, split) for n, kind in KINDS.items()}, options.repeats
        )
        scores = {peer: tree.score(split.test, split.test_labels) for peer, tree in trees.items()}
        leads[name] = lead(seconds)
        print_row(mark(name), *(f"{seconds[n]:.3g} ({scores[n]:.3f})" for n in KINDS), leads[name])
    print_means({"Lead": leads})


def _fitter(kind, split):
    return lambda: kind(random_state=0).fit(split.train, split.train_labels)
