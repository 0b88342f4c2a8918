"""Default boosting beside default CatBoost and chimeraboost: test log loss, and time to fit.

Each fits the raw table on one thread, once for each split, and is timed in processor seconds.
"""

import time
import warnings

import numpy as np

import hornbeam as hb
from benchmarks import _boosters, _tables
from benchmarks._forests import US, mark, print_means
from benchmarks._timing import print_header, print_row

CONTENDERS = {
    US: _boosters.hornbeam,
    "CatBoost": _boosters.catboost,
    "chimeraboost": _boosters.chimeraboost,
}


def run(options):
    print("Test log loss (seconds to fit).\n")
    print_header("Table", *CONTENDERS)
    results = {}
    for name in _tables.names(options, generated=False):
        results[name] = {peer: measure(make, name) for peer, make in CONTENDERS.items()}
        print_row(mark(name), *("{:.4f} ({:.3g})".format(*each) for each in results[name].values()))
    print_ratios(results)


def measure(make, name):
    """The mean loss and seconds over the table's splits."""
    found, splits = [], list(_boosters.splits(name))
    with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
        if make is not _boosters.catboost:  # the others compile their kernels on first use
            make(
                splits[0]._replace(
                    train=splits[0].train[:3000], train_labels=splits[0].train_labels[:3000]
                ),
                1,
            ).fit()
        for split in splits:
            model, start = make(split, 1), time.process_time()
            model.fit()
            seconds = time.process_time() - start
            found.append((_boosters.log_loss(model.predict(), split), seconds))
    return tuple(np.mean(found, axis=0))


def print_ratios(results):
    ratios = {}
    for name, own in results.items():
        losses = {peer: max(loss, _boosters.LEAST_LOSS) for peer, (loss, _) in own.items()}
        for peer in list(own)[1:]:
            ratios.setdefault(f"{peer}'s loss over ours", {})[name] = losses[peer] / losses[US]
            ratios.setdefault(f"{peer}'s time over ours", {})[name] = own[peer][1] / own[US][1]
    print_means(ratios)
