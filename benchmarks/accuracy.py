"""Default `hb.train` and default boosting, beside default CatBoost and chimeraboost.

Each fits the raw table on every core, once for each split. The loss is log loss for classes and
RMSE for numbers.
"""

import time
import warnings
from functools import partial

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks import _boosters, _tables
from benchmarks._forests import THREADS, mark, print_means
from benchmarks._timing import print_header, print_row

LABEL = "label to predict"
MOST_ROWS, MOST_ROWS_TIMES_CLASSES = 50_000, 520_000
WARM_UP_ROWS = 3_000
# CatBoost needs a quarter of an hour for each of these, so it runs only if `--tables` names them.
SLOW = {"portal_species", "tissue_genes"}


def splits(name):
    """Shuffled 80/20 splits of a sample, as frames and labels. A small table gives all five."""
    frame, target = _tables.raw(name)
    is_numbers = _tables.is_numbers(name)
    most = MOST_ROWS_TIMES_CLASSES // (1 if is_numbers else frame[target].n_unique())
    frame = frame.sample(min(len(frame), MOST_ROWS, most), shuffle=True, seed=0)
    labels = (
        frame[target].cast(pl.Float64) if is_numbers else frame[target].rank("dense").cast(int) - 1
    )
    labels, fifth = labels.to_numpy(), np.arange(len(frame)) % 5
    # The peers take neither dates nor truth values.
    frame = frame.drop(target).with_columns(
        pl.col(pl.Boolean).cast(pl.Int8), pl.selectors.temporal().to_physical()
    )
    for tested in range(5 if len(frame) < 1_000 else 2 if len(frame) < 7_000 else 1):
        train = fifth != tested
        test = ~train & (is_numbers | np.isin(labels, labels[train]))
        yield _tables.Split(frame.filter(train), labels[train], frame.filter(test), labels[test])


def hornbeam(model, split, is_numbers):
    """Like the other contenders, a function that fits, and the test rows for what it returns."""
    table = split.train.with_columns(pl.Series(LABEL, split.train_labels))
    task = "regression" if is_numbers else "classification"
    return partial(hb.train, table, LABEL, model=model, task=task), split.test


def catboost(split, is_numbers):
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if is_numbers else CatBoostClassifier
    return _peer(kind(thread_count=THREADS, verbose=0, allow_writing_files=False), split)


def chimeraboost(split, is_numbers):
    from chimeraboost import ChimeraBoostClassifier, ChimeraBoostRegressor

    kind = ChimeraBoostRegressor if is_numbers else ChimeraBoostClassifier
    return _peer(kind(thread_count=THREADS, random_state=0), split)


def _peer(model, split):
    """It gets pandas frames, with a word for a missing category."""
    train, test = (
        frame.with_columns(pl.col(pl.String).fill_null("missing")).to_pandas()
        for frame in (split.train, split.test)
    )
    categories = [at for at, kind in enumerate(split.train.dtypes) if kind == pl.String]
    return partial(model.fit, train, split.train_labels, cat_features=categories or None), test


CONTENDERS = {
    "train": partial(hornbeam, "auto"),
    "boosting": partial(hornbeam, "boosting"),
    "CatBoost": catboost,
    "chimeraboost": chimeraboost,
}


def run(options):
    from chimeraboost import warmup

    warmup()
    hb.warm_up()
    # food_reviews has only free text and an identifier, which Hornbeam leaves out.
    classes = [name for name in _tables.names(options, generated=False) if name != "food_reviews"]
    for loss, names in (("log loss", classes), ("RMSE", _tables.number_names(options))):
        print(f"\nTest {loss} (seconds to fit).\n")
        print_header("Table", *CONTENDERS, "Inside the 90% intervals")
        ratios = {}
        for name in names:
            with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
                found = {
                    title: measure(make, name)
                    for title, make in CONTENDERS.items()
                    if make is not catboost or name not in SLOW or options.tables
                }
            cells = ("{:.5g} ({:.3g})".format(*found[t]) if t in found else "" for t in CONTENDERS)
            print_row(mark(name), *cells, f"{found['train'][2]:.1%}" * _tables.is_numbers(name))
            for title, ratio in compare(found).items():
                ratios.setdefault(title, {})[name] = ratio
        print_means(ratios)


def measure(make, name):
    """The mean loss, seconds and coverage over the table's splits."""
    found, is_numbers, every = [], _tables.is_numbers(name), list(splits(name))
    if make is not catboost:  # the others compile their kernels on first use
        few = _tables.Split(*(part[:WARM_UP_ROWS] for part in every[0]))
        make(few, is_numbers)[0]()
    for split in every:
        (fit, test), truth = make(split, is_numbers), split.test_labels
        start, model = time.perf_counter(), fit()
        seconds, inside = time.perf_counter() - start, np.nan
        if is_numbers and isinstance(model, hb.Model):
            lower, upper = model.predict_interval(test, 0.9).T
            inside = np.mean((lower <= truth) & (truth <= upper))
        answers = model.predict(test) if is_numbers else model.predict_proba(test)
        found.append((_boosters.loss_of(answers, split, is_numbers), seconds, inside))
    return np.mean(found, axis=0)


def compare(found):
    """A peer's figure over ours, so that more is better for us."""
    loss = {title: max(own[0], _boosters.LEAST_LOSS) for title, own in found.items()}
    seconds = {title: own[1] for title, own in found.items()}
    return {
        f"{peer}'s {what} over {ours}'s": figures[peer] / figures[ours]
        for peer, what, ours, figures in (
            ("CatBoost", "loss", "train", loss),
            ("chimeraboost", "loss", "train", loss),
            ("CatBoost", "time", "train", seconds),
            ("chimeraboost", "loss", "boosting", loss),
            ("chimeraboost", "time", "boosting", seconds),
        )
        if peer in found
    }
