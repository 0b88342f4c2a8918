"""Logistic regression's `fit` beside scikit-learn's lbfgs and newton-cholesky, and intelex.

Columns are standardised, which the peers need. All run at their default tolerance, with as many
iterations as they want. "Excess" is how far a fit's objective ends above the lowest of the four.
"""

import logging
import time
from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race


def contenders():
    estimators = {
        "hornbeam": hb.LogisticRegression(),
        "lbfgs": LogisticRegression(max_iter=10_000),
        "newton-cholesky": LogisticRegression(solver="newton-cholesky", max_iter=10_000),
    }
    try:
        from sklearnex.linear_model import LogisticRegression as Intelex
    except ImportError:
        print("scikit-learn-intelex is not installed, so it is left out.\n")
        return estimators
    logging.getLogger("sklearnex").setLevel(logging.WARNING)
    return estimators | {"intelex": Intelex(max_iter=10_000)}


def objective(estimator, matrix, labels):
    """Mean cross-entropy and the L2 penalty at C = 1."""
    own = np.searchsorted(estimator.classes_, labels)
    likelihoods = estimator.predict_proba(matrix)[np.arange(len(labels)), own]
    return (np.square(estimator.coef_).sum() / 2 - np.log(likelihoods).sum()) / len(labels)


def run(options):
    estimators = contenders()
    print_header("table", *(f"{name}: ms (excess)" for name in estimators), "times the fastest")
    ratios = {}
    for table in _tables.names(options, min_rows=10_000):
        matrix, labels, _, _ = _tables.numeric(table)
        matrix = scale(matrix)
        seconds = {}
        for name, each in estimators.items():
            # Each races alone after a rest: the others' idle threads spin for a while, which
            # would take the cores from a fit that lasts milliseconds.
            time.sleep(0.3)
            seconds |= race({name: partial(each.fit, matrix, labels)}, options.repeats)[0]
        losses = {name: objective(each, matrix, labels) for name, each in estimators.items()}
        lowest = min(losses.values())
        cells = [f"{seconds[name] * 1e3:.1f} ({losses[name] - lowest:.0e})" for name in seconds]
        ours = seconds.pop("hornbeam")
        ratios[table] = min(seconds.values()) / ours
        print_row(table + " (held out)" * (table in _tables.HELD_OUT), *cells, ratios[table])
    print()
    for group, held_out in ("tuned on", False), ("held out", True):
        if some := [r for table, r in ratios.items() if (table in _tables.HELD_OUT) == held_out]:
            print(f"Geometric mean, {group}: {geometric_mean(some):.2f}; lowest {min(some):.2f}")
