"""Accuracy of `auto` beside the default forests of scikit-learn and YDF, on the raw tables.

All three are tested on the same fifths of a table: five for a small table, fewer for a large one.
"Noise" is two standard errors of the paired difference from the better peer.
"""

import warnings

import numpy as np
import pandas as pd
import ydf
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row

MOSTLY_REPEATS = ("military_branch", "skin")


def hornbeam(train, test, target):
    return hb.train(train, target).predict(test)


def scikit_learn(train, test, target):
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False)
    texts = make_column_selector(dtype_exclude="number")
    pipeline = make_pipeline(
        make_column_transformer((encoder, texts), remainder="passthrough"),
        RandomForestClassifier(n_jobs=-1, random_state=0),
    )
    return pipeline.fit(train.drop(columns=target), train[target]).predict(test)


def yggdrasil(train, test, target):
    return ydf.RandomForestLearner(label=target).train(train, verbose=0).predict_class(test)


CONTENDERS = {"Hornbeam auto": hornbeam, "scikit-learn": scikit_learn, "YDF": yggdrasil}


def rightness(name, contenders):
    """For each contender, whether it was right about each tested row."""
    frame, target = _tables.raw(name)
    table = pd.DataFrame({column.name: column.to_numpy() for column in frame})
    table[target] = table[target].astype(str)
    folds = list(KFold(5, shuffle=True, random_state=0).split(table))
    folds = folds[: 5 if len(table) < 10_000 else 2 if len(table) < 100_000 else 1]
    return [
        np.concatenate(
            [
                predict(table.iloc[train], table.iloc[test].drop(columns=target), target)
                == table[target].to_numpy()[test]
                for train, test in folds
            ]
        )
        for predict in contenders
    ]


def run(options):
    print_header("Table", "Rows tested", *CONTENDERS, "Lead on the better peer", "Noise")
    accuracies = []
    for name in _tables.names(options, generated=False):
        if name in MOSTLY_REPEATS:
            continue
        with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
            ours, *peers = right = rightness(name, CONTENDERS.values())
        gaps = ours.astype(float) - max(peers, key=np.mean)
        accuracies.append([np.mean(each) for each in right])
        print_row(
            name + " (held out)" * (name in _tables.HELD_OUT),
            len(ours),
            *(f"{accuracy:.4f}" for accuracy in accuracies[-1]),
            f"{gaps.mean():+.4f}",
            f"{2 * gaps.std() / np.sqrt(len(gaps)):.4f}",
        )
    print_row("Mean", "", *(f"{mean:.4f}" for mean in np.mean(accuracies, axis=0)), "", "")
