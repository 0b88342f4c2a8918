"""Fitting a regression forest beside every peer, and one regression tree beside scikit-learn."""

from functools import partial

import numpy as np
import sklearn.tree

import hornbeam
from benchmarks import _chart, _tables
from benchmarks._forests import THREADS, US, columns_of, fitters, lead, mark, print_means
from benchmarks._timing import print_header, print_row, race

TREES = {US: hornbeam.DecisionTreeRegressor, "scikit-learn": sklearn.tree.DecisionTreeRegressor}


def run(options):
    print(f"Seconds to fit on {THREADS} threads (test RMSE).\n")
    forest_leads, tree_leads, tree_rows = {}, {}, []
    for position, name in enumerate(_tables.number_names(options)):
        split = _tables.numeric(name)
        trees = 4 if len(split.train) > 100_000 else 20
        forest_leads[name], cells = _race(fitters(split, trees, regression=True), split, options)
        if position == 0:
            print_header("Table", "Trees", *cells, "Lead")
        print_row(mark(name), trees, *cells.values(), forest_leads[name])
        alone = {
            peer: partial(kind(random_state=0).fit, *split[:2]) for peer, kind in TREES.items()
        }
        tree_leads[name], cells = _race(alone, split, options)
        tree_rows.append((mark(name), *cells.values(), tree_leads[name]))
    print("\nOne tree, with every column.\n")
    print_header("Table", *TREES, "Lead")
    for row in tree_rows:
        print_row(*row)
    print_means({"Forest lead": forest_leads, "Tree lead": tree_leads})
    _chart.LEADS["Forest fit, numbers"] = forest_leads


def _race(contenders, split, options):
    seconds, models = race(contenders, options.repeats)
    cells = {
        peer: f"{seconds[peer]:.3g} ({_rmse(peer, models[peer], split):.5g})" for peer in models
    }
    return lead(seconds), cells


def _rmse(peer, model, split):
    if peer == "YDF":  # its fast engine refuses very large trees
        predicted = model.predict(columns_of(split.test.astype(np.float32)), use_slow_engine=True)
    else:
        predicted = model.predict(split.test)
    return np.sqrt(np.mean((predicted - split.test_labels) ** 2))
