"""Each library's booster: with its defaults, or spelled out to grow the same trees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks import _tables
from benchmarks._forests import US, columns_of

MOST_ROWS, MOST_ROWS_TIMES_CLASSES = 50_000, 520_000
LEAST_LOSS = 0.01  # a lower loss counts as this in a ratio, which would mean nothing near zero
BY_LEAVES = (US, "LightGBM", "XGBoost")
BY_DEPTH = (f"{US} at depth 5", "oneDAL", "YDF")


class Contender(NamedTuple):
    fit: Callable
    predict: Callable  # the last fit's probabilities for the test rows


def splits(name):
    """Shuffled 80/20 splits of a sample, as frames and labels. A small table gives all five."""
    frame, target = _tables.raw(name)
    most = min(MOST_ROWS, MOST_ROWS_TIMES_CLASSES // frame[target].n_unique())
    frame = frame.sample(min(len(frame), most), shuffle=True, seed=0)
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
    from catboost import CatBoostClassifier

    train, test, categories = for_peers(split)
    model = CatBoostClassifier(thread_count=threads, verbose=0, allow_writing_files=False)
    return Contender(
        lambda: model.fit(train, split.train_labels, cat_features=categories),
        lambda: model.predict_proba(test),
    )


def chimeraboost(split, threads):
    from chimeraboost import ChimeraBoostClassifier

    train, test, categories = for_peers(split)
    model = ChimeraBoostClassifier(thread_count=threads, random_state=0)
    return Contender(
        lambda: model.fit(train, split.train_labels, cat_features=categories or None),
        lambda: model.predict_proba(test),
    )


def hornbeam(split, threads):
    def fit():
        options = {"model": "boosting", "features": split.train.columns, "n_jobs": threads}
        fitted[:] = [hb.train(table, "label to predict", **options)]

    fitted, table = [], split.train.with_columns(pl.Series("label to predict", split.train_labels))
    return Contender(fit, lambda: fitted[0].predict_proba(split.test))


def round_count(split):
    """300 trees or so, and fewer on the large tables."""
    classes = len(np.unique(split.train_labels))
    trees = 300 if split.train.size < 2_000_000 else 100 if split.train.size < 6_000_000 else 50
    return max(10, trees // (classes if classes > 2 else 1))


def plain_estimators(rounds, threads):
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    same = {"n_estimators": rounds, "learning_rate": 0.1, "n_jobs": threads}
    ours = same | {"min_samples_leaf": 20, "l2_regularization": 1.0}
    return {
        US: hb.GradientBoostingClassifier(max_leaf_nodes=31, **ours),
        "LightGBM": LGBMClassifier(num_leaves=31, reg_lambda=1.0, verbose=-1, **same),
        "XGBoost": XGBClassifier(max_leaves=31, max_depth=0, grow_policy="lossguide", **same),
        BY_DEPTH[0]: hb.GradientBoostingClassifier(max_depth=5, max_leaf_nodes=None, **ours),
    }


def plain_models(split, rounds, threads):
    """The input is already in the form that each likes."""
    labels = np.unique(split.train_labels, return_inverse=True)[1]
    models = {
        name: Contender(
            lambda model=model: model.fit(split.train, labels),
            lambda model=model: model.predict_proba(split.test),
        )
        for name, model in plain_estimators(rounds, threads).items()
    }
    peers = {"oneDAL": _onedal, "YDF": _ydf}
    return models | {name: make(split, labels, rounds, threads) for name, make in peers.items()}


def _onedal(split, labels, rounds, threads):
    import daal4py

    daal4py.daalinit(threads)
    train, test = split.train.astype(np.float32), split.test.astype(np.float32)
    same, fitted = {"nClasses": int(labels.max()) + 1, "fptype": "float"}, []

    def fit():
        learner = daal4py.gbt_classification_training(
            maxIterations=rounds,
            maxTreeDepth=5,
            shrinkage=0.1,
            minObservationsInLeafNode=20,
            maxBins=255,
            minBinSize=1,
            **same,
        )
        fitted[:] = [learner.compute(train, labels.astype(np.float32)[:, None]).model]

    def predict():
        wanted = "computeClassProbabilities"
        predictor = daal4py.gbt_classification_prediction(resultsToEvaluate=wanted, **same)
        return predictor.compute(test, fitted[0]).probabilities

    return Contender(fit, predict)


def _ydf(split, labels, rounds, threads):
    import ydf

    sample = slice(max(1000, 1_000_000 // split.train.shape[1]))  # enough to fill its trees
    train, test = (
        columns_of(rows.astype(np.float32)) for rows in (split.train[sample], split.test)
    )
    learner = ydf.GradientBoostedTreesLearner(
        label="label",
        num_trees=rounds,
        max_depth=6,
        min_examples=20,
        validation_ratio=0.0,
        early_stopping="NONE",
        discretize_numerical_columns=True,
        num_threads=threads,
    )  # it counts the root as a level
    fitted = []

    def fit():
        fitted[:] = [learner.train(train | {"label": labels[sample]}, verbose=0)]

    return Contender(fit, lambda: fitted[0].predict(test, num_threads=threads))
