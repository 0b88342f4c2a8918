"""Each library's booster, spelled out to grow the same trees."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import hornbeam as hb
from benchmarks._forests import US, columns_of

LEAST_LOSS = 0.01  # a lower log loss counts as this in a ratio, which would mean nothing near zero
BY_LEAVES = (US, "LightGBM", "XGBoost")
BY_DEPTH = (f"{US} at depth 5", "oneDAL", "YDF")


class Contender(NamedTuple):
    fit: Callable
    predict: Callable  # the last fit's probabilities or numbers for the test rows


def loss_of(answers, split, is_numbers):
    """RMSE or log loss on the test rows. Of two classes, the second's probability is enough."""
    if is_numbers:
        return np.sqrt(np.mean((answers.ravel() - split.test_labels) ** 2))
    answers = answers if answers.ndim == 2 else np.c_[1 - answers, answers]
    places = np.searchsorted(np.unique(split.train_labels), split.test_labels)
    return -np.log(np.maximum(answers[np.arange(len(places)), places], 1e-15)).mean()


def round_count(split, is_numbers=False):
    """300 trees or so, and fewer on the large tables."""
    classes = 1 if is_numbers else len(np.unique(split.train_labels))
    trees = 300 if split.train.size < 2_000_000 else 100 if split.train.size < 6_000_000 else 50
    return max(10, trees // (classes if classes > 2 else 1))


def plain_estimators(rounds, threads, is_numbers=False):
    import lightgbm
    import xgboost

    kind = "Regressor" if is_numbers else "Classifier"
    same = {"n_estimators": rounds, "learning_rate": 0.1, "n_jobs": threads}
    ours = partial(
        getattr(hb, f"GradientBoosting{kind}"), min_samples_leaf=20, l2_regularization=1.0, **same
    )
    return {
        US: ours(max_leaf_nodes=31),
        "LightGBM": getattr(lightgbm, f"LGBM{kind}")(
            num_leaves=31, reg_lambda=1.0, verbose=-1, **same
        ),
        "XGBoost": getattr(xgboost, f"XGB{kind}")(
            max_leaves=31, max_depth=0, grow_policy="lossguide", **same
        ),
        BY_DEPTH[0]: ours(max_depth=5, max_leaf_nodes=None),
    }


def plain_models(split, rounds, threads, is_numbers):
    """The input is already in the form that each likes."""
    if not is_numbers:
        split = split._replace(train_labels=np.unique(split.train_labels, return_inverse=True)[1])
    models = {
        name: Contender(
            partial(model.fit, split.train, split.train_labels),
            partial(model.predict if is_numbers else model.predict_proba, split.test),
        )
        for name, model in plain_estimators(rounds, threads, is_numbers).items()
    }
    peers = {"oneDAL": _onedal, "YDF": _ydf}
    return models | {name: make(split, rounds, threads, is_numbers) for name, make in peers.items()}


def _onedal(split, rounds, threads, is_numbers):
    import daal4py

    daal4py.daalinit(threads)
    train, labels, test, _ = (part.astype(np.float32) for part in split)
    task, same, fitted = "regression" if is_numbers else "classification", {"fptype": "float"}, []
    same |= {} if is_numbers else {"nClasses": int(labels.max()) + 1}

    def fit():
        learner = getattr(daal4py, f"gbt_{task}_training")(
            maxIterations=rounds,
            maxTreeDepth=5,
            shrinkage=0.1,
            minObservationsInLeafNode=20,
            maxBins=255,
            minBinSize=1,
            **same,
        )
        fitted[:] = [learner.compute(train, labels[:, None]).model]

    def predict():
        if is_numbers:
            return daal4py.gbt_regression_prediction(**same).compute(test, fitted[0]).prediction
        wanted = "computeClassProbabilities"
        predictor = daal4py.gbt_classification_prediction(resultsToEvaluate=wanted, **same)
        return predictor.compute(test, fitted[0]).probabilities

    return Contender(fit, predict)


def _ydf(split, rounds, threads, is_numbers):
    import ydf

    sample = slice(max(1000, 1_000_000 // split.train.shape[1]))  # enough to fill its trees
    train, test = (
        columns_of(rows.astype(np.float32)) for rows in (split.train[sample], split.test)
    )
    learner = ydf.GradientBoostedTreesLearner(
        label="label",
        task=ydf.Task.REGRESSION if is_numbers else ydf.Task.CLASSIFICATION,
        num_trees=rounds,
        max_depth=6,  # it counts the root as a level
        min_examples=20,
        validation_ratio=0.0,
        early_stopping="NONE",
        discretize_numerical_columns=True,
        num_threads=threads,
    )
    fitted = []

    def fit():
        fitted[:] = [learner.train(train | {"label": split.train_labels[sample]}, verbose=0)]

    return Contender(fit, lambda: fitted[0].predict(test, num_threads=threads))
