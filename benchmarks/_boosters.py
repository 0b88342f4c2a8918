"""Each library's default booster, on tables with their categories and missing values."""

import numpy as np
import polars as pl

from benchmarks import _tables

MOST_ROWS = 50_000


def splits(name):
    """Shuffled 80/20 splits of a sample, as frames and labels. A small table gives all five."""
    frame, target = _tables.raw(name)
    frame = frame.sample(min(len(frame), MOST_ROWS), shuffle=True, seed=0)
    labels = frame[target].rank("dense").to_numpy().astype(np.int64) - 1
    frame = frame.drop(target).with_columns(pl.col(pl.Boolean).cast(pl.Int8))
    fifth = np.arange(len(frame)) % 5
    for tested in range(5 if len(frame) < 1_000 else 2 if len(frame) < 7_000 else 1):
        train = fifth != tested
        test = ~train & np.isin(labels, labels[train])
        yield _tables.Split(frame.filter(train), labels[train], frame.filter(test), labels[test])


def log_loss(probabilities, split):
    places = np.searchsorted(np.unique(split.train_labels), split.test_labels)
    return -np.log(np.maximum(probabilities[np.arange(len(places)), places], 1e-15)).mean()


def for_peers(split):
    """The frames in pandas, with a word for a missing category, and the categories' positions."""
    train, test = (
        frame.with_columns(pl.col(pl.String).fill_null("missing")).to_pandas()
        for frame in (split.train, split.test)
    )
    return train, test, [at for at, kind in enumerate(split.train.dtypes) if kind == pl.String]


def catboost(split, threads):
    """A function that fits, and one that gives a fitted model's probabilities for the test rows."""
    from catboost import CatBoostClassifier

    train, test, categories = for_peers(split)
    model = CatBoostClassifier(thread_count=threads, verbose=0, allow_writing_files=False)
    return (
        lambda: model.fit(train, split.train_labels, cat_features=categories),
        lambda: model.predict_proba(test),
    )


def chimeraboost(split, threads):
    from chimeraboost import ChimeraBoostClassifier

    train, test, categories = for_peers(split)
    model = ChimeraBoostClassifier(thread_count=threads, random_state=0)
    return (
        lambda: model.fit(train, split.train_labels, cat_features=categories or None),
        lambda: model.predict_proba(test),
    )
