"""Fitting the same boosted trees and predicting a batch, beside every peer, on 1 thread and on all.

Each has a rate of 0.1, an L2 penalty of 1, its own default bins, and at least 20 rows in a leaf
where it has that setting. LightGBM and XGBoost grow 31 leaves, as does Hornbeam. oneDAL and YDF
grow five levels, so Hornbeam does that too. A test loss follows each time, in brackets. One thread
is timed in processor seconds.
"""

import time

import numpy as np

from benchmarks import _boosters, _tables
from benchmarks._boosters import BY_DEPTH, BY_LEAVES, plain_models
from benchmarks._forests import THREADS, US, mark, print_means
from benchmarks._timing import print_header, print_row, race


def run(options):
    for threads in sorted({1, THREADS}):
        print(f"\nOn {threads} of the threads: seconds to fit, and milliseconds to predict.\n")
        print_header("Table", "Rounds", "Fit", "Predict")
        leads = {"Fit": {}, "Fit over oneDAL": {}, "Predict": {}, "Best loss over ours": {}}
        for name in _tables.names(options, min_rows=1000):
            for title, lead in zip(leads, measure(name, threads, options.repeats), strict=True):
                leads[title][name] = lead
        print_means(leads)


def measure(name, threads, repeats):
    split = _tables.numeric(name)
    rounds = _boosters.round_count(split)
    models = plain_models(split, rounds, threads)
    clock = time.process_time if threads == 1 else time.perf_counter
    models["YDF"].fit()  # it is far slower to fit, and is here for its predictions
    fit, _ = race(
        {peer: model.fit for peer, model in models.items() if peer != "YDF"}, repeats, clock
    )
    predict, answers = race(
        {peer: model.predict for peer, model in models.items()}, 3 * repeats, clock
    )
    losses = {
        peer: _boosters.log_loss(_by_class(answer), split) for peer, answer in answers.items()
    }
    print_row(
        mark(name),
        rounds,
        ", ".join(f"{peer} {seconds:.3g} ({losses[peer]:.4f})" for peer, seconds in fit.items()),
        ", ".join(f"{peer} {1e3 * seconds:.3g}" for peer, seconds in predict.items()),
    )
    deep, *level_peers = BY_DEPTH
    leafy_peers = BY_LEAVES[1:]
    return (
        min(fit[peer] for peer in leafy_peers) / fit[US],
        fit["oneDAL"] / fit[deep],
        min(
            *(predict[peer] / predict[US] for peer in leafy_peers),
            *(predict[peer] / predict[deep] for peer in level_peers),
        ),
        max(min(losses[peer] for peer in leafy_peers), _boosters.LEAST_LOSS)
        / max(losses[US], _boosters.LEAST_LOSS),
    )


def _by_class(probabilities):
    return probabilities if probabilities.ndim == 2 else np.c_[1 - probabilities, probabilities]
