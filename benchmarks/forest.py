"""Fitting a forest and predicting a batch, beside every peer."""

from functools import partial

import numpy as np

from benchmarks import _chart, _tables
from benchmarks._forests import (
    THREADS,
    US,
    columns_of,
    fitters,
    lead,
    mark,
    onnx_session,
    print_means,
    tree_count,
)
from benchmarks._timing import print_header, print_row, race


def run(options):
    fit_leads, over_scikit_learn, predict_leads, predict_rows = {}, {}, {}, []
    print(f"Seconds to fit on {THREADS} threads (test accuracy).\n")
    for position, name in enumerate(_tables.names(options)):
        split = _tables.numeric(name)
        trees = tree_count(split)
        fit, models = race(fitters(split, trees), options.repeats)
        predict, answers = race(_predictors(models, split), 3 * options.repeats)
        scores = {peer: _accuracy(answer, split) for peer, answer in answers.items()}
        if position == 0:
            print_header("Table", "Trees", *fit, "Lead")
        cells = (f"{seconds:.3g} ({scores[peer]:.3f})" for peer, seconds in fit.items())
        print_row(mark(name), trees, *cells, lead(fit))
        predict_rows.append((mark(name), *(1e3 * s for s in predict.values()), lead(predict)))
        if len(split.train) + len(split.test) >= 1000:
            fit_leads[name], predict_leads[name] = lead(fit), lead(predict)
            over_scikit_learn[name] = fit["scikit-learn"] / fit[US]
    print("\nMilliseconds for `predict_proba` on the test rows.\n")
    print_header("Table", *predict, "Lead")
    for row in predict_rows:
        print_row(*row)
    ratios = {"Fit lead": fit_leads, "Fit over scikit-learn": over_scikit_learn}
    print_means(ratios | {"Predict lead": predict_leads})
    _chart.LEADS |= {"Forest fit, classes": fit_leads, "Forest prediction, classes": predict_leads}


def _predictors(models, split):
    narrow = split.test.astype(np.float32)
    columns, session = columns_of(narrow), onnx_session(models["scikit-learn"], narrow, THREADS)
    return {
        name: lambda model=model: model.predict_proba(split.test) for name, model in models.items()
    } | {
        "YDF": _ydf_predictor(models["YDF"], columns),
        "onnxruntime": lambda: session.run(["probabilities"], {"X": narrow})[0],
    }


def _ydf_predictor(model, columns):
    predict = partial(model.predict, columns, num_threads=THREADS)
    try:
        predict()
    except ValueError:  # its fast engine refuses very large trees
        return partial(predict, use_slow_engine=True)
    return predict


def _accuracy(probabilities, split):
    chosen = probabilities.argmax(axis=1) if probabilities.ndim == 2 else probabilities > 0.5
    return np.mean(np.unique(split.train_labels)[chosen.astype(int)] == split.test_labels)
