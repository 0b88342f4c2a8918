"""Default `hb.train` beside default CatBoost and chimeraboost: test loss, and time to fit.

The loss is log loss for classes and RMSE for numbers. Each fits the raw table on one thread, once
for each split, and is timed in processor seconds.
"""

import time
import warnings

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks import _boosters, _tables
from benchmarks._forests import US, mark
from benchmarks._timing import print_header, print_row
from benchmarks.boosting_defaults import CONTENDERS, measure, print_ratios

LABEL = "label to predict"


def auto(split, threads):
    def fit():
        fitted[:] = [hb.train(table, LABEL, task="classification", n_jobs=threads)]

    fitted, table = [], split.train.with_columns(pl.Series(LABEL, split.train_labels))
    return _boosters.Contender(fit, lambda: fitted[0].predict_proba(split.test))


def number_splits(name):
    """Shuffled 80/20 splits of a sample, as for classes."""
    frame, target = _tables.raw(name)
    frame = frame.sample(min(len(frame), _boosters.MOST_ROWS), shuffle=True, seed=0)
    values = frame[target].cast(pl.Float64).to_numpy()
    # The peers take neither dates nor truth values.
    frame = frame.drop(target).with_columns(
        pl.col(pl.Boolean).cast(pl.Int8), pl.selectors.temporal().to_physical()
    )
    for tested in range(2 if len(frame) < 7_000 else 1):
        test = np.arange(len(frame)) % 5 == tested
        yield _tables.Split(frame.filter(~test), values[~test], frame.filter(test), values[test])


def fit_numbers(contender, split):
    """The seconds to fit, the test predictions, and our 90% intervals."""
    if contender == US:
        table = split.train.with_columns(pl.Series(LABEL, split.train_labels))
        start, model = time.process_time(), hb.train(table, LABEL, n_jobs=1)
        seconds = time.process_time() - start
        return seconds, model.predict(split.test), model.predict_interval(split.test, 0.9)
    if contender == "CatBoost":
        from catboost import CatBoostRegressor

        model = CatBoostRegressor(thread_count=1, verbose=0, allow_writing_files=False)
    else:
        from chimeraboost import ChimeraBoostRegressor

        model = ChimeraBoostRegressor(thread_count=1, random_state=0)
    train, test, categories = _boosters.for_peers(split)
    start = time.process_time()
    model.fit(train, split.train_labels, cat_features=categories or None)
    return time.process_time() - start, model.predict(test), None


def measure_numbers(contender, name):
    """The mean RMSE, seconds and coverage over the table's splits."""
    found, splits = [], list(number_splits(name))
    with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
        if contender != "CatBoost":  # the others compile their kernels on first use
            first = splits[0]
            few = first._replace(train=first.train[:1000], train_labels=first.train_labels[:1000])
            fit_numbers(contender, few)
        for split in splits:
            (seconds, predicted, ends), truth = fit_numbers(contender, split), split.test_labels
            inside = np.nan if ends is None else (ends[:, 0] <= truth) & (truth <= ends[:, 1])
            found.append((np.sqrt(np.mean((predicted - truth) ** 2)), seconds, np.mean(inside)))
    return tuple(np.mean(found, axis=0))


def run(options):
    names = options.tables or [*_tables.SUITE, *_tables.REGRESSION]
    print("Test log loss (seconds to fit).\n")
    print_header("Table", *CONTENDERS)
    results, contenders = {}, CONTENDERS | {US: auto}
    for name in (name for name in names if name in _tables.SUITE and name != "food_reviews"):
        results[name] = {peer: measure(make, name) for peer, make in contenders.items()}
        print_row(mark(name), *("{:.4f} ({:.3g})".format(*each) for each in results[name].values()))
    print_ratios(results)

    print("\nTest RMSE (seconds to fit).\n")
    print_header("Table", *CONTENDERS, "Inside our 90% intervals")
    results = {}
    for name in (name for name in names if name in _tables.REGRESSION):
        found = {peer: measure_numbers(peer, name) for peer in CONTENDERS}
        results[name] = {peer: own[:2] for peer, own in found.items()}
        cells = ("{:.5g} ({:.3g})".format(*each) for each in results[name].values())
        print_row(mark(name), *cells, f"{found[US][2]:.1%}")
    print_ratios(results)
